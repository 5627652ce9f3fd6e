#include "task_pool.h"

#include <cuttle/host.h>

namespace cuttle {
namespace {

thread_local TaskPool* poolOfThread = nullptr;

}  // namespace

TaskPool::Uninterrupted::Uninterrupted() {
  if (poolOfThread == nullptr) return;
  const std::lock_guard lock(poolOfThread->mutex_);
  if (poolOfThread->abandoned_) throw Abandoned();
  ++poolOfThread->uninterrupted_;
}

TaskPool::Uninterrupted::~Uninterrupted() {
  if (poolOfThread == nullptr) return;
  const std::lock_guard lock(poolOfThread->mutex_);
  --poolOfThread->uninterrupted_;
  poolOfThread->finished_.notify_all();
}

void TaskPool::post(std::function<void()> task) noexcept try {
  {
    const std::lock_guard lock(mutex_);
    if (stopped_) return;
    tasks_.push_back(std::move(task));
    if (threads_ < maxThreads_ && busy_ + tasks_.size() > threads_) {
      startThread(threadName_, [this] { serve(); }).detach();
      ++threads_;
    }
  }
  posted_.notify_one();
} catch (const std::exception& error) {
  log(error.what());
}

void TaskPool::stop(std::chrono::milliseconds grace) {
  std::unique_lock lock(mutex_);
  if (std::exchange(stopped_, true)) return;
  finished_.wait_for(lock, grace, [this] { return busy_ == 0; });
  abandoned_ = true;
  finished_.wait_for(lock, std::chrono::seconds(10), [this] { return uninterrupted_ == 0; });
}

void TaskPool::serve() {
  poolOfThread = this;
  std::unique_lock lock(mutex_);
  for (;;) {
    posted_.wait(lock, [this] { return !tasks_.empty() && !stopped_; });
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    ++busy_;
    lock.unlock();
    try {
      task();
    } catch (const std::exception& error) {
      log(error.what());
    } catch (const Abandoned&) {
      log("A build was dropped, because the process is ending.");
    }
    task = nullptr;
    lock.lock();
    --busy_;
    finished_.notify_all();
  }
}

TaskPool& buildThreads() {
  static TaskPool& pool = *new TaskPool("cuttle-build", usableCores());
  return pool;
}

}  // namespace cuttle

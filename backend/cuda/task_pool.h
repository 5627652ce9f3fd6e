#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

namespace cuttle {

// Threads that start as tasks need them. It is never destroyed. A task may never run, after a fork
// or during exit, so whoever needs its result must be able to do the work itself.
class TaskPool {
 public:
  TaskPool(const char* threadName, unsigned maxThreads)
      : threadName_(threadName), maxThreads_(maxThreads) {}

  void post(std::function<void()> task) noexcept;
  // Starts no more tasks, and waits a bounded time for those that are running.
  void stop();

 private:
  void serve();

  const char* threadName_;
  unsigned maxThreads_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  std::deque<std::function<void()>> tasks_;
  unsigned threads_ = 0;
  unsigned busy_ = 0;
  bool stopped_ = false;
};

// Generates, assembles and loads code.
TaskPool& buildThreads();

}  // namespace cuttle

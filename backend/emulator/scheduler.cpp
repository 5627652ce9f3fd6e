#include "scheduler.h"

#include <cuttle/host.h>

#include <condition_variable>
#include <random>
#include <thread>
#include <utility>

#include "settings.h"

namespace cuttle::emulator {

struct Task {
  const Device* device = nullptr;
  std::uint64_t number = 0;
  Action action;
  std::size_t unmet = 0;
  std::vector<TaskRef> dependents;
  bool finished = false;
};

namespace {

constexpr std::size_t kMaxWorkers = 8;
constexpr int kLongestNapMicroseconds = 100;

class Scheduler {
 public:
  TaskRef add(const Device& device, Action action, const std::vector<TaskRef>& after) {
    auto task = std::make_shared<Task>(Task{&device, ++lastNumber_, std::move(action)});
    for (const TaskRef& earlier : after) {
      if (isFinished(earlier)) continue;
      earlier->dependents.push_back(task);
      ++task->unmet;
    }
    unfinished_[&device].insert(task->number);
    if (task->unmet == 0) {
      ready_.push_back(task);
      staff();
    }
    return task;
  }

  void waitUntil(const std::function<bool()>& done) {
    progress_.wait(stateMutex(), [&] { return done() || hasFaulted(); });
    requireNoFault();
  }

  void drain(const Device& device) {
    waitUntil([&unfinished = unfinished_[&device], last = lastNumber_] {
      return unfinished.empty() || *unfinished.begin() > last;
    });
  }

 private:
  // A long kernel must not hold up independent work.
  void staff() {
    if (ready_.empty()) return;
    if (idleWorkers_ == 0 && workers_ < kMaxWorkers) {
      startThread("cuttle-emulator", [this] { work(); }).detach();
      ++workers_;
      ++idleWorkers_;
    }
    hasWork_.notify_one();
  }

  void work() {
    const std::lock_guard lock(stateMutex());
    for (;;) {
      hasWork_.wait(stateMutex(), [&] { return !ready_.empty(); });
      nap();
      --idleWorkers_;
      while (!ready_.empty()) runOne();
      ++idleWorkers_;
    }
  }

  // Lets more work arrive, so that the order of submission is not the order of execution.
  void nap() {
    const std::chrono::microseconds length(random_() % kLongestNapMicroseconds);
    const Unlocked unlocked;
    std::this_thread::sleep_for(length);
  }

  void runOne() {
    std::swap(ready_[random_() % ready_.size()], ready_.back());
    const TaskRef task = std::move(ready_.back());
    ready_.pop_back();
    staff();
    if (!hasFaulted() && task->action && !runAction(*task)) {
      nap();
      ready_.push_back(task);
      return;
    }
    task->action = nullptr;
    task->finished = true;
    unfinished_[task->device].erase(task->number);
    for (TaskRef& dependent : std::exchange(task->dependents, {})) {
      if (--dependent->unmet == 0) ready_.push_back(std::move(dependent));
    }
    progress_.notify_all();
  }

  static bool runAction(const Task& task) try {
    const Unlocked unlocked;
    return task.action();
  } catch (const Refusal& fault) {
    raiseStickyFault(fault.code(), fault.what());
    return true;
  } catch (const std::exception& error) {
    raiseStickyFault(CUDA_ERROR_LAUNCH_FAILED, error.what());
    return true;
  }

  std::mt19937_64 random_{settings().seed};
  std::vector<TaskRef> ready_;
  std::map<const Device*, std::set<std::uint64_t>> unfinished_;
  std::uint64_t lastNumber_ = 0;
  std::size_t workers_ = 0;
  std::size_t idleWorkers_ = 0;
  std::condition_variable_any hasWork_;
  std::condition_variable_any progress_;
};

}  // namespace

TaskRef schedule(const Device& device, Action action, const std::vector<TaskRef>& after) {
  return global<Scheduler>().add(device, std::move(action), after);
}

bool isFinished(const TaskRef& task) { return task == nullptr || task->finished; }

void waitFor(TaskRef task) {
  global<Scheduler>().waitUntil([task = std::move(task)] { return isFinished(task); });
}

void waitForDevice(const Device& device) { global<Scheduler>().drain(device); }

}  // namespace cuttle::emulator

#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

namespace cuttle {

// Threads that start as tasks need them. It is never destroyed. A task may never run, after a fork
// or during exit, so whoever needs its result must be able to do the work itself.
class TaskPool {
 public:
  struct Abandoned {};  // No std::exception, so that nothing takes it for a failed build.

  // Marks work that the process must not end in. After stop() it ends a task instead, by throwing
  // Abandoned. Outside a task it does nothing.
  class Uninterrupted {
   public:
    Uninterrupted();
    ~Uninterrupted();
    Uninterrupted(const Uninterrupted&) = delete;
    Uninterrupted& operator=(const Uninterrupted&) = delete;
  };

  TaskPool(const char* threadName, unsigned maxThreads)
      : threadName_(threadName), maxThreads_(maxThreads) {}

  void post(std::function<void()> task) noexcept;
  // Starts no more tasks, and gives those that are running `grace` to finish. After that it waits,
  // for a bounded time, only for their uninterrupted work.
  void stop(std::chrono::milliseconds grace);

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
  unsigned uninterrupted_ = 0;
  bool stopped_ = false;
  bool abandoned_ = false;
};

// Generates, assembles and loads code.
TaskPool& buildThreads();

}  // namespace cuttle

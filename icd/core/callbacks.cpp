#include "core/callbacks.h"

#include <cuttle/host.h>

#include <condition_variable>

namespace cuttle::icd {
namespace {

class CallbackThread {
 public:
  CallbackThread() {
    startThread("cuttle-callback", [this] { serve(); }).detach();
  }

  void post(Task task) {
    {
      const std::lock_guard lock(mutex_);
      tasks_.push_back(std::move(task));
    }
    posted_.notify_one();
  }

 private:
  std::vector<Task> take() {
    std::unique_lock lock(mutex_);
    posted_.wait(lock, [this] { return !tasks_.empty(); });
    return std::exchange(tasks_, {});
  }

  [[noreturn]] void serve() {
    for (;;) {
      for (Task& task : take()) {
        try {
          std::exchange(task, nullptr)();
        } catch (const std::exception& error) {
          log(error.what());
        }
      }
    }
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  std::vector<Task> tasks_;
};

}  // namespace

void postCallback(Task task) {
  static CallbackThread& thread = *new CallbackThread;
  thread.post(std::move(task));
}

}  // namespace cuttle::icd

#pragma once

// Calling the application back.

#include <functional>
#include <mutex>
#include <vector>

namespace cuttle::icd {

using Task = std::function<void()>;

// Runs tasks one at a time, in order, on a thread that holds no lock and that nothing waits for.
void postCallback(Task task);

class DestructorCallbacks {
 public:
  void add(Task callback) {
    const std::lock_guard lock(mutex_);
    callbacks_.push_back(std::move(callback));
  }

  // These two are for an object that nothing refers to any more.
  [[nodiscard]] bool empty() const { return callbacks_.empty(); }
  void runNewestFirst() {
    for (; !callbacks_.empty(); callbacks_.pop_back()) callbacks_.back()();
  }

 private:
  std::mutex mutex_;
  std::vector<Task> callbacks_;
};

}  // namespace cuttle::icd

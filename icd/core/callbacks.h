#pragma once

// Calling the application back.

#include <cuttle/stream.h>

#include <functional>
#include <mutex>
#include <vector>

namespace cuttle::icd {

using Task = std::function<void()>;

// Runs tasks one at a time, in order, on a thread that holds no lock and that nothing waits for.
void postCallback(Task task);

// Keeps an owner until a command has ended. It is dropped on the callback thread, because that may
// run the application's destructor callbacks.
template <typename Owner>
void keepUntil(const Milestone& milestone, Owner owner) {
  const auto held = std::make_shared<Owner>(std::move(owner));
  milestone.stream->notify(milestone.sequence,
                           [held](cl_int) { postCallback([held] { *held = nullptr; }); });
}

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

#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>

namespace cuttle {

class StreamSet;

// Loading a module spins until the device's running kernels end. A load that nobody needs yet
// sleeps here instead, until the device is idle or the program submits more.
class IdleGate {
 public:
  explicit IdleGate(StreamSet& streams) : streams_(streams) {}

  void runWhenIdle(const std::function<void()>& load);
  void beforeSubmit() {
    if (loads_.load(std::memory_order_relaxed) > 0) letLoadsThrough();
  }

 private:
  void letLoadsThrough();

  StreamSet& streams_;
  std::atomic<int> loads_ = 0;  // Waiting or running.
  std::mutex mutex_;
  std::condition_variable changed_;
  bool isOpen_ = false;
};

}  // namespace cuttle

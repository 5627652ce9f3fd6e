#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

#include "resource.h"

namespace cuttle {

class Context;

// Gives memory, images and modules back to CUDA from a thread of its own. Those calls wait for
// running kernels and hold up launches meanwhile, so it picks a time when the device is idle.
class Housekeeper {
 public:
  explicit Housekeeper(Context& context) : context_(context) {}

  void releaseAfter(Uses uses, std::function<void()> release);
  // Tells it that a pool has memory to look after.
  void wake() noexcept;
  // Releases everything on the calling thread, waiting for the commands that use it.
  void releaseAll();

 private:
  struct Release {
    Uses uses;
    std::function<void()> run;
  };

  void serve();
  void sweep();
  std::vector<Release> takeReleases();

  Context& context_;
  std::mutex mutex_;
  std::condition_variable woken_;
  std::vector<Release> releases_;
  std::atomic<bool> awake_ = false;
  bool started_ = false;
  // Held while things are on their way back, so that releaseAll also waits for those.
  std::mutex releasing_;
};

}  // namespace cuttle

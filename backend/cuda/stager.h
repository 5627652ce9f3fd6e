#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "region.h"

namespace cuttle {

// Moves large boxes between ordinary host memory and the device. One core copies far more slowly
// than the bus, so several threads each pass pieces through pinned memory of their own.
class Stager {
 public:
  explicit Stager(Context& context) : context_(context) {}

  // One side is on the host; if both are, the threads copy directly. Returns when all is done.
  void transfer(const Place& from, const Place& to, const Size3& extent);

 private:
  struct Lane;
  class Job;

  // Null if all are taken and `mustHave` is false.
  Lane* takeLane(bool mustHave);
  void returnLane(Lane* lane);

  Context& context_;
  std::atomic<std::size_t> movedBytes_ = 0;
  std::mutex mutex_;
  std::condition_variable laneReturned_;
  std::vector<Lane*> idleLanes_;
  std::size_t laneCount_ = 0;
};

}  // namespace cuttle

#pragma once

#include <atomic>

#include "plan.h"
#include "progress.h"

namespace cuttle {

// Chooses how each copy and fill of one stream is done. One thread at a time plans.
class TransferPlanner {
 public:
  TransferPlanner(Context& context, const Progress& progress)
      : context_(context), progress_(progress) {}

  void plan(const Copy& copy, Plan& plan);
  void plan(const Fill& fill, Plan& plan);
  void plan(const Prefetch& prefetch, Plan& plan);

  // Until `sequence` is complete, any host memory may yet change.
  void expectAnyHostWrite(Sequence sequence) { expectHostWrite({0, ~std::uint64_t{0}}, sequence); }
  [[nodiscard]] bool hasHostWritesInFlight() const {
    return progress_.completed() < lastHostWrite_;
  }

 private:
  bool planThroughScratch(const Place& from, const Place& to, const Size3& extent, Plan& plan);
  void planOnDevice(const Place& from, const Place& to, const Size3& extent, Plan& plan);
  [[nodiscard]] bool isLocal(const Place& place) const;
  void expectHostWrite(const Access& range, Sequence sequence);

  Context& context_;
  const Progress& progress_;

  // Pinned memory for small transfers, used from its start again once they have all finished.
  std::unique_ptr<CudaMemory> scratch_;
  std::size_t scratchUsed_ = 0;
  Sequence lastScratchUse_ = 0;

  // Covers the ordinary host memory that unfinished commands write.
  Access hostWrites_;
  std::atomic<Sequence> lastHostWrite_ = 0;
};

}  // namespace cuttle

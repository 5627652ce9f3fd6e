#pragma once

#include <atomic>
#include <boost/circular_buffer.hpp>
#include <deque>
#include <mutex>
#include <optional>

#include "cuda_memory.h"
#include "operation.h"
#include "timekeeping.h"

namespace cuttle {

// How far the device has got in one stream. Signal kernels write their time into a ring in pinned
// memory, so that looking costs no CUDA call, and a graph can hold them unchanged.
class Progress {
 public:
  struct Signal {
    Sequence covers = 0;  // All commands up to this one are done when it fires.
    Checkpoint checkpoint;
    Nanoseconds issuedAt = 0;
    std::size_t steps = 0;             // Kernels that ran one after another since the last signal.
    bool fires = true;                 // Otherwise it shares the time of the one before it.
    const char* lastKernel = nullptr;  // The Grid::name of the last of its steps that has one.
  };

  Progress(Context& context, CUstream stream);

  [[nodiscard]] Sequence completed() const { return completed_.load(std::memory_order_acquire); }
  // Takes in the signals that have fired.
  void poll();
  // The stream is known to have finished all up to `sequence`.
  void completeThrough(Sequence sequence);
  // After a fault, nothing more fires.
  void abandon();

  // One thread at a time adds these, in the stream's order, before it launches their kernels.
  void expect(std::span<Signal> signals);
  void expect(Sequence sequence, const Delivery& delivery);
  [[nodiscard]] bool hasRoomFor(std::size_t signals);

  [[nodiscard]] std::uint64_t counterAddress() const { return counter_.address(); }
  [[nodiscard]] std::uint64_t slotsAddress() const { return slots_.address(); }
  // The counter's value once `sequence` is done, if a signal for it is on its way.
  std::optional<std::uint64_t> countAfter(Sequence sequence);

  // Whether the last run that ended with this kernel was slow enough for overlap to pay. It is
  // taken to be until one has been timed.
  [[nodiscard]] bool endsLongRuns(const char* kernel) const {
    return endsShortRuns_[bucketOf(kernel)].load(std::memory_order_relaxed) != kernel;
  }

 private:
  static constexpr std::size_t kKernelBuckets = 61;
  static std::size_t bucketOf(const char* kernel) {
    return std::hash<const void*>()(kernel) % kKernelBuckets;
  }

  void takeSignals();
  void account(const Signal& signal, std::uint64_t timestamp, Nanoseconds now);
  void advance(Sequence sequence);

  GpuClock& clock_;
  CudaMemory counter_;
  CudaMemory slots_;
  std::atomic<Sequence> completed_ = 0;
  std::array<std::atomic<const char*>, kKernelBuckets> endsShortRuns_{};

  std::mutex mutex_;
  boost::circular_buffer<Signal> signals_{16};
  std::deque<std::pair<Sequence, Delivery>> deliveries_;
  std::uint64_t fired_ = 0;
  std::uint64_t lastTimestamp_ = 0;
  Nanoseconds earliestStart_ = 0;
  std::uint64_t startTimestamp_ = 0;
  Nanoseconds lastHostTime_ = 0;
};

}  // namespace cuttle

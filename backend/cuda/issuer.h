#pragma once

#include <atomic>
#include <span>
#include <vector>

#include "graph_cache.h"
#include "hazards.h"
#include "progress.h"
#include "recent_kernels.h"

namespace cuttle {

// Puts a stream's operations on the device, runs of kernels as graphs, and watches them finish.
class Issuer {
 public:
  Issuer(Context& context, int priority);

  // One thread at a time calls these two. `last` is the newest command that is wholly in this batch
  // or an earlier one. A failure faults the stream.
  void issue(std::span<Operation> batch, Sequence last, bool mayOverlap) noexcept;
  // Makes sure that a signal follows all that was issued.
  void signalNow() noexcept;

  // Makes the graphs that a lone command needs, so that the first one does not. Thread-safe.
  void rehearse();

  // Whether a command has completed or failed. `askDriver` adds a slow look for faults.
  bool hasEnded(Sequence sequence, bool askDriver = false);
  [[nodiscard]] cl_int fault() const { return fault_.load(std::memory_order_acquire); }
  // A signal that follows this command has been launched.
  [[nodiscard]] Sequence signalled() const { return signalled_.load(std::memory_order_acquire); }

  void addSuspects(Suspects& suspects) {
    progress_.poll();
    recentKernels_.addSuspects(progress_.completed(), suspects);
  }

  Progress& progress() { return progress_; }
  GraphCache& graphs() { return graphs_; }

 private:
  void addAll(std::span<Operation> operations);
  void add(Sequence sequence, Grid& grid);
  void add(Sequence sequence, Checkpoint& checkpoint);
  void add(Sequence sequence, StreamCall& call);
  void add(Sequence sequence, HostWork& work);
  void add(Sequence sequence, Delivery& delivery);
  void add(Sequence sequence, Postponed& launch);

  void endSlice(Sequence last);
  void addSignal(Sequence covers, Checkpoint checkpoint = {});
  void settleDebt();
  void launchRun();
  void discountOverlap(const Web& web);
  template <typename Body>
  void guarded(Body body) noexcept;
  void fail(const std::exception& error);

  Context& context_;
  CUstream stream_;
  Progress progress_;
  GraphCache graphs_;
  std::atomic<Sequence> issued_ = 0;
  std::atomic<Sequence> signalled_ = 0;
  std::atomic<cl_int> fault_ = CL_SUCCESS;

  std::vector<const Grid*> run_;
  std::vector<Progress::Signal> runSignals_;
  std::optional<std::array<Grid, 2>> signalGrids_;  // The second publishes.
  const char* lastKernel_ = nullptr;                // Of the program's kernels in the run.
  std::size_t stepsSinceSignal_ = 0;
  bool hostMayLag_ = false;  // A kernel since the last signal may have written host memory.
  bool deviceMayBeBusy_ = false;
  bool mayOverlap_ = false;
  // An observed command needs its signal only if more work follows it.
  Sequence owedSignal_ = 0;
  Nanoseconds sliceTime_ = 0;
  Sequence lastSliceEnd_ = 0;

  RecentKernels recentKernels_;
};

}  // namespace cuttle

#pragma once

#include <condition_variable>
#include <mutex>
#include <vector>

#include "issuer.h"

namespace cuttle {

// Decides when a stream's operations go to the device, and on which thread. A lone command goes at
// once. In a burst they gather, until the batch is full, someone waits, or a timer runs out.
class Batcher {
 public:
  explicit Batcher(Issuer& issuer) : issuer_(issuer) {}

  // From one thread at a time. `last` is the newest command that is now wholly added.
  void add(std::span<Operation> operations, Sequence last, bool waitFollows);
  void flush();
  // Starts what has gathered. This thread does host work only for commands up to `helpThrough`.
  void hasten(Sequence helpThrough);
  // What comes after a wait is no part of a burst before it.
  void noteWait();
  // Tries to get a signal behind `sequence` launched, without blocking.
  void requestSignal(Sequence sequence);

  [[nodiscard]] bool holds(Sequence sequence) const {
    return taken_.load(std::memory_order_acquire) < sequence;
  }
  void allowOverlap(bool allowed) { mayOverlap_ = allowed; }

 private:
  using Lock = std::unique_lock<std::mutex>;

  [[nodiscard]] bool isEmpty() const { return pending_.empty() && taken_ == added_; }
  void start(Lock& lock, Sequence helpThrough);
  void drain(Lock& lock);
  void wakeWorker();
  void serve();

  Issuer& issuer_;
  std::atomic<bool> mayOverlap_ = true;
  std::atomic<Sequence> taken_ = 0;
  std::atomic<bool> lastDrainWasAwaited_ = false;

  std::mutex mutex_;
  std::condition_variable workerWanted_;
  std::condition_variable drained_;
  std::vector<Operation> pending_;
  std::vector<Operation> batch_;
  Sequence added_ = 0;
  Sequence lastHostWork_ = 0;  // Among those pending; 0 if there is none.
  bool draining_ = false;
  bool inBurst_ = false;
  Nanoseconds firstPendingAt_ = 0;
  Nanoseconds lastDrainEnd_ = 0;
  bool workerStarted_ = false;
  bool workerIsTicking_ = false;
};

}  // namespace cuttle

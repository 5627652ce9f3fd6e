#include "batcher.h"

#include <cuttle/host.h>
#include <sys/prctl.h>

namespace cuttle {
namespace {

constexpr Nanoseconds kLongestHold = 50 * kMicrosecond;
constexpr Nanoseconds kBurstGap = 8 * kMicrosecond;
// Waking the timer costs more than a launch, so it keeps ticking for a while.
constexpr Nanoseconds kTimerLinger = 3 * kMillisecond;
constexpr std::size_t kFullBatch = 127;  // Its signal makes that a power of two.
constexpr std::size_t kFirstBatch = 31;  // After a wait, when the device has nothing to do.
constexpr std::size_t kMostPending = 4096;

}  // namespace

void Batcher::add(std::span<Operation> operations, Sequence last, bool waitFollows) {
  Lock lock(mutex_);
  if (isEmpty()) {
    firstPendingAt_ = hostNow();
    if (!lastDrainWasAwaited_ && firstPendingAt_ - lastDrainEnd_ < kBurstGap) inBurst_ = true;
  }
  for (Operation& operation : operations) {
    if (std::holds_alternative<HostWork>(operation.step) ||
        std::holds_alternative<Postponed>(operation.step)) {
      lastHostWork_ = operation.sequence;
    }
    pending_.push_back(std::move(operation));
  }
  added_ = last;
  if (waitFollows) return;

  const std::size_t enough = lastDrainWasAwaited_ ? kFirstBatch : kFullBatch;
  if (!inBurst_ || lastHostWork_ != 0 || pending_.size() >= enough) {
    start(lock, 0);
    drained_.wait(lock, [this] { return pending_.size() < kMostPending; });
  } else if (!workerIsTicking_) {
    wakeWorker();
  }
}

void Batcher::flush() {
  Lock lock(mutex_);
  // A program that flushes after each command is still in a burst.
  if (!inBurst_ || hostNow() - lastDrainEnd_ > kLongestHold) start(lock, 0);
}

void Batcher::hasten(Sequence helpThrough) {
  Lock lock(mutex_);
  if (helpThrough != 0 && !isEmpty() && !draining_) {
    // Holding one command back gained nothing.
    inBurst_ = added_ - taken_ > 1;
  }
  start(lock, helpThrough);
}

void Batcher::noteWait() { lastDrainWasAwaited_.store(true, std::memory_order_relaxed); }

void Batcher::requestSignal(Sequence sequence) {
  Lock lock(mutex_);
  if (taken_ < sequence) start(lock, 0);
  if (draining_ || taken_ < sequence || issuer_.signalled() >= sequence) return;
  draining_ = true;
  lock.unlock();
  issuer_.signalNow();
  lock.lock();
  draining_ = false;
  if (!isEmpty()) wakeWorker();
}

void Batcher::start(Lock& lock, Sequence helpThrough) {
  if (isEmpty() || draining_) return;  // Whoever is draining hands the rest on.
  if (lastHostWork_ <= helpThrough) drain(lock);
  if (!isEmpty() && (lastHostWork_ != 0 || !workerIsTicking_)) wakeWorker();
}

void Batcher::drain(Lock& lock) {
  draining_ = true;
  batch_.swap(pending_);
  lastHostWork_ = 0;
  const Sequence last = added_;
  taken_.store(last, std::memory_order_release);
  if (batch_.size() >= kMostPending) drained_.notify_all();
  lock.unlock();
  issuer_.issue(batch_, last, mayOverlap_);
  batch_.clear();
  lock.lock();
  draining_ = false;
  lastDrainEnd_ = hostNow();
  lastDrainWasAwaited_.store(false, std::memory_order_relaxed);
}

void Batcher::wakeWorker() {
  if (!workerStarted_) startThread("cuttle-stream", [this] { serve(); }).detach();
  workerStarted_ = true;
  workerIsTicking_ = true;
  workerWanted_.notify_one();
}

void Batcher::serve() {
  prctl(PR_SET_TIMERSLACK, 5 * kMicrosecond);
  Lock lock(mutex_);
  for (;;) {
    const Nanoseconds now = hostNow();
    const bool canDrain = !isEmpty() && !draining_;
    if (canDrain && (lastHostWork_ != 0 || now - firstPendingAt_ >= kLongestHold)) {
      // The program has gone on to other things, unless commands are still pouring in.
      inBurst_ = (added_ - taken_) * kBurstGap > std::uint64_t(now - firstPendingAt_) + kBurstGap;
      drain(lock);
    } else if (canDrain || (inBurst_ && now - lastDrainEnd_ < kTimerLinger)) {
      workerWanted_.wait_for(lock, std::chrono::nanoseconds(kLongestHold));
    } else {
      workerIsTicking_ = false;
      workerWanted_.wait(lock, [this] { return workerIsTicking_; });
    }
  }
}

}  // namespace cuttle

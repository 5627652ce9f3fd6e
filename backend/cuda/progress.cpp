#include "progress.h"

#include <tuning/tuner.h>

#include <bit>

#include "box_copy.h"
#include "context.h"
#include "graph_cache.h"

namespace cuttle {
namespace {

constexpr Nanoseconds kLaunchLatency = 15 * kMicrosecond;
constexpr Nanoseconds kLongKernel = 10 * kMicrosecond;

}  // namespace

Progress::Progress(Context& context, CUstream stream)
    : clock_(context.clock()),
      counter_(context.pool(MemoryKind::Device), sizeof(std::uint64_t)),
      slots_(context.pool(MemoryKind::Pinned), kSignalSlots * sizeof(std::uint64_t)) {
  std::memset(slots_.host(), 0, kSignalSlots * sizeof(std::uint64_t));
  waitFor(counter_.inheritedUses());
  // Other streams read the counter, so it is zero before any of them can know of it.
  check(cuda().cuMemcpyAsync(counter_.address(), slots_.address(), sizeof(std::uint64_t), stream));
  check(cuda().cuStreamSynchronize(stream));
}

void Progress::poll() {
  const std::lock_guard lock(mutex_);
  takeSignals();
}

void Progress::completeThrough(Sequence sequence) {
  const std::lock_guard lock(mutex_);
  takeSignals();
  advance(sequence);
}

void Progress::abandon() {
  const std::lock_guard lock(mutex_);
  takeSignals();
  signals_.clear();
  deliveries_.clear();
}

void Progress::expect(std::span<Signal> signals) {
  const Nanoseconds now = hostNow();
  const std::lock_guard lock(mutex_);
  takeSignals();
  if (signals.size() > signals_.reserve()) {
    signals_.set_capacity(std::bit_ceil(signals_.size() + signals.size()));
  }
  for (Signal& signal : signals) {
    signal.issuedAt = now;
    signals_.push_back(std::move(signal));
  }
}

void Progress::expect(Sequence sequence, const Delivery& delivery) {
  const std::lock_guard lock(mutex_);
  deliveries_.emplace_back(sequence, delivery);
}

bool Progress::hasRoomFor(std::size_t signals) {
  const std::lock_guard lock(mutex_);
  takeSignals();
  return signals_.size() + signals <= kSignalSlots;
}

std::optional<std::uint64_t> Progress::countAfter(Sequence sequence) {
  const std::lock_guard lock(mutex_);
  std::uint64_t count = fired_;
  if (completed() >= sequence) return count;
  for (const Signal& signal : signals_) {
    if (signal.fires) ++count;
    if (signal.covers >= sequence) return count;
  }
  return std::nullopt;
}

void Progress::takeSignals() {
  auto* slots = reinterpret_cast<std::uint64_t*>(slots_.host());
  Sequence reached = 0;
  for (; !signals_.empty(); signals_.pop_front()) {
    const Signal& signal = signals_.front();
    std::uint64_t timestamp = lastTimestamp_;
    if (signal.fires) {
      const std::atomic_ref slot(slots[fired_ % kSignalSlots]);
      timestamp = slot.load(std::memory_order_acquire);
      if (timestamp == 0) break;
      slot.store(0, std::memory_order_relaxed);
      ++fired_;
    }
    account(signal, timestamp, hostNow());
    reached = signal.covers;
  }
  advance(reached);
}

void Progress::account(const Signal& signal, std::uint64_t timestamp, Nanoseconds now) {
  const Nanoseconds previous = std::max(lastHostTime_, signal.issuedAt);
  const Nanoseconds time = std::max(previous, clock_.toHost(timestamp, signal.issuedAt, now));
  if (signal.steps > 0 && signal.lastKernel != nullptr) {
    const Nanoseconds launching = lastHostTime_ < signal.issuedAt ? kLaunchLatency : 0;
    const bool isLong = time - previous - launching > kLongKernel * Nanoseconds(signal.steps);
    endsShortRuns_[bucketOf(signal.lastKernel)].store(isLong ? nullptr : signal.lastKernel,
                                                      std::memory_order_relaxed);
  }
  lastTimestamp_ = timestamp;
  lastHostTime_ = time;

  const Checkpoint& checkpoint = signal.checkpoint;
  if (checkpoint.role == Checkpoint::Role::Start) {
    startTimestamp_ = timestamp;
    earliestStart_ = previous;
    if (checkpoint.timing) checkpoint.timing->start = time;
  } else if (checkpoint.role == Checkpoint::Role::End) {
    // The duration is the GPU's own, whatever the host's clock did meanwhile.
    const std::uint64_t duration = timestamp - std::min(startTimestamp_, timestamp);
    if (checkpoint.timing) {
      // An end that would lie in the future shows that the start was placed too late.
      checkpoint.timing->start = std::min<Nanoseconds>(
          checkpoint.timing->start, std::max(earliestStart_, now - Nanoseconds(duration)));
      lastHostTime_ = std::min(Nanoseconds(checkpoint.timing->start + duration), now);
      checkpoint.timing->end = lastHostTime_;
    }
    if (const auto tuner = checkpoint.tuner.lock()) tuner->report(checkpoint.trial, duration);
  }
}

void Progress::advance(Sequence sequence) {
  if (sequence <= completed()) return;
  for (; !deliveries_.empty() && deliveries_.front().first <= sequence; deliveries_.pop_front()) {
    const Delivery& delivery = deliveries_.front().second;
    copyOnHost(delivery.from, delivery.to, delivery.extent);
  }
  completed_.store(sequence, std::memory_order_release);
}

}  // namespace cuttle

#include "core/semaphore.h"

#include "core/queue.h"

namespace cuttle::icd {

bool Semaphore::isSignaled() const {
  const auto isComplete = [](const Ref<Event>& event) {
    return event && event->status() == CL_COMPLETE;
  };
  const std::lock_guard lock(mutex_);
  return isComplete(untaken_) || (isComplete(taken_) && !isComplete(taker_));
}

void Semaphore::signalAfter(Event& signal) {
  const std::lock_guard lock(mutex_);
  if (!promised_) {
    untaken_ = &signal;
    return;
  }
  signal.addCallback(CL_COMPLETE,
                     [promise = std::move(promised_)](cl_int status) { promise->finish(status); });
}

Ref<Event> Semaphore::takeSignal() {
  const std::lock_guard lock(mutex_);
  if (!untaken_ && !promised_) promised_ = makeRef<Event>(context());
  taken_ = untaken_ ? std::exchange(untaken_, nullptr) : promised_;
  taker_ = nullptr;
  return taken_;
}

void Semaphore::resetAfter(Event& wait) {
  const std::lock_guard lock(mutex_);
  taker_ = &wait;
}

}  // namespace cuttle::icd

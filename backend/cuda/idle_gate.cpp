#include "idle_gate.h"

#include <memory>

#include "stream_set.h"

namespace cuttle {
namespace {

constexpr auto kIdleCheckInterval = std::chrono::milliseconds(2);
constexpr auto kLongestCourtesy = std::chrono::milliseconds(1);

}  // namespace

void IdleGate::runWhenIdle(const std::function<void()>& load) {
  ++loads_;
  const std::unique_ptr<IdleGate, void (*)(IdleGate*)> leave(this, [](IdleGate* gate) {
    const std::lock_guard lock(gate->mutex_);
    if (--gate->loads_ == 0) gate->isOpen_ = false;
    gate->changed_.notify_all();
  });
  while (!streams_.areIdle()) {
    std::unique_lock lock(mutex_);
    if (changed_.wait_for(lock, kIdleCheckInterval, [this] { return isOpen_; })) break;
  }
  load();
}

// A queue that is fed before it runs dry may never be idle, so its loads go ahead regardless.
void IdleGate::letLoadsThrough() {
  std::unique_lock lock(mutex_);
  if (isOpen_ || loads_ == 0) return;
  isOpen_ = true;
  changed_.notify_all();
  lock.unlock();
  if (!streams_.areIdle()) return;
  lock.lock();
  changed_.wait_for(lock, kLongestCourtesy, [this] { return !isOpen_; });
}

}  // namespace cuttle

#include "notifier.h"

#include <cuttle/host.h>

#include "timekeeping.h"

namespace cuttle {

void Notifier::watch(Stream& stream, Sequence sequence, std::function<void(cl_int)> done) {
  const std::lock_guard lock(mutex_);
  if (!started_) startThread("cuttle-notify", [this] { serve(); }).detach();
  started_ = true;
  Callbacks& callbacks = watched_[&stream];
  if (callbacks.empty()) added_.notify_one();
  callbacks.emplace_hint(callbacks.end(), sequence, std::move(done));
}

void Notifier::serve() {
  std::unique_lock lock(mutex_);
  for (Patience patience;;) {
    if (watched_.empty()) {
      added_.wait(lock);
      patience = {};
    } else if (callDue(lock)) {
      patience = {};
    } else {
      lock.unlock();
      patience.pause();
      lock.lock();
    }
  }
}

// Only this thread erases, so its iterators stay valid while the lock is dropped.
bool Notifier::callDue(std::unique_lock<std::mutex>& lock) {
  bool called = false;
  for (auto entry = watched_.begin(); entry != watched_.end();) {
    auto& [stream, callbacks] = *entry;
    const auto first = callbacks.begin();
    const Sequence sequence = first->first;
    lock.unlock();
    const cl_int status = stream->status(sequence);
    lock.lock();
    if (status <= CL_COMPLETE) {
      std::function<void(cl_int)> done = std::move(callbacks.extract(first).mapped());
      lock.unlock();
      done(status);
      done = nullptr;
      lock.lock();
      called = true;
    }
    entry = callbacks.empty() ? watched_.erase(entry) : std::next(entry);
  }
  return called;
}

}  // namespace cuttle

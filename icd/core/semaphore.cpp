#include "core/semaphore.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/queue.h"

namespace cuttle::icd {

Semaphore::~Semaphore() {
  if (isExportable()) close(exportedFile_);
}

void Semaphore::makeExportable() {
  exportedFile_ = device_.backend().interop().makeSemaphore();
  const int copy = exportFile();
  try {
    importFile(copy);
  } catch (...) {
    close(copy);
    throw;
  }
}

int Semaphore::exportFile() const {
  const int copy = fcntl(exportedFile_, F_DUPFD_CLOEXEC, 0);
  if (copy < 0) throw Error(CL_OUT_OF_HOST_MEMORY, "The process has no file descriptors left.");
  return copy;
}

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
  if (!untaken_ && !promised_ && !external_) promised_ = makeRef<Event>(context());
  taken_ = untaken_ ? std::exchange(untaken_, nullptr) : promised_;
  taker_ = nullptr;
  return taken_;
}

void Semaphore::resetAfter(Event& wait) {
  const std::lock_guard lock(mutex_);
  taker_ = &wait;
}

}  // namespace cuttle::icd

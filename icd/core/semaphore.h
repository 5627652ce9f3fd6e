#pragma once

#include <cuttle/interop.h>

#include "core/event.h"

namespace cuttle::icd {

// A binary semaphore. It pairs each wait with a signal, as a dependency between their events.
// One that is shared with another API is signalled and awaited on the device instead.
class Semaphore : public Counted<Semaphore, cl_semaphore_khr, ObjectType::Semaphore> {
 public:
  Semaphore(Context& context, Device& device, std::vector<cl_semaphore_properties_khr> properties)
      : Counted(&context),
        context_(&context),
        device_(device),
        properties_(std::move(properties)) {}
  ~Semaphore();

  // One of these, before any use. The import takes the file descriptor if it succeeds.
  void importFile(int file) { external_ = device_.backend().interop().importSemaphore(file); }
  void makeExportable();
  [[nodiscard]] bool isExportable() const { return exportedFile_ >= 0; }
  // A new file descriptor each time.
  [[nodiscard]] int exportFile() const;
  // Null unless it is shared.
  [[nodiscard]] const std::shared_ptr<ExternalSemaphore>& external() const { return external_; }

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] std::span<const cl_semaphore_properties_khr> properties() const {
    return properties_;
  }
  [[nodiscard]] bool isSignaled() const;

  void signalAfter(Event& signal);
  // The event that the next wait depends on, whether its signal is enqueued yet or not. Null if
  // the signal is left to another API.
  Ref<Event> takeSignal();
  void resetAfter(Event& wait);

 private:
  Ref<Context> context_;
  Device& device_;
  std::vector<cl_semaphore_properties_khr> properties_;
  std::shared_ptr<ExternalSemaphore> external_;
  int exportedFile_ = -1;

  mutable std::mutex mutex_;
  Ref<Event> untaken_;   // A signal that no wait has taken.
  Ref<Event> promised_;  // A user event that stands in for a signal still to come.
  Ref<Event> taken_;     // The last signal that was taken, and its wait.
  Ref<Event> taker_;
};

}  // namespace cuttle::icd

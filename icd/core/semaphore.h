#pragma once

#include "core/event.h"

namespace cuttle::icd {

// A binary semaphore. It pairs each wait with a signal, as a dependency between their events.
class Semaphore : public Counted<Semaphore, cl_semaphore_khr, ObjectType::Semaphore> {
 public:
  Semaphore(Context& context, Device& device, std::vector<cl_semaphore_properties_khr> properties)
      : Counted(&context),
        context_(&context),
        device_(device),
        properties_(std::move(properties)) {}

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] std::span<const cl_semaphore_properties_khr> properties() const {
    return properties_;
  }
  [[nodiscard]] bool isSignaled() const;

  void signalAfter(Event& signal);
  // The event that the next wait depends on, whether its signal is enqueued yet or not.
  Ref<Event> takeSignal();
  void resetAfter(Event& wait);

 private:
  Ref<Context> context_;
  Device& device_;
  std::vector<cl_semaphore_properties_khr> properties_;

  mutable std::mutex mutex_;
  Ref<Event> untaken_;   // A signal that no wait has taken.
  Ref<Event> promised_;  // A user event that stands in for a signal still to come.
  Ref<Event> taken_;     // The last signal that was taken, and its wait.
  Ref<Event> taker_;
};

}  // namespace cuttle::icd

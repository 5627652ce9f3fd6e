#pragma once

#include <map>

#include "core/event.h"
#include "core/work.h"

namespace cuttle::icd {

inline constexpr cl_command_queue_properties kQueueFlags =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

struct QueueSettings {
  cl_command_queue_properties flags = 0;
  int priority = 0;
  std::vector<cl_queue_properties> properties;  // As given, with the closing zero.
};

// What one enqueue call asks for.
struct Submission {
  cl_command_type type = 0;
  std::span<const Work* const> works;  // At least one.
  std::span<Event* const> waits;
  bool wantsEvent = false;
  bool blocking = false;
};

// Commands go straight to the stream, unless they wait for something that only the host can end,
// such as a user event. Those are held here until their last such event is issued.
class Queue : public Counted<Queue, cl_command_queue, ObjectType::Queue> {
 public:
  Queue(Context& context, Device& device, QueueSettings settings);

  [[nodiscard]] Device& device() const { return device_; }
  [[nodiscard]] const QueueSettings& settings() const { return settings_; }
  [[nodiscard]] const std::shared_ptr<Stream>& stream() const { return stream_; }

  // Returns the event, if one is wanted. A blocking submission throws if its command fails.
  Ref<Event> enqueue(const Submission& submission);
  // Whether a command with these waits, enqueued now, would have to wait on the host.
  [[nodiscard]] bool wouldHold(std::span<Event* const> waits);
  void finish();
  // Waits for the queue's commands if their order is what changes.
  void setFlags(cl_command_queue_properties flags);

 private:
  struct Held;

  [[nodiscard]] bool isOutOfOrder() const;
  [[nodiscard]] bool followsAll(const Submission& submission) const;
  [[nodiscard]] bool mustHold(const Submission& submission) const;
  [[nodiscard]] Ref<Event> makeEvent(const Submission& submission);
  Sequence submit(const Submission& submission, Event* event);
  void submitOne(const Work& work, const Interest& interest);
  Ref<Event> hold(const Submission& submission, std::unique_lock<std::mutex> lock);
  void runHeld(Held& held);

  Ref<Context> context_;
  Device& device_;
  QueueSettings settings_;
  std::shared_ptr<Stream> stream_;

  std::mutex mutex_;
  Sequence last_ = 0;
  // The held command that every later one must follow, and the others held since then. Each is kept
  // alive by its Held.
  Event* gate_ = nullptr;
  std::map<std::uint64_t, Event*> heldSinceGate_;
  std::uint64_t holdCount_ = 0;
};

}  // namespace cuttle::icd

#pragma once

#include "core/context.h"
#include "core/recycler.h"

namespace cuttle::icd {

class Queue;

// An event is *issued* once the host has nothing more to do for it: its command is in a stream, or
// its status is final. From then on it is a sequence number, and the stream knows the rest.
class Event : public Counted<Event, cl_event, ObjectType::Event> {
 public:
  // Of no queue: a user event, or an OpenGL fence.
  explicit Event(Context& context, cl_command_type type = CL_COMMAND_USER);
  Event(Queue& queue, cl_command_type type, bool isTimed);
  ~Event();

  static void* operator new(std::size_t /*size*/) { return Recycler<Event>().allocate(1); }
  static void operator delete(void* block) {
    Recycler<Event>().deallocate(static_cast<Event*>(block), 1);
  }

  // Null for a user event.
  [[nodiscard]] Queue* queue() const { return queue_.get(); }
  [[nodiscard]] cl_command_type commandType() const { return type_; }

  [[nodiscard]] bool isIssued() const { return sequence() != 0 || knownStatus() <= CL_COMPLETE; }
  // 0 until the command is in its queue's stream.
  [[nodiscard]] Sequence sequence() const { return sequence_.load(std::memory_order_acquire); }
  // Without asking the stream.
  [[nodiscard]] cl_int knownStatus() const { return status_.load(std::memory_order_acquire); }
  cl_int status();
  // Returns its final status.
  cl_int wait();
  // Waits for it to be issued, but only while other threads are releasing held commands.
  void waitWhileReleasing();

  // Runs the task on the thread that issues the event, or at once if it is issued.
  void whenIssued(Task task);
  // Calls back, on the callback thread, once the status has reached `trigger` or is an error.
  void addCallback(cl_int trigger, std::function<void(cl_int)> callback);

  // For an event that no other thread has seen yet.
  void setSequence(Sequence sequence) { sequence_.store(sequence, std::memory_order_release); }
  void issue(Sequence sequence);
  // Ends an event that is in no stream. False if it had ended.
  bool finish(cl_int status);

  // Nanoseconds of the device's clock.
  struct Times {
    std::uint64_t queued = 0;
    std::uint64_t submitted = 0;
    std::shared_ptr<Timing> first;  // Of the first and last of its commands. Null if not timed.
    std::shared_ptr<Timing> last;
  };
  Times times;
  // Throws CL_PROFILING_INFO_NOT_AVAILABLE.
  std::uint64_t profilingTime(cl_profiling_info key);

 private:
  cl_int remember(cl_int status);
  void announce(std::unique_lock<std::mutex> lock);

  Ref<Queue> queue_;
  Ref<Context> context_;  // Only of a user event: a queue keeps its own alive.
  cl_command_type type_;
  std::atomic<cl_int> status_;
  std::atomic<Sequence> sequence_ = 0;
  std::vector<Task> followers_;  // Under Context::eventMutex.
};

using Events = SmallVector<Event*, 8>;

}  // namespace cuttle::icd

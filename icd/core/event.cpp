#include "core/event.h"

#include <algorithm>
#include <deque>

#include "core/queue.h"

namespace cuttle::icd {
namespace {

thread_local std::deque<Task>* runningTasks = nullptr;

// Tasks issue events, which release more tasks. A chain of any length runs in one loop.
void runWithoutNesting(std::vector<Task> tasks, Context& context) {
  if (runningTasks != nullptr) {
    std::ranges::move(tasks, std::back_inserter(*runningTasks));
    return;
  }
  if (tasks.empty()) return;
  std::deque<Task> backlog(std::move_iterator(tasks.begin()), std::move_iterator(tasks.end()));
  runningTasks = &backlog;
  ++context.releasingThreads;
  const std::unique_ptr<Context, void (*)(Context*)> reset(&context, [](Context* owner) {
    runningTasks = nullptr;
    const std::lock_guard lock(owner->eventMutex);
    --owner->releasingThreads;
    owner->eventIssued.notify_all();
  });
  for (; !backlog.empty(); backlog.pop_front()) std::exchange(backlog.front(), nullptr)();
}

}  // namespace

Event::Event(Context& context, cl_command_type type)
    : Counted(&context), context_(&context), type_(type), status_(CL_SUBMITTED) {}

Event::Event(Queue& queue, cl_command_type type, bool isTimed)
    : Counted(&queue.context()), queue_(&queue), type_(type), status_(CL_QUEUED) {
  if (!isTimed) return;
  times.queued = queue.device().backend().clock();
  times.first = times.last = std::allocate_shared<Timing>(Recycler<Timing>());
}

Event::~Event() = default;

cl_int Event::remember(cl_int status) {
  if (status <= CL_COMPLETE) status_.store(status, std::memory_order_release);
  return status;
}

cl_int Event::status() {
  const cl_int known = knownStatus();
  if (known <= CL_COMPLETE || sequence() == 0) return known;
  return remember(queue_->stream()->status(sequence()));
}

cl_int Event::wait() {
  if (!isIssued()) {
    std::unique_lock lock(context().eventMutex);
    context().eventIssued.wait(lock, [this] { return isIssued(); });
  }
  const cl_int known = knownStatus();
  return known <= CL_COMPLETE ? known : remember(queue_->stream()->wait(sequence()));
}

void Event::waitWhileReleasing() {
  if (runningTasks != nullptr) return;
  std::unique_lock lock(context().eventMutex);
  context().eventIssued.wait(lock,
                             [this] { return isIssued() || context().releasingThreads == 0; });
}

void Event::whenIssued(Task task) {
  if (!isIssued()) {
    const std::lock_guard lock(context().eventMutex);
    if (!isIssued()) {
      followers_.push_back(std::move(task));
      return;
    }
  }
  task();
}

void Event::addCallback(cl_int trigger, std::function<void(cl_int)> callback) {
  // The last reference may run the application's destructor callbacks, so it must not be dropped on
  // a thread of the stream's.
  const auto held = std::make_shared<Ref<Event>>(this);
  const auto deliver = [held, trigger, callback = std::move(callback)](cl_int status) {
    postCallback([held, trigger, callback, status] {
      const Ref<Event> event = std::move(*held);
      event->remember(status);
      callback(status < 0 ? status : trigger);
    });
  };
  const cl_int known = knownStatus();
  if (known <= trigger) {
    deliver(known);
    return;
  }
  whenIssued([this, trigger, deliver] {
    const cl_int now = std::min(knownStatus(), CL_SUBMITTED);
    if (now <= trigger) {
      deliver(now);
    } else {
      const std::shared_ptr<Stream> stream = queue_->stream();
      stream->notify(sequence(), deliver);
    }
  });
}

void Event::announce(std::unique_lock<std::mutex> lock) {
  std::vector<Task> followers = std::exchange(followers_, {});
  lock.unlock();
  context().eventIssued.notify_all();
  runWithoutNesting(std::move(followers), context());
}

void Event::issue(Sequence sequence) {
  std::unique_lock lock(context().eventMutex);
  setSequence(sequence);
  announce(std::move(lock));
}

bool Event::finish(cl_int status) {
  const Ref<Event> self = this;  // A waiter may release it as soon as the status is set.
  std::unique_lock lock(context().eventMutex);
  if (isIssued()) return false;
  remember(status);
  announce(std::move(lock));
  return true;
}

std::uint64_t Event::profilingTime(cl_profiling_info key) {
  if (!times.last) {
    throw Error(CL_PROFILING_INFO_NOT_AVAILABLE,
                "The event is not from a queue with profiling on.");
  }
  if (const cl_int now = status(); now != CL_COMPLETE) {
    throw Error(CL_PROFILING_INFO_NOT_AVAILABLE, "The event's status is {}, not complete.", now);
  }
  // The host's times yield to the device's, which are converted from another clock.
  const std::uint64_t start = times.first->start;
  switch (key) {
    case CL_PROFILING_COMMAND_QUEUED: return std::min(times.queued, start);
    case CL_PROFILING_COMMAND_SUBMIT: return std::min(times.submitted, start);
    case CL_PROFILING_COMMAND_START: return start;
    case CL_PROFILING_COMMAND_END:
    case CL_PROFILING_COMMAND_COMPLETE: return std::max(start, times.last->end);
    default: throw Error(CL_INVALID_VALUE, "{:#x} is not a profiling query.", key);
  }
}

}  // namespace cuttle::icd

#include "api/guard.h"
#include "api/info.h"
#include "core/queue.h"

using namespace cuttle::icd;
using cuttle::Error;

namespace {

InfoValue eventInfo(Event& event, cl_event_info key) {
  switch (key) {
    case CL_EVENT_COMMAND_QUEUE:
      return info<cl_command_queue>(event.queue() != nullptr ? event.queue()->handle() : nullptr);
    case CL_EVENT_CONTEXT: return info<cl_context>(event.context().handle());
    case CL_EVENT_COMMAND_TYPE: return info<cl_command_type>(event.commandType());
    case CL_EVENT_COMMAND_EXECUTION_STATUS: return info<cl_int>(event.status());
    case CL_EVENT_REFERENCE_COUNT: return info<cl_uint>(event.referenceCount());
    default: throwUnknownQuery("event", key);
  }
}

}  // namespace

cl_event clCreateUserEvent(cl_context context, cl_int* status) {
  return guardResult(context, status,
                     [&] { return toHandle(makeRef<Event>(unwrap<Context>(context))); });
}

cl_int clSetUserEventStatus(cl_event event, cl_int status) {
  return guard(event, [&] {
    auto& user = unwrap<Event>(event);
    if (user.commandType() != CL_COMMAND_USER) {
      throw Error(CL_INVALID_EVENT, "The event is not a user event.");
    }
    if (status > CL_COMPLETE) {
      throw Error(CL_INVALID_VALUE, "The status is {}; it must be zero or negative.", status);
    }
    if (!user.finish(status)) throw Error(CL_INVALID_OPERATION, "The status is already set.");
  });
}

cl_int clRetainEvent(cl_event event) { return retainHandle<Event>(event); }

cl_int clReleaseEvent(cl_event event) { return releaseHandle<Event>(event); }

cl_int clWaitForEvents(cl_uint count, const cl_event* events) {
  return guard(count != 0 && events != nullptr ? events[0] : nullptr, [&] {
    checkFilledList(count, events, "event list");
    const std::span handles(events, count);
    for (cl_event handle : handles)
      requireSameContext(unwrap<Event>(handles[0]), unwrap<Event>(handle));
    // Held, because a callback may release an event while this thread waits.
    cuttle::SmallVector<Ref<Event>, 8> held;
    for (cl_event handle : handles) held.emplace_back(&unwrap<Event>(handle));
    cl_int worst = CL_COMPLETE;
    // The last is usually the latest, and then the others need no wait of their own.
    for (size_t i = count; i-- > 0;) worst = std::min(worst, held[i]->wait());
    if (worst < 0) {
      throw Error(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "An event ended with error {}.",
                  worst);
    }
  });
}

cl_int clGetEventInfo(cl_event event, cl_event_info key, size_t capacity, void* out,
                      size_t* sizeOut) {
  return guard(event, [&] { eventInfo(unwrap<Event>(event), key).copyTo(out, capacity, sizeOut); });
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info key, size_t capacity, void* out,
                               size_t* sizeOut) {
  return guard(event, [&] {
    info<cl_ulong>(unwrap<Event>(event).profilingTime(key)).copyTo(out, capacity, sizeOut);
  });
}

cl_int clSetEventCallback(cl_event event, cl_int trigger,
                          void(CL_CALLBACK* callback)(cl_event, cl_int, void*), void* userData) {
  return guard(event, [&] {
    auto& source = unwrap<Event>(event);
    notNull(callback, "callback");
    if (trigger != CL_SUBMITTED && trigger != CL_RUNNING && trigger != CL_COMPLETE) {
      throw Error(CL_INVALID_VALUE, "A callback cannot wait for status {}.", trigger);
    }
    source.addCallback(trigger, [=](cl_int status) { callback(event, status, userData); });
  });
}

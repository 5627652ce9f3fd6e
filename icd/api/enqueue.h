#pragma once

// The one way in which entry points put work in a queue.

#include "core/queue.h"

namespace cuttle::icd {

// The arguments that end every clEnqueue call.
struct EventArguments {
  cl_uint waitCount = 0;
  const cl_event* waitList = nullptr;
  cl_event* out = nullptr;
};

// Throws CL_INVALID_EVENT_WAIT_LIST or CL_INVALID_CONTEXT.
Events checkedWaits(const Queue& queue, const EventArguments& events);

// Checks the wait list, enqueues, waits if `blocking`, and stores the event.
void enqueue(Queue& queue, cl_command_type type, const Work& work, const EventArguments& events,
             cl_bool blocking = CL_FALSE);
// Several commands with one event.
void enqueueAll(Queue& queue, cl_command_type type, std::span<const Work* const> works,
                const EventArguments& events, cl_bool blocking = CL_FALSE);
// For callers that need the event themselves. Without work, the command only waits.
Ref<Event> enqueueMarker(Queue& queue, cl_command_type type, const Events& waits,
                         const Work& work = {});
// Throws CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, for the calls that do not just pass it on.
void requireNoneFailed(const Events& waits);

}  // namespace cuttle::icd

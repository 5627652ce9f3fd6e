#include "api/enqueue.h"

#include "api/guard.h"

namespace cuttle::icd {

Events checkedWaits(const Queue& queue, const EventArguments& events) {
  Events waits;
  if (events.waitCount == 0 && events.waitList == nullptr) return waits;
  checkList(events.waitCount, events.waitList, "event wait list", CL_INVALID_EVENT_WAIT_LIST);
  for (cl_event handle : std::span(events.waitList, events.waitCount)) {
    waits.push_back(&unwrap<Event>(handle, CL_INVALID_EVENT_WAIT_LIST));
    requireSameContext(queue, *waits.back());
  }
  return waits;
}

void enqueueAll(Queue& queue, cl_command_type type, std::span<const Work* const> works,
                const EventArguments& events, cl_bool blocking) {
  const Events waits = checkedWaits(queue, events);
  Ref<Event> event = queue.enqueue({.type = type,
                                    .works = works,
                                    .waits = {waits.data(), waits.size()},
                                    .wantsEvent = events.out != nullptr,
                                    .blocking = blocking != CL_FALSE});
  if (events.out != nullptr) *events.out = toHandle(std::move(event));
}

void enqueue(Queue& queue, cl_command_type type, const Work& work, const EventArguments& events,
             cl_bool blocking) {
  const Work* only = &work;
  enqueueAll(queue, type, {&only, 1}, events, blocking);
}

Ref<Event> enqueueMarker(Queue& queue, cl_command_type type, const Events& waits,
                         const Work& work) {
  const Work* only = &work;
  return queue.enqueue({.type = type,
                        .works = {&only, 1},
                        .waits = {waits.data(), waits.size()},
                        .wantsEvent = true});
}

void requireNoneFailed(const Events& waits) {
  for (const Event* wait : waits) {
    if (wait->knownStatus() < 0) {
      throw Error(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                  "An event in the wait list failed.");
    }
  }
}

}  // namespace cuttle::icd

#include "api/enqueue.h"
#include "api/guard.h"
#include "api/info.h"
#include "api/properties.h"

using namespace cuttle::icd;
using cuttle::Error;

namespace {

cl_command_queue_properties checkedQueueFlags(cl_command_queue_properties flags) {
  constexpr cl_command_queue_properties kOnDevice = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
  if ((flags & ~(kQueueFlags | kOnDevice)) != 0) {
    throw Error(CL_INVALID_VALUE, "The queue properties {:#x} have unknown bits.", flags);
  }
  if ((flags & kOnDevice) != 0) {
    throw Error(CL_INVALID_QUEUE_PROPERTIES, "Cuttle has no device-side queues.");
  }
  return flags;
}

int priorityOf(cl_queue_properties value) {
  switch (value) {
    case CL_QUEUE_PRIORITY_HIGH_KHR: return 1;
    case CL_QUEUE_PRIORITY_MED_KHR: return 0;
    case CL_QUEUE_PRIORITY_LOW_KHR: return -1;
    default: throw Error(CL_INVALID_VALUE, "{:#x} is not a queue priority.", value);
  }
}

QueueSettings readQueueSettings(const cl_queue_properties* list) {
  QueueSettings settings;
  settings.properties = readProperties(list, CL_INVALID_VALUE, [&](auto key, auto value) {
    switch (key) {
      case CL_QUEUE_PROPERTIES: settings.flags = checkedQueueFlags(value); break;
      case CL_QUEUE_PRIORITY_KHR: settings.priority = priorityOf(value); break;
      default: throw Error(CL_INVALID_VALUE, "Queue property {:#x} is not supported.", key);
    }
  });
  return settings;
}

InfoValue queueInfo(const Queue& queue, cl_command_queue_info key) {
  switch (key) {
    case CL_QUEUE_CONTEXT: return info<cl_context>(queue.context().handle());
    case CL_QUEUE_DEVICE: return info<cl_device_id>(queue.device().handle());
    case CL_QUEUE_REFERENCE_COUNT: return info<cl_uint>(queue.referenceCount());
    case CL_QUEUE_PROPERTIES: return info<cl_command_queue_properties>(queue.settings().flags);
    case CL_QUEUE_PROPERTIES_ARRAY: return infoList(queue.settings().properties);
    case CL_QUEUE_DEVICE_DEFAULT: return info<cl_command_queue>(nullptr);
    case CL_QUEUE_SIZE:
      throw Error(CL_INVALID_COMMAND_QUEUE, "Only a device-side queue has a size.");
    default: throwUnknownQuery("command queue", key);
  }
}

}  // namespace

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties flags, cl_int* status) {
  return guardResult(context, status, [&] {
    auto& owner = unwrap<Context>(context);
    Device& member = owner.member(device);
    return toHandle(makeRef<Queue>(owner, member, QueueSettings{checkedQueueFlags(flags)}));
  });
}

cl_command_queue clCreateCommandQueueWithProperties(cl_context context, cl_device_id device,
                                                    const cl_queue_properties* properties,
                                                    cl_int* status) {
  return guardResult(context, status, [&] {
    auto& owner = unwrap<Context>(context);
    Device& member = owner.member(device);
    return toHandle(makeRef<Queue>(owner, member, readQueueSettings(properties)));
  });
}

cl_int clRetainCommandQueue(cl_command_queue queue) { return retainHandle<Queue>(queue); }

cl_int clReleaseCommandQueue(cl_command_queue queue) {
  if (isForkedChild) return CL_SUCCESS;
  return guard(queue, [&] {
    auto& released = unwrap<Queue>(queue);
    released.stream()->flush();
    released.release();
  });
}

cl_int clGetCommandQueueInfo(cl_command_queue queue, cl_command_queue_info key, size_t capacity,
                             void* out, size_t* sizeOut) {
  return guard(queue, [&] { queueInfo(unwrap<Queue>(queue), key).copyTo(out, capacity, sizeOut); });
}

cl_int clSetCommandQueueProperty(cl_command_queue queue, cl_command_queue_properties flags,
                                 cl_bool enable, cl_command_queue_properties* oldFlags) {
  return guard(queue, [&] {
    auto& changed = unwrap<Queue>(queue);
    checkedQueueFlags(flags);
    const cl_command_queue_properties old = changed.settings().flags;
    changed.setFlags(enable != CL_FALSE ? old | flags : old & ~flags);
    if (oldFlags != nullptr) *oldFlags = old;
  });
}

cl_int clFlush(cl_command_queue queue) {
  return guard(queue, [&] { unwrap<Queue>(queue).stream()->flush(); });
}

cl_int clFinish(cl_command_queue queue) {
  return guard(queue, [&] { unwrap<Queue>(queue).finish(); });
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint waitCount, const cl_event* waits,
                                   cl_event* event) {
  return guard(queue, [&] {
    enqueue(unwrap<Queue>(queue), CL_COMMAND_MARKER, {}, {waitCount, waits, event});
  });
}

cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint waitCount,
                                    const cl_event* waits, cl_event* event) {
  return guard(queue, [&] {
    enqueue(unwrap<Queue>(queue), CL_COMMAND_BARRIER, {}, {waitCount, waits, event});
  });
}

cl_int clEnqueueMarker(cl_command_queue queue, cl_event* event) {
  return guard(queue, [&] {
    auto& target = unwrap<Queue>(queue);
    enqueue(target, CL_COMMAND_MARKER, {}, {.out = notNull(event, "place for the event")});
  });
}

cl_int clEnqueueBarrier(cl_command_queue queue) {
  return guard(queue, [&] { enqueue(unwrap<Queue>(queue), CL_COMMAND_BARRIER, {}, {}); });
}

cl_int clEnqueueWaitForEvents(cl_command_queue queue, cl_uint count, const cl_event* events) {
  return guard(queue, [&] {
    auto& target = unwrap<Queue>(queue);
    checkFilledList(count, events, "event list");
    for (cl_event event : std::span(events, count)) unwrap<Event>(event);
    enqueue(target, CL_COMMAND_BARRIER, {}, {count, events});
  });
}

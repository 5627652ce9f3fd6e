#include "core/semaphore.h"

#include "api/enqueue.h"
#include "api/guard.h"
#include "api/info.h"

using namespace cuttle::icd;
using cuttle::Error;

namespace {

Ref<Semaphore> createSemaphore(Context& context, const cl_semaphore_properties_khr* list) {
  bool hasType = false;
  Device* device = nullptr;
  const cl_semaphore_properties_khr* next = notNull(list, "property list");
  for (; *next != 0; next += 2) {
    if (*next == CL_SEMAPHORE_TYPE_KHR && next[1] == CL_SEMAPHORE_TYPE_BINARY_KHR && !hasType) {
      hasType = true;
    } else if (*next == CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR && device == nullptr) {
      device = &context.member(reinterpret_cast<cl_device_id>(next[1]));
      if (next[2] != CL_SEMAPHORE_DEVICE_HANDLE_LIST_END_KHR) {
        throw Error(CL_INVALID_DEVICE, "A semaphore's device list has exactly one device.");
      }
      ++next;
    } else {
      throw Error(CL_INVALID_PROPERTY, "Semaphore property {:#x} is repeated or not supported.",
                  *next);
    }
  }
  if (!hasType) throw Error(CL_INVALID_VALUE, "The properties lack CL_SEMAPHORE_TYPE_KHR.");
  if (device == nullptr && context.devices().size() > 1) {
    throw Error(CL_INVALID_PROPERTY, "In a context of {} devices a semaphore needs a device list.",
                context.devices().size());
  }
  return makeRef<Semaphore>(context, device != nullptr ? *device : *context.devices().front(),
                            std::vector(list, next + 1));
}

InfoValue semaphoreInfo(const Semaphore& semaphore, cl_semaphore_info_khr key) {
  switch (key) {
    case CL_SEMAPHORE_CONTEXT_KHR: return info<cl_context>(semaphore.context().handle());
    case CL_SEMAPHORE_REFERENCE_COUNT_KHR: return info<cl_uint>(semaphore.referenceCount());
    case CL_SEMAPHORE_PROPERTIES_KHR: return infoList(semaphore.properties());
    case CL_SEMAPHORE_TYPE_KHR: return info<cl_semaphore_type_khr>(CL_SEMAPHORE_TYPE_BINARY_KHR);
    case CL_SEMAPHORE_PAYLOAD_KHR: return info<cl_semaphore_payload_khr>(semaphore.isSignaled());
    case CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR:
      return info<cl_device_id>(semaphore.device().handle());
    default: throwUnknownQuery("semaphore", key);
  }
}

void enqueueSemaphores(cl_command_queue queue, cl_command_type type, cl_uint count,
                       const cl_semaphore_khr* handles, const EventArguments& events) {
  auto& on = unwrap<Queue>(queue);
  if (count == 0) throw Error(CL_INVALID_VALUE, "The list of semaphores has length 0.");
  std::vector<Semaphore*> semaphores;
  for (cl_semaphore_khr handle :
       std::span(notNull(handles, "list of semaphores", CL_INVALID_SEMAPHORE_KHR), count)) {
    Semaphore* semaphore = semaphores.emplace_back(&unwrap<Semaphore>(handle));
    if (&semaphore->device() != &on.device()) {
      throw Error(CL_INVALID_COMMAND_QUEUE, "The queue is of device {}, and a semaphore of {}.",
                  on.device().index(), semaphore->device().index());
    }
    requireSameContext(on, *semaphore);
  }
  Events waits = checkedWaits(on, events);
  for (const Event* wait : waits) {
    if (wait->knownStatus() < 0) {
      throw Error(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                  "An event in the wait list failed.");
    }
  }

  const bool isWait = type == CL_COMMAND_SEMAPHORE_WAIT_KHR;
  std::vector<Ref<Event>> signals;
  for (Semaphore* semaphore : semaphores) {
    if (isWait) waits.push_back(signals.emplace_back(semaphore->takeSignal()).get());
  }
  Ref<Event> event = enqueueMarker(on, type, waits);
  for (Semaphore* semaphore : semaphores) {
    if (isWait) {
      semaphore->resetAfter(*event);
    } else {
      semaphore->signalAfter(*event);
    }
  }
  if (events.out != nullptr) *events.out = toHandle(std::move(event));
}

}  // namespace

cl_semaphore_khr clCreateSemaphoreWithPropertiesKHR(cl_context context,
                                                    const cl_semaphore_properties_khr* properties,
                                                    cl_int* status) {
  return guardResult(context, status, [&] {
    return toHandle(createSemaphore(unwrap<Context>(context), properties));
  });
}

cl_int clRetainSemaphoreKHR(cl_semaphore_khr semaphore) {
  return retainHandle<Semaphore>(semaphore);
}

cl_int clReleaseSemaphoreKHR(cl_semaphore_khr semaphore) {
  return releaseHandle<Semaphore>(semaphore);
}

cl_int clGetSemaphoreInfoKHR(cl_semaphore_khr semaphore, cl_semaphore_info_khr key, size_t capacity,
                             void* out, size_t* sizeOut) {
  return guard(semaphore, [&] {
    semaphoreInfo(unwrap<Semaphore>(semaphore), key).copyTo(out, capacity, sizeOut);
  });
}

cl_int clEnqueueWaitSemaphoresKHR(cl_command_queue queue, cl_uint count,
                                  const cl_semaphore_khr* semaphores,
                                  const cl_semaphore_payload_khr* /*payloads*/, cl_uint waitCount,
                                  const cl_event* waits, cl_event* event) {
  return guard(queue, [&] {
    enqueueSemaphores(queue, CL_COMMAND_SEMAPHORE_WAIT_KHR, count, semaphores,
                      {waitCount, waits, event});
  });
}

cl_int clEnqueueSignalSemaphoresKHR(cl_command_queue queue, cl_uint count,
                                    const cl_semaphore_khr* semaphores,
                                    const cl_semaphore_payload_khr* /*payloads*/, cl_uint waitCount,
                                    const cl_event* waits, cl_event* event) {
  return guard(queue, [&] {
    enqueueSemaphores(queue, CL_COMMAND_SEMAPHORE_SIGNAL_KHR, count, semaphores,
                      {waitCount, waits, event});
  });
}

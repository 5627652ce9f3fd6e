#include "api/semaphore.h"

#include "api/enqueue.h"
#include "api/guard.h"
#include "api/properties.h"
#include "core/semaphore.h"

using namespace cuttle::icd;
using cuttle::Error;

namespace {

struct SemaphoreProperties {
  SemaphoreProperties(const Context& context, const cl_semaphore_properties_khr* given) {
    list = readPropertyLists(
        notNull(given, "property list"), CL_INVALID_PROPERTY,
        {CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR, CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR},
        [&](auto key, auto values) { read(context, key, values); });
  }

  void read(const Context& context, cl_semaphore_properties_khr key,
            std::span<const cl_semaphore_properties_khr> values) {
    if (key == CL_SEMAPHORE_TYPE_KHR && values[0] == CL_SEMAPHORE_TYPE_BINARY_KHR) {
      hasType = true;
    } else if (key == CL_SEMAPHORE_DEVICE_HANDLE_LIST_KHR) {
      if (values.size() != 1) {
        throw Error(CL_INVALID_DEVICE, "A semaphore's device list has exactly one device.");
      }
      device = &context.member(reinterpret_cast<cl_device_id>(values[0]));
    } else if (key == CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR) {
      file = static_cast<int>(values[0]);
    } else if (key == CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR && values.size() > 1) {
      throw Error(CL_INVALID_VALUE, "A semaphore is exported as one type, not {}.", values.size());
    } else if (key == CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR &&
               (values.empty() || values[0] == CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR)) {
      isExportable = !values.empty();
    } else {
      throw Error(CL_INVALID_PROPERTY, "Semaphore property {:#x} = {:#x} is not supported.", key,
                  values[0]);
    }
  }

  bool hasType = false;
  bool isExportable = false;
  Device* device = nullptr;
  std::optional<int> file;
  std::vector<cl_semaphore_properties_khr> list;
};

Ref<Semaphore> createSemaphore(Context& context, const SemaphoreProperties& given) {
  if (!given.hasType) throw Error(CL_INVALID_VALUE, "The properties lack CL_SEMAPHORE_TYPE_KHR.");
  if (given.device == nullptr && context.devices().size() > 1) {
    throw Error(CL_INVALID_PROPERTY, "In a context of {} devices a semaphore needs a device list.",
                context.devices().size());
  }
  if (given.file && given.isExportable) {
    throw Error(CL_INVALID_OPERATION, "An imported semaphore cannot be exported.");
  }
  auto semaphore = makeRef<Semaphore>(
      context, given.device != nullptr ? *given.device : *context.devices().front(), given.list);
  if (given.file) semaphore->importFile(*given.file);
  if (given.isExportable) semaphore->makeExportable();
  return semaphore;
}

InfoValue opaqueFileIf(bool isOffered) {
  if (!isOffered) return {nullptr, 0};
  return info<cl_external_semaphore_handle_type_khr>(CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR);
}

// Only a marker, unless some of the semaphores are shared.
Work workOnShared(std::span<Semaphore* const> semaphores, bool isWait) {
  std::vector<std::shared_ptr<cuttle::ExternalSemaphore>> shared;
  cuttle::NativeWork native;
  for (const Semaphore* semaphore : semaphores) {
    if (semaphore->external())
      native.uses.emplace_back(shared.emplace_back(semaphore->external()).get());
  }
  if (shared.empty()) return {};
  native.issue = [shared, isWait](cuttle::NativeStream stream) {
    for (const auto& semaphore : shared)
      isWait ? semaphore->wait(stream) : semaphore->signal(stream);
  };
  return {std::move(native)};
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
    case CL_SEMAPHORE_EXPORTABLE_KHR: return info<cl_bool>(semaphore.isExportable());
    case CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR: return opaqueFileIf(semaphore.isExportable());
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
  requireNoneFailed(waits);

  const bool isWait = type == CL_COMMAND_SEMAPHORE_WAIT_KHR;
  std::vector<Ref<Event>> signals;
  for (Semaphore* semaphore : semaphores) {
    if (isWait && signals.emplace_back(semaphore->takeSignal()))
      waits.push_back(signals.back().get());
  }
  Ref<Event> event = enqueueMarker(on, type, waits, workOnShared(semaphores, isWait));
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

InfoValue cuttle::icd::semaphoreExportTypes(std::span<Device* const> devices) {
  return opaqueFileIf(!devices.empty() && std::ranges::all_of(devices, [](const Device* device) {
    return device->backend().interop().canMakeSemaphores();
  }));
}

cl_semaphore_khr clCreateSemaphoreWithPropertiesKHR(cl_context context,
                                                    const cl_semaphore_properties_khr* properties,
                                                    cl_int* status) {
  return guardResult(context, status, [&] {
    auto& owner = unwrap<Context>(context);
    return toHandle(createSemaphore(owner, {owner, properties}));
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

cl_int clGetSemaphoreHandleForTypeKHR(cl_semaphore_khr semaphore, cl_device_id device,
                                      cl_external_semaphore_handle_type_khr type, size_t capacity,
                                      void* out, size_t* sizeOut) {
  return guard(semaphore, [&] {
    const auto& shared = unwrap<Semaphore>(semaphore);
    if (&unwrap<Device>(device) != &shared.device()) {
      throw Error(CL_INVALID_DEVICE, "The semaphore is of device {}.", shared.device().index());
    }
    if (type != CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR || !shared.isExportable()) {
      throw Error(CL_INVALID_VALUE, "The semaphore was not created for export as {:#x}.", type);
    }
    const bool isWanted = out != nullptr && capacity >= sizeof(int);
    info<int>(isWanted ? shared.exportFile() : -1).copyTo(out, capacity, sizeOut);
  });
}

// Programs ask for this function whichever handle type they use.
cl_int clReImportSemaphoreSyncFdKHR(cl_semaphore_khr semaphore,
                                    cl_semaphore_reimport_properties_khr* /*properties*/,
                                    int /*file*/) {
  return guard(semaphore, [&] {
    unwrap<Semaphore>(semaphore);
    throw Error(CL_INVALID_SEMAPHORE_KHR,
                "The semaphore was not made from a sync file, which Cuttle does not import.");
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

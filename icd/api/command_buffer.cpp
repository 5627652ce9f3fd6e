#include "core/command_buffer.h"

#include "api/enqueue.h"
#include "api/guard.h"
#include "api/info.h"
#include "api/properties.h"

using namespace cuttle::icd;
using cuttle::Error;

namespace {

CommandBufferSettings readCommandBufferSettings(const cl_command_buffer_properties_khr* list) {
  constexpr cl_command_buffer_flags_khr kFlags =
      CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR;
  CommandBufferSettings settings;
  settings.properties = readProperties(list, CL_INVALID_VALUE, [&](auto key, auto value) {
    if (key == CL_COMMAND_BUFFER_FLAGS_KHR && (value & ~kFlags) == 0) {
      settings.isMutable = (value & CL_COMMAND_BUFFER_MUTABLE_KHR) != 0;
    } else if (key == CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR &&
               (value & ~kMutableAsserts) == 0) {
      settings.needsLocalSizes = value != 0;
    } else {
      throw Error(CL_INVALID_VALUE, "Command buffer property {:#x} = {:#x} is not valid.", key,
                  value);
    }
  });
  return settings;
}

Queue& onlyQueue(cl_uint count, const cl_command_queue* queues) {
  if (count != 1) throw Error(CL_INVALID_VALUE, "A command buffer has one queue, not {}.", count);
  return unwrap<Queue>(*notNull(queues, "list of queues"));
}

InfoValue commandBufferInfo(const CommandBuffer& buffer, cl_command_buffer_info_khr key) {
  switch (key) {
    case CL_COMMAND_BUFFER_NUM_QUEUES_KHR: return info<cl_uint>(1);
    case CL_COMMAND_BUFFER_QUEUES_KHR: return info<cl_command_queue>(buffer.queue().handle());
    case CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR: return info<cl_uint>(buffer.referenceCount());
    case CL_COMMAND_BUFFER_STATE_KHR: return info<cl_command_buffer_state_khr>(buffer.state());
    case CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR: return infoList(buffer.settings().properties);
    case CL_COMMAND_BUFFER_CONTEXT_KHR: return info<cl_context>(buffer.context().handle());
    default: throwUnknownQuery("command buffer", key);
  }
}

InfoValue mutableCommandInfo(const MutableCommand& command, cl_mutable_command_info_khr key) {
  const Dispatch& dispatch = command.dispatch;
  const auto sizes = [&](const cuttle::Size3& all) {
    return infoList(std::span(all).first(dispatch.dimensions));
  };
  switch (key) {
    case CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR:
      return info<cl_command_queue>(command.owner.queue().handle());
    case CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR:
      return info<cl_command_buffer_khr>(command.owner.handle());
    case CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR:
      return info<cl_command_type>(CL_COMMAND_NDRANGE_KERNEL);
    case CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR: return infoList(command.properties);
    case CL_MUTABLE_DISPATCH_KERNEL_KHR: return info<cl_kernel>(dispatch.kernel->handle());
    case CL_MUTABLE_DISPATCH_DIMENSIONS_KHR: return info<cl_uint>(dispatch.dimensions);
    case CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR: return sizes(dispatch.offset);
    case CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR: return sizes(dispatch.global);
    case CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR: return sizes(dispatch.local);
    default: throwUnknownQuery("mutable command", key);
  }
}

}  // namespace

cl_command_buffer_khr clCreateCommandBufferKHR(cl_uint count, const cl_command_queue* queues,
                                               const cl_command_buffer_properties_khr* properties,
                                               cl_int* status) {
  return guardResult(count != 0 && queues != nullptr ? *queues : nullptr, status, [&] {
    Queue& queue = onlyQueue(count, queues);
    return toHandle(makeRef<CommandBuffer>(queue, readCommandBufferSettings(properties)));
  });
}

cl_int clRetainCommandBufferKHR(cl_command_buffer_khr commands) {
  return retainHandle<CommandBuffer>(commands);
}

cl_int clReleaseCommandBufferKHR(cl_command_buffer_khr commands) {
  return releaseHandle<CommandBuffer>(commands);
}

cl_int clFinalizeCommandBufferKHR(cl_command_buffer_khr commands) {
  return guard(commands, [&] { unwrap<CommandBuffer>(commands).finalize(); });
}

cl_int clEnqueueCommandBufferKHR(cl_uint count, cl_command_queue* queues,
                                 cl_command_buffer_khr commands, cl_uint waitCount,
                                 const cl_event* waitList, cl_event* out) {
  return guard(commands, [&] {
    auto& buffer = unwrap<CommandBuffer>(commands);
    Queue& queue = count == 0 && queues == nullptr ? buffer.queue() : onlyQueue(count, queues);
    requireSameContext(buffer, queue);
    if (&queue.device() != &buffer.queue().device()) {
      throw Error(CL_INVALID_DEVICE,
                  "The queue is of device {}; the commands were recorded for {}.",
                  queue.device().index(), buffer.queue().device().index());
    }
    const Events waits = checkedWaits(queue, {waitCount, waitList});
    Ref<Event> event = buffer.enqueue(queue, {.type = CL_COMMAND_COMMAND_BUFFER_KHR,
                                              .waits = {waits.data(), waits.size()},
                                              .wantsEvent = out != nullptr});
    if (out != nullptr) *out = toHandle(std::move(event));
  });
}

cl_int clUpdateMutableCommandsKHR(cl_command_buffer_khr commands, cl_uint count,
                                  const cl_command_buffer_update_type_khr* types,
                                  const void** configs) {
  return guard(commands, [&] {
    auto& buffer = unwrap<CommandBuffer>(commands);
    checkList(count, types, "list of update types");
    checkList(count, configs, "list of updates");
    std::vector<const cl_mutable_dispatch_config_khr*> changes;
    for (cl_uint i = 0; i < count; ++i) {
      if (types[i] != CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR) {
        throw Error(CL_INVALID_VALUE, "{} is not a type of update.", types[i]);
      }
      changes.push_back(
          static_cast<const cl_mutable_dispatch_config_khr*>(notNull(configs[i], "update")));
    }
    buffer.update(changes);
  });
}

cl_int clGetCommandBufferInfoKHR(cl_command_buffer_khr commands, cl_command_buffer_info_khr key,
                                 size_t capacity, void* out, size_t* sizeOut) {
  return guard(commands, [&] {
    commandBufferInfo(unwrap<CommandBuffer>(commands), key).copyTo(out, capacity, sizeOut);
  });
}

cl_int clGetMutableCommandInfoKHR(cl_mutable_command_khr command, cl_mutable_command_info_khr key,
                                  size_t capacity, void* out, size_t* sizeOut) {
  return guard(command, [&] {
    mutableCommandInfo(unwrap<MutableCommand>(command), key).copyTo(out, capacity, sizeOut);
  });
}

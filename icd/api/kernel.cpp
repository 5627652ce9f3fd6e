#include "core/kernel.h"

#include <algorithm>

#include "api/enqueue.h"
#include "api/guard.h"
#include "api/info.h"

using namespace cuttle::icd;
using cuttle::ArgumentKind;
using cuttle::Error;
using cuttle::Size3;

namespace {

InfoValue kernelInfo(const Kernel& kernel, cl_kernel_info key) {
  switch (key) {
    case CL_KERNEL_FUNCTION_NAME: return infoText(kernel.info().name);
    case CL_KERNEL_NUM_ARGS: return info<cl_uint>(kernel.info().arguments.size());
    case CL_KERNEL_REFERENCE_COUNT: return info<cl_uint>(kernel.referenceCount());
    case CL_KERNEL_CONTEXT: return info<cl_context>(kernel.context().handle());
    case CL_KERNEL_PROGRAM: return info<cl_program>(kernel.program().handle());
    case CL_KERNEL_ATTRIBUTES: return infoText(kernel.info().attributes);
    default: throwUnknownQuery("kernel", key);
  }
}

cl_kernel_arg_address_qualifier addressSpaceOf(ArgumentKind kind) {
  switch (kind) {
    case ArgumentKind::Global:
    case ArgumentKind::Image: return CL_KERNEL_ARG_ADDRESS_GLOBAL;
    case ArgumentKind::Constant: return CL_KERNEL_ARG_ADDRESS_CONSTANT;
    case ArgumentKind::Local: return CL_KERNEL_ARG_ADDRESS_LOCAL;
    default: return CL_KERNEL_ARG_ADDRESS_PRIVATE;
  }
}

InfoValue argumentInfo(const cuttle::ArgumentInfo& argument, cl_kernel_arg_info key) {
  switch (key) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
      return info<cl_kernel_arg_address_qualifier>(addressSpaceOf(argument.kind));
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
      return info<cl_kernel_arg_access_qualifier>(argument.access);
    case CL_KERNEL_ARG_TYPE_NAME: return infoText(argument.typeName);
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
      return info<cl_kernel_arg_type_qualifier>(argument.qualifiers);
    case CL_KERNEL_ARG_NAME: return infoText(argument.name);
    default: throwUnknownQuery("kernel argument", key);
  }
}

InfoValue workGroupInfo(Kernel& kernel, const Kernel::Code& code, cl_kernel_work_group_info key) {
  const auto& required = code.info->requiredLocalSize;
  switch (key) {
    case CL_KERNEL_WORK_GROUP_SIZE: return info<size_t>(code.backend->resources().maxGroupSize);
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
      return info<Size3>({required[0], required[1], required[2]});
    case CL_KERNEL_LOCAL_MEM_SIZE:
      return info<cl_ulong>(code.localArrayBytes() + kernel.arguments().localBytes());
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return info<size_t>(code.device->attributes().warpSize);
    case CL_KERNEL_PRIVATE_MEM_SIZE: return info<cl_ulong>(code.backend->resources().privateBytes);
    default: throwUnknownQuery("work-group", key);
  }
}

std::span<const size_t> inputSizes(const void* input, size_t bytes, size_t most) {
  if (input == nullptr || bytes == 0 || bytes % sizeof(size_t) != 0 ||
      bytes > most * sizeof(size_t)) {
    throw Error(CL_INVALID_VALUE, "The input is {} bytes at {}, not 1 to {} sizes.", bytes, input,
                most);
  }
  return {static_cast<const size_t*>(input), bytes / sizeof(size_t)};
}

// Zeros if no local size gives that many sub-groups.
Size3 localSizeForSubGroups(const Kernel::Code& code, size_t count) {
  const size_t warp = code.device->attributes().warpSize;
  const auto& required = code.info->requiredLocalSize;
  if (required[0] != 0) {
    const size_t items = size_t{required[0]} * required[1] * required[2];
    return (items + warp - 1) / warp == count ? Size3{required[0], required[1], required[2]}
                                              : Size3{};
  }
  const bool fits = count != 0 && count <= code.backend->resources().maxGroupSize / warp;
  return fits ? Size3{count * warp, 1, 1} : Size3{};
}

// Sub-groups are warps.
InfoValue subGroupInfo(const Kernel::Code& code, cl_kernel_sub_group_info key, const void* input,
                       size_t inputBytes, size_t capacity) {
  const size_t warp = code.device->attributes().warpSize;
  const auto warpsOf = [warp](size_t items) { return info<size_t>((items + warp - 1) / warp); };
  switch (key) {
    case CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE:
      inputSizes(input, inputBytes, 3);
      return info<size_t>(warp);
    case CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE: {
      size_t items = 1;
      for (const size_t size : inputSizes(input, inputBytes, 3)) items *= size;
      return warpsOf(items);
    }
    case CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT: {
      const Size3 local = localSizeForSubGroups(code, inputSizes(input, inputBytes, 1).front());
      const size_t dimensions = std::clamp<size_t>(capacity / sizeof(size_t), 1, 3);
      return infoList(std::span(local).first(dimensions));
    }
    case CL_KERNEL_MAX_NUM_SUB_GROUPS: return warpsOf(code.backend->resources().maxGroupSize);
    case CL_KERNEL_COMPILE_NUM_SUB_GROUPS: return info<size_t>(0);
    default: throwUnknownQuery("sub-group", key);
  }
}

void enqueueLaunch(cl_command_queue queue, cl_kernel kernel, cl_command_type type,
                   const RangeArguments& range, const EventArguments& events) {
  auto& on = unwrap<Queue>(queue);
  auto& launched = unwrap<Kernel>(kernel);
  requireSameContext(on, launched);
  enqueue(on, type, launched.launch(on.device(), range, launched.arguments()), events);
}

}  // namespace

cl_kernel clCreateKernel(cl_program program, const char* name, cl_int* status) {
  return guardResult(program, status, [&] {
    auto& owner = unwrap<Program>(program);
    return toHandle(makeRef<Kernel>(owner, notNull(name, "kernel's name")));
  });
}

cl_int clCreateKernelsInProgram(cl_program program, cl_uint capacity, cl_kernel* out,
                                cl_uint* countOut) {
  return guard(program, [&] {
    auto& owner = unwrap<Program>(program);
    const auto builds = owner.attach();
    const auto& kernels = builds->front().module->kernels;
    if (out != nullptr) {
      if (capacity < kernels.size()) {
        throw Error(CL_INVALID_VALUE, "The program has {} kernels, and there is room for {}.",
                    kernels.size(), capacity);
      }
      std::vector<Ref<Kernel>> created;
      created.reserve(kernels.size());
      for (const auto& kernel : kernels) created.push_back(makeRef<Kernel>(owner, kernel.name));
      for (Ref<Kernel>& kernel : created) *out++ = toHandle(std::move(kernel));
    }
    if (countOut != nullptr) *countOut = kernels.size();
  });
}

cl_kernel clCloneKernel(cl_kernel kernel, cl_int* status) {
  return guardResult(kernel, status, [&] { return toHandle(unwrap<Kernel>(kernel).clone()); });
}

cl_int clRetainKernel(cl_kernel kernel) { return retainHandle<Kernel>(kernel); }

cl_int clReleaseKernel(cl_kernel kernel) { return releaseHandle<Kernel>(kernel); }

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  return guard(kernel, [&] { unwrap<Kernel>(kernel).arguments().set(index, size, value); });
}

cl_int clSetKernelArgSVMPointer(cl_kernel kernel, cl_uint index, const void* pointer) {
  return guard(kernel, [&] { unwrap<Kernel>(kernel).arguments().setSvmPointer(index, pointer); });
}

cl_int clSetKernelArgDevicePointerEXT(cl_kernel kernel, cl_uint index,
                                      cl_mem_device_address_ext address) {
  return guard(kernel,
               [&] { unwrap<Kernel>(kernel).arguments().setDeviceAddress(index, address); });
}

cl_int clSetKernelExecInfo(cl_kernel kernel, cl_kernel_exec_info key, size_t size,
                           const void* value) {
  return guard(kernel,
               [&] { unwrap<Kernel>(kernel).arguments().setExecutionInfo(key, value, size); });
}

cl_int clGetKernelInfo(cl_kernel kernel, cl_kernel_info key, size_t capacity, void* out,
                       size_t* sizeOut) {
  return guard(kernel,
               [&] { kernelInfo(unwrap<Kernel>(kernel), key).copyTo(out, capacity, sizeOut); });
}

cl_int clGetKernelArgInfo(cl_kernel kernel, cl_uint index, cl_kernel_arg_info key, size_t capacity,
                          void* out, size_t* sizeOut) {
  return guard(kernel, [&] {
    argumentInfo(unwrap<Kernel>(kernel).arguments().describe(index), key)
        .copyTo(out, capacity, sizeOut);
  });
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info key, size_t capacity, void* out,
                                size_t* sizeOut) {
  return guard(kernel, [&] {
    auto& asked = unwrap<Kernel>(kernel);
    workGroupInfo(asked, asked.codeFor(device), key).copyTo(out, capacity, sizeOut);
  });
}

cl_int clGetKernelSubGroupInfo(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info key,
                               size_t inputBytes, const void* input, size_t capacity, void* out,
                               size_t* sizeOut) {
  return guard(kernel, [&] {
    subGroupInfo(unwrap<Kernel>(kernel).codeFor(device), key, input, inputBytes, capacity)
        .copyTo(out, capacity, sizeOut);
  });
}

cl_int clGetKernelSuggestedLocalWorkSizeKHR(cl_command_queue queue, cl_kernel kernel,
                                            cl_uint dimensions, const size_t* offset,
                                            const size_t* global, size_t* suggested) {
  return guard(queue, [&] {
    const auto& on = unwrap<Queue>(queue);
    const auto& asked = unwrap<Kernel>(kernel);
    requireSameContext(on, asked);
    const Size3 local = asked.suggestLocalSize(on.device(), {dimensions, offset, global});
    std::copy_n(local.begin(), dimensions, notNull(suggested, "place for the local size"));
  });
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                              const size_t* offset, const size_t* global, const size_t* local,
                              cl_uint waitCount, const cl_event* waits, cl_event* event) {
  return guard(queue, [&] {
    enqueueLaunch(queue, kernel, CL_COMMAND_NDRANGE_KERNEL, {dimensions, offset, global, local},
                  {waitCount, waits, event});
  });
}

cl_int clEnqueueTask(cl_command_queue queue, cl_kernel kernel, cl_uint waitCount,
                     const cl_event* waits, cl_event* event) {
  const size_t one = 1;
  return guard(queue, [&] {
    enqueueLaunch(queue, kernel, CL_COMMAND_TASK, {1, nullptr, &one, &one},
                  {waitCount, waits, event});
  });
}

// cl_cuttle_cuda_interop.

#include <cuttle/interop.h>
#include <cuttle/occupancy.h>

#include "api/enqueue.h"
#include "api/guard.h"
#include "api/vendor_extensions.h"
#include "core/buffer.h"
#include "core/kernel.h"

using namespace cuttle::icd;
using cuttle::Error;

namespace {

cl_kernel_resources_cuttle kernelResources(Kernel& kernel, const Kernel::Code& code,
                                           size_t groupSize) {
  const cuttle::KernelResources& used = code.backend->resources();
  if (groupSize > used.maxGroupSize) {
    throw Error(CL_INVALID_WORK_GROUP_SIZE, "Kernel {} allows groups of up to {}, not {}.",
                code.info->name, used.maxGroupSize, groupSize);
  }
  const auto [x, y, z] = code.info->requiredLocalSize;
  const auto localBytes = static_cast<cl_uint>(
      std::min<size_t>(code.localArrayBytes() + kernel.arguments().localBytes(), INT32_MAX));
  const cuttle::DeviceAttributes& gpu = code.device->attributes();
  const cuttle::Occupancy occupancy =
      cuttle::occupancyOf(cuttle::multiprocessorOf(gpu.architecture()), used.registers, localBytes,
                          groupSize != 0 ? groupSize : x * y * z);
  return {static_cast<cl_uint>(used.registers), static_cast<cl_uint>(used.privateBytes), localBytes,
          occupancy.groupSize, occupancy.percent};
}

template <typename Issue>
Work cudaWorkOn(Device& device, std::vector<Buffer*> buffers, Issue issue) {
  Work work;
  auto& native = work.command.emplace<cuttle::NativeWork>();
  for (Buffer* buffer : buffers) {
    work.uses.push_back({buffer, Access::Write});
    native.uses.emplace_back(buffer->memoryOn(device).get());
  }
  native.mayWriteHostMemory = true;
  native.issue = [&device, buffers = std::move(buffers), issue](cuttle::NativeStream stream) {
    std::vector<cl_device_pointer_cuttle> pointers;
    pointers.reserve(buffers.size());
    for (Buffer* buffer : buffers) pointers.push_back(buffer->addressOn(device));
    issue(stream, pointers.data());
  };
  return work;
}

Ref<Buffer> adoptPointer(Context& context, cl_mem_flags flags, cl_device_pointer_cuttle pointer,
                         size_t size) {
  checkBorrowingFlags(flags);
  checkBufferSize(context, size);
  for (Device* device : context.devices()) {
    if (const auto memory = device->backend().interop().adopt(pointer, size)) {
      return Buffer::borrow(context, flags, memory, {pointer - memory->address(), size},
                            std::make_shared<Loan>(*device));
    }
  }
  throw Error(CL_INVALID_VALUE, "{:#x} is on a device that is not in the context.", pointer);
}

}  // namespace

cl_int clGetDeviceFreeMemoryCUTTLE(cl_device_id device, cl_ulong* bytes) {
  return guard(device, [&] {
    auto& asked = unwrap<Device>(device);
    notNull(bytes, "place for the bytes");
    *bytes = asked.backend().freeMemory();
  });
}

cl_int clGetKernelResourcesCUTTLE(cl_kernel kernel, cl_device_id device, size_t groupSize,
                                  cl_kernel_resources_cuttle* resources) {
  return guard(kernel, [&] {
    auto& asked = unwrap<Kernel>(kernel);
    *notNull(resources, "place for the resources") =
        kernelResources(asked, asked.codeFor(device), groupSize);
  });
}

cl_int clGetBufferPointerCUTTLE(cl_mem buffer, cl_device_id device,
                                cl_device_pointer_cuttle* pointer) {
  return guard(buffer, [&] {
    Buffer& asked = unwrapBuffer(buffer);
    Device& on = asked.context().member(device);
    notNull(pointer, "place for the pointer");
    // As a command, so that the bytes have arrived, and the memory's last owner is done with it.
    const auto take = [pointer](auto /*stream*/, auto* pointers) { *pointer = pointers[0]; };
    enqueue(*makeRef<Queue>(asked.context(), on, QueueSettings{}), CL_COMMAND_NATIVE_KERNEL,
            cudaWorkOn(on, {&asked}, take), {}, CL_TRUE);
  });
}

cl_mem clCreateBufferFromPointerCUTTLE(cl_context context, cl_mem_flags flags,
                                       cl_device_pointer_cuttle pointer, size_t size,
                                       cl_int* status) {
  return guardResult(context, status, [&] {
    return toHandle(adoptPointer(unwrap<Context>(context), flags, pointer, size));
  });
}

cl_int clEnqueueCudaWorkCUTTLE(cl_command_queue queue, cl_cuda_work_cuttle work, void* userData,
                               cl_uint count, const cl_mem* buffers, cl_uint waitCount,
                               const cl_event* waits, cl_event* event) {
  return guard(queue, [&] {
    auto& on = unwrap<Queue>(queue);
    notNull(work, "function");
    checkList(count, buffers, "list of buffers");
    std::vector<Buffer*> used;
    for (cl_mem handle : std::span(buffers, count)) {
      requireSameContext(on, *used.emplace_back(&unwrapBuffer(handle)));
    }
    const auto call = [work, userData](auto stream, auto* pointers) {
      if (const cl_int result = work(stream, pointers, userData); result != 0) {
        throw Error(CL_INVALID_OPERATION, "The function with the CUDA work returned {}.", result);
      }
    };
    enqueue(on, CL_COMMAND_NATIVE_KERNEL, cudaWorkOn(on.device(), std::move(used), call),
            {waitCount, waits, event});
  });
}

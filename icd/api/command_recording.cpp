// The clCommand calls, which add to a command buffer.

#include <optional>

#include "api/buffer_commands.h"
#include "api/guard.h"
#include "api/image_work.h"
#include "api/properties.h"
#include "api/svm.h"
#include "core/command_buffer.h"

using namespace cuttle::icd;
using cuttle::Error;

namespace {

// The arguments that every clCommand call has.
struct Recording {
  cl_command_buffer_khr commands;
  cl_command_queue queue;
  const cl_command_properties_khr* properties;
  cl_uint waitCount;
  const cl_sync_point_khr* waits;
  cl_sync_point_khr* pointOut;
  cl_mutable_command_khr* handleOut;

  [[nodiscard]] CommandBuffer& target() const {
    auto& buffer = unwrap<CommandBuffer>(commands);
    if (queue != nullptr) {
      throw Error(CL_INVALID_COMMAND_QUEUE,
                  "The queue must be null: a command buffer has only one.");
    }
    checkList(waitCount, waits, "sync point list", CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
    buffer.requireRecording({waits, waitCount});
    return buffer;
  }

  void store(cl_sync_point_khr point) const {
    if (pointOut != nullptr) *pointOut = point;
  }
};

std::span<const Work> asWorks(const Work& work) { return {&work, 1}; }
std::span<const Work> asWorks(const std::vector<Work>& works) { return works; }

template <typename Make>
cl_int recordFixed(const Recording& call, Make make, const char* function = __builtin_FUNCTION()) {
  return guard(
      call.commands,
      [&] {
        CommandBuffer& buffer = call.target();
        if (call.handleOut != nullptr || (call.properties != nullptr && *call.properties != 0)) {
          throw Error(CL_INVALID_VALUE, "Only a launch has properties, or can be changed later.");
        }
        call.store(buffer.record(asWorks(make(buffer.queue()))));
      },
      function);
}

void recordLaunch(const Recording& call, cl_kernel handle, const RangeArguments& range) {
  CommandBuffer& buffer = call.target();
  auto& kernel = unwrap<Kernel>(handle);
  requireSameContext(buffer, kernel);

  std::optional<cl_mutable_dispatch_fields_khr> fields;
  bool needsLocalSize = buffer.settings().needsLocalSizes;
  auto properties = readProperties(call.properties, CL_INVALID_VALUE, [&](auto key, auto value) {
    if (key == CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR && (value & ~kMutableFields) == 0) {
      fields = value;
    } else if (key == CL_MUTABLE_DISPATCH_ASSERTS_KHR && (value & ~kMutableAsserts) == 0) {
      needsLocalSize = needsLocalSize || value != 0;
    } else {
      throw Error(CL_INVALID_VALUE, "Command property {:#x} = {:#x} is not valid.", key, value);
    }
  });
  if (needsLocalSize) notNull(range.local, "local size, which the assertion on work-groups needs,");

  if (call.handleOut == nullptr) {
    call.store(
        buffer.record(asWorks(kernel.launch(buffer.queue().device(), range, kernel.arguments()))));
    return;
  }
  if ((fields.value_or(0) & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR) == 0)
    kernel.arguments().requireAllSet();
  Dispatch dispatch{&kernel, kernel.arguments(), kernel.arguments().retainObjects(),
                    range.dimensions};
  dispatch.setRange(range.offset, range.global, range.local);
  auto command = std::make_unique<MutableCommand>(
      buffer, std::move(dispatch), fields.value_or(kMutableFields), std::move(properties));
  cl_mutable_command_khr recorded = command->handle();
  call.store(buffer.record(std::move(command)));
  *call.handleOut = recorded;
}

}  // namespace

cl_int clCommandBarrierWithWaitListKHR(cl_command_buffer_khr commands, cl_command_queue queue,
                                       const cl_command_properties_khr* properties,
                                       cl_uint waitCount, const cl_sync_point_khr* waits,
                                       cl_sync_point_khr* point, cl_mutable_command_khr* handle) {
  return recordFixed({commands, queue, properties, waitCount, waits, point, handle},
                     [&](Queue&) { return std::vector<Work>(); });
}

cl_int clCommandCopyBufferKHR(cl_command_buffer_khr commands, cl_command_queue queue,
                              const cl_command_properties_khr* properties, cl_mem from, cl_mem to,
                              size_t fromOffset, size_t toOffset, size_t size, cl_uint waitCount,
                              const cl_sync_point_khr* waits, cl_sync_point_khr* point,
                              cl_mutable_command_khr* handle) {
  return recordFixed(
      {commands, queue, properties, waitCount, waits, point, handle},
      [&](Queue& on) { return copyBufferWork(on, from, to, fromOffset, toOffset, size); });
}

cl_int clCommandCopyBufferRectKHR(cl_command_buffer_khr commands, cl_command_queue queue,
                                  const cl_command_properties_khr* properties, cl_mem from,
                                  cl_mem to, const size_t* fromOrigin, const size_t* toOrigin,
                                  const size_t* region, size_t fromRowPitch, size_t fromSlicePitch,
                                  size_t toRowPitch, size_t toSlicePitch, cl_uint waitCount,
                                  const cl_sync_point_khr* waits, cl_sync_point_khr* point,
                                  cl_mutable_command_khr* handle) {
  return recordFixed(
      {commands, queue, properties, waitCount, waits, point, handle}, [&](Queue& on) {
        return copyRectangleWork(on, from, to, {fromOrigin, fromRowPitch, fromSlicePitch},
                                 {toOrigin, toRowPitch, toSlicePitch}, region);
      });
}

cl_int clCommandFillBufferKHR(cl_command_buffer_khr commands, cl_command_queue queue,
                              const cl_command_properties_khr* properties, cl_mem buffer,
                              const void* pattern, size_t patternBytes, size_t offset, size_t size,
                              cl_uint waitCount, const cl_sync_point_khr* waits,
                              cl_sync_point_khr* point, cl_mutable_command_khr* handle) {
  return recordFixed(
      {commands, queue, properties, waitCount, waits, point, handle},
      [&](Queue& on) { return fillBufferWork(on, buffer, pattern, patternBytes, offset, size); });
}

cl_int clCommandCopyBufferToImageKHR(cl_command_buffer_khr commands, cl_command_queue queue,
                                     const cl_command_properties_khr* properties, cl_mem buffer,
                                     cl_mem image, size_t offset, const size_t* origin,
                                     const size_t* region, cl_uint waitCount,
                                     const cl_sync_point_khr* waits, cl_sync_point_khr* point,
                                     cl_mutable_command_khr* handle) {
  return recordFixed(
      {commands, queue, properties, waitCount, waits, point, handle},
      [&](Queue& on) { return copyBufferToImageWork(on, buffer, image, offset, origin, region); });
}

cl_int clCommandCopyImageKHR(cl_command_buffer_khr commands, cl_command_queue queue,
                             const cl_command_properties_khr* properties, cl_mem from, cl_mem to,
                             const size_t* fromOrigin, const size_t* toOrigin, const size_t* region,
                             cl_uint waitCount, const cl_sync_point_khr* waits,
                             cl_sync_point_khr* point, cl_mutable_command_khr* handle) {
  return recordFixed(
      {commands, queue, properties, waitCount, waits, point, handle},
      [&](Queue& on) { return copyImageWork(on, from, to, fromOrigin, toOrigin, region); });
}

cl_int clCommandCopyImageToBufferKHR(cl_command_buffer_khr commands, cl_command_queue queue,
                                     const cl_command_properties_khr* properties, cl_mem image,
                                     cl_mem buffer, const size_t* origin, const size_t* region,
                                     size_t offset, cl_uint waitCount,
                                     const cl_sync_point_khr* waits, cl_sync_point_khr* point,
                                     cl_mutable_command_khr* handle) {
  return recordFixed(
      {commands, queue, properties, waitCount, waits, point, handle},
      [&](Queue& on) { return copyImageToBufferWork(on, image, buffer, origin, region, offset); });
}

cl_int clCommandFillImageKHR(cl_command_buffer_khr commands, cl_command_queue queue,
                             const cl_command_properties_khr* properties, cl_mem image,
                             const void* color, const size_t* origin, const size_t* region,
                             cl_uint waitCount, const cl_sync_point_khr* waits,
                             cl_sync_point_khr* point, cl_mutable_command_khr* handle) {
  return recordFixed({commands, queue, properties, waitCount, waits, point, handle},
                     [&](Queue& on) { return fillImageWork(on, image, color, origin, region); });
}

cl_int clCommandSVMMemcpyKHR(cl_command_buffer_khr commands, cl_command_queue queue,
                             const cl_command_properties_khr* properties, void* to,
                             const void* from, size_t size, cl_uint waitCount,
                             const cl_sync_point_khr* waits, cl_sync_point_khr* point,
                             cl_mutable_command_khr* handle) {
  return recordFixed({commands, queue, properties, waitCount, waits, point, handle},
                     [&](Queue& on) { return svmCopyWork(on, to, from, size); });
}

cl_int clCommandSVMMemFillKHR(cl_command_buffer_khr commands, cl_command_queue queue,
                              const cl_command_properties_khr* properties, void* pointer,
                              const void* pattern, size_t patternBytes, size_t size,
                              cl_uint waitCount, const cl_sync_point_khr* waits,
                              cl_sync_point_khr* point, cl_mutable_command_khr* handle) {
  return recordFixed(
      {commands, queue, properties, waitCount, waits, point, handle},
      [&](Queue& on) { return svmFillWork(on, pointer, pattern, patternBytes, size); });
}

cl_int clCommandNDRangeKernelKHR(cl_command_buffer_khr commands, cl_command_queue queue,
                                 const cl_command_properties_khr* properties, cl_kernel kernel,
                                 cl_uint dimensions, const size_t* offset, const size_t* global,
                                 const size_t* local, cl_uint waitCount,
                                 const cl_sync_point_khr* waits, cl_sync_point_khr* point,
                                 cl_mutable_command_khr* handle) {
  return guard(commands, [&] {
    recordLaunch({commands, queue, properties, waitCount, waits, point, handle}, kernel,
                 {dimensions, offset, global, local});
  });
}

#include "api/enqueue.h"
#include "api/guard.h"
#include "api/image_work.h"

namespace cuttle::icd {
namespace {

// The copy from part of an image to the application's memory.
Copy imageToHost(const Queue& queue, Image& image, const std::size_t* origin,
                 const std::size_t* region, Pitches pitches, const void* pointer) {
  const ImageLayout& layout = image.layout();
  const ImageBox box = layout.shape.box(origin, region);
  if (!layout.shape.hasSlices() && pitches.slice != 0) {
    throw Error(CL_INVALID_VALUE, "An {} has no slices, so the slice pitch is 0, not {}.",
                imageTypeName(layout.shape.type), pitches.slice);
  }
  const Size3 extent = layout.inBytes(box.extent);
  pitches = completePitches(pitches, extent, CL_INVALID_VALUE);
  return {
      image.regionOn(queue.device(), box.origin),
      HostRegion{const_cast<void*>(notNull(pointer, "host pointer")), pitches.row, pitches.slice},
      extent};
}

}  // namespace
}  // namespace cuttle::icd

using namespace cuttle::icd;

cl_int clEnqueueReadImage(cl_command_queue handle, cl_mem from, cl_bool blocking,
                          const size_t* origin, const size_t* region, size_t rowPitch,
                          size_t slicePitch, void* pointer, cl_uint waitCount,
                          const cl_event* waitList, cl_event* event) {
  return guard(handle, [&] {
    auto& queue = unwrap<Queue>(handle);
    auto& image = imageFor(queue, from);
    image.requireHostRead();
    const cuttle::Copy copy =
        imageToHost(queue, image, origin, region, {rowPitch, slicePitch}, pointer);
    enqueue(queue, CL_COMMAND_READ_IMAGE, {copy, {{&image, Access::Read}}},
            {waitCount, waitList, event}, blocking);
  });
}

cl_int clEnqueueWriteImage(cl_command_queue handle, cl_mem to, cl_bool blocking,
                           const size_t* origin, const size_t* region, size_t rowPitch,
                           size_t slicePitch, const void* pointer, cl_uint waitCount,
                           const cl_event* waitList, cl_event* event) {
  return guard(handle, [&] {
    auto& queue = unwrap<Queue>(handle);
    auto& image = imageFor(queue, to);
    image.requireHostWrite();
    cuttle::Copy copy = imageToHost(queue, image, origin, region, {rowPitch, slicePitch}, pointer);
    std::swap(copy.from, copy.to);
    enqueue(queue, CL_COMMAND_WRITE_IMAGE, {copy, {{&image, Access::Write}}},
            {waitCount, waitList, event}, blocking);
  });
}

cl_int clEnqueueFillImage(cl_command_queue handle, cl_mem image, const void* color,
                          const size_t* origin, const size_t* region, cl_uint waitCount,
                          const cl_event* waitList, cl_event* event) {
  return guard(handle, [&] {
    auto& queue = unwrap<Queue>(handle);
    enqueue(queue, CL_COMMAND_FILL_IMAGE, fillImageWork(queue, image, color, origin, region),
            {waitCount, waitList, event});
  });
}

cl_int clEnqueueCopyImage(cl_command_queue handle, cl_mem from, cl_mem to, const size_t* fromOrigin,
                          const size_t* toOrigin, const size_t* region, cl_uint waitCount,
                          const cl_event* waitList, cl_event* event) {
  return guard(handle, [&] {
    auto& queue = unwrap<Queue>(handle);
    const std::vector<Work> works = copyImageWork(queue, from, to, fromOrigin, toOrigin, region);
    cuttle::SmallVector<const Work*, 1> pointers;
    for (const Work& work : works) pointers.push_back(&work);
    enqueueAll(queue, CL_COMMAND_COPY_IMAGE, {pointers.data(), pointers.size()},
               {waitCount, waitList, event});
  });
}

cl_int clEnqueueCopyImageToBuffer(cl_command_queue handle, cl_mem image, cl_mem buffer,
                                  const size_t* origin, const size_t* region, size_t offset,
                                  cl_uint waitCount, const cl_event* waitList, cl_event* event) {
  return guard(handle, [&] {
    auto& queue = unwrap<Queue>(handle);
    enqueue(queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER,
            copyImageToBufferWork(queue, image, buffer, origin, region, offset),
            {waitCount, waitList, event});
  });
}

cl_int clEnqueueCopyBufferToImage(cl_command_queue handle, cl_mem buffer, cl_mem image,
                                  size_t offset, const size_t* origin, const size_t* region,
                                  cl_uint waitCount, const cl_event* waitList, cl_event* event) {
  return guard(handle, [&] {
    auto& queue = unwrap<Queue>(handle);
    enqueue(queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE,
            copyBufferToImageWork(queue, buffer, image, offset, origin, region),
            {waitCount, waitList, event});
  });
}

void* clEnqueueMapImage(cl_command_queue handle, cl_mem object, cl_bool blocking,
                        cl_map_flags flags, const size_t* origin, const size_t* region,
                        size_t* rowPitch, size_t* slicePitch, cl_uint waitCount,
                        const cl_event* waitList, cl_event* event, cl_int* status) {
  return guardResult(handle, status, [&] {
    auto& queue = unwrap<Queue>(handle);
    auto& image = imageFor(queue, object);
    const ImageShape& shape = image.layout().shape;
    const ImageBox box = shape.box(origin, region);
    image.requireMappable(flags);
    notNull(rowPitch, "row pitch's address");
    if (shape.hasSlices()) notNull(slicePitch, "slice pitch's address");

    const Mapping mapping = image.planMapping(queue.device(), box, flags);
    const cuttle::Command command = flags == CL_MAP_WRITE_INVALIDATE_REGION
                                        ? cuttle::Marker{}
                                        : image.readInto(mapping, queue.device());
    enqueue(queue, CL_COMMAND_MAP_IMAGE, {command, {{&image, Access::Read}}, mapping.staging},
            {waitCount, waitList, event}, blocking);
    image.addMapping(mapping);
    *rowPitch = mapping.rowPitch;
    if (slicePitch != nullptr) *slicePitch = shape.hasSlices() ? mapping.slicePitch : 0;
    return mapping.pointer;
  });
}

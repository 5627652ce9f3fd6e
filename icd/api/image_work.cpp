#include "api/image_work.h"

#include "api/guard.h"

namespace cuttle::icd {

Image& imageFor(const Queue& queue, cl_mem handle) {
  Image& image = unwrapImage(handle);
  requireSameContext(queue, image);
  return image;
}

std::vector<Work> copyImageWork(const Queue& queue, cl_mem from, cl_mem to,
                                const std::size_t* fromOrigin, const std::size_t* toOrigin,
                                const std::size_t* region) {
  Image& source = imageFor(queue, from);
  Image& target = imageFor(queue, to);
  target.requireMutable();
  if (source.layout().format.bits() != target.layout().format.bits()) {
    throw Error(CL_IMAGE_FORMAT_MISMATCH, "The two images have different formats.");
  }
  const ImageBox sourceBox = source.layout().shape.box(fromOrigin, region);
  const ImageBox targetBox = target.layout().shape.box(toOrigin, region);
  if (source.deviceImages() == target.deviceImages() && sourceBox.overlaps(targetBox)) {
    throw Error(CL_MEM_COPY_OVERLAP, "The source and destination regions overlap.");
  }

  std::vector<Work> works;
  const auto add = [&](const Size3& sourceStart, const Size3& targetStart, const Size3& extent) {
    works.push_back(
        {Copy{source.regionOn(queue.device(), sourceStart),
              target.regionOn(queue.device(), targetStart), source.layout().inBytes(extent)},
         {{&source, Access::Read}, {&target, Access::Write}}});
  };
  if (sourceBox.extent == targetBox.extent) {
    add(sourceBox.origin, targetBox.origin, sourceBox.extent);
    return works;
  }
  // The layers of a 1D array on one side are rows on the other.
  const auto lineStart = [](ImageBox box, std::size_t line) {
    box.origin[box.extent[1] > 1 ? 1 : 2] += line;
    return box.origin;
  };
  for (std::size_t line = 0; line < region[1]; ++line) {
    add(lineStart(sourceBox, line), lineStart(targetBox, line), {region[0], 1, 1});
  }
  return works;
}

namespace {

Work imageToBuffer(const Queue& queue, cl_mem image, cl_mem buffer, const std::size_t* origin,
                   const std::size_t* region, std::size_t offset) {
  Image& source = imageFor(queue, image);
  Buffer& target = unwrapBuffer(buffer);
  requireSameContext(queue, target);
  if (source.buffer() == &target && source.layout().shape.type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    throw Error(CL_INVALID_MEM_OBJECT, "The image was made from the buffer.");
  }
  const ImageBox box = source.layout().shape.box(origin, region);
  const Size3 extent = source.layout().inBytes(box.extent);
  const std::size_t sliceBytes = extent[0] * extent[1];
  target.requireRange(offset, sliceBytes * extent[2]);
  return {Copy{source.regionOn(queue.device(), box.origin),
               target.regionOn(queue.device(), offset, extent[0], sliceBytes), extent},
          {{&source, Access::Read}, {&target, Access::Write}}};
}

}  // namespace

Work copyImageToBufferWork(const Queue& queue, cl_mem image, cl_mem buffer,
                           const std::size_t* origin, const std::size_t* region,
                           std::size_t offset) {
  unwrapBuffer(buffer).requireMutable();
  return imageToBuffer(queue, image, buffer, origin, region, offset);
}

Work copyBufferToImageWork(const Queue& queue, cl_mem buffer, cl_mem image, std::size_t offset,
                           const std::size_t* origin, const std::size_t* region) {
  unwrapImage(image).requireMutable();
  Work work = imageToBuffer(queue, image, buffer, origin, region, offset);
  auto& copy = std::get<Copy>(work.command);
  std::swap(copy.from, copy.to);
  std::swap(work.uses[0].object, work.uses[1].object);
  return work;
}

Work fillImageWork(const Queue& queue, cl_mem image, const void* color, const std::size_t* origin,
                   const std::size_t* region) {
  Image& target = imageFor(queue, image);
  target.requireMutable();
  const ImageBox box = target.layout().shape.box(origin, region);
  Fill fill{target.regionOn(queue.device(), box.origin), target.layout().inBytes(box.extent)};
  target.layout().format.setPattern(fill, notNull(color, "fill colour"));
  return {fill, {{&target, Access::Write}}};
}

}  // namespace cuttle::icd

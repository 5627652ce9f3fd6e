#include "api/buffer_commands.h"

#include <bit>
#include <cstring>

#include "api/enqueue.h"
#include "api/guard.h"
#include "core/buffer.h"

namespace cuttle::icd {
namespace {

Buffer& bufferFor(const Queue& queue, cl_mem handle) {
  Buffer& buffer = unwrapBuffer(handle);
  requireSameContext(queue, buffer);
  return buffer;
}

Buffer& targetBufferFor(const Queue& queue, cl_mem handle) {
  Buffer& buffer = bufferFor(queue, handle);
  buffer.requireMutable();
  return buffer;
}

std::uint64_t distance(std::uint64_t first, std::uint64_t second) {
  return first > second ? first - second : second - first;
}

std::size_t multiplyAdd(std::size_t count, std::size_t pitch, std::size_t base) {
  std::size_t result = 0;
  if (__builtin_mul_overflow(count, pitch, &result) ||
      __builtin_add_overflow(result, base, &result)) {
    throw Error(CL_INVALID_VALUE, "{} times pitch {} is beyond any memory.", count, pitch);
  }
  return result;
}

Size3 readExtent(const std::size_t* region) {
  notNull(region, "region");
  const Size3 extent{region[0], region[1], region[2]};
  if (extent[0] == 0 || extent[1] == 0 || extent[2] == 0) {
    throw Error(CL_INVALID_VALUE, "The region {}×{}×{} is empty.", extent[0], extent[1], extent[2]);
  }
  return extent;
}

struct Rectangle {
  std::size_t offset = 0;
  std::size_t rowPitch = 0;
  std::size_t slicePitch = 0;
  std::size_t span = 0;  // From its first byte to behind its last.

  Rectangle(const RectangleArguments& given, const Size3& extent)
      : rowPitch(given.rowPitch != 0 ? given.rowPitch : extent[0]) {
    const std::size_t* origin = notNull(given.origin, "origin");
    if (rowPitch < extent[0]) {
      throw Error(CL_INVALID_VALUE, "Row pitch {} is under the width of {}.", rowPitch, extent[0]);
    }
    const std::size_t sliceBytes = multiplyAdd(extent[1], rowPitch, 0);
    slicePitch = given.slicePitch != 0 ? given.slicePitch : sliceBytes;
    if (slicePitch < sliceBytes && (extent[2] > 1 || slicePitch % rowPitch != 0)) {
      throw Error(CL_INVALID_VALUE, "Slice pitch {} is under {} rows of {} bytes.", slicePitch,
                  extent[1], rowPitch);
    }
    offset = multiplyAdd(origin[2], slicePitch, multiplyAdd(origin[1], rowPitch, origin[0]));
    span = multiplyAdd(extent[2] - 1, slicePitch, multiplyAdd(extent[1] - 1, rowPitch, extent[0]));
    if (extent[2] == 1) slicePitch = sliceBytes;
  }

  MemoryRegion in(Buffer& buffer, Device& device) const {
    buffer.requireRange(offset, span);
    return buffer.regionOn(device, offset, rowPitch, slicePitch);
  }

  HostRegion in(const void* host) const {
    auto* start = static_cast<std::byte*>(const_cast<void*>(notNull(host, "host pointer")));
    return {start + offset, rowPitch, slicePitch};
  }
};

// Whether a rectangle meets itself moved by `shift` bytes. Only the two nearest whole numbers of
// slices, and then of rows, can bring it within a row's width.
bool meetsShifted(const Rectangle& shape, const Size3& extent, std::size_t shift) {
  for (const std::size_t slices : {shift / shape.slicePitch, shift / shape.slicePitch + 1}) {
    const std::size_t rest = distance(shift, slices * shape.slicePitch);
    for (const std::size_t rows : {rest / shape.rowPitch, rest / shape.rowPitch + 1}) {
      if (slices < extent[2] && rows < extent[1] &&
          distance(rest, rows * shape.rowPitch) < extent[0]) {
        return true;
      }
    }
  }
  return false;
}

HostRegion hostBytes(const void* pointer, std::size_t size) {
  if (size != 0) notNull(pointer, "host pointer");
  return {const_cast<void*>(pointer)};
}

}  // namespace

Command linearCopy(const Region& from, const Region& to, std::size_t size) {
  if (size == 0) return Marker{};
  return Copy{from, to, {size, 1, 1}};
}

void requireDisjoint(std::uint64_t first, std::uint64_t second, std::size_t size) {
  if (distance(first, second) < size) {
    throw Error(CL_MEM_COPY_OVERLAP, "A copy of {} bytes overlaps itself: its ends are {} apart.",
                size, distance(first, second));
  }
}

Command checkedFill(const Region& to, std::uint64_t start, std::size_t size, const void* pattern,
                    std::size_t patternBytes) {
  Fill fill{.to = to, .extent = {size, 1, 1}, .patternBytes = patternBytes};
  notNull(pattern, "pattern");
  if (!std::has_single_bit(patternBytes) || patternBytes > fill.pattern.size()) {
    throw Error(CL_INVALID_VALUE, "A pattern's size is a power of two up to {}, not {}.",
                fill.pattern.size(), patternBytes);
  }
  if (start % patternBytes != 0 || size % patternBytes != 0) {
    throw Error(CL_INVALID_VALUE,
                "Start {} and size {} are not both multiples of the pattern's {}.", start, size,
                patternBytes);
  }
  if (size == 0) return Marker{};
  std::memcpy(fill.pattern.data(), pattern, patternBytes);
  return fill;
}

Work copyBufferWork(Queue& queue, cl_mem from, cl_mem to, std::size_t fromOffset,
                    std::size_t toOffset, std::size_t size) {
  Buffer& source = bufferFor(queue, from);
  Buffer& target = targetBufferFor(queue, to);
  source.requireRange(fromOffset, size);
  target.requireRange(toOffset, size);
  const MemoryRegion read = source.regionOn(queue.device(), fromOffset);
  const MemoryRegion written = target.regionOn(queue.device(), toOffset);
  if (read.memory == written.memory) requireDisjoint(read.offset, written.offset, size);
  return {linearCopy(read, written, size), {{&source, Access::Read}, {&target, Access::Write}}};
}

Work copyRectangleWork(Queue& queue, cl_mem from, cl_mem to, const RectangleArguments& fromSide,
                       const RectangleArguments& toSide, const std::size_t* region) {
  Buffer& source = bufferFor(queue, from);
  Buffer& target = targetBufferFor(queue, to);
  const Size3 extent = readExtent(region);
  const Rectangle shape(fromSide, extent);
  const MemoryRegion read = shape.in(source, queue.device());
  const MemoryRegion written = Rectangle(toSide, extent).in(target, queue.device());
  const bool sameRows = read.rowPitch == written.rowPitch;
  const bool sameSlices = read.slicePitch == written.slicePitch;
  if (from == to && !sameRows && !sameSlices) {
    throw Error(CL_INVALID_VALUE, "A copy within a buffer has two row pitches, {} and {}.",
                read.rowPitch, written.rowPitch);
  }
  if (read.memory == written.memory && sameRows && sameSlices &&
      meetsShifted(shape, extent, distance(read.offset, written.offset))) {
    throw Error(CL_MEM_COPY_OVERLAP, "The rectangles at offsets {} and {} overlap.", read.offset,
                written.offset);
  }
  return {Copy{read, written, extent}, {{&source, Access::Read}, {&target, Access::Write}}};
}

Work fillBufferWork(Queue& queue, cl_mem buffer, const void* pattern, std::size_t patternBytes,
                    std::size_t offset, std::size_t size) {
  Buffer& target = targetBufferFor(queue, buffer);
  target.requireRange(offset, size);
  return {checkedFill(target.regionOn(queue.device(), offset), offset, size, pattern, patternBytes),
          {{&target, Access::Write}}};
}

}  // namespace cuttle::icd

using namespace cuttle::icd;

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void* host, cl_uint waitCount, const cl_event* waits,
                           cl_event* event) {
  return guard(queue, [&] {
    auto& on = unwrap<Queue>(queue);
    Buffer& source = bufferFor(on, buffer);
    source.requireRange(offset, size);
    source.requireHostRead();
    const Work work{linearCopy(source.regionOn(on.device(), offset), hostBytes(host, size), size),
                    {{&source, Access::Read}}};
    enqueue(on, CL_COMMAND_READ_BUFFER, work, {waitCount, waits, event}, blocking);
  });
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void* host, cl_uint waitCount, const cl_event* waits,
                            cl_event* event) {
  return guard(queue, [&] {
    auto& on = unwrap<Queue>(queue);
    Buffer& target = bufferFor(on, buffer);
    target.requireRange(offset, size);
    target.requireHostWrite();
    const Work work{linearCopy(hostBytes(host, size), target.regionOn(on.device(), offset), size),
                    {{&target, Access::Write}}};
    enqueue(on, CL_COMMAND_WRITE_BUFFER, work, {waitCount, waits, event}, blocking);
  });
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t fromOffset,
                           size_t toOffset, size_t size, cl_uint waitCount, const cl_event* waits,
                           cl_event* event) {
  return guard(queue, [&] {
    auto& on = unwrap<Queue>(queue);
    enqueue(on, CL_COMMAND_COPY_BUFFER, copyBufferWork(on, from, to, fromOffset, toOffset, size),
            {waitCount, waits, event});
  });
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void* pattern,
                           size_t patternBytes, size_t offset, size_t size, cl_uint waitCount,
                           const cl_event* waits, cl_event* event) {
  return guard(queue, [&] {
    auto& on = unwrap<Queue>(queue);
    enqueue(on, CL_COMMAND_FILL_BUFFER,
            fillBufferWork(on, buffer, pattern, patternBytes, offset, size),
            {waitCount, waits, event});
  });
}

cl_int clEnqueueReadBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                               const size_t* origin, const size_t* hostOrigin, const size_t* region,
                               size_t rowPitch, size_t slicePitch, size_t hostRowPitch,
                               size_t hostSlicePitch, void* host, cl_uint waitCount,
                               const cl_event* waits, cl_event* event) {
  return guard(queue, [&] {
    auto& on = unwrap<Queue>(queue);
    Buffer& source = bufferFor(on, buffer);
    source.requireHostRead();
    const cuttle::Size3 extent = readExtent(region);
    const cuttle::Copy copy{
        Rectangle({origin, rowPitch, slicePitch}, extent).in(source, on.device()),
        Rectangle({hostOrigin, hostRowPitch, hostSlicePitch}, extent).in(host), extent};
    enqueue(on, CL_COMMAND_READ_BUFFER_RECT, {copy, {{&source, Access::Read}}},
            {waitCount, waits, event}, blocking);
  });
}

cl_int clEnqueueWriteBufferRect(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                const size_t* origin, const size_t* hostOrigin,
                                const size_t* region, size_t rowPitch, size_t slicePitch,
                                size_t hostRowPitch, size_t hostSlicePitch, const void* host,
                                cl_uint waitCount, const cl_event* waits, cl_event* event) {
  return guard(queue, [&] {
    auto& on = unwrap<Queue>(queue);
    Buffer& target = bufferFor(on, buffer);
    target.requireHostWrite();
    const cuttle::Size3 extent = readExtent(region);
    const cuttle::Copy copy{
        Rectangle({hostOrigin, hostRowPitch, hostSlicePitch}, extent).in(host),
        Rectangle({origin, rowPitch, slicePitch}, extent).in(target, on.device()), extent};
    enqueue(on, CL_COMMAND_WRITE_BUFFER_RECT, {copy, {{&target, Access::Write}}},
            {waitCount, waits, event}, blocking);
  });
}

cl_int clEnqueueCopyBufferRect(cl_command_queue queue, cl_mem from, cl_mem to,
                               const size_t* fromOrigin, const size_t* toOrigin,
                               const size_t* region, size_t fromRowPitch, size_t fromSlicePitch,
                               size_t toRowPitch, size_t toSlicePitch, cl_uint waitCount,
                               const cl_event* waits, cl_event* event) {
  return guard(queue, [&] {
    auto& on = unwrap<Queue>(queue);
    enqueue(on, CL_COMMAND_COPY_BUFFER_RECT,
            copyRectangleWork(on, from, to, {fromOrigin, fromRowPitch, fromSlicePitch},
                              {toOrigin, toRowPitch, toSlicePitch}, region),
            {waitCount, waits, event});
  });
}

void* clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                         cl_map_flags flags, size_t offset, size_t size, cl_uint waitCount,
                         const cl_event* waits, cl_event* event, cl_int* status) {
  return guardResult(queue, status, [&] {
    auto& on = unwrap<Queue>(queue);
    Buffer& mapped = bufferFor(on, buffer);
    mapped.requireRange(offset, size);
    if (size == 0) throw cuttle::Error(CL_INVALID_VALUE, "The size to map is 0.");
    mapped.requireMappable(flags);

    const Mapping mapping = mapped.planMapping(on.device(), {offset, size}, flags);
    Work work{.uses = {{&mapped, Access::Read}}, .keepAlive = mapping.staging};
    if (flags != CL_MAP_WRITE_INVALIDATE_REGION)
      work.command = mapped.readInto(mapping, on.device());
    enqueue(on, CL_COMMAND_MAP_BUFFER, work, {waitCount, waits, event}, blocking);
    mapped.addMapping(mapping);
    return mapping.pointer;
  });
}

// Copies and fills.

#include <algorithm>
#include <cstring>

#include "image.h"
#include "stream.h"

namespace cuttle::emulator {
namespace {

// CUDA reads a source in ordinary memory during the call if it is small, and otherwise blocks.
constexpr std::size_t kStagedBytes = 64 << 10;

struct Box {
  std::size_t rowBytes = 0;
  std::size_t rows = 1;
  std::size_t slices = 1;

  [[nodiscard]] std::size_t bytes() const { return rowBytes * rows * slices; }
};

struct CopySide {
  std::byte* start = nullptr;
  std::size_t rowPitch = 0;
  std::size_t slicePitch = 0;
  std::shared_ptr<void> owner;  // Null for ordinary host memory.
  bool onHost = false;
  const Device* device = nullptr;  // Null unless it is a device's memory.
};

// One half of a CUDA_MEMCPY3D.
struct SideDescription {
  CUmemorytype type;
  const void* host;
  CUdeviceptr device;
  CUarray array;
  std::size_t x, y, z, pitch, height;
};

CopySide memorySide(std::uint64_t address, std::size_t rowPitch, std::size_t slicePitch,
                    const Box& box, bool mustBeAllocated) {
  requireValue(address != 0, "An address is null.");
  CopySide side{reinterpret_cast<std::byte*>(address), rowPitch, slicePitch, nullptr, true};
  if (mustBeAllocated || allocationAt(address)) {
    const auto allocation = allocationHolding(
        address, (box.slices - 1) * slicePitch + (box.rows - 1) * rowPitch + box.rowBytes);
    side.owner = allocation;
    side.onHost = allocation->kind == AllocationKind::Pinned;
    if (allocation->kind == AllocationKind::Device) side.device = allocation->device;
  }
  return side;
}

CopySide arraySide(const SideDescription& side, const Box& box) {
  const auto array = Handles<Array>::get(side.array);
  const ptx::Image& image = array->image;
  const std::size_t texel = image.channelBytes * image.channels;
  requireValue(side.x % texel == 0 && box.rowBytes % texel == 0, "The copy splits a texel.");
  requireValue(side.x + box.rowBytes <= image.rowPitch && side.y + box.rows <= image.height &&
                   side.z + box.slices <= image.depth,
               "The copy leaves the array.");
  return {image.data + side.z * image.slicePitch + side.y * image.rowPitch + side.x,
          image.rowPitch,
          image.slicePitch,
          array->allocation,
          false,
          array->allocation->device};
}

CopySide describedSide(const SideDescription& side, const Box& box) {
  requireValue(side.type >= CU_MEMORYTYPE_HOST && side.type <= CU_MEMORYTYPE_UNIFIED,
               "The memory type is unknown.");
  if (side.type == CU_MEMORYTYPE_ARRAY) return arraySide(side, box);
  // Zero stands for the copy's own width or height.
  const std::size_t pitch = side.pitch == 0 ? box.rowBytes : side.pitch;
  const std::size_t height = side.height == 0 ? box.rows : side.height;
  requireValue(pitch >= side.x + box.rowBytes && pitch <= kMaxPitch, "The pitch is out of range.");
  requireValue(height >= side.y + box.rows, "The height is less than the rows copied.");
  const std::uint64_t base =
      side.type == CU_MEMORYTYPE_HOST ? reinterpret_cast<std::uint64_t>(side.host) : side.device;
  return memorySide(base + (side.z * height + side.y) * pitch + side.x, pitch, pitch * height, box,
                    side.type == CU_MEMORYTYPE_DEVICE);
}

void copyBox(const CopySide& from, const CopySide& to, const Box& box) {
  for (std::size_t z = 0; z < box.slices; ++z) {
    for (std::size_t y = 0; y < box.rows; ++y) {
      std::memmove(to.start + z * to.slicePitch + y * to.rowPitch,
                   from.start + z * from.slicePitch + y * from.rowPitch, box.rowBytes);
    }
  }
}

CopySide stage(const CopySide& source, const Box& box) {
  const auto bytes = std::make_shared<std::vector<std::byte>>(box.bytes());
  CopySide staged{bytes->data(), box.rowBytes, box.rowBytes * box.rows, bytes};
  copyBox(source, staged, box);
  return staged;
}

void enqueueCopy(Stream& stream, CopySide from, const CopySide& to, const Box& box) {
  if (!from.owner && !to.onHost && box.bytes() <= kStagedBytes) from = stage(from, box);
  if (from.device != nullptr && to.device != nullptr && from.device != to.device) {
    countBytesBetweenDevices(box.bytes());
  }
  const bool blocks = !from.owner || !to.owner || (from.onHost && to.onHost);
  const TaskRef task = stream.append([=] {
    copyBox(from, to, box);
    return true;
  });
  if (blocks) waitFor(task);
}

template <typename T>
void enqueueFill(CUstream handle, CUdeviceptr address, T value, std::size_t count) {
  Stream& stream = currentStream(handle);
  if (count == 0) return;
  requireValue(address % sizeof(T) == 0, "The address is misaligned.");
  stream.append([=, owner = allocationHolding(address, count * sizeof(T))] {
    std::fill_n(reinterpret_cast<T*>(address), count, value);
    return true;
  });
}

}  // namespace
}  // namespace cuttle::emulator

using namespace cuttle::emulator;

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream handle) {
  return guard(Needs::Context, [&] {
    Stream& stream = currentStream(handle);
    if (bytes == 0) return;
    const Box box{bytes};
    enqueueCopy(stream, memorySide(from, 0, 0, box, false), memorySide(to, 0, 0, box, false), box);
  });
}

CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* description, CUstream handle) {
  return guard(Needs::Context, [&] {
    const CUDA_MEMCPY3D& copy = pointee(description);
    Stream& stream = currentStream(handle);
    requireValue(copy.srcLOD == 0 && copy.dstLOD == 0, "The levels of detail must be 0.");
    const Box box{copy.WidthInBytes, copy.Height, copy.Depth};
    if (box.bytes() == 0) return;
#define SIDE(side)                                                                            \
  describedSide(                                                                              \
      {copy.side##MemoryType, copy.side##Host, copy.side##Device, copy.side##Array,           \
       copy.side##XInBytes, copy.side##Y, copy.side##Z, copy.side##Pitch, copy.side##Height}, \
      box)
    enqueueCopy(stream, SIDE(src), SIDE(dst), box);
#undef SIDE
  });
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t count, CUstream stream) {
  return guard(Needs::Context, [&] { enqueueFill(stream, address, value, count); });
}

CUresult cuMemsetD32Async(CUdeviceptr address, unsigned value, size_t count, CUstream stream) {
  return guard(Needs::Context, [&] { enqueueFill(stream, address, value, count); });
}

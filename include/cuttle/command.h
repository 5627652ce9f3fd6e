#pragma once

// The work that a device does, as values. A command borrows its Memory, Image and Kernel objects:
// they need only outlive Stream::submit. Host pointers must stay valid until it completes.

#include <cuttle/kernel_abi.h>

#include <array>
#include <boost/container/small_vector.hpp>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <variant>
#include <vector>

struct CUstream_st;

namespace cuttle {

class ExternalSemaphore;
class Image;
class Kernel;
class Memory;

template <typename T, std::size_t InlineCount>
using SmallVector = boost::container::small_vector<T, InlineCount>;

using Size3 = std::array<std::size_t, 3>;

struct MemorySpan {
  Memory* memory = nullptr;
  std::size_t offset = 0;
  std::size_t size = 0;
};

// A pitch matters only where the extent has more than one row or slice.
struct HostRegion {
  void* start = nullptr;
  std::size_t rowPitch = 0;
  std::size_t slicePitch = 0;
};

struct MemoryRegion {
  Memory* memory = nullptr;
  std::size_t offset = 0;
  std::size_t rowPitch = 0;
  std::size_t slicePitch = 0;
};

// Of an image with storage of its own; one over a buffer is reached as a MemoryRegion. The origin
// is a pixel, a row and a slice; the layers of an array are slices, a 1D array's too.
struct ImageRegion {
  Image* image = nullptr;
  Size3 origin{};
};

using Region = std::variant<HostRegion, MemoryRegion, ImageRegion>;

// Every read, write and copy. One side may be on another device.
struct Copy {
  Region from;
  Region to;
  Size3 extent{};  // Bytes in a row, rows, slices.
};

struct Fill {
  Region to;       // Host memory too.
  Size3 extent{};  // As in Copy.
  std::array<std::byte, 128> pattern{};
  std::size_t patternBytes = 0;  // A power of two.
};

// Unused dimensions have offset 0 and size 1. No global size is 0.
struct NdRange {
  std::uint32_t dimensions = 1;
  Size3 offset{};
  Size3 global{1, 1, 1};
  Size3 local{};  // Zeros leave the choice to the device.

  bool operator==(const NdRange&) const = default;
};

struct BufferBinding {
  std::uint32_t argument = 0;
  MemorySpan span;
};

struct ImageBinding {
  std::uint32_t argument = 0;
  Image* image = nullptr;
};

struct Launch {
  Kernel* kernel = nullptr;
  NdRange range;
  // KernelInfo::argumentBytes, laid out as kernel_abi.h says, buffer addresses included, except
  // that a local argument holds its size.
  SmallVector<std::byte, 192> arguments;
  // The memory behind each buffer argument that is not null. For an SVM pointer it is the whole
  // allocation, or has a null `memory` if the allocation is unknown.
  SmallVector<BufferBinding, 8> buffers;
  SmallVector<ImageBinding, 2> images;
};

// Moves shared memory ahead of its use. A hint: the memory is coherent without it.
struct Prefetch {
  MemorySpan span;
  bool toHost = false;
};

using NativeStream = CUstream_st*;

// Puts work into the CUDA stream by itself: the application's, or a hand-over to another API.
struct NativeWork {
  // Called within Stream::submit and on its thread, with the device's context current, once all
  // earlier commands are in the CUDA stream.
  std::function<void(NativeStream)> issue;
  std::vector<std::variant<Memory*, Image*, ExternalSemaphore*>> uses;
  bool mayWriteHostMemory = false;
};

// Does nothing, and completes after all that came before it.
struct Marker {};

using Command = std::variant<Marker, Launch, Copy, Fill, Prefetch, NativeWork>;

}  // namespace cuttle

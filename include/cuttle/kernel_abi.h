#pragma once

// How the runtime and generated code meet. Every kernel has one PTX parameter, a block of bytes:
//
//   arguments           each at its ArgumentInfo::offset, KernelInfo::argumentBytes in all
//   LaunchHeader        at headerOffset(argumentBytes)
//   image descriptors   KernelCode::imageBytes, straight after the header
//   buffer bounds       KernelCode::boundsBytes, in checked code
//   reciprocals         one for each of KernelCode::divisors
//
// A buffer argument is a 64-bit address, a local one a 32-bit offset into dynamic shared memory, a
// sampler its 32 SamplerBits, an image its 32 ImageFormatBits (image_abi.h).

#include <array>
#include <cstddef>
#include <cstdint>

namespace cuttle {

inline constexpr std::size_t kParameterBlockAlignment = 16;
inline constexpr std::size_t kLocalArgumentAlignment = 128;
inline constexpr std::size_t kPrintfBufferBytes = 4UZ << 20;

// An NDRange may run as several grids: CUDA limits a grid's size, and non-uniform groups need
// another block shape. With one work-item a thread, in each dimension:
//
//   global id = firstId + ctaid * ntid + tid        group id = firstGroup + ctaid
struct alignas(kParameterBlockAlignment) LaunchHeader {
  std::array<std::uint64_t, 3> firstId;  // Includes the global offset.
  std::array<std::uint64_t, 3> firstGroup;
  std::array<std::uint64_t, 3> globalOffset;
  std::array<std::uint64_t, 3> globalSize;
  std::array<std::uint64_t, 3> groupCount;
  std::array<std::uint32_t, 3> enqueuedLocalSize;
  std::uint32_t dimensions;
  std::uint64_t programVariables;  // The address of the program's variables, or 0.
  std::uint64_t printfBuffer;      // The address of a PrintfHeader, or 0.
  // Every thread would otherwise work these out.
  std::uint32_t endOfIds;     // Offset + size in dimension 0, unless ids are wide.
  std::uint32_t isSmallGrid;  // 1 if it has fewer than kSmallGridSide blocks a side.
};

// Smaller grids leave room for the next kernel to start beside them.
inline constexpr std::uint32_t kSmallGridSide = 16;

constexpr std::size_t headerOffset(std::size_t argumentBytes) {
  return (argumentBytes + kParameterBlockAlignment - 1) & ~(kParameterBlockAlignment - 1);
}

// Starts the printf buffer, of kPrintfBufferBytes with this header. Zero before each launch.
struct alignas(16) PrintfHeader {
  std::uint64_t usedBytes;  // May pass the capacity: records that do not fit are dropped.
};

// A sampler as OpenCL C's CLK_ constants encode it.
using SamplerBits = std::uint32_t;

}  // namespace cuttle

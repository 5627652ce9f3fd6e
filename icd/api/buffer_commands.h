#pragma once

// The checked buffer commands that both queues and command buffers take.

#include "core/queue.h"

namespace cuttle::icd {

// One side of a rectangular copy, as the application gives it.
struct RectangleArguments {
  const std::size_t* origin = nullptr;
  std::size_t rowPitch = 0;
  std::size_t slicePitch = 0;
};

Work copyBufferWork(Queue& queue, cl_mem from, cl_mem to, std::size_t fromOffset,
                    std::size_t toOffset, std::size_t size);
Work copyRectangleWork(Queue& queue, cl_mem from, cl_mem to, const RectangleArguments& fromSide,
                       const RectangleArguments& toSide, const std::size_t* region);
Work fillBufferWork(Queue& queue, cl_mem buffer, const void* pattern, std::size_t patternBytes,
                    std::size_t offset, std::size_t size);

// `start` is the offset or address, which must be a multiple of the pattern's size.
Command checkedFill(const Region& to, std::uint64_t start, std::size_t size, const void* pattern,
                    std::size_t patternBytes);
// A marker if there are no bytes.
Command linearCopy(const Region& from, const Region& to, std::size_t size);
// Throws CL_MEM_COPY_OVERLAP.
void requireDisjoint(std::uint64_t first, std::uint64_t second, std::size_t size);

}  // namespace cuttle::icd

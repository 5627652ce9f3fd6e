#pragma once

// The image commands that both queues and command buffers take. Each checks its arguments.

#include "core/image.h"
#include "core/queue.h"

namespace cuttle::icd {

// Throws unless the handle is an image of the queue's context.
Image& imageFor(const Queue& queue, cl_mem handle);

std::vector<Work> copyImageWork(const Queue& queue, cl_mem from, cl_mem to,
                                const std::size_t* fromOrigin, const std::size_t* toOrigin,
                                const std::size_t* region);
Work copyImageToBufferWork(const Queue& queue, cl_mem image, cl_mem buffer,
                           const std::size_t* origin, const std::size_t* region,
                           std::size_t offset);
Work copyBufferToImageWork(const Queue& queue, cl_mem buffer, cl_mem image, std::size_t offset,
                           const std::size_t* origin, const std::size_t* region);
Work fillImageWork(const Queue& queue, cl_mem image, const void* color, const std::size_t* origin,
                   const std::size_t* region);

}  // namespace cuttle::icd

#pragma once

// The checked SVM commands that both queues and command buffers take.

#include "core/queue.h"

namespace cuttle::icd {

Work svmCopyWork(Queue& queue, void* to, const void* from, std::size_t size);
Work svmFillWork(Queue& queue, void* pointer, const void* pattern, std::size_t patternBytes,
                 std::size_t size);

}  // namespace cuttle::icd

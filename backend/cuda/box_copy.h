#pragma once

// Copying a box of bytes, by the GPU or by the host.

#include "region.h"

namespace cuttle {

// With the GPU's copy engines. The context is current.
void copyInStream(const Place& from, const Place& to, const Size3& extent, CUstream stream);

// Streaming stores pass the CPU's caches by, which pays for more data than those hold.
// Evicting also moves the source out of the core's own cache.
enum class Stores : std::uint8_t { Cached, Streaming, StreamingAndEvicting };
void copyOnHost(const Place& from, const Place& to, const Size3& extent,
                Stores stores = Stores::Cached);

}  // namespace cuttle

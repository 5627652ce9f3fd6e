#pragma once

#include "api/memory_properties.h"
#include "core/image.h"

namespace cuttle::icd {

Ref<Buffer> importBuffer(Context& context, cl_mem_flags flags, std::size_t size,
                         const void* hostPointer, const MemoryProperties& properties);
// Null if the properties name nothing to import.
ImageLender imageImporter(const MemoryProperties& properties);

}  // namespace cuttle::icd

#pragma once

#include <optional>

#include "core/context.h"

namespace cuttle::icd {

// The property list of a buffer or an image.
struct MemoryProperties {
  // Throws CL_INVALID_PROPERTY or CL_INVALID_DEVICE.
  MemoryProperties(const Context& context, const cl_mem_properties* given);

  std::vector<cl_mem_properties> list;
  bool hasAddress = false;
  // Memory to import, and the one device that it is on.
  std::optional<int> file;
  Device* importer = nullptr;
};

}  // namespace cuttle::icd

#pragma once

#include "api/info.h"
#include "core/platform.h"

namespace cuttle::icd {

// The handle types that all of the devices can export. Finding out starts Vulkan.
InfoValue semaphoreExportTypes(std::span<Device* const> devices);

}  // namespace cuttle::icd

#pragma once

#include <cuttle/compiler.h>
#include <cuttle/device_attributes.h>

#include "driver.h"

namespace cuttle {

DeviceAttributes readAttributes(CUdevice device);

// What code is generated for: the device's own architecture, or CUTTLE_ARCH.
Target chooseTarget(const DeviceAttributes& attributes);

}  // namespace cuttle

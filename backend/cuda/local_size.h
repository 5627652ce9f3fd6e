#pragma once

#include <cuttle/command.h>
#include <cuttle/device_attributes.h>

namespace cuttle {

// What one block of a kernel takes from a multiprocessor.
struct BlockDemand {
  std::size_t maxThreads = 0;
  std::size_t registersPerThread = 0;
  std::size_t localBytes = 0;
};

// The number of threads that keeps most warps resident, and spreads `items` over the device.
std::size_t bestBlockThreads(const DeviceAttributes& device, const BlockDemand& demand,
                             std::size_t items);

// The local size nearest to `wanted` work-items that divides the global size.
Size3 dividingLocalSize(const DeviceAttributes& device, const Size3& global, std::size_t wanted,
                        std::size_t maxThreads);

}  // namespace cuttle

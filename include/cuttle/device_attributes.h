#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

namespace cuttle {

enum class ComputeMode : std::uint8_t { Shared, Exclusive, Prohibited };

struct ImageLimits {
  std::size_t width2d = 0;  // 1D images and arrays too.
  std::size_t height2d = 0;
  std::array<std::size_t, 3> size3d{};
  std::size_t layers = 0;
  std::size_t bufferPixels = 0;
  std::size_t pitchAlignmentBytes = 0;
  std::size_t baseAlignmentBytes = 0;
};

struct DeviceAttributes {
  std::string name;
  std::array<std::uint8_t, 16> uuid{};
  std::uint32_t pciDomain = 0;
  std::uint32_t pciBus = 0;
  std::uint32_t pciDevice = 0;
  std::uint32_t capabilityMajor = 0;
  std::uint32_t capabilityMinor = 0;
  ComputeMode computeMode = ComputeMode::Shared;

  std::uint32_t multiprocessors = 0;
  std::uint32_t clockMegahertz = 0;
  std::uint32_t memoryClockMegahertz = 0;
  std::uint32_t warpSize = 0;
  std::uint32_t copyEngines = 0;
  std::uint32_t maxGroupSize = 0;
  std::array<std::size_t, 3> maxGroupShape{};
  std::array<std::size_t, 3> maxGridShape{};
  std::uint32_t registersPerBlock = 0;
  std::uint32_t registersPerMultiprocessor = 0;
  std::uint32_t threadsPerMultiprocessor = 0;
  std::uint32_t blocksPerMultiprocessor = 0;

  std::size_t globalMemoryBytes = 0;
  std::size_t maxAllocationBytes = 0;
  std::size_t cacheBytes = 0;
  std::size_t localMemoryBytes = 0;  // The opt-in limit for a block.
  std::size_t localMemoryPerMultiprocessor = 0;
  ImageLimits images;

  bool hasErrorCorrection = false;
  bool isIntegrated = false;
  bool hasKernelTimeout = false;
  bool hasManagedMemory = false;
  bool hasConcurrentManagedAccess = false;  // What fine-grained SVM needs.

  // 90 for sm_90.
  [[nodiscard]] std::uint32_t architecture() const {
    return capabilityMajor * 10 + capabilityMinor;
  }
};

}  // namespace cuttle

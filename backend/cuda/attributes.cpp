#include "attributes.h"

#include <cuttle/host.h>

#include <charconv>
#include <cstring>

namespace cuttle {
namespace {

// What the context, modules and the kernels' stacks take before any buffer.
constexpr std::size_t kDriverReserveBytes = 1UZ << 30;

}  // namespace

DeviceAttributes readAttributes(CUdevice device) {
  const auto read = [device](CUdevice_attribute key) {
    int value = 0;
    check(cuda().cuDeviceGetAttribute(&value, key, device));
    return static_cast<std::uint32_t>(value);
  };
#define CUTTLE_READ(key) read(CU_DEVICE_ATTRIBUTE_##key)
  DeviceAttributes out;
  std::array<char, 256> name{};
  check(cuda().cuDeviceGetName(name.data(), name.size() - 1, device));
  out.name = name.data();
  CUuuid uuid{};
  check(cuda().cuDeviceGetUuid(&uuid, device));
  std::memcpy(out.uuid.data(), uuid.bytes, out.uuid.size());
  out.pciDomain = CUTTLE_READ(PCI_DOMAIN_ID);
  out.pciBus = CUTTLE_READ(PCI_BUS_ID);
  out.pciDevice = CUTTLE_READ(PCI_DEVICE_ID);
  out.capabilityMajor = CUTTLE_READ(COMPUTE_CAPABILITY_MAJOR);
  out.capabilityMinor = CUTTLE_READ(COMPUTE_CAPABILITY_MINOR);
  switch (CUTTLE_READ(COMPUTE_MODE)) {
    case CU_COMPUTEMODE_PROHIBITED: out.computeMode = ComputeMode::Prohibited; break;
    case CU_COMPUTEMODE_EXCLUSIVE_PROCESS: out.computeMode = ComputeMode::Exclusive; break;
    default: out.computeMode = ComputeMode::Shared;
  }

  out.multiprocessors = CUTTLE_READ(MULTIPROCESSOR_COUNT);
  out.clockMegahertz = CUTTLE_READ(CLOCK_RATE) / 1000;
  out.memoryClockMegahertz = CUTTLE_READ(MEMORY_CLOCK_RATE) / 1000;
  out.warpSize = CUTTLE_READ(WARP_SIZE);
  out.copyEngines = CUTTLE_READ(ASYNC_ENGINE_COUNT);
  out.maxGroupSize = CUTTLE_READ(MAX_THREADS_PER_BLOCK);
  out.maxGroupShape = {CUTTLE_READ(MAX_BLOCK_DIM_X), CUTTLE_READ(MAX_BLOCK_DIM_Y),
                       CUTTLE_READ(MAX_BLOCK_DIM_Z)};
  out.maxGridShape = {CUTTLE_READ(MAX_GRID_DIM_X), CUTTLE_READ(MAX_GRID_DIM_Y),
                      CUTTLE_READ(MAX_GRID_DIM_Z)};
  out.registersPerBlock = CUTTLE_READ(MAX_REGISTERS_PER_BLOCK);
  out.registersPerMultiprocessor = CUTTLE_READ(MAX_REGISTERS_PER_MULTIPROCESSOR);
  out.threadsPerMultiprocessor = CUTTLE_READ(MAX_THREADS_PER_MULTIPROCESSOR);
  out.blocksPerMultiprocessor = CUTTLE_READ(MAX_BLOCKS_PER_MULTIPROCESSOR);

  check(cuda().cuDeviceTotalMem(&out.globalMemoryBytes, device));
  out.maxAllocationBytes =
      (out.globalMemoryBytes - std::min(kDriverReserveBytes, out.globalMemoryBytes / 4)) &
      ~std::size_t{0xffff};
  out.cacheBytes = CUTTLE_READ(L2_CACHE_SIZE);
  out.localMemoryBytes = CUTTLE_READ(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
  out.localMemoryPerMultiprocessor = CUTTLE_READ(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR);

  // Every image can be written, and one limit covers plain images and arrays.
  ImageLimits& images = out.images;
  images.width2d = std::min({CUTTLE_READ(MAXIMUM_TEXTURE2D_LAYERED_WIDTH),
                             CUTTLE_READ(MAXIMUM_SURFACE2D_LAYERED_WIDTH),
                             CUTTLE_READ(MAXIMUM_SURFACE1D_WIDTH)});
  images.height2d = std::min(CUTTLE_READ(MAXIMUM_TEXTURE2D_LAYERED_HEIGHT),
                             CUTTLE_READ(MAXIMUM_SURFACE2D_LAYERED_HEIGHT));
  images.size3d = {CUTTLE_READ(MAXIMUM_TEXTURE3D_WIDTH), CUTTLE_READ(MAXIMUM_TEXTURE3D_HEIGHT),
                   CUTTLE_READ(MAXIMUM_TEXTURE3D_DEPTH)};
  images.layers = CUTTLE_READ(MAXIMUM_TEXTURE2D_LAYERED_LAYERS);
  images.bufferPixels = CUTTLE_READ(MAXIMUM_TEXTURE1D_LINEAR_WIDTH);
  images.pitchAlignmentBytes = CUTTLE_READ(TEXTURE_PITCH_ALIGNMENT);
  images.baseAlignmentBytes = CUTTLE_READ(TEXTURE_ALIGNMENT);

  out.hasErrorCorrection = CUTTLE_READ(ECC_ENABLED) != 0;
  out.isIntegrated = CUTTLE_READ(INTEGRATED) != 0;
  out.hasKernelTimeout = CUTTLE_READ(KERNEL_EXEC_TIMEOUT) != 0;
  out.hasManagedMemory = CUTTLE_READ(MANAGED_MEMORY) != 0;
  out.hasConcurrentManagedAccess = CUTTLE_READ(CONCURRENT_MANAGED_ACCESS) != 0;
#undef CUTTLE_READ
  return out;
}

Target chooseTarget(const DeviceAttributes& attributes) {
  Target target{attributes.architecture(), static_cast<std::uint32_t>(cuda().version),
                attributes.localMemoryBytes};
  target.checksBounds = settingIsOn("CUTTLE_CHECK");
  // Nsight Compute and compute-sanitizer set these in the program that they start.
  const bool isWatched = !setting("NV_COMPUTE_PROFILER_PERFWORKS_DIR").empty() ||
                         !setting("NV_SANITIZER_INJECTION_PORT_BASE").empty();
  target.keepsLines = setting("CUTTLE_LINES").empty() ? isWatched : settingIsOn("CUTTLE_LINES");
  const std::string_view wanted = setting("CUTTLE_ARCH");
  if (wanted.empty()) return target;
  const std::string_view digits = wanted.substr(wanted.starts_with("sm_") ? 3 : 0);
  std::uint32_t architecture = 0;
  const char* end = std::from_chars(digits.begin(), digits.end(), architecture).ptr;
  if (end != digits.end() || architecture < 70 || architecture > target.architecture) {
    printLine(std::format("CUTTLE_ARCH={} is ignored: {} runs code for sm_70 to sm_{}.", wanted,
                          attributes.name, target.architecture));
    return target;
  }
  target.architecture = architecture;
  return target;
}

}  // namespace cuttle

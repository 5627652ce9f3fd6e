#include "device.h"

#include <cuttle/architecture.h>

#include <vector>

#include "scheduler.h"
#include "settings.h"

namespace cuttle::emulator {
namespace {

struct Machine {
  std::vector<Device> devices = std::vector<Device>(settings().devices);
};

thread_local Device* threadDevice = nullptr;

Device& deviceAt(CUdevice ordinal) {
  require(ordinal >= 0 && ordinal < settings().devices, CUDA_ERROR_INVALID_DEVICE,
          "There is no device {}.", ordinal);
  return global<Machine>().devices[ordinal];
}

CUcontext contextOf(Device* device) { return reinterpret_cast<CUcontext>(device); }

Device& deviceOf(CUcontext context) {
  for (Device& device : global<Machine>().devices) {
    if (contextOf(&device) == context && device.retains > 0) return device;
  }
  throw Refusal(CUDA_ERROR_INVALID_CONTEXT, "There is no context, or it is not retained.");
}

bool canAccessPeer(const Device& device, const Device& peer) {
  return &device != &peer && !settings().noPeers;
}

void requireStackLimit(CUlimit limit) {
  require(limit == CU_LIMIT_STACK_SIZE, CUDA_ERROR_UNSUPPORTED_LIMIT,
          "Only the stack limit is emulated.");
}

}  // namespace

void requireRoomForStacks(const Device& device, std::size_t threadBytes) {
  if (threadBytes <= device.stackBytes) return;
  const std::size_t bytes = threadBytes * kMultiprocessors *
                            deviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  require(bytes <= settings().memoryBytes - device.usedBytes, CUDA_ERROR_OUT_OF_MEMORY,
          "Stacks of {} bytes a thread need {} in all.", threadBytes, bytes);
}

int ordinalOf(const Device& device) { return static_cast<int>(&device - &deviceAt(0)); }

Device& currentDevice() { return deviceOf(contextOf(threadDevice)); }

void requireCurrent(const Device* owner) {
  require(owner == &currentDevice(), CUDA_ERROR_INVALID_HANDLE,
          "The object belongs to another context than the current one.");
}

int deviceAttribute(CUdevice_attribute attribute) {
  const Settings& machine = settings();
  const Multiprocessor multiprocessor = multiprocessorOf(machine.architecture);
  const int unprohibitedMode = machine.busy ? CU_COMPUTEMODE_EXCLUSIVE_PROCESS : 0;
#define ON(name) case CU_DEVICE_ATTRIBUTE_##name
  // clang-format off
  switch (attribute) {
    ON(COMPUTE_CAPABILITY_MAJOR): return machine.architecture / 10;
    ON(COMPUTE_CAPABILITY_MINOR): return machine.architecture % 10;
    ON(COMPUTE_MODE): return machine.prohibited ? CU_COMPUTEMODE_PROHIBITED : unprohibitedMode;
    ON(INTEGRATED): return machine.integrated;
    ON(MANAGED_MEMORY): ON(CONCURRENT_MANAGED_ACCESS): return !machine.noManagedMemory;
    ON(MULTIPROCESSOR_COUNT): return kMultiprocessors;
    ON(WARP_SIZE): return kWarpThreads;
    ON(MAX_THREADS_PER_BLOCK): return kMaxBlockThreads;
    ON(MAX_BLOCK_DIM_X): ON(MAX_BLOCK_DIM_Y): ON(MAX_BLOCK_DIM_Z):
      return kMaxBlock[attribute - CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X];
    ON(MAX_GRID_DIM_X): ON(MAX_GRID_DIM_Y): ON(MAX_GRID_DIM_Z):
      return kMaxGrid[attribute - CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X];
    ON(MAX_THREADS_PER_MULTIPROCESSOR): return multiprocessor.threads;
    ON(MAX_BLOCKS_PER_MULTIPROCESSOR): return multiprocessor.blocks;
    ON(MAX_REGISTERS_PER_BLOCK): ON(MAX_REGISTERS_PER_MULTIPROCESSOR): return kBlockRegisters;
    ON(MAX_SHARED_MEMORY_PER_BLOCK): return kDefaultSharedBytes;
    ON(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN): return multiprocessor.blockSharedBytes();
    ON(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR): return multiprocessor.sharedBytes;
    ON(RESERVED_SHARED_MEMORY_PER_BLOCK): return multiprocessor.reservedSharedBytes();
    ON(TOTAL_CONSTANT_MEMORY): return 64 << 10;
    ON(L2_CACHE_SIZE): return 4 << 20;
    ON(CLOCK_RATE): ON(MEMORY_CLOCK_RATE): return 1'000'000;
    ON(GLOBAL_MEMORY_BUS_WIDTH): return 128;
    ON(ASYNC_ENGINE_COUNT): return 2;
    ON(MAX_PITCH): return kMaxPitch;
    ON(TEXTURE_ALIGNMENT): ON(SURFACE_ALIGNMENT): return 512;
    ON(TEXTURE_PITCH_ALIGNMENT): return 32;
    ON(MAXIMUM_TEXTURE1D_LINEAR_WIDTH): return 1 << 28;
    ON(MAXIMUM_TEXTURE2D_LINEAR_HEIGHT): return 65000;
    ON(MAXIMUM_TEXTURE2D_LINEAR_PITCH): return 2097120;
    ON(MAXIMUM_TEXTURE1D_WIDTH): ON(MAXIMUM_TEXTURE2D_WIDTH): ON(MAXIMUM_SURFACE2D_WIDTH):
    ON(MAXIMUM_TEXTURE2D_LINEAR_WIDTH):
      return 131072;
    ON(MAXIMUM_TEXTURE2D_HEIGHT): ON(MAXIMUM_SURFACE2D_HEIGHT): return 65536;
    ON(MAXIMUM_SURFACE1D_WIDTH):
    ON(MAXIMUM_TEXTURE1D_LAYERED_WIDTH): ON(MAXIMUM_SURFACE1D_LAYERED_WIDTH):
    ON(MAXIMUM_TEXTURE2D_LAYERED_WIDTH): ON(MAXIMUM_SURFACE2D_LAYERED_WIDTH):
    ON(MAXIMUM_TEXTURE2D_LAYERED_HEIGHT): ON(MAXIMUM_SURFACE2D_LAYERED_HEIGHT):
      return 32768;
    ON(MAXIMUM_TEXTURE3D_WIDTH): ON(MAXIMUM_TEXTURE3D_HEIGHT): ON(MAXIMUM_TEXTURE3D_DEPTH):
    ON(MAXIMUM_SURFACE3D_WIDTH): ON(MAXIMUM_SURFACE3D_HEIGHT): ON(MAXIMUM_SURFACE3D_DEPTH):
      return 16384;
    ON(MAXIMUM_TEXTURE1D_LAYERED_LAYERS): ON(MAXIMUM_SURFACE1D_LAYERED_LAYERS):
    ON(MAXIMUM_TEXTURE2D_LAYERED_LAYERS): ON(MAXIMUM_SURFACE2D_LAYERED_LAYERS):
      return 2048;
    ON(UNIFIED_ADDRESSING): ON(CAN_MAP_HOST_MEMORY): ON(CONCURRENT_KERNELS): ON(GPU_OVERLAP):
    ON(STREAM_PRIORITIES_SUPPORTED): ON(CAN_USE_64_BIT_STREAM_MEM_OPS):
      return 1;
    default:
      requireValue(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX, "No such attribute.");
      return 0;
  }
    // clang-format on
#undef ON
}

}  // namespace cuttle::emulator

using namespace cuttle::emulator;

CUresult cuDeviceGetCount(int* count) {
  return guard(Needs::Driver, [&] { pointee(count) = settings().devices; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return guard(Needs::Driver, [&] {
    deviceAt(ordinal);
    pointee(device) = ordinal;
  });
}

CUresult cuDeviceGetName(char* name, int capacity, CUdevice device) {
  return guard(Needs::Driver, [&] {
    deviceAt(device);
    requireValue(name != nullptr && capacity > 0, "There is no room for the name.");
    *std::format_to_n(name, capacity - 1, "Emulated GPU (sm_{})", settings().architecture).out = 0;
  });
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return guard(Needs::Driver, [&] {
    deviceAt(device);
    std::format_to(pointee(uuid).bytes, "cuttle-emulate{:02}", device);
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return guard(Needs::Driver, [&] {
    deviceAt(device);
    pointee(value) =
        attribute == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID ? device + 1 : deviceAttribute(attribute);
  });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return guard(Needs::Driver, [&] {
    deviceAt(device);
    pointee(bytes) = settings().memoryBytes;
  });
}

CUresult cuDeviceCanAccessPeer(int* can, CUdevice device, CUdevice peer) {
  return guard(Needs::Driver,
               [&] { pointee(can) = canAccessPeer(deviceAt(device), deviceAt(peer)); });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice ordinal) {
  return guard(Needs::NoFault, [&] {
    Device& device = deviceAt(ordinal);
    require(!settings().prohibited && !settings().busy, CUDA_ERROR_DEVICE_UNAVAILABLE,
            "The compute mode allows no new context.");
    pointee(context) = contextOf(&device);
    ++device.retains;
  });
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  return guard(Needs::Driver, [&] { pointee(context) = contextOf(threadDevice); });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return guard(Needs::Driver,
               [&] { threadDevice = context == nullptr ? nullptr : &deviceOf(context); });
}

CUresult cuCtxSynchronize() {
  return guard(Needs::Context, [] { waitForDevice(currentDevice()); });
}

CUresult cuCtxEnablePeerAccess(CUcontext context, unsigned flags) {
  return guard(Needs::Context, [&] {
    requireValue(flags == 0, "The flags must be 0.");
    const Device& peer = deviceOf(context);
    require(canAccessPeer(currentDevice(), peer), CUDA_ERROR_PEER_ACCESS_UNSUPPORTED,
            "The devices are not peers.");
    require(currentDevice().peers.insert(&peer).second, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED,
            "Peer access is enabled already.");
  });
}

CUresult cuCtxGetLimit(size_t* value, CUlimit limit) {
  return guard(Needs::Context, [&] {
    requireStackLimit(limit);
    pointee(value) = currentDevice().stackBytes;
  });
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value) {
  return guard(Needs::Context, [&] {
    requireStackLimit(limit);
    requireValue(value <= kMaxThreadLocalBytes, "A thread's stack may have 512 KiB.");
    requireRoomForStacks(currentDevice(), value);
    waitForDevice(currentDevice());
    currentDevice().stackBytes = value;
  });
}

CUresult cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  return guard(Needs::Context, [&] {
    if (least != nullptr) *least = 0;
    if (greatest != nullptr) *greatest = -5;
  });
}

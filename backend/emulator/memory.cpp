#include "memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "settings.h"
#include "stream.h"

namespace cuttle::emulator {
namespace {

constexpr std::size_t kDeviceAlignment = 512;
constexpr std::size_t kGapBytes = 4096;  // An overrun must not land in the next allocation.
constexpr std::size_t kDirtyBytes = 64 << 10;
constexpr std::size_t kMaxHostBytes = 1UZ << 40;

struct AddressSpace : std::map<std::uint64_t, std::shared_ptr<Allocation>, std::greater<>> {};

std::uint64_t allocatePublished(std::size_t bytes, AllocationKind kind) {
  requireValue(bytes > 0, "The size is 0.");
  const auto allocation = allocate(bytes, kind);
  publish(allocation);
  return allocation->address();
}

void freePublished(std::uint64_t address, bool pinned) {
  if (address == 0) return;
  const auto allocation = allocationAt(address);
  // A module's variables have no storage of their own.
  requireValue(allocation && allocation->address() == address && allocation->storage &&
                   (allocation->kind == AllocationKind::Pinned) == pinned,
               "The address is not that of a live allocation of this kind.");
  waitForDevice(*allocation->device);
  withdraw(*allocation);
  uncharge(*allocation);
}

}  // namespace

std::shared_ptr<Allocation> allocate(std::size_t bytes, AllocationKind kind) {
  Device& device = currentDevice();
  const bool onDevice = kind == AllocationKind::Device;
  const std::size_t room = onDevice ? settings().memoryBytes - device.usedBytes : kMaxHostBytes;
  require(bytes <= room, CUDA_ERROR_OUT_OF_MEMORY, "{} bytes were asked; {} are free.", bytes,
          room);
  // Device memory gets no more alignment than a GPU gives it.
  const std::size_t offset = onDevice ? kDeviceAlignment : 0;
  const std::size_t mapped = offset + bytes + kGapBytes;
  void* start = mmap(nullptr, mapped, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  require(start != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY, "The host cannot map {} bytes.", bytes);
  const std::shared_ptr<void> storage(start, [mapped](void* pages) { munmap(pages, mapped); });
  std::byte* data = static_cast<std::byte*>(start) + offset;
  std::memset(data, 0xA5, std::min(bytes, kDirtyBytes));  // CUDA does not promise zeros.
  if (onDevice) device.usedBytes += bytes;
  return std::make_shared<Allocation>(Allocation{kind, &device, data, bytes, storage});
}

void uncharge(const Allocation& allocation) {
  if (allocation.kind == AllocationKind::Device) allocation.device->usedBytes -= allocation.bytes;
}

void publish(const std::shared_ptr<Allocation>& allocation) {
  global<AddressSpace>().emplace(allocation->address(), allocation);
  countLive("allocation", 1);
}

void withdraw(const Allocation& allocation) {
  requireValue(global<AddressSpace>().erase(allocation.address()) == 1, "It is freed already.");
  countLive("allocation", -1);
}

std::shared_ptr<Allocation> allocationAt(std::uint64_t address) {
  const auto& space = global<AddressSpace>();
  const auto found = space.lower_bound(address);
  return found != space.end() && address - found->first < found->second->bytes ? found->second
                                                                               : nullptr;
}

std::shared_ptr<Allocation> allocationHolding(std::uint64_t address, std::size_t bytes) {
  auto allocation = allocationAt(address);
  require(allocation && bytes <= allocation->address() + allocation->bytes - address,
          CUDA_ERROR_INVALID_VALUE, "The {} bytes at {:#x} are not within one allocation.", bytes,
          address);
  return allocation;
}

}  // namespace cuttle::emulator

using namespace cuttle::emulator;

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return guard(Needs::Context, [&] {
    if (free != nullptr) *free = settings().memoryBytes - currentDevice().usedBytes;
    if (total != nullptr) *total = settings().memoryBytes;
  });
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return guard(Needs::Context, [&] {
    auto& out = pointee(address);
    out = allocatePublished(bytes, AllocationKind::Device);
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t bytes, unsigned flags) {
  return guard(Needs::Context, [&] {
    require(!settings().noManagedMemory, CUDA_ERROR_NOT_SUPPORTED, "There is no managed memory.");
    requireValue(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST, "Bad flags.");
    auto& out = pointee(address);
    out = allocatePublished(bytes, AllocationKind::Managed);
  });
}

CUresult cuMemHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return guard(Needs::Context, [&] {
    requireValue(flags < 2 * CU_MEMHOSTALLOC_WRITECOMBINED, "A flag is unknown.");
    auto& out = pointee(pointer);
    out = reinterpret_cast<void*>(allocatePublished(bytes, AllocationKind::Pinned));
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* keys, void** values,
                                CUdeviceptr address) {
  return guard(Needs::NoFault, [&] {
    // Ordinary memory is no error: it gets zeros.
    const auto found = allocationAt(address);
    const Allocation allocation = found ? *found : Allocation{};
    for (unsigned index = 0; index < count; ++index) {
      const auto answer = [&](auto value) { std::memcpy(values[index], &value, sizeof value); };
      const bool isPinned = allocation.kind == AllocationKind::Pinned;
      switch (keys[index]) {
        case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
          answer(found ? int{isPinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE} : 0);
          break;
        case CU_POINTER_ATTRIBUTE_IS_MANAGED:
          answer(allocation.kind == AllocationKind::Managed ? 1 : 0);
          break;
        case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
          answer(found ? ordinalOf(*allocation.device) : CU_DEVICE_INVALID);
          break;
        case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: answer(allocation.address()); break;
        case CU_POINTER_ATTRIBUTE_RANGE_SIZE: answer(allocation.bytes); break;
        default: throw Refusal(CUDA_ERROR_NOT_SUPPORTED, "The attribute is not emulated.");
      }
    }
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return guard(Needs::Context, [&] { freePublished(address, false); });
}

CUresult cuMemFreeHost(void* pointer) {
  return guard(Needs::Context,
               [&] { freePublished(reinterpret_cast<std::uint64_t>(pointer), true); });
}

// The form that every supported driver has.
#undef cuMemPrefetchAsync
extern "C" __attribute__((visibility("default"))) CUresult cuMemPrefetchAsync(CUdeviceptr address,
                                                                              size_t bytes,
                                                                              CUdevice destination,
                                                                              CUstream stream) {
  return guard(Needs::Context, [&] {
    requireValue(bytes > 0 && allocationHolding(address, bytes)->kind == AllocationKind::Managed,
                 "The range is empty, or not managed memory.");
    require(destination >= CU_DEVICE_CPU && destination < settings().devices,
            CUDA_ERROR_INVALID_DEVICE, "There is no device {}.", destination);
    currentStream(stream).append({});
  });
}

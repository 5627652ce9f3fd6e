// As much of Vulkan's loader as it takes to make a semaphore and export it.

#include <sys/eventfd.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <cstring>

#include "settings.h"

namespace cuttle::emulator {
namespace {

// A physical device's handle is its ordinal plus one. The other objects have no state.
template <typename Handle>
Handle vulkanHandle(std::uintptr_t number) {
  return reinterpret_cast<Handle>(number);
}

template <typename Handle>
VkResult createVulkanObject(Handle* out) {
  *out = vulkanHandle<Handle>(1);
  return VK_SUCCESS;
}

VkResult listPhysicalDevices(VkInstance /*instance*/, std::uint32_t* count, VkPhysicalDevice* out) {
  const std::uint32_t all = settings().noGraphics ? 0 : settings().devices;
  *count = out == nullptr ? all : std::min(*count, all);
  for (std::uint32_t index = 0; out != nullptr && index < *count; ++index) {
    out[index] = vulkanHandle<VkPhysicalDevice>(index + 1);
  }
  return VK_SUCCESS;
}

void describePhysicalDevice(VkPhysicalDevice device, VkPhysicalDeviceProperties2* answer) {
  auto* identity = static_cast<VkPhysicalDeviceIDProperties*>(answer->pNext);
  CUuuid uuid{};
  cuDeviceGetUuid(&uuid, static_cast<CUdevice>(reinterpret_cast<std::uintptr_t>(device) - 1));
  std::memcpy(identity->deviceUUID, uuid.bytes, sizeof uuid.bytes);
}

VkResult exportSemaphore(VkDevice /*device*/, const VkSemaphoreGetFdInfoKHR* /*wanted*/, int* out) {
  *out = eventfd(0, EFD_CLOEXEC);
  return *out >= 0 ? VK_SUCCESS : VK_ERROR_TOO_MANY_OBJECTS;
}

}  // namespace
}  // namespace cuttle::emulator

extern "C" __attribute__((visibility("default"))) PFN_vkVoidFunction
vkGetInstanceProcAddr(VkInstance /*instance*/, const char* wanted) {
  using namespace cuttle::emulator;
#define CUTTLE_OFFER(name, ...)                                           \
  if (std::string_view(wanted) == #name) {                                \
    return reinterpret_cast<PFN_vkVoidFunction>(PFN_##name{__VA_ARGS__}); \
  }
  CUTTLE_OFFER(vkCreateInstance, [](auto, auto, auto out) { return createVulkanObject(out); })
  CUTTLE_OFFER(vkCreateDevice, [](auto, auto, auto, auto out) { return createVulkanObject(out); })
  CUTTLE_OFFER(vkCreateSemaphore,
               [](auto, auto, auto, auto out) { return createVulkanObject(out); })
  CUTTLE_OFFER(vkDestroySemaphore, [](auto, auto, auto) {})
  CUTTLE_OFFER(vkEnumeratePhysicalDevices, listPhysicalDevices)
  CUTTLE_OFFER(vkGetPhysicalDeviceProperties2, describePhysicalDevice)
  CUTTLE_OFFER(vkGetSemaphoreFdKHR, exportSemaphore)
#undef CUTTLE_OFFER
  return nullptr;
}

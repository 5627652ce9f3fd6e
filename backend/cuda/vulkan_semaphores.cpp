#include "vulkan_semaphores.h"

#include <dlfcn.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <algorithm>
#include <mutex>
#include <vector>

#include "driver.h"

#define CUTTLE_VULKAN(name) reinterpret_cast<PFN_##name>(lookUp_(instance_, #name))

namespace cuttle {
namespace {

// The emulator stands in for Vulkan's loader too.
PFN_vkGetInstanceProcAddr loadVulkan() {
  constexpr const char* kEntry = "vkGetInstanceProcAddr";
  void* entry = dlsym(cuda().library, kEntry);
  if (entry == nullptr) {
    void* loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (loader != nullptr) entry = dlsym(loader, kEntry);
  }
  return reinterpret_cast<PFN_vkGetInstanceProcAddr>(entry);
}

void checkVulkan(VkResult result) {
  if (result == VK_SUCCESS) return;
  throw Error(CL_OUT_OF_RESOURCES, "Vulkan made no semaphore to export: error {}.", int{result});
}

// Its instance and device last as long as the process, since they are slow to make.
class LoadedVulkanSemaphores final : public VulkanSemaphores {
 public:
  explicit LoadedVulkanSemaphores(const DeviceAttributes& gpu) {
    if (lookUp_ == nullptr) return;
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                        .apiVersion = VK_API_VERSION_1_1};
    const VkInstanceCreateInfo request{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .pApplicationInfo = &application};
    if (CUTTLE_VULKAN(vkCreateInstance)(&request, nullptr, &instance_) != VK_SUCCESS) return;

    constexpr std::uint32_t kMostDevices = 128;
    std::vector<VkPhysicalDevice> all(kMostDevices);
    std::uint32_t count = kMostDevices;
    if (CUTTLE_VULKAN(vkEnumeratePhysicalDevices)(instance_, &count, all.data()) < 0) return;
    all.resize(count);
    for (VkPhysicalDevice candidate : all) {
      VkPhysicalDeviceIDProperties identity{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
      VkPhysicalDeviceProperties2 answer{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &identity};
      CUTTLE_VULKAN(vkGetPhysicalDeviceProperties2)(candidate, &answer);
      if (std::ranges::equal(identity.deviceUUID, gpu.uuid)) physical_ = candidate;
    }
  }

  [[nodiscard]] bool areAvailable() const override { return physical_ != nullptr; }

  int make() override {
    constexpr auto kType = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
    const std::lock_guard lock(mutex_);
    if (device_ == nullptr) openDevice();
    const VkExportSemaphoreCreateInfo exported{VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO,
                                               nullptr, kType};
    const VkSemaphoreCreateInfo request{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &exported};
    VkSemaphore semaphore = nullptr;
    checkVulkan(CUTTLE_VULKAN(vkCreateSemaphore)(device_, &request, nullptr, &semaphore));
    const VkSemaphoreGetFdInfoKHR wanted{VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, nullptr,
                                         semaphore, kType};
    int file = -1;
    const VkResult result = CUTTLE_VULKAN(vkGetSemaphoreFdKHR)(device_, &wanted, &file);
    CUTTLE_VULKAN(vkDestroySemaphore)(device_, semaphore, nullptr);  // The file keeps its payload.
    checkVulkan(result);
    return file;
  }

 private:
  void openDevice() {
    if (!areAvailable()) {
      throw Error(CL_INVALID_PROPERTY,
                  "Exporting a semaphore needs libvulkan.so.1 and NVIDIA's Vulkan driver.");
    }
    const float priority = 0;
    const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                        .queueCount = 1,
                                        .pQueuePriorities = &priority};
    const char* extension = VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME;
    const VkDeviceCreateInfo request{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue,
                                     .enabledExtensionCount = 1,
                                     .ppEnabledExtensionNames = &extension};
    checkVulkan(CUTTLE_VULKAN(vkCreateDevice)(physical_, &request, nullptr, &device_));
  }

  PFN_vkGetInstanceProcAddr lookUp_ = loadVulkan();
  VkInstance instance_ = nullptr;
  VkPhysicalDevice physical_ = nullptr;
  std::mutex mutex_;
  VkDevice device_ = nullptr;
};

}  // namespace

std::unique_ptr<VulkanSemaphores> findVulkanSemaphores(const DeviceAttributes& gpu) {
  return std::make_unique<LoadedVulkanSemaphores>(gpu);
}

}  // namespace cuttle

#undef CUTTLE_VULKAN

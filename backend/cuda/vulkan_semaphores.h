#pragma once

#include <cuttle/device_attributes.h>

#include <memory>

namespace cuttle {

// CUDA imports semaphores but cannot make one to export, so the GPU's Vulkan driver does.
class VulkanSemaphores {
 public:
  virtual ~VulkanSemaphores() = default;
  [[nodiscard]] virtual bool areAvailable() const = 0;
  // An opaque file descriptor. Throws Error.
  virtual int make() = 0;
};

std::unique_ptr<VulkanSemaphores> findVulkanSemaphores(const DeviceAttributes& gpu);

}  // namespace cuttle

#pragma once

#include <cuttle/interop.h>

#include "driver.h"
#include "lazy.h"
#include "vulkan_semaphores.h"

namespace cuttle {

class Context;

// Its functions are defined by subject: adopted_memory.cpp, external_objects.cpp, gl_resource.cpp.
class CudaInterop final : public Interop {
 public:
  // `context` opens the device, which the questions do not need.
  CudaInterop(CUdevice device, const DeviceAttributes& attributes,
              std::function<Context&()> context)
      : device_(device), attributes_(attributes), context_(std::move(context)) {}

  std::shared_ptr<Memory> adopt(std::uint64_t address, std::size_t bytes) override;

  std::shared_ptr<Memory> importMemory(int file, std::size_t bytes) override;
  std::shared_ptr<Image> importImage(int file, const ImageDescription& description) override;
  std::shared_ptr<ExternalSemaphore> importSemaphore(int file) override;

  bool canMakeSemaphores() override { return vulkan().areAvailable(); }
  int makeSemaphore() override { return vulkan().make(); }

  bool drawsCurrentGlContext() override;
  std::unique_ptr<GlResource> share(const GlObject& object,
                                    const ImageDescription& description) override;
  void map(std::span<GlResource* const> resources, NativeStream stream) override;
  void unmap(std::span<GlResource* const> resources, NativeStream stream) override;

 private:
  VulkanSemaphores& vulkan() {
    return vulkan_.get([this] { return findVulkanSemaphores(attributes_); });
  }

  CUdevice device_;
  const DeviceAttributes& attributes_;
  std::function<Context&()> context_;
  Lazy<VulkanSemaphores> vulkan_;
};

}  // namespace cuttle

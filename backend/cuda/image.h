#pragma once

#include <cuttle/device.h>
#include <cuttle/kernel_code.h>

#include <mutex>
#include <span>
#include <vector>

#include "driver.h"
#include "resource.h"

namespace cuttle {

class Context;

// A CUDA array or a view of a buffer, with the textures and the surface that kernels have needed.
class CudaImage final : public Image, public Resource {
 public:
  CudaImage(Context& context, ImageDescription description);
  // Over an array of another owner's. `giveBack` runs once its commands have finished.
  CudaImage(Context& context, ImageDescription description, CUarray array,
            std::function<void()> giveBack);
  ~CudaImage() override;
  CudaImage(const CudaImage&) = delete;
  CudaImage& operator=(const CudaImage&) = delete;

  [[nodiscard]] std::vector<Milestone> users() const override { return unfinishedOf(uses()); }

  // Null for an image over a buffer. A 1D array has height 0, and its layers are slices.
  [[nodiscard]] CUarray array() const { return array_; }
  [[nodiscard]] const ImageDescription& description() const { return description_; }

  CUtexObject texture(SamplerBits sampler, bool decodesSrgb);
  // A surface, or the address of an image over a buffer.
  std::uint64_t storage();
  // For an array that its other owner has replaced.
  void relocate(CUarray array) { array_ = array; }

 private:
  struct Texture {
    SamplerBits sampler = 0;
    bool decodesSrgb = false;
    CUtexObject handle = 0;
  };

  [[nodiscard]] CUDA_RESOURCE_DESC resource() const;
  void releaseHandles();
  void dropStaleHandles();

  Context& context_;
  ImageDescription description_;
  CUarray array_ = nullptr;
  std::function<void()> giveBack_;

  std::mutex handlesMutex_;
  std::vector<Texture> textures_;
  CUsurfObject surface_ = 0;
  std::uint64_t handlesSource_ = 0;  // The array or address that they were made for.
};

CUDA_ARRAY3D_DESCRIPTOR describeArray(const ImageDescription& image);

std::shared_ptr<CudaImage> createImage(Context& context, const ImageDescription& description);

// Fills the KernelCode::imageBytes that follow a launch's header.
void describeImages(const KernelInfo& info, const KernelCode& code, const Launch& launch,
                    std::span<std::byte> out);

}  // namespace cuttle

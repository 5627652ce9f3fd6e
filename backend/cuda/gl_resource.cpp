// OpenGL's objects, through CUDA's graphics interop.

#include <CL/cl_gl.h>
#include <cuttle/host.h>

#include "box_copy.h"
#include "context.h"
#include "cuda_interop.h"
#include "cuda_memory.h"
#include "image.h"
#include "interop_driver.h"

namespace cuttle {
namespace {

class CudaGlResource final : public GlResource {
 public:
  CudaGlResource(Context& context, const GlObject& object, const ImageDescription& description)
      : context_(context), object_(object) {
    const CurrentContext current(context.handle());
    if (description.type == 0) {
      memory_ = std::make_shared<CudaMemory>(context.pool(MemoryKind::Device), 0, [](auto&) {});
    } else if (isBuffer()) {
      image_ = createImage(context, description);
    } else {
      image_ = std::make_shared<CudaImage>(context, description, nullptr, [] {});
    }
    const CUresult result =
        isBuffer() ? driver_.cuGraphicsGLRegisterBuffer(&handle_, object.name, 0)
                   : driver_.cuGraphicsGLRegisterImage(&handle_, object.name, object.target,
                                                       CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST);
    if (result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_INVALID_HANDLE) {
      throw Error(CL_INVALID_GL_OBJECT, "CUDA cannot share OpenGL object {}: {}.", object.name,
                  describe(result));
    }
    check(result);
    // Driver 580's first mapping of a buffer missed what OpenGL had written since it was
    // registered, and later ones did not. So the first is spent here.
    if (isBuffer() && driver_.cuGraphicsMapResources(1, &handle_, nullptr) == CUDA_SUCCESS) {
      driver_.cuGraphicsUnmapResources(1, &handle_, nullptr);
    }
  }

  ~CudaGlResource() override {
    try {
      waitFor(memory_ ? memory_->uses() : image_->uses());
      const CurrentContext current(context_.handle());
      if (isMapped_) driver_.cuGraphicsUnmapResources(1, &handle_, nullptr);
      check(driver_.cuGraphicsUnregisterResource(handle_));
    } catch (const std::exception& error) {
      log(error.what());
    }
  }
  CudaGlResource(const CudaGlResource&) = delete;
  CudaGlResource& operator=(const CudaGlResource&) = delete;

  [[nodiscard]] std::shared_ptr<Memory> memory() const override { return memory_; }
  [[nodiscard]] std::shared_ptr<Image> image() const override { return image_; }
  [[nodiscard]] bool isMapped() const override { return isMapped_; }
  [[nodiscard]] CUgraphicsResource handle() const { return handle_; }
  void setMapped(bool isMapped) { isMapped_ = isMapped; }

  void afterMap(CUstream stream) {
    if (!isBuffer()) {
      image_->relocate(mappedArray());
    } else if (image_) {
      copyPixels(true, stream);
    } else if (const CUdeviceptr address = mappedAddress(); address != memory_->address()) {
      memory_->relocate(address);
    }
  }

  void beforeUnmap(CUstream stream) const {
    if (isBuffer() && image_) copyPixels(false, stream);
  }

 private:
  [[nodiscard]] bool isBuffer() const { return object_.target == 0; }

  [[nodiscard]] CUdeviceptr mappedAddress() const {
    CUdeviceptr address = 0;
    std::size_t bytes = 0;
    check(driver_.cuGraphicsResourceGetMappedPointer(&address, &bytes, handle_));
    return address;
  }

  [[nodiscard]] CUarray mappedArray() const {
    CUarray array = nullptr;
    if ((describeArray(image_->description()).Flags & CUDA_ARRAY3D_LAYERED) != 0) {
      // A sub-resource would be one layer.
      CUmipmappedArray levels = nullptr;
      check(driver_.cuGraphicsResourceGetMappedMipmappedArray(&levels, handle_));
      check(driver_.cuMipmappedArrayGetLevel(&array, levels, object_.level));
    } else {
      check(driver_.cuGraphicsSubResourceGetMappedArray(&array, handle_, object_.face,
                                                        object_.level));
    }
    return array;
  }

  void copyPixels(bool toImage, CUstream stream) const {
    Size3 extent = image_->description().size;
    extent[0] *= image_->description().pixelBytes;
    const Place buffer = packedPlace(Place::Kind::Device, mappedAddress(), extent);
    const Place image = placeOf(ImageRegion{image_.get()}, extent);
    copyInStream(toImage ? buffer : image, toImage ? image : buffer, extent, stream);
  }

  const InteropDriver& driver_ = cudaInterop();
  Context& context_;
  GlObject object_;
  CUgraphicsResource handle_ = nullptr;
  std::shared_ptr<CudaMemory> memory_;
  std::shared_ptr<CudaImage> image_;
  bool isMapped_ = false;
};

CudaGlResource& asCudaResource(GlResource* resource) {
  return static_cast<CudaGlResource&>(*resource);
}

void changeMapping(std::span<GlResource* const> resources, bool toMapped, CUstream stream) {
  SmallVector<CUgraphicsResource, 8> handles;
  for (GlResource* resource : resources) handles.push_back(asCudaResource(resource).handle());
  const InteropDriver& driver = cudaInterop();
  const auto change = toMapped ? driver.cuGraphicsMapResources : driver.cuGraphicsUnmapResources;
  check(change(handles.size(), handles.data(), stream));
  for (GlResource* resource : resources) asCudaResource(resource).setMapped(toMapped);
}

}  // namespace

bool CudaInterop::drawsCurrentGlContext() {
  constexpr int kAllDevices = 1;  // CU_GL_DEVICE_LIST_ALL
  std::array<CUdevice, 16> devices{};
  unsigned count = 0;
  return cudaInterop().cuGLGetDevices_v2(&count, devices.data(), devices.size(), kAllDevices) ==
             CUDA_SUCCESS &&
         count > 0 && devices.front() == device_;
}

std::unique_ptr<GlResource> CudaInterop::share(const GlObject& object,
                                               const ImageDescription& description) {
  return std::make_unique<CudaGlResource>(context_(), object, description);
}

void CudaInterop::map(std::span<GlResource* const> resources, NativeStream stream) {
  changeMapping(resources, true, stream);
  for (GlResource* resource : resources) asCudaResource(resource).afterMap(stream);
}

void CudaInterop::unmap(std::span<GlResource* const> resources, NativeStream stream) {
  for (GlResource* resource : resources) asCudaResource(resource).beforeUnmap(stream);
  changeMapping(resources, false, stream);
}

}  // namespace cuttle

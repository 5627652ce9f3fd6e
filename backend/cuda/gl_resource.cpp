// OpenGL's objects, through CUDA's graphics interop.

#include <CL/cl_gl.h>
#include <cuttle/host.h>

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
    CUresult result = CUDA_SUCCESS;
    if (object.target == 0) {
      memory_ = std::make_shared<CudaMemory>(context.pool(MemoryKind::Device), 0, [](auto&) {});
      result = driver_.cuGraphicsGLRegisterBuffer(&handle_, object.name, 0);
    } else {
      image_ = std::make_shared<CudaImage>(context, description, nullptr, [] {});
      result = driver_.cuGraphicsGLRegisterImage(&handle_, object.name, object.target,
                                                 CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST);
    }
    if (result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_INVALID_HANDLE) {
      throw Error(CL_INVALID_GL_OBJECT, "CUDA cannot share OpenGL object {}: {}.", object.name,
                  describe(result));
    }
    check(result);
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

  // Finds where the last mapping put it.
  void locate() {
    if (memory_) {
      CUdeviceptr address = 0;
      std::size_t bytes = 0;
      check(driver_.cuGraphicsResourceGetMappedPointer(&address, &bytes, handle_));
      if (address != memory_->address()) memory_->relocate(address);
      return;
    }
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
    image_->relocate(array);
  }

 private:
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
  for (GlResource* resource : resources) {
    if (resource->isMapped() != toMapped) handles.push_back(asCudaResource(resource).handle());
  }
  if (handles.empty()) return;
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
  changeMapping(resources, false, stream);  // Only a new mapping waits for OpenGL.
  changeMapping(resources, true, stream);
  for (GlResource* resource : resources) asCudaResource(resource).locate();
}

void CudaInterop::unmap(std::span<GlResource* const> resources, NativeStream stream) {
  changeMapping(resources, false, stream);
}

}  // namespace cuttle

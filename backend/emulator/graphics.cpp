// Graphics interop. A mapping is a copy of the OpenGL object, at a new address each time.

#include <span>
#include <utility>

#include "gl_contents.h"
#include "image.h"
#include "settings.h"
#include "stream.h"

namespace cuttle::emulator {
namespace {

void requireGlContext() {
  require(!settings().noGraphics && hasGlContext(), CUDA_ERROR_INVALID_GRAPHICS_CONTEXT,
          "No OpenGL context of an emulated device is current.");
}

class GraphicsResource {
 public:
  static constexpr std::string_view kKind = "graphics-resource";

  // The target of a buffer is 0.
  GraphicsResource(unsigned name, unsigned target, bool allowsSurfaces)
      : name_(name), target_(target), allowsSurfaces_(allowsSurfaces) {}

  void requireMapped(bool wanted) const {
    require(isMapped_ == wanted, wanted ? CUDA_ERROR_NOT_MAPPED : CUDA_ERROR_ALREADY_MAPPED,
            "The resource is {}mapped.", wanted ? "not " : "");
  }

  void map() {
    if (target_ == 0) {
      // The last mapping's pages are still held, so this one's address differs.
      buffer_ = allocate(glBufferBytes(name_), AllocationKind::Device);
      readGlBuffer(name_, buffer_->data);
      publish(buffer_);
    }
    isMapped_ = true;
  }

  void unmap() {
    isMapped_ = false;
    if (target_ == 0) {
      withdraw(*buffer_);
      uncharge(*buffer_);
      writeGlBuffer(name_, buffer_->data);
    }
    if (levels_ != nullptr) Handles<MipmappedArray>::remove(std::exchange(levels_, nullptr));
    for (const auto& [image, handle] : std::exchange(arrays_, {})) {
      const auto array = Handles<Array>::remove(handle);
      uncharge(*array->allocation);
      image.write(array->image.data);
    }
  }

  [[nodiscard]] const Allocation& buffer() const {
    requireMapped(true);
    requireValue(target_ == 0, "The resource is not a buffer.");
    return *buffer_;
  }

  CUarray array(unsigned face, unsigned level) {
    requireMapped(true);
    requireValue(target_ != 0, "The resource is a buffer.");
    const GlImage image{name_, target_, face, level};
    if (arrays_.contains(image)) return arrays_[image];
    auto array = std::make_shared<Array>(makeArray(image.shape()));
    array->allowsSurfaces = allowsSurfaces_;
    image.read(array->image.data);
    return arrays_[image] = Handles<Array>::add<CUarray>(std::move(array));
  }

  CUmipmappedArray levels() {
    requireMapped(true);
    if (levels_ == nullptr) {
      levels_ = Handles<MipmappedArray>::add<CUmipmappedArray>(std::make_shared<MipmappedArray>(
          MipmappedArray{[this](unsigned level) { return array(0, level); }}));
    }
    return levels_;
  }

 private:
  unsigned name_;
  unsigned target_;
  bool allowsSurfaces_;
  bool isMapped_ = false;
  std::shared_ptr<Allocation> buffer_;
  std::map<GlImage, CUarray> arrays_;
  CUmipmappedArray levels_ = nullptr;
};

using GraphicsResources = Handles<GraphicsResource>;

}  // namespace
}  // namespace cuttle::emulator

using namespace cuttle::emulator;

// These three are declared by cudaGL.h, which would bring all of OpenGL's header with it.
#pragma GCC visibility push(default)
extern "C" {

// The first device draws.
CUresult cuGLGetDevices_v2(unsigned* count, CUdevice* devices, unsigned capacity, int /*which*/) {
  return guard(Needs::Driver, [&] {
    requireGlContext();
    pointee(count) = 1;
    if (capacity > 0) pointee(devices) = 0;
  });
}

CUresult cuGraphicsGLRegisterBuffer(CUgraphicsResource* resource, unsigned name,
                                    unsigned /*flags*/) {
  return guard(Needs::Context, [&] {
    auto& out = pointee(resource);
    requireGlContext();
    glBufferBytes(name);
    out = GraphicsResources::add<CUgraphicsResource>(
        std::make_shared<GraphicsResource>(name, 0, false));
  });
}

CUresult cuGraphicsGLRegisterImage(CUgraphicsResource* resource, unsigned name, unsigned target,
                                   unsigned flags) {
  return guard(Needs::Context, [&] {
    auto& out = pointee(resource);
    requireGlContext();
    requireValue(GlImage{name, target}.shape().Width > 0, "The image is empty.");
    out = GraphicsResources::add<CUgraphicsResource>(std::make_shared<GraphicsResource>(
        name, target, (flags & CU_GRAPHICS_REGISTER_FLAGS_SURFACE_LDST) != 0));
  });
}
}
#pragma GCC visibility pop

CUresult cuGraphicsUnregisterResource(CUgraphicsResource resource) {
  return guard(Needs::Context, [&] {
    requireGlContext();
    GraphicsResources::get(resource)->requireMapped(false);
    GraphicsResources::remove(resource);
  });
}

CUresult cuGraphicsMapResources(unsigned count, CUgraphicsResource* resources, CUstream stream) {
  return guard(Needs::Context, [&] {
    requireGlContext();
    currentStream(stream);
    for (CUgraphicsResource resource : std::span(resources, count)) {
      GraphicsResources::get(resource)->requireMapped(false);
      GraphicsResources::get(resource)->map();
    }
  });
}

CUresult cuGraphicsUnmapResources(unsigned count, CUgraphicsResource* resources, CUstream stream) {
  return guard(Needs::Context, [&] {
    requireGlContext();
    waitFor(currentStream(stream).last);
    for (CUgraphicsResource resource : std::span(resources, count)) {
      GraphicsResources::get(resource)->requireMapped(true);
      GraphicsResources::get(resource)->unmap();
    }
  });
}

CUresult cuGraphicsResourceGetMappedPointer(CUdeviceptr* address, size_t* bytes,
                                            CUgraphicsResource resource) {
  return guard(Needs::Context, [&] {
    const Allocation& buffer = GraphicsResources::get(resource)->buffer();
    pointee(address) = buffer.address();
    pointee(bytes) = buffer.bytes;
  });
}

CUresult cuGraphicsSubResourceGetMappedArray(CUarray* array, CUgraphicsResource resource,
                                             unsigned face, unsigned level) {
  return guard(Needs::Context,
               [&] { pointee(array) = GraphicsResources::get(resource)->array(face, level); });
}

CUresult cuGraphicsResourceGetMappedMipmappedArray(CUmipmappedArray* levels,
                                                   CUgraphicsResource resource) {
  return guard(Needs::Context,
               [&] { pointee(levels) = GraphicsResources::get(resource)->levels(); });
}

#pragma once

// Arrays, and the texture and surface objects that kernels read them through.

#include <ptx/image.h>

#include "memory.h"

namespace cuttle::emulator {

struct Array {
  static constexpr std::string_view kKind = "array";
  std::shared_ptr<Allocation> allocation;
  ptx::Image image;
  bool allowsSurfaces = false;
};

// Its memory is charged to the current device.
Array makeArray(const CUDA_ARRAY3D_DESCRIPTOR& shape);

// Only other APIs' images are mipmapped.
struct MipmappedArray {
  static constexpr std::string_view kKind = "mipmapped-array";
  std::function<CUarray(unsigned)> level;
};

// Neither keeps its memory alive: using one after that is freed is a fault.
struct TextureObject {
  static constexpr std::string_view kKind = "texture";
  std::weak_ptr<Allocation> allocation;
  ptx::Texture value;
};

struct SurfaceObject {
  static constexpr std::string_view kKind = "surface";
  std::weak_ptr<Allocation> allocation;
  ptx::Image value;
};

}  // namespace cuttle::emulator

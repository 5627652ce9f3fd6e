#pragma once

// The sizes of images and of their parts. Here the layers of any array are the third dimension.

#include "core/context.h"

namespace cuttle::icd {

// What OpenCL C calls the type. Throws `code` if it is not a type of image.
std::string_view imageTypeName(cl_mem_object_type type, cl_int code = CL_INVALID_VALUE);

struct Pitches {
  std::size_t row = 0;
  std::size_t slice = 0;
};

// Puts in the tight pitch for each that is 0. Throws `code` for one that is too small or too large.
Pitches completePitches(Pitches given, const Size3& extentBytes, cl_int code);

// Part of an image, in pixels.
struct ImageBox {
  Size3 origin{};
  Size3 extent{};

  [[nodiscard]] bool overlaps(const ImageBox& other) const;
};

struct ImageShape {
  // Throws CL_INVALID_IMAGE_DESCRIPTOR, or CL_INVALID_IMAGE_SIZE past a device's limits.
  ImageShape(const Context& context, const cl_image_desc& descriptor);

  [[nodiscard]] bool isArray() const {
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  }
  [[nodiscard]] bool hasSlices() const { return isArray() || type == CL_MEM_OBJECT_IMAGE3D; }
  [[nodiscard]] bool hasRows() const {
    return type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ||
           type == CL_MEM_OBJECT_IMAGE3D;
  }

  // From a call's origin and region. Throws CL_INVALID_VALUE unless it is inside the image.
  [[nodiscard]] ImageBox box(const std::size_t* origin, const std::size_t* region) const;

  bool operator==(const ImageShape&) const = default;

  cl_mem_object_type type;
  Size3 size{1, 1, 1};
};

}  // namespace cuttle::icd

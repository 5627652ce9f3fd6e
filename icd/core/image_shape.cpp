#include "core/image_shape.h"

namespace cuttle::icd {
namespace {

Size3 largestImage(const ImageLimits& limits, cl_mem_object_type type) {
  if (type == CL_MEM_OBJECT_IMAGE3D) return limits.size3d;
  if (type == CL_MEM_OBJECT_IMAGE1D_BUFFER) return {limits.bufferPixels, 1, 1};
  return {limits.width2d, limits.height2d, limits.layers};
}

}  // namespace

std::string_view imageTypeName(cl_mem_object_type type, cl_int code) {
  switch (type) {
    case CL_MEM_OBJECT_IMAGE1D: return "image1d_t";
    case CL_MEM_OBJECT_IMAGE1D_BUFFER: return "image1d_buffer_t";
    case CL_MEM_OBJECT_IMAGE1D_ARRAY: return "image1d_array_t";
    case CL_MEM_OBJECT_IMAGE2D: return "image2d_t";
    case CL_MEM_OBJECT_IMAGE2D_ARRAY: return "image2d_array_t";
    case CL_MEM_OBJECT_IMAGE3D: return "image3d_t";
    default: throw Error(code, "{:#x} is not a type of image.", type);
  }
}

Pitches completePitches(Pitches given, const Size3& extentBytes, cl_int code) {
  const auto complete = [&](std::size_t pitch, std::size_t least, std::size_t count,
                            const char* name) {
    if (pitch == 0) pitch = least;
    if (pitch < least) throw Error(code, "The {} pitch {} is under {} bytes.", name, pitch, least);
    if (pitch > PTRDIFF_MAX / count)
      throw Error(code, "The {} pitch {} is too large.", name, pitch);
    return pitch;
  };
  const std::size_t row = complete(given.row, extentBytes[0], extentBytes[1], "row");
  return {row, complete(given.slice, row * extentBytes[1], extentBytes[2], "slice")};
}

bool ImageBox::overlaps(const ImageBox& other) const {
  for (std::size_t axis = 0; axis < origin.size(); ++axis) {
    if (origin[axis] >= other.origin[axis] + other.extent[axis] ||
        other.origin[axis] >= origin[axis] + extent[axis]) {
      return false;
    }
  }
  return true;
}

ImageShape::ImageShape(const Context& context, const cl_image_desc& descriptor)
    : type(descriptor.image_type) {
  const std::string_view name = imageTypeName(type, CL_INVALID_IMAGE_DESCRIPTOR);
  if (descriptor.num_mip_levels != 0 || descriptor.num_samples != 0) {
    throw Error(CL_INVALID_IMAGE_DESCRIPTOR, "Images have neither mipmaps nor several samples.");
  }
  size[0] = descriptor.image_width;
  if (hasRows()) size[1] = descriptor.image_height;
  if (hasSlices()) size[2] = isArray() ? descriptor.image_array_size : descriptor.image_depth;

  for (const Device* device : context.devices()) {
    const Size3 largest = largestImage(device->attributes().images, type);
    for (std::size_t axis = 0; axis < size.size(); ++axis) {
      if (size[axis] != 0 && size[axis] <= largest[axis]) continue;
      const char* const names[] = {"width", "height", isArray() ? "array size" : "depth"};
      throw Error(CL_INVALID_IMAGE_SIZE, "The {} of an {} is 1 to {}, not {}.", names[axis], name,
                  largest[axis], size[axis]);
    }
  }
}

ImageBox ImageShape::box(const std::size_t* origin, const std::size_t* region) const {
  if (origin == nullptr || region == nullptr) {
    throw Error(CL_INVALID_VALUE, "The origin or the region is null.");
  }
  ImageBox box{{origin[0], origin[1], origin[2]}, {region[0], region[1], region[2]}};
  Size3 bounds = size;
  const auto layersAreSecond = [&](Size3& triple) {
    if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY) std::swap(triple[1], triple[2]);
  };
  layersAreSecond(bounds);
  for (std::size_t axis = 0; axis < bounds.size(); ++axis) {
    if (region[axis] == 0 || origin[axis] > bounds[axis] ||
        region[axis] > bounds[axis] - origin[axis]) {
      throw Error(CL_INVALID_VALUE,
                  "Origin {} and region {} in dimension {} are empty or pass the image's {}.",
                  origin[axis], region[axis], axis, bounds[axis]);
    }
  }
  layersAreSecond(box.origin);
  layersAreSecond(box.extent);
  return box;
}

}  // namespace cuttle::icd

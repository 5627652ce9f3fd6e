#include "image.h"

#include <algorithm>

#include "scheduler.h"

namespace cuttle::emulator {
namespace {

ptx::Image imageOfFormat(CUarray_format format, unsigned channels) {
  requireValue(channels == 1 || channels == 2 || channels == 4, "Texels have 1, 2 or 4 channels.");
  const auto of = [&](ptx::ChannelKind kind, std::uint8_t bytes) {
    return ptx::Image{
        .kind = kind, .channelBytes = bytes, .channels = static_cast<std::uint8_t>(channels)};
  };
  using enum ptx::ChannelKind;
  switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8: return of(Unsigned, 1);
    case CU_AD_FORMAT_UNSIGNED_INT16: return of(Unsigned, 2);
    case CU_AD_FORMAT_UNSIGNED_INT32: return of(Unsigned, 4);
    case CU_AD_FORMAT_SIGNED_INT8: return of(Signed, 1);
    case CU_AD_FORMAT_SIGNED_INT16: return of(Signed, 2);
    case CU_AD_FORMAT_SIGNED_INT32: return of(Signed, 4);
    case CU_AD_FORMAT_HALF: return of(Float, 2);
    case CU_AD_FORMAT_FLOAT: return of(Float, 4);
    default: throw Refusal(CUDA_ERROR_NOT_SUPPORTED, "The format is not emulated.");
  }
}

std::size_t texelBytes(const ptx::Image& image) { return image.channelBytes * image.channels; }

std::size_t withinLimit(std::size_t size, CUdevice_attribute limit) {
  const std::size_t most = deviceAttribute(limit);
  require(size > 0 && size <= most, CUDA_ERROR_INVALID_VALUE, "A size of {} is not from 1 to {}.",
          size, most);
  return size;
}

// CUDA numbers a shape's limits consecutively from that of its width.
CUdevice_attribute widthLimit(const CUDA_ARRAY3D_DESCRIPTOR& shape) {
  const bool surface = (shape.Flags & CUDA_ARRAY3D_SURFACE_LDST) != 0;
#define LIMIT(name)                                            \
  (surface ? CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE##name##_WIDTH \
           : CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE##name##_WIDTH)
  if ((shape.Flags & CUDA_ARRAY3D_LAYERED) != 0) {
    requireValue(shape.Depth > 0, "A layered array needs layers.");
    return shape.Height == 0 ? LIMIT(1D_LAYERED) : LIMIT(2D_LAYERED);
  }
  requireValue(shape.Depth == 0 || shape.Height > 0, "A 3D array needs a height.");
  if (shape.Depth > 0) return LIMIT(3D);
  return shape.Height == 0 ? LIMIT(1D) : LIMIT(2D);
#undef LIMIT
}

Array viewOfMemory(CUdeviceptr address, ptx::Image image) {
  requireValue(address % deviceAttribute(CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT) == 0,
               "The texture's address is misaligned.");
  image.data = reinterpret_cast<std::byte*>(address);
  image.slicePitch = image.rowPitch * image.height;
  const std::size_t bytes = image.rowPitch * (image.height - 1) + image.width * texelBytes(image);
  return {allocationHolding(address, bytes), image};
}

Array resourceOf(const CUDA_RESOURCE_DESC& resource) {
  requireValue(resource.flags == 0, "The resource's flags must be 0.");
  if (resource.resType == CU_RESOURCE_TYPE_ARRAY) {
    const auto array = Handles<Array>::get(resource.res.array.hArray);
    requireCurrent(array->allocation->device);
    return *array;
  }
  if (resource.resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto& linear = resource.res.linear;
    ptx::Image image = imageOfFormat(linear.format, linear.numChannels);
    image.width = withinLimit(linear.sizeInBytes / texelBytes(image),
                              CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH);
    image.rowPitch = linear.sizeInBytes;
    image.linearMemory = true;
    return viewOfMemory(linear.devPtr, image);
  }
  require(resource.resType == CU_RESOURCE_TYPE_PITCH2D, CUDA_ERROR_NOT_SUPPORTED,
          "Mipmaps are not emulated.");
  const auto& pitched = resource.res.pitch2D;
  ptx::Image image = imageOfFormat(pitched.format, pitched.numChannels);
  image.width = withinLimit(pitched.width, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH);
  image.height = withinLimit(pitched.height, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT);
  image.rowPitch =
      withinLimit(pitched.pitchInBytes, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH);
  requireValue(image.rowPitch % deviceAttribute(CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT) == 0 &&
                   image.rowPitch >= image.width * texelBytes(image),
               "The pitch is misaligned, or shorter than a row.");
  return viewOfMemory(pitched.devPtr, image);
}

ptx::Texture textureOf(const ptx::Image& image, const CUDA_TEXTURE_DESC& sampling) {
  ptx::Texture texture{image};
  for (std::size_t axis = 0; axis < texture.addressModes.size(); ++axis) {
    requireValue(sampling.addressMode[axis] <= CU_TR_ADDRESS_MODE_BORDER, "Bad address mode.");
    texture.addressModes[axis] = static_cast<ptx::AddressMode>(sampling.addressMode[axis]);
  }
  std::ranges::copy(sampling.borderColor, texture.borderColor.begin());
  texture.linearFilter = sampling.filterMode == CU_TR_FILTER_MODE_LINEAR;
  texture.normalizedCoordinates = (sampling.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0;
  texture.readAsInteger = (sampling.flags & CU_TRSF_READ_AS_INTEGER) != 0;
  texture.srgb = (sampling.flags & CU_TRSF_SRGB) != 0;
  return texture;
}

}  // namespace

Array makeArray(const CUDA_ARRAY3D_DESCRIPTOR& shape) {
  require((shape.Flags & ~(CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_SURFACE_LDST |
                           CUDA_ARRAY3D_DEFERRED_MAPPING)) == 0,
          CUDA_ERROR_NOT_SUPPORTED, "Array flags {:#x} are not emulated.", shape.Flags);
  ptx::Image image = imageOfFormat(shape.Format, shape.NumChannels);
  int limit = widthLimit(shape);
  const auto nextSize = [&](std::size_t size) {
    return withinLimit(size, static_cast<CUdevice_attribute>(limit++));
  };
  image.width = nextSize(shape.Width);
  if (shape.Height > 0) image.height = nextSize(shape.Height);
  if (shape.Depth > 0) image.depth = nextSize(shape.Depth);
  image.rowPitch = image.width * texelBytes(image);
  image.slicePitch = image.rowPitch * image.height;
  const auto allocation = allocate(image.slicePitch * image.depth, AllocationKind::Device);
  image.data = allocation->data;
  return {allocation, image, (shape.Flags & CUDA_ARRAY3D_SURFACE_LDST) != 0};
}

}  // namespace cuttle::emulator

using namespace cuttle::emulator;

CUresult cuArray3DCreate(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* shape) {
  return guard(Needs::Context, [&] {
    auto& out = pointee(array);
    out = Handles<Array>::add<CUarray>(std::make_shared<Array>(makeArray(pointee(shape))));
  });
}

CUresult cuArrayDestroy(CUarray array) {
  return guard(Needs::Context, [&] {
    waitForDevice(*Handles<Array>::get(array)->allocation->device);
    uncharge(*Handles<Array>::remove(array)->allocation);
  });
}

CUresult cuArrayGetMemoryRequirements(CUDA_ARRAY_MEMORY_REQUIREMENTS* requirements, CUarray array,
                                      CUdevice /*device*/) {
  return guard(Needs::Context, [&] {
    pointee(requirements) = {.size = Handles<Array>::get(array)->allocation->bytes, .alignment = 1};
  });
}

CUresult cuMipmappedArrayGetLevel(CUarray* array, CUmipmappedArray levels, unsigned level) {
  return guard(Needs::Context,
               [&] { pointee(array) = Handles<MipmappedArray>::get(levels)->level(level); });
}

CUresult cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* resource,
                           const CUDA_TEXTURE_DESC* sampling, const CUDA_RESOURCE_VIEW_DESC* view) {
  return guard(Needs::Context, [&] {
    require(view == nullptr, CUDA_ERROR_NOT_SUPPORTED, "Resource views are not emulated.");
    const Array source = resourceOf(pointee(resource));
    auto& out = pointee(texture);
    out = Handles<TextureObject>::add<CUtexObject>(std::make_shared<TextureObject>(
        TextureObject{source.allocation, textureOf(source.image, pointee(sampling))}));
  });
}

CUresult cuTexObjectDestroy(CUtexObject texture) {
  return guard(Needs::Context, [&] { Handles<TextureObject>::remove(texture); });
}

CUresult cuSurfObjectCreate(CUsurfObject* surface, const CUDA_RESOURCE_DESC* resource) {
  return guard(Needs::Context, [&] {
    const Array source = resourceOf(pointee(resource));
    requireValue(source.allowsSurfaces, "A surface needs an array that was made for one.");
    auto& out = pointee(surface);
    out = Handles<SurfaceObject>::add<CUsurfObject>(
        std::make_shared<SurfaceObject>(SurfaceObject{source.allocation, source.image}));
  });
}

CUresult cuSurfObjectDestroy(CUsurfObject surface) {
  return guard(Needs::Context, [&] { Handles<SurfaceObject>::remove(surface); });
}

#include "image.h"

#include <cuttle/error.h>
#include <cuttle/image_abi.h>

#include <algorithm>
#include <cstring>

#include "context.h"

namespace cuttle {
namespace {

struct ChannelStorage {
  CUarray_format format;
  std::size_t bytes;
  bool isInteger;  // As kernels see it.
};

ChannelStorage channelStorage(cl_channel_type type) {
  switch (type) {
    case CL_SNORM_INT8: return {CU_AD_FORMAT_SIGNED_INT8, 1, false};
    case CL_SNORM_INT16: return {CU_AD_FORMAT_SIGNED_INT16, 2, false};
    case CL_UNORM_INT8: return {CU_AD_FORMAT_UNSIGNED_INT8, 1, false};
    case CL_UNORM_INT16: return {CU_AD_FORMAT_UNSIGNED_INT16, 2, false};
    case CL_SIGNED_INT8: return {CU_AD_FORMAT_SIGNED_INT8, 1, true};
    case CL_SIGNED_INT16: return {CU_AD_FORMAT_SIGNED_INT16, 2, true};
    case CL_SIGNED_INT32: return {CU_AD_FORMAT_SIGNED_INT32, 4, true};
    case CL_UNSIGNED_INT8: return {CU_AD_FORMAT_UNSIGNED_INT8, 1, true};
    case CL_UNSIGNED_INT16: return {CU_AD_FORMAT_UNSIGNED_INT16, 2, true};
    case CL_UNSIGNED_INT32: return {CU_AD_FORMAT_UNSIGNED_INT32, 4, true};
    case CL_HALF_FLOAT: return {CU_AD_FORMAT_HALF, 2, false};
    case CL_FLOAT: return {CU_AD_FORMAT_FLOAT, 4, false};
    default: throw Error(CL_IMAGE_FORMAT_NOT_SUPPORTED, "CUDA has no channel type {:#x}.", type);
  }
}

// Gives any of CUDA's descriptions of memory its format and channel count.
void setFormat(const ImageDescription& image, CUarray_format& format, unsigned& channels) {
  const ChannelStorage storage = channelStorage(image.format.image_channel_data_type);
  format = storage.format;
  channels = image.pixelBytes / storage.bytes;
}

// The dimensions that a sampler applies to.
int sampledDimensions(cl_mem_object_type type) {
  if (type == CL_MEM_OBJECT_IMAGE3D) return 3;
  return type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? 2 : 1;
}

CUaddress_mode addressMode(SamplerBits sampler) {
  const bool normalized = (sampler & image_bits::kNormalizedCoordinates) != 0;
  switch (sampler & image_bits::kAddressMask) {
    case image_bits::kAddressClampToBorder: return CU_TR_ADDRESS_MODE_BORDER;
    case image_bits::kAddressRepeat:
      return normalized ? CU_TR_ADDRESS_MODE_WRAP : CU_TR_ADDRESS_MODE_CLAMP;
    case image_bits::kAddressMirroredRepeat:
      return normalized ? CU_TR_ADDRESS_MODE_MIRROR : CU_TR_ADDRESS_MODE_CLAMP;
    default: return CU_TR_ADDRESS_MODE_CLAMP;
  }
}

CUDA_TEXTURE_DESC describeSampling(const ImageDescription& image, SamplerBits sampler,
                                   bool decodesSrgb) {
  CUDA_TEXTURE_DESC sampling{};
  // The hardware samples a 1D image as a 2D one, so a border in y would bleed into it.
  std::ranges::fill(sampling.addressMode, CU_TR_ADDRESS_MODE_CLAMP);
  std::fill_n(sampling.addressMode, sampledDimensions(image.type), addressMode(sampler));
  if (channelStorage(image.format.image_channel_data_type).isInteger) {
    sampling.flags |= CU_TRSF_READ_AS_INTEGER;
  } else if ((sampler & image_bits::kFilterLinear) != 0) {
    sampling.filterMode = CU_TR_FILTER_MODE_LINEAR;
  }
  if ((sampler & image_bits::kNormalizedCoordinates) != 0)
    sampling.flags |= CU_TRSF_NORMALIZED_COORDINATES;
  if (decodesSrgb) sampling.flags |= CU_TRSF_SRGB;
  return sampling;
}

std::uint32_t argumentWord(const KernelInfo& info, const Launch& launch, std::uint32_t argument) {
  std::uint32_t word = 0;
  std::memcpy(&word, &launch.arguments[info.arguments[argument].offset], sizeof word);
  return word;
}

std::uint64_t fieldValue(const ImageField& field, const KernelInfo& info, const Launch& launch) {
  const auto binding = std::ranges::find(launch.images, field.argument, &ImageBinding::argument);
  if (binding == launch.images.end()) {
    throw Error(CL_INVALID_KERNEL_ARGS, "Argument {} of {} has no image.", field.argument,
                info.name);
  }
  auto& image = static_cast<CudaImage&>(*binding->image);
  const ImageDescription& description = image.description();
  // The argument decides, since images of both colour spaces can share this storage.
  const bool srgb = (argumentWord(info, launch, field.argument) & image_bits::kSrgb) != 0;
  switch (field.kind) {
    case ImageField::Kind::Texture: return image.texture(field.sampler, srgb);
    case ImageField::Kind::ArgumentTexture:
      return image.texture(argumentWord(info, launch, field.sampler), srgb);
    case ImageField::Kind::Storage: return image.storage();
    case ImageField::Kind::WidthAndHeight: return description.size[0] | description.size[1] << 32;
    case ImageField::Kind::DepthAndPitch: return description.size[2] | description.rowPitch << 32;
  }
  return 0;
}

}  // namespace

CUDA_ARRAY3D_DESCRIPTOR describeArray(const ImageDescription& image) {
  const bool isLayered =
      image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY || image.type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  const int dimensions = sampledDimensions(image.type);
  CUDA_ARRAY3D_DESCRIPTOR array{.Format = CU_AD_FORMAT_FLOAT};
  array.Width = image.size[0];
  array.Height = dimensions >= 2 ? image.size[1] : 0;
  array.Depth = dimensions == 3 || isLayered ? image.size[2] : 0;
  array.Flags = CUDA_ARRAY3D_SURFACE_LDST | (isLayered ? CUDA_ARRAY3D_LAYERED : 0);
  setFormat(image, array.Format, array.NumChannels);
  return array;
}

CudaImage::CudaImage(Context& context, ImageDescription description)
    : context_(context), description_(std::move(description)) {
  if (description_.buffer) return;
  const CUDA_ARRAY3D_DESCRIPTOR array = describeArray(description_);
  const auto [width, height, depth] = description_.size;
  const CurrentContext current(context_.handle());
  context_.allocateOrThrow(description_.pixelBytes * width * height * depth,
                           [&] { return cuda().cuArray3DCreate(&array_, &array); });
  giveBack_ = [own = array_] { cuda().cuArrayDestroy(own); };
}

CudaImage::CudaImage(Context& context, ImageDescription description, CUarray array,
                     std::function<void()> giveBack)
    : context_(context),
      description_(std::move(description)),
      array_(array),
      giveBack_(std::move(giveBack)) {}

CudaImage::~CudaImage() {
  releaseHandles();
  if (giveBack_) context_.releaseAfter(uses(), std::move(giveBack_));
}

void CudaImage::releaseHandles() {
  // The buffer goes along, so that it outlives the textures over it.
  context_.releaseAfter(
      uses(), [textures = std::exchange(textures_, {}), surface = std::exchange(surface_, 0),
               buffer = description_.buffer] {
        for (const Texture& texture : textures) cuda().cuTexObjectDestroy(texture.handle);
        if (surface != 0) cuda().cuSurfObjectDestroy(surface);
      });
}

// OpenGL may move what it shares each time that it lends it.
void CudaImage::dropStaleHandles() {
  const std::uint64_t source = description_.buffer ? description_.buffer->address()
                                                   : reinterpret_cast<std::uint64_t>(array_);
  const std::uint64_t before = std::exchange(handlesSource_, source);
  if (before != 0 && before != source) releaseHandles();
}

CUDA_RESOURCE_DESC CudaImage::resource() const {
  CUDA_RESOURCE_DESC resource{};
  if (array_ != nullptr) {
    resource.resType = CU_RESOURCE_TYPE_ARRAY;
    resource.res.array.hArray = array_;
    return resource;
  }
  const CUdeviceptr address = description_.buffer->address() + description_.offset;
  if (description_.type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    resource.resType = CU_RESOURCE_TYPE_LINEAR;
    auto& linear = resource.res.linear;
    linear.devPtr = address;
    linear.sizeInBytes = description_.size[0] * description_.pixelBytes;
    setFormat(description_, linear.format, linear.numChannels);
  } else {
    resource.resType = CU_RESOURCE_TYPE_PITCH2D;
    auto& pitched = resource.res.pitch2D;
    pitched.devPtr = address;
    pitched.width = description_.size[0];
    pitched.height = description_.size[1];
    pitched.pitchInBytes = description_.rowPitch;
    setFormat(description_, pitched.format, pitched.numChannels);
  }
  return resource;
}

CUtexObject CudaImage::texture(SamplerBits sampler, bool decodesSrgb) {
  const std::lock_guard lock(handlesMutex_);
  dropStaleHandles();
  for (const Texture& texture : textures_) {
    if (texture.sampler == sampler && texture.decodesSrgb == decodesSrgb) return texture.handle;
  }
  const CUDA_RESOURCE_DESC source = resource();
  const CUDA_TEXTURE_DESC sampling = describeSampling(description_, sampler, decodesSrgb);
  Texture made{sampler, decodesSrgb};
  const CurrentContext current(context_.handle());
  check(cuda().cuTexObjectCreate(&made.handle, &source, &sampling, nullptr));
  return textures_.emplace_back(made).handle;
}

std::uint64_t CudaImage::storage() {
  if (array_ == nullptr) return description_.buffer->address() + description_.offset;
  const std::lock_guard lock(handlesMutex_);
  dropStaleHandles();
  if (surface_ == 0) {
    const CUDA_RESOURCE_DESC source = resource();
    const CurrentContext current(context_.handle());
    check(cuda().cuSurfObjectCreate(&surface_, &source));
  }
  return surface_;
}

std::shared_ptr<CudaImage> createImage(Context& context, const ImageDescription& description) {
  return std::make_shared<CudaImage>(context, description);
}

void describeImages(const KernelInfo& info, const KernelCode& code, const Launch& launch,
                    std::span<std::byte> out) {
  for (const ImageField& field : code.imageFields) {
    const std::uint64_t value = fieldValue(field, info, launch);
    std::memcpy(out.data(), &value, kImageFieldBytes);
    out = out.subspan(kImageFieldBytes);
  }
}

}  // namespace cuttle

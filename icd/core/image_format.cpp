#include "core/image_format.h"

#include <CL/cl_half.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <string_view>

namespace cuttle::icd {
namespace {

struct ChannelTypeTraits {
  cl_channel_type type;
  unsigned bytes;
  ImageFormatBits flags;

  [[nodiscard]] bool isInteger() const {
    return type != CL_FLOAT &&
           (flags & (image_bits::kNormalizedChannels | image_bits::kHalfChannels)) == 0;
  }
};

constexpr ImageFormatBits kSnormChannels =
    image_bits::kSignedChannels | image_bits::kNormalizedChannels;

constexpr ChannelTypeTraits kChannelTypes[] = {
    {CL_UNORM_INT8, 1, image_bits::kNormalizedChannels},
    {CL_UNORM_INT16, 2, image_bits::kNormalizedChannels},
    {CL_SNORM_INT8, 1, kSnormChannels},
    {CL_SNORM_INT16, 2, kSnormChannels},
    {CL_SIGNED_INT8, 1, image_bits::kSignedChannels},
    {CL_SIGNED_INT16, 2, image_bits::kSignedChannels},
    {CL_SIGNED_INT32, 4, image_bits::kSignedChannels},
    {CL_UNSIGNED_INT8, 1, 0},
    {CL_UNSIGNED_INT16, 2, 0},
    {CL_UNSIGNED_INT32, 4, 0},
    {CL_HALF_FLOAT, 2, image_bits::kHalfChannels},
    {CL_FLOAT, 4, 0},
};

struct ChannelOrderTraits {
  cl_channel_order order;
  std::string_view stored;  // The components, in memory order.
  ImageFormatBits flags;
};

constexpr ChannelOrderTraits kChannelOrders[] = {
    {CL_RGBA, "rgba", 0},
    {CL_BGRA, "bgra", image_bits::kOrderBgra},
    {CL_ARGB, "argb", image_bits::kOrderArgb},
    {CL_R, "r", image_bits::kOpaque},
    {CL_A, "a", image_bits::kOrderAlpha},
    {CL_RG, "rg", image_bits::kOpaque},
    {CL_RA, "ra", image_bits::kOrderRedAlpha},
    {CL_INTENSITY, "r", image_bits::kOrderIntensity},
    {CL_LUMINANCE, "r", image_bits::kOrderLuminance | image_bits::kOpaque},
    {CL_DEPTH, "r", image_bits::kOpaque},
    {CL_sRGBA, "rgba", image_bits::kSrgb},
    {CL_sBGRA, "bgra", image_bits::kSrgb | image_bits::kOrderBgra},
};

const ChannelTypeTraits* findChannelType(cl_channel_type type) {
  const auto* found = std::ranges::find(kChannelTypes, type, &ChannelTypeTraits::type);
  return found == std::end(kChannelTypes) ? nullptr : found;
}

const ChannelOrderTraits* findChannelOrder(cl_channel_order order) {
  const auto* found = std::ranges::find(kChannelOrders, order, &ChannelOrderTraits::order);
  return found == std::end(kChannelOrders) ? nullptr : found;
}

// Whether the specification defines the format, whichever devices have it.
bool isDefinedFormat(const cl_image_format& format) {
  const auto [order, type] = format;
  if (order < CL_R || order > CL_ABGR) return false;
  if (type == CL_UNORM_SHORT_565 || type == CL_UNORM_SHORT_555 || type == CL_UNORM_INT_101010) {
    return order == CL_RGB || order == CL_RGBx;
  }
  if (type == CL_UNORM_INT_101010_2) return order == CL_RGBA;
  const ChannelTypeTraits* channel = findChannelType(type);
  if (channel == nullptr) return false;
  switch (order) {
    case CL_INTENSITY:
    case CL_LUMINANCE: return !channel->isInteger();
    case CL_DEPTH: return type == CL_UNORM_INT16 || type == CL_FLOAT;
    case CL_BGRA:
    case CL_ARGB:
    case CL_ABGR: return channel->bytes == 1;
    case CL_sRGB:
    case CL_sRGBx:
    case CL_sRGBA:
    case CL_sBGRA: return type == CL_UNORM_INT8;
    default: return true;
  }
}

bool suitsImageType(cl_channel_order order, cl_mem_object_type type) {
  return order != CL_DEPTH || type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
}

float encodeSrgb(float linear) {
  return linear <= 0.0031308F ? 12.92F * linear
                              : static_cast<float>(1.055 * std::pow(linear, 1 / 2.4) - 0.055);
}

// What write_image would store for one component, in the low bytes.
std::uint32_t encodeChannel(const ChannelTypeTraits& channel, std::uint32_t component, bool srgb) {
  if (channel.bytes == sizeof component) return component;
  const bool isSigned = (channel.flags & image_bits::kSignedChannels) != 0;
  const std::int32_t largest = (1 << (8 * channel.bytes - (isSigned ? 1 : 0))) - 1;
  if (channel.isInteger()) {
    return isSigned ? std::clamp<std::int32_t>(component, ~largest, largest)
                    : std::min<std::uint32_t>(component, largest);
  }
  auto real = std::bit_cast<float>(component);
  if (channel.type == CL_HALF_FLOAT) return cl_half_from_float(real, CL_HALF_RTE);
  if (std::isnan(real)) return 0;
  real = std::clamp(real, isSigned ? -1.0F : 0.0F, 1.0F);
  if (srgb) real = encodeSrgb(real);
  return static_cast<std::int32_t>(roundevenf(real * static_cast<float>(largest)));
}

}  // namespace

ImageFormat::ImageFormat(const cl_image_format& format, cl_mem_object_type type) : format_(format) {
  const auto [order, dataType] = format;
  if (!isDefinedFormat(format)) {
    throw Error(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                "Channel order {:#x} and data type {:#x} are not an image format.", order,
                dataType);
  }
  const ChannelOrderTraits* layout = findChannelOrder(order);
  const ChannelTypeTraits* channel = findChannelType(dataType);
  if (layout == nullptr || channel == nullptr || !suitsImageType(order, type)) {
    throw Error(CL_IMAGE_FORMAT_NOT_SUPPORTED,
                "Images of type {:#x} cannot have channel order {:#x} with data type {:#x}.", type,
                order, dataType);
  }
  bits_ = std::countr_zero(channel->bytes * layout->stored.size()) |
          std::countr_zero(channel->bytes) << image_bits::kChannelShiftPosition | channel->flags |
          layout->flags | (order - CL_R) << image_bits::kOrderPosition |
          (dataType - CL_SNORM_INT8) << image_bits::kDataTypePosition;
}

std::vector<cl_image_format> ImageFormat::supported(cl_mem_object_type type, bool kernelsWrite) {
  std::vector<cl_image_format> formats;
  for (const ChannelOrderTraits& layout : kChannelOrders) {
    for (const ChannelTypeTraits& channel : kChannelTypes) {
      const cl_image_format format{layout.order, channel.type};
      if (isDefinedFormat(format) && suitsImageType(layout.order, type) &&
          (!kernelsWrite || ImageFormat(format, type).kernelsCanWrite())) {
        formats.push_back(format);
      }
    }
  }
  return formats;
}

bool ImageFormat::canReinterpret(const ImageFormat& other) const {
  const auto plainOrder = [](const ImageFormat& format) -> cl_channel_order {
    switch (format.format_.image_channel_order) {
      case CL_sRGBA: return CL_RGBA;
      case CL_sBGRA: return CL_BGRA;
      case CL_DEPTH: return CL_R;
      default: return format.format_.image_channel_order;
    }
  };
  return format_.image_channel_data_type == other.format_.image_channel_data_type &&
         plainOrder(*this) == plainOrder(other);
}

void ImageFormat::setPattern(Fill& fill, const void* color) const {
  const ChannelTypeTraits& channel = *findChannelType(format_.image_channel_data_type);
  fill.patternBytes = 0;
  // Only the stored components are read: a depth image's colour is one float.
  for (const char name : findChannelOrder(format_.image_channel_order)->stored) {
    std::uint32_t component = 0;
    std::memcpy(&component,
                static_cast<const std::byte*>(color) +
                    std::string_view("rgba").find(name) * sizeof component,
                sizeof component);
    const std::uint32_t stored =
        encodeChannel(channel, component, (bits_ & image_bits::kSrgb) != 0 && name != 'a');
    std::memcpy(&fill.pattern[fill.patternBytes], &stored, channel.bytes);
    fill.patternBytes += channel.bytes;
  }
}

}  // namespace cuttle::icd

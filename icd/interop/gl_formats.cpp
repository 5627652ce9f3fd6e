#include "interop/gl_formats.h"

#include <GL/glcorearb.h>
#include <cuttle/error.h>

#include <algorithm>
#include <array>

namespace cuttle::icd {
namespace {

struct GlFormatFamily {
  cl_channel_type type;
  GLenum glType;
  std::array<GLenum, 3> formats;  // For each of kGlChannelOrders.
};

constexpr std::array<cl_channel_order, 3> kGlChannelOrders{CL_R, CL_RG, CL_RGBA};

constexpr GlFormatFamily kGlFormatFamilies[] = {
    {CL_UNORM_INT8, GL_UNSIGNED_BYTE, {GL_RED, GL_RG, GL_RGBA}},
    {CL_UNORM_INT8, GL_UNSIGNED_BYTE, {GL_R8, GL_RG8, GL_RGBA8}},
    {CL_UNORM_INT16, GL_UNSIGNED_SHORT, {GL_R16, GL_RG16, GL_RGBA16}},
    {CL_SNORM_INT8, GL_BYTE, {GL_R8_SNORM, GL_RG8_SNORM, GL_RGBA8_SNORM}},
    {CL_SNORM_INT16, GL_SHORT, {GL_R16_SNORM, GL_RG16_SNORM, GL_RGBA16_SNORM}},
    {CL_SIGNED_INT8, GL_BYTE, {GL_R8I, GL_RG8I, GL_RGBA8I}},
    {CL_SIGNED_INT16, GL_SHORT, {GL_R16I, GL_RG16I, GL_RGBA16I}},
    {CL_SIGNED_INT32, GL_INT, {GL_R32I, GL_RG32I, GL_RGBA32I}},
    {CL_UNSIGNED_INT8, GL_UNSIGNED_BYTE, {GL_R8UI, GL_RG8UI, GL_RGBA8UI}},
    {CL_UNSIGNED_INT16, GL_UNSIGNED_SHORT, {GL_R16UI, GL_RG16UI, GL_RGBA16UI}},
    {CL_UNSIGNED_INT32, GL_UNSIGNED_INT, {GL_R32UI, GL_RG32UI, GL_RGBA32UI}},
    {CL_HALF_FLOAT, GL_HALF_FLOAT, {GL_R16F, GL_RG16F, GL_RGBA16F}},
    {CL_FLOAT, GL_FLOAT, {GL_R32F, GL_RG32F, GL_RGBA32F}},
};

}  // namespace

cl_image_format imageFormatOfGl(cl_GLenum internalFormat) {
  if (internalFormat == GL_SRGB8_ALPHA8) return {CL_sRGBA, CL_UNORM_INT8};
  for (const auto& [type, glType, formats] : kGlFormatFamilies) {
    for (std::size_t order = 0; order < formats.size(); ++order) {
      if (formats[order] == internalFormat) return {kGlChannelOrders[order], type};
    }
  }
  throw Error(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "OpenGL's format {:#x} has no OpenCL equal.",
              internalFormat);
}

GlPixelFormat glPixelFormatOf(const cl_image_format& format) {
  const auto [order, type] = format;
  const bool isInteger = type >= CL_SIGNED_INT8 && type <= CL_UNSIGNED_INT32;
  GLenum channels = isInteger ? GL_RGBA_INTEGER : GL_RGBA;
  if (order == CL_R) channels = isInteger ? GL_RED_INTEGER : GL_RED;
  if (order == CL_RG) channels = isInteger ? GL_RG_INTEGER : GL_RG;
  return {channels, std::ranges::find(kGlFormatFamilies, type, &GlFormatFamily::type)->glType};
}

}  // namespace cuttle::icd

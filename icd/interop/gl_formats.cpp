#include "interop/gl_formats.h"

#include <GL/glcorearb.h>
#include <cuttle/error.h>

#include <array>

namespace cuttle::icd {
namespace {

struct GlFormatFamily {
  cl_channel_type type;
  std::array<GLenum, 3> formats;  // For each of kGlChannelOrders.
};

constexpr std::array<cl_channel_order, 3> kGlChannelOrders{CL_R, CL_RG, CL_RGBA};

constexpr GlFormatFamily kGlFormatFamilies[] = {
    {CL_UNORM_INT8, {GL_RED, GL_RG, GL_RGBA}},
    {CL_UNORM_INT8, {GL_R8, GL_RG8, GL_RGBA8}},
    {CL_UNORM_INT16, {GL_R16, GL_RG16, GL_RGBA16}},
    {CL_SNORM_INT8, {GL_R8_SNORM, GL_RG8_SNORM, GL_RGBA8_SNORM}},
    {CL_SNORM_INT16, {GL_R16_SNORM, GL_RG16_SNORM, GL_RGBA16_SNORM}},
    {CL_SIGNED_INT8, {GL_R8I, GL_RG8I, GL_RGBA8I}},
    {CL_SIGNED_INT16, {GL_R16I, GL_RG16I, GL_RGBA16I}},
    {CL_SIGNED_INT32, {GL_R32I, GL_RG32I, GL_RGBA32I}},
    {CL_UNSIGNED_INT8, {GL_R8UI, GL_RG8UI, GL_RGBA8UI}},
    {CL_UNSIGNED_INT16, {GL_R16UI, GL_RG16UI, GL_RGBA16UI}},
    {CL_UNSIGNED_INT32, {GL_R32UI, GL_RG32UI, GL_RGBA32UI}},
    {CL_HALF_FLOAT, {GL_R16F, GL_RG16F, GL_RGBA16F}},
    {CL_FLOAT, {GL_R32F, GL_RG32F, GL_RGBA32F}},
};

}  // namespace

cl_image_format imageFormatOfGl(cl_GLenum internalFormat) {
  if (internalFormat == GL_SRGB8_ALPHA8) return {CL_sRGBA, CL_UNORM_INT8};
  for (const auto& [type, formats] : kGlFormatFamilies) {
    for (std::size_t order = 0; order < formats.size(); ++order) {
      if (formats[order] == internalFormat) return {kGlChannelOrders[order], type};
    }
  }
  throw Error(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "OpenGL's format {:#x} has no OpenCL equal.",
              internalFormat);
}

}  // namespace cuttle::icd

#pragma once

#include <CL/cl_gl.h>

namespace cuttle::icd {

// Throws CL_INVALID_IMAGE_FORMAT_DESCRIPTOR.
cl_image_format imageFormatOfGl(cl_GLenum internalFormat);

// What OpenGL's pixel transfers call the bytes of such an image.
struct GlPixelFormat {
  cl_GLenum channels = 0;
  cl_GLenum type = 0;
};

GlPixelFormat glPixelFormatOf(const cl_image_format& format);

}  // namespace cuttle::icd

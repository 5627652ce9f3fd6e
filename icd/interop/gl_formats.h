#pragma once

#include <CL/cl_gl.h>

namespace cuttle::icd {

// Throws CL_INVALID_IMAGE_FORMAT_DESCRIPTOR.
cl_image_format imageFormatOfGl(cl_GLenum internalFormat);

}  // namespace cuttle::icd

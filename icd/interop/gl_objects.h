#pragma once

// Memory objects over OpenGL's. These check the object, and need the OpenGL context to be current.

#include "core/image.h"

namespace cuttle::icd {

// Throws CL_INVALID_VALUE.
cl_mem_object_type imageTypeOfGlTarget(cl_GLenum target);

Ref<Buffer> shareGlBuffer(Context& context, cl_mem_flags flags, cl_GLuint name);
Ref<Image> shareGlRenderbuffer(Context& context, cl_mem_flags flags, cl_GLuint name);
Ref<Image> shareGlTexture(Context& context, cl_mem_flags flags, cl_GLenum target, cl_GLint level,
                          cl_GLuint name);

}  // namespace cuttle::icd

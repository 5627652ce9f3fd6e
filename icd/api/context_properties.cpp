#include "api/context_properties.h"

#include "api/properties.h"

namespace cuttle::icd {

ContextProperties::ContextProperties(const cl_context_properties* given) {
  void* glContext = nullptr;
  void* eglDisplay = nullptr;
  void* glxDisplay = nullptr;
  list = readProperties(given, CL_INVALID_PROPERTY, [&](auto key, auto value) {
    void* pointer = reinterpret_cast<void*>(value);
    switch (key) {
      case CL_CONTEXT_PLATFORM: unwrap<Platform>(static_cast<cl_platform_id>(pointer)); return;
      case CL_GL_CONTEXT_KHR: glContext = pointer; return;
      case CL_EGL_DISPLAY_KHR: eglDisplay = pointer; return;
      case CL_GLX_DISPLAY_KHR: glxDisplay = pointer; return;
      case CL_WGL_HDC_KHR:
      case CL_CGL_SHAREGROUP_KHR:
        if (value == 0) return;
        throw Error(CL_INVALID_OPERATION, "Cuttle shares with OpenGL through EGL and GLX only.");
      default:
        if (key == CL_CONTEXT_INTEROP_USER_SYNC && (value == CL_TRUE || value == CL_FALSE)) return;
        throw Error(CL_INVALID_PROPERTY, "Context property {:#x} = {:#x} is not supported.", key,
                    value);
    }
  });
  if (eglDisplay != nullptr && glxDisplay != nullptr) {
    throw Error(CL_INVALID_OPERATION, "The properties have both an EGL and a GLX display.");
  }
  if (glContext == nullptr && eglDisplay == nullptr && glxDisplay == nullptr) return;
  if (glContext == nullptr || (eglDisplay == nullptr && glxDisplay == nullptr)) {
    throw Error(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
                "Sharing with OpenGL needs both a context and a display.");
  }
  gl = std::make_shared<GlContext>(eglDisplay != nullptr ? eglBinding(eglDisplay, glContext)
                                                         : glxBinding(glxDisplay, glContext));
}

}  // namespace cuttle::icd

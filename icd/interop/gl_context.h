#pragma once

#include <GL/glcorearb.h>

#include "core/platform.h"
#include "interop/window_system.h"

// clang-format off
#define CUTTLE_GL_SYMBOLS(X) \
  X(glFinish, FINISH) X(glGetString, GETSTRING) X(glGetError, GETERROR) X(glGetIntegerv, GETINTEGERV) \
  X(glIsSync, ISSYNC) X(glClientWaitSync, CLIENTWAITSYNC) \
  X(glIsBuffer, ISBUFFER) X(glBindBuffer, BINDBUFFER) \
  X(glGetBufferParameteri64v, GETBUFFERPARAMETERI64V) \
  X(glIsTexture, ISTEXTURE) X(glBindTexture, BINDTEXTURE) \
  X(glGetTexParameteriv, GETTEXPARAMETERIV) X(glGetTexLevelParameteriv, GETTEXLEVELPARAMETERIV) \
  X(glIsRenderbuffer, ISRENDERBUFFER) X(glBindRenderbuffer, BINDRENDERBUFFER) \
  X(glGetRenderbufferParameteriv, GETRENDERBUFFERPARAMETERIV) \
  X(glGenBuffers, GENBUFFERS) X(glDeleteBuffers, DELETEBUFFERS) X(glBufferData, BUFFERDATA) \
  X(glPixelStorei, PIXELSTOREI) X(glGetTexImage, GETTEXIMAGE) X(glTexSubImage1D, TEXSUBIMAGE1D) \
  X(glTexSubImage2D, TEXSUBIMAGE2D) X(glTexSubImage3D, TEXSUBIMAGE3D)
// clang-format on

namespace cuttle::icd {

struct GlFunctions {
#define CUTTLE_DECLARE(name, capitals) PFNGL##capitals##PROC name = nullptr;
  CUTTLE_GL_SYMBOLS(CUTTLE_DECLARE)
#undef CUTTLE_DECLARE
};

// The OpenGL context that an OpenCL context shares with.
class GlContext {
 public:
  // Throws CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR unless one of Cuttle's devices draws it.
  explicit GlContext(std::unique_ptr<WindowSystemBinding> binding);

  // CUDA needs the OpenGL context to be current, and OpenCL does not. So on a thread where it is
  // not, this makes a sibling current for a scope.
  class Current {
   public:
    explicit Current(GlContext& context);
    ~Current();
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;

   private:
    GlContext& context_;
    std::unique_lock<std::recursive_mutex> sibling_;
    std::function<void()> restore_;
  };

  [[nodiscard]] Device& device() const { return *device_; }
  [[nodiscard]] const GlFunctions& functions() const { return gl_; }

  // Waits for the commands of whichever context is current on this thread.
  void finishThreadsCommands() const;
  // Throws CL_INVALID_GL_OBJECT unless it is a sync object.
  void waitFor(GLsync fence);

 private:
  std::unique_ptr<WindowSystemBinding> binding_;
  GlFunctions gl_;
  Device* device_ = nullptr;
  std::recursive_mutex siblingMutex_;
  bool isSiblingBound_ = false;
};

}  // namespace cuttle::icd

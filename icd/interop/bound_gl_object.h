#pragma once

#include "interop/gl_context.h"

namespace cuttle::icd {

// Binds an object for a scope, and leaves the application's binding as it was.
class BoundGlObject {
 public:
  BoundGlObject(const GlFunctions& gl, const char* kind, GLboolean (*exists)(GLuint),
                void (*bind)(GLenum, GLuint), GLenum target, GLenum binding, GLuint name)
      : bind_(bind), target_(target) {
    if (exists(name) == GL_FALSE) {
      throw Error(CL_INVALID_GL_OBJECT, "OpenGL has no {} {}.", kind, name);
    }
    GLint bound = 0;
    gl.glGetIntegerv(binding, &previous_);
    bind(target, name);
    gl.glGetIntegerv(binding, &bound);
    if (static_cast<GLuint>(bound) == name) return;
    gl.glGetError();  // The failure was not the application's.
    throw Error(CL_INVALID_GL_OBJECT, "OpenGL's {} {} is not of target {:#x}.", kind, name, target);
  }
  ~BoundGlObject() { bind_(target_, previous_); }
  BoundGlObject(const BoundGlObject&) = delete;
  BoundGlObject& operator=(const BoundGlObject&) = delete;

 private:
  void (*bind_)(GLenum, GLuint);
  GLenum target_;
  GLint previous_ = 0;
};

}  // namespace cuttle::icd

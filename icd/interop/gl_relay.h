#pragma once

#include "interop/gl_context.h"
#include "interop/gl_formats.h"

namespace cuttle::icd {

// A pixel buffer that stands between CUDA and a texture that CUDA does not share, such as a 1D one.
// All of its functions need the OpenGL context to be current, and leave its state as it was.
class GlRelay {
 public:
  struct Texture {
    GLuint name = 0;
    GLenum target = 0;
    GLenum binding = 0;
    GLenum imageTarget = 0;  // The target, or the face of a cube map.
    GLint level = 0;
  };

  GlRelay(const GlFunctions& gl, const Texture& texture, const ImageDescription& image);
  ~GlRelay();
  GlRelay(const GlRelay&) = delete;
  GlRelay& operator=(const GlRelay&) = delete;

  [[nodiscard]] GLuint buffer() const { return buffer_; }
  void readTexture() const;
  void writeTexture() const;
  // For when the context is gone, and the buffer with it.
  void abandon() { buffer_ = 0; }

 private:
  const GlFunctions& gl_;
  Texture texture_;
  Size3 size_;
  GlPixelFormat format_;
  GLuint buffer_ = 0;
};

}  // namespace cuttle::icd

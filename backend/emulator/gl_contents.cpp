#include "gl_contents.h"

#define GL_GLEXT_PROTOTYPES
#include <GL/glcorearb.h>
#include <dlfcn.h>

#include <bit>
#include <climits>

#define CUTTLE_GL(name) reinterpret_cast<decltype(&name)>(dlsym(glLibrary(), #name))

namespace cuttle::emulator {
namespace {

// Its functions reach the current context of EGL and of GLX alike.
void* glLibrary() {
  static void* const library = dlopen("libOpenGL.so.0", RTLD_LAZY | RTLD_LOCAL);
  return library;
}

// For a scope, pixels are packed and in host memory, whatever the application has set.
class PlainPixelStore {
 public:
  PlainPixelStore() {
    for (const GLenum key : {GL_PACK_ALIGNMENT, GL_UNPACK_ALIGNMENT}) replace(key, 1);
    for (const GLenum key :
         {GL_PACK_ROW_LENGTH, GL_PACK_IMAGE_HEIGHT, GL_PACK_SKIP_PIXELS, GL_PACK_SKIP_ROWS,
          GL_PACK_SKIP_IMAGES, GL_UNPACK_ROW_LENGTH, GL_UNPACK_IMAGE_HEIGHT, GL_UNPACK_SKIP_PIXELS,
          GL_UNPACK_SKIP_ROWS, GL_UNPACK_SKIP_IMAGES, GL_PIXEL_PACK_BUFFER_BINDING,
          GL_PIXEL_UNPACK_BUFFER_BINDING}) {
      replace(key, 0);
    }
  }
  ~PlainPixelStore() {
    for (const auto& [key, value] : saved_) set(key, value);
  }
  PlainPixelStore(const PlainPixelStore&) = delete;
  PlainPixelStore& operator=(const PlainPixelStore&) = delete;

 private:
  static void set(GLenum key, GLint value) {
    if (key == GL_PIXEL_PACK_BUFFER_BINDING) {
      CUTTLE_GL(glBindBuffer)(GL_PIXEL_PACK_BUFFER, value);
    } else if (key == GL_PIXEL_UNPACK_BUFFER_BINDING) {
      CUTTLE_GL(glBindBuffer)(GL_PIXEL_UNPACK_BUFFER, value);
    } else {
      CUTTLE_GL(glPixelStorei)(key, value);
    }
  }
  void replace(GLenum key, GLint value) {
    CUTTLE_GL(glGetIntegerv)(key, &saved_[key]);
    set(key, value);
  }

  std::map<GLenum, GLint> saved_;
};

struct GlLayout {
  GLint width = 0;
  GLint height = 0;
  GLint depth = 1;
  GLint internalFormat = 0;
  GLenum format = 0;
  GLenum type = 0;
  CUarray_format channelFormat = CU_AD_FORMAT_UNSIGNED_INT8;
  unsigned channels = 0;
};

void completeFormat(GlLayout& layout) {
  const auto ask = [&](GLenum key) {
    GLint value = 0;
    CUTTLE_GL(glGetInternalformativ)(GL_TEXTURE_2D, layout.internalFormat, key, 1, &value);
    return static_cast<unsigned>(value);
  };
  const GLenum kind = ask(GL_INTERNALFORMAT_RED_TYPE);
  const unsigned bits = ask(GL_INTERNALFORMAT_RED_SIZE);
  requireValue((bits == 8 || bits == 16 || bits == 32) && kind != GL_SIGNED_NORMALIZED &&
                   layout.internalFormat != GL_SRGB8_ALPHA8,
               "The format is not one that CUDA's documentation lists.");
  const bool isInteger = kind == GL_INT || kind == GL_UNSIGNED_INT;
  const bool isSigned = kind == GL_INT;
  if (ask(GL_INTERNALFORMAT_BLUE_SIZE) != 0) {
    std::tie(layout.channels, layout.format) = std::pair(4, isInteger ? GL_RGBA_INTEGER : GL_RGBA);
  } else if (ask(GL_INTERNALFORMAT_GREEN_SIZE) != 0) {
    std::tie(layout.channels, layout.format) = std::pair(2, isInteger ? GL_RG_INTEGER : GL_RG);
  } else {
    std::tie(layout.channels, layout.format) = std::pair(1, isInteger ? GL_RED_INTEGER : GL_RED);
  }
  if (kind == GL_FLOAT) {
    layout.type = bits == 16 ? GL_HALF_FLOAT : GL_FLOAT;
    layout.channelFormat = bits == 16 ? CU_AD_FORMAT_HALF : CU_AD_FORMAT_FLOAT;
    return;
  }
  // Both APIs number their integer types in order of size.
  const int step = std::countr_zero(bits / 8);
  layout.type = (isSigned ? GL_BYTE : GL_UNSIGNED_BYTE) + 2 * step;
  layout.channelFormat = static_cast<CUarray_format>(
      (isSigned ? CU_AD_FORMAT_SIGNED_INT8 : CU_AD_FORMAT_UNSIGNED_INT8) + step);
}

GlLayout glLayoutOf(const GlImage& image) {
  GlLayout layout;
  if (image.target == GL_RENDERBUFFER) {
    requireValue(CUTTLE_GL(glIsRenderbuffer)(image.name) != 0, "It is not a renderbuffer.");
    const auto ask = CUTTLE_GL(glGetNamedRenderbufferParameteriv);
    ask(image.name, GL_RENDERBUFFER_WIDTH, &layout.width);
    ask(image.name, GL_RENDERBUFFER_HEIGHT, &layout.height);
    ask(image.name, GL_RENDERBUFFER_INTERNAL_FORMAT, &layout.internalFormat);
  } else {
    requireValue(CUTTLE_GL(glIsTexture)(image.name) != 0, "It is not a texture.");
    const auto ask = CUTTLE_GL(glGetTextureLevelParameteriv);
    ask(image.name, image.level, GL_TEXTURE_WIDTH, &layout.width);
    ask(image.name, image.level, GL_TEXTURE_HEIGHT, &layout.height);
    ask(image.name, image.level, GL_TEXTURE_DEPTH, &layout.depth);
    ask(image.name, image.level, GL_TEXTURE_INTERNAL_FORMAT, &layout.internalFormat);
  }
  requireValue(layout.width > 0, "There is no such level.");
  completeFormat(layout);
  return layout;
}

// A renderbuffer's pixels are reached through a texture.
template <typename Use>
void throughTexture(const GlImage& renderbuffer, bool writes, Use use) {
  const GlLayout layout = glLayoutOf(renderbuffer);
  GlImage texture{.target = GL_TEXTURE_2D};
  const auto copy = [&](const GlImage& from, const GlImage& to) {
    CUTTLE_GL(glCopyImageSubData)(from.name, from.target, 0, 0, 0, 0, to.name, to.target, 0, 0, 0,
                                  0, layout.width, layout.height, 1);
  };
  // Not glTextureStorage2D, which refuses the unsized formats that a renderbuffer may have.
  const PlainPixelStore plain;
  GLint bound = 0;
  CUTTLE_GL(glGetIntegerv)(GL_TEXTURE_BINDING_2D, &bound);
  CUTTLE_GL(glGenTextures)(1, &texture.name);
  CUTTLE_GL(glBindTexture)(GL_TEXTURE_2D, texture.name);
  CUTTLE_GL(glTexImage2D)(GL_TEXTURE_2D, 0, layout.internalFormat, layout.width, layout.height, 0,
                          layout.format, layout.type, nullptr);
  CUTTLE_GL(glTexParameteri)(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  CUTTLE_GL(glTexParameteri)(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  CUTTLE_GL(glBindTexture)(GL_TEXTURE_2D, bound);
  if (!writes) copy(renderbuffer, texture);
  use(texture);
  if (writes) copy(texture, renderbuffer);
  CUTTLE_GL(glDeleteTextures)(1, &texture.name);
}

}  // namespace

bool hasGlContext() {
  return glLibrary() != nullptr && CUTTLE_GL(glGetString)(GL_VERSION) != nullptr;
}

std::size_t glBufferBytes(unsigned name) {
  requireValue(CUTTLE_GL(glIsBuffer)(name) != 0, "It is not a buffer.");
  GLint64 bytes = 0;
  CUTTLE_GL(glGetNamedBufferParameteri64v)(name, GL_BUFFER_SIZE, &bytes);
  requireValue(bytes > 0, "The buffer has no data store.");
  return bytes;
}

void readGlBuffer(unsigned name, std::byte* to) {
  CUTTLE_GL(glGetNamedBufferSubData)(name, 0, glBufferBytes(name), to);
}

void writeGlBuffer(unsigned name, const std::byte* from) {
  // A copy is allowed where glBufferStorage forbids a write.
  const std::size_t bytes = glBufferBytes(name);
  GLuint source = 0;
  CUTTLE_GL(glCreateBuffers)(1, &source);
  CUTTLE_GL(glNamedBufferData)(source, bytes, from, GL_STREAM_COPY);
  CUTTLE_GL(glCopyNamedBufferSubData)(source, name, 0, 0, bytes);
  CUTTLE_GL(glDeleteBuffers)(1, &source);
}

CUDA_ARRAY3D_DESCRIPTOR GlImage::shape() const {
  requireValue(target != GL_TEXTURE_1D && target != GL_TEXTURE_1D_ARRAY,
               "CUDA does not share 1D textures.");
  const bool isLayered = target == GL_TEXTURE_2D_ARRAY;
  const GlLayout layout = glLayoutOf(*this);
  CUDA_ARRAY3D_DESCRIPTOR shape{.Format = layout.channelFormat, .NumChannels = layout.channels};
  shape.Width = layout.width;
  shape.Height = layout.height;
  if (isLayered || target == GL_TEXTURE_3D) shape.Depth = layout.depth;
  if (isLayered) shape.Flags = CUDA_ARRAY3D_LAYERED;
  return shape;
}

void GlImage::read(std::byte* to) const {
  if (target == GL_RENDERBUFFER) {
    throughTexture(*this, false, [&](const GlImage& texture) { texture.read(to); });
    return;
  }
  const GlLayout layout = glLayoutOf(*this);
  const PlainPixelStore plain;
  CUTTLE_GL(glGetTextureSubImage)(name, level, 0, 0, face, layout.width, layout.height,
                                  layout.depth, layout.format, layout.type, INT_MAX, to);
}

void GlImage::write(const std::byte* from) const {
  if (target == GL_RENDERBUFFER) {
    throughTexture(*this, true, [&](const GlImage& texture) { texture.write(from); });
    return;
  }
  const GlLayout layout = glLayoutOf(*this);
  const PlainPixelStore plain;
  if (target == GL_TEXTURE_3D || target == GL_TEXTURE_2D_ARRAY || target == GL_TEXTURE_CUBE_MAP) {
    CUTTLE_GL(glTextureSubImage3D)(name, level, 0, 0, face, layout.width, layout.height,
                                   layout.depth, layout.format, layout.type, from);
  } else {
    CUTTLE_GL(glTextureSubImage2D)(name, level, 0, 0, layout.width, layout.height, layout.format,
                                   layout.type, from);
  }
}

}  // namespace cuttle::emulator

#undef CUTTLE_GL

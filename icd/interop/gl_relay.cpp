#include "interop/gl_relay.h"

#include "interop/bound_gl_object.h"

namespace cuttle::icd {
namespace {

struct TransferDirection {
  GLenum buffer;
  GLenum binding;
  std::array<GLenum, 7> settings;  // The alignment, then those that are off at 0.
};

constexpr TransferDirection kPacking{
    GL_PIXEL_PACK_BUFFER,
    GL_PIXEL_PACK_BUFFER_BINDING,
    {GL_PACK_ALIGNMENT, GL_PACK_ROW_LENGTH, GL_PACK_IMAGE_HEIGHT, GL_PACK_SKIP_PIXELS,
     GL_PACK_SKIP_ROWS, GL_PACK_SKIP_IMAGES, GL_PACK_SWAP_BYTES}};
constexpr TransferDirection kUnpacking{
    GL_PIXEL_UNPACK_BUFFER,
    GL_PIXEL_UNPACK_BUFFER_BINDING,
    {GL_UNPACK_ALIGNMENT, GL_UNPACK_ROW_LENGTH, GL_UNPACK_IMAGE_HEIGHT, GL_UNPACK_SKIP_PIXELS,
     GL_UNPACK_SKIP_ROWS, GL_UNPACK_SKIP_IMAGES, GL_UNPACK_SWAP_BYTES}};

// For a scope, pixel transfers use a buffer, with packed rows.
class PackedTransfer {
 public:
  PackedTransfer(const GlFunctions& gl, const TransferDirection& direction, GLuint buffer)
      : gl_(gl), direction_(direction) {
    gl.glGetIntegerv(direction.binding, &savedBuffer_);
    gl.glBindBuffer(direction.buffer, buffer);
    for (std::size_t index = 0; index < saved_.size(); ++index) {
      gl.glGetIntegerv(direction.settings[index], &saved_[index]);
      gl.glPixelStorei(direction.settings[index], index == 0 ? 1 : 0);
    }
  }
  ~PackedTransfer() {
    gl_.glBindBuffer(direction_.buffer, savedBuffer_);
    for (std::size_t index = 0; index < saved_.size(); ++index) {
      gl_.glPixelStorei(direction_.settings[index], saved_[index]);
    }
  }
  PackedTransfer(const PackedTransfer&) = delete;
  PackedTransfer& operator=(const PackedTransfer&) = delete;

 private:
  const GlFunctions& gl_;
  const TransferDirection& direction_;
  GLint savedBuffer_ = 0;
  std::array<GLint, kPacking.settings.size()> saved_{};
};

BoundGlObject bindRelayed(const GlFunctions& gl, const GlRelay::Texture& texture) {
  return {gl,          "texture", gl.glIsTexture, gl.glBindTexture, texture.target, texture.binding,
          texture.name};
}

}  // namespace

GlRelay::GlRelay(const GlFunctions& gl, const Texture& texture, const ImageDescription& image)
    : gl_(gl), texture_(texture), size_(image.size), format_(glPixelFormatOf(image.format)) {
  const auto* version = reinterpret_cast<const char*>(gl.glGetString(GL_VERSION));
  if (version != nullptr && std::string_view(version).starts_with("OpenGL ES")) {
    throw Error(CL_INVALID_OPERATION,
                "CUDA does not share texture {}, and OpenGL ES has no way to copy it out.",
                texture.name);
  }
  gl.glGenBuffers(1, &buffer_);
  const PackedTransfer transfer(gl, kPacking, buffer_);
  gl.glBufferData(kPacking.buffer, image.pixelBytes * size_[0] * size_[1] * size_[2], nullptr,
                  GL_DYNAMIC_COPY);
}

GlRelay::~GlRelay() {
  if (buffer_ != 0) gl_.glDeleteBuffers(1, &buffer_);
}

void GlRelay::readTexture() const {
  const BoundGlObject bound = bindRelayed(gl_, texture_);
  const PackedTransfer transfer(gl_, kPacking, buffer_);
  gl_.glGetTexImage(texture_.imageTarget, texture_.level, format_.channels, format_.type, nullptr);
}

void GlRelay::writeTexture() const {
  const BoundGlObject bound = bindRelayed(gl_, texture_);
  const PackedTransfer transfer(gl_, kUnpacking, buffer_);
  const GLenum target = texture_.imageTarget;
  const GLint level = texture_.level;
  const auto [width, height, depth] = size_;
  const auto [channels, type] = format_;
  if (target == GL_TEXTURE_1D) {
    gl_.glTexSubImage1D(target, level, 0, width, channels, type, nullptr);
  } else if (target == GL_TEXTURE_3D || target == GL_TEXTURE_2D_ARRAY) {
    gl_.glTexSubImage3D(target, level, 0, 0, 0, width, height, depth, channels, type, nullptr);
  } else {
    // The layers of a 1D array are OpenGL's rows.
    gl_.glTexSubImage2D(target, level, 0, 0, width, height * depth, channels, type, nullptr);
  }
}

}  // namespace cuttle::icd

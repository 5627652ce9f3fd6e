#include "interop/gl_objects.h"

#include <cuttle/host.h>

#include "interop/bound_gl_object.h"
#include "interop/gl_formats.h"
#include "interop/gl_loan.h"

namespace cuttle::icd {
namespace {

constexpr GLint kMostGlLevels = 16;

struct TextureTarget {
  GLenum target;
  GLenum binding;
  cl_mem_object_type imageType;
  cl_gl_object_type objectType;
};

constexpr TextureTarget kTextureTargets[] = {
    {GL_TEXTURE_1D, GL_TEXTURE_BINDING_1D, CL_MEM_OBJECT_IMAGE1D, CL_GL_OBJECT_TEXTURE1D},
    {GL_TEXTURE_1D_ARRAY, GL_TEXTURE_BINDING_1D_ARRAY, CL_MEM_OBJECT_IMAGE1D_ARRAY,
     CL_GL_OBJECT_TEXTURE1D_ARRAY},
    {GL_TEXTURE_BUFFER, GL_TEXTURE_BINDING_BUFFER, CL_MEM_OBJECT_IMAGE1D_BUFFER,
     CL_GL_OBJECT_TEXTURE_BUFFER},
    {GL_TEXTURE_2D, GL_TEXTURE_BINDING_2D, CL_MEM_OBJECT_IMAGE2D, CL_GL_OBJECT_TEXTURE2D},
    {GL_TEXTURE_RECTANGLE, GL_TEXTURE_BINDING_RECTANGLE, CL_MEM_OBJECT_IMAGE2D,
     CL_GL_OBJECT_TEXTURE2D},
    {GL_TEXTURE_CUBE_MAP, GL_TEXTURE_BINDING_CUBE_MAP, CL_MEM_OBJECT_IMAGE2D,
     CL_GL_OBJECT_TEXTURE2D},
    {GL_TEXTURE_2D_ARRAY, GL_TEXTURE_BINDING_2D_ARRAY, CL_MEM_OBJECT_IMAGE2D_ARRAY,
     CL_GL_OBJECT_TEXTURE2D_ARRAY},
    {GL_TEXTURE_3D, GL_TEXTURE_BINDING_3D, CL_MEM_OBJECT_IMAGE3D, CL_GL_OBJECT_TEXTURE3D},
};

bool isCubeFace(GLenum target) {
  return target >= GL_TEXTURE_CUBE_MAP_POSITIVE_X && target <= GL_TEXTURE_CUBE_MAP_NEGATIVE_Z;
}

const TextureTarget& findTextureTarget(GLenum target) {
  const auto* found = std::ranges::find(
      kTextureTargets, isCubeFace(target) ? GL_TEXTURE_CUBE_MAP : target, &TextureTarget::target);
  if (found == std::end(kTextureTargets) || target == GL_TEXTURE_CUBE_MAP) {
    throw Error(CL_INVALID_VALUE, "{:#x} is not a texture target that OpenCL shares.", target);
  }
  return *found;
}

// `borrow` makes the loan, given the image's description.
template <typename Borrow>
Ref<Image> borrowGlImage(Context& context, cl_mem_flags flags, GLenum format,
                         const cl_image_desc& descriptor, Borrow borrow) {
  const auto lend = [&](const ImageDescription& description) {
    const std::shared_ptr<GlLoan> loan = borrow(description);
    return BorrowedImage{loan->resource().image(), loan};
  };
  return Image::create(context, flags, imageFormatOfGl(format), descriptor, nullptr, {}, lend);
}

// A level of a texture, while that is bound.
struct TextureLevel {
  const GlFunctions& gl;
  GLenum target;
  GLint level;

  std::size_t operator[](GLenum key) const {
    GLint value = 0;
    gl.glGetTexLevelParameteriv(target, level, key, &value);
    return static_cast<GLuint>(value);
  }
};

Ref<Image> shareBufferTexture(Context& context, cl_mem_flags flags, const TextureLevel& texture) {
  const Ref<Buffer> whole =
      shareGlBuffer(context, flags, texture[GL_TEXTURE_BUFFER_DATA_STORE_BINDING]);
  const std::size_t offset = texture[GL_TEXTURE_BUFFER_OFFSET];
  if (offset % kBaseAlignmentBytes != 0) {
    throw Error(CL_INVALID_GL_OBJECT,
                "The texture starts at byte {} of its buffer, and CUDA needs a multiple of {}.",
                offset, kBaseAlignmentBytes);
  }
  const Ref<Buffer> part =
      offset == 0 ? whole : whole->createSubBuffer(0, {offset, whole->size() - offset});
  cl_image_desc descriptor{CL_MEM_OBJECT_IMAGE1D_BUFFER, texture[GL_TEXTURE_WIDTH]};
  descriptor.mem_object = part->handle();
  return Image::create(context, flags, imageFormatOfGl(texture[GL_TEXTURE_INTERNAL_FORMAT]),
                       descriptor, nullptr, {});
}

Ref<Image> shareTextureLevel(Context& context, cl_mem_flags flags, const TextureTarget& kind,
                             const TextureLevel& texture, GLuint name) {
  GLint base = 0;
  texture.gl.glGetTexParameteriv(kind.target, GL_TEXTURE_BASE_LEVEL, &base);
  if (texture.level < base || texture[GL_TEXTURE_WIDTH] == 0) {
    throw Error(texture.level == base ? CL_INVALID_GL_OBJECT : CL_INVALID_MIP_LEVEL,
                "Texture {} has no level {}.", name, texture.level);
  }
  const std::size_t height = texture[GL_TEXTURE_HEIGHT];
  const std::size_t depth = texture[GL_TEXTURE_DEPTH];
  const cl_image_desc descriptor{kind.imageType, texture[GL_TEXTURE_WIDTH], height, depth,
                                 kind.target == GL_TEXTURE_1D_ARRAY ? height : depth};
  const GlObject object{
      .name = name,
      .target = kind.target,
      .face = isCubeFace(texture.target) ? texture.target - GL_TEXTURE_CUBE_MAP_POSITIVE_X : 0,
      .level = static_cast<GLuint>(texture.level)};
  // Through CUDA's array for one of several levels, kernels reach only the first layer.
  const bool hasLevelsOfLayers =
      kind.target == GL_TEXTURE_2D_ARRAY &&
      (texture.level > 0 || TextureLevel{texture.gl, texture.target, 1}[GL_TEXTURE_WIDTH] != 0);
  const auto borrow = [&](const ImageDescription& description) {
    try {
      if (!hasLevelsOfLayers) return std::make_shared<GlLoan>(context.gl, object, description);
    } catch (const Error& refusal) {
      log(std::format("Texture {} will be copied. {}", name, refusal.what()));
    }
    const GlRelay::Texture relayed{name, kind.target, kind.binding, texture.target, texture.level};
    return std::make_shared<GlLoan>(context.gl, relayed, description);
  };
  return borrowGlImage(context, flags, texture[GL_TEXTURE_INTERNAL_FORMAT], descriptor, borrow);
}

}  // namespace

cl_mem_object_type imageTypeOfGlTarget(cl_GLenum target) {
  return findTextureTarget(target).imageType;
}

Ref<Buffer> shareGlBuffer(Context& context, cl_mem_flags flags, cl_GLuint name) {
  const GlFunctions& gl = context.gl->functions();
  const BoundGlObject bound(gl, "buffer", gl.glIsBuffer, gl.glBindBuffer, GL_COPY_READ_BUFFER,
                            GL_COPY_READ_BUFFER_BINDING, name);
  GLint64 size = 0;
  gl.glGetBufferParameteri64v(GL_COPY_READ_BUFFER, GL_BUFFER_SIZE, &size);
  if (size == 0) throw Error(CL_INVALID_GL_OBJECT, "OpenGL's buffer {} has no data store.", name);
  const auto loan = std::make_shared<GlLoan>(context.gl, GlObject{name}, ImageDescription{});
  Ref<Buffer> buffer = Buffer::borrow(context, flags, loan->resource().memory(),
                                      {0, static_cast<std::size_t>(size)}, loan);
  buffer->glOrigin = {CL_GL_OBJECT_BUFFER, name};
  return buffer;
}

Ref<Image> shareGlRenderbuffer(Context& context, cl_mem_flags flags, cl_GLuint name) {
  const GlFunctions& gl = context.gl->functions();
  const BoundGlObject bound(gl, "renderbuffer", gl.glIsRenderbuffer, gl.glBindRenderbuffer,
                            GL_RENDERBUFFER, GL_RENDERBUFFER_BINDING, name);
  const auto ask = [&](GLenum key) {
    GLint value = 0;
    gl.glGetRenderbufferParameteriv(GL_RENDERBUFFER, key, &value);
    return static_cast<GLuint>(value);
  };
  const cl_image_desc descriptor{CL_MEM_OBJECT_IMAGE2D, ask(GL_RENDERBUFFER_WIDTH),
                                 ask(GL_RENDERBUFFER_HEIGHT)};
  if (descriptor.image_width == 0 || descriptor.image_height == 0) {
    throw Error(CL_INVALID_GL_OBJECT, "Renderbuffer {} has no storage.", name);
  }
  if (ask(GL_RENDERBUFFER_SAMPLES) != 0) {
    throw Error(CL_INVALID_OPERATION, "Renderbuffer {} is multisampled.", name);
  }
  const auto borrow = [&](const ImageDescription& description) {
    return std::make_shared<GlLoan>(context.gl, GlObject{name, GL_RENDERBUFFER}, description);
  };
  Ref<Image> image =
      borrowGlImage(context, flags, ask(GL_RENDERBUFFER_INTERNAL_FORMAT), descriptor, borrow);
  image->glOrigin = {CL_GL_OBJECT_RENDERBUFFER, name};
  return image;
}

Ref<Image> shareGlTexture(Context& context, cl_mem_flags flags, cl_GLenum target, cl_GLint level,
                          cl_GLuint name) {
  const TextureTarget& kind = findTextureTarget(target);
  const bool hasLevels = target != GL_TEXTURE_BUFFER && target != GL_TEXTURE_RECTANGLE;
  if (level < 0 || level >= (hasLevels ? kMostGlLevels : 1)) {
    throw Error(CL_INVALID_MIP_LEVEL, "Texture {} has no level {}.", name, level);
  }
  const GlFunctions& gl = context.gl->functions();
  const BoundGlObject bound(gl, "texture", gl.glIsTexture, gl.glBindTexture, kind.target,
                            kind.binding, name);
  const TextureLevel texture{gl, target, level};
  Ref<Image> image = target == GL_TEXTURE_BUFFER
                         ? shareBufferTexture(context, flags, texture)
                         : shareTextureLevel(context, flags, kind, texture, name);
  image->glOrigin = {kind.objectType, name, target, level};
  return image;
}

}  // namespace cuttle::icd

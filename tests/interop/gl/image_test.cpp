#include "interop/gl/gl_test.h"

namespace cuttle::test {
namespace {

// Triples each pixel of an image of any type, by way of a buffer.
constexpr const char* kTripleSource = R"(
#define INDEX ((get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) + \
               get_global_id(0))
#define AT (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0).AXES
kernel void load(read_only TYPE image, global int* to) { to[INDEX] = read_imagei(image, AT).x; }
kernel void store(write_only TYPE image, global int* from) {
  write_imagei(image, AT, (int4)(3 * from[INDEX]));
})";

class GlImageTest : public GlTest {
 public:
  static GLuint glTexture(GLenum target, GLenum format, int levels, std::array<int, 3> size) {
    GLuint name = 0;
    glCreateTextures(target, 1, &name);
    if (target == GL_TEXTURE_1D) {
      glTextureStorage1D(name, levels, format, size[0]);
    } else if (size[2] == 1) {
      glTextureStorage2D(name, levels, format, size[0], size[1]);
    } else {
      glTextureStorage3D(name, levels, format, size[0], size[1], size[2]);
    }
    glTextureParameteri(name, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    glTextureParameteri(name, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    return name;
  }

  [[nodiscard]] Memory shareTexture(GLenum target, int level, GLuint name) const {
    return create<Memory>(clCreateFromGLTexture, context, CL_MEM_READ_WRITE, target, level, name);
  }

  // Twice, since each acquire may find the image in another place.
  void tripleTwice(const Memory& image, const std::string& type, const std::string& axes,
                   std::array<std::size_t, 3> size) const {
    const Program program = build(kTripleSource, "-DTYPE=" + type + " -DAXES=" + axes);
    const auto between = zeros<int>(size[0] * size[1] * size[2]);
    for (int round = 0; round < 2; ++round) {
      acquire(image);
      launch(kernel(program, "load"), {size[0], size[1], size[2]}, image, between);
      launch(kernel(program, "store"), {size[0], size[1], size[2]}, image, between);
      release(image);
    }
  }

  static std::vector<int> ninefold(std::size_t count) {
    std::vector<int> values = countingUp(count);
    for (int& value : values) value *= 9;
    return values;
  }
};

TEST_F(GlImageTest, KernelsReadAndWriteEveryKindOfTexture) {
  struct Case {
    GLenum target;
    int level;
    std::array<int, 3> whole;
    std::array<std::size_t, 3> size;
    const char* type;
    const char* axes;
  };
  constexpr GLenum kFace = GL_TEXTURE_CUBE_MAP_NEGATIVE_Y;
  for (const auto& [target, level, whole, size, type, axes] : std::initializer_list<Case>{
           {GL_TEXTURE_1D, 0, {9, 1, 1}, {9, 1, 1}, "image1d_t", "x"},
           {GL_TEXTURE_1D_ARRAY, 1, {10, 3, 1}, {5, 3, 1}, "image1d_array_t", "xy"},
           {GL_TEXTURE_2D, 0, {7, 5, 1}, {7, 5, 1}, "image2d_t", "xy"},
           {GL_TEXTURE_2D, 2, {16, 8, 1}, {4, 2, 1}, "image2d_t", "xy"},
           {GL_TEXTURE_RECTANGLE, 0, {7, 5, 1}, {7, 5, 1}, "image2d_t", "xy"},
           {kFace, 0, {4, 4, 1}, {4, 4, 1}, "image2d_t", "xy"},
           {GL_TEXTURE_2D_ARRAY, 0, {5, 3, 3}, {5, 3, 3}, "image2d_array_t", "xyzw"},
           {GL_TEXTURE_2D_ARRAY, 1, {10, 6, 3}, {5, 3, 3}, "image2d_array_t", "xyzw"},
           {GL_TEXTURE_3D, 1, {10, 6, 8}, {5, 3, 4}, "image3d_t", "xyzw"},
           {kFace, 1, {8, 8, 1}, {4, 4, 1}, "image2d_t", "xy"},
           {GL_TEXTURE_3D, 0, {5, 3, 4}, {5, 3, 4}, "image3d_t", "xyzw"}}) {
    SCOPED_TRACE(::testing::Message() << std::hex << target << " level " << level);
    const bool isFace = target == kFace;
    const GLuint name = glTexture(isFace ? GL_TEXTURE_CUBE_MAP : target, GL_R32I, level + 1, whole);
    const int z = isFace ? kFace - GL_TEXTURE_CUBE_MAP_POSITIVE_X : 0;
    const auto [width, height, depth] = size;
    std::vector<int> pixels = countingUp(width * height * depth);
    if (target == GL_TEXTURE_1D) {
      glTextureSubImage1D(name, level, 0, width, GL_RED_INTEGER, GL_INT, pixels.data());
    } else if (isFace || depth > 1) {
      glTextureSubImage3D(name, level, 0, 0, z, width, height, depth, GL_RED_INTEGER, GL_INT,
                          pixels.data());
    } else {
      glTextureSubImage2D(name, level, 0, 0, width, height, GL_RED_INTEGER, GL_INT, pixels.data());
    }

    EXPECT_NO_THROW({
      const Memory image = shareTexture(target, level, name);
      EXPECT_EQ(query<cl_GLenum>(clGetGLTextureInfo, image, CL_GL_TEXTURE_TARGET), target);
      EXPECT_EQ(query<cl_GLint>(clGetGLTextureInfo, image, CL_GL_MIPMAP_LEVEL), level);
      tripleTwice(image, type, axes, size);
    }) << lastGlError;
    glGetTextureSubImage(name, level, 0, 0, z, width, height, depth, GL_RED_INTEGER, GL_INT,
                         pixels.size() * sizeof(int), pixels.data());
    EXPECT_EQ(pixels, ninefold(pixels.size()));
  }
}

TEST_F(GlImageTest, ACopiedTextureIgnoresAndKeepsThePixelStore) {
  const GLuint name = glTexture(GL_TEXTURE_1D_ARRAY, GL_R32I, 1, {3, 2, 1});
  std::vector<int> pixels = countingUp(6);
  glTextureSubImage2D(name, 0, 0, 0, 3, 2, GL_RED_INTEGER, GL_INT, pixels.data());
  const GLuint bound = glBuffer({1});
  glBindBuffer(GL_PIXEL_UNPACK_BUFFER, bound);
  glPixelStorei(GL_UNPACK_ROW_LENGTH, 100);
  tripleTwice(shareTexture(GL_TEXTURE_1D_ARRAY, 0, name), "image1d_array_t", "xy", {3, 2, 1});
  std::array<GLint, 2> state{};
  glGetIntegerv(GL_PIXEL_UNPACK_BUFFER_BINDING, &state[0]);
  glGetIntegerv(GL_UNPACK_ROW_LENGTH, &state[1]);
  EXPECT_THAT(state, ElementsAre(bound, 100));
  glGetTextureImage(name, 0, GL_RED_INTEGER, GL_INT, pixels.size() * sizeof(int), pixels.data());
  EXPECT_EQ(pixels, ninefold(6));
}

TEST_F(GlImageTest, ABufferTextureIsAnImageOverItsBuffer) {
  const GLuint store = glBuffer(countingUp(12));
  GLuint name = 0;
  glCreateTextures(GL_TEXTURE_BUFFER, 1, &name);
  glTextureBuffer(name, GL_R32I, store);
  tripleTwice(shareTexture(GL_TEXTURE_BUFFER, 0, name), "image1d_buffer_t", "x", {12, 1, 1});
  EXPECT_EQ(contents(store, 12), ninefold(12));
}

TEST_F(GlImageTest, ABufferTextureMustStartWhereCudaCanTexture) {
  const GLuint store = glBuffer(countingUp(256));
  GLuint name = 0;
  glCreateTextures(GL_TEXTURE_BUFFER, 1, &name);
  const auto statusAt = [&](GLintptr offset) {
    glTextureBufferRange(name, GL_R32I, store, offset, 64);
    return statusOf(clCreateFromGLTexture, context, 0, GL_TEXTURE_BUFFER, 0, name);
  };
  EXPECT_EQ(statusAt(512), CL_SUCCESS);
  EXPECT_EQ(statusAt(256), CL_INVALID_GL_OBJECT);
  EXPECT_THAT(lastGlError, HasSubstr("starts at byte 256 of its buffer"));
}

TEST_F(GlImageTest, KernelsSeeWhatWasRenderedIntoARenderbuffer) {
  GLuint name = 0;
  GLuint framebuffer = 0;
  glCreateRenderbuffers(1, &name);
  glNamedRenderbufferStorage(name, GL_R32I, 6, 2);
  glCreateFramebuffers(1, &framebuffer);
  glNamedFramebufferRenderbuffer(framebuffer, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, name);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
  glClearBufferiv(GL_COLOR, 0, std::array{5, 0, 0, 0}.data());
  tripleTwice(create<Memory>(clCreateFromGLRenderbuffer, context, 0, name), "image2d_t", "xy",
              {6, 2, 1});
  std::vector<int> pixels(12);
  glReadPixels(0, 0, 6, 2, GL_RED_INTEGER, GL_INT, pixels.data());
  EXPECT_THAT(pixels, Each(45));
}

TEST_F(GlImageTest, BothApisAgreeOnEachFormatsColors) {
  const Kernel load = kernel(R"(kernel void k(read_only image2d_t image, global float4* color) {
    *color = read_imagef(image, (int2)(1, 1));
  })");
  const Kernel store = kernel(R"(kernel void k(write_only image2d_t image) {
    write_imagef(image, (int2)(1, 1), (float4)(0.75f, 0.125f, 0, 0.5f));
  })");
  const auto near = [](std::vector<float> expected, std::size_t channels) {
    if (channels < 4) expected[3] = 1;
    std::fill(expected.begin() + std::min<std::size_t>(channels, 3), expected.end() - 1, 0);
    return ::testing::Pointwise(::testing::FloatNear(0.01F), expected);
  };
  const auto color = zeros<float>(4);
  for (const auto& [format, channels] :
       std::initializer_list<std::pair<GLenum, std::size_t>>{{GL_RGBA8, 4},
                                                             {GL_RGBA16, 4},
                                                             {GL_RGBA8_SNORM, 4},
                                                             {GL_RGBA16F, 4},
                                                             {GL_RGBA32F, 4},
                                                             {GL_SRGB8_ALPHA8, 4},
                                                             {GL_R8, 1},
                                                             {GL_R16_SNORM, 1},
                                                             {GL_RG16F, 2}}) {
    SCOPED_TRACE(::testing::Message() << std::hex << format);
    const GLuint name = glTexture(GL_TEXTURE_2D, format, 1, {3, 2, 1});
    std::vector pixel{0.25F, 0.5F, 1.0F, 0.75F};
    glTextureSubImage2D(name, 0, 1, 1, 1, 1, GL_RGBA, GL_FLOAT, pixel.data());
    const bool isSrgb = format == GL_SRGB8_ALPHA8;
    EXPECT_NO_THROW({
      const Memory image = shareTexture(GL_TEXTURE_2D, 0, name);
      acquire(image);
      launch(load, {1}, image, color);
      if (!isSrgb) launch(store, {1}, image);
      release(image);
    }) << lastGlError;
    EXPECT_THAT(read(color),
                near(isSrgb ? std::vector{0.051F, 0.214F, 1.0F, 0.75F} : pixel, channels));
    if (isSrgb) continue;
    glGetTextureSubImage(name, 0, 1, 1, 0, 1, 1, 1, GL_RGBA, GL_FLOAT, 16, pixel.data());
    EXPECT_THAT(pixel, near({0.75F, 0.125F, 0, 0.5F}, channels));
  }
}

TEST_F(GlImageTest, RefusesWhatItCannotShare) {
  const auto status = [&](GLenum target, int level, GLuint name) {
    return statusOf(clCreateFromGLTexture, context, 0, target, level, name);
  };
  const GLuint name = glTexture(GL_TEXTURE_2D, GL_RGBA8, 1, {4, 4, 1});
  EXPECT_EQ(status(GL_TEXTURE_2D_MULTISAMPLE, 0, name), CL_INVALID_VALUE);
  EXPECT_EQ(status(GL_TEXTURE_3D, 0, name), CL_INVALID_GL_OBJECT);
  EXPECT_EQ(status(GL_TEXTURE_2D, 0, 12345), CL_INVALID_GL_OBJECT);
  EXPECT_EQ(status(GL_TEXTURE_2D, 1, name), CL_INVALID_MIP_LEVEL);
  EXPECT_EQ(status(GL_TEXTURE_2D, -1, name), CL_INVALID_MIP_LEVEL);
  EXPECT_EQ(status(GL_TEXTURE_2D, 0, glTexture(GL_TEXTURE_2D, GL_RGB8, 1, {4, 4, 1})),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  GLuint sampled = 0;
  glCreateRenderbuffers(1, &sampled);
  EXPECT_EQ(statusOf(clCreateFromGLRenderbuffer, context, 0, sampled), CL_INVALID_GL_OBJECT);
  glNamedRenderbufferStorageMultisample(sampled, 4, GL_RGBA8, 4, 4);
  EXPECT_EQ(statusOf(clCreateFromGLRenderbuffer, context, 0, sampled), CL_INVALID_OPERATION);
}

}  // namespace
}  // namespace cuttle::test

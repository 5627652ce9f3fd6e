// A kernel draws a Julia set into an OpenGL pixel buffer. OpenGL renders that into a frame of twice
// the size, which is saved. Usage: cuttle-example-gl [FRAME.ppm]

#include <cstdio>
#include <fstream>

#include "headless_gl.h"

namespace {

constexpr int kWidth = 256;
constexpr int kHeight = 192;
constexpr int kZoom = 2;

constexpr const char* kSource = R"(
kernel void julia(global uchar4* pixels) {
  int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);
  float2 z = (float2)(2 * x - width, 2 * y - (int)get_global_size(1)) * 1.6f / width;
  int steps = 0;
  for (; steps < 255 && dot(z, z) < 4; ++steps)
    z = (float2)(z.x * z.x - z.y * z.y - 0.8f, 2 * z.x * z.y + 0.156f);
  pixels[y * width + x] = convert_uchar4_sat((int4)(steps, 2 * steps, 60 + 4 * steps, 255));
})";

GLuint framebufferOver(GLuint texture) {
  GLuint framebuffer = 0;
  glCreateFramebuffers(1, &framebuffer);
  glNamedFramebufferTexture(framebuffer, GL_COLOR_ATTACHMENT0, texture, 0);
  return framebuffer;
}

// Returns the frame's red, green and blue bytes.
std::vector<char> render(GLuint pixelBuffer) {
  std::array<GLuint, 2> textures{};
  glCreateTextures(GL_TEXTURE_2D, textures.size(), textures.data());
  const auto [picture, frame] = textures;
  glTextureStorage2D(picture, 1, GL_RGBA8, kWidth, kHeight);
  glTextureStorage2D(frame, 1, GL_RGBA8, kZoom * kWidth, kZoom * kHeight);
  glBindBuffer(GL_PIXEL_UNPACK_BUFFER, pixelBuffer);
  glTextureSubImage2D(picture, 0, 0, 0, kWidth, kHeight, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
  glBlitNamedFramebuffer(framebufferOver(picture), framebufferOver(frame), 0, 0, kWidth, kHeight, 0,
                         0, kZoom * kWidth, kZoom * kHeight, GL_COLOR_BUFFER_BIT, GL_LINEAR);
  std::vector<char> colors(3UZ * kZoom * kWidth * kZoom * kHeight);
  glGetTextureImage(frame, 0, GL_RGB, GL_UNSIGNED_BYTE, colors.size(), colors.data());
  if (glGetError() != GL_NO_ERROR) throw std::runtime_error("OpenGL did not render the frame.");
  return colors;
}

}  // namespace

int main(int argc, char** argv) try {
  const example::HeadlessGl gl;
  GLuint pixelBuffer = 0;
  glCreateBuffers(1, &pixelBuffer);
  glNamedBufferData(pixelBuffer, GLsizeiptr{4} * kWidth * kHeight, nullptr, GL_STREAM_DRAW);

  const example::Gpu gpu(gl.device(), gl.properties().data());
  const auto julia = gpu.kernel(kSource, "julia");
  const auto shared = example::create(clReleaseMemObject, clCreateFromGLBuffer, gpu.context(),
                                      CL_MEM_WRITE_ONLY, pixelBuffer);
  cl_mem pixels = shared.get();
  // With cl_khr_gl_event, these two order the APIs: no glFinish and no clFinish.
  example::check(clEnqueueAcquireGLObjects(gpu.queue(), 1, &pixels, 0, nullptr, nullptr));
  gpu.launch(julia.get(), {kWidth, kHeight}, nullptr, pixels);
  example::check(clEnqueueReleaseGLObjects(gpu.queue(), 1, &pixels, 0, nullptr, nullptr));
  const std::vector<char> colors = render(pixelBuffer);

  const std::string path = argc > 1 ? argv[1] : "frame.ppm";
  std::ofstream file(path, std::ios::binary);
  file << "P6 " << kZoom * kWidth << ' ' << kZoom * kHeight << " 255\n";
  if (!file.write(colors.data(), colors.size()).flush()) {
    throw std::runtime_error("Cannot write " + path);
  }
  std::printf("Saved %s, drawn on %s.\n", path.c_str(), gpu.name().c_str());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

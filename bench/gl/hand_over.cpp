// Times acquiring and releasing OpenGL objects, on whichever OpenCL driver comes first.
// Usage: cuttle-bench-gl [FRAMES-IN-A-SAMPLE]

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "headless_gl.h"

namespace {

using example::check;

constexpr int kWidth = 1920;
constexpr int kHeight = 1080;

constexpr const char* kSource = R"(
kernel void mark_buffer(global uint* to, uint value) { to[0] = value; }
kernel void mark_image(write_only image2d_t to, uint value) {
  write_imageui(to, (int2)0, (uint4)value);
})";

// The median of several samples, in microseconds a frame.
template <typename Frame>
double timeFrames(const example::Gpu& gpu, int frames, Frame frame) {
  std::array<double, 7> samples{};
  for (double& sample : samples) {
    const auto start = std::chrono::steady_clock::now();
    for (int index = 0; index < frames; ++index) frame();
    check(clFinish(gpu.queue()));
    glFinish();
    const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    sample = time.count() / frames;
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

template <typename ReadMark>
void timeObject(const example::Gpu& gpu, int frames, const char* name, cl_mem object,
                cl_kernel mark, ReadMark readMark) {
  cl_uint value = 0;
  const auto handOver = [&](bool launches) {
    check(clEnqueueAcquireGLObjects(gpu.queue(), 1, &object, 0, nullptr, nullptr));
    if (launches) gpu.launch(mark, {1}, nullptr, object, ++value);
    check(clEnqueueReleaseGLObjects(gpu.queue(), 1, &object, 0, nullptr, nullptr));
  };
  const auto report = [&](const char* work, auto frame) {
    std::printf("| %s | %s | %.1f µs |\n", name, work, timeFrames(gpu, frames, frame));
  };
  report("acquire, release", [&] { handOver(false); });
  report("acquire, kernel, release", [&] { handOver(true); });
  report("glFinish, acquire, kernel, release, clFinish", [&] {
    glFinish();
    handOver(true);
    check(clFinish(gpu.queue()));
  });
  if (readMark() != value) throw std::runtime_error("OpenGL does not see what the kernel wrote.");
}

}  // namespace

int main(int argc, char** argv) try {
  const int frames = argc > 1 ? std::stoi(argv[1]) : 100;
  if (frames < 1) throw std::runtime_error("A sample needs at least one frame.");
  const example::HeadlessGl gl;
  GLuint buffer = 0;
  GLuint texture = 0;
  glCreateBuffers(1, &buffer);
  glNamedBufferData(buffer, GLsizeiptr{4} * kWidth * kHeight, nullptr, GL_STREAM_DRAW);
  glCreateTextures(GL_TEXTURE_2D, 1, &texture);
  glTextureStorage2D(texture, 1, GL_R32UI, kWidth, kHeight);
  glTextureParameteri(texture, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
  glTextureParameteri(texture, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  glFinish();

  const example::Gpu gpu(gl.device(), gl.properties().data());
  const auto sharedBuffer = example::create(clReleaseMemObject, clCreateFromGLBuffer, gpu.context(),
                                            CL_MEM_READ_WRITE, buffer);
  const auto sharedTexture =
      example::create(clReleaseMemObject, clCreateFromGLTexture, gpu.context(), CL_MEM_READ_WRITE,
                      GL_TEXTURE_2D, 0, texture);
  std::printf("| Object | Frame | %s |\n| --- | --- | --- |\n", gpu.name().c_str());
  cl_uint mark = 0;
  timeObject(gpu, frames, "buffer", sharedBuffer.get(), gpu.kernel(kSource, "mark_buffer").get(),
             [&] {
               glGetNamedBufferSubData(buffer, 0, sizeof mark, &mark);
               return mark;
             });
  timeObject(gpu, frames, "texture", sharedTexture.get(), gpu.kernel(kSource, "mark_image").get(),
             [&] {
               glGetTextureSubImage(texture, 0, 0, 0, 0, 1, 1, 1, GL_RED_INTEGER, GL_UNSIGNED_INT,
                                    sizeof mark, &mark);
               return mark;
             });
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

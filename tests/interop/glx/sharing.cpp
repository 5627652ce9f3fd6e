// Shares a buffer through GLX, from the context's thread and from one without OpenGL. It does
// without GoogleTest, whose names Xlib's macros take.

#define GL_GLEXT_PROTOTYPES
#include <CL/cl_gl.h>
#include <GL/glx.h>

#include <array>
#include <cstdio>
#include <future>

#include "example.h"

namespace {

using example::check;

void openWindow() {
  Display* display = XOpenDisplay(nullptr);
  if (display == nullptr) throw std::runtime_error("There is no X display.");
  std::array wanted{GLX_RGBA, GLX_DOUBLEBUFFER, 0};
  XVisualInfo* visual = glXChooseVisual(display, DefaultScreen(display), wanted.data());
  if (visual == nullptr) throw std::runtime_error("The display has no GLX.");
  const Window root = DefaultRootWindow(display);
  XSetWindowAttributes attributes{};
  attributes.colormap = XCreateColormap(display, root, visual->visual, AllocNone);
  const Window window = XCreateWindow(display, root, 0, 0, 16, 16, 0, visual->depth, InputOutput,
                                      visual->visual, CWColormap | CWBorderPixel, &attributes);
  glXMakeCurrent(display, window, glXCreateContext(display, visual, nullptr, True));
}

}  // namespace

int main() try {
  XInitThreads();
  openWindow();
  GLuint name = 0;
  int value = 1;
  glCreateBuffers(1, &name);
  glNamedBufferData(name, sizeof value, &value, GL_DYNAMIC_DRAW);

  const std::array<cl_context_properties, 5> properties{
      CL_GL_CONTEXT_KHR, reinterpret_cast<cl_context_properties>(glXGetCurrentContext()),
      CL_GLX_DISPLAY_KHR, reinterpret_cast<cl_context_properties>(glXGetCurrentDisplay()), 0};
  cl_device_id device = nullptr;
  check(clGetDeviceIDs(example::firstPlatform(), CL_DEVICE_TYPE_GPU, 1, &device, nullptr));
  const example::Gpu gpu(device, properties.data());
  const auto triple = gpu.kernel("kernel void triple(global int* x) { *x *= 3; }", "triple");
  const auto shared =
      example::create(clReleaseMemObject, clCreateFromGLBuffer, gpu.context(), 0, name);
  const auto frame = [&] {
    cl_mem object = shared.get();
    check(clEnqueueAcquireGLObjects(gpu.queue(), 1, &object, 0, nullptr, nullptr));
    gpu.launch(triple.get(), {1}, nullptr, object);
    check(clEnqueueReleaseGLObjects(gpu.queue(), 1, &object, 0, nullptr, nullptr));
    check(clFinish(gpu.queue()));
  };
  frame();
  glFinish();
  std::async(std::launch::async, frame).get();

  glGetNamedBufferSubData(name, 0, sizeof value, &value);
  std::printf("OpenGL reads %d, and should read 9.\n", value);
  return value == 9 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

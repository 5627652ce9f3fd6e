#pragma once

// An OpenGL context with no window, on EGL's first device, and OpenCL beside it.

#include <CL/cl_gl.h>
#include <EGL/egl.h>
#include <EGL/eglext.h>
#define GL_GLEXT_PROTOTYPES
#include <GL/glcorearb.h>

#include <array>

#include "example.h"

namespace example {

// It is current on the thread that makes it.
class HeadlessGl {
 public:
  HeadlessGl() {
    const auto listDevices =
        reinterpret_cast<PFNEGLQUERYDEVICESEXTPROC>(eglGetProcAddress("eglQueryDevicesEXT"));
    EGLDeviceEXT device = nullptr;
    EGLint count = 0;
    require(listDevices != nullptr && listDevices(1, &device, &count) != 0 && count > 0);
    display_ = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, nullptr);
    require(eglInitialize(display_, nullptr, nullptr) != 0 && eglBindAPI(EGL_OPENGL_API) != 0);
    context_ = eglCreateContext(display_, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, nullptr);
    require(context_ != EGL_NO_CONTEXT &&
            eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_) != 0);
  }
  ~HeadlessGl() {
    eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglDestroyContext(display_, context_);
  }
  HeadlessGl(const HeadlessGl&) = delete;
  HeadlessGl& operator=(const HeadlessGl&) = delete;

  [[nodiscard]] std::array<cl_context_properties, 7> properties() const {
    return {CL_CONTEXT_PLATFORM,
            reinterpret_cast<cl_context_properties>(firstPlatform()),
            CL_GL_CONTEXT_KHR,
            reinterpret_cast<cl_context_properties>(context_),
            CL_EGL_DISPLAY_KHR,
            reinterpret_cast<cl_context_properties>(display_),
            0};
  }

  // The OpenCL device that draws.
  [[nodiscard]] cl_device_id device() const {
    cl_device_id device = nullptr;
    check(extension<clGetGLContextInfoKHR_fn>("clGetGLContextInfoKHR")(
        properties().data(), CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR, sizeof device, &device,
        nullptr));
    return device;
  }

 private:
  static void require(bool holds) {
    if (holds) return;
    throw std::runtime_error("EGL gives no OpenGL context: error " + std::to_string(eglGetError()));
  }

  EGLDisplay display_ = EGL_NO_DISPLAY;
  EGLContext context_ = EGL_NO_CONTEXT;
};

}  // namespace example

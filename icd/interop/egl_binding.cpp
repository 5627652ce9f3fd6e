#include <EGL/egl.h>

#include <array>

#include "interop/loaded_library.h"
#include "interop/window_system.h"

namespace cuttle::icd {
namespace {

struct EglFunctions {
  LoadedLibrary library{"libEGL.so.1"};
#define CUTTLE_BIND(name) decltype(&::name) name = library.require<decltype(::name)>(#name)
  CUTTLE_BIND(eglGetProcAddress);
  CUTTLE_BIND(eglGetCurrentContext);
  CUTTLE_BIND(eglGetCurrentDisplay);
  CUTTLE_BIND(eglGetCurrentSurface);
  CUTTLE_BIND(eglQueryContext);
  CUTTLE_BIND(eglQueryAPI);
  CUTTLE_BIND(eglBindAPI);
  CUTTLE_BIND(eglChooseConfig);
  CUTTLE_BIND(eglCreateContext);
  CUTTLE_BIND(eglDestroyContext);
  CUTTLE_BIND(eglMakeCurrent);
  CUTTLE_BIND(eglGetError);
#undef CUTTLE_BIND
};

class EglBinding final : public WindowSystemBinding {
 public:
  EglBinding(EGLDisplay display, EGLContext context) : display_(display), context_(context) {
    require(egl_.eglQueryContext(display, context, EGL_CONTEXT_CLIENT_TYPE, &api_) == EGL_TRUE,
            "does not know the context");
  }
  ~EglBinding() override {
    if (sibling_ != EGL_NO_CONTEXT) egl_.eglDestroyContext(display_, sibling_);
  }
  EglBinding(const EglBinding&) = delete;
  EglBinding& operator=(const EglBinding&) = delete;

  [[nodiscard]] void* glFunction(const char* name) const override {
    return reinterpret_cast<void*>(egl_.eglGetProcAddress(name));
  }
  [[nodiscard]] bool isCurrent() const override { return egl_.eglGetCurrentContext() == context_; }
  [[nodiscard]] bool isAnyCurrent() const override {
    return egl_.eglGetCurrentContext() != EGL_NO_CONTEXT;
  }

  std::function<void()> bindSibling() override {
    std::function<void()> restore =
        [this, api = egl_.eglQueryAPI(),
         display = isAnyCurrent() ? egl_.eglGetCurrentDisplay() : display_,
         draw = egl_.eglGetCurrentSurface(EGL_DRAW), read = egl_.eglGetCurrentSurface(EGL_READ),
         context = egl_.eglGetCurrentContext()] {
          egl_.eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
          egl_.eglBindAPI(api);
          if (context != EGL_NO_CONTEXT) egl_.eglMakeCurrent(display, draw, read, context);
        };
    try {
      egl_.eglBindAPI(api_);
      if (sibling_ == EGL_NO_CONTEXT) sibling_ = createSibling();
      require(
          sibling_ != EGL_NO_CONTEXT &&
              egl_.eglMakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, sibling_) == EGL_TRUE,
          "gives no second context for the same objects");
    } catch (...) {
      restore();
      throw;
    }
    return restore;
  }

 private:
  void require(bool holds, const char* problem) const {
    if (holds) return;
    throw Error(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "EGL {}: error {:#x}.", problem,
                egl_.eglGetError());
  }

  [[nodiscard]] EGLContext createSibling() const {
    std::array<EGLint, 3> wanted{EGL_CONFIG_ID, 0, EGL_NONE};
    EGLConfig config = nullptr;  // Stays so for a context that has none.
    EGLint count = 0;
    egl_.eglQueryContext(display_, context_, EGL_CONFIG_ID, &wanted[1]);
    if (wanted[1] > 0) egl_.eglChooseConfig(display_, wanted.data(), &config, 1, &count);
    constexpr std::array<EGLint, 3> kVersion{EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
    return egl_.eglCreateContext(display_, config, context_, kVersion.data());
  }

  EglFunctions egl_;
  EGLDisplay display_;
  EGLContext context_;
  EGLint api_ = 0;
  EGLContext sibling_ = EGL_NO_CONTEXT;
};

}  // namespace

std::unique_ptr<WindowSystemBinding> eglBinding(void* display, void* context) {
  return std::make_unique<EglBinding>(display, context);
}

}  // namespace cuttle::icd

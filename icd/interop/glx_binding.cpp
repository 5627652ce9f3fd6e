#include <array>

#include "interop/loaded_library.h"
#include "interop/window_system.h"

namespace cuttle::icd {
namespace {

// Declared here, since glx.h brings Xlib's macros. Displays, contexts and configs are pointers.
struct GlxFunctions {
  using Drawable = unsigned long;
  static constexpr int kScreen = 0x800C;
  static constexpr int kConfigId = 0x8013;
  static constexpr int kMajorVersion = 0x2091;

  LoadedLibrary library{"libGLX.so.0", "libGL.so.1"};
#define CUTTLE_BIND(name, type) std::add_pointer_t<type> name = library.require<type>(#name)
  CUTTLE_BIND(glXGetProcAddressARB, void*(const char*));
  CUTTLE_BIND(glXGetCurrentContext, void*());
  CUTTLE_BIND(glXGetCurrentDisplay, void*());
  CUTTLE_BIND(glXGetCurrentDrawable, Drawable());
  CUTTLE_BIND(glXGetCurrentReadDrawable, Drawable());
  CUTTLE_BIND(glXQueryContext, int(void*, void*, int, int*));
  CUTTLE_BIND(glXChooseFBConfig, void**(void*, int, const int*, int*));
  CUTTLE_BIND(glXDestroyContext, void(void*, void*));
  CUTTLE_BIND(glXMakeContextCurrent, int(void*, Drawable, Drawable, void*));
  CUTTLE_BIND(XFree, int(void*));
#undef CUTTLE_BIND
};

class GlxBinding final : public WindowSystemBinding {
 public:
  GlxBinding(void* display, void* context) : display_(display), context_(context) {}
  ~GlxBinding() override {
    if (sibling_ != nullptr) glx_.glXDestroyContext(display_, sibling_);
  }
  GlxBinding(const GlxBinding&) = delete;
  GlxBinding& operator=(const GlxBinding&) = delete;

  [[nodiscard]] void* glFunction(const char* name) const override {
    return glx_.glXGetProcAddressARB(name);
  }
  [[nodiscard]] bool isCurrent() const override { return glx_.glXGetCurrentContext() == context_; }
  [[nodiscard]] bool isAnyCurrent() const override {
    return glx_.glXGetCurrentContext() != nullptr;
  }

  std::function<void()> bindSibling() override {
    std::function<void()> restore =
        [this, display = isAnyCurrent() ? glx_.glXGetCurrentDisplay() : display_,
         draw = glx_.glXGetCurrentDrawable(), read = glx_.glXGetCurrentReadDrawable(),
         context = glx_.glXGetCurrentContext()] {
          glx_.glXMakeContextCurrent(display, draw, read, context);
        };
    if (sibling_ == nullptr) sibling_ = createSibling();
    if (sibling_ == nullptr || glx_.glXMakeContextCurrent(display_, 0, 0, sibling_) == 0) {
      throw Error(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
                  "GLX gives no second context for the same objects.");
    }
    return restore;
  }

 private:
  // From OpenGL 3.0, a context can be current without a drawable.
  [[nodiscard]] void* createSibling() const {
    const auto create = reinterpret_cast<void* (*)(void*, void*, void*, int, const int*)>(
        glFunction("glXCreateContextAttribsARB"));
    int screen = 0;
    std::array<int, 3> wanted{GlxFunctions::kConfigId, 0, 0};
    if (create == nullptr ||
        glx_.glXQueryContext(display_, context_, GlxFunctions::kScreen, &screen) != 0 ||
        glx_.glXQueryContext(display_, context_, GlxFunctions::kConfigId, &wanted[1]) != 0) {
      return nullptr;
    }
    // A context that was made from a visual may have no config to name; any one will do then.
    int count = 0;
    const std::unique_ptr<void*, int (*)(void*)> configs(
        glx_.glXChooseFBConfig(display_, screen, &wanted[wanted[1] > 0 ? 0 : 2], &count),
        glx_.XFree);
    constexpr std::array<int, 3> kVersion{GlxFunctions::kMajorVersion, 3, 0};
    return count > 0 ? create(display_, *configs, context_, 1, kVersion.data()) : nullptr;
  }

  GlxFunctions glx_;
  void* display_;
  void* context_;
  void* sibling_ = nullptr;
};

}  // namespace

std::unique_ptr<WindowSystemBinding> glxBinding(void* display, void* context) {
  return std::make_unique<GlxBinding>(display, context);
}

}  // namespace cuttle::icd

#pragma once

#include <functional>
#include <memory>

namespace cuttle::icd {

// An application's OpenGL context, as EGL or GLX knows it. Failures throw Error.
class WindowSystemBinding {
 public:
  virtual ~WindowSystemBinding() = default;

  [[nodiscard]] virtual void* glFunction(const char* name) const = 0;
  // On this thread.
  [[nodiscard]] virtual bool isCurrent() const = 0;
  [[nodiscard]] virtual bool isAnyCurrent() const = 0;
  // Makes current a context of Cuttle's own that shares the application's objects, for one thread
  // at a time. The result puts back what was current before.
  virtual std::function<void()> bindSibling() = 0;
};

// They use the libraries that the application has loaded, and load none.
std::unique_ptr<WindowSystemBinding> eglBinding(void* display, void* context);
std::unique_ptr<WindowSystemBinding> glxBinding(void* display, void* context);

}  // namespace cuttle::icd

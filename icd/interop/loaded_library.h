#pragma once

#include <CL/cl_gl.h>
#include <cuttle/error.h>
#include <dlfcn.h>

#include <initializer_list>

namespace cuttle::icd {

// The first of several libraries that the application has loaded. It then stays loaded.
class LoadedLibrary {
 public:
  LoadedLibrary(std::initializer_list<const char*> names) {
    for (const char* name : names) {
      handle_ = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
      if (handle_ != nullptr) return;
    }
    throw Error(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR,
                "The display is not valid: the process has not loaded {}.", *names.begin());
  }

  template <typename Function>
  Function* require(const char* name) const {
    void* function = dlsym(handle_, name);
    if (function == nullptr) {
      throw Error(CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR, "The window system lacks {}.", name);
    }
    return reinterpret_cast<Function*>(function);
  }

 private:
  void* handle_ = nullptr;
};

}  // namespace cuttle::icd

#include "frontend/spirv_libraries.h"

#include <cuttle/error.h>
#include <dlfcn.h>

#include <filesystem>

namespace cuttle {

void* spirVSymbol(const char* library, const char* name) {
  const std::string path =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / "spirv" / library;
  void* handle = dlopen(path.c_str(), RTLD_NOW);
  void* symbol = handle != nullptr ? dlsym(handle, name) : nullptr;
  if (symbol == nullptr) {
    throw Error(CL_BUILD_PROGRAM_FAILURE, "A library for SPIR-V cannot be loaded: {}", dlerror());
  }
  return symbol;
}

}  // namespace cuttle

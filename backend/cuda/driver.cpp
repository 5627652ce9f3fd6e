#include "driver.h"

#include <cuttle/error.h>
#include <cuttle/host.h>
#include <cuttle/installation.h>
#include <dlfcn.h>

namespace cuttle {
namespace {

const Driver* loadedDriver = nullptr;  // Outlives exit handlers that call OpenCL.

void* openCuda() {
  void* library = openDriverLibrary("libcuda.so.1");
  if (library == nullptr) {
    throw Error(CL_DEVICE_NOT_FOUND,
                "The CUDA driver cannot be loaded ({}): install NVIDIA's driver, or use "
                "`cuttle run --emulate`.",
                dlerror());
  }
  return library;
}

}  // namespace

void* openDriverLibrary(const char* name) {
  const std::string path = settingIsOn("CUTTLE_EMULATE")
                               ? (privateDirectory() / "libcuttle-emulator.so").string()
                               : name;
  return dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
}

Driver::Driver() : library(openCuda()) {
  const char* missing = nullptr;
  // Quoting in a second macro lets cuda.h rename first, so cuMemAlloc binds to cuMemAlloc_v2.
#define CUTTLE_QUOTE(name) #name
#define CUTTLE_BIND(name) \
  name = reinterpret_cast<decltype(name)>(dlsym(library, CUTTLE_QUOTE(name)));
#define CUTTLE_REQUIRE(name) \
  CUTTLE_BIND(name)          \
  if ((name) == nullptr) missing = #name;
  CUTTLE_CUDA_SYMBOLS(CUTTLE_REQUIRE)
  CUTTLE_BIND(cuGraphAddDependencies_v2)
#undef CUTTLE_REQUIRE
#undef CUTTLE_BIND
#undef CUTTLE_QUOTE

  if (cuDriverGetVersion != nullptr) cuDriverGetVersion(&version);
  if (version < kOldestDriverVersion) {
    throw Error(CL_DEVICE_NOT_FOUND,
                "The NVIDIA driver supports CUDA {}.{} and Cuttle needs 12.2: update the driver.",
                version / 1000, version % 1000 / 10);
  }
  if (missing != nullptr) {
    throw Error(CL_DEVICE_NOT_FOUND, "The CUDA driver lacks {}: reinstall NVIDIA's driver.",
                missing);
  }
  if (const CUresult result = cuInit(0); result != CUDA_SUCCESS) {
    const char* reason = "unknown error";
    cuGetErrorString(result, &reason);
    throw Error(CL_DEVICE_NOT_FOUND,
                "CUDA cannot start ({}): check nvidia-smi and CUDA_VISIBLE_DEVICES.",
                reason != nullptr ? reason : "unknown error");
  }
}

void loadDriver() { loadedDriver = new Driver; }

const Driver& cuda() noexcept { return *loadedDriver; }

std::string describe(CUresult result) {
  const char* name = nullptr;
  const char* meaning = nullptr;
  cuda().cuGetErrorName(result, &name);
  cuda().cuGetErrorString(result, &meaning);
  if (name == nullptr || meaning == nullptr) return std::format("CUDA error {}", int{result});
  return std::format("{} ({})", meaning, name);
}

void throwCudaError(CUresult result, const std::source_location& where) {
  const std::string_view path = where.file_name();
  throw CudaError(result, std::format("CUDA reports: {}, at {}:{}.", describe(result),
                                      path.substr(path.rfind('/') + 1), where.line()));
}

CurrentContext::CurrentContext(CUcontext context) {
  check(cuda().cuCtxGetCurrent(&previous_));
  if (previous_ == context) return;
  check(cuda().cuCtxSetCurrent(context));
  changed_ = true;
}

CurrentContext::~CurrentContext() {
  if (changed_) cuda().cuCtxSetCurrent(previous_);
}

}  // namespace cuttle

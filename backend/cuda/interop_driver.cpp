#include "interop_driver.h"

#include <dlfcn.h>

namespace cuttle {

InteropDriver::InteropDriver() {
#define CUTTLE_QUOTE(name) #name
#define CUTTLE_REQUIRE(name)                                                          \
  name = reinterpret_cast<decltype(name)>(dlsym(cuda().library, CUTTLE_QUOTE(name))); \
  if ((name) == nullptr) throw Error(CL_INVALID_OPERATION, "The CUDA driver lacks {}.", #name);
  CUTTLE_INTEROP_SYMBOLS(CUTTLE_REQUIRE)
#undef CUTTLE_REQUIRE
#undef CUTTLE_QUOTE
}

const InteropDriver& cudaInterop() {
  static const InteropDriver driver;
  return driver;
}

}  // namespace cuttle

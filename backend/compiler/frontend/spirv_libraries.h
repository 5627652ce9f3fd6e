#pragma once

namespace cuttle {

// A function of one of Khronos' libraries, which lie beside the compiler and are opened on first
// use. Throws CL_BUILD_PROGRAM_FAILURE.
void* spirVSymbol(const char* library, const char* name);

template <typename Function>
Function* spirVFunction(const char* library, const char* name) {
  return reinterpret_cast<Function*>(spirVSymbol(library, name));
}

}  // namespace cuttle

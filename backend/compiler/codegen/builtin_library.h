#pragma once

// Linking OpenCL C's built-in functions (backend/builtins and libdevice) into a kernel's module.
// Every function is thread-safe.

#include <cstdint>
#include <string_view>

namespace llvm {
class Module;
}

namespace cuttle {

struct BuiltinOptions {
  std::uint32_t architecture = 0;  // 90 for sm_90.
  bool relaxedMath = false;        // -cl-fast-relaxed-math or -cl-unsafe-math-optimizations.
  bool flushDenormals = false;     // -cl-denorms-are-zero.
  bool exactSqrt = false;          // -cl-fp32-correctly-rounded-divide-sqrt.
};

// The call-site attribute that tells the library's inline PTX from the program's.
inline constexpr const char* kLibraryAssembly = "cuttle-builtin";

// The local memory that a kernel needs once it calls a work_group_ collective.
inline constexpr std::uint32_t kCollectiveScratchBytes = 256;

// Opens and indexes the library, so that the first kernel does not wait for that.
void prewarmBuiltins();

// Whether linkBuiltins defines the function with this symbol name.
bool isLibraryBuiltin(std::string_view symbol);

// Gives each built-in that the portable IR declares an internal definition, also in portable IR.
// Calls to work-item functions remain, and there may be new ones. The program's own functions keep
// their callers and gain none, but one that has a work-item function's symbol may be renamed.
void linkBuiltins(llvm::Module& module, const BuiltinOptions& options);

}  // namespace cuttle

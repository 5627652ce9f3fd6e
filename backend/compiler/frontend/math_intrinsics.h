#pragma once

namespace llvm {
class Module;
}

namespace cuttle {

// Clang turns __builtin_expf and its fellows into intrinsics that the GPU has no instruction for.
// This calls OpenCL's functions in their place.
void replaceMathIntrinsics(llvm::Module& module);

}  // namespace cuttle

#pragma once

#include <cuttle/kernel_code.h>

namespace llvm {
class Module;
}

namespace cuttle {

// Makes each call of printf append a record to the launch's buffer, and sets the printf formats of
// `code`. It runs when lowerImages does, and leaves calls of kParameterRead in any function.
void lowerPrintf(llvm::Module& module, const KernelInfo& info, KernelCode& code);

}  // namespace cuttle

#pragma once

#include <cuttle/module.h>

namespace llvm {
class Function;
}

namespace cuttle {

// What a kernel's signature and attributes say; not what its body needs.
KernelInfo describeKernel(const llvm::Function& kernel);

}  // namespace cuttle

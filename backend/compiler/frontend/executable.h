#pragma once

#include <cuttle/compiler.h>

namespace llvm {
class Module;
}

namespace cuttle {

// Sets the kernels and the variable size of `executable` from its IR. Code is generated later, so
// this finds what would fail then: it returns the errors for the build log, or nothing.
std::string describeExecutable(llvm::Module& ir, const Target& target, Module& executable);

}  // namespace cuttle

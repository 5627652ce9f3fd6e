#pragma once

#include <memory>

#include "protocol/messages.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace cuttle {

// OpenCL C or C++ for OpenCL as portable IR; null if it has errors. Sets all of `built` but its
// module. Relative paths start at `directory`.
std::unique_ptr<llvm::Module> compileOpenClC(const Source& source, const BuildOptions& options,
                                             const std::string& directory,
                                             llvm::LLVMContext& context, Built& built);

}  // namespace cuttle

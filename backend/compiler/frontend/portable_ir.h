#pragma once

// Reading and writing portable IR (docs/compiler.md). Failures throw CL_BUILD_PROGRAM_FAILURE.

#include <memory>
#include <string>
#include <string_view>

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace cuttle {

std::string writeBitcode(const llvm::Module& module);

// The whole module, verified.
std::unique_ptr<llvm::Module> readBitcode(std::string_view bitcode, llvm::LLVMContext& context);

std::string printBitcode(std::string_view bitcode);

// All variables, but only the functions that the kernel reaches; no other body is parsed. For
// kInitializerKernel, which is not in the module, those that the variables reach.
std::unique_ptr<llvm::Module> loadKernel(std::string_view bitcode, std::string_view kernel,
                                         llvm::LLVMContext& context);

}  // namespace cuttle

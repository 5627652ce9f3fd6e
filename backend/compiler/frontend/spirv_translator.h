#pragma once

#include <memory>
#include <string>

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace cuttle {

// Runs Khronos' translator on a valid module. Built-ins become calls of OpenCL C 2.0's functions.
// Throws CL_BUILD_PROGRAM_FAILURE.
std::unique_ptr<llvm::Module> runSpirVTranslator(const std::string& il, llvm::LLVMContext& context);

}  // namespace cuttle

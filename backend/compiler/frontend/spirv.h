#pragma once

#include <memory>

#include "protocol/messages.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace cuttle {

// Validates a module (throws CL_INVALID_VALUE) and lists its constants with their defaults.
std::vector<SpecializationConstant> listSpirVConstants(std::string_view il);

// Portable IR, with the source's constants applied. Throws CL_BUILD_PROGRAM_FAILURE.
std::unique_ptr<llvm::Module> translateSpirV(const Source& source, const BuildOptions& options,
                                             llvm::LLVMContext& context);

}  // namespace cuttle

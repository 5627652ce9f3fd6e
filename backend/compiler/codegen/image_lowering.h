#pragma once

#include <cuttle/kernel_code.h>

namespace llvm {
class Function;
class IRBuilderBase;
class Type;
class Value;
}  // namespace llvm

namespace cuttle {

// `iN NAME.iN(i32 offset)`, for N of 32 or 64, stands for the bytes at a constant offset of the
// parameter block. The lowering of images and printf leaves such calls for the pipeline to replace.
inline constexpr const char* kParameterRead = "__cuttle_parameter";
llvm::Value* readParameter(llvm::IRBuilderBase& builder, llvm::Type* integer, std::size_t offset);

// Whether lowerImages replaces calls to the function with this symbol name.
bool isImageBuiltin(std::string_view symbol);

// Turns image built-ins into calls of the library, and sets the image fields of `code`. It runs on
// portable IR that holds only what the kernel reaches, before built-ins are linked. The kernel's
// image and sampler parameters are left without uses.
void lowerImages(llvm::Function& kernel, const KernelInfo& info,
                 const Specialization& specialization, KernelCode& code);

}  // namespace cuttle

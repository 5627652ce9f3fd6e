#pragma once

// Finding the arguments and constants behind a kernel's image and sampler values.

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/IRBuilder.h>

#include <string_view>

namespace cuttle {

// What Clang and the SPIR-V translator call to make a sampler of a constant.
inline constexpr std::string_view kSamplerInitializer = "__translate_sampler_initializer";

// Inlines every function that has an image or a sampler into the kernel, and takes the variables
// that hold them out of memory. False if there are none.
bool exposeImageHandles(llvm::Function& kernel);

// Once no built-in uses them, deletes what only makes or moves them: NVPTX has no such types.
void eraseImageHandles(llvm::Function& kernel);

// An image or a sampler. Nearly always it has one origin, but control flow may choose among some.
class ImageHandle {
 public:
  // Throws CL_BUILD_PROGRAM_FAILURE if the value comes from memory.
  explicit ImageHandle(llvm::Value* value);

  // The value of `describe` for the origin that is chosen at run time. An origin is a kernel's
  // Argument, or the ConstantInt of a sampler.
  llvm::Value* select(llvm::IRBuilder<>& builder,
                      llvm::function_ref<llvm::Value*(llvm::Value*)> describe) const;

 private:
  llvm::Value* indexOf(llvm::Value* value);

  llvm::SmallVector<llvm::Value*, 1> origins_;
  llvm::DenseMap<llvm::Value*, llvm::Value*> indices_;
  llvm::Value* index_ = nullptr;
};

}  // namespace cuttle

#include "frontend/portable_ir.h"

#include <cuttle/error.h>
#include <cuttle/module.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/Bitcode/BitcodeWriter.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>

#include "frontend/reachability.h"

namespace cuttle {
namespace {

void requireReadable(llvm::Error error) {
  if (error) {
    throw Error(CL_BUILD_PROGRAM_FAILURE, "The program's IR cannot be read: {}",
                llvm::toString(std::move(error)));
  }
}

std::unique_ptr<llvm::Module> openBitcode(std::string_view bitcode, llvm::LLVMContext& context) {
  auto module = llvm::getLazyBitcodeModule(llvm::MemoryBufferRef(bitcode, "program"), context);
  requireReadable(module.takeError());
  return std::move(*module);
}

}  // namespace

std::string writeBitcode(const llvm::Module& module) {
  llvm::SmallVector<char, 0> bytes;
  llvm::BitcodeWriter writer(bytes);
  writer.writeModule(module);
  writer.writeStrtab();
  return {bytes.begin(), bytes.end()};
}

std::unique_ptr<llvm::Module> readBitcode(std::string_view bitcode, llvm::LLVMContext& context) {
  auto module = openBitcode(bitcode, context);
  requireReadable(module->materializeAll());
  std::string faults;
  llvm::raw_string_ostream stream(faults);
  if (llvm::verifyModule(*module, &stream)) requireReadable(llvm::createStringError(faults));
  return module;
}

std::string printBitcode(std::string_view bitcode) {
  llvm::LLVMContext context;
  std::string text;
  llvm::raw_string_ostream stream(text);
  readBitcode(bitcode, context)->print(stream, nullptr);
  return text;
}

std::unique_ptr<llvm::Module> loadKernel(std::string_view bitcode, std::string_view kernel,
                                         llvm::LLVMContext& context) {
  auto module = openBitcode(bitcode, context);
  llvm::SetVector<llvm::GlobalValue*> used;
  if (kernel != kInitializerKernel) {
    llvm::Function* root = module->getFunction(kernel);
    if (root == nullptr) {
      throw Error(CL_BUILD_PROGRAM_FAILURE, "The program has no kernel named {}.", kernel);
    }
    used = reachableFrom(*root);
  }
  for (llvm::GlobalVariable& variable : module->globals()) {
    used.insert_range(reachableFrom(variable));
  }
  std::vector<llvm::Function*> unused;
  for (llvm::Function& function : *module) {
    if (used.contains(&function)) continue;
    function.deleteBody();
    function.setComdat(nullptr);
    unused.push_back(&function);
  }
  requireReadable(module->materializeMetadata());
  // The reader holds on to intrinsics that it upgrades, so only what the program defined goes
  // first.
  for (llvm::Function* function : unused) {
    if (!function->isIntrinsic() && function->use_empty()) function->eraseFromParent();
  }
  requireReadable(module->materializeAll());
  return module;
}

}  // namespace cuttle

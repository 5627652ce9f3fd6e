#include "codegen/builtins/bitcode_store.h"

#include <cuttle/error.h>
#include <cuttle/installation.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

#include <filesystem>
#include <set>

namespace cuttle::builtins {
namespace {

[[noreturn]] void throwUnreadable(llvm::StringRef path, const std::string& reason) {
  throw Error(CL_BUILD_PROGRAM_FAILURE, "Cuttle's built-in library at {} cannot be read: {}.",
              path.str(), reason);
}

}  // namespace

const BitcodeStore& BitcodeStore::instance() {
  static const BitcodeStore& store = *new BitcodeStore;  // Threads may be using it at exit.
  return store;
}

BitcodeStore::BitcodeStore() {
  const std::filesystem::path folder = privateDirectory() / "builtins";
  std::error_code error;
  const std::filesystem::directory_iterator entries(folder, error);
  if (error) throwUnreadable(folder.string(), error.message());

  llvm::LLVMContext context;
  // Sorted, so that the same program always gets the same PTX.
  for (const auto& path : std::set<std::filesystem::path>(begin(entries), end(entries))) {
    if (path.extension() != ".bc") continue;
    auto contents = llvm::MemoryBuffer::getFile(path.string());
    if (!contents) throwUnreadable(path.string(), contents.getError().message());
    const llvm::MemoryBuffer& file = *files_.emplace_back(std::move(*contents));
    for (const auto module = open(file, context); const llvm::Function& function : *module) {
      if (function.isDeclaration() || !function.hasExternalLinkage()) continue;
      const llvm::StringRef symbol =
          fileBySymbol_.try_emplace(function.getName(), &file).first->getKey();
      symbolByKey_.try_emplace(Signature::parse(symbol).key(), symbol);
    }
  }
}

const llvm::MemoryBuffer* BitcodeStore::fileOf(llvm::StringRef symbol) const {
  return fileBySymbol_.lookup(symbol);
}

llvm::StringRef BitcodeStore::find(const Signature& signature) const {
  return symbolByKey_.lookup(signature.key());
}

std::unique_ptr<llvm::Module> BitcodeStore::open(const llvm::MemoryBuffer& file,
                                                 llvm::LLVMContext& context) {
  auto module = llvm::getLazyBitcodeModule(file.getMemBufferRef(), context);
  if (!module) throwUnreadable(file.getBufferIdentifier(), llvm::toString(module.takeError()));
  return std::move(*module);
}

}  // namespace cuttle::builtins

#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/MemoryBuffer.h>

#include <memory>
#include <vector>

#include "codegen/builtins/signature.h"

namespace llvm {
class LLVMContext;
class Module;
}  // namespace llvm

namespace cuttle::builtins {

// The compiled part of the library. It is in several files, since each kernel has an LLVM context
// of its own, and must read the prototypes of every function in a file that it uses.
class BitcodeStore {
 public:
  static const BitcodeStore& instance();

  // The file that defines a symbol, or null.
  [[nodiscard]] const llvm::MemoryBuffer* fileOf(llvm::StringRef symbol) const;
  // The symbol of an overload, whatever its address spaces; empty if there is none.
  [[nodiscard]] llvm::StringRef find(const Signature& signature) const;

  // Bodies are read when they are linked.
  static std::unique_ptr<llvm::Module> open(const llvm::MemoryBuffer& file,
                                            llvm::LLVMContext& context);

 private:
  BitcodeStore();

  std::vector<std::unique_ptr<llvm::MemoryBuffer>> files_;
  llvm::StringMap<const llvm::MemoryBuffer*> fileBySymbol_;
  llvm::StringMap<llvm::StringRef> symbolByKey_;
};

}  // namespace cuttle::builtins

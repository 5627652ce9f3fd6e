#pragma once

// Inline PTX as programs write it for NVIDIA's compiler.

#include <llvm/ADT/StringRef.h>

#include <string>

namespace clang {
class CodeGenerator;
}

namespace llvm {
class Module;
}

namespace cuttle {

// Doubles each percent sign of one statement that does not start an operand, as Clang wants.
class PercentEscaper {
 public:
  // Takes the statement's string literals in turn, with their quotes.
  std::string escape(llvm::StringRef literal);

 private:
  [[nodiscard]] bool startsOperand(llvm::StringRef text) const;

  bool afterPercent_ = false;
  bool declaresRegisters_ = false;
};

// Replaces Clang's calls of assembly with ones that LLVM's back end gets right. The generator that
// made the module knows the operands' C types.
void finishInlinePtx(llvm::Module& module, clang::CodeGenerator& generator);

}  // namespace cuttle

#pragma once

// Inline PTX as programs write it for NVIDIA's compiler.

#include <llvm/ADT/StringRef.h>

#include <string>

namespace llvm {
class CallInst;
}

namespace cuttle {

// Doubles each percent sign that starts a register's name, as Clang wants.
std::string escapeRegisters(llvm::StringRef text);

// Replaces Clang's call of the assembly with one that LLVM's back end gets right.
void finishInlinePtx(llvm::CallInst& call);

}  // namespace cuttle

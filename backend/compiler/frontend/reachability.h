#pragma once

#include <llvm/ADT/SetVector.h>

namespace llvm {
class GlobalValue;
}

namespace cuttle {

// The root, and all functions and variables that its body or initializer leads to. Bodies
// that were not parsed yet are.
llvm::SetVector<llvm::GlobalValue*> reachableFrom(llvm::GlobalValue& root);

}  // namespace cuttle

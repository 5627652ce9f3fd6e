#pragma once

#include "codegen/builtins/overload.h"

namespace cuttle::builtins {

// Whether the GPU's instructions take an order and a scope.
inline bool hasMemoryModel(const BuiltinOptions& options) { return options.architecture >= 70; }

// Writes a relaxed update of the object that the first argument points to, and gives its old value.
llvm::Value* updateAtomically(Overload& overload, llvm::AtomicRMWInst::BinOp update,
                              llvm::Value* operand, llvm::SyncScope::ID scope);

}  // namespace cuttle::builtins

#pragma once

#include "codegen/builtins/overload.h"

namespace cuttle::builtins {

// Whether the GPU's instructions take an order and a scope.
inline bool hasMemoryModel(const BuiltinOptions& options) { return options.architecture >= 70; }

// Writes a relaxed access between the fences that give it this order.
llvm::Value* withFences(Overload& overload, llvm::AtomicOrdering order, llvm::SyncScope::ID scope,
                        llvm::function_ref<llvm::Value*()> access);

// Writes an update of the object that the first argument points to, and gives its old value. The
// caller puts it between the fences of `order`.
llvm::Value* updateAtomically(Overload& overload, llvm::AtomicRMWInst::BinOp update,
                              llvm::Value* operand, llvm::AtomicOrdering order,
                              llvm::SyncScope::ID scope);

}  // namespace cuttle::builtins

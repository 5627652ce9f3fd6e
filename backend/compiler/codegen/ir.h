#pragma once

// What the code generator's passes share.

#include <cuttle/kernel_code.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace cuttle::codegen {

using namespace llvm;  // Module, Target and Error stay Cuttle's own.
using Builder = IRBuilder<>;

// NVPTX's address spaces. Private memory is reached through generic pointers.
inline constexpr unsigned kGenericSpace = 0;
inline constexpr unsigned kGlobalSpace = 1;
inline constexpr unsigned kSharedSpace = 3;

inline constexpr unsigned kWidestAccessBytes = 16;

inline std::uint64_t volume(const Shape& shape) {
  return std::uint64_t{shape[0]} * shape[1] * shape[2];
}

// A snapshot, so that the caller may add and erase instructions.
template <typename T = Instruction>
SmallVector<T*, 32> collect(Function& function) {
  SmallVector<T*, 32> found;
  for (Instruction& instruction : instructions(function)) {
    if (auto* match = dyn_cast<T>(&instruction)) found.push_back(match);
  }
  return found;
}

SmallVector<Function*> definedFunctions(llvm::Module& module);
// Empty if the module has no such function.
SmallVector<CallInst*> callsTo(llvm::Module& module, const Twine& name);
void replaceInstruction(Instruction* old, Value* replacement);
// Of a load or a store.
Use& pointerOperand(Instruction& access);
bool isAllOnes(const Value* value);
// Null unless the value is an and, an or or a xor.
BinaryOperator* asLogic(Value* value);

// A call that stands for a value until a later pass computes it. LLVM may move and merge it freely.
CallInst* placeholder(Builder& builder, const Twine& name, Type* type,
                      ArrayRef<Value*> arguments = {});
bool isPlaceholder(const Value& value);
// Promises that the call's result is at most `largest`.
CallInst* atMost(CallInst* call, std::uint64_t largest);

// Applies a scalar operation to each lane, if the operands are vectors.
Value* forEachLane(Builder& builder, Type* resultType, ArrayRef<Value*> operands,
                   function_ref<Value*(ArrayRef<Value*>)> operation);

// Leaves only the allocas in the entry block, and returns the block that has the rest.
BasicBlock* splitEntry(Function& function);

// Returns a new block that holds the function's only return.
BasicBlock* mergeExits(Function& function);
// Keeps LLVM and the assembler from unrolling the loop that `backEdge` closes.
void keepRolled(Instruction& backEdge);

// Inline PTX without effects, whose result has the type of its first operand.
CallInst* pureAssembly(Builder& builder, StringRef text, StringRef constraints,
                       ArrayRef<Value*> operands);
// A constant of 16 or 32 bits that LLVM cannot fold, though the assembler can.
Value* hideConstant(Builder& builder, const APInt& value);

// Empty unless the call is inline PTX.
StringRef assemblyText(const CallBase& call);

}  // namespace cuttle::codegen

// LLVM and the assembler both fold an approximate instruction with constant operands, to a value
// that the hardware may not give. So an operand that is not constant in the generic code must not
// become so in a variant.

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>

#include "codegen/launch.h"
#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

constexpr const char* kHiddenOperand = "cuttle.hidden.f";

bool isApproximate(const CallInst& call) {
  if (call.isInlineAsm()) {
    return assemblyText(call).contains(".approx") || assemblyText(call).contains("div.full");
  }
  if (is_contained(
          {Intrinsic::sin, Intrinsic::cos, Intrinsic::tanh, Intrinsic::exp2, Intrinsic::log2},
          call.getIntrinsicID())) {
    return true;
  }
  const StringRef name = call.getCalledOperand()->getName();
  return name.starts_with("llvm.nvvm.") && (name.contains(".approx") || name.contains("div.full"));
}

bool isHiddenOperand(const Value& value) {
  return isPlaceholder(value) &&
         cast<CallInst>(value).getCalledOperand()->getName().starts_with(kHiddenOperand);
}

// The values that stay unknown even if the assembler unrolls every loop.
SmallPtrSet<const Value*, 32> findRunTimeValues(Function& function) {
  SmallPtrSet<const Value*, 32> found(from_range, make_pointer_range(function.args()));
  for (BasicBlock* block : ReversePostOrderTraversal(&function)) {
    for (Instruction& instruction : *block) {
      // A phi has seen only what enters its loop, and a hidden operand is about to become unknown.
      if (isa<LoadInst>(instruction) || isPlaceholder(instruction) ||
          any_of(instruction.operand_values(), [&](Value* part) { return found.contains(part); })) {
        found.insert(&instruction);
      }
    }
  }
  return found;
}

}  // namespace

void hideApproximateOperands(Function& function) {
  for (CallInst* call : collect<CallInst>(function)) {
    if (!isApproximate(*call)) continue;
    Builder builder(call);
    for (Use& operand : call->args()) {
      Type* type = operand->getType();
      if (isa<Constant>(operand) || !type->isFPOrFPVectorTy()) continue;
      const std::string name = (kHiddenOperand + Twine(type->getScalarSizeInBits())).str();
      operand.set(forEachLane(builder, type, operand.get(), [&](ArrayRef<Value*> lane) {
        return placeholder(builder, name, type->getScalarType(), lane);
      }));
    }
  }
}

void revealApproximateOperands(Function& function, const KernelInfo& info) {
  const auto runTime = findRunTimeValues(function);
  SmallVector<std::pair<CallInst*, bool>> hidden;
  for (CallInst* call : collect<CallInst>(function)) {
    if (isHiddenOperand(*call)) hidden.emplace_back(call, runTime.contains(call->getArgOperand(0)));
  }
  for (const auto& [call, isRunTime] : hidden) {
    Builder builder(call);
    Value* operand = call->getArgOperand(0);
    replaceInstruction(call, isRunTime ? operand : obscure(builder, operand, info));
  }
}

}  // namespace cuttle::codegen

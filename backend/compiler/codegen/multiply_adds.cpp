// LLVM factors a * b + a as a * (b + 1), which takes two instructions where the sum takes one. In a
// chain of such sums it goes on until they cannot be put together again.

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/PatternMatch.h>

#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

constexpr StringRef kHiddenAddend = "cuttle.addend.";

// What later passes must see through.
SmallSetVector<Value*, 32> findIndicesAndBounds(Function& function) {
  SmallSetVector<Value*, 32> found;
  for (Instruction& instruction : instructions(function)) {
    if (isa<GetElementPtrInst, ICmpInst>(instruction)) found.insert(&instruction);
  }
  for (std::size_t next = 0; next < found.size(); ++next) {
    if (auto* part = dyn_cast<Instruction>(found[next])) found.insert_range(part->operand_values());
  }
  return found;
}

}  // namespace

void hideRepeatedAddends(Function& function) {
  using namespace PatternMatch;
  const auto indices = findIndicesAndBounds(function);
  for (BinaryOperator* sum : collect<BinaryOperator>(function)) {
    Type* type = sum->getType();
    Value* a = nullptr;
    Value* b = nullptr;
    if (!type->isIntOrIntVectorTy(32) || indices.contains(sum) ||
        !match(sum, m_c_Add(m_Value(a), m_c_Mul(m_Deferred(a), m_Value(b)))) || isa<Constant>(a) ||
        isa<Constant>(b)) {
      continue;
    }
    Builder builder(sum);
    const unsigned bits = type->getPrimitiveSizeInBits();
    sum->replaceUsesOfWith(
        a, placeholder(builder, kHiddenAddend + Twine(bits) + (type->isVectorTy() ? "v" : ""), type,
                       a));
  }
}

void revealRepeatedAddends(Function& function) {
  for (CallInst* call : collect<CallInst>(function)) {
    if (call->getCalledOperand()->getName().starts_with(kHiddenAddend)) {
      replaceInstruction(call, call->getArgOperand(0));
    }
  }
}

}  // namespace cuttle::codegen

// max(x + a, b) is max(x, b - a) + a. In that form the row below one work-item and the row above
// the next but one are the same value. LLVM does this only where the sum has no other use.

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

// Takes one constant out of the clamp's operand, and returns the clamp that is left, or null.
MinMaxIntrinsic* moveOffsetOut(MinMaxIntrinsic& clamp) {
  using namespace PatternMatch;
  Value* base = nullptr;
  const APInt* offset = nullptr;
  const APInt* bound = nullptr;
  const bool isSigned = clamp.isSigned();
  const bool isSum = isSigned ? match(clamp.getLHS(), m_NSWAddLike(m_Value(base), m_APInt(offset)))
                              : match(clamp.getLHS(), m_NUWAddLike(m_Value(base), m_APInt(offset)));
  if (!isSum || !match(clamp.getRHS(), m_APInt(bound))) return nullptr;
  bool overflows = false;
  const APInt moved =
      isSigned ? bound->ssub_ov(*offset, overflows) : bound->usub_ov(*offset, overflows);
  if (overflows) return nullptr;
  Builder builder(&clamp);
  Value* inner = builder.CreateBinaryIntrinsic(clamp.getIntrinsicID(), base,
                                               ConstantInt::get(clamp.getType(), moved));
  replaceInstruction(&clamp, builder.CreateAdd(inner, ConstantInt::get(clamp.getType(), *offset),
                                               "", !isSigned, isSigned));
  return dyn_cast<MinMaxIntrinsic>(inner);
}

// LLVM writes max(x - b, 0) as a saturating subtraction.
void foldOffsetIn(Instruction& difference) {
  using namespace PatternMatch;
  Value* base = nullptr;
  const APInt* offset = nullptr;
  const APInt* amount = nullptr;
  if (match(&difference, m_Intrinsic<Intrinsic::usub_sat>(
                             m_NUWAddLike(m_Value(base), m_APInt(offset)), m_APInt(amount))) &&
      offset->ule(*amount)) {
    difference.setOperand(0, base);
    difference.setOperand(1, ConstantInt::get(base->getType(), *amount - *offset));
  }
}

}  // namespace

void shareClamps(Function& kernel) {
  for (BasicBlock* block : ReversePostOrderTraversal(&kernel)) {
    for (Instruction& instruction : make_early_inc_range(*block)) {
      foldOffsetIn(instruction);
      auto* clamp = dyn_cast<MinMaxIntrinsic>(&instruction);
      while (clamp != nullptr) clamp = moveOffsetOut(*clamp);
    }
  }
}

}  // namespace cuttle::codegen

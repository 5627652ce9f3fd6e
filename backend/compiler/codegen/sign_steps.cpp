// The assembler makes four instructions of `sum + (x < 0 ? a : b)`: a test, two additions and a
// move. With the sign bit as a factor it takes three.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>

#include "codegen/passes.h"

namespace cuttle::codegen {

void multiplyBySignBits(Function& function) {
  using namespace PatternMatch;
  for (SelectInst* choice : collect<SelectInst>(function)) {
    CmpPredicate test;
    Value* number = nullptr;
    const APInt* bound = nullptr;
    const APInt* ifTrue = nullptr;
    const APInt* ifFalse = nullptr;
    bool testsNegative = false;
    if (!choice->getType()->isIntegerTy(32) || !choice->hasOneUse() ||
        !match(choice->user_back(), m_Add(m_Value(), m_Value())) ||
        !match(choice, m_Select(m_OneUse(m_ICmp(test, m_Value(number), m_APInt(bound))),
                                m_APInt(ifTrue), m_APInt(ifFalse))) ||
        number->getType() != choice->getType() || !isSignBitCheck(test, *bound, testsNegative)) {
      continue;
    }
    if (!testsNegative) std::swap(ifTrue, ifFalse);
    Builder builder(choice);
    // A negative factor that LLVM cannot see stays a product, off the pipeline that tests use.
    const APInt change = *ifTrue - *ifFalse;
    Value* sign =
        change.isNegative() ? builder.CreateLShr(number, 31) : builder.CreateAShr(number, 31);
    Value* factor = hideConstant(builder, -change.abs());
    replaceInstruction(
        choice, builder.CreateAdd(builder.CreateMul(sign, factor), builder.getInt(*ifFalse)));
  }
}

}  // namespace cuttle::codegen

// If m divides both x and d, and k < m, then (x + k) / d = x / d and (x + k) % d = x % d + k. So
// the work-items of a thread that split a flat index into a row and a column find the same row, and
// columns that are seen to lie side by side.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Support/KnownBits.h>

#include "codegen/passes.h"

namespace cuttle::codegen {

bool shareDivisions(Function& kernel) {
  const DataLayout& data = kernel.getDataLayout();
  bool changed = false;
  for (BinaryOperator* division : collect<BinaryOperator>(kernel)) {
    const auto opcode = division->getOpcode();
    if ((opcode != Instruction::UDiv && opcode != Instruction::URem) ||
        !division->getType()->isIntegerTy()) {
      continue;
    }
    Value* dividend = division->getOperand(0);
    Value* divisor = division->getOperand(1);
    const KnownBits known = computeKnownBits(dividend, data);
    const unsigned lowBits = std::min((known.Zero | known.One).countr_one(),
                                      computeKnownBits(divisor, data).countMinTrailingZeros());
    Constant* rest = ConstantInt::get(division->getType(), known.One.getLoBits(lowBits));
    if (rest->isNullValue()) continue;
    Builder builder(division);
    Value* shared = builder.CreateBinOp(opcode, builder.CreateNUWSub(dividend, rest), divisor);
    replaceInstruction(division,
                       opcode == Instruction::URem ? builder.CreateNUWAdd(shared, rest) : shared);
    changed = true;
  }
  return changed;
}

}  // namespace cuttle::codegen

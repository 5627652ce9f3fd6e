// LLVM deletes code whose result is undefined as soon as it learns the operands, which it may do in
// one variant and not in another.

#include <llvm/IR/IntrinsicsNVPTX.h>

#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

// Dividing by zero gives all ones. Dividing by -1 negates, and wraps.
void defineDivision(BinaryOperator& division) {
  const auto opcode = division.getOpcode();
  const bool isSigned = opcode == Instruction::SDiv || opcode == Instruction::SRem;
  Builder builder(&division);
  Value* dividend = division.getOperand(0);
  Value* divisor = division.getOperand(1);
  Constant* one = ConstantInt::get(division.getType(), 1);
  Value* isSpecial = isSigned ? builder.CreateICmpULE(builder.CreateAdd(divisor, one), one)
                              : builder.CreateIsNull(divisor);
  if (auto* known = dyn_cast<Constant>(isSpecial); known != nullptr && known->isNullValue()) return;

  Value* ordinary =
      builder.CreateBinOp(opcode, dividend, builder.CreateSelect(isSpecial, one, divisor));
  Value* special = Constant::getAllOnesValue(division.getType());
  if (opcode == Instruction::SRem) special = builder.CreateNot(divisor);
  if (opcode == Instruction::SDiv) {
    special = builder.CreateNot(builder.CreateAnd(builder.CreateSub(dividend, one), divisor));
  }
  replaceInstruction(&division, builder.CreateSelect(isSpecial, special, ordinary));
}

Intrinsic::ID truncatingConversion(bool fromDouble, bool toLong, bool isSigned) {
  if (fromDouble) {
    if (toLong) return isSigned ? Intrinsic::nvvm_d2ll_rz : Intrinsic::nvvm_d2ull_rz;
    return isSigned ? Intrinsic::nvvm_d2i_rz : Intrinsic::nvvm_d2ui_rz;
  }
  if (toLong) return isSigned ? Intrinsic::nvvm_f2ll_rz : Intrinsic::nvvm_f2ull_rz;
  return isSigned ? Intrinsic::nvvm_f2i_rz : Intrinsic::nvvm_f2ui_rz;
}

// The hardware's conversions saturate at 32 or 64 bits.
void defineConversion(Instruction& conversion) {
  Builder builder(&conversion);
  Type* target = conversion.getType()->getScalarType();
  const auto convert = [&](ArrayRef<Value*> lane) {
    const bool fromDouble = lane[0]->getType()->isDoubleTy();
    Value* source = fromDouble ? lane[0] : builder.CreateFPExt(lane[0], builder.getFloatTy());
    const Intrinsic::ID instruction = truncatingConversion(
        fromDouble, target->getIntegerBitWidth() > 32, isa<FPToSIInst>(conversion));
    return builder.CreateIntCast(builder.CreateIntrinsic(instruction, {source}), target,
                                 isa<FPToSIInst>(conversion));
  };
  replaceInstruction(&conversion,
                     forEachLane(builder, conversion.getType(), conversion.getOperand(0), convert));
}

}  // namespace

void defineResults(Function& function) {
  for (Instruction* instruction : collect(function)) {
    if (instruction->isIntDivRem()) {
      // An exact division is a pointer difference.
      if (!instruction->hasPoisonGeneratingFlags()) {
        defineDivision(cast<BinaryOperator>(*instruction));
      }
    } else if (isa<FPToSIInst, FPToUIInst>(instruction)) {
      defineConversion(*instruction);
    }
  }
}

}  // namespace cuttle::codegen

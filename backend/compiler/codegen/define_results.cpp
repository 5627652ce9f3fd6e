// LLVM deletes code whose result is undefined as soon as it learns the operands, which it may do in
// one variant and not in another.

#include <llvm/IR/IntrinsicsNVPTX.h>

#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

constexpr StringRef kDeferredDivision = "cuttle.divide.";
constexpr std::array kDivisions{Instruction::SDiv, Instruction::SRem, Instruction::UDiv,
                                Instruction::URem};

// Dividing by zero gives all ones. Dividing by -1 negates, and wraps.
void defineDivision(Instruction& division, Instruction::BinaryOps opcode) {
  const bool isSigned = opcode == Instruction::SDiv || opcode == Instruction::SRem;
  Builder builder(&division);
  Value* dividend = division.getOperand(0);
  Value* divisor = division.getOperand(1);
  Constant* one = ConstantInt::get(division.getType(), 1);
  Value* isSpecial = isSigned ? builder.CreateICmpULE(builder.CreateAdd(divisor, one), one)
                              : builder.CreateIsNull(divisor);
  if (auto* known = dyn_cast<Constant>(isSpecial); known != nullptr && known->isNullValue()) {
    return replaceInstruction(&division, builder.CreateBinOp(opcode, dividend, divisor));
  }

  Value* ordinary =
      builder.CreateBinOp(opcode, dividend, builder.CreateSelect(isSpecial, one, divisor));
  Value* special = Constant::getAllOnesValue(division.getType());
  if (opcode == Instruction::SRem) special = builder.CreateNot(divisor);
  if (opcode == Instruction::SDiv) {
    special = builder.CreateNot(builder.CreateAnd(builder.CreateSub(dividend, one), divisor));
  }
  replaceInstruction(&division, builder.CreateSelect(isSpecial, special, ordinary));
}

// A reciprocal covers those cases at less cost, if the divisor turns out to have one.
void deferDivision(BinaryOperator& division) {
  Type* type = division.getType();
  if (isa<Constant>(division.getOperand(1)) || !(type->isIntegerTy(32) || type->isIntegerTy(64))) {
    return defineDivision(division, division.getOpcode());
  }
  Builder builder(&division);
  replaceInstruction(
      &division,
      placeholder(builder,
                  kDeferredDivision + division.getOpcodeName() + Twine(type->getIntegerBitWidth()),
                  type, {division.getOperand(0), division.getOperand(1)}));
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
        deferDivision(cast<BinaryOperator>(*instruction));
      }
    } else if (isa<FPToSIInst, FPToUIInst>(instruction)) {
      defineConversion(*instruction);
    }
  }
}

std::optional<Instruction::BinaryOps> deferredDivision(const Value& value) {
  if (!isPlaceholder(value)) return std::nullopt;
  StringRef name = cast<CallInst>(value).getCalledOperand()->getName();
  if (!name.consume_front(kDeferredDivision)) return std::nullopt;
  return *find_if(kDivisions, [&](auto opcode) {
    return name.starts_with(Instruction::getOpcodeName(opcode));
  });
}

void expandDivisions(Function& function, function_ref<bool(Value*)> isChosen) {
  for (CallInst* call : collect<CallInst>(function)) {
    const auto opcode = deferredDivision(*call);
    if (opcode && isChosen(call->getArgOperand(1))) defineDivision(*call, *opcode);
  }
}

}  // namespace cuttle::codegen

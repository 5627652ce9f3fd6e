#include "codegen/float_bits.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

namespace cuttle::codegen {
namespace {

// Whether LLVM's back end or the assembler could drop the operation because of this operand.
bool invitesFolding(const Instruction& operation, unsigned position, const APFloat& operand) {
  if (operand.isNaN()) return true;
  const bool isUnit = abs(operand).isExactlyValue(1.0);
  switch (operation.getOpcode()) {
    case Instruction::FAdd: return operand.isNegZero();
    case Instruction::FSub: return position == 0 ? operand.isNegZero() : operand.isPosZero();
    case Instruction::FMul: return isUnit;
    default: break;
  }
  if (intrinsicOf(&operation) == Intrinsic::fma) return position == 2 && operand.isNegZero();
  const auto* call = dyn_cast<CallInst>(&operation);
  const bool divides = operation.getOpcode() == Instruction::FDiv ||
                       (call != nullptr && call->getCalledOperand()->getName().contains(".div."));
  return divides && position == 1 && isUnit;
}

// Whether it becomes an instruction that gives the one NaN in that lane. A conversion from double
// does not.
bool computesOneNan(Instruction& operation, unsigned lane) {
  if (!isArithmetic(&operation)) return false;
  bool hasVariable = false;
  for (Use& operand : operation.operands()) {
    if (!isFloatOrHalf(operand)) continue;
    const ConstantFP* constant = constantInLane(operand, lane);
    hasVariable |= constant == nullptr;
    if (constant != nullptr &&
        invitesFolding(operation, operand.getOperandNo(), constant->getValue())) {
      return false;
    }
  }
  return hasVariable;
}

}  // namespace

bool isFloatOrHalf(const Value* value) {
  const Type* type = value->getType()->getScalarType();
  return type->isFloatTy() || type->isHalfTy();
}

Intrinsic::ID intrinsicOf(const Value* value) {
  const auto* call = dyn_cast<IntrinsicInst>(value);
  return call != nullptr ? call->getIntrinsicID() : Intrinsic::not_intrinsic;
}

bool changesOnlySign(const Value* value) {
  return isa<UnaryOperator>(value) || intrinsicOf(value) == Intrinsic::fabs ||
         intrinsicOf(value) == Intrinsic::copysign;
}

bool onlyMoves(const Value* value) {
  return isa<PHINode, SelectInst, FreezeInst, ExtractElementInst, InsertElementInst,
             ShuffleVectorInst>(value);
}

bool isArithmetic(const Value* value) {
  if (isa<BinaryOperator, FCmpInst, FPExtInst, FPTruncInst>(value) || isPlaceholder(*value)) {
    return true;
  }
  const auto* call = dyn_cast<IntrinsicInst>(value);
  return call != nullptr && call->doesNotAccessMemory() && !changesOnlySign(call);
}

bool isNeverNan(const Value* value) {
  if (const auto* call = dyn_cast<IntrinsicInst>(value)) {
    const StringRef name = call->getCalledOperand()->getName();
    return name.contains("i2f.") || name.contains("ll2f.");
  }
  return isa<UndefValue, SIToFPInst, UIToFPInst>(value) ||
         PatternMatch::match(value, PatternMatch::m_NonNaN());
}

bool isNanMark(const Value* value) { return intrinsicOf(value) == Intrinsic::arithmetic_fence; }

unsigned laneCount(const Value* value) {
  const auto* vector = dyn_cast<FixedVectorType>(value->getType());
  return vector != nullptr ? vector->getNumElements() : 1;
}

const ConstantFP* constantInLane(Value* value, unsigned lane) {
  return dyn_cast_or_null<ConstantFP>(
      value->getType()->isVectorTy() ? findScalarElement(value, lane) : value);
}

bool hasOnlyOneNan(Value* value, unsigned lane) {
  SmallSetVector<std::pair<Value*, unsigned>, 16> sources;
  sources.insert({value, lane});
  for (std::size_t next = 0; next < sources.size(); ++next) {
    const auto [source, index] = sources[next];
    Value* element = source->getType()->isVectorTy() ? findScalarElement(source, index) : nullptr;
    auto* instruction = dyn_cast<Instruction>(source);
    if (element != nullptr) {
      sources.insert({element, 0});
    } else if (isNeverNan(source) || isNanMark(source)) {
      continue;
    } else if (onlyMoves(source)) {
      const bool keepsLanes = isa<PHINode, SelectInst, FreezeInst>(source);
      for (Value* operand : instruction->operand_values()) {
        if (!isFloatOrHalf(operand)) continue;
        for (const unsigned other : seq(laneCount(operand))) {
          if (!keepsLanes || other == index) sources.insert({operand, other});
        }
      }
    } else if (instruction == nullptr || !computesOneNan(*instruction, index)) {
      return false;
    }
  }
  return true;
}

void visitShowingUses(Function& function, function_ref<bool(Use&)> settles) {
  const auto passesOn = [](const Value* value) {
    return onlyMoves(value) || changesOnlySign(value);
  };
  SmallSetVector<Use*, 32> uses;
  for (Instruction& instruction : instructions(function)) {
    if (intrinsicOf(&instruction) == Intrinsic::copysign) {
      uses.insert(&instruction.getOperandUse(1));
    } else if (!isArithmetic(&instruction) && !passesOn(&instruction)) {
      uses.insert_range(make_pointer_range(instruction.operands()));
    }
  }
  for (std::size_t next = 0; next < uses.size(); ++next) {
    Use& use = *uses[next];
    if (isFloatOrHalf(use) && !settles(use) && passesOn(use)) {
      uses.insert_range(make_pointer_range(cast<User>(use)->operands()));
    }
  }
}

}  // namespace cuttle::codegen

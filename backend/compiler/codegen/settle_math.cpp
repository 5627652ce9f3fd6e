#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/PatternMatch.h>

#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

Instruction* fusableProduct(Value* value) {
  auto* product = dyn_cast<Instruction>(value);
  const bool isFusable = product != nullptr && product->getOpcode() == Instruction::FMul &&
                         product->hasAllowContract();
  return isFusable ? product : nullptr;
}

void fuseSum(Instruction& sum) {
  Instruction* left = fusableProduct(sum.getOperand(0));
  Instruction* right = fusableProduct(sum.getOperand(1));
  if (!sum.hasAllowContract() || left == right) return;
  const bool fusesLeft =
      right == nullptr || (left != nullptr && (left->hasOneUse() || !right->hasOneUse()));
  Instruction* product = fusesLeft ? left : right;
  Builder builder(&sum);
  Value* factor = product->getOperand(0);
  Value* addend = sum.getOperand(fusesLeft ? 1 : 0);
  if (sum.getOpcode() == Instruction::FSub) {
    Value*& negated = fusesLeft ? addend : factor;
    negated = builder.CreateFNeg(negated);
  }
  replaceInstruction(&sum, builder.CreateFMA(factor, product->getOperand(1), addend));
}

bool mayApproximate(const Instruction& instruction) {
  return instruction.getType()->getScalarType()->isFloatTy() &&
         (instruction.hasMetadata(LLVMContext::MD_fpmath) || instruction.hasApproxFunc());
}

void replaceByLanes(Instruction& instruction, Intrinsic::ID operation, ArrayRef<Value*> operands) {
  Builder builder(&instruction);
  const auto apply = [&](ArrayRef<Value*> lane) {
    return builder.CreateIntrinsic(operation, lane);
  };
  replaceInstruction(&instruction, forEachLane(builder, instruction.getType(), operands, apply));
}

// The x of an approximate sqrt(x), or null.
Value* approximateRadicand(Value* value) {
  auto* root = dyn_cast<IntrinsicInst>(value);
  const bool isRoot =
      root != nullptr && (root->getIntrinsicID() == Intrinsic::nvvm_sqrt_approx_f ||
                          root->getIntrinsicID() == Intrinsic::nvvm_sqrt_approx_ftz_f);
  return isRoot ? root->getArgOperand(0) : nullptr;
}

void approximateDivision(Instruction& division, bool flushes) {
  Value* dividend = division.getOperand(0);
  Value* divisor = division.getOperand(1);
  if (Value* radicand = approximateRadicand(divisor); radicand && division.hasAllowContract()) {
    // One special-function instruction instead of two, and more accurate than they are.
    Builder builder(&division);
    Value* inverse = builder.CreateIntrinsic(
        flushes ? Intrinsic::nvvm_rsqrt_approx_ftz_f : Intrinsic::nvvm_rsqrt_approx_f, {radicand});
    builder.setFastMathFlags(division.getFastMathFlags());
    const bool isReciprocal = PatternMatch::match(dividend, PatternMatch::m_FPOne());
    replaceInstruction(&division, isReciprocal ? inverse : builder.CreateFMul(dividend, inverse));
    return;
  }
  Intrinsic::ID operation = flushes ? Intrinsic::nvvm_div_full_ftz : Intrinsic::nvvm_div_full;
  if (division.hasApproxFunc()) {
    operation = flushes ? Intrinsic::nvvm_div_approx_ftz_f : Intrinsic::nvvm_div_approx_f;
  }
  replaceByLanes(division, operation, {dividend, divisor});
}

void settleCall(IntrinsicInst& call, bool flushes) {
  if (call.getIntrinsicID() == Intrinsic::fmuladd) {
    Builder builder(&call);
    replaceInstruction(&call, builder.CreateFMA(call.getArgOperand(0), call.getArgOperand(1),
                                                call.getArgOperand(2)));
  } else if (call.getIntrinsicID() == Intrinsic::sqrt && mayApproximate(call)) {
    replaceByLanes(call,
                   flushes ? Intrinsic::nvvm_sqrt_approx_ftz_f : Intrinsic::nvvm_sqrt_approx_f,
                   call.getArgOperand(0));
  }
}

// NVPTX has these only as approximations, and selects them only with the flag that allows one.
bool needsApproximationFlag(const Instruction& instruction) {
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  return call != nullptr &&
         is_contained({Intrinsic::sin, Intrinsic::cos, Intrinsic::tanh}, call->getIntrinsicID());
}

}  // namespace

void settleMath(Function& function, const CodeOptions& options) {
  const bool flushes = options.flushDenormals;
  for (IntrinsicInst* call : collect<IntrinsicInst>(function)) settleCall(*call, flushes);
  for (BinaryOperator* operation : collect<BinaryOperator>(function)) {
    if (operation->getOpcode() == Instruction::FDiv && mayApproximate(*operation)) {
      approximateDivision(*operation, flushes);
    }
  }
  for (BinaryOperator* operation : collect<BinaryOperator>(function)) {
    if (is_contained({Instruction::FAdd, Instruction::FSub}, operation->getOpcode())) {
      fuseSum(*operation);
    }
  }
  for (Instruction& instruction : instructions(function)) {
    if (!isa<FPMathOperator>(instruction)) continue;
    FastMathFlags flags;
    flags.setApproxFunc(needsApproximationFlag(instruction));
    instruction.copyFastMathFlags(flags);
  }
}

}  // namespace cuttle::codegen

// One pipeline does all logic, shifts and three-way sums, and another multiplies. Hashes and random
// generators saturate the first and leave the second idle. Some of their additions therefore become
// `a * 1 + b`, with a 1 that the assembler cannot see.

#include <llvm/IR/PatternMatch.h>

#include "codegen/launch.h"
#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

using namespace PatternMatch;

// In shorter blocks the extra instructions cost more than the pipeline gains.
constexpr int kFewestLogicOperations = 64;

// The assembler adds to a shifted or rotated word at no cost.
bool isFreeShift(Value* value) {
  return value->hasOneUse() &&
         match(value, m_CombineOr(m_Shift(m_Value(), m_ConstantInt()),
                                  m_FShl(m_Value(), m_Value(), m_ConstantInt())));
}

bool isPlainSum(const Value* value) {
  const auto* sum = dyn_cast<BinaryOperator>(value);
  return sum != nullptr && sum->getOpcode() == Instruction::Add &&
         sum->getType()->isIntegerTy(32) && none_of(sum->operands(), isFreeShift);
}

struct PipelineWork {
  int logic = 0;
  int products = 0;
  int other = 0;
  // Each pair of these would be one three-way sum.
  SmallVector<std::pair<Instruction*, Instruction*>> sums;
};

// An estimate of the block's machine instructions.
PipelineWork countWork(BasicBlock& block) {
  PipelineWork work;
  SmallPtrSet<const Value*, 32> paired;
  const auto partnerOf = [&](Instruction& outer, const auto& isKind) -> Instruction* {
    for (Value* operand : outer.operand_values()) {
      if (isKind(operand) && operand->hasOneUse() && !paired.contains(operand) &&
          cast<Instruction>(operand)->getParent() == &block) {
        paired.insert(&outer);
        return cast<Instruction>(operand);
      }
    }
    return nullptr;
  };
  for (Instruction& instruction : block) {
    const int words = instruction.getType()->isIntegerTy(64) ? 2 : 1;
    const auto* call = dyn_cast<CallInst>(&instruction);
    if (isPlainSum(&instruction)) {
      Instruction* inner = partnerOf(instruction, isPlainSum);
      if (inner != nullptr) work.sums.emplace_back(inner, &instruction);
      work.products += inner != nullptr ? -1 : 1;
    } else if (asLogic(&instruction) != nullptr) {
      work.logic += partnerOf(instruction, asLogic) != nullptr ? 0 : words;
    } else if (instruction.isShift() || isa<SelectInst, ICmpInst>(instruction) ||
               (call != nullptr && call->getType()->isIntegerTy())) {
      work.logic += words;
    } else if (instruction.getOpcode() == Instruction::Mul) {
      work.products += words * words;
    } else if (instruction.mayReadOrWriteMemory() || instruction.getType()->isFPOrFPVectorTy()) {
      ++work.other;
    }
  }
  return work;
}

}  // namespace

void balanceSums(Function& function, const KernelInfo& info) {
  Value* one = nullptr;
  for (BasicBlock& block : function) {
    const PipelineWork work = countWork(block);
    // Accesses and floats would set the pace, or share the multiplier.
    if (work.logic < kFewestLogicOperations || work.other * 8 > work.logic) continue;
    // Each sum that moves takes one instruction from a pipeline and gives two to the other.
    const int count = static_cast<int>(work.sums.size());
    const int moves = std::clamp((work.logic + count - work.products) / 3, 0, count);
    for (const auto [index, pair] : enumerate(work.sums)) {
      if ((index + 1) * moves / count == index * moves / count) continue;
      if (one == nullptr) {
        Builder entry(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
        one = obscure(entry, entry.getInt32(1), info);
      }
      for (Instruction* sum : {pair.first, pair.second}) {
        // An immediate would take the operand slot that holds the 1 without a register.
        if (isa<Constant>(sum->getOperand(1))) continue;
        Builder builder(sum);
        replaceInstruction(sum, pureAssembly(builder, "mad.lo.u32 $0, $1, $2, $3;", "=r,r,r,r",
                                             {sum->getOperand(0), one, sum->getOperand(1)}));
      }
    }
  }
}

}  // namespace cuttle::codegen

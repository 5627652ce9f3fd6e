#include "codegen/item_strides.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace cuttle::codegen {

ItemStrides::ItemStrides(Function& function, ArrayRef<CallInst*> ids) {
  for (const CallInst* id : ids) strides_[id] = 1;
  for (BasicBlock* block : ReversePostOrderTraversal(&function)) {
    for (const Instruction& instruction : *block) {
      if (const std::int64_t stride = estimate(instruction); stride != 0) {
        strides_[&instruction] = std::abs(stride) < kIrregular ? stride : kIrregular;
      }
    }
  }
}

std::int64_t ItemStrides::estimate(const Instruction& instruction) const {
  std::int64_t largest = 0;
  for (const Value* operand : instruction.operand_values()) {
    if (std::abs(of(operand)) > std::abs(largest)) largest = of(operand);
  }
  if (largest == 0 || largest == kIrregular) return largest;
  const auto operand = [&](unsigned index) { return of(instruction.getOperand(index)); };
  const auto* factor =
      dyn_cast<ConstantInt>(instruction.getOperand(instruction.getNumOperands() - 1));
  const std::int64_t constant =
      factor != nullptr ? factor->getValue().getLimitedValue(kIrregular) : kIrregular;
  switch (instruction.getOpcode()) {
    case Instruction::Add: return operand(0) + operand(1);
    case Instruction::Sub: return operand(0) - operand(1);
    case Instruction::Mul: return largest * constant;
    // A shift by 32 and back is how LLVM writes a conversion to int.
    case Instruction::Shl: return constant == 32 ? largest : largest << std::min<int>(constant, 20);
    case Instruction::GetElementPtr: {
      std::int64_t bytes = operand(0);
      for (auto step = gep_type_begin(instruction); step != gep_type_end(instruction); ++step) {
        if (step.isStruct()) continue;
        const std::uint64_t size = step.getSequentialElementStride(instruction.getDataLayout());
        bytes += of(step.getOperand()) * std::min<std::int64_t>(size, kIrregular);
      }
      return bytes;
    }
    case Instruction::Load: return kIrregular;
    default: return largest;  // Clamping, wrapping and dividing keep neighbours together.
  }
}

SmallVector<WeightedAccess> findAccesses(Function& function, ArrayRef<unsigned> spaces) {
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  SmallVector<WeightedAccess> accesses;
  for (Instruction& instruction : instructions(function)) {
    Value* pointer = getLoadStorePointerOperand(&instruction);
    if (pointer == nullptr || !is_contained(spaces, pointer->getType()->getPointerAddressSpace())) {
      continue;
    }
    const unsigned depth = std::min(loops.getLoopDepth(instruction.getParent()), 4U);
    const auto bytes = function.getDataLayout().getTypeStoreSize(getLoadStoreType(&instruction));
    accesses.push_back({&instruction, pointer, static_cast<std::uint32_t>(bytes),
                        std::uint64_t{1} << (4 * depth)});
  }
  return accesses;
}

}  // namespace cuttle::codegen

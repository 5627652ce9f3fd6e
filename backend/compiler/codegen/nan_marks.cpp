// The GPU's float and half arithmetic gives one NaN, whatever went in. LLVM does not keep to that
// when it folds constants or drops `* 1`, which it may do in one variant and not in another. No
// arithmetic can tell NaNs apart, so LLVM stays free, and results are marked only where their bits
// show. A mark costs nothing if the instruction that is left before it gives the one NaN anyway.
//
// Double arithmetic passes on one of its operands' NaNs instead. Which one is the assembler's
// choice, and to hide it would take three instructions a result, so doubles are not marked.

#include <llvm/ADT/SetVector.h>

#include "codegen/float_bits.h"
#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

using FloatSet = SmallSetVector<Value*, 32>;

// The values that pass the test, and those that may be copies of one.
FloatSet findCopies(Function& function, function_ref<bool(const Value*)> isSource) {
  FloatSet found;
  for (Instruction& instruction : instructions(function)) {
    for (Value* operand : instruction.operand_values()) {
      if (!isFloatOrHalf(operand) || onlyMoves(operand) || !isSource(operand)) continue;
      if (isa<Instruction>(operand)) found.insert(operand);
      if (onlyMoves(&instruction)) found.insert(&instruction);
    }
  }
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (User* user : found[next]->users()) {
      if (onlyMoves(user)) found.insert(user);
    }
  }
  return found;
}

// The assembler keeps a sum with -0, and folds a negation into it.
Value* withOneNan(Builder& builder, Value* value) {
  if (value->getType()->isHalfTy()) {
    return pureAssembly(builder,
                        "{ .reg .b16 zero; mov.b16 zero, 0x8000; add.rn.f16 $0, $1, zero; }",
                        "=h,h", value);
  }
  return pureAssembly(builder, "add.rn.f32 $0, $1, 0f80000000;", "=f,f", value);
}

SmallVector<CallInst*> findNanMarks(Function& function) {
  return filter_to_vector<6>(collect<CallInst>(function), isNanMark);
}

}  // namespace

void markNans(Function& function) {
  const FloatSet computed = findCopies(function, isArithmetic);
  const FloatSet copied = findCopies(
      function, [](const Value* value) { return !isArithmetic(value) && !isNeverNan(value); });
  SmallVector<Use*> results;
  visitShowingUses(function, [&](Use& use) {
    if (!computed.contains(use) || copied.contains(use)) return false;
    results.push_back(&use);
    return true;
  });
  DenseMap<Value*, CallInst*> marks;
  for (Use* use : results) {
    auto* result = cast<Instruction>(*use);
    CallInst*& mark = marks[result];
    if (mark == nullptr) {
      // Next to a store, it would keep LLVM from merging that with another branch's.
      Builder builder(&**result->getInsertionPointAfterDef());
      mark = builder.CreateArithmeticFence(result, result->getType());
      mark->getCalledFunction()->setSpeculatable();
    }
    use->set(mark);
  }
}

void trimNanMarks(Function& function) {
  SmallPtrSet<const Use*, 32> showing;
  visitShowingUses(function, [&](Use& use) { return !showing.insert(&use).second; });
  for (CallInst* mark : findNanMarks(function)) {
    Value* result = mark->getArgOperand(0);
    mark->replaceUsesWithIf(result, [&](Use& use) { return !showing.contains(&use); });
    if (mark->use_empty()) mark->eraseFromParent();
  }
}

void settleNans(Function& function, const CodeOptions& options) {
  // Without optimisation, the back end may find constants that are not in sight here.
  const auto isSettled = [&](Value* result, unsigned lane) {
    return options.optimize && hasOnlyOneNan(result, lane);
  };
  SmallVector<std::pair<CallInst*, SmallVector<unsigned>>> marks;
  for (CallInst* mark : findNanMarks(function)) {
    marks.emplace_back(mark, SmallVector<unsigned>());
    for (const unsigned lane : seq(laneCount(mark))) {
      if (!isSettled(mark->getArgOperand(0), lane)) marks.back().second.push_back(lane);
    }
  }
  for (const auto& [mark, lanes] : marks) {
    Builder builder(mark);
    Value* result = mark->getArgOperand(0);
    for (const unsigned lane : lanes) {
      const bool isVector = result->getType()->isVectorTy();
      Value* settled =
          withOneNan(builder, isVector ? builder.CreateExtractElement(result, lane) : result);
      result = isVector ? builder.CreateInsertElement(result, settled, lane) : settled;
    }
    replaceInstruction(mark, result);
  }
}

}  // namespace cuttle::codegen

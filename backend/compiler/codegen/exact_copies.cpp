// The GPU's neg, abs, min and max replace a NaN with their own. LLVM and the assembler choose
// between them and plain bit operations by what is constant, which differs between variants.

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/PatternMatch.h>

#include "codegen/float_bits.h"
#include "codegen/launch.h"
#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

bool hasConstantLane(Value* value) {
  return any_of(seq(laneCount(value)),
                [&](unsigned lane) { return constantInLane(value, lane) != nullptr; });
}

Value* changeSignBit(Instruction& change) {
  Builder builder(&change);
  const unsigned bits = change.getType()->getScalarSizeInBits();
  Type* type = change.getType()->getWithNewType(builder.getIntNTy(bits));
  const auto operand = [&](unsigned index) {
    return builder.CreateBitCast(change.getOperand(index), type);
  };
  const APInt sign = APInt::getSignMask(bits);
  Value* result = isa<UnaryOperator>(change) ? builder.CreateXor(operand(0), sign)
                                             : builder.CreateAnd(operand(0), ~sign);
  if (intrinsicOf(&change) == Intrinsic::copysign) {
    result = builder.CreateOr(result, builder.CreateAnd(operand(1), sign));
  }
  return builder.CreateBitCast(result, change.getType());
}

void hideMask(Instruction& logic, const APInt& mask) {
  Builder builder(&logic);
  Value* hidden = hideConstant(builder, mask);
  if (auto* vector = dyn_cast<VectorType>(logic.getType())) {
    hidden = builder.CreateVectorSplat(vector->getElementCount(), hidden);
  }
  logic.setOperand(1, hidden);
}

// LLVM's back end would turn integer logic on a float's sign into neg or abs, also where it first
// has to fold away the logic that follows.
void hideSignMasks(Function& function) {
  using namespace PatternMatch;
  SmallSetVector<std::pair<Value*, unsigned>, 8> words;  // Each with the width of its float.
  for (BitCastInst* cast : collect<BitCastInst>(function)) {
    if (isFloatOrHalf(cast) && !all_of(cast->users(), isArithmetic)) {
      words.insert({cast->getOperand(0), cast->getType()->getScalarSizeInBits()});
    }
  }
  for (std::size_t next = 0; next < words.size(); ++next) {
    const auto [word, bits] = words[next];
    BinaryOperator* logic = asLogic(word);
    if (logic == nullptr) continue;
    for (Value* operand : logic->operand_values()) words.insert({operand, bits});
    const APInt* mask = nullptr;
    if (match(logic->getOperand(1), m_APInt(mask)) && mask->getBitWidth() == bits &&
        (mask->isSignMask() || mask->isMaxSignedValue())) {
      hideMask(*logic, *mask);
    }
  }
}

// The assembler turns `x > 1 ? 1 : x` into a minimum, but not `x > y ? y : x`.
void hideBound(SelectInst& choice, const KernelInfo& info, const CodeOptions& options) {
  const auto* test = dyn_cast<FCmpInst>(choice.getCondition());
  if (test == nullptr) return;
  for (const unsigned side : {1, 2}) {
    Value* bound = choice.getOperand(side);
    Value* other = choice.getOperand(3 - side);
    const auto invitesMinimum = [&](unsigned lane) {
      // Without optimisation, the assembler may find constants that are not in sight here.
      if (!options.optimize) return true;
      const ConstantFP* constant = constantInLane(bound, lane);
      return constant != nullptr && !constant->isZero() && !hasOnlyOneNan(other, lane);
    };
    if (!is_contained(test->operand_values(), other) ||
        none_of(seq(laneCount(bound)), invitesMinimum)) {
      continue;
    }
    Builder builder(&choice);
    const auto hide = [&](ArrayRef<Value*> lane) { return obscure(builder, lane[0], info); };
    choice.setOperand(side, forEachLane(builder, choice.getType(), bound, hide));
  }
}

}  // namespace

void keepCopiesExact(Function& function, const KernelInfo& info, const CodeOptions& options) {
  SmallSetVector<Instruction*, 8> changes;
  SmallSetVector<SelectInst*, 8> choices;
  visitShowingUses(function, [&](Use& use) {
    if (changesOnlySign(use)) changes.insert(cast<Instruction>(use));
    if (auto* choice = dyn_cast<SelectInst>(use)) choices.insert(choice);
    return false;
  });
  for (SelectInst* choice : choices) hideBound(*choice, info, options);
  for (Instruction* change : changes) {
    // The back end keeps a copysign of floats, unless it knows the sign.
    if (intrinsicOf(change) == Intrinsic::copysign && options.optimize &&
        change->getType()->getScalarType()->isFloatTy() &&
        !hasConstantLane(change->getOperand(1))) {
      continue;
    }
    Value* exact = changeSignBit(*change);
    change->replaceUsesWithIf(exact, [](Use& use) { return !isArithmetic(use.getUser()); });
  }
  hideSignMasks(function);
}

}  // namespace cuttle::codegen

// LLVM's back end widens a 16-bit compare-and-swap to the word around it. That word may end past
// its object, which the emulator takes for a bad access. PTX has the instruction since sm_70.

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/InlineAsm.h>

#include <format>

#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

std::string opcodeOf(const AtomicCmpXchgInst& swap) {
  const StringRef scopeName =
      swap.getContext().getSyncScopeName(swap.getSyncScopeID()).value_or("");
  const char* scope = StringSwitch<const char*>(scopeName)
                          .Case("block", "cta")
                          .Case("device", "gpu")
                          .Default("sys");
  const unsigned space = swap.getPointerAddressSpace();
  const char* window = space == kGlobalSpace ? ".global" : (space == kSharedSpace ? ".shared" : "");
  return std::format("atom.relaxed.{}{}.cas.b16", scope, window);
}

}  // namespace

void keepHalfSwapsNarrow(Function& function) {
  for (AtomicCmpXchgInst* swap : collect<AtomicCmpXchgInst>(function)) {
    Value* expected = swap->getCompareOperand();
    Type* type = expected->getType();
    if (!type->isIntegerTy(16) || swap->getMergedOrdering() != AtomicOrdering::Monotonic) continue;
    Builder builder(swap);
    Value* object = swap->getPointerOperand();
    Value* old = builder.CreateCall(
        InlineAsm::get(FunctionType::get(type, {object->getType(), type, type}, false),
                       opcodeOf(*swap) + " $0, [$1], $2, $3;", "=h,l,h,h,~{memory}", true),
        {object, expected, swap->getNewValOperand()});
    Value* outcome = builder.CreateInsertValue(PoisonValue::get(swap->getType()), old, 0);
    replaceInstruction(swap,
                       builder.CreateInsertValue(outcome, builder.CreateICmpEQ(old, expected), 1));
  }
}

}  // namespace cuttle::codegen

// `int i; ...; i += get_global_size(0)` widens, adds and truncates. LLVM would move the truncation
// to the top of the loop, and then no longer see a counter.

#include <llvm/IR/PatternMatch.h>

#include "codegen/passes.h"

namespace cuttle::codegen {

void narrowCounters(Function& function) {
  using namespace PatternMatch;
  for (TruncInst* next : collect<TruncInst>(function)) {
    Instruction* widened = nullptr;
    Value* step = nullptr;
    Value* previous = nullptr;
    const auto counter = m_CombineAnd(m_Instruction(widened), m_ZExtOrSExt(m_Value(previous)));
    if (!match(next->getOperand(0), m_c_Add(counter, m_Value(step))) || !isa<PHINode>(previous) ||
        !is_contained(cast<PHINode>(previous)->incoming_values(), next)) {
      continue;
    }
    // Programs count on a char or a short to wrap. An int is treated as if an int were added.
    const bool staysInRange = isa<SExtInst>(widened) && next->getType()->isIntegerTy(32);
    Builder builder(next);
    replaceInstruction(next, builder.CreateAdd(previous, builder.CreateTrunc(step, next->getType()),
                                               "", false, staysInRange));
  }
}

}  // namespace cuttle::codegen

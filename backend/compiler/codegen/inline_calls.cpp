#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

// The instructions that the extra copies of one function may add. Without a limit, code can grow
// exponentially with the depth of calls.
constexpr std::size_t kInlineGrowth = 60'000;
constexpr std::size_t kNoInlineGrowth = 4'000;

bool isWorthInlining(const Function& callee) {
  const std::size_t limit =
      callee.hasFnAttribute(Attribute::NoInline) ? kNoInlineGrowth : kInlineGrowth;
  const std::size_t size = callee.getInstructionCount();
  constexpr std::size_t kCallSize = 64;
  return size <= kCallSize || size * (callee.getNumUses() - 1) <= limit;
}

}  // namespace

bool inlineCalls(Function& kernel) {
  bool isRecursive = false;
  SmallVector<Function*> calleesFirst;
  {
    CallGraph graph(*kernel.getParent());
    for (auto group = scc_begin(graph[&kernel]); !group.isAtEnd(); ++group) {
      Function* function = group->front()->getFunction();
      if (function == nullptr || function->isDeclaration() || function == &kernel) continue;
      if (group.hasCycle()) {
        isRecursive = true;
      } else {
        calleesFirst.push_back(function);
      }
    }
  }
  for (Function* callee : calleesFirst) {
    if (!isWorthInlining(*callee)) continue;
    // A copy made from a caller that is inlined later includes this one.
    for (User* user : to_vector(callee->users())) {
      auto* call = dyn_cast<CallInst>(user);
      if (call == nullptr || call->getCalledFunction() != callee) continue;
      InlineFunctionInfo unused;
      InlineFunction(*call, unused);
    }
    if (callee->use_empty()) callee->eraseFromParent();
  }
  return isRecursive;
}

}  // namespace cuttle::codegen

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

// LLVM's own copies are aligned beyond their source, which stops it from removing unneeded ones.
void copyStructsAtCalls(Function& callee) {
  for (Argument& argument : callee.args()) {
    Type* type = argument.getParamByValType();
    if (type == nullptr) continue;
    const DataLayout& data = callee.getDataLayout();
    const Align alignment = data.getValueOrABITypeAlignment(argument.getParamAlign(), type);
    for (User* user : callee.users()) {
      auto* call = cast<CallInst>(user);
      Builder builder(&call->getFunction()->getEntryBlock().front());
      AllocaInst* copy = builder.CreateAlloca(type);
      copy->setAlignment(alignment);
      builder.SetInsertPoint(call);
      Use& operand = call->getArgOperandUse(argument.getArgNo());
      builder.CreateMemCpy(copy, alignment, operand, MaybeAlign(), data.getTypeAllocSize(type));
      operand.set(copy);
      call->removeParamAttr(argument.getArgNo(), Attribute::ByVal);
    }
    argument.removeAttr(Attribute::ByVal);
  }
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
    if (!callee->hasAddressTaken()) copyStructsAtCalls(*callee);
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

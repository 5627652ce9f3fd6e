// Where a warp may have diverged, the assembler gathers it before a barrier, a shuffle or the like,
// and may schedule that anywhere in its block. Above the store that releases a lock, the holder
// would wait for the threads that wait for the lock. A warp barrier that is written out stays put.

#include <llvm/ADT/SCCIterator.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

bool pollsMemory(const Instruction& instruction) {
  if (instruction.use_empty()) return false;
  const auto* call = dyn_cast<CallInst>(&instruction);
  return instruction.isAtomic() || instruction.isVolatile() ||
         (call != nullptr && assemblyText(*call).contains("atom."));
}

bool maySpin(Function& function) {
  for (auto blocks = scc_begin(&function); !blocks.isAtEnd(); ++blocks) {
    const auto polls = [](const BasicBlock* block) { return any_of(*block, pollsMemory); };
    if (blocks.hasCycle() && any_of(*blocks, polls)) return true;
  }
  return false;
}

bool waitsForWholeWarp(const CallInst& call) {
  StringRef name = call.getCalledOperand()->getName();
  if (!name.consume_front("llvm.nvvm.")) return false;
  const StringRef family = name.split('.').first;
  if (family == "barrier") return name.starts_with("barrier.cta.");
  if (!is_contained({"shfl", "vote", "redux"}, family) || !name.contains(".sync")) {
    return false;
  }
  return isAllOnes(call.getArgOperand(family == "redux" ? 1 : 0));
}

}  // namespace

void gatherWarpsAtBarriers(Function& function) {
  if (!maySpin(function)) return;
  for (CallInst* call : collect<CallInst>(function)) {
    if (!waitsForWholeWarp(*call)) continue;
    Builder builder(call);
    builder.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, {builder.getInt32(~0U)});
  }
}

}  // namespace cuttle::codegen

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "codegen/builtin_library.h"
#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

bool isSolitaryAssembly(const CallInst& call) {
  const StringRef text = assemblyText(call);
  const auto mentions = [&](const char* word) { return text.contains(word); };
  if (!call.hasFnAttr(kLibraryAssembly) ||
      any_of(std::array{"%", ".sync", "bar", "fence", "activemask", "atom.", ".shared"},
             mentions)) {
    return false;
  }
  return !cast<InlineAsm>(call.getCalledOperand())->hasSideEffects() ||
         any_of(std::array{"sust.", "suld.", "tex.", "st.global", "ld.global"}, mentions);
}

bool isSolitaryCall(const CallInst& call) {
  if (isPlaceholder(call)) return true;
  if (call.isInlineAsm()) return isSolitaryAssembly(call);
  const auto* intrinsic = dyn_cast<IntrinsicInst>(&call);
  if (intrinsic == nullptr || intrinsic->getCalledFunction()->isConvergent()) return false;
  const StringRef name = intrinsic->getCalledFunction()->getName();
  if (name.contains(".sreg.")) return false;
  return intrinsic->doesNotAccessMemory() || isa<MemIntrinsic>(intrinsic) ||
         intrinsic->isAssumeLikeIntrinsic() || name.contains("prefetch");
}

bool isBarrier(const Instruction& instruction) {
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  return call != nullptr && call->getIntrinsicID() == Intrinsic::nvvm_barrier_cta_sync_aligned_all;
}

bool decidesBranch(const Instruction& source) {
  SmallSetVector<const User*, 16> derived;
  derived.insert(&source);
  for (std::size_t next = 0; next < derived.size(); ++next) {
    if (isa<BranchInst, SwitchInst>(derived[next])) return true;
    derived.insert_range(derived[next]->users());
  }
  return false;
}

// As in the last steps of a reduction, which count on a warp's running in step but wait for nobody.
bool isWarpExchange(const Instruction& instruction) {
  return instruction.isVolatile() && !instruction.isAtomic() &&
         isa<LoadInst, StoreInst>(instruction) &&
         getLoadStoreAddressSpace(&instruction) == kSharedSpace && !decidesBranch(instruction);
}

// Whether it neither waits for other work-items nor learns how far they have come.
bool isSolitary(const Instruction& instruction) {
  // Clang marks every atomic of OpenCL C 1.x volatile.
  if (const auto* update = dyn_cast<AtomicRMWInst>(&instruction)) {
    return update->use_empty() && update->getOrdering() == AtomicOrdering::Monotonic;
  }
  if (instruction.isAtomic() || instruction.isVolatile()) return false;
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call == nullptr || isSolitaryCall(*call);
}

bool isLocalPointer(const Value* value) {
  return value->getType()->isPointerTy() &&
         value->stripPointerCasts()->getType()->getPointerAddressSpace() == kSharedSpace;
}

bool isLocalArray(GlobalVariable& variable) {
  variable.removeDeadConstantUsers();
  return variable.getAddressSpace() == kSharedSpace && !variable.use_empty();
}

}  // namespace

Cooperation findCooperation(Function& kernel) {
  bool hasBarrier = false;
  bool hasExchange = false;
  bool usesLocalMemory = any_of(kernel.getParent()->globals(), isLocalArray);
  for (const Instruction& instruction : instructions(kernel)) {
    if (isBarrier(instruction)) {
      hasBarrier = true;
    } else if (isWarpExchange(instruction)) {
      hasExchange = true;
    } else if (!isSolitary(instruction)) {
      return Cooperation::Other;
    }
    usesLocalMemory |= any_of(instruction.operand_values(), isLocalPointer);
  }
  if (hasBarrier) return hasExchange ? Cooperation::WithinWarpsToo : Cooperation::ThroughBarriers;
  // Sharing local memory without a barrier counts on a warp's running in step.
  return usesLocalMemory ? Cooperation::Other : Cooperation::None;
}

}  // namespace cuttle::codegen

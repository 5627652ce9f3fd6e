#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>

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

bool isSolitary(const Instruction& instruction) {
  const auto isLocalPointer = [](const Value* value) {
    return value->getType()->isPointerTy() &&
           value->stripPointerCasts()->getType()->getPointerAddressSpace() == kSharedSpace;
  };
  if (any_of(instruction.operand_values(), isLocalPointer)) return false;
  // Clang marks every atomic of OpenCL C 1.x volatile.
  if (const auto* update = dyn_cast<AtomicRMWInst>(&instruction)) {
    return update->use_empty() && update->getOrdering() == AtomicOrdering::Monotonic;
  }
  if (instruction.isAtomic() || instruction.isVolatile()) return false;
  const auto* call = dyn_cast<CallInst>(&instruction);
  return call == nullptr || isSolitaryCall(*call);
}

}  // namespace

bool itemsAreIndependent(Function& kernel) {
  const auto isLocalArray = [](GlobalVariable& variable) {
    variable.removeDeadConstantUsers();
    return variable.getAddressSpace() == kSharedSpace && !variable.use_empty();
  };
  return none_of(kernel.getParent()->globals(), isLocalArray) &&
         all_of(instructions(kernel), isSolitary);
}

}  // namespace cuttle::codegen

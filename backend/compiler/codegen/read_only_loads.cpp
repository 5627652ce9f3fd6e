// NVPTX turns an invariant load into ld.global.nc, which the assembler may move ahead of stores.

#include "codegen/passes.h"
#include "codegen/pointer_origins.h"

namespace cuttle::codegen {

void markReadOnlyLoads(Function& kernel, const KernelInfo& info, const KernelCode& code,
                       const Exclusive& exclusive) {
  bool hasAliasingWrites = code.hasHiddenAccesses;
  for (auto [index, use] : enumerate(code.uses)) {
    hasAliasingWrites |= use.writes && !exclusive[index];
  }
  // With acquiring atomics or fences, a kernel may wait for what the host or another one writes.
  const bool synchronizes = any_of(definedFunctions(*kernel.getParent()), [](Function* function) {
    return any_of(instructions(*function), [](const Instruction& instruction) {
      return isa<FenceInst>(instruction) || (instruction.isAtomic() && !instruction.use_empty());
    });
  });
  const auto isUnchanging = [&](const Argument* argument) {
    const unsigned index = argument->getArgNo();
    if (code.uses[index].writes) return false;
    if (info.arguments[index].kind == ArgumentKind::Constant) return true;
    return !synchronizes && (exclusive[index] || !hasAliasingWrites);
  };
  for (LoadInst* load : collect<LoadInst>(kernel)) {
    if (!load->isSimple() || load->getPointerAddressSpace() != kGlobalSpace) continue;
    const Origins origins = findOrigins(load->getPointerOperand(), kernel);
    if (!origins.isUnknown && all_of(origins.arguments, isUnchanging)) {
      load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(kernel.getContext(), {}));
    }
  }
}

}  // namespace cuttle::codegen

#include <llvm/Analysis/ConstantFolding.h>

#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

// Floating-point values stay unknown, and so do integers where they are converted to one. They cost
// nothing as parameters, and LLVM would fold x * 1 to x, which keeps bits of a NaN that the
// hardware changes.
void substituteBytes(Value& value, Constant* bytes, const APInt& offset, const DataLayout& data) {
  if (!value.getType()->isIntOrIntVectorTy()) return;
  if (Constant* known = ConstantFoldLoadFromConst(bytes, value.getType(), offset, data)) {
    value.replaceUsesWithIf(known, [](Use& use) {
      return !isa<CastInst>(use.getUser()) || !use.getUser()->getType()->isFPOrFPVectorTy();
    });
  }
}

void substituteFields(Argument& record, Constant* bytes, std::uint64_t size) {
  const DataLayout& data = record.getParent()->getDataLayout();
  for (LoadInst* load : collect<LoadInst>(*record.getParent())) {
    APInt offset(64, 0);
    if (load->getPointerOperand()->stripAndAccumulateConstantOffsets(data, offset, true) ==
            &record &&
        offset.ult(size) &&
        offset.getZExtValue() + data.getTypeStoreSize(load->getType()) <= size) {
      substituteBytes(*load, bytes, offset, data);
    }
  }
}

void assumeAlignment(Argument& pointer, std::uint64_t alignment) {
  pointer.addAttr(Attribute::getWithAlignment(pointer.getContext(), Align(alignment)));
}

}  // namespace

void applyKnownArguments(Function& kernel, const KernelInfo& info,
                         const Specialization& specialization) {
  for (auto [argument, description] : zip_equal(kernel.args(), info.arguments)) {
    if (description.kind == ArgumentKind::Local) assumeAlignment(argument, kLocalArgumentAlignment);
    if (argument.getArgNo() >= specialization.arguments.size()) continue;
    const ArgumentFacts& facts = specialization.arguments[argument.getArgNo()];
    if (description.kind == ArgumentKind::Global || description.kind == ArgumentKind::Constant) {
      if (isPowerOf2_32(facts.alignment)) assumeAlignment(argument, facts.alignment);
    } else if (description.kind == ArgumentKind::Value && facts.value.size() == description.size) {
      Constant* bytes = ConstantDataArray::getString(kernel.getContext(), facts.value, false);
      if (argument.getType()->isPointerTy()) {
        substituteFields(argument, bytes, description.size);
      } else {
        substituteBytes(argument, bytes, APInt(64, 0), kernel.getDataLayout());
      }
    }
  }
}

}  // namespace cuttle::codegen

#include "codegen/passes.h"

namespace cuttle::codegen {

void copyStructArguments(Function& kernel) {
  Builder builder(&kernel.getEntryBlock().front());
  for (Argument& argument : kernel.args()) {
    Type* type = argument.getParamByValType();
    if (type == nullptr) continue;
    const DataLayout& data = kernel.getDataLayout();
    const Align natural = data.getValueOrABITypeAlignment(argument.getParamAlign(), type);
    const Align stored = std::min(natural, Align(kParameterBlockAlignment));
    AllocaInst* copy = builder.CreateAlloca(type);
    copy->setAlignment(natural);
    argument.replaceAllUsesWith(copy);
    builder.CreateMemCpy(copy, natural, &argument, stored, data.getTypeAllocSize(type));

    argument.removeAttr(Attribute::ByVal);
    argument.removeAttr(Attribute::Alignment);
    AttrBuilder readOnly(kernel.getContext());
    readOnly.addAttribute(Attribute::NoAlias).addAttribute(Attribute::ReadOnly);
    readOnly.addAlignmentAttr(stored).addDereferenceableAttr(data.getTypeAllocSize(type));
    argument.addAttrs(readOnly);
  }
}

void keepStructCopies(Function& kernel) {
  for (Argument& argument : kernel.args()) argument.removeAttr(Attribute::ReadOnly);
}

}  // namespace cuttle::codegen

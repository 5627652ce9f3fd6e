// PTX's cvta adds the shared window's base to any address, zero included.

#include <llvm/Analysis/ValueTracking.h>

#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

bool mayBeNull(const Value* pointer) {
  SmallVector<const Value*> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  return !all_of(objects, IsaPred<GlobalVariable, Argument>);
}

}  // namespace

void preserveNullPointers(Function& function) {
  for (AddrSpaceCastInst* cast : collect<AddrSpaceCastInst>(function)) {
    Value* source = cast->getPointerOperand();
    const bool involvesLocal =
        cast->getSrcAddressSpace() == kSharedSpace || cast->getDestAddressSpace() == kSharedSpace;
    Constant* null = Constant::getNullValue(cast->getType());
    if (isa<ConstantPointerNull>(source)) {
      replaceInstruction(cast, null);
    } else if (involvesLocal && mayBeNull(source)) {
      Builder builder(cast);
      Value* isNull = builder.CreateIsNull(source);
      Value* converted = builder.CreateAddrSpaceCast(source, cast->getType());
      replaceInstruction(cast, builder.CreateSelect(isNull, null, converted));
    }
  }
}

}  // namespace cuttle::codegen

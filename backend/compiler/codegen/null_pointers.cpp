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

void foldNullCasts(Function& function) {
  for (Instruction& instruction : instructions(function)) {
    for (Use& operand : instruction.operands()) {
      if (isa<AddrSpaceCastOperator>(operand) &&
          isa<ConstantPointerNull>(operand->stripPointerCasts())) {
        operand.set(Constant::getNullValue(operand->getType()));
      }
    }
  }
}

void preserveNullPointers(Function& function) {
  foldNullCasts(function);
  for (AddrSpaceCastInst* cast : collect<AddrSpaceCastInst>(function)) {
    Value* source = cast->getPointerOperand();
    const bool involvesLocal =
        cast->getSrcAddressSpace() == kSharedSpace || cast->getDestAddressSpace() == kSharedSpace;
    if (involvesLocal && mayBeNull(source)) {
      Builder builder(cast);
      Constant* null = Constant::getNullValue(cast->getType());
      Value* isNull = builder.CreateIsNull(source);
      Value* converted = builder.CreateAddrSpaceCast(source, cast->getType());
      replaceInstruction(cast, builder.CreateSelect(isNull, null, converted));
    }
  }
}

}  // namespace cuttle::codegen

// The back end turns a long memcpy or memset into a loop over single bytes.

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "codegen/passes.h"

namespace cuttle::codegen {

void expandMemoryIntrinsics(Function& function) {
  constexpr std::uint64_t kLongestExpandedByBackEnd = 127;
  for (MemIntrinsic* call : collect<MemIntrinsic>(function)) {
    const auto* length = dyn_cast<ConstantInt>(call->getLength());
    auto* copy = dyn_cast<MemCpyInst>(call);
    if (length == nullptr || length->getZExtValue() <= kLongestExpandedByBackEnd ||
        call->isVolatile() || isa<MemMoveInst>(call)) {
      continue;
    }
    Align unit = std::min(Align(kWidestAccessBytes), call->getDestAlign().valueOrOne());
    if (copy != nullptr) unit = std::min(unit, copy->getSourceAlign().valueOrOne());
    unit = commonAlignment(unit, length->getZExtValue());

    Builder builder(call);
    Type* type = unit.value() > 4 ? FixedVectorType::get(builder.getInt32Ty(), unit.value() / 4)
                                  : static_cast<Type*>(builder.getIntNTy(8 * unit.value()));
    const auto [body, index] = SplitBlockAndInsertSimpleForLoop(
        builder.getInt64(length->getZExtValue() / unit.value()), call->getIterator());
    builder.SetInsertPoint(body);
    Value* value = nullptr;
    if (copy != nullptr) {
      value = builder.CreateAlignedLoad(type, builder.CreateGEP(type, copy->getRawSource(), index),
                                        unit);
    } else {
      value = builder.CreateBitCast(
          builder.CreateVectorSplat(unit.value(), cast<MemSetInst>(call)->getValue()), type);
    }
    builder.CreateAlignedStore(value, builder.CreateGEP(type, call->getRawDest(), index), unit);
    call->eraseFromParent();
  }
}

}  // namespace cuttle::codegen

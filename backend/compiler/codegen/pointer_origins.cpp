#include "codegen/pointer_origins.h"

#include <llvm/IR/Operator.h>

namespace cuttle::codegen {

Origins findOrigins(const Value* pointer, const Function& kernel) {
  Origins origins;
  SmallSetVector<const Value*, 8> sources;
  sources.insert(pointer);
  for (std::size_t next = 0; next < sources.size(); ++next) {
    const Value* value = sources[next];
    if (isa<GEPOperator, AddrSpaceCastOperator, FreezeInst>(value)) {
      sources.insert(cast<User>(value)->getOperand(0));
    } else if (const auto* phi = dyn_cast<PHINode>(value)) {
      sources.insert_range(phi->operand_values());
    } else if (const auto* select = dyn_cast<SelectInst>(value)) {
      sources.insert_range(drop_begin(select->operand_values()));
    } else if (const auto* argument = dyn_cast<Argument>(value)) {
      if (argument->getParent() != &kernel && !argument->hasByValAttr()) {
        for (const User* call : argument->getParent()->users()) {
          const bool isCall = isa<CallInst>(call);
          if (isCall) sources.insert(call->getOperand(argument->getArgNo()));
          origins.isUnknown |= !isCall;
        }
      } else if (argument->getType()->getPointerAddressSpace() == kGenericSpace) {
        origins.hasPrivate = true;
      } else {
        origins.arguments.insert(argument);
      }
    } else if (const auto* variable = dyn_cast<GlobalVariable>(value)) {
      const bool isLocal = variable->getAddressSpace() == kSharedSpace;
      origins.hasLocalArray |= isLocal;
      origins.hasConstantData |= variable->isConstant();
      origins.isUnknown |= !isLocal && !variable->isConstant();
    } else if (isa<AllocaInst>(value)) {
      origins.hasPrivate = true;
    } else if (!isa<UndefValue>(value)) {
      // Null counts only on its own or in a choice: null plus an integer is any address.
      origins.isUnknown |= !isa<ConstantPointerNull>(value) || any_of(sources, [&](const Value* s) {
        return isa<GEPOperator>(s) && cast<User>(s)->getOperand(0) == value;
      });
    }
  }
  return origins;
}

}  // namespace cuttle::codegen

#include "codegen/passes.h"
#include "frontend/layout.h"

namespace cuttle::codegen {
namespace {

bool holdsAddress(const Constant& value) {
  return isa<GlobalValue>(value) || any_of(value.operand_values(), [](const Value* part) {
           return holdsAddress(*cast<Constant>(part));
         });
}

// Plain data is copied from a constant. Addresses are known only at run time, so they are stored.
void storeInitialValue(Builder& builder, Constant& value, Value* address, Align alignment) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  const DataLayout& data = module.getDataLayout();
  Type* type = value.getType();
  const std::uint64_t bytes = data.getTypeAllocSize(type);
  if (value.isNullValue() || isa<UndefValue>(value)) {
    builder.CreateMemSet(address, builder.getInt8(0), bytes, alignment);
  } else if (!type->isAggregateType()) {
    builder.CreateAlignedStore(&value, address, alignment);
  } else if (!holdsAddress(value)) {
    auto* copy = new GlobalVariable(module, type, true, GlobalValue::PrivateLinkage, &value, "",
                                    nullptr, GlobalValue::NotThreadLocal, spir::kConstant);
    copy->setAlignment(alignment);
    builder.CreateMemCpy(address, alignment, copy, alignment, bytes);
  } else {
    for (unsigned index = 0; index < value.getNumOperands(); ++index) {
      const std::uint64_t offset =
          data.getIndexedOffsetInType(type, {builder.getInt32(0), builder.getInt32(index)});
      storeInitialValue(builder, *value.getAggregateElement(index),
                        builder.CreatePtrAdd(address, builder.getInt64(offset)),
                        commonAlignment(alignment, offset));
    }
  }
}

void callConstructors(Builder& builder, llvm::Module& module) {
  const GlobalVariable* list = module.getNamedGlobal("llvm.global_ctors");
  if (list == nullptr || !list->hasInitializer()) return;
  auto entries = to_vector(list->getInitializer()->operand_values());
  const auto field = [](const Value* entry, unsigned index) {
    return cast<Constant>(entry)->getAggregateElement(index);
  };
  stable_sort(entries, [&](const Value* a, const Value* b) {
    return field(a, 0)->getUniqueInteger().ult(field(b, 0)->getUniqueInteger());
  });
  for (const Value* entry : entries) {
    if (auto* constructor = dyn_cast<Function>(field(entry, 1)->stripPointerCasts())) {
      builder.CreateCall(constructor);
    }
  }
}

}  // namespace

Function& buildInitializer(llvm::Module& module) {
  Builder builder(module.getContext());
  Function* kernel = Function::Create(FunctionType::get(builder.getVoidTy(), false),
                                      GlobalValue::ExternalLinkage, kInitializerKernel, module);
  builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", kernel));
  for (const VariableLayout::Entry& entry : layOutProgramVariables(module).entries) {
    if (!entry.variable->hasInitializer()) continue;
    storeInitialValue(builder, *entry.variable->getInitializer(), entry.variable,
                      commonAlignment(Align(kWidestAccessBytes), entry.offset));
  }
  callConstructors(builder, module);
  builder.CreateRetVoid();
  return *kernel;
}

}  // namespace cuttle::codegen

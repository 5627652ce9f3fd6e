#include "codegen/image_lowering.h"
#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

// Moves the body into a function with other parameters.
Function* withParameters(Function& old, ArrayRef<Type*> types, AttributeList attributes) {
  Function* function = Function::Create(FunctionType::get(old.getReturnType(), types, false),
                                        old.getLinkage(), "", old.getParent());
  function->takeName(&old);
  function->setAttributes(attributes);
  function->removeFnAttr(Attribute::Memory);
  function->splice(function->end(), &old);
  return function;
}

Argument* parameterBlockOf(Function& function) { return std::prev(function.arg_end()); }

Value* loadArgument(Builder& builder, Value* block, const Argument& argument,
                    const ArgumentInfo& info) {
  Value* address = builder.CreateInBoundsPtrAdd(block, builder.getInt64(info.offset));
  const Align alignment = commonAlignment(Align(kParameterBlockAlignment), info.offset);
  if (info.kind == ArgumentKind::Local) {
    Value* offset = builder.CreateAlignedLoad(builder.getInt32Ty(), address, alignment);
    return builder.CreatePtrAdd(dynamicLocalMemory(*builder.GetInsertBlock()->getModule()),
                                builder.CreateZExt(offset, builder.getInt64Ty()));
  }
  if (info.kind == ArgumentKind::Value && argument.getType()->isPointerTy()) return address;
  Type* type = argument.getType();
  if (type != builder.getPtrTy(kGenericSpace)) {
    return builder.CreateAlignedLoad(type, address, alignment);
  }
  return builder.CreateAddrSpaceCast(
      builder.CreateAlignedLoad(builder.getPtrTy(kGlobalSpace), address, alignment), type);
}

// Gives every function that was not inlined the block as its last argument.
void passBlockToCallees(Function& kernel) {
  SmallVector<std::pair<Function*, Function*>> replacements;
  for (Function* old : definedFunctions(*kernel.getParent())) {
    if (old == &kernel) continue;
    auto types = to_vector(old->getFunctionType()->params());
    types.push_back(parameterBlockOf(kernel)->getType());
    Function* function = withParameters(*old, types, old->getAttributes());
    for (auto [from, to] : zip(old->args(), function->args())) from.replaceAllUsesWith(&to);
    replacements.emplace_back(old, function);
  }
  for (const auto& [old, function] : replacements) {
    for (User* user : to_vector(old->users())) {
      auto* call = dyn_cast<CallInst>(user);
      if (call == nullptr) continue;
      SmallVector<Value*> arguments(call->args());
      arguments.push_back(parameterBlockOf(*call->getFunction()));
      CallInst* longer = Builder(call).CreateCall(function, arguments);
      longer->setAttributes(call->getAttributes());
      replaceInstruction(call, longer);
    }
    old->replaceAllUsesWith(function);
    old->eraseFromParent();
  }
}

void loadParameterReads(Function& kernel) {
  auto reads = callsTo(*kernel.getParent(), Twine(kParameterRead) + ".i32");
  reads.append(callsTo(*kernel.getParent(), Twine(kParameterRead) + ".i64"));
  if (any_of(reads, [&](CallInst* read) { return read->getFunction() != &kernel; })) {
    passBlockToCallees(kernel);
  }
  for (CallInst* read : reads) {
    Builder builder(read);
    Value* address = builder.CreateInBoundsPtrAdd(parameterBlockOf(*read->getFunction()),
                                                  read->getArgOperand(0));
    replaceInstruction(read, builder.CreateLoad(read->getType(), address));
  }
}

}  // namespace

Function& packParameters(Function& kernel, const KernelInfo& info, std::size_t bytes) {
  LLVMContext& context = kernel.getContext();
  Builder builder(context);
  AttrBuilder byValue(context);
  byValue.addByValAttr(ArrayType::get(builder.getInt8Ty(), bytes));
  byValue.addAlignmentAttr(kParameterBlockAlignment).addAttribute("nvvm.grid_constant");
  byValue.addAttribute(Attribute::ReadOnly);
  Function* packed = withParameters(kernel, builder.getPtrTy(),
                                    AttributeList::get(context, kernel.getAttributes().getFnAttrs(),
                                                       {}, {AttributeSet::get(context, byValue)}));

  builder.SetInsertPoint(&packed->getEntryBlock().front());
  for (auto [argument, description] : zip_equal(kernel.args(), info.arguments)) {
    if (argument.use_empty()) continue;
    argument.replaceAllUsesWith(loadArgument(builder, packed->getArg(0), argument, description));
  }
  kernel.eraseFromParent();
  loadParameterReads(*packed);
  return *packed;
}

}  // namespace cuttle::codegen

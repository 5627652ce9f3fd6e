#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

#include "codegen/passes.h"
#include "frontend/layout.h"

namespace cuttle::codegen {
namespace {

unsigned nvptxSpace(unsigned space) {
  switch (space) {
    case spir::kConstant: return kGlobalSpace;
    case spir::kGeneric: return kGenericSpace;
    default: return space;
  }
}

class SpaceMapper final : public ValueMapTypeRemapper, public ValueMaterializer {
 public:
  Type* remapType(Type* type) override {
    if (Type* known = types_.lookup(type)) return known;
    Type* mapped = rebuild(type);
    return types_[type] = mapped;
  }

  // The constants that the mapper cannot rebuild by itself.
  Value* materialize(Value* value) override {
    if (isa<ConstantTargetNone>(value)) return Constant::getNullValue(remapType(value->getType()));
    auto* cast = dyn_cast<ConstantExpr>(value);
    if (cast == nullptr || cast->getOpcode() != Instruction::AddrSpaceCast) return nullptr;
    Type* type = remapType(cast->getType());
    Constant* source = map(cast->getOperand(0));
    if (source->isNullValue()) return Constant::getNullValue(type);
    return ConstantExpr::getPointerBitCastOrAddrSpaceCast(source, type);
  }

  Constant* map(Constant* constant) { return MapValue(constant, values_, kFlags, this, this); }
  void remap(Instruction& instruction) {
    RemapInstruction(&instruction, values_, kFlags, this, this);
  }
  void record(Value& old, Value* replacement) { values_[&old] = replacement; }

 private:
  static inline const RemapFlags kFlags = RF_IgnoreMissingLocals | RF_NoModuleLevelChanges;

  Type* rebuild(Type* type) {
    LLVMContext& context = type->getContext();
    if (type->isPointerTy()) {
      return PointerType::get(context, nvptxSpace(type->getPointerAddressSpace()));
    }
    if (type->isTargetExtTy()) return PointerType::get(context, kGenericSpace);
    const auto parts = map_to_vector(type->subtypes(), [&](Type* part) { return remapType(part); });
    if (equal(parts, type->subtypes())) return type;
    if (type->isArrayTy()) return ArrayType::get(parts[0], type->getArrayNumElements());
    if (auto* vector = dyn_cast<VectorType>(type)) return VectorType::get(parts[0], vector);
    if (auto* record = dyn_cast<StructType>(type)) {
      return StructType::get(context, parts, record->isPacked());
    }
    return FunctionType::get(parts[0], ArrayRef(parts).drop_front(), type->isFunctionVarArg());
  }

  DenseMap<Type*, Type*> types_;
  ValueToValueMapTy values_;
};

// Of the attributes that Clang gave for SPIR, only those that shape a call are kept. `restrict` is
// left to addAliasScopes, and uninitialised arguments are no error.
AttributeList portableAttributes(LLVMContext& context, AttributeList attributes, unsigned count,
                                 SpaceMapper& mapper) {
  AttributeList kept;
  for (const auto kind : {Attribute::NoInline, Attribute::Convergent, Attribute::NoUnwind}) {
    if (attributes.hasFnAttr(kind)) kept = kept.addFnAttribute(context, kind);
  }
  for (const unsigned index : seq(count)) {
    if (Type* type = attributes.getParamByValType(index)) {
      AttrBuilder byValue(context);
      byValue.addByValAttr(mapper.remapType(type));
      byValue.addAlignmentAttr(attributes.getParamAlignment(index));
      kept = kept.addParamAttributes(context, index, byValue);
    }
  }
  return kept;
}

Function* redeclare(Function& old, SpaceMapper& mapper) {
  auto* type = cast<FunctionType>(mapper.remapType(old.getFunctionType()));
  if (SmallVector<Type*> overloads; old.getIntrinsicID() != Intrinsic::not_intrinsic &&
                                    Intrinsic::getIntrinsicSignature(&old, overloads)) {
    for (Type*& overload : overloads) overload = mapper.remapType(overload);
    return Intrinsic::getOrInsertDeclaration(old.getParent(), old.getIntrinsicID(), overloads);
  }
  if (old.isDeclaration() && type == old.getFunctionType()) return &old;
  Function* function = Function::Create(
      type, old.isDeclaration() ? GlobalValue::ExternalLinkage : GlobalValue::InternalLinkage, "",
      old.getParent());
  function->takeName(&old);
  function->setAttributes(
      portableAttributes(old.getContext(), old.getAttributes(), old.arg_size(), mapper));
  function->splice(function->end(), &old);
  for (auto [from, to] : zip(old.args(), function->args())) mapper.record(from, &to);
  return function;
}

GlobalVariable* redeclare(GlobalVariable& old, SpaceMapper& mapper) {
  const unsigned space = old.getAddressSpace() == kSharedSpace ? kSharedSpace : kGlobalSpace;
  auto* variable = new GlobalVariable(*old.getParent(), mapper.remapType(old.getValueType()),
                                      old.isConstant() || old.getAddressSpace() == spir::kConstant,
                                      GlobalValue::InternalLinkage, nullptr, "", nullptr,
                                      GlobalValue::NotThreadLocal, space);
  variable->takeName(&old);
  variable->setAlignment(old.getAlign());
  return variable;
}

void remapBody(Function& function, SpaceMapper& mapper) {
  for (Instruction& instruction : instructions(function)) {
    mapper.remap(instruction);
    for (const unsigned kind : {LLVMContext::MD_tbaa, LLVMContext::MD_tbaa_struct}) {
      instruction.setMetadata(kind, nullptr);
    }
    auto* call = dyn_cast<CallInst>(&instruction);
    if (call == nullptr) continue;
    call->setCallingConv(CallingConv::C);
    if (call->isInlineAsm()) {
      // Clang calls all of it convergent, which keeps LLVM from moving it or unrolling around it.
      const StringRef text = assemblyText(*call);
      if (!text.contains("sync") && !text.contains("bar") && !text.contains("activemask")) {
        call->setNotConvergent();
      }
    } else if (call->getIntrinsicID() == Intrinsic::not_intrinsic) {
      call->setAttributes(portableAttributes(function.getContext(), call->getAttributes(),
                                             call->arg_size(), mapper));
      call->removeFnAttr(Attribute::Convergent);  // The callee says whether it is.
    }
  }
  for (AddrSpaceCastInst* cast : collect<AddrSpaceCastInst>(function)) {
    Value* source = cast->getOperand(0);
    if (cast->getSrcAddressSpace() == cast->getDestAddressSpace()) {
      replaceInstruction(cast, source);
    } else if (cast->getSrcAddressSpace() != kGenericSpace &&
               cast->getDestAddressSpace() != kGenericSpace) {
      Builder builder(cast);  // PTX converts only to and from generic addresses.
      cast->setOperand(0, builder.CreateAddrSpaceCast(source, builder.getPtrTy()));
    }
  }
}

void lowerSpaceTests(llvm::Module& module, StringRef builtin, Intrinsic::ID test) {
  Function* function = module.getFunction(builtin);
  if (function == nullptr || !function->isDeclaration()) return;
  for (CallInst* call : callsTo(module, builtin)) {
    Builder builder(call);
    Value* pointer = call->getArgOperand(0);
    Value* isInSpace = builder.CreateIntrinsic(test, {pointer});
    Value* converted = builder.CreateAddrSpaceCast(pointer, call->getType());
    replaceInstruction(
        call, builder.CreateSelect(isInSpace, converted, Constant::getNullValue(call->getType())));
  }
}

}  // namespace

Function& lowerAddressSpaces(Function& kernel) {
  llvm::Module& module = *kernel.getParent();
  SpaceMapper mapper;
  SmallVector<std::pair<GlobalVariable*, GlobalVariable*>> variables;
  for (GlobalVariable* old : to_vector(make_pointer_range(module.globals()))) {
    if (old->getName().starts_with("llvm.")) {
      old->eraseFromParent();
      continue;
    }
    GlobalVariable* variable = redeclare(*old, mapper);
    variables.emplace_back(old, variable);
    mapper.record(*old, ConstantExpr::getPointerBitCastOrAddrSpaceCast(
                            variable, mapper.remapType(old->getType())));
  }
  SmallVector<GlobalObject*> replaced;
  for (Function* old : to_vector(make_pointer_range(module))) {
    Function* function = redeclare(*old, mapper);
    function->setCallingConv(CallingConv::C);
    mapper.record(*old, function);
    if (function != old) replaced.push_back(old);
  }
  for (const auto& [old, variable] : variables) {
    const bool hasValue = old->hasInitializer() && old->getAddressSpace() != kSharedSpace;
    variable->setInitializer(hasValue ? mapper.map(old->getInitializer())
                                      : UndefValue::get(variable->getValueType()));
    replaced.push_back(old);
  }
  for (Function* function : definedFunctions(module)) remapBody(*function, mapper);

  auto* lowered = cast<Function>(mapper.map(&kernel));
  lowered->setLinkage(GlobalValue::ExternalLinkage);
  for (const auto& entry : variables) entry.first->setInitializer(nullptr);
  for (GlobalObject* old : replaced) {
    old->removeDeadConstantUsers();
    old->eraseFromParent();
  }
  lowerSpaceTests(module, "__to_global", Intrinsic::nvvm_isspacep_global);
  lowerSpaceTests(module, "__to_local", Intrinsic::nvvm_isspacep_shared);
  lowerSpaceTests(module, "__to_private", Intrinsic::nvvm_isspacep_local);
  return *lowered;
}

}  // namespace cuttle::codegen

#include "codegen/ir.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "codegen/image_lowering.h"

namespace cuttle::codegen {
namespace {

constexpr const char* kPlaceholderAttribute = "cuttle-placeholder";

}  // namespace

SmallVector<Function*> definedFunctions(llvm::Module& module) {
  SmallVector<Function*> functions;
  for (Function& function : module) {
    if (!function.isDeclaration()) functions.push_back(&function);
  }
  return functions;
}

SmallVector<CallInst*> callsTo(llvm::Module& module, const Twine& name) {
  SmallVector<CallInst*> calls;
  if (Function* callee = module.getFunction(name.str())) {
    for (User* user : callee->users()) calls.push_back(cast<CallInst>(user));
  }
  return calls;
}

void replaceInstruction(Instruction* old, Value* replacement) {
  old->replaceAllUsesWith(replacement);
  old->eraseFromParent();
}

Use& pointerOperand(Instruction& access) {
  return access.getOperandUse(isa<LoadInst>(access) ? LoadInst::getPointerOperandIndex()
                                                    : StoreInst::getPointerOperandIndex());
}

bool isAllOnes(const Value* value) {
  const auto* constant = dyn_cast<ConstantInt>(value);
  return constant != nullptr && constant->isMinusOne();
}

BinaryOperator* asLogic(Value* value) {
  auto* operation = dyn_cast<BinaryOperator>(value);
  return operation != nullptr && operation->isBitwiseLogicOp() ? operation : nullptr;
}

CallInst* placeholder(Builder& builder, const Twine& name, Type* type, ArrayRef<Value*> arguments) {
  const auto types = map_to_vector(arguments, [](Value* value) { return value->getType(); });
  FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      name.str(), FunctionType::get(type, types, false));
  auto* function = cast<Function>(callee.getCallee());
  if (!function->hasFnAttribute(kPlaceholderAttribute)) {
    function->addFnAttr(kPlaceholderAttribute);
    function->setDoesNotAccessMemory();
    for (const auto kind : {Attribute::NoUnwind, Attribute::WillReturn, Attribute::NoSync,
                            Attribute::NoFree, Attribute::Speculatable}) {
      function->addFnAttr(kind);
    }
    // LLVM puts no freeze on such a value, which would hide it from loop analysis.
    if (type->isIntegerTy()) function->addRetAttr(Attribute::NoUndef);
  }
  return builder.CreateCall(callee, arguments);
}

bool isPlaceholder(const Value& value) {
  const auto* call = dyn_cast<CallInst>(&value);
  return call != nullptr && (call->hasFnAttr(kPlaceholderAttribute) ||
                             call->getCalledOperand()->getName().starts_with(kParameterRead));
}

CallInst* atMost(CallInst* call, std::uint64_t largest) {
  const unsigned bits = call->getType()->getIntegerBitWidth();
  call->addRangeRetAttr(ConstantRange(APInt(bits, 0), APInt(bits, largest + 1)));
  return call;
}

Value* forEachLane(Builder& builder, Type* resultType, ArrayRef<Value*> operands,
                   function_ref<Value*(ArrayRef<Value*>)> operation) {
  auto* vector = dyn_cast<FixedVectorType>(resultType);
  if (vector == nullptr) return operation(operands);
  Value* result = PoisonValue::get(vector);
  for (unsigned lane = 0; lane < vector->getNumElements(); ++lane) {
    const auto scalars = map_to_vector(
        operands, [&](Value* operand) { return builder.CreateExtractElement(operand, lane); });
    result = builder.CreateInsertElement(result, operation(scalars), lane);
  }
  return result;
}

BasicBlock* splitEntry(Function& function) {
  BasicBlock& entry = function.getEntryBlock();
  BasicBlock* body = entry.splitBasicBlock(entry.begin());
  for (Instruction& instruction : make_early_inc_range(*body)) {
    auto* slot = dyn_cast<AllocaInst>(&instruction);
    if (slot != nullptr && isa<Constant>(slot->getArraySize())) {
      slot->moveBefore(entry.getTerminator()->getIterator());
    }
  }
  return body;
}

BasicBlock* mergeExits(Function& function) {
  // A switch that lists every value has a default that is never taken, and that is no way out.
  for (SwitchInst* choice : collect<SwitchInst>(function)) {
    if (!choice->defaultDestUnreachable() || choice->getNumCases() == 0) continue;
    choice->getDefaultDest()->removePredecessor(choice->getParent());
    choice->setDefaultDest(choice->case_begin()->getCaseSuccessor());
    SwitchInstProfUpdateWrapper(*choice).removeCase(choice->case_begin());
  }
  removeUnreachableBlocks(function);
  auto* exit = BasicBlock::Create(function.getContext(), "exit", &function);
  for (Instruction* instruction : collect(function)) {
    if (isa<ReturnInst, UnreachableInst>(instruction)) {
      ReplaceInstWithInst(instruction, BranchInst::Create(exit));
    }
  }
  ReturnInst::Create(function.getContext(), exit);
  return exit;
}

void keepRolled(Instruction& backEdge) {
  LLVMContext& context = backEdge.getContext();
  MDNode* never = MDNode::get(context, MDString::get(context, "llvm.loop.unroll.disable"));
  backEdge.setMetadata(LLVMContext::MD_loop,
                       makePostTransformationMetadata(context, nullptr, {}, never));
}

CallInst* pureAssembly(Builder& builder, StringRef text, StringRef constraints,
                       ArrayRef<Value*> operands) {
  const auto types = map_to_vector(operands, [](Value* operand) { return operand->getType(); });
  auto* type = FunctionType::get(types.front(), types, false);
  CallInst* call = builder.CreateCall(InlineAsm::get(type, text, constraints, false), operands);
  call->setDoesNotAccessMemory();
  call->setDoesNotThrow();
  call->addFnAttr(Attribute::WillReturn);
  return call;
}

Value* hideConstant(Builder& builder, const APInt& value) {
  const unsigned bits = value.getBitWidth();
  return pureAssembly(builder, ("mov.b" + Twine(bits) + " $0, $1;").str(),
                      bits == 16 ? "=h,h" : "=r,r", builder.getInt(value));
}

StringRef assemblyText(const CallBase& call) {
  const auto* assembly = dyn_cast<InlineAsm>(call.getCalledOperand());
  return assembly != nullptr ? assembly->getAsmString() : StringRef();
}

}  // namespace cuttle::codegen

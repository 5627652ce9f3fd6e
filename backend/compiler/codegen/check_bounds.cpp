#include <cuttle/bounds_abi.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <format>

#include "codegen/builtin_library.h"
#include "codegen/launch.h"
#include "codegen/passes.h"
#include "codegen/pointer_origins.h"
#include "codegen/printf_lowering.h"

namespace cuttle::codegen {
namespace {

struct CheckedAccess {
  Instruction* instruction;
  unsigned pointerOperand;
  const char* verb;
  Type* type = nullptr;  // Null for a copy or fill, whose length is an operand.
  Align alignment;
};

// async_work_group_copy's instructions, whose names end in their length, become plain copies.
void makeCopiesSynchronous(Function& function) {
  for (IntrinsicInst* call : collect<IntrinsicInst>(function)) {
    StringRef name = call->getCalledFunction()->getName();
    unsigned bytes = 0;
    if (!name.consume_front("llvm.nvvm.cp.async.ca.shared.global.") || name.getAsInteger(10, bytes))
      continue;
    Builder(call).CreateMemCpy(call->getArgOperand(0), Align(bytes), call->getArgOperand(1),
                               Align(bytes), bytes);
    call->eraseFromParent();
  }
}

std::vector<CheckedAccess> checkedAccessesIn(Function& function) {
  std::vector<CheckedAccess> accesses;
  for (Instruction& instruction : instructions(function)) {
    if (auto* load = dyn_cast<LoadInst>(&instruction)) {
      accesses.push_back({load, 0, "reads", load->getType(), load->getAlign()});
    } else if (auto* store = dyn_cast<StoreInst>(&instruction)) {
      accesses.push_back({store, 1, "writes", store->getOperand(0)->getType(), store->getAlign()});
    } else if (auto* update = dyn_cast<AtomicRMWInst>(&instruction)) {
      accesses.push_back({update, 0, "updates", update->getType(), update->getAlign()});
    } else if (auto* swap = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
      accesses.push_back({swap, 0, "updates", swap->getOperand(1)->getType(), swap->getAlign()});
    } else if (auto* fill = dyn_cast<MemIntrinsic>(&instruction)) {
      if (auto* copy = dyn_cast<MemTransferInst>(fill)) {
        accesses.push_back({copy, 1, "reads", nullptr, copy->getSourceAlign().valueOrOne()});
      }
      accesses.push_back({fill, 0, "writes", nullptr, fill->getDestAlign().valueOrOne()});
    } else if (auto* call = dyn_cast<CallInst>(&instruction);
               call != nullptr && call->hasFnAttr(kLibraryAssembly) &&
               assemblyText(*call).starts_with("atom.")) {
      accesses.push_back({call, 0, "updates", call->getType(),
                          function.getDataLayout().getABITypeAlign(call->getType())});
    }
  }
  return accesses;
}

// ", line 4", with " of FILE" where the source has a name; nothing if the program has no lines.
std::string sourcePlaceOf(const Instruction& access) {
  const DILocation* at = access.getDebugLoc().get();
  if (at == nullptr || at->getLine() == 0) return "";
  const StringRef file = at->getFilename();
  return std::format(", line {}{}", at->getLine(),
                     file.starts_with("<") ? "" : " of " + file.str());
}

// Prints each distinct report once for as long as the code is loaded, so that a million bad
// accesses cost no more than one. It is a function of its own, which keeps the checks small.
class BadAccessReporter {
 public:
  struct Wording {
    std::string place;
    std::string verb;
    std::string object;
  };

  explicit BadAccessReporter(llvm::Module& module) : module_(&module), report_(define()) {}

  // `missedAlignment` is 0 unless the access is in bounds.
  void call(Builder& builder, const Wording& wording, Value* bytes, Value* offset, Value* size,
            Value* missedAlignment) {
    GlobalVariable*& flag = flags_[wording.place + wording.verb + wording.object];
    if (flag == nullptr) flag = variable(builder.getInt32(0), false);
    builder.CreateCall(report_, {flag, text(wording.place), text(wording.verb),
                                 text(wording.object), bytes, offset, size, missedAlignment});
  }

 private:
  enum Parameter : std::uint8_t {
    kFlag,
    kPlace,
    kVerb,
    kObject,
    kBytes,
    kOffset,
    kSize,
    kMissedAlignment
  };

  GlobalVariable* variable(Constant* value, bool isConstant) {
    return new GlobalVariable(*module_, value->getType(), isConstant, GlobalValue::InternalLinkage,
                              value, "report", nullptr, GlobalValue::NotThreadLocal, kGlobalSpace);
  }

  GlobalVariable* text(const std::string& words) {
    GlobalVariable*& known = texts_[words];
    if (known == nullptr) {
      known = variable(ConstantDataArray::getString(module_->getContext(), words), true);
    }
    return known;
  }

  Function* define() {
    LLVMContext& context = module_->getContext();
    Builder builder(context);
    SmallVector<Type*> types(kBytes, builder.getPtrTy(kGlobalSpace));
    types.resize(kMissedAlignment + 1, builder.getInt64Ty());
    Function* function = Function::Create(FunctionType::get(builder.getVoidTy(), types, false),
                                          GlobalValue::InternalLinkage, "report", module_);
    builder.SetInsertPoint(BasicBlock::Create(context, "", function));
    builder.SetInsertPoint(builder.CreateRetVoid());
    const auto continueIfZero = [&](Value* value) {
      Value* isZero = builder.CreateIsNull(value);
      builder.SetInsertPoint(SplitBlockAndInsertIfThen(isZero, builder.GetInsertPoint(), false));
    };
    Value* flag = function->getArg(kFlag);
    continueIfZero(builder.CreateLoad(builder.getInt32Ty(), flag, true));
    continueIfZero(builder.CreateAtomicRMW(AtomicRMWInst::Xchg, flag, builder.getInt32(1), Align(4),
                                           AtomicOrdering::Monotonic,
                                           context.getOrInsertSyncScopeID("device")));
    Instruction* outside = nullptr;
    Instruction* misaligned = nullptr;
    Value* isOutside = builder.CreateIsNull(function->getArg(kMissedAlignment));
    SplitBlockAndInsertIfThenElse(isOutside, builder.GetInsertPoint(), &outside, &misaligned);
    print(*outside, "which has %lu bytes", kSize);
    print(*misaligned, "where the address is not a multiple of %lu", kMissedAlignment);
    return function;
  }

  void print(Instruction& before, std::string_view ending, Parameter last) {
    Builder builder(&before);
    const auto given = [&](Parameter index) { return before.getFunction()->getArg(index); };
    const auto id = [&](unsigned axis) { return makeQuery(builder, Query::GlobalId, axis); };
    Value* format =
        text(std::format("{}%s: work-item (%lu, %lu, %lu) %s %lu bytes at offset %ld of %s, {}.\n",
                         kBadAccessPrefix, ending));
    Value* result = builder.CreateCall(
        module_->getOrInsertFunction("printf", FunctionType::get(builder.getInt32Ty(), true)),
        {format, given(kPlace), id(0), id(1), id(2), given(kVerb), given(kBytes), given(kOffset),
         given(kObject), given(last)});
    // If the buffer was full, a later access tries again.
    builder.CreateStore(builder.CreateZExt(builder.CreateIsNull(result), builder.getInt32Ty()),
                        given(kFlag), true);
  }

  llvm::Module* module_;
  StringMap<GlobalVariable*> texts_;
  StringMap<GlobalVariable*> flags_;
  Function* report_;
};

class BoundsChecker {
 public:
  BoundsChecker(Function& kernel, const KernelInfo& info, std::size_t boundsOffset)
      : kernel_(&kernel),
        info_(&info),
        boundsOffset_(boundsOffset),
        builder_(kernel.getContext()) {}

  void check(const CheckedAccess& access) {
    Instruction* instruction = access.instruction;
    builder_.SetInsertPoint(instruction);
    Value* pointer = instruction->getOperand(access.pointerOperand);
    Value* bytes = access.type != nullptr
                       ? builder_.getInt64(kernel_->getDataLayout().getTypeStoreSize(access.type))
                       : builder_.CreateZExt(cast<MemIntrinsic>(instruction)->getLength(),
                                             builder_.getInt64Ty());
    const Objects objects = objectsOf(pointer, bytes);
    if (objects.empty()) return;

    // A pointer that may come from several objects is reported against the nearest.
    Value* address = addressOf(pointer);
    Value* fits = builder_.CreateIsNull(bytes);
    Value* offset = nullptr;
    Value* size = nullptr;
    SmallSetVector<StringRef, 2> names;
    for (const Object& object : objects) {
      Value* into = builder_.CreateSub(address, object.begin);
      fits = builder_.CreateOr(
          fits, builder_.CreateAnd(
                    builder_.CreateICmpULT(into, object.bytes),
                    builder_.CreateICmpULE(bytes, builder_.CreateSub(object.bytes, into))));
      Value* nearer =
          offset ? builder_.CreateICmpULT(distance(into, object.bytes), distance(offset, size))
                 : nullptr;
      offset = nearer ? builder_.CreateSelect(nearer, into, offset) : into;
      size = nearer ? builder_.CreateSelect(nearer, object.bytes, size) : object.bytes;
      names.insert(object.name);
    }
    const auto alignment = std::min<std::uint64_t>(access.alignment.value(), kWidestAccessBytes);
    Value* isAligned = builder_.CreateIsNull(builder_.CreateAnd(address, alignment - 1));
    skipUnless(builder_.CreateAnd(fits, isAligned), *instruction);

    if (!reporter_) reporter_.emplace(*kernel_->getParent());
    reporter_->call(
        builder_, {info_->name + sourcePlaceOf(*instruction), access.verb, join(names, " or ")},
        bytes, offset, size,
        builder_.CreateSelect(fits, builder_.getInt64(alignment), builder_.getInt64(0)));
  }

 private:
  struct Object {
    Value* begin;
    Value* bytes;
    std::string name;
  };
  using Objects = SmallVector<Object, 2>;

  Value* addressOf(Value* pointer) {
    return builder_.CreatePtrToInt(
        builder_.CreateAddrSpaceCast(pointer, builder_.getPtrTy(kGenericSpace)),
        builder_.getInt64Ty());
  }

  // From the nearer end of the object.
  Value* distance(Value* offset, Value* size) {
    return builder_.CreateBinaryIntrinsic(Intrinsic::smax, builder_.CreateSub(offset, size),
                                          builder_.CreateNot(offset));
  }

  Object argumentObject(unsigned index) {
    const ArgumentInfo& argument = info_->arguments[index];
    const auto bound = [&](std::size_t field) {
      return readParameter(builder_, 64, boundsOffset_ + index * sizeof(ArgumentBounds) + field);
    };
    Value* begin = argument.kind != ArgumentKind::Local
                       ? static_cast<Value*>(bound(offsetof(ArgumentBounds, begin)))
                       : addressOf(builder_.CreatePtrAdd(
                             dynamicLocalMemory(*kernel_->getParent()),
                             builder_.CreateZExt(readParameter(builder_, 32, argument.offset),
                                                 builder_.getInt64Ty())));
    return {begin, bound(offsetof(ArgumentBounds, bytes)),
            "argument " + (argument.name.empty() ? std::to_string(index) : argument.name)};
  }

  std::optional<Object> objectAt(const Value* base) {
    const DataLayout& layout = kernel_->getDataLayout();
    const auto array = [&](std::uint64_t bytes, const char* name) {
      return Object{addressOf(const_cast<Value*>(base)), builder_.getInt64(bytes), name};
    };
    if (const auto* slot = dyn_cast<AllocaInst>(base); slot && slot->isStaticAlloca()) {
      return array(*slot->getAllocationSize(layout), "a private array");
    }
    if (const auto* variable = dyn_cast<GlobalVariable>(base)) {
      return array(layout.getTypeAllocSize(variable->getValueType()),
                   variable->isConstant() ? "a constant array" : "a local array");
    }
    if (isa<Argument>(base)) {
      const Origins origins = findOrigins(base, *kernel_);
      if (origins.isOnlyArguments() && origins.arguments.size() == 1) {
        return argumentObject(origins.arguments.front()->getArgNo());
      }
    }
    return std::nullopt;
  }

  bool isPlainlyInside(const Value* pointer, const Value* base, Value* bytes, Value* size) const {
    const auto offset = pointer->getPointerOffsetFrom(base, kernel_->getDataLayout());
    return offset && *offset >= 0 && isa<ConstantInt>(bytes) && isa<ConstantInt>(size) &&
           *offset + cast<ConstantInt>(bytes)->getZExtValue() <=
               cast<ConstantInt>(size)->getZExtValue();
  }

  // Empty if the pointer's origin is unknown, or if there is nothing to check.
  Objects objectsOf(Value* pointer, Value* bytes) {
    Objects objects;
    if (const Origins origins = findOrigins(pointer, *kernel_); origins.isOnlyArguments()) {
      for (const Argument* from : origins.arguments) {
        objects.push_back(argumentObject(from->getArgNo()));
      }
      return objects;
    }
    SmallVector<const Value*> bases;
    getUnderlyingObjects(pointer, bases, nullptr, 0);
    for (const Value* base : bases) {
      if (isa<UndefValue>(base)) continue;
      std::optional<Object> object = objectAt(base);
      if (!object || isPlainlyInside(pointer, base, bytes, object->bytes)) return {};
      objects.push_back(std::move(*object));
    }
    return objects;
  }

  // Leaves the builder where the access is skipped. Its result is then zero.
  void skipUnless(Value* isSound, Instruction& access) {
    Instruction* allowed = nullptr;
    Instruction* skipped = nullptr;
    SplitBlockAndInsertIfThenElse(isSound, access.getIterator(), &allowed, &skipped);
    if (!access.use_empty()) {
      PHINode* result = Builder(&access).CreatePHI(access.getType(), 2);
      access.replaceAllUsesWith(result);
      result->addIncoming(&access, allowed->getParent());
      result->addIncoming(skippedResult(access), skipped->getParent());
    }
    access.moveBefore(allowed->getIterator());
    builder_.SetInsertPoint(skipped);
  }

  // A skipped compare-and-swap succeeds, so that a loop around it ends.
  Constant* skippedResult(const Instruction& access) {
    if (!isa<AtomicCmpXchgInst>(access)) return Constant::getNullValue(access.getType());
    auto* pair = cast<StructType>(access.getType());
    return ConstantStruct::get(pair, Constant::getNullValue(pair->getElementType(0)),
                               builder_.getTrue());
  }

  Function* kernel_;
  const KernelInfo* info_;
  std::size_t boundsOffset_;
  Builder builder_;
  std::optional<BadAccessReporter> reporter_;
};

}  // namespace

void checkBounds(Function& kernel, const KernelInfo& info, KernelCode& code) {
  llvm::Module& module = *kernel.getParent();
  BoundsChecker checker(kernel, info,
                        headerOffset(info.argumentBytes) + sizeof(LaunchHeader) + code.imageBytes);
  if (Function* programsOwn = module.getFunction("printf")) programsOwn->setName("own.printf");
  code.boundsBytes = info.arguments.size() * sizeof(ArgumentBounds);
  for (Function* function : definedFunctions(module)) {
    makeCopiesSynchronous(*function);
    for (Instruction& instruction : instructions(*function)) {
      // LLVM must not assume what is being checked.
      if (isa<GetElementPtrInst, OverflowingBinaryOperator>(instruction)) {
        instruction.dropPoisonGeneratingFlags();
      }
    }
    for (const CheckedAccess& access : checkedAccessesIn(*function)) checker.check(access);
  }
  lowerPrintf(module, info, code);
}

}  // namespace cuttle::codegen

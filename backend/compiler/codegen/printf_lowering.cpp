#include "printf_lowering.h"

#include <cuttle/printf_abi.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "image_lowering.h"

namespace cuttle {
namespace {

constexpr unsigned kPrintfGlobalSpace = 1;
constexpr unsigned kPrintfConstantSpace = 2;

// For each argument after the format: the most bytes to print if it is a string, or nothing.
std::vector<std::optional<std::uint32_t>> stringLimits(std::string_view format) {
  std::vector<std::optional<std::uint32_t>> limits;
  for (std::size_t percent = 0; (percent = format.find('%')) != std::string_view::npos;) {
    format.remove_prefix(percent + 1);
    const PrintfConversion conversion = PrintfConversion::take(format);
    if (!conversion.takesArgument()) continue;
    if (conversion.width == "*") limits.emplace_back();
    if (conversion.precision == "*") limits.emplace_back();
    auto& limit = limits.emplace_back();
    if (conversion.letter != 's') continue;
    std::uint32_t precision = 0;
    const bool hasPrecision =
        !llvm::StringRef(conversion.precision.value_or("")).getAsInteger(10, precision);
    limit = hasPrecision ? std::min(precision, kMaxPrintfTextBytes) : kMaxPrintfTextBytes;
  }
  return limits;
}

class PrintfLiterals {
 public:
  // The list must not be empty even if no string is a literal: that is how the runtime knows.
  explicit PrintfLiterals(std::vector<std::string>& list) : list_(list) { indexOf(""); }

  std::uint32_t indexOf(llvm::StringRef text) {
    const auto [entry, isNew] = indices_.try_emplace(text, list_.size());
    if (isNew) list_.emplace_back(text);
    return entry->second;
  }

 private:
  std::vector<std::string>& list_;
  llvm::StringMap<std::uint32_t> indices_;
};

// Replaces one call by code that writes its record.
class PrintfRecordWriter {
 public:
  PrintfRecordWriter(llvm::CallInst& call, PrintfLiterals& literals)
      : call_(call), literals_(literals), builder_(&call) {}

  void replaceCall(std::size_t bufferParameter) {
    collectItems();
    llvm::Value* size = builder_.getInt32(kPrintfWordBytes);
    for (const Item& item : items_) size = builder_.CreateAdd(size, sizeOf(item));

    llvm::Value* header =
        builder_.CreateIntToPtr(readParameter(builder_, builder_.getInt64Ty(), bufferParameter),
                                builder_.getPtrTy(kPrintfGlobalSpace));
    llvm::Value* wideSize = builder_.CreateZExt(size, builder_.getInt64Ty());
    llvm::Value* start = builder_.CreateAtomicRMW(
        llvm::AtomicRMWInst::Add, header, wideSize, llvm::Align(alignof(PrintfHeader)),
        llvm::AtomicOrdering::Monotonic, call_.getContext().getOrInsertSyncScopeID("device"));
    llvm::Value* capacity = builder_.getInt64(kPrintfBufferBytes - sizeof(PrintfHeader));
    llvm::Value* fits = builder_.CreateICmpULE(builder_.CreateAdd(start, wideSize), capacity);
    cursor_ = builder_.CreatePtrAdd(
        header, builder_.CreateAdd(start, builder_.getInt64(sizeof(PrintfHeader))));
    call_.replaceAllUsesWith(builder_.CreateSExt(builder_.CreateNot(fits), call_.getType()));

    continueIf(builder_.CreateICmpULT(start, capacity));
    append(builder_.CreateSelect(fits, size, builder_.getInt32(0)));
    continueIf(fits);
    for (const Item& item : items_) write(item);
    call_.eraseFromParent();
  }

 private:
  struct Item {
    PrintfTag tag;
    llvm::Value* value = nullptr;   // None for a literal; the address of a text.
    llvm::Value* length = nullptr;  // Of a text.
  };

  void collectItems() {
    llvm::StringRef format;
    const bool formatIsKnown = llvm::getConstantStringInfo(call_.getArgOperand(0), format);
    const auto limits = stringLimits(format);
    addString(call_.getArgOperand(0), kMaxPrintfTextBytes);
    for (const auto [index, argument] : llvm::enumerate(llvm::drop_begin(call_.args()))) {
      llvm::Type* type = argument->getType();
      if (type->isPointerTy() && index < limits.size() && limits[index]) {
        addString(argument, *limits[index]);
      } else if (type->isPointerTy() && !formatIsKnown &&
                 type->getPointerAddressSpace() == kPrintfConstantSpace) {
        addString(argument, kMaxPrintfTextBytes);
      } else {
        addNumbers(argument);
      }
    }
  }

  void addString(llvm::Value* address, std::uint32_t limit) {
    if (llvm::StringRef literal; llvm::getConstantStringInfo(address, literal)) {
      items_.push_back({{PrintfTag::Kind::Literal, 0, literals_.indexOf(literal)}});
    } else {
      items_.push_back({{PrintfTag::Kind::Text, 1, 0}, address, measure(address, limit)});
    }
  }

  void addNumbers(llvm::Value* value) {
    llvm::Type* type = value->getType();
    if (type->isPointerTy()) {
      value = builder_.CreatePtrToInt(value, builder_.getInt64Ty());
    } else if (type->getScalarType()->isHalfTy()) {
      value = builder_.CreateFPExt(value, type->getWithNewType(builder_.getFloatTy()));
    } else if (type->isIntOrIntVectorTy(1)) {
      value = builder_.CreateZExt(value, type->getWithNewBitWidth(32));
    } else if (!type->isIntOrIntVectorTy() && !type->isFPOrFPVectorTy()) {
      value = builder_.getInt32(0);  // No conversion prints it, but it keeps its place.
    }
    type = value->getType();
    const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
    items_.push_back(
        {{type->isFPOrFPVectorTy() ? PrintfTag::Kind::Real : PrintfTag::Kind::Integer,
          type->getScalarSizeInBits() / 8, vector != nullptr ? vector->getNumElements() : 1},
         value});
  }

  // strnlen, which takes a null pointer as an empty string.
  llvm::Value* measure(llvm::Value* text, std::uint32_t limit) {
    llvm::Value* end = builder_.CreateSelect(builder_.CreateIsNull(text), builder_.getInt32(0),
                                             builder_.getInt32(limit));
    llvm::BasicBlock* before = call_.getParent();
    llvm::BasicBlock* after = before->splitBasicBlock(&call_);
    auto* test = llvm::BasicBlock::Create(call_.getContext(), "", before->getParent(), after);
    auto* step = llvm::BasicBlock::Create(call_.getContext(), "", before->getParent(), after);
    before->getTerminator()->setSuccessor(0, test);

    builder_.SetInsertPoint(test);
    llvm::PHINode* length = builder_.CreatePHI(builder_.getInt32Ty(), 2);
    builder_.CreateCondBr(builder_.CreateICmpULT(length, end), step, after);

    builder_.SetInsertPoint(step);
    llvm::Value* character =
        builder_.CreateLoad(builder_.getInt8Ty(), builder_.CreatePtrAdd(text, length));
    length->addIncoming(builder_.getInt32(0), before);
    length->addIncoming(builder_.CreateAdd(length, builder_.getInt32(1)), step);
    builder_.CreateCondBr(builder_.CreateIsNotNull(character), test, after);

    builder_.SetInsertPoint(&call_);
    return length;
  }

  llvm::Value* sizeOf(const Item& item) {
    if (item.length == nullptr) return builder_.getInt32(kPrintfWordBytes + item.tag.paddedBytes());
    return builder_.CreateAnd(
        builder_.CreateAdd(item.length, builder_.getInt32(2 * kPrintfWordBytes - 1)),
        builder_.getInt32(~(kPrintfWordBytes - 1)));
  }

  void continueIf(llvm::Value* condition) {
    builder_.SetInsertPoint(
        llvm::SplitBlockAndInsertIfThen(condition, builder_.GetInsertPoint(), false));
  }

  void append(llvm::Value* word) {
    builder_.CreateAlignedStore(word, cursor_, llvm::Align(kPrintfWordBytes));
    cursor_ = builder_.CreatePtrAdd(cursor_, builder_.getInt64(kPrintfWordBytes));
  }

  void write(const Item& item) {
    llvm::Value* next = builder_.CreatePtrAdd(cursor_, sizeOf(item));
    llvm::Value* tag = builder_.getInt32(item.tag.word());
    if (item.length != nullptr) {
      append(builder_.CreateOr(tag, builder_.CreateShl(item.length, PrintfTag::kCountPosition)));
      builder_.CreateMemCpy(cursor_, llvm::Align(1), item.value, llvm::Align(1), item.length);
    } else {
      append(tag);
      if (item.value != nullptr) append(item.value);
    }
    cursor_ = next;
  }

  llvm::CallInst& call_;
  PrintfLiterals& literals_;
  llvm::IRBuilder<> builder_;
  std::vector<Item> items_;
  llvm::Value* cursor_ = nullptr;
};

}  // namespace

void lowerPrintf(llvm::Module& module, const KernelInfo& info, KernelCode& code) {
  llvm::Function* printf = module.getFunction("printf");
  if (printf == nullptr || !printf->isDeclaration() || printf->use_empty()) return;
  PrintfLiterals literals(code.printfFormats);
  for (llvm::User* call : llvm::to_vector(printf->users())) {
    PrintfRecordWriter(*llvm::cast<llvm::CallInst>(call), literals)
        .replaceCall(headerOffset(info.argumentBytes) + offsetof(LaunchHeader, printfBuffer));
  }
  printf->eraseFromParent();
}

}  // namespace cuttle

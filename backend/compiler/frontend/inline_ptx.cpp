#include "frontend/inline_ptx.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>

namespace cuttle {
namespace {

constexpr unsigned kPortableConstantSpace = 2;

// The back end moves an operand's bits to and from its register, which is wrong for some types.
llvm::Type* typeInRegister(llvm::IRBuilder<>& builder, llvm::Type* type, char constraint) {
  if (type->isFloatingPointTy() && constraint == 'f') return builder.getFloatTy();
  if (type->isFloatingPointTy() && constraint == 'd') return builder.getDoubleTy();
  const bool isFlag = type->isIntegerTy(1) && llvm::StringRef("hrl").contains(constraint);
  const bool isPacked =
      type->isVectorTy() && constraint == 'l' && type->getPrimitiveSizeInBits() == 64;
  return isFlag || isPacked ? builder.getInt64Ty() : type;
}

llvm::Value* convertOperand(llvm::IRBuilder<>& builder, llvm::Value* value, llvm::Type* type) {
  if (type->isFloatingPointTy()) return builder.CreateFPCast(value, type);
  return value->getType()->isIntegerTy() && type->isIntegerTy()
             ? builder.CreateZExtOrTrunc(value, type)
             : builder.CreateBitCast(value, type);
}

// Several outputs are a struct.
llvm::Value* convertOutputs(llvm::IRBuilder<>& builder, llvm::Value* outputs, llvm::Type* type) {
  if (outputs->getType() == type) return outputs;
  if (!type->isStructTy()) return convertOperand(builder, outputs, type);
  llvm::Value* converted = llvm::PoisonValue::get(type);
  for (const auto [index, member] : llvm::enumerate(type->subtypes())) {
    converted = builder.CreateInsertValue(
        converted, convertOperand(builder, builder.CreateExtractValue(outputs, index), member),
        index);
  }
  return converted;
}

bool isConstantPointer(const llvm::Value* operand) {
  const llvm::Type* type = operand->getType();
  return type->isPointerTy() && type->getPointerAddressSpace() == kPortableConstantSpace;
}

std::string replaceAll(llvm::StringRef text, llvm::StringRef from, llvm::StringRef to) {
  return llvm::join(llvm::split(text, from), to);
}

}  // namespace

bool PercentEscaper::startsOperand(llvm::StringRef text) const {
  // %r1 has LLVM's modifier for a register, unless the statement may have declared it.
  if (!declaresRegisters_) text.consume_front("r");
  return !text.empty() && (llvm::isDigit(text[0]) || llvm::StringRef("[={|}").contains(text[0]));
}

std::string PercentEscaper::escape(llvm::StringRef literal) {
  declaresRegisters_ |= literal.contains(".reg");
  std::string escaped = "\"";
  for (auto rest = literal.drop_front().drop_back(); !rest.empty(); rest = rest.drop_front()) {
    if (afterPercent_ && rest[0] != '%' && !startsOperand(rest)) escaped += '%';
    afterPercent_ = !afterPercent_ && rest[0] == '%';
    escaped += rest[0];
  }
  return escaped + '"';
}

void finishInlinePtx(llvm::CallInst& call) {
  const auto* assembly = llvm::cast<llvm::InlineAsm>(call.getCalledOperand());
  llvm::IRBuilder<> builder(&call);
  const auto constraints = assembly->ParseConstraints();
  llvm::SmallVector<llvm::Type*> outputs;
  llvm::SmallVector<llvm::Type*> inputs;
  for (const llvm::InlineAsm::ConstraintInfo& constraint : constraints) {
    unsigned tiedTo = 0;
    const bool isTied = llvm::to_integer(constraint.Codes.at(0), tiedTo);
    const char letter = (isTied ? constraints.at(tiedTo) : constraint).Codes.at(0).at(0);
    if (constraint.hasArg()) {
      llvm::Use& operand = call.getArgOperandUse(inputs.size());
      inputs.push_back(typeInRegister(builder, operand->getType(), letter));
      operand = convertOperand(builder, operand, inputs.back());
    } else if (constraint.Type == llvm::InlineAsm::isOutput) {
      llvm::Type* all = call.getType();
      outputs.push_back(typeInRegister(
          builder, all->isStructTy() ? all->getStructElementType(outputs.size()) : all, letter));
    }
  }
  // Clang leaves the doubled percent signs in assembly that has no operands.
  std::string text = replaceAll(assembly->getAsmString(), "%%", "%");
  // What a constant pointer names is in global memory.
  if (llvm::any_of(call.args(), isConstantPointer)) text = replaceAll(text, ".const.", ".global.");

  llvm::Type* result = outputs.empty() ? builder.getVoidTy() : outputs.front();
  if (outputs.size() > 1) result = llvm::StructType::get(call.getContext(), outputs);
  auto* type = llvm::FunctionType::get(result, inputs, false);
  llvm::CallInst* fitted = builder.CreateCall(
      llvm::InlineAsm::get(type, text, assembly->getConstraintString(), assembly->hasSideEffects()),
      llvm::SmallVector<llvm::Value*>(call.args()));
  fitted->setAttributes(call.getAttributes());
  fitted->copyMetadata(call);
  call.replaceAllUsesWith(convertOutputs(builder, fitted, call.getType()));
  call.eraseFromParent();
}

}  // namespace cuttle

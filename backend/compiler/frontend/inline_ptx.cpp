#include "frontend/inline_ptx.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>

namespace cuttle {
namespace {

constexpr unsigned kPortableConstantSpace = 2;

// The back end moves an operand's bits to its register, which is wrong for these.
llvm::Value* fitToRegister(llvm::IRBuilder<>& builder, llvm::Value* operand, char constraint) {
  llvm::Type* type = operand->getType();
  if (type->isFloatingPointTy() && (constraint == 'f' || constraint == 'd')) {
    return builder.CreateFPCast(operand,
                                constraint == 'f' ? builder.getFloatTy() : builder.getDoubleTy());
  }
  if (type->isIntegerTy(1) && llvm::StringRef("hrl").contains(constraint)) {
    return builder.CreateZExt(operand, builder.getInt64Ty());
  }
  if (type->isVectorTy() && constraint == 'l' && type->getPrimitiveSizeInBits() == 64) {
    return builder.CreateBitCast(operand, builder.getInt64Ty());
  }
  return operand;
}

bool isConstantPointer(const llvm::Value* operand) {
  const llvm::Type* type = operand->getType();
  return type->isPointerTy() && type->getPointerAddressSpace() == kPortableConstantSpace;
}

std::string replaceAll(llvm::StringRef text, llvm::StringRef from, llvm::StringRef to) {
  return llvm::join(llvm::split(text, from), to);
}

}  // namespace

std::string escapeRegisters(llvm::StringRef text) {
  const bool declaresRegisters = text.contains(".reg");
  std::string escaped;
  for (std::size_t at = 0; at < text.size(); ++at) {
    escaped += text[at];
    if (text[at] != '%' || at + 1 == text.size()) continue;
    const char next = text[at + 1];
    // This is an operand, with LLVM's modifier for a register.
    if (next == 'r' && !declaresRegisters && at + 2 < text.size() && llvm::isDigit(text[at + 2]))
      continue;
    if (next == '%') ++at;
    if (next == '%' || next == '_' || llvm::isAlpha(next)) escaped += '%';
  }
  return escaped;
}

void finishInlinePtx(llvm::CallInst& call) {
  const auto* assembly = llvm::cast<llvm::InlineAsm>(call.getCalledOperand());
  llvm::IRBuilder<> builder(&call);
  llvm::SmallVector<llvm::Type*> types;
  for (const llvm::InlineAsm::ConstraintInfo& constraint : assembly->ParseConstraints()) {
    if (!constraint.hasArg()) continue;
    llvm::Use& operand = call.getArgOperandUse(types.size());
    operand = fitToRegister(builder, operand, constraint.Codes.at(0).at(0));
    types.push_back(operand->getType());
  }
  // Clang leaves the doubled percent signs in assembly that has no operands.
  std::string text = replaceAll(assembly->getAsmString(), "%%", "%");
  // What a constant pointer names is in global memory.
  if (llvm::any_of(call.args(), isConstantPointer)) text = replaceAll(text, ".const.", ".global.");
  auto* type = llvm::FunctionType::get(call.getType(), types, false);
  call.setCalledFunction(type, llvm::InlineAsm::get(type, text, assembly->getConstraintString(),
                                                    assembly->hasSideEffects()));
}

}  // namespace cuttle

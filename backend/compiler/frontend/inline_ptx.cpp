#include "frontend/inline_ptx.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace cuttle {
namespace {

constexpr unsigned kPortableConstantSpace = 2;

// 0 for a constraint that names no integer register.
unsigned registerBits(char constraint) {
  switch (constraint) {
    case 'c':
    case 'h': return 16;
    case 'r': return 32;
    case 'l': return 64;
    case 'q': return 128;
    default: return 0;
  }
}

// The back end moves an operand's bits to and from its register, which is wrong for some types.
llvm::Type* typeInRegister(llvm::IRBuilder<>& builder, llvm::Type* type, char constraint) {
  if (type->isFloatingPointTy() && constraint == 'f') return builder.getFloatTy();
  if (type->isFloatingPointTy() && constraint == 'd') return builder.getDoubleTy();
  const unsigned bits = registerBits(constraint);
  const bool isNarrow = type->isIntegerTy() && type->getIntegerBitWidth() < bits;
  const bool isPacked =
      type->isVectorTy() && constraint == 'l' && type->getPrimitiveSizeInBits() == 64;
  return isNarrow || isPacked ? builder.getIntNTy(bits) : type;
}

// The IR has lost the sign, and Clang fills an input with zeros to the size of a tied output.
llvm::Value* convertSigned(llvm::IRBuilder<>& builder, llvm::Value* value, unsigned bits,
                           llvm::Type* type) {
  return builder.CreateSExtOrTrunc(builder.CreateZExtOrTrunc(value, builder.getIntNTy(bits)), type);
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

// Each operand's width if it is a signed integer, or else 0: the outputs, then the inputs.
using SignedWidths = llvm::SmallVector<unsigned>;

// By the statement's place, which its call has as metadata.
llvm::DenseMap<std::uint64_t, SignedWidths> signedOperandsIn(const clang::Decl* function) {
  llvm::DenseMap<std::uint64_t, SignedWidths> statements;
  llvm::SmallVector<const clang::Stmt*> pending{function == nullptr ? nullptr
                                                                    : function->getBody()};
  while (!pending.empty()) {
    const clang::Stmt* statement = pending.pop_back_val();
    if (statement == nullptr) continue;
    llvm::append_range(pending, statement->children());
    const auto* assembly = llvm::dyn_cast<clang::GCCAsmStmt>(statement);
    if (assembly == nullptr) continue;
    statements[assembly->getAsmStringExpr()->getBeginLoc().getRawEncoding()] =
        llvm::map_to_vector(assembly->children(), [&](const clang::Stmt* operand) {
          const clang::QualType type = llvm::cast<clang::Expr>(operand)->getType();
          return type->isSignedIntegerOrEnumerationType()
                     ? function->getASTContext().getIntWidth(type)
                     : 0;
        });
  }
  return statements;
}

std::uint64_t placeOfAssembly(const llvm::CallInst& call) {
  const llvm::MDNode* place = call.getMetadata("srcloc");
  return place == nullptr
             ? 0
             : llvm::mdconst::extract<llvm::ConstantInt>(place->getOperand(0))->getZExtValue();
}

void fitOperands(llvm::CallInst& call, const SignedWidths& signedWidths) {
  const auto* assembly = llvm::cast<llvm::InlineAsm>(call.getCalledOperand());
  llvm::IRBuilder<> builder(&call);
  const auto constraints = assembly->ParseConstraints();
  llvm::SmallVector<llvm::Type*> outputs;
  llvm::SmallVector<llvm::Type*> inputs;
  for (const auto [index, constraint] : llvm::enumerate(constraints)) {
    unsigned tiedTo = 0;
    const bool isTied = llvm::to_integer(constraint.Codes.at(0), tiedTo);
    const char letter = (isTied ? constraints.at(tiedTo) : constraint).Codes.at(0).at(0);
    if (constraint.hasArg()) {
      llvm::Use& operand = call.getArgOperandUse(inputs.size());
      inputs.push_back(typeInRegister(builder, operand->getType(), letter));
      // The input halves of "+" operands follow those that the source lists.
      const std::size_t listed = isTied && index >= signedWidths.size() ? tiedTo : index;
      const unsigned bits = listed < signedWidths.size() ? signedWidths[listed] : 0;
      operand = bits != 0 && operand->getType()->isIntegerTy()
                    ? convertSigned(builder, operand, bits, inputs.back())
                    : convertOperand(builder, operand, inputs.back());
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

void finishInlinePtx(llvm::Module& module, clang::CodeGenerator& generator) {
  for (llvm::Function& function : module) {
    llvm::SmallVector<llvm::CallInst*> calls;
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      if (call != nullptr && call->isInlineAsm()) calls.push_back(call);
    }
    if (calls.empty()) continue;
    const auto statements = signedOperandsIn(generator.GetDeclForMangledName(function.getName()));
    for (llvm::CallInst* call : calls)
      fitOperands(*call, statements.lookup(placeOfAssembly(*call)));
  }
}

}  // namespace cuttle

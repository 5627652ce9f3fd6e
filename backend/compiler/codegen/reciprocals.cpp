// A GPU has no integer divider: a 32-bit division takes about 20 instructions, a 64-bit one 80.

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

#include "codegen/image_lowering.h"
#include "codegen/launch.h"
#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

constexpr std::size_t kMostDivisors = 16;
constexpr std::size_t kMostParameterBytes = 4096;

// Writes down how the host can compute a value from the parameter block.
class FormulaWriter {
 public:
  explicit FormulaWriter(const KernelInfo& info) : info_(&info) {}

  // Returns the number of the value's step, if it has a formula.
  std::optional<std::uint8_t> add(Value* value) {
    if (auto* frozen = dyn_cast<FreezeInst>(value)) return add(frozen->getOperand(0));
    if (const auto known = numbers_.find(value); known != numbers_.end()) return known->second;
    Type* type = value->getType();
    if (!type->isIntegerTy() || type->getIntegerBitWidth() > 64 || ++visits_ > kMostFormulaSteps) {
      return std::nullopt;
    }
    std::optional<FormulaStep> step = leaf(value);
    if (!step && isa<Instruction>(value)) step = operation(cast<Instruction>(*value));
    if (!step) return std::nullopt;
    step->bits = type->getIntegerBitWidth();
    steps.push_back(*step);
    return numbers_[value] = steps.size() - 1;
  }

  std::vector<FormulaStep> steps;

 private:
  using Kind = FormulaStep::Kind;

  [[nodiscard]] std::optional<FormulaStep> leaf(Value* value) const {
    if (const auto* constant = dyn_cast<ConstantInt>(value)) {
      return FormulaStep{.kind = Kind::Constant, .value = constant->getZExtValue()};
    }
    const std::optional<std::uint64_t> offset = parameterOffset(value);
    if (!offset || value->getType()->getIntegerBitWidth() % 8 != 0) return std::nullopt;
    return FormulaStep{.kind = Kind::Parameter, .value = *offset};
  }

  [[nodiscard]] std::optional<std::uint64_t> parameterOffset(Value* value) const {
    if (const auto* argument = dyn_cast<Argument>(value)) {
      return info_->arguments[argument->getArgNo()].offset;
    }
    if (const auto* load = dyn_cast<LoadInst>(value)) {
      APInt field(64, 0);
      const DataLayout& data = load->getDataLayout();
      const auto* record = dyn_cast<Argument>(
          load->getPointerOperand()->stripAndAccumulateConstantOffsets(data, field, true));
      if (record == nullptr) return std::nullopt;
      const ArgumentInfo& described = info_->arguments[record->getArgNo()];
      const bool isField = described.kind == ArgumentKind::Value && field.ult(described.size) &&
                           (field + data.getTypeStoreSize(load->getType())).ule(described.size);
      return isField ? std::optional(described.offset + field.getZExtValue()) : std::nullopt;
    }
    const auto* call = dyn_cast<CallInst>(value);
    if (call == nullptr || !call->getCalledOperand()->getName().starts_with(kParameterRead))
      return std::nullopt;
    const auto* offset = dyn_cast<ConstantInt>(call->getArgOperand(0));
    return offset != nullptr ? std::optional(offset->getZExtValue()) : std::nullopt;
  }

  static std::optional<Kind> kindOf(const Instruction& instruction) {
    using namespace PatternMatch;
    switch (instruction.getOpcode()) {
      case Instruction::ZExt:
      case Instruction::Trunc: return Kind::Convert;
      case Instruction::SExt: return Kind::SignExtend;
      case Instruction::Add: return Kind::Add;
      case Instruction::Sub: return Kind::Subtract;
      case Instruction::Mul: return Kind::Multiply;
      case Instruction::Shl: return Kind::ShiftLeft;
      case Instruction::LShr: return Kind::ShiftRight;
      case Instruction::And: return Kind::And;
      case Instruction::Or: return Kind::Or;
      case Instruction::Select: return Kind::Select;
      default: break;
    }
    if (match(&instruction, m_Intrinsic<Intrinsic::umax>())) return Kind::Maximum;
    const auto* comparison = dyn_cast<ICmpInst>(&instruction);
    if (comparison == nullptr) return std::nullopt;
    if (comparison->getPredicate() == ICmpInst::ICMP_EQ) return Kind::Equal;
    if (comparison->getPredicate() == ICmpInst::ICMP_ULT) return Kind::Less;
    return std::nullopt;
  }

  std::optional<FormulaStep> operation(Instruction& instruction) {
    const std::optional<Kind> kind = kindOf(instruction);
    if (!kind) return std::nullopt;
    std::array<std::uint8_t, 3> operands{};
    for (const unsigned index :
         seq(isa<CallInst>(instruction) ? 2 : instruction.getNumOperands())) {
      const std::optional<std::uint8_t> number = add(instruction.getOperand(index));
      if (!number) return std::nullopt;
      operands[index] = *number;
    }
    return FormulaStep{.kind = *kind,
                       .a = operands[0],
                       .b = operands[1],
                       .c = operands[2],
                       .value = steps[operands[0]].bits};
  }

  const KernelInfo* info_;
  DenseMap<const Value*, std::uint8_t> numbers_;
  std::size_t visits_ = 0;
};

// The quotient, from the Reciprocal at `offset` in the parameter block.
Value* multiplyByReciprocal(Builder& builder, Value* dividend, Value* divisor, bool isSigned,
                            std::size_t offset) {
  auto* type = cast<IntegerType>(dividend->getType());
  const unsigned bits = type->getBitWidth();
  Value* multiplier = readParameter(builder, bits, offset + offsetof(Reciprocal, multiplier));
  Value* shift = atMost(readParameter(builder, bits, offset + offsetof(Reciprocal, shift)), bits);
  Value* magnitude =
      isSigned ? builder.CreateBinaryIntrinsic(Intrinsic::abs, dividend, builder.getFalse())
               : dividend;
  Type* wide = type->getExtendedType();
  Value* product =
      builder.CreateMul(builder.CreateZExt(magnitude, wide), builder.CreateZExt(multiplier, wide));
  Value* high = builder.CreateTrunc(builder.CreateLShr(product, bits), type);
  if (isSigned) {
    Value* quotient = builder.CreateLShr(builder.CreateAdd(high, magnitude), shift);
    Value* sign = builder.CreateAShr(builder.CreateXor(dividend, divisor), bits - 1);
    return builder.CreateSub(builder.CreateXor(quotient, sign), sign);
  }
  // That sum could overflow here, so the shift's first place is taken while adding.
  Value* first = builder.CreateBinaryIntrinsic(Intrinsic::umin, shift, ConstantInt::get(type, 1));
  Value* half = builder.CreateLShr(builder.CreateSub(magnitude, high), first);
  return builder.CreateLShr(builder.CreateAdd(high, half), builder.CreateSub(shift, first));
}

}  // namespace

void useReciprocals(Function& kernel, const KernelInfo& info, KernelCode& code) {
  DenseMap<std::pair<Value*, unsigned>, std::size_t> offsets;
  for (BinaryOperator* division : collect<BinaryOperator>(kernel)) {
    Type* type = division->getType();
    Value* divisor = division->getOperand(1);
    if (!division->isIntDivRem() || isa<Constant>(divisor) ||
        !(type->isIntegerTy(32) || type->isIntegerTy(64))) {
      continue;
    }
    const auto opcode = division->getOpcode();
    const bool isSigned = opcode == Instruction::SDiv || opcode == Instruction::SRem;
    std::size_t& offset = offsets[{divisor, isSigned}];
    if (offset == 0) {
      FormulaWriter writer(info);
      if (code.divisors.size() == kMostDivisors || !writer.add(divisor) ||
          parameterBytes(info, code) + sizeof(Reciprocal) > kMostParameterBytes) {
        continue;
      }
      offset = parameterBytes(info, code);
      code.divisors.push_back({std::move(writer.steps), isSigned});
    }
    Builder builder(division);
    Value* dividend = division->getOperand(0);
    Value* result = multiplyByReciprocal(builder, dividend, divisor, isSigned, offset);
    if (opcode == Instruction::SRem || opcode == Instruction::URem) {
      result = builder.CreateSub(dividend, builder.CreateMul(result, divisor));
    }
    replaceInstruction(division, result);
  }
}

}  // namespace cuttle::codegen

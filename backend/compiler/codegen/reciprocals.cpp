// A GPU has no integer divider: a 32-bit division takes about 20 instructions, a 64-bit one 80.

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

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

// Writes one division as a multiplication by the Reciprocal at `offset` in the parameter block.
class ReciprocalWriter {
 public:
  ReciprocalWriter(Instruction& division, const LaunchDivisor& divisor, std::size_t offset)
      : builder_(&division),
        divisor_(&divisor),
        offset_(offset),
        type_(builder_.getIntNTy(divisor.dividendBits)),
        dividend_(builder_.CreateTrunc(division.getOperand(0), type_)) {}

  Value* result(bool isRemainder, bool mayBeZero, Type* type) {
    Value* value = divisor_->hasSignedDividend ? signedQuotient() : unsignedQuotient();
    if (isRemainder) {
      value = builder_.CreateAdd(
          dividend_, builder_.CreateMul(value, field(offsetof(Reciprocal, negatedMagnitude))));
    } else if (divisor_->isSigned) {
      value = builder_.CreateMul(value, field(offsetof(Reciprocal, sign)));
    }
    if (mayBeZero) {
      // After a multiplication by a sign of 0, a sum does as well, and is fused with it.
      const bool adds = !isRemainder && divisor_->isSigned;
      value = builder_.CreateBinOp(adds ? Instruction::Add : Instruction::Or, value,
                                   field(offsetof(Reciprocal, onesIfZero)));
    }
    return builder_.CreateSExt(value, type);
  }

 private:
  CallInst* field(std::size_t offset) {
    return readParameter(builder_, type_->getBitWidth(), offset_ + offset);
  }

  Value* shift(std::size_t offset) { return atMost(field(offset), type_->getBitWidth() - 1); }

  // LLVM would turn a wide product into an unsigned one with corrections, where it knows a sign.
  Value* highProduct(Intrinsic::ID narrow, Intrinsic::ID wide) {
    return builder_.CreateIntrinsic(type_->getBitWidth() == 32 ? narrow : wide,
                                    {dividend_, field(offsetof(Reciprocal, multiplier))});
  }

  Value* signedQuotient() {
    Value* high = highProduct(Intrinsic::nvvm_mulhi_i, Intrinsic::nvvm_mulhi_ll);
    Value* sum = builder_.CreateAdd(high, dividend_);
    Value* floor = builder_.CreateAShr(sum, shift(offsetof(Reciprocal, shift)));
    return builder_.CreateAdd(floor, builder_.CreateLShr(dividend_, type_->getBitWidth() - 1));
  }

  Value* unsignedQuotient() {
    Value* high = highProduct(Intrinsic::nvvm_mulhi_ui, Intrinsic::nvvm_mulhi_ull);
    Value* rest = builder_.CreateSub(dividend_, high);
    Value* half = builder_.CreateLShr(rest, shift(offsetof(Reciprocal, firstShift)));
    Value* sum = builder_.CreateAdd(high, half);
    return builder_.CreateLShr(sum, shift(offsetof(Reciprocal, shift)));
  }

  Builder builder_;
  const LaunchDivisor* divisor_;
  std::size_t offset_;
  IntegerType* type_;
  Value* dividend_;
};

std::optional<Instruction::BinaryOps> scalarDivision(const Instruction& instruction) {
  const Type* type = instruction.getType();
  if (instruction.isIntDivRem() && (type->isIntegerTy(32) || type->isIntegerTy(64))) {
    return cast<BinaryOperator>(instruction).getOpcode();
  }
  return deferredDivision(instruction);
}

// Whether its magnitude is under 2^31. Ids are, and so is what signed division leaves of them.
bool isSmallDividend(Value* value, bool isSigned, const DataLayout& data, unsigned depth = 0) {
  constexpr unsigned kDeepest = 8;
  if (computeKnownBits(value, data).countMaxActiveBits() <= 31) return true;
  const auto opcode = deferredDivision(*value);
  return isSigned && (opcode == Instruction::SDiv || opcode == Instruction::SRem) &&
         depth < kDeepest &&
         isSmallDividend(cast<CallInst>(value)->getArgOperand(0), true, data, depth + 1);
}

// Where the divisor's Reciprocal lies in the parameter block, if there is room for it.
std::optional<std::size_t> placeReciprocal(const LaunchDivisor& divisor, const KernelInfo& info,
                                           KernelCode& code) {
  const std::size_t index = find(code.divisors, divisor) - code.divisors.begin();
  if (index == code.divisors.size()) {
    if (index == kMostDivisors ||
        parameterBytes(info, code) + sizeof(Reciprocal) > kMostParameterBytes) {
      return std::nullopt;
    }
    code.divisors.push_back(divisor);
  }
  return reciprocalsOffset(info, code) + index * sizeof(Reciprocal);
}

}  // namespace

bool isLaunchValue(Value* value, const KernelInfo& info) {
  FormulaWriter writer(info);
  return writer.add(value) && any_of(writer.steps, [](const FormulaStep& step) {
           return step.kind == FormulaStep::Kind::Parameter;
         });
}

void useReciprocals(Function& kernel, const KernelInfo& info, KernelCode& code) {
  const DataLayout& data = kernel.getDataLayout();
  SmallVector<std::pair<Instruction*, Value*>> results;
  for (Instruction* division : collect(kernel)) {
    const auto opcode = scalarDivision(*division);
    FormulaWriter writer(info);
    if (!opcode || isa<Constant>(division->getOperand(1)) || !writer.add(division->getOperand(1))) {
      continue;
    }
    const bool isSigned = opcode == Instruction::SDiv || opcode == Instruction::SRem;
    const bool isSmall = isSmallDividend(division->getOperand(0), isSigned, data);
    const LaunchDivisor divisor{
        .formula = std::move(writer.steps),
        .isSigned = isSigned,
        .hasSignedDividend = isSigned || isSmall,
        .dividendBits = isSmall ? 32 : division->getType()->getIntegerBitWidth()};
    const std::optional<std::size_t> offset = placeReciprocal(divisor, info, code);
    if (!offset) continue;
    const bool isRemainder = opcode == Instruction::SRem || opcode == Instruction::URem;
    const bool mayBeZero =
        isa<CallInst>(division) && !isKnownNonZero(division->getOperand(1), data);
    results.emplace_back(division, ReciprocalWriter(*division, divisor, *offset)
                                       .result(isRemainder, mayBeZero, division->getType()));
  }
  for (const auto& [division, result] : results) replaceInstruction(division, result);
  expandDivisions(kernel, [](Value*) { return true; });
}

}  // namespace cuttle::codegen

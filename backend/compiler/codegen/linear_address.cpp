#include "codegen/linear_address.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/GetElementPtrTypeIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Support/KnownBits.h>

namespace cuttle::codegen {
namespace {

constexpr unsigned kIndexBits = 32;
constexpr std::uint64_t kLargestUnit = 1 << 12;

class IndexExpander {
 public:
  explicit IndexExpander(LinearAddress& address) : address_(&address) {}

  // Adds scale * value, for a value of at least 32 bits. A narrower one is sign-extended.
  void add(Value* value, std::uint32_t scale) {
    if (const auto* constant = dyn_cast<ConstantInt>(value)) {
      const std::uint32_t addend = scale * constant->getValue().sextOrTrunc(32).getZExtValue();
      address_->index = static_cast<std::int32_t>(address_->index + addend);
    } else if (value->getType()->getIntegerBitWidth() < kIndexBits || ++steps_ > kMostSteps ||
               !addParts(value, scale)) {
      address_->terms[value] += scale;
    }
  }

 private:
  // Shared subexpressions could otherwise take exponential time.
  static constexpr unsigned kMostSteps = 400;

  bool addParts(Value* value, std::uint32_t scale) {
    using namespace PatternMatch;
    Value* left = nullptr;
    Value* right = nullptr;
    const APInt* first = nullptr;
    const APInt* second = nullptr;
    const unsigned spareBits = value->getType()->getIntegerBitWidth() - kIndexBits;
    if (match(value, m_AddLike(m_Value(left), m_Value(right)))) {
      add(left, scale);
      add(right, scale);
    } else if (match(value, m_Sub(m_Value(left), m_Value(right)))) {
      add(left, scale);
      add(right, -scale);
    } else if (match(value, m_Not(m_Value(left)))) {
      add(left, -scale);
      add(Constant::getAllOnesValue(value->getType()), scale);
    } else if (match(value, m_Mul(m_Value(left), m_APInt(first)))) {
      add(left, scale * first->trunc(kIndexBits).getZExtValue());
    } else if (match(value, m_Shl(m_Value(left), m_APInt(first))) && first->ult(kIndexBits)) {
      add(left, scale << first->getZExtValue());
    } else if (match(value, m_Shr(m_Shl(m_Value(left), m_APInt(first)), m_APInt(second))) &&
               second->ule(spareBits) && first->uge(*second) &&
               (*first - *second).ult(kIndexBits)) {
      add(left, scale << (*first - *second).getZExtValue());
    } else if ((match(value, m_And(m_Value(left), m_APInt(first))) &&
                first->countr_one() >= kIndexBits) ||
               (match(value, m_CombineOr(m_ZExtOrSExt(m_Value(left)), m_Trunc(m_Value(left)))) &&
                left->getType()->getIntegerBitWidth() >= kIndexBits)) {
      add(left, scale);
    } else {
      return false;
    }
    return true;
  }

  LinearAddress* address_;
  unsigned steps_ = 0;
};

KnownBits knownIndexBits(const Value* value, const DataLayout& data) {
  // LLVM knows the low bits of a counter only when they are zeros.
  BinaryOperator* next = nullptr;
  Value* start = nullptr;
  Value* step = nullptr;
  const auto* counter = dyn_cast<PHINode>(value);
  if (counter != nullptr && matchSimpleRecurrence(counter, next, start, step) &&
      next->getOpcode() == Instruction::Add) {
    KnownBits steps(value->getType()->getIntegerBitWidth());
    steps.Zero.setLowBits(computeKnownBits(step, data).countMinTrailingZeros());
    return KnownBits::add(computeKnownBits(start, data), steps).sextOrTrunc(kIndexBits);
  }
  return computeKnownBits(value, data).sextOrTrunc(kIndexBits);
}

}  // namespace

Align LinearAddress::alignment(const DataLayout& data, std::int64_t displacement,
                               function_ref<bool(Value*)> isIgnored) const {
  const auto exactly = [](std::uint32_t bits) {
    return KnownBits::makeConstant(APInt(kIndexBits, bits));
  };
  KnownBits sum =
      KnownBits::add(computeKnownBits(base, data).anyextOrTrunc(kIndexBits), exactly(displacement));
  for (const auto& [term, coefficient] : terms) {
    if (isIgnored && isIgnored(term)) continue;
    sum = KnownBits::add(sum,
                         KnownBits::mul(knownIndexBits(term, data), exactly(coefficient * unit)));
  }
  return Align(std::uint64_t{1} << std::min(sum.countMinTrailingZeros(), Log2_32(kLargestUnit)));
}

LinearAddress linearize(Value* pointer, const DataLayout& data) {
  LinearAddress address{.base = pointer};
  SmallVector<std::pair<Value*, std::uint64_t>> indices;
  std::uint64_t strideBits = kLargestUnit;
  while (auto* step = dyn_cast<GEPOperator>(address.base)) {
    SmallMapVector<Value*, APInt, 4> variables;
    APInt constant(64, 0);
    if (!step->collectOffset(data, 64, variables, constant)) break;
    address.bytes += constant.getSExtValue();
    for (const auto& [index, stride] : variables) {
      indices.emplace_back(index, stride.getZExtValue());
      strideBits |= stride.getZExtValue();
    }
    address.base = step->getPointerOperand();
  }
  address.unit = std::uint32_t{1} << countr_zero(strideBits);
  IndexExpander expander(address);
  for (const auto& [index, stride] : indices) expander.add(index, stride / address.unit);
  address.terms.remove_if([](const auto& term) { return term.second == 0; });
  return address;
}

}  // namespace cuttle::codegen

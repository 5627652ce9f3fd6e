#include "divisors.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace cuttle {
namespace {

using FormulaResults = std::array<std::uint64_t, kMostFormulaSteps>;

std::uint64_t signExtended(std::uint64_t value, unsigned bits) {
  return static_cast<std::int64_t>(value << (64 - bits)) >> (64 - bits);
}

std::uint64_t evaluateStep(const FormulaStep& step, const FormulaResults& earlier,
                           std::span<const std::byte> parameters) {
  const std::uint64_t a = earlier[step.a];
  const std::uint64_t b = earlier[step.b];
  switch (step.kind) {
    using enum FormulaStep::Kind;
    case Constant: return step.value;
    case Parameter: {
      std::uint64_t value = 0;
      std::memcpy(&value, &parameters[step.value], step.bits / 8);
      return value;
    }
    case Convert: return a;
    case SignExtend: return signExtended(a, step.value);
    case Add: return a + b;
    case Subtract: return a - b;
    case Multiply: return a * b;
    case ShiftLeft: return a << (b % 64);
    case ShiftRight: return a >> (b % 64);
    case And: return a & b;
    case Or: return a | b;
    case Maximum: return std::max(a, b);
    case Less: return a < b ? 1 : 0;
    case Equal: return a == b ? 1 : 0;
    case Select: return a != 0 ? b : earlier[step.c];
  }
  return 0;
}

Reciprocal unsignedReciprocal(std::uint64_t magnitude, unsigned bits) {
  const std::uint64_t places = std::bit_width(magnitude - 1);
  const __uint128_t excess = (__uint128_t{1} << places) - magnitude;
  const std::uint64_t first = std::min<std::uint64_t>(places, 1);
  return {.multiplier = static_cast<std::uint64_t>((excess << bits) / magnitude) + 1,
          .firstShift = first,
          .shift = places - first,
          .negatedMagnitude = -magnitude};
}

Reciprocal signedReciprocal(std::uint64_t magnitude, unsigned bits) {
  // Only a small dividend meets a larger divisor, and its quotient is 0 with this one too.
  magnitude = std::min(magnitude, std::uint64_t{1} << (bits - 1));
  const std::uint64_t shift = std::max<std::uint64_t>(std::bit_width(magnitude - 1), 1) - 1;
  return {
      .multiplier = static_cast<std::uint64_t>((__uint128_t{1} << (bits + shift)) / magnitude) + 1,
      .shift = shift,
      .negatedMagnitude = -magnitude};
}

}  // namespace

Reciprocal reciprocalOf(const LaunchDivisor& divisor, std::span<const std::byte> parameters) {
  FormulaResults results{};
  std::size_t count = 0;
  for (const FormulaStep& step : divisor.formula) {
    results[count++] = evaluateStep(step, results, parameters) & (UINT64_MAX >> (64 - step.bits));
  }
  const unsigned bits = divisor.formula.back().bits;
  const std::uint64_t value = results[count - 1];
  const bool isNegative = divisor.isSigned && value >> (bits - 1) != 0;
  const std::uint64_t magnitude = isNegative ? -signExtended(value, bits) : value;
  Reciprocal reciprocal =
      divisor.hasSignedDividend
          ? signedReciprocal(std::max<std::uint64_t>(magnitude, 1), divisor.dividendBits)
          : unsignedReciprocal(std::max<std::uint64_t>(magnitude, 1), divisor.dividendBits);
  reciprocal.onesIfZero = value == 0 ? -1 : 0;
  reciprocal.sign = isNegative ? -1 : 1 + reciprocal.onesIfZero;
  return reciprocal;
}

}  // namespace cuttle

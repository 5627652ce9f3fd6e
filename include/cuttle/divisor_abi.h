#pragma once

// Division by a value that is the same for a whole launch. The host works out its reciprocal before
// each launch, and the kernel multiplies (Granlund and Montgomery's method).

#include <cstddef>
#include <cstdint>
#include <vector>

namespace cuttle {

// One operation on unsigned integers, whose result is cut to `bits`.
struct FormulaStep {
  enum class Kind : std::uint8_t {
    Constant,    // `value`.
    Parameter,   // The bytes at offset `value` of the parameter block.
    Convert,     // a.
    SignExtend,  // a, which has `value` bits.
    Add,
    Subtract,
    Multiply,
    ShiftLeft,
    ShiftRight,
    And,
    Or,
    Maximum,
    Less,
    Equal,
    Select,  // b if a, or else c.
  };

  Kind kind = Kind::Constant;
  std::uint8_t bits = 0;
  std::uint8_t a = 0;  // These three number earlier steps.
  std::uint8_t b = 0;
  std::uint8_t c = 0;
  std::uint64_t value = 0;

  bool operator==(const FormulaStep&) const = default;
};

inline constexpr std::size_t kMostFormulaSteps = 32;

// The divisor is the result of the last step.
struct LaunchDivisor {
  std::vector<FormulaStep> formula;
  bool isSigned = false;
  // These two differ from the divisor's where the dividend's magnitude is under 2^31.
  bool hasSignedDividend = false;
  std::uint32_t dividendBits = 0;

  bool operator==(const LaunchDivisor&) const = default;
};

// With h the upper half of n * multiplier, n divided by the divisor's magnitude is
//
//   ((h + n) >> shift) + (n < 0)              if n is signed
//   (h + ((n - h) >> firstShift)) >> shift    otherwise
struct Reciprocal {
  std::uint64_t multiplier;
  std::uint64_t firstShift;
  std::uint64_t shift;
  std::uint64_t negatedMagnitude;
  std::int64_t sign;  // -1, 0 or 1.
  std::int64_t onesIfZero;
};

}  // namespace cuttle

#pragma once

// What the floating-point instructions share. Each modifier is a step of its own, and the 16-bit
// formats are computed as doubles and rounded once.

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>

#include "instructions/families.h"

namespace cuttle::ptx {

enum class Rounding : U8 { Nearest, Zero, Down, Up };

std::optional<Rounding> takeRounding(Instruction& in);

// The steps that are added until its end round as it says.
class RoundingScope {
 public:
  RoundingScope(Builder& builder, std::optional<Rounding> rounding);
  void end();

 private:
  Builder& builder_;
  bool changed_;
};

// Single-precision results have one NaN; double-precision ones keep their payload.
template <typename T>
T canonical(T value) {
  if constexpr (std::is_same_v<T, float>) {
    return std::isnan(value) ? std::bit_cast<float>(0x7fffffff) : value;
  }
  return value;
}

template <typename T>
T flushed(T value) {
  return std::abs(value) < std::numeric_limits<T>::min() ? std::copysign(T{0}, value) : value;
}

template <typename T>
T clampedToUnit(T value) {
  return value > 0 ? (value < 1 ? value : T{1}) : T{0};
}

template <int ExponentBits>
struct SmallFloat {
  static constexpr int kFractionBits = 15 - ExponentBits;
  static constexpr int kShift = 52 - kFractionBits;
  static constexpr U64 kBias = (1 << (ExponentBits - 1)) - 1;
  static constexpr U32 kInfinity = ((1U << ExponentBits) - 1) << kFractionBits;
  static constexpr U64 kExponent = U64{0x7ff} << 52;
  // Scaling by these lines the format's exponents up with a double's lowest or highest.
  static constexpr double kUp = std::bit_cast<double>((2046 - kBias) << 52);
  static constexpr double kDown = std::bit_cast<double>(kBias << 52);

  static double widen(U32 bits) {
    const U64 magnitude = bits & 0x7fff;
    const U64 special = (bits & 0x7fff) >= kInfinity ? kExponent : 0;
    return std::bit_cast<double>(U64{bits & 0x8000} << 48 | magnitude << kShift | special) * kUp;
  }

  // Rounds, and overflows, as the host's current mode says.
  static U32 narrow(double value) {
    constexpr U64 kLowest = (1024 - kBias) << 52;
    constexpr U64 kHighest = (1024 + kBias) << 52;
    const U64 bits = std::bit_cast<U64>(value);
    const U64 exponent = std::clamp(bits & kExponent, kLowest, kHighest);
    const double rounder =
        std::copysign(std::bit_cast<double>(exponent + (U64{kShift} << 52)), value);
    const double scaled = ((value + rounder) - rounder) * kUp;
    const U64 aligned = std::bit_cast<U64>(scaled * kDown * kDown);
    const auto finite = static_cast<U32>(aligned >> kShift) & 0x7fff;
    const U32 magnitude =
        std::abs(scaled) == std::numeric_limits<double>::infinity() ? kInfinity : finite;
    return std::isnan(value) ? 0x7fff : static_cast<U32>(bits >> 48 & 0x8000) | magnitude;
  }
};

using Half = SmallFloat<5>;
using BrainHalf = SmallFloat<8>;

// The type in which an element of this type is computed.
constexpr Type computedType(Type type) { return type.isHalf() ? typeOf<double> : type.element(); }

// One element of a register, as its computed type, and back.
Value loadElement(Instruction& in, Value value, Type type, U32 index, bool flush);
Value storeElement(Instruction& in, Value value, Type type, bool flush);

Value rectified(Instruction& in, Value value, Type computed);  // .relu

void decodeFloatArithmetic(Instruction& in);

}  // namespace cuttle::ptx

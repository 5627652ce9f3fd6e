#pragma once

#include "library.h"

template <typename T>
INLINE T magnitude(T x) {
  return __builtin_elementwise_abs(x);
}
template <typename T>
INLINE T withSign(T x, T sign) {
  return __builtin_elementwise_copysign(x, sign);
}
template <typename T>
INLINE T fused(T a, T b, T c) {
  return __builtin_elementwise_fma(a, b, c);
}
template <typename T>
INLINE bool isNan(T x) {
  return x != x;
}
template <typename T>
INLINE bool isInfinite(T x) {
  return magnitude(x) == highest<T>();
}
template <typename T>
INLINE bool isFinite(T x) {
  return magnitude(x) < highest<T>();
}
template <typename T>
INLINE bool hasSignBit(T x) {
  return bitsOf(x) >> (kBitCount<T> - 1) != 0;
}

// The special-function unit's approximations. A "flushed" one takes denormals for zero and is one
// instruction; the others scale their operands around it.
namespace approximate {

float sin(float) INTRINSIC("sin.approx.ftz.f");
float cos(float) INTRINSIC("cos.approx.ftz.f");
float exp2(float) INTRINSIC("ex2.approx.f32");
float log2(float) INTRINSIC("lg2.approx.f");
float sqrt(float) INTRINSIC("sqrt.approx.f");
float rsqrt(float) INTRINSIC("rsqrt.approx.f");
float divide(float, float) INTRINSIC("div.full");

namespace flushed {

float exp2(float) INTRINSIC("ex2.approx.ftz.f32");
float log2(float) INTRINSIC("lg2.approx.ftz.f");
float sqrt(float) INTRINSIC("sqrt.approx.ftz.f");
float rsqrt(float) INTRINSIC("rsqrt.approx.ftz.f");
float recip(float) INTRINSIC("rcp.approx.ftz.f");

}  // namespace flushed
}  // namespace approximate

// Within 2 ulp for floats, and exact for doubles.
INLINE float quotient(float a, float b) { return approximate::divide(a, b); }
INLINE double quotient(double a, double b) { return a / b; }

// Built-ins that other files use.
float sqrt(float);
double sqrt(double);
float rsqrt(float);
double rsqrt(double);

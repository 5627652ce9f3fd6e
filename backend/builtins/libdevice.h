#pragma once

// The functions of NVIDIA's libdevice that the library uses, as overloads.

#define LIBDEVICE(name, Result, ...)                 \
  template <typename T>                              \
  using name##Type = Result(__VA_ARGS__);            \
  name##Type<float> name __asm__("__nv_" #name "f"); \
  name##Type<double> name __asm__("__nv_" #name);

// These meet OpenCL's bounds and special cases as they are.
#define FOR_EACH_ARC(X) X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atanh)
#define FOR_EACH_SPECIAL(X) X(erf) X(erfc) X(lgamma) X(tgamma)
#define FOR_EACH_ELEMENTARY(X) X(cbrt) X(cosh) X(cospi) X(expm1) X(log1p) X(sinh) X(sinpi) X(tanh)
#define FOR_EACH_PLAIN_UNARY(X) \
  FOR_EACH_ARC(X) FOR_EACH_SPECIAL(X) FOR_EACH_ELEMENTARY(X) X(logb) X(round)
#define FOR_EACH_PLAIN_BINARY(X) X(atan2) X(fmod) X(remainder)
// These do too, and have a quicker form for floats under relaxed math.
#define FOR_EACH_RELAXED_UNARY(X) \
  X(cos) X(exp) X(exp2) X(exp10) X(log) X(log2) X(log10) X(sin) X(tan)

namespace libdevice {

#define LIBDEVICE_UNARY(name) LIBDEVICE(name, T, T)
#define LIBDEVICE_BINARY(name) LIBDEVICE(name, T, T, T)
FOR_EACH_PLAIN_UNARY(LIBDEVICE_UNARY)
FOR_EACH_RELAXED_UNARY(LIBDEVICE_UNARY)
FOR_EACH_PLAIN_BINARY(LIBDEVICE_BINARY)
LIBDEVICE_UNARY(rsqrt)
LIBDEVICE_BINARY(hypot)
LIBDEVICE_BINARY(pow)
LIBDEVICE(ilogb, int, T)
LIBDEVICE(ldexp, T, T, int)
LIBDEVICE(frexp, T, T, private int*)
LIBDEVICE(sincos, void, T, private T*, private T*)
LIBDEVICE(sincospi, void, T, private T*, private T*)

}  // namespace libdevice

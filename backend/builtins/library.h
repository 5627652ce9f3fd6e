#pragma once

// What the library's files share. They are C++ for OpenCL, whose overloads get the same symbols as
// OpenCL C's. They define scalars, pairs of halves and generic pointers; other widths and address
// spaces are made from those when a kernel asks (backend/compiler/codegen/builtins).

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define INLINE static inline __attribute__((always_inline))
#define INTRINSIC(name) __asm__("llvm.nvvm." name)

#define FOR_EACH_SIGNED(X) X(char) X(short) X(int) X(long)
#define FOR_EACH_UNSIGNED(X) X(uchar) X(ushort) X(uint) X(ulong)
#define FOR_EACH_INTEGER(X) FOR_EACH_SIGNED(X) FOR_EACH_UNSIGNED(X)
#define FOR_EACH_FLOATING(X) X(half) X(float) X(double)
#define FOR_EACH_SCALAR(X) FOR_EACH_INTEGER(X) FOR_EACH_FLOATING(X)

// Linking answers these, and removes the branches that are not taken.
extern "C" __attribute__((const, nomerge)) int __nvvm_reflect(const constant char* option);
INLINE bool hasArchitecture(int architecture) {
  return __nvvm_reflect("__CUDA_ARCH") >= architecture * 10;
}
INLINE bool wantsExactSqrt() { return __nvvm_reflect("__CUDA_PREC_SQRT") != 0; }
INLINE bool mayFlushDenormals() { return __nvvm_reflect("__CUDA_FTZ") != 0; }
INLINE bool isMathRelaxed() { return __nvvm_reflect("__CUTTLE_RELAXED_MATH") != 0; }

template <typename T, int Width>
using Vector = T __attribute__((ext_vector_type(Width)));

template <bool Condition, typename IfTrue, typename IfFalse>
struct Choice {
  using Type = IfTrue;
};
template <typename IfTrue, typename IfFalse>
struct Choice<false, IfTrue, IfFalse> {
  using Type = IfFalse;
};
template <bool Condition, typename IfTrue, typename IfFalse>
using Either = typename Choice<Condition, IfTrue, IfFalse>::Type;

// The unsigned integer of T's size.
template <typename T>
using Bits = Either<sizeof(T) <= 2, Either<sizeof(T) == 1, uchar, ushort>,
                    Either<sizeof(T) == 4, uint, ulong>>;

template <typename T>
constexpr constant bool kIsFloating = __is_floating_point(T) || __is_same(T, half);
template <typename T>
constexpr constant uint kBitCount = sizeof(T) * 8;

template <typename T>
INLINE Bits<T> bitsOf(T value) {
  return __builtin_bit_cast(Bits<T>, value);
}
template <typename T>
INLINE T fromBits(Bits<T> bits) {
  return __builtin_bit_cast(T, bits);
}

// For floating-point types these are the infinities.
template <typename T>
INLINE T highest() {
  if constexpr (kIsFloating<T>) {
    return T(INFINITY);
  } else {
    return T(Bits<T>(-1) >> (__is_signed(T) ? 1 : 0));
  }
}
template <typename T>
INLINE T lowest() {
  if constexpr (kIsFloating<T>) {
    return T(-INFINITY);
  } else {
    return T(~highest<T>());
  }
}

// Each of these passes over a NaN.
template <typename T>
INLINE T lesser(T a, T b) {
  return __builtin_elementwise_min(a, b);
}
template <typename T>
INLINE T greater(T a, T b) {
  return __builtin_elementwise_max(a, b);
}
template <typename T>
INLINE T bounded(T value, T low, T high) {
  return lesser(greater(value, low), high);
}

#include <cmath>
#include <numbers>

#include "builtins/builtin_test.h"

namespace cuttle::test {
namespace {

using Real = long double;
constexpr Real kPi = std::numbers::pi_v<Real>;
constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
constexpr Real kNan = std::numeric_limits<Real>::quiet_NaN();

struct FloatFormat {
  int digits;
  int lowestExponent;  // Of the smallest denormal.
  int overflowExponent;
};

template <typename T>
constexpr FloatFormat kFormat = sizeof(T) == 2   ? FloatFormat{11, -24, 16}
                                : sizeof(T) == 4 ? FloatFormat{24, -149, 128}
                                                 : FloatFormat{53, -1074, 1024};

// Infinite where a special value or the sign of a zero is wrong.
template <typename T>
Real ulpError(T result, Real exact) {
  const Real value = result;
  if (std::isnan(exact) || std::isnan(value)) {
    return std::isnan(exact) && std::isnan(value) ? 0 : kInfinity;
  }
  if (exact == 0 && value == 0) return std::signbit(exact) == std::signbit(value) ? 0 : kInfinity;
  if (value == Real(T(exact))) return 0;
  const Real limit = std::ldexp(Real(1), kFormat<T>.overflowExponent);
  const int exponent = exact == 0 ? kFormat<T>.lowestExponent : std::ilogb(exact);
  const int unit = std::max(exponent - kFormat<T>.digits + 1, kFormat<T>.lowestExponent);
  return std::isinf(exact) ? kInfinity
                           : std::ldexp(std::abs(std::clamp(value, -limit, limit) - exact), -unit);
}

template <typename T>
std::vector<T> specialValues() {
  const Real tiniest = std::ldexp(Real(1), kFormat<T>.lowestExponent);
  const Real step = std::ldexp(Real(1), 1 - kFormat<T>.digits);
  const Real largest = std::ldexp(2 - step, kFormat<T>.overflowExponent - 1);
  std::vector<T> values{T(kNan)};
  for (const Real value : {0.0L, tiniest, 300 * tiniest, 0.5L, 1 - step / 2, 1.0L, 1 + step, 1.5L,
                           2.0L, 3.0L, largest, kInfinity}) {
    values.insert(values.end(), {T(value), T(-value)});
  }
  return values;
}

// Values of any bit pattern, and values near 1.
template <typename T>
void addOrdinaryValues(std::vector<T>& values, unsigned seed) {
  for (const T value : randomBits<T>(100, seed)) values.push_back(value);
  std::mt19937 random(seed);
  for (int index = 0; index < 100; ++index)
    values.push_back(T(std::normal_distribution(0.0, 3.0)(random)));
}

struct MathCase {
  std::string expression;
  Real ulps;
  Real halfUlps;
  Real (*exact)(Real, Real);
};

// The nearest integer is taken off first, which keeps the zeros exact.
Real sinOfHalfTurns(Real x) {
  const Real whole = std::rint(x);
  if (std::isfinite(x) && x == whole) return std::copysign(Real(0), x);
  return std::sin((x - whole) * kPi) * (std::fmod(whole, 2) == 0 ? 1 : -1);
}
Real cosOfHalfTurns(Real x) { return sinOfHalfTurns(0.5L - std::abs(std::remainder(x, 2))) + 0; }

#define FORMULA(text, ulps, halfUlps, formula)                                           \
  MathCase {                                                                             \
    text, ulps, halfUlps,                                                                \
        []([[maybe_unused]] Real a, [[maybe_unused]] Real b) -> Real { return formula; } \
  }
#define UNARY(name, ulps, halfUlps) FORMULA(#name "(a)", ulps, halfUlps, std::name(a))
#define BINARY(name, ulps, halfUlps) FORMULA(#name "(a, b)", ulps, halfUlps, std::name(a, b))

const std::vector<MathCase> kUnaryMath{
    UNARY(acos, 4, 2),
    UNARY(acosh, 4, 2),
    UNARY(asin, 4, 2),
    UNARY(asinh, 4, 2),
    UNARY(atan, 5, 2),
    UNARY(atanh, 5, 2),
    UNARY(cbrt, 2, 2),
    UNARY(ceil, 0, 0),
    UNARY(cos, 4, 2),
    UNARY(cosh, 4, 2),
    UNARY(erf, 16, 4),
    UNARY(erfc, 16, 4),
    UNARY(exp, 3, 2),
    UNARY(exp2, 3, 2),
    UNARY(expm1, 3, 2),
    UNARY(fabs, 0, 0),
    UNARY(floor, 0, 0),
    UNARY(log, 3, 2),
    UNARY(log2, 3, 2),
    UNARY(log10, 3, 2),
    UNARY(log1p, 2, 2),
    UNARY(logb, 0, 0),
    UNARY(rint, 0, 0),
    UNARY(round, 0, 0),
    UNARY(sin, 4, 2),
    UNARY(sinh, 4, 2),
    UNARY(sqrt, 3, 1),
    UNARY(tan, 5, 2),
    UNARY(tanh, 5, 2),
    UNARY(tgamma, 16, 4),
    UNARY(trunc, 0, 0),
    FORMULA("acospi(a)", 5, 2, std::acos(a) / kPi),
    FORMULA("asinpi(a)", 5, 2, std::asin(a) / kPi),
    FORMULA("atanpi(a)", 5, 2, std::atan(a) / kPi),
    FORMULA("sinpi(a)", 4, 2, sinOfHalfTurns(a)),
    FORMULA("cospi(a)", 4, 2, cosOfHalfTurns(a)),
    FORMULA("tanpi(a)", 6, 2, sinOfHalfTurns(a) / cosOfHalfTurns(a)),
    FORMULA("exp10(a)", 3, 2, std::pow(10, a)),
    FORMULA("rsqrt(a)", 2, 1, 1 / std::sqrt(a)),
    FORMULA("degrees(a)", 2, 2, a * 180 / kPi),
    FORMULA("radians(a)", 2, 2, a* kPi / 180),
    FORMULA("sincos(a, &other)", 4, 2, std::sin(a)),
    FORMULA("(sincos(a, &other), other)", 4, 2, std::cos(a)),
    FORMULA("modf(a, &other)", 0, 0, std::modf(a, &b)),
    FORMULA("(modf(a, &other), other)", 0, 0, std::trunc(a)),
    FORMULA("(fract(a, &other), other)", 0, 0, std::floor(a)),
    FORMULA("(other = frexp(a, &integer), ldexp(other, integer))", 0, 0, a),
};

Real exactPowr(Real x, Real y) {
  return x < 0 || std::isnan(y * std::log(x)) ? kNan : std::pow(std::abs(x), y);
}

const std::vector<MathCase> kBinaryMath{
    BINARY(atan2, 6, 2),
    BINARY(fdim, 0, 0),
    BINARY(fmod, 0, 0),
    BINARY(hypot, 4, 2),
    BINARY(pow, 16, 4),
    BINARY(remainder, 0, 0),
    FORMULA("atan2pi(a, b)", 6, 2, std::atan2(a, b) / kPi),
    FORMULA("powr(a, b)", 16, 4, exactPowr(a, b)),
    FORMULA("remquo(a, b, &integer)", 0, 0, std::remainder(a, b)),
};

Real exactRoot(Real x, Real n) {
  const bool isOdd = std::fmod(n, 2) != 0;
  if (n == 0 || (x < 0 && !isOdd)) return kNan;
  return std::copysign(std::pow(std::abs(x), 1 / n), isOdd ? x : 1);
}

const std::vector<MathCase> kMathOfIntegers{
    FORMULA("pown(a, b)", 16, 4, std::pow(a, b)),
    FORMULA("rootn(a, b)", 16, 4, exactRoot(a, b)),
    FORMULA("ldexp(a, b)", 0, 0, std::ldexp(a, int(b))),
};

const std::vector<MathCase> kReducedPrecisionMath{
    FORMULA("half_cos(a)", 8192, 0, std::cos(a)),
    FORMULA("half_sin(a)", 8192, 0, std::sin(a)),
    FORMULA("half_tan(a)", 8192, 0, std::tan(a)),
    FORMULA("half_exp(a)", 8192, 0, std::exp(a)),
    FORMULA("half_exp10(a)", 8192, 0, std::pow(10, a)),
    FORMULA("half_log(a)", 8192, 0, std::log(a)),
    FORMULA("half_powr(a, b)", 8192, 0, std::pow(a, b)),
    FORMULA("half_divide(a, b)", 8192, 0, a / b),
    FORMULA("half_rsqrt(a)", 8192, 0, 1 / std::sqrt(a)),
    FORMULA("native_sin(a)", 8192, 0, std::sin(a)),
    FORMULA("native_tan(a)", 8192, 0, std::tan(a)),
    FORMULA("native_exp10(a)", 8192, 0, std::pow(10, a)),
    FORMULA("native_log10(a)", 8192, 0, std::log10(a)),
    FORMULA("native_powr(a, b)", 8192, 0, std::pow(a, b)),
    FORMULA("native_divide(a, b)", 8192, 0, a / b),
    FORMULA("native_sqrt(a)", 8192, 0, std::sqrt(a)),
};

const std::vector<MathCase> kRelaxedMath{
    FORMULA("sin(a)", 8192, 0, std::sin(a)),       FORMULA("exp(a)", 8, 0, std::exp(a)),
    FORMULA("log(a + 2)", 4, 0, std::log(a + 2)),  FORMULA("pow(-a, 3.0f)", 8192, 0, -a * a * a),
    FORMULA("pow(a, b)", 8192, 0, std::pow(a, b)),
};

#undef BINARY
#undef UNARY
#undef FORMULA

class MathTest : public BuiltinTest {
 protected:
  template <typename T, typename U>
  void expectWithinBounds(const std::vector<MathCase>& cases, const std::vector<T>& a,
                          const std::vector<U>& b) const {
    std::vector<std::string> expressions;
    expressions.reserve(cases.size());
    for (const MathCase& test : cases) expressions.push_back(test.expression);
    const auto results = evaluateAll<T>(expressions, a, b);
    for (std::size_t row = 0; row < cases.size(); ++row) {
      const MathCase& test = cases[row];
      for (std::size_t index = 0; index < a.size(); ++index) {
        const Real exact = test.exact(a[index], b[index]);
        if (ulpError(results[row][index], exact) <= (sizeof(T) == 2 ? test.halfUlps : test.ulps))
          continue;
        ADD_FAILURE() << std::hexfloat << test.expression << " with a = " << double(a[index])
                      << ", b = " << double(b[index]) << " is " << double(results[row][index])
                      << ", not " << exact;
        break;
      }
    }
  }
};

// Each special value against each of `others`.
template <typename T, typename U>
std::pair<std::vector<T>, std::vector<U>> crossedWithSpecials(const std::vector<U>& others) {
  std::pair<std::vector<T>, std::vector<U>> pairs;
  for (const T value : specialValues<T>()) {
    pairs.first.insert(pairs.first.end(), others.size(), value);
    pairs.second.append_range(others);
  }
  return pairs;
}

TEST_F(MathTest, FunctionsOfOneValueKeepTheirBounds) {
  forTypes<Half, float, double>([&]<typename T>(T) {
    std::vector<T> values = specialValues<T>();
    addOrdinaryValues(values, 1);
    expectWithinBounds(kUnaryMath, values, values);
  });
}

TEST_F(MathTest, FunctionsOfTwoValuesKeepTheirBounds) {
  forTypes<Half, float, double>([&]<typename T>(T) {
    auto [a, b] = crossedWithSpecials<T>(specialValues<T>());
    addOrdinaryValues(a, 1);
    addOrdinaryValues(b, 2);
    expectWithinBounds(kBinaryMath, a, b);
  });
}

TEST_F(MathTest, FunctionsOfIntegersKeepTheirBounds) {
  forTypes<Half, float, double>([&]<typename T>(T) {
    auto [a, n] = crossedWithSpecials<T>(std::vector{
        0, 1, -1, 2, -2, 3, -3, 4, 7, -25, 150, -150, -1075, 2000, (1 << 29) + 31, -(1 << 29) - 31,
        std::numeric_limits<int>::max(), std::numeric_limits<int>::min()});
    addOrdinaryValues(a, 1);
    for (int index = 0; n.size() < a.size(); ++index) n.push_back(index % 41 - 20);
    expectWithinBounds(kMathOfIntegers, a, n);
  });
}

TEST_F(MathTest, QuickFormsAreClose) {
  const std::vector a{0.1F, 0.7F, 1.25F, 2.5F};
  const std::vector b{3.0F, -0.5F, 7.5F, 0.25F};
  expectWithinBounds(kReducedPrecisionMath, a, b);
  options = "-cl-fast-relaxed-math";
  expectWithinBounds(kRelaxedMath, a, b);
}

TEST_F(MathTest, SquareRootIsExactOnRequest) {
  options = "-cl-fp32-correctly-rounded-divide-sqrt";
  const std::vector<float> values = randomBits<float>(500, 1);
  expectWithinBounds({{"sqrt(a)", 0, 0, [](Real a, Real) { return std::sqrt(a); }}}, values,
                     values);
}

TEST_F(MathTest, RemquoGivesSevenBitsOfTheQuotient) {
  forTypes<Half, float, double>([&]<typename T>(T) {
    const std::vector<T> x{T(1000), T(-1000), T(127.5), T(5), T(0.5), T(1), T(kInfinity)};
    const std::vector<T> y{T(3), T(3), T(1), T(-2), T(1), T(kInfinity), T(1)};
    EXPECT_EQ(evaluate<int>("(remquo(a, b, &integer), integer)", x, y),
              (std::vector{333 % 128, -333 % 128, 0, -2, 0, 0, 0}));
  });
}

TEST_F(MathTest, SpecialCasesAreAsSpecified) {
  expectAllHold({
      "ilogb(NAN + zero) == FP_ILOGBNAN && ilogb(0.0 * zero) == FP_ILOGB0",
      "ilogb(0x1p-140f + zero) == -140 && ilogb((half)(0x1p-20f + zero)) == -20",
      "({ float whole; fract(-0x1p-60f + zero, &whole) == 0x1.fffffep-1f && whole == -1; })",
      "({ half whole; fract((half)(-0x1p-20f + zero), &whole) == 0x1.ffcp-1h; })",
      "({ float whole; as_uint(fract(-INFINITY + zero, &whole)) == 0x80000000; })",
      "(lgamma_r(-2.5f + zero, &integer), integer == -1)",
      "(lgamma_r(-1.5 + zero, &integer), integer == 1)",
      "(lgamma_r(-3.0f + zero, &integer), integer == 0)",
      "hypot(-0x1p64 + zero, -DBL_MAX) == DBL_MAX && isnan(hypot(1.0 + zero, (double)NAN))",
      "(frexp(INFINITY + zero, &integer), integer == 0)",
      "nextafter(0.0f + zero, -1.0f) == -0x1p-149f && nextafter(-1.0 + zero, 0.0) > -1",
      "nextafter((half)(INFINITY + zero), 0.0h) == HALF_MAX",
      "maxmag(-3.0f + zero, 2.0f) == -3 && minmag(-3.0f + zero, 3.0f) == -3",
      "maxmag(NAN + zero, -2.0f) == -2 && fmin(NAN + zero, 1.0f) == 1",
      "isnan(nan((uint)zero)) && isnan(nan((ulong)zero)) && isnan(nan((ushort)zero))",
      "sign(NAN + zero) == 0 && sign(-2.0 + zero) == -1 && signbit(sign(-(0.0f + zero)))",
      "!isnormal(0x1p-130f + zero) && isnormal(FLT_MIN + zero) && !isnormal(INFINITY + zero)",
      "smoothstep(1.0f, 3.0f, 2.0f + zero) == 0.5f && mix(2.0, 6.0, 0.25 + zero) == 3",
  });
}

TEST_F(MathTest, GeometryOutlastsTheRangeOfSquares) {
  expectAllHold({
      "fabs(length((float2)(0x3p100f + zero, 0x4p100f)) / 0x5p100f - 1) < 1e-6f",
      "fabs(length((float2)(0x3p-140f + zero, 0x4p-140f)) - 0x5p-140f) <= 0x1p-149f",
      "length((double3)(0x3p600 + zero, 0, 0x4p600)) == 0x5p600",
      "length((half2)(24576 + zero, 32768)) == 40960",
      "fabs(normalize((float2)(0x1p64f + zero, 0x1p-60f)).y / 0x1p-124f - 1) < 1e-6f",
      "fabs(normalize((float2)(0, -0x1p-149f + zero)).y + 1) < 1e-6f",
      "fabs(normalize((float3)(-INFINITY + zero, 5, INFINITY)).x + M_SQRT1_2_F) < 1e-6f",
      "all(normalize((float4)zero) == 0) && all(fast_normalize((float4)zero) == 0)",
      "all(cross((float4)(1 + zero, 2, 3, 9), (float4)(4, 5, 6, 9)) == (float4)(-3, 6, -3, 0))",
      "dot((double4)(1 + zero, 2, 3, 4), (double4)(5, 6, 7, 8)) == 70",
  });
}

}  // namespace
}  // namespace cuttle::test

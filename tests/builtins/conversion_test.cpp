#include <cmath>
#include <format>

#include "builtins/builtin_test.h"

namespace cuttle::test {
namespace {

// It holds every value of every OpenCL C type.
using Exact = long double;

constexpr std::array kRoundings{"rte", "rtz", "rtp", "rtn"};

template <typename To>
To convertExactly(Exact value, std::string_view rounding) {
  const bool goesUp = rounding == "rtp" || (rounding == "rtz" && value < 0);
  if constexpr (kIsFloating<To>) {
    const To nearest = To(value);
    if (rounding == "rte" || (goesUp ? Exact(nearest) >= value : Exact(nearest) <= value))
      return nearest;
    const bool grows = goesUp == (value > 0);
    return std::bit_cast<To>(BitsOf<To>(std::bit_cast<BitsOf<To>>(nearest) + (grows ? 1 : -1)));
  } else {
    if (std::isnan(value)) return 0;
    const Exact directed = goesUp ? std::ceil(value) : std::floor(value);
    return To(std::clamp<Exact>(rounding == "rte" ? std::rint(value) : directed,
                                std::numeric_limits<To>::min(), std::numeric_limits<To>::max()));
  }
}

// Values on both sides of each type's limits, and of ties.
template <typename T>
std::vector<T> conversionInputs() {
  std::vector<T> values = randomBits<T>(40, 1);
  for (const int exponent : {-25, 0, 7, 8, 11, 15, 16, 24, 31, 32, 53, 63, 64, 128}) {
    for (const Exact offset : {-1.0L, -0.5L, 0.0L, 1.0L, 1.5L}) {
      const Exact value = std::ldexp(Exact(1), exponent) + offset;
      values.insert(values.end(),
                    {convertExactly<T>(value, "rte"), convertExactly<T>(-value, "rte")});
    }
  }
  if constexpr (kIsFloating<T>) values.insert(values.end(), {T(NAN), T(INFINITY), T(-INFINITY)});
  return values;
}

void forScalarTypes(const auto& body) {
  forTypes<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
           std::int64_t, std::uint64_t, Half, float, double>(body);
}

struct ConversionCase {
  std::string expression;  // Gives the result's bits.
  std::string_view rounding;
  bool (*isRight)(Exact input, std::string_view rounding, std::uint64_t bits);
};

template <typename To>
bool isConverted(Exact input, std::string_view rounding, std::uint64_t bits) {
  if (kIsFloating<To> && std::isnan(input))
    return std::isnan(Exact(std::bit_cast<To>(BitsOf<To>(bits))));
  return bits == std::bit_cast<BitsOf<To>>(convertExactly<To>(input, rounding));
}

std::vector<ConversionCase> conversionCases(bool storesHalves) {
  std::vector<ConversionCase> cases;
  for (const char* rounding : kRoundings) {
    forScalarTypes([&]<typename To>(To) {
      cases.push_back({std::format("as_{}(convert_{}{}_{}(a))", typeName<BitsOf<To>>(),
                                   typeName<To>(), kIsFloating<To> ? "" : "_sat", rounding),
                       rounding, isConverted<To>});
    });
    if (storesHalves) {
      cases.push_back(
          {std::format("({{ ushort bits; vstore_half_{}(a, 0, (half*)&bits); bits; }})", rounding),
           rounding, isConverted<Half>});
    }
  }
  return cases;
}

TEST_F(BuiltinTest, ConversionsRoundAndSaturate) {
  forScalarTypes([&]<typename From>(From) {
    const auto cases = conversionCases(std::is_floating_point_v<From> && sizeof(From) > 2);
    std::vector<std::string> expressions;
    expressions.reserve(cases.size());
    for (const ConversionCase& test : cases) expressions.push_back(test.expression);
    const std::vector<From> inputs = conversionInputs<From>();
    const auto results = evaluateAll<std::uint64_t>(expressions, inputs);
    for (std::size_t row = 0; row < cases.size(); ++row) {
      for (std::size_t index = 0; index < inputs.size(); ++index) {
        ASSERT_TRUE(cases[row].isRight(inputs[index], cases[row].rounding, results[row][index]))
            << expressions[row] << " of " << Exact(inputs[index]) << " is " << results[row][index];
      }
    }
  });
}

TEST_F(BuiltinTest, ConversionsDefaultToTheirTypesRounding) {
  expectAllHold({
      "convert_int(-2.75f + zero) == -2 && convert_uchar(257 + zero) == 1",
      "convert_float(0x1000003 + zero) == 0x1000004p0f",
      "all(convert_uchar3_sat((int3)(-1 + zero, 7, 300)) == (uchar3)(0, 7, 255))",
      "all(convert_half4((float4)(2049 + zero, 2051, 1e9f, 1)) == (half4)(2048, 2052, INFINITY, "
      "1))",
  });
}

}  // namespace
}  // namespace cuttle::test

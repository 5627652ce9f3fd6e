// Division by a launch constant gives what the host's division does.

#include <climits>
#include <limits>
#include <random>

#include "support/opencl_test.h"

namespace cuttle::test {
namespace {

template <typename T>
std::vector<T> awkwardNumbers() {
  using Bits = std::make_unsigned_t<T>;
  std::vector<T> numbers{0, 3, 7, 641, static_cast<T>(-2), static_cast<T>(-7), static_cast<T>(-1)};
  std::mt19937_64 random(1);
  for (const int place :
       {1, 15, 31, std::numeric_limits<Bits>::digits - 2, std::numeric_limits<Bits>::digits - 1}) {
    const Bits power = Bits{1} << place;
    for (const Bits number :
         {power - 1, power, power + 1, -power, static_cast<Bits>(random()) % power}) {
      numbers.push_back(static_cast<T>(number));
    }
  }
  return numbers;
}

// Dividing by zero gives all ones, and dividing by -1 wraps.
template <typename T>
std::pair<T, T> quotientAndRemainder(T dividend, T divisor) {
  if (divisor == 0) return {-1, -1};
  if (std::is_signed_v<T> && divisor == static_cast<T>(-1))
    return {-static_cast<std::make_unsigned_t<T>>(dividend), 0};
  return {dividend / divisor, dividend % divisor};
}

class LaunchConstantDivision : public OpenClTest {
 protected:
  // `formula` is of the argument `T a` and of `s.b`, an int that is -3.
  template <typename T>
  void expectExact(const std::string& type, const std::string& formula, T (*divisorOf)(T),
                   T mask = -1) {
    const Kernel divide = kernel("typedef " + type + R"( T; typedef struct { int unused, b; } S;
      kernel void k(global T* n, global T* out, S s, T a) {
        size_t i = get_global_id(0);
        T m = n[i] & (T))" + std::to_string(static_cast<cl_long>(mask)) +
                                 ", d = " + formula +
                                 "; out[2 * i] = m / d; out[2 * i + 1] = m % d; }");
    const std::vector<T> numbers = awkwardNumbers<T>();
    const auto dividends = buffer(numbers);
    const auto results = zeros<T>(2 * numbers.size());
    for (const T a : numbers) {
      run(divide, {numbers.size()}, dividends, results, cl_int2{{0, -3}}, a);
      const std::vector<T> got = read(results);
      for (std::size_t i = 0; i < numbers.size(); ++i) {
        ASSERT_EQ(std::pair(got[2 * i], got[2 * i + 1]),
                  quotientAndRemainder<T>(numbers[i] & mask, divisorOf(a)))
            << type << " " << numbers[i] << " by " << formula << " with a = " << a;
      }
    }
  }
};

TEST_F(LaunchConstantDivision, ByAnArgument) {
  expectExact<cl_int>("int", "a", [](cl_int a) { return a; });
  expectExact<cl_uint>("uint", "a", [](cl_uint a) { return a; });
  expectExact<cl_long>("long", "a", [](cl_long a) { return a; });
  expectExact<cl_ulong>("ulong", "a", [](cl_ulong a) { return a; });
}

TEST_F(LaunchConstantDivision, OfASmallDividend) {
  expectExact<cl_uint>("uint", "a", [](cl_uint a) { return a; }, INT_MAX);
  expectExact<cl_long>("long", "a", [](cl_long a) { return a; }, INT_MAX);
  expectExact<cl_ulong>("ulong", "a", [](cl_ulong a) { return a; }, INT_MAX);
}

TEST_F(LaunchConstantDivision, OfWhatIsLeftOfASmallDividend) {
  const Kernel twice = kernel(R"(kernel void k(global long* x, long a, long b) {
    size_t i = get_global_id(0);
    x[i] = (x[i] & INT_MAX) / a % b;
  })");
  const std::vector<cl_long> numbers = awkwardNumbers<cl_long>();
  for (const cl_long a : {0, 1, -1, -7}) {
    for (const cl_long b : numbers) {
      const auto values = buffer(numbers);
      run(twice, {numbers.size()}, values, a, b);
      std::vector<cl_long> expected = numbers;
      for (cl_long& x : expected) {
        x = quotientAndRemainder(quotientAndRemainder(x & INT_MAX, a).first, b).second;
      }
      ASSERT_EQ(read(values), expected) << a << " " << b;
    }
  }
}

TEST_F(LaunchConstantDivision, ByAFormula) {
  expectExact<cl_uint>("uint", "a * s.b - (a >> 3)", [](cl_uint a) { return a * -3 - (a >> 3); });
  expectExact<cl_ulong>("ulong", "(a << 2) + s.b", [](cl_ulong a) { return (a << 2) - 3; });
  expectExact<cl_long>("long", "a == 7 ? s.b : (a & 0xFFFF) | 1",
                       [](cl_long a) { return a == 7 ? -3 : (a & 0xFFFF) | 1; });
  expectExact<cl_int>("int", "get_global_size(0) + (short)a", [](cl_int a) {
    return static_cast<cl_int>(awkwardNumbers<cl_int>().size()) + static_cast<cl_short>(a);
  });
}

}  // namespace
}  // namespace cuttle::test

#pragma once

#include <gmock/gmock.h>

#include <bit>
#include <cstdint>
#include <limits>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include "support/opencl_test.h"

namespace cuttle::test {

using Half = _Float16;

template <typename T>
inline constexpr bool kIsFloating = !std::is_integral_v<T>;

template <typename T>
std::string typeName() {
  constexpr std::array kIntegers{"char", "short", "int", "long"};
  constexpr std::array kFloats{"", "half", "float", "double"};
  const auto size = std::countr_zero(sizeof(T));
  if (kIsFloating<T>) return kFloats.at(size);
  return std::string(std::is_signed_v<T> ? "" : "u") + kIntegers.at(size);
}

template <typename T>
using BitsOf =
    std::tuple_element_t<std::countr_zero(sizeof(T)),
                         std::tuple<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>>;

// Values of any bit pattern.
template <typename T>
std::vector<T> randomBits(std::size_t count, unsigned seed) {
  std::mt19937_64 random(seed);
  std::vector<T> values;
  values.reserve(count);
  while (values.size() < count) values.push_back(std::bit_cast<T>(BitsOf<T>(random())));
  return values;
}

// Calls `body` with a value of each type.
template <typename... Types>
void forTypes(const auto& body) {
  const auto one = [&]<typename T>(T value) {
    SCOPED_TRACE(typeName<T>());
    body(value);
  };
  (one(Types{}), ...);
}

class BuiltinTest : public OpenClTest {
 protected:
  // Builds as OpenCL C 3.0 with halves.
  [[nodiscard]] Kernel modernKernel(const std::string& text) const {
    return kernel("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + text,
                  "-cl-std=CL3.0 " + options);
  }

  // Gives each expression's value for each work-item, with a, b and c as the operands. The types
  // of the result and of a are R and T; `integer` and `other`, of type T, take second results.
  template <typename R, typename... Operands>
  std::vector<std::vector<R>> evaluateAll(const std::vector<std::string>& expressions,
                                          const std::vector<Operands>&... operands) const {
    const std::size_t count = std::min({operands.size()...});
    const std::string body = evaluator(expressions, typeName<R>(), {typeName<Operands>()...});
    const auto results = zeros<R>(count * expressions.size());
    run(modernKernel(body), groupSize == 0 ? Range{count} : Range({count}, {groupSize}), results,
        buffer(operands)...);
    const std::vector<R> flat = read(results);
    std::vector<std::vector<R>> rows;
    for (auto row = flat.begin(); row != flat.end(); row += count)
      rows.emplace_back(row, row + count);
    return rows;
  }

  template <typename R, typename... Operands>
  std::vector<R> evaluate(const std::string& expression,
                          const std::vector<Operands>&... operands) const {
    return evaluateAll<R>({expression}, operands...).front();
  }

  // Each condition is OpenCL C, in which `zero` is an int that the compiler does not know.
  void expectAllHold(const std::vector<std::string>& conditions) const;

  std::string options;
  std::size_t groupSize = 0;

 private:
  static std::string evaluator(const std::vector<std::string>& expressions,
                               const std::string& result, const std::vector<std::string>& operands);
};

}  // namespace cuttle::test

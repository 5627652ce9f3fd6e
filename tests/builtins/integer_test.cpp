#include <algorithm>

#include "builtins/builtin_test.h"

namespace cuttle::test {
namespace {

__extension__ using Wide = __int128;
__extension__ using UnsignedWide = unsigned __int128;

// Each function's expression, with its value.
template <typename T>
std::vector<std::pair<std::string, T>> integerResults(T a, T b, T c) {
  using Limits = std::numeric_limits<T>;
  using Product = std::conditional_t<std::is_signed_v<T>, Wide, UnsignedWide>;
  constexpr int kBits = sizeof(T) * 8;
  const auto saturate = []<typename W>(W value) {
    return T(std::clamp<W>(value, Limits::min(), Limits::max()));
  };
  const auto bits = BitsOf<T>(a);
  const int offset = BitsOf<T>(b) % kBits;
  const int count = BitsOf<T>(c) % (kBits - offset + 1);
  const Wide mask = (Wide(1) << count) - 1;
  const Wide field = Wide(bits) >> offset & mask;
  const std::string place =
      "(ulong)b % (sizeof(T) * 8), (ulong)(c & (ulong)-1 >> (64 - sizeof(T) * 8)) % (sizeof(T) * 8 "
      "- (ulong)b % (sizeof(T) * 8) + 1))";
  BitsOf<T> reversed = 0;
  for (int bit = 0; bit < kBits; ++bit) reversed = reversed << 1 | (bits >> bit & 1);
  return {
      {"abs(a)", T(std::max(Wide(a), -Wide(a)))},
      {"abs_diff(a, b)", T(Wide(std::max(a, b)) - std::min(a, b))},
      {"add_sat(a, b)", saturate(Wide(a) + b)},
      {"sub_sat(a, b)", saturate(Wide(a) - b)},
      {"hadd(a, b)", T((Wide(a) + b) >> 1)},
      {"rhadd(a, b)", T((Wide(a) + b + 1) >> 1)},
      {"clamp(a, min(b, c), max(b, c))", std::clamp(a, std::min(b, c), std::max(b, c))},
      {"clz(a)", T(std::countl_zero(bits))},
      {"ctz(a)", T(std::countr_zero(bits))},
      {"popcount(a)", T(std::popcount(bits))},
      {"mul_hi(a, b)", T(Product(a) * b >> kBits)},
      {"mad_hi(a, b, c)", T((Product(a) * b >> kBits) + c)},
      {"mad_sat(a, b, c)", saturate(Product(a) * b + c)},
      {"rotate(a, b)", T(std::rotl(bits, offset))},
      {"bitselect(a, b, c)", T((a & ~c) | (b & c))},
      {"select(a, b, c)", c != 0 ? b : a},
      {"bit_reverse(a)", T(reversed)},
      {"bitfield_extract_unsigned(a, " + place, T(field)},
      {"bitfield_extract_signed(a, " + place, T(field > mask / 2 ? field - mask - 1 : field)},
      {"bitfield_insert(a, c, " + place, T((a & ~(mask << offset)) | (c & mask) << offset)},
  };
}

TEST_F(BuiltinTest, IntegerFunctionsMatchWideArithmetic) {
  forTypes<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
           std::int64_t, std::uint64_t>([&]<typename T>(T) {
    std::vector<T> a = randomBits<T>(64, 1);
    std::vector<T> b = randomBits<T>(64, 2);
    std::vector<T> c = randomBits<T>(64, 3);
    const std::array edges{T(0),
                           T(1),
                           T(-1),
                           T(sizeof(T) * 8),
                           std::numeric_limits<T>::min(),
                           std::numeric_limits<T>::max()};
    for (std::size_t index = 0; index < 216; ++index) {
      a.push_back(edges.at(index % 6));
      b.push_back(edges.at(index / 6 % 6));
      c.push_back(edges.at(index / 36));
    }
    std::vector<std::string> expressions;
    for (const auto& [expression, value] : integerResults<T>(0, 0, 0))
      expressions.push_back(expression);
    const auto results = evaluateAll<T>(expressions, a, b, c);
    for (std::size_t index = 0; index < a.size(); ++index) {
      const auto expected = integerResults(a[index], b[index], c[index]);
      for (std::size_t row = 0; row < expected.size(); ++row) {
        ASSERT_EQ(+results[row][index], +expected[row].second)
            << expressions[row] << " with " << +a[index] << ", " << +b[index] << ", " << +c[index];
      }
    }
  });
}

TEST_F(BuiltinTest, PackedIntegersKeepTheirSigns) {
  expectAllHold({
      "upsample((char)(zero - 2), (uchar)200) == -312",
      "upsample((uint)zero + 1, 0x80000000U) == 0x180000000UL",
      "mad24(zero - 1000, 2000, 7) == -1999993",
      "dot((uchar4)(255 + zero), (uchar4)255) == 260100",
      "dot((char4)(zero - 128), (char4)(1, 2, 3, -4)) == -256",
      "dot((uchar4)(200 + zero, 0, 0, 0), (char4)-2) == -400",
      "dot_4x8packed_su_int(0xff + zero, 0xff) == -255",
      "dot_acc_sat((char4)(zero - 128), (char4)127, INT_MIN + 5) == INT_MIN",
      "dot_acc_sat_4x8packed_uu_uint(~zero, ~0U, UINT_MAX - 5) == UINT_MAX",
  });
}

}  // namespace
}  // namespace cuttle::test

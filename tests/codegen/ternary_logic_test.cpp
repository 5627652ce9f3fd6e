#include <format>
#include <functional>
#include <random>

#include "codegen/generated.h"
#include "support/opencl_test.h"

namespace cuttle::test {
namespace {

std::string combining(const std::string& type, const std::string& expression) {
  return std::format(
      "kernel void k(global ulong* out, global const ulong* in) {{"
      " {} x = in[0], y = in[1], z = in[2], w = in[3]; out[0] = {}; }}",
      type, expression);
}

TEST(TernaryLogic, AMajorityIsOneInstructionForEachWord) {
  const std::string majority = "(x & y) | (z & (x ^ y))";
  EXPECT_EQ(Generated(combining("uint", majority)).count("lop3"), 1);
  EXPECT_EQ(Generated(combining("ulong", majority)).count("lop3"), 2);
  EXPECT_EQ(Generated(combining("uint", "(x & y) | (z & w)")).count("lop3"), 0);
}

struct Formula {
  std::string text;
  cl_ulong value = 0;
};

using TernaryLogicResults = OpenClTest;

TEST_F(TernaryLogicResults, MatchTheHostForRandomFormulas) {
  // Between them, these have every combination of bits in each word.
  const std::vector<cl_ulong> inputs{0x00FF00FF'FF00FF00, 0x0F0F0F0F'F0F0F0F0, 0x33333333'CCCCCCCC,
                                     0x55555555'AAAAAAAA};
  std::mt19937 random(1);
  const auto draw = [&](this const auto& self, int depth, std::size_t names) -> Formula {
    if (depth == 0) {
      const std::size_t input = random() % names;
      return {std::string(1, "xyzw"[input]), inputs[input]};
    }
    const Formula left = self(depth - 1, names);
    const Formula right = self(static_cast<int>(random() % depth), names);
    const auto joined = [&](const char* operation, cl_ulong value) {
      return Formula{std::format("({} {} {})", left.text, operation, right.text), value};
    };
    switch (random() % 4) {
      case 0: return joined("&", left.value & right.value);
      case 1: return joined("|", left.value | right.value);
      case 2: return joined("^", left.value ^ right.value);
      default: return joined("| ~", left.value | ~right.value);
    }
  };
  for (int round = 0; round < 60; ++round) {
    const Formula formula = draw(3 + round % 2, round % 3 == 0 ? 4 : 3);
    const bool isLong = round % 4 < 2;
    const auto out = buffer(std::vector<cl_ulong>(1));
    run(kernel(combining(isLong ? "ulong" : "uint", formula.text)), {1}, out, buffer(inputs));
    EXPECT_EQ(read(out)[0], isLong ? formula.value : static_cast<cl_uint>(formula.value))
        << formula.text;
  }
}

}  // namespace
}  // namespace cuttle::test

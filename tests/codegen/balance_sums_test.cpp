#include <bit>
#include <format>

#include "codegen/generated.h"
#include "support/opencl_test.h"

namespace cuttle::test {
namespace {

std::string mixing(int rounds, const std::string& addend = "0x9E3779B9u * (i + 1)") {
  return std::format(R"(
    kernel void k(global uint* state, global const uint* keys) {{
      uint a = state[0], b = state[1], c = state[2];
      #pragma unroll
      for (int i = 0; i < {}; ++i) {{
        uint next = a + (rotate(b, 5u) ^ rotate(b, 11u) ^ (c >> 3)) + {};
        a = b; b = c; c = next;
      }}
      state[0] = a; state[1] = b; state[2] = c;
    }})",
                     rounds, addend);
}

TEST(BalanceSums, OnlyLongRunsOfLogicAddOnTheMultiplier) {
  const std::string product = "mad.lo.u32";
  EXPECT_GE(Generated(mixing(40)).count(product), 20);
  EXPECT_EQ(Generated(mixing(4)).count(product), 0);
  EXPECT_EQ(Generated(mixing(40, "keys[c & 255]")).count(product), 0);
}

using BalancedSums = OpenClTest;

TEST_F(BalancedSums, WrapLikeAdditions) {
  std::vector<cl_uint> state{0xFFFFFFFF, 0x80000001, 7};
  const auto onDevice = buffer(state);
  run(kernel(mixing(40)), {1}, onDevice, onDevice);
  for (cl_uint round = 1; round <= 40; ++round) {
    const cl_uint mixed = std::rotl(state[1], 5) ^ std::rotl(state[1], 11) ^ state[2] >> 3;
    state = {state[1], state[2], state[0] + mixed + 0x9E3779B9 * round};
  }
  EXPECT_EQ(read(onDevice), state);
}

}  // namespace
}  // namespace cuttle::test

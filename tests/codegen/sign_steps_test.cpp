#include <climits>

#include "codegen/generated.h"
#include "support/opencl_test.h"

namespace cuttle::test {
namespace {

std::string stepping(const std::string& step) {
  return "kernel void k(global int* sums, global const int* signs) {"
         " int i = get_global_id(0), x = signs[i]; sums[i] += " +
         step + "; }";
}

TEST(SignSteps, OnlyAChoiceOfConstantsBySignLosesItsTest) {
  EXPECT_EQ(Generated(stepping("x < 0 ? 5 : -2")).count("selp"), 0);
  EXPECT_EQ(Generated(stepping("x < 3 ? 5 : -2")).count("selp"), 1);
  EXPECT_EQ(Generated(stepping("x < 0 ? i : -2")).count("selp"), 1);
}

using SignedSums = OpenClTest;

TEST_F(SignedSums, TakeTheRightConstant) {
  for (const char* step : {"x < 0 ? 2000000000 : -1999999999", "x > -1 ? -1999999999 : 2000000000",
                           "(uint)x >> 31 ? 2000000000 : -1999999999"}) {
    const auto sums = buffer(std::vector(4, 1));
    run(kernel(stepping(step)), {4}, sums, buffer(std::vector{INT_MIN, -1, 0, INT_MAX}));
    EXPECT_EQ(read(sums), (std::vector{2000000001, 2000000001, -1999999998, -1999999998})) << step;
  }
}

}  // namespace
}  // namespace cuttle::test

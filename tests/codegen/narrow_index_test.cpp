// An index of under 32 bits wraps long before a buffer ends, so no pass may take it not to.

#include <gmock/gmock.h>

#include "support/opencl_test.h"

namespace cuttle::test {
namespace {

class NarrowIndex : public OpenClTest {};

TEST_F(NarrowIndex, WrapsAroundInItsTable) {
  const std::string text = R"(
    kernel void k(global int* table, global const char* places) {
      global int* middle = table + 128;
      char place = *places;
      middle[place] = 1;
      middle[(char)(place + 7)] = 2;
      table[(char)(place + 14) + 128] = 3;
    })";
  std::vector<cl_int> expected(512);
  expected[249] = 1;
  expected[0] = 2;
  expected[7] = 3;
  const auto table = zeros<cl_int>(expected.size());
  run(kernel(text), {1}, table, buffer(std::vector<cl_char>{121}));
  EXPECT_EQ(read(table), expected);
}

}  // namespace
}  // namespace cuttle::test

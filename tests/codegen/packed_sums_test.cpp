#include <gmock/gmock.h>

#include "support/opencl_test.h"

namespace cuttle::test {
namespace {

class PackedSums : public OpenClTest {};

TEST_F(PackedSums, KeepTheirConstantWhenOneHalfIsUsed) {
  const std::string text = R"(
    kernel void k(global short* v) {
      vstore3(vload3(0, v) / vload3(1, v), 0, v);
      vstore3(vload3(1, v) + (short3)(10, -20, 32767), 1, v);
    })";
  const auto values = buffer(std::vector<cl_short>{9, -8, 7, 2, 1, 1});
  run(kernel(text), {1}, values);
  EXPECT_THAT(read(values), testing::ElementsAre(4, -8, 7, 12, -19, -32768));
}

}  // namespace
}  // namespace cuttle::test

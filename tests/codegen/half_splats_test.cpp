// Which half vectors with equal lanes get a register of their own.

#include "codegen/generated.h"
#include "support/opencl_test.h"

namespace cuttle::test {
namespace {

std::string halfKernel(const std::string& type, const std::string& body) {
  return "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\ntypedef " + type +
         " T; kernel void k(global T* x, global const T* y, int n) { int i = get_global_id(0); " +
         body + " }";
}

int packedSplats(const std::string& type, const std::string& body, const Target& target = kHopper) {
  return Generated(halfKernel(type, body), {}, "", target).count("prmt.b32");
}

std::string repeatedScaling(const std::string& lane) {
  return "T v = x[i], by = y->" + lane + "; for (int k = 0; k < n; k++) v *= by; x[i] = v;";
}

TEST(HalfSplats, OneThatIsUsedOftenIsPacked) {
  EXPECT_EQ(packedSplats("half2", repeatedScaling("y")), 1);
  EXPECT_EQ(packedSplats("half8", "x[i] *= y[i].s3;"), 1);
}

TEST(HalfSplats, OthersAreLeftToTheAssembler) {
  EXPECT_EQ(packedSplats("half2", "x[i] *= y[i].y;"), 0);
  EXPECT_EQ(packedSplats("float2", repeatedScaling("y")), 0);
  EXPECT_EQ(packedSplats("half2", repeatedScaling("y"), {89, 13000, 65536}), 0);
}

using PackedHalves = OpenClTest;

TEST_F(PackedHalves, HoldTheRightLane) {
  constexpr cl_half kOne = 0x3C00;
  constexpr cl_half kDoubling = 0x400;
  const auto factors =
      buffer<cl_half>({kOne + kDoubling, kOne + 2 * kDoubling, kOne + 3 * kDoubling, 0});
  for (const char* type : {"half3", "half4"}) {
    for (const int lane : {0, 1, 2}) {
      const auto values = buffer(std::vector(4, kOne));
      run(kernel(halfKernel(type, repeatedScaling("s" + std::to_string(lane)))), {1}, values,
          factors, 3);
      EXPECT_THAT(std::span<const cl_half>(read(values)).first(3),
                  ::testing::Each(kOne + 3 * (lane + 1) * kDoubling))
          << type << " " << lane;
    }
  }
}

}  // namespace
}  // namespace cuttle::test

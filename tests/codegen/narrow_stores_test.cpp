#include <bit>

#include "codegen/generated.h"
#include "support/opencl_test.h"

namespace cuttle::test {
namespace {

constexpr const char* kLowBits = R"(
  #pragma OPENCL EXTENSION cl_khr_fp16 : enable
  typedef struct __attribute__((packed)) { int gap; double sum; } Packed;
  kernel void k(global uint* words, global ushort* shorts, global uchar* bytes,
                global Packed* packed, double d, float f, int yes) {
    words[0] = as_ulong(d * 2);
    shorts[0] = as_ulong(d * 4);
    shorts[1] = as_uint(f * 2);
    bytes[0] = as_ulong(d * 8);
    bytes[1] = as_uint(f * 4);
    bytes[2] = as_ushort((half)f * (half)2);
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %2, 0; @p st.global.u8 [%0] , %1; }"
                 :: "l"(bytes + 3), "r"(as_uint(f * 8)), "r"(yes) : "memory");
    packed->sum = d + d;
  })";

TEST(NarrowStores, NoneTakesAWiderRegister) {
  const Generated code(kLowBits);
  EXPECT_GE(code.count(", %low0;"), 7);
  EXPECT_EQ(code.count("; @p st.global.u8"), 1);
}

TEST(NarrowStores, OthersAreLeftAlone) {
  EXPECT_EQ(Generated("kernel void k(global int4* a, global short* b, global double* c) {"
                      " *a += 1, *b += b[1], *c += 1; }")
                .count("%low"),
            0);
}

using LowBits = OpenClTest;

TEST_F(LowBits, OfAFloatingPointResultAreStoredAsTheyAre) {
  constexpr std::uint64_t kDouble = 0x4008'1234'5678'9ABC;
  constexpr std::uint32_t kFloat = 0x4042'2345;
  const auto words = zeros<cl_uint>(1);
  const auto shorts = zeros<cl_ushort>(2);
  const auto bytes = zeros<cl_uchar>(4);
  const auto packed = zeros<cl_uint>(3);
  run(kernel(kLowBits), {1}, words, shorts, bytes, packed, std::bit_cast<double>(kDouble),
      std::bit_cast<float>(kFloat), 1);
  EXPECT_THAT(read(words), testing::ElementsAre(0x5678'9ABC));
  EXPECT_THAT(read(shorts), testing::ElementsAre(0x9ABC, 0x2345));
  EXPECT_THAT(read(bytes), testing::ElementsAre(0xBC, 0x45, 0x11, 0x45));
  EXPECT_THAT(read(packed), testing::ElementsAre(0, 0x5678'9ABC, 0x4018'1234));
}

}  // namespace
}  // namespace cuttle::test

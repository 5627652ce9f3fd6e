#include <format>
#include <numeric>

#include "builtins/builtin_test.h"

namespace cuttle::test {
namespace {

TEST_F(BuiltinTest, VectorsWorkLaneByLane) {
  expectAllHold({
      "all(fmax((float3)(1 + zero, 5, -2), 2.0f) == (float3)(2, 5, 2))",
      "all(step(2.0, (double4)(1 + zero, 2, 3, 0)) == (double4)(0, 1, 1, 0))",
      "all(ldexp((float2)(1 + zero, 3), 2) == (float2)(4, 12))",
      "all(fma((half3)(1 + zero, 2, 3), (half3)(4, 5, 6), (half3)1) == (half3)(5, 11, 19))",
      "all(clamp((half4)(zero, 3, 4, 7), 2.0h, 5.0h) == (half4)(2, 3, 4, 5))",
      "({ int3 e; frexp((double3)(1 + zero, 8, 0.25), &e); all(e == (int3)(1, 4, -1)); })",
      "all(isnan((float2)(NAN + zero, 1)) == (int2)(-1, 0))",
      "all(isless((double2)(1 + zero, 3), (double2)2) == (long2)(-1, 0))",
      "all(signbit((half2)(1 + zero, -3)) == (short2)(0, -1))",
      "any((char3)(1, zero - 1, 0)) && !all((char3)(-1, zero - 1, 1)) && !any(zero + 1)",
      "all(select((float2)1, (float2)2, (uint2)(1 + zero, 0x80000000)) == (float2)(1, 2))",
      "bitselect(1.0f + zero, -2.0f, as_float(0x80000000)) == -1",
  });
}

TEST_F(BuiltinTest, ShufflesUseTheLowBitsOfTheMask) {
  expectAllHold({
      "all(shuffle((int4)(5, 6, 7, 8), (uint2)(zero + 3, zero + 5)) == (int2)(8, 6))",
      "all(shuffle2((double2)(1, 2), (double2)(3, 4), (ulong2)(6, 9) + zero) == (double2)(3, 2))",
      "shuffle2((char16)1, (char16)((char8)2, 3, 4, 5, 6, (char4)7), (uchar2)(zero + 58)).x == 5",
  });
}

TEST_F(BuiltinTest, VectorLoadsAndStoresNeedOnlyElementAlignment) {
  std::vector<short> values(64);
  std::iota(values.begin(), values.end(), short{0});
  for (const int width : {2, 3, 4, 8, 16}) {
    const auto out = zeros<short>(64);
    run(modernKernel(std::format(R"(
          kernel void k(global short* out, constant short* in) {{
            local short shared[40];
            short mine[40];
            vstore{0}(vload{0}(1, in + 1), 1, shared + 3);
            vstore{0}(vload{0}(1, shared + 3), 1, mine + 5);
            vstore{0}(vload{0}(1, mine + 5), 2, out + 7);
          }})",
                                 width)),
        {1}, out, buffer(values));
    std::vector<short> expected(64);
    std::copy_n(values.begin() + 1 + width, width, expected.begin() + 7 + 2 * width);
    EXPECT_EQ(read(out), expected) << width;
  }
}

TEST_F(BuiltinTest, AlignedHalvesInThreesTakeTheRoomOfFour) {
  const auto halves = buffer<Half>({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11});
  const auto out = zeros<float>(6);
  run(kernel(R"(
        kernel void k(global float* out, global half* halves) {
          vstore3(vload_half3(1, halves), 0, out);
          vstorea_half3(vloada_half3(1, halves) * 2, 2, halves);
          vstore3(vload_half3(3, halves), 1, out);
        })"),
      {1}, out, halves);
  EXPECT_EQ(read(out), (std::vector<float>{3, 4, 5, 10, 12, 11}));
}

TEST_F(BuiltinTest, AsynchronousCopiesGatherAndScatter) {
  constexpr std::size_t kCount = 70;
  for (const auto& [type, bytes] : std::initializer_list<std::pair<const char*, std::size_t>>{
           {"uchar", 1}, {"half", 2}, {"char3", 4}, {"double", 8}, {"float3", 16}, {"long8", 64}}) {
    const auto values = randomBits<std::uint8_t>(3 * kCount * bytes, 1);
    const auto out = zeros<std::uint8_t>(values.size());
    run(modernKernel(std::format(R"(
          kernel void k(global {0}* out, global const {0}* in) {{
            local {0} tile[2 * {1}];
            prefetch(in, {1});
            event_t event = async_work_group_strided_copy(tile, in, {1}, 3, 0);
            event = async_work_group_copy(tile + {1}, in, {1}, event);
            wait_group_events(1, &event);
            event = async_work_group_copy(out, tile, {1}, 0);
            event = async_work_group_strided_copy(out + {1}, tile + {1}, {1}, 2, event);
            wait_group_events(1, &event);
          }})",
                                 type, kCount)),
        Range({11, 3}, {11, 3}), out, buffer(values));
    std::vector<std::uint8_t> expected(values.size());
    for (std::size_t index = 0; index < kCount; ++index) {
      std::copy_n(&values[3 * index * bytes], bytes, &expected[index * bytes]);
      std::copy_n(&values[index * bytes], bytes, &expected[(kCount + 2 * index) * bytes]);
    }
    EXPECT_EQ(read(out), expected) << type;
  }
}

TEST_F(BuiltinTest, TheLibraryIgnoresAProgramsOwnOverloads) {
  const auto values = buffer<float>({9, 0});
  run(kernel(R"(
        float __attribute__((overloadable)) sqrt(float x) { return 42; }
        float __nv_expf(float x) { return 42; }
        kernel void k(global float* x) {
          x[1] = round(length((float2)(x[0], 12)) + exp(x[1]));
          x[0] = sqrt(x[0]) + __nv_expf(0);
        })"),
      {1}, values);
  EXPECT_EQ(read(values), (std::vector<float>{84, 16}));
}

}  // namespace
}  // namespace cuttle::test

// The passes that give a thread several work-items. tests/tuning checks their results.

#include <cuttle/error.h>

#include "codegen/generated.h"

namespace cuttle::test {
namespace {

constexpr Shape kRow{4096, 1, 1};
constexpr Shape kWarp{32, 1, 1};
constexpr Shape kFour{4, 1, 1};
constexpr const char* kScale = R"(kernel void k(global float* x, global float* y) {
  y[get_global_id(0)] = 2 * x[get_global_id(0)]; })";

TEST(Reshape, NeighboursMergeIntoWideAccesses) {
  const Generated code(kScale, KnownLaunch(kRow).reshaped(kWarp, kFour));
  EXPECT_EQ(code.count("ld.global.nc.v4"), 1);
  EXPECT_EQ(code.count("st.global"), 1);
}

TEST(Reshape, ATailRunsItemByItem) {
  const Generated code(kScale, KnownLaunch({4099, 1, 1}).reshaped(kWarp, kFour));
  EXPECT_EQ(code.count("st.global.v4"), 1);
  EXPECT_EQ(code.count("st.global.b32"), 1);
}

TEST(ItemLayout, UnalignedItemsLieABlockApart) {
  const Generated code(kScale, KnownLaunch(kRow).alignment(4).reshaped(kWarp, kFour));
  EXPECT_EQ(code.count("st.global.b32"), 4);
  EXPECT_EQ(code.count("+384]"), 2);
}

TEST(Interleave, ItemsShareALoopAndItsCommonLoads) {
  const Generated code(R"(kernel void k(global float* a, global float* b, global float* c) {
    int x = get_global_id(0), y = get_global_id(1);
    for (int k = 0; k < 4096; k++) c[y * 4096 + x] += a[y * 4096 + k] * b[k * 4096 + x]; })",
                       KnownLaunch({4096, 4096, 1}).reshaped(kWarp, {4, 4, 1}).depth(4));
  EXPECT_EQ(code.count("fma.rn"), 64);
  EXPECT_EQ(code.count("ld.global.nc"), 8);
}

TEST(Interleave, ALoopOfVaryingLengthIsRepeatedForEachItem) {
  const Generated code(R"(kernel void k(global float* x) {
    float f = x[get_global_id(0)];
    while (f < 100) f = native_exp2(f);
    x[get_global_id(0)] = f; })",
                       KnownLaunch(kRow).reshaped(kWarp, kFour));
  EXPECT_EQ(code.count("ex2"), 4);
  EXPECT_EQ(code.count("st.global.v4"), 1);
}

TEST(Interleave, OnlyATestThatItemsSeldomSplitOnRestartsThem) {
  const std::string source = R"(kernel void k(global float* x, global float* y, int n) {
    int i = get_global_id(0);
    float sum = 0;
    for (int j = 0; j < 4096; j++) if (TEST) sum += x[j];
    y[i] = sum; })";
  const Specialization launch = KnownLaunch(kRow).reshaped(kWarp, kFour);
  EXPECT_EQ(Generated(source, launch, "-DTEST=i<n").count("st.global.b32"), 1);
  EXPECT_EQ(Generated(source, launch, "-DTEST=i!=j").count("st.global.b32"), 0);
}

TEST(Interleave, ItemsMeetAgainAfterASwitchOfEveryValue) {
  const Generated code(R"(kernel void k(global float* x, global int* kind) {
    float f = x[get_global_id(0)];
    switch (kind[get_global_id(0)] & 3) {
      case 0: f = native_exp2(f); break;
      case 1: f = native_log2(f); break;
      case 2: f = native_sin(f); break;
      case 3: f = native_cos(f);
    }
    x[get_global_id(0)] = f; })",
                       KnownLaunch(kRow).reshaped(kWarp, kFour));
  EXPECT_EQ(code.count("st.global"), 1);
}

TEST(ShareDivisions, OnlyWhereAThreadsItemsStayInOneRow) {
  const std::string source = R"(kernel void k(global float* x, global float* y, uint width) {
    uint i = get_global_id(0); y[i] = x[i / width * 1024 + i % width]; })";
  EXPECT_EQ(
      Generated(source, KnownLaunch(kRow).value(2, 80).reshaped(kWarp, kFour)).count("ld.global"),
      1);
  EXPECT_EQ(
      Generated(source, KnownLaunch(kRow).value(2, 81).reshaped(kWarp, kFour)).count("ld.global"),
      4);
}

TEST(ShareClamps, ItemsLoadEachRowOnce) {
  const Generated code(R"(kernel void k(global float* in, global float* out) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0;
    for (int d = -3; d <= 3; d++) sum += in[clamp(y + d, 0, 4095) * 4096 + x];
    out[y * 4096 + x] = sum; })",
                       KnownLaunch({4096, 4096, 1}).reshaped(kWarp, {1, 4, 1}));
  EXPECT_EQ(code.count("ld.global"), 10);
}

constexpr const char* kMirror = R"(kernel void k(global float* x, global float* y, int n) {
  local float tile[128];
  int lane = get_local_id(0);
  tile[lane] = x[get_global_id(0)];
  if (lane >= n) return;
  barrier(CLK_LOCAL_MEM_FENCE);
  y[get_global_id(0)] = tile[lane] + tile[0]; })";

TEST(Coarsen, ItemsOfOneThreadShareABarrier) {
  const Generated code(kMirror, KnownLaunch(kRow).value(2, 128).coarsened(kWarp, kFour));
  EXPECT_EQ(code.count("bar.sync"), 1);
  EXPECT_EQ(code.count("st.shared.v4"), 1);
  EXPECT_EQ(code.count("st.global.v4"), 1);
}

TEST(Coarsen, ABarrierSeparatesTheGroupsOfABlock) {
  EXPECT_EQ(Generated(kMirror, KnownLaunch(kRow).value(2, 128).coarsened(kWarp, kFour, 4))
                .count("bar.sync"),
            2);
}

TEST(Coarsen, RefusesABarrierThatSomeItemsSkip) {
  EXPECT_THROW(Generated(kMirror, KnownLaunch(kRow).value(2, 100).coarsened(kWarp, kFour)), Error);
  EXPECT_THROW(Generated(kMirror, KnownLaunch(kRow).coarsened({128, 1, 1}, {1, 1, 1}, 2)), Error);
}

TEST(Coarsen, KeepsWarpsWholeForVolatileLocalMemory) {
  const std::string head = R"(kernel void k(global int* x, volatile local int* v) {
    int lane = get_local_id(0);
    v[lane] = x[lane];
    barrier(CLK_LOCAL_MEM_FENCE);)";
  const std::string source = head + "v[lane] += v[lane ^ 1]; x[lane] = v[lane]; }";
  EXPECT_EQ(Generated(source, KnownLaunch(kRow).coarsened(kWarp, kFour)).count("st.global.b32"), 4);
  EXPECT_THROW(Generated(source, KnownLaunch(kRow).coarsened({16, 1, 1}, kFour)), Error);
  EXPECT_FALSE(Generated(head + "while (v[0] == 0) {} }").isCoarsenable);
}

TEST(Reshape, RefusesItemsThatCooperate) {
  EXPECT_THROW(Generated(kMirror, KnownLaunch(kRow).value(2, 128).reshaped(kWarp, kFour)), Error);
}

}  // namespace
}  // namespace cuttle::test

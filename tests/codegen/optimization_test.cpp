// The passes that make one work-item faster.

#include "codegen/generated.h"

namespace cuttle::test {
namespace {

constexpr Shape kLine{4096, 1, 1};

TEST(KnownArguments, IntegersAndStructFieldsBecomeConstants) {
  EXPECT_EQ(Generated("kernel void k(global int* x, int n) { *x = n; }",
                      KnownLaunch(kLine).value(1, 1234))
                .count(", 1234;"),
            1);
  EXPECT_EQ(
      Generated("typedef struct { int n; } S; kernel void k(global int* x, S s) { *x = s.n; }",
                KnownLaunch(kLine).value(1, 1234))
          .count(", 1234;"),
      1);
}

TEST(KnownArguments, FloatsStayParameters) {
  const Generated code("kernel void k(global float* x, float f) { *x *= f; }",
                       KnownLaunch(kLine).value(1, 0x3F800000));
  EXPECT_EQ(code.count("mul.rn.f32"), 1);
}

TEST(Queries, KnownSizesAreConstants) {
  const std::string source =
      "kernel void k(global int* x) { *x = get_num_groups(0) * 1000 + get_local_size(0); }";
  EXPECT_EQ(Generated(source, KnownLaunch(kLine).local({128, 1, 1})).count(", 32128;"), 1);
  EXPECT_EQ(Generated(source).count("%ntid.x"), 1);
}

TEST(AliasScopes, AnAccumulatorStaysInARegisterOnlyIfBuffersAreApart) {
  const std::string source = R"(kernel void k(global float* sum, global float* x, int n) {
    for (int k = 0; k < n; k++) sum[get_global_id(0)] += x[k]; })";
  EXPECT_EQ(Generated(source, KnownLaunch(kLine).value(2, 8)).count("st.global"), 1);
  EXPECT_EQ(Generated(source, KnownLaunch(kLine).value(2, 8).overlapping()).count("st.global"), 8);
}

TEST(AliasScopes, NoStoreIsForwardedAcrossABarrier) {
  const std::string head =
      "kernel void k(global int* restrict x, global int* restrict y) { *x = 1; *y = 2; ";
  EXPECT_EQ(Generated(head + "y[1] = *x; }").count("ld.global"), 0);
  for (const char* between :
       {"barrier(CLK_GLOBAL_MEM_FENCE);", "mem_fence(CLK_GLOBAL_MEM_FENCE);"}) {
    EXPECT_EQ(Generated(head + between + "y[1] = *x; }", KnownLaunch(kLine)).count("ld.global.b32"),
              1);
  }
}

TEST(ReadOnlyLoads, NeedProofThatNothingWritesTheBuffer) {
  const std::string source = "kernel void k(global const int* R x, global int* y) { y[0] = x[0]; }";
  EXPECT_EQ(Generated(source, {}, "-DR=").count(".nc"), 0);
  EXPECT_EQ(Generated(source, {}, "-DR=restrict").count(".nc"), 1);
  EXPECT_EQ(Generated(source, KnownLaunch(kLine), "-DR=").count(".nc"), 1);
  const Generated waiting(
      "kernel void k(global int* x, global int* y) { while (atomic_or(y, 0)) {} y[1] = *x; }",
      KnownLaunch(kLine));
  EXPECT_EQ(waiting.count(".nc"), 0);
}

TEST(Unroll, APrivateArrayEndsInRegisters) {
  const std::string source = R"(kernel void k(global int* x, int n) {
    int a[32];
    for (int k = 0; k < n; k++) a[k] = x[k];
    for (int k = 0; k < n; k++) x[k] = a[n - 1 - k]; })";
  EXPECT_EQ(Generated(source, KnownLaunch(kLine).value(1, 32)).count(".local"), 0);
  EXPECT_GT(Generated(source).count(".local"), 0);
}

TEST(Unroll, FollowsThePlanAndThePragma) {
  const std::string head = "kernel void k(global float* x, global float* y) { float sum = 0;\n";
  const std::string loop = "\nfor (int k = 0; k < 4096; k++) sum += x[k * 64]; *y = sum; }";
  EXPECT_EQ(Generated(head + loop, KnownLaunch(kLine).depth(32)).count("ld.global"), 32);
  EXPECT_EQ(
      Generated(head + "#pragma unroll 1" + loop, KnownLaunch(kLine).depth(32)).count("ld.global"),
      1);
  EXPECT_EQ(Generated(head + "#pragma unroll 2" + loop).count("ld.global"), 2);
}

TEST(Unroll, ALoopOfUnknownLengthHasTwoRemainders) {
  const Generated code(R"(kernel void k(global float* x, int n) {
    float sum = 0; for (int k = 0; k < n; k++) sum += x[k]; *x = sum; })");
  EXPECT_EQ(code.count("ld.global"), 16 + 4 + 1);
}

TEST(NarrowCounters, AGridStrideLoopOfEqualTurnsDisappears) {
  const std::string source = R"(kernel void k(global float* x, int n) {
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) x[i] = 0; })";
  const Generated equal(source, KnownLaunch(kLine).local({64, 1, 1}).value(1, 6 * 4096));
  EXPECT_EQ(equal.count("st.global"), 6);
  EXPECT_EQ(equal.count(" bra "), 1) << "the exit after the wait";
  EXPECT_GT(
      Generated(source, KnownLaunch(kLine).local({64, 1, 1}).value(1, 6 * 4096 - 1)).count(" bra "),
      1);
}

TEST(NarrowAddresses, MergeNeighboursOnlyInSmallAlignedBuffers) {
  const std::string source = R"(kernel void k(global float* x, global uint* at, global float* y) {
    uint i = 4 * *at; *y = x[i] + x[i + 1] + x[i + 2] + x[i + 3]; })";
  EXPECT_EQ(Generated(source, KnownLaunch(kLine)).count("ld.global.nc.v4"), 1);
  EXPECT_EQ(Generated(source, KnownLaunch(kLine).alignment(4)).count(".v4.b32"), 0);
  const std::string wraps = "kernel void k(global char* x, ulong i) { x[i * 3] = 1; }";
  EXPECT_EQ(Generated(wraps, KnownLaunch(kLine)).count(".lo.s64"), 0);
  EXPECT_EQ(Generated(wraps, KnownLaunch(kLine).largeBuffers()).count(".lo.s64"), 1);
}

TEST(HoistLoads, PassOnlyStoresThatCannotChangeThem) {
  const std::string source = R"(kernel void k(global int* x, global int* y, int i) {
    x[i] += 1; y[i] += 1; x[i + 100] += 1; x[y[i + 200]] += 1; })";
  EXPECT_EQ(Generated(source, KnownLaunch(kLine)).countBefore("ld.global", "st.global"), 4);
  EXPECT_EQ(
      Generated(source, KnownLaunch(kLine).overlapping()).countBefore("ld.global", "st.global"), 1);
}

TEST(MultiplyAdds, AreNotFactored) {
  const Generated code(R"(kernel void k(global int2* v) {
    int2 x = v[0], y = v[1];
    for (int k = 0; k < 2; k++) { x = y * x + y; y = x * y + x; }
    v[0] = y; })");
  EXPECT_EQ(code.count("mad.lo.s32") - code.countBefore("mad.lo.s32", "ld.global"), 8);
}

TEST(SumsOfShorts, AreNeverPacked) {
  for (const char* value : {"v[1] + (short2)(1, 2)", "v[1] / v[2]", "add_sat(v[1], v[2])",
                            "popcount(v[1])", "v[1] - (short2)(3)"}) {
    const Generated code(std::string("kernel void k(global short2* v) { v[0] = ") + value + "; }");
    EXPECT_EQ(code.count("add.s16x2") + code.count("add.u16x2"), 0) << value;
  }
}

TEST(Reciprocals, ReplaceDivisionByWhatTheLaunchFixes) {
  const std::string head = "kernel void k(global int* x, int a, int b) { int i = *x; *x = ";
  for (const char* quotient :
       {"i / a", "i % a + i / a", "i / (a * b)", "(uint)i % (uint)b", "i / get_global_size(0)"}) {
    const Generated code(head + quotient + "; }");
    EXPECT_EQ(code.count("div.") + code.count("rem."), 0) << quotient;
    EXPECT_EQ(code.divisors.size(), 1) << quotient;
  }
  const Generated varying(head + "a / i; }");
  EXPECT_EQ(varying.count("div.s32"), 1);
  EXPECT_TRUE(varying.divisors.empty());
  EXPECT_TRUE(Generated(head + "i / a; }", KnownLaunch(kLine).value(1, 7)).divisors.empty());
}

TEST(Reciprocals, AreAsNarrowAsTheDividend) {
  const auto dividendBits = [](const std::string& quotient) {
    const Generated code(
        "kernel void k(global long* x, long a) { long i = get_global_id(0); x[i] = " + quotient +
        "; }");
    EXPECT_EQ(code.count("selp") + code.count("div."), 0) << "zero needs no test of its own";
    EXPECT_EQ(code.divisors.size(), 1) << quotient;
    return code.divisors.at(0).dividendBits;
  };
  EXPECT_EQ(dividendBits("i / a % a"), 32);
  EXPECT_EQ(dividendBits("x[i] / a"), 64);
  EXPECT_EQ(dividendBits("2 * i / a"), 64);
}

}  // namespace
}  // namespace cuttle::test

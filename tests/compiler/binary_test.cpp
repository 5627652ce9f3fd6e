#include <cuttle/kernel_code.h>

#include <random>

#include "compiler/compiler_fixture.h"
#include "compiler/vendor_ptx.h"

namespace cuttle::test {
namespace {

using Binary = CompilerTest;

TEST_F(Binary, BuildsToTheSameModuleAsItsSource) {
  const auto module = build(kStoreOne, "-cl-fast-relaxed-math -cl-nv-maxrregcount=32");
  const auto loaded = fromProgramBinary(toProgramBinary(*module));
  EXPECT_EQ(loaded->type, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
  EXPECT_EQ(moduleOf(buildBinary(loaded, "", kTestTarget))->digest, module->digest);
}

TEST_F(Binary, IsCheckedAgainstTheDeviceThatBuildsIt) {
  const auto module = build("kernel void k(global int* o) { local int a[16000]; *o = a[*o]; }");
  Target smaller = kTestTarget;
  smaller.localMemoryBytes = 49152;
  EXPECT_THAT(failureLog(buildBinary(fromProgramBinary(toProgramBinary(*module)), "", smaller)),
              HasSubstr("64000 bytes of local memory"));
}

TEST_F(Binary, IsRefusedAfterAnyDamage) {
  const std::string binary = toProgramBinary(*build(kStoreOne));
  const auto load = [](const std::string& bytes) {
    return codeThrownBy([&] { fromProgramBinary(bytes); });
  };
  std::mt19937 random(2);
  for (std::size_t at = 0; at < binary.size(); ++at) {
    std::string damaged = binary;
    damaged[at] ^= static_cast<char>(1 + random() % 255);
    ASSERT_EQ(load(damaged), CL_INVALID_BINARY) << at;
    ASSERT_EQ(load(binary.substr(0, at)), CL_INVALID_BINARY) << at;
  }
  EXPECT_EQ(load(binary + '\0'), CL_INVALID_BINARY);
  EXPECT_EQ(load("\177ELF and so on"), CL_INVALID_BINARY);
}

TEST_F(Binary, WithBrokenIrFailsOnlyItsOwnBuild) {
  const auto module = build(kStoreOne);
  std::mt19937 random(3);
  int failures = 0;
  for (int round = 0; round < 30; ++round) {
    Module broken = *module;
    for (int i = 0; i < 4; ++i) broken.bitcode[random() % broken.bitcode.size()] ^= 0x55;
    const auto result = buildBinary(fromProgramBinary(toProgramBinary(broken)), "", kTestTarget);
    if (result.module) continue;
    ++failures;
    EXPECT_THAT(result.log, HasSubstr("error"));
  }
  EXPECT_GT(failures, 0);
  EXPECT_EQ(valueOf("7"), 7);
}

TEST_F(Binary, MayBePtx) {
  const auto module = fromProgramBinary(kVendorPtx);
  EXPECT_EQ(toProgramBinary(*module), kVendorPtx);
  EXPECT_EQ(module->kernels.at(0).requiredLocalSize, (Shape{8, 2, 1}));
  EXPECT_EQ(module->kernels.at(1).argumentBytes, 40);
  EXPECT_THAT(generateKernel(*module, "k", kTestTarget, {}).ptx, Not(HasSubstr("other")));
}

TEST_F(Binary, OfPtxThatCannotRunIsRefused) {
  for (const char* text : {".address_size 32", ".entry k(.param .texref image) {}",
                           ".entry k() { ret;", ".func f() { mov.b32 %r, %envreg3; }"}) {
    EXPECT_EQ(codeThrownBy(
                  [&] { fromProgramBinary(std::string(".version 7.0 .address_size 64 ") + text); }),
              CL_INVALID_BINARY)
        << text;
  }
  EXPECT_EQ(codeThrownBy([] { fromProgramBinary(".version 7.0\n"); }), CL_INVALID_BINARY);
}

// Of PTX with these declarations and two kernels, each of which mentions one name.
cl_int loadKernelsUsing(std::string_view declarations, std::string_view first,
                        std::string_view second) {
  return codeThrownBy([&] {
    fromProgramBinary(
        std::format(".version 7.0 .address_size 64 {} .entry a() {{ mov.u64 %r, {}; }} "
                    ".entry b() {{ mov.u64 %r, {}; }}",
                    declarations, first, second));
  });
}

TEST_F(Binary, OfPtxWhoseKernelsShareAVariableIsRefused) {
  for (const char* text :
       {".global .u32 n;", ".common .global .align 4 .u32 n;", ".weak .global .u32 n = 1;",
        ".global .u32 m[2] = {1, 2}, n;", ".global .u32 f_$_m; .const .u64 n = generic(f_$_m);",
        ".global .u32 m; .func f() { st.global.u32 [m], 1; } .func (.reg .b32 r) n() { call f; }",
        ".global .u32 m; .func f() { { } st.global.u32 [m], 1; } .func n(); .alias n, f;",
        ".func n() { .global .u32 m; st.global.u32 [m], 1; }"}) {
    EXPECT_EQ(loadKernelsUsing(text, "n", "n"), CL_INVALID_BINARY) << text;
  }
}

TEST_F(Binary, OfPtxMayShareWhatNeverChanges) {
  EXPECT_EQ(loadKernelsUsing(".global .u32 m, n;", "m", "n"), CL_SUCCESS);
  for (const char* text :
       {".global .u32 m; .const .u32 n = 1;",
        ".global .u32 m; .func n(.param .u64 .ptr .global p) { ld.global.u32 %r, [%p]; call n; }",
        ".global .b8 $str$1[1] = {0}; .func n() { mov.u64 %r, $str$1; }",
        ".global .b8 __cudart_i2opi_d[1] = {8}; .func n() { mov.u64 %r, __cudart_i2opi_d; }"}) {
    EXPECT_EQ(loadKernelsUsing(text, "n", "n"), CL_SUCCESS) << text;
  }
}

TEST_F(Binary, OfDamagedPtxIsAdaptedOrRefused) {
  const std::string whole = kVendorPtx;
  std::mt19937 random(5);
  for (int round = 0; round < 2000; ++round) {
    std::string text = whole;
    for (int edit = 0; edit < 3; ++edit) {
      const std::size_t removed = random() % 20;
      const std::string added = whole.substr(random() % whole.size(), 12);
      text.replace(random() % text.size(), removed, added);
    }
    const cl_int code =
        codeThrownBy([&] { generateKernel(*fromProgramBinary(text), "k", kTestTarget, {}); });
    ASSERT_THAT(code, ::testing::AnyOf(CL_SUCCESS, CL_INVALID_BINARY, CL_BUILD_PROGRAM_FAILURE));
  }
}

}  // namespace
}  // namespace cuttle::test

#include <random>

#include "compiler/compiler_fixture.h"

namespace cuttle::test {
namespace {

using Options = CompilerTest;

TEST_F(Options, DefineInEverySpelling) {
  EXPECT_EQ(valueOf("A + B + C + D + E", "-D A=1\t-DB=\"2 + 3\"\r\n-DC \"-DD=4 * 2\" -D 'E=1 + 1'"),
            17);
  EXPECT_EQ(valueOf("sizeof(S)", R"(-DS=\"a\ b\n\")"), 5);
  EXPECT_EQ(valueOf("C", "-DC='a'"), 'a');
  EXPECT_EQ(valueOf("C + D", "-DC=' ' -DD='\"'"), ' ' + '"');
  EXPECT_EQ(valueOf("N * M", "-DN='(2 + 3)' -D M='1 + 1'"), 6);
  EXPECT_EQ(valueOf("N * M", "-DN='2' -DM='21'"), 42);
  EXPECT_EQ(valueOf("F(3)", "-DF(x)=x*x"), 9);
  EXPECT_EQ(valueOf("A", "-DA=1 -UA -DA=2"), 2);
}

TEST_F(Options, IncludePathsWithSpacesAndAccents) {
  writeFile("my kernels/été/n.h", "#define N 5");
  for (const char* option : {"-I \"my kernels/été\"", "-I\"my kernels/été\"", "-I'my kernels/été'",
                             "-I my\\ kernels/été"}) {
    EXPECT_EQ(valueOf("N", option, "#include <n.h>"), 5) << option;
  }
}

TEST_F(Options, ChooseTheLanguageVersion) {
  EXPECT_EQ(valueOf("__OPENCL_C_VERSION__"), 120);
  EXPECT_EQ(valueOf("__OPENCL_VERSION__"), 300);
  EXPECT_EQ(valueOf("__OPENCL_C_VERSION__", "-cl-std=CL1.1"), 110);
  EXPECT_EQ(valueOf("__OPENCL_C_VERSION__", "-cl-std=CL1.1", "const int needsLaxRules = 1;"), 110);
  EXPECT_EQ(valueOf("__OPENCL_C_VERSION__", "-cl-std=CL2.0"), 200);
  EXPECT_EQ(valueOf("__OPENCL_C_VERSION__", "-cl-std=CL3.0"), 300);
  EXPECT_EQ(valueOf("__OPENCL_CPP_VERSION__", "-cl-std=CLC++2021"), 202100);
}

TEST_F(Options, ControlWarnings) {
  const std::string source = "kernel void k(global int* o) { *o = 1.5; }";
  EXPECT_THAT(tryBuild(source).log, HasSubstr("warning"));
  EXPECT_EQ(tryBuild(source, "-w").log, "");
  EXPECT_THAT(failureLog(tryBuild(source, "-Werror")), HasSubstr("error"));
}

TEST_F(Options, ReachTheCodeGenerator) {
  const CodeOptions options =
      build(kStoreOne, "-cl-nv-maxrregcount=40 -cl-nv-verbose -cl-nv-opt-level 0")->options;
  EXPECT_EQ(options.maxRegisters, 40);
  EXPECT_TRUE(options.verbose);
  EXPECT_FALSE(options.optimize);
  EXPECT_EQ(valueOf("__FAST_RELAXED_MATH__", "-cl-fast-relaxed-math"), 1);
  EXPECT_EQ(valueOf("sizeof(1.0)", "-cl-single-precision-constant"), 4);
}

TEST_F(Options, BadOnesGetTheirCallsCode) {
  for (const char* bad : {"-unknown", "word", "-D", "-I", "-cl-std=CL9.9", "-DA=\"open",
                          "-cl-nv-maxrregcount=many", "-Xclang -load", "-enable-link-options"}) {
    SCOPED_TRACE(bad);
    EXPECT_EQ(codeThrownBy([&] { tryBuild("", bad); }), CL_INVALID_BUILD_OPTIONS);
    EXPECT_EQ(codeThrownBy([&] { compileProgram({}, bad, kTestTarget); }),
              CL_INVALID_COMPILER_OPTIONS);
    EXPECT_EQ(codeThrownBy([&] { linkProgram({}, bad, kTestTarget); }), CL_INVALID_LINKER_OPTIONS);
  }
}

TEST_F(Options, RandomOnesNeverCrashTheCompiler) {
  constexpr std::array kPieces{"-D", "-I", "-U", "-W",       "-w",    " ",  " ",  "\"", "'", "\\",
                               "=",  "A",  "(",  "-cl-std=", "CL2.0", "\n", "é",  "#",  "-", "@",
                               "/",  "1",  ",",  "error",    "\xFF",  "-g", "/*", "%s"};
  std::mt19937 random(1);
  int accepted = 0;
  for (int round = 0; round < 500; ++round) {
    std::string options = kPieces.at(random() % 4);
    for (auto count = random() % 7; count > 0; --count) {
      options += kPieces.at(random() % kPieces.size());
    }
    const cl_int code = codeThrownBy([&] {
      ASSERT_THAT(tryBuild(kStoreOne, options).log, Not(HasSubstr("The compiler"))) << options;
      ++accepted;
    });
    ASSERT_THAT(code, ::testing::AnyOf(CL_SUCCESS, CL_INVALID_BUILD_OPTIONS)) << options;
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace cuttle::test

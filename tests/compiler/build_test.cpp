#include <cuttle/kernel_code.h>

#include "compiler/compiler_fixture.h"

namespace cuttle::test {
namespace {

using Build = CompilerTest;

TEST_F(Build, LogsFileLineAndColumn) {
  writeFile("bad.h", "\n\n  int f() { return y; }\n");
  const std::string log = failureLog(tryBuild("#include \"bad.h\"\nkernel void k() { x; }"));
  EXPECT_THAT(log, HasSubstr("bad.h:3:20: error: use of undeclared identifier 'y'"));
  EXPECT_THAT(log, HasSubstr("<source>:2:19: error: use of undeclared identifier 'x'"));
}

TEST_F(Build, DescribesArguments) {
  const auto module = build(R"(
    typedef struct { char c; double d; } Pair;
    kernel __attribute__((reqd_work_group_size(8, 4, 2), vec_type_hint(uint4)))
    void k(char a, float3 b, const global int* restrict c, local short* d, Pair e,
           constant uint* f, write_only image2d_t g, sampler_t h) {})");
  const KernelInfo& kernel = module->kernels.at(0);
  using Row = std::tuple<ArgumentKind, unsigned, unsigned, std::string, std::string>;
  std::vector<Row> rows;
  rows.reserve(kernel.arguments.size());
  for (const ArgumentInfo& argument : kernel.arguments) {
    rows.emplace_back(argument.kind, argument.offset, argument.size, argument.name,
                      argument.typeName);
  }
  using enum ArgumentKind;
  EXPECT_EQ(rows, (std::vector<Row>{{Value, 0, 1, "a", "char"},
                                    {Value, 16, 16, "b", "float3"},
                                    {Global, 32, 8, "c", "int*"},
                                    {Local, 40, 4, "d", "short*"},
                                    {Value, 48, 16, "e", "Pair"},
                                    {Constant, 64, 8, "f", "uint*"},
                                    {Image, 72, 4, "g", "image2d_t"},
                                    {Sampler, 76, 4, "h", "sampler_t"}}));
  EXPECT_EQ(kernel.argumentBytes, 80);
  EXPECT_EQ(kernel.arguments[2].qualifiers, CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT);
  EXPECT_EQ(kernel.arguments[6].access, CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
  EXPECT_EQ(kernel.attributes, "vec_type_hint(uint4) reqd_work_group_size(8,4,2)");
}

TEST_F(Build, AllowsNonUniformGroupsFromVersion2) {
  const auto allows = [](const std::string& options, const std::string& before = "") {
    return build(before + kStoreOne, options)->kernels.at(0).allowsNonUniformGroups;
  };
  EXPECT_FALSE(allows(""));
  EXPECT_FALSE(allows("", "const int needsLaxRules = 1;"));
  for (const std::string standard : {"CL2.0", "CL3.0", "CLC++1.0", "CLC++2021"}) {
    EXPECT_TRUE(allows("-cl-std=" + standard)) << standard;
    EXPECT_FALSE(allows("-cl-uniform-work-group-size -cl-std=" + standard)) << standard;
  }
}

TEST_F(Build, FindsInlinePtxInCallees) {
  const auto module = build(R"(
    void f() { asm volatile("membar.gl;"); }
    kernel void with() { f(); }
    kernel void without() {})");
  EXPECT_TRUE(module->kernels.at(0).usesInlinePtx);
  EXPECT_FALSE(module->kernels.at(1).usesInlinePtx);
}

TEST_F(Build, KeepsOnlyVariablesThatNeedAnAddressInTheBuffer) {
  const std::string source = R"(
    const int table[] = {1, 2, 3};
    const int pointed[] = {4, 5};
    const global int* global pointer;
    kernel void k(global int* o) { *o = table[*o], pointer = pointed + *o; })";
  EXPECT_EQ(build(source, "-cl-std=CL3.0")->variableBytes, sizeof(cl_int2) + sizeof(cl_ulong));
}

TEST_F(Build, FailsForWhatIsUndefined) {
  EXPECT_THAT(failureLog(tryBuild("int f(int);\nkernel void k(global int* o) { *o = f(1); }")),
              HasSubstr("<source>:2:37: error: function 'f' is used but never defined"));
  EXPECT_THAT(
      failureLog(tryBuild("extern constant int n; kernel void k(global int* o) { *o = n; }")),
      HasSubstr("variable 'n' is used but never defined"));
  EXPECT_THAT(failureLog(tryBuild("__attribute__((overloadable)) int get_mine(int);"
                                  "kernel void k(global int* o) { *o = get_mine(1); }")),
              HasSubstr("function 'get_mine(int)' is used but never defined"));
}

TEST_F(Build, FailsPastTheDevicesLimits) {
  const std::string source = "kernel void k(global char* o) { SPACE char a[N]; *o = a[*o]; }";
  EXPECT_EQ(build(source, "-DSPACE=local -DN=65536")->kernels.at(0).localArrayBytes, 65536);
  EXPECT_THAT(failureLog(tryBuild(source, "-DSPACE=local -DN=65537")),
              HasSubstr("'k' needs 65537 bytes of local memory; the device allows 65536"));
  EXPECT_THAT(failureLog(tryBuild(source, "-DSPACE=private -DN=600000")),
              HasSubstr("'k' needs 600000 bytes of private memory"));
  EXPECT_THAT(failureLog(tryBuild("struct S { char a[40000]; }; kernel void k(struct S s) {}")),
              HasSubstr("'k' needs 40000 bytes of arguments"));
  EXPECT_THAT(failureLog(tryBuild("kernel void k(read_only pipe int p) {}", "-cl-std=CL2.0")),
              HasSubstr("pipe"));
}

TEST_F(Build, RefusesAnOversizedSource) {
  const Source source{.text = std::string((256UZ << 20) + 1, ' ')};
  EXPECT_THAT(failureLog(buildProgram(source, "", kTestTarget)), HasSubstr("limit is 256 MiB"));
  EXPECT_EQ(codeThrownBy([&] { inspectSpirV(source.text); }), CL_INVALID_VALUE);
}

TEST_F(Build, RefusesToIncludeADevice) {
  EXPECT_THAT(failureLog(tryBuild("#include \"/dev/zero\"")), HasSubstr("/dev/zero"));
}

TEST_F(Build, GeneratesOnlyTheKernelAsked) {
  const auto module = build(R"(
    kernel void first(global int* o) { *o = 11111; }
    kernel void second(global int* o) { *o = 22222; })");
  const KernelCode code = generateKernel(*module, "second", kTestTarget, {});
  EXPECT_THAT(code.ptx, HasSubstr("22222"));
  EXPECT_THAT(code.ptx, Not(HasSubstr("11111")));
  EXPECT_EQ(serialize(parseKernelCode(serialize(code))), serialize(code));
  EXPECT_NE(kernelCodeKey(*module, "first", kTestTarget, {}),
            kernelCodeKey(*module, "first", kTestTarget, {.wideIds = true}));
  EXPECT_THAT(portableIrText(*module), HasSubstr("spir_kernel void @first("));
}

TEST_F(Build, PrefersEmbeddedHeaders) {
  writeFile("lib/n.h", "#define N 1");
  writeFile("include/lib/n.h", "#define N 2");
  const Source source{
      .text = "#include <lib/n.h>\nkernel __attribute__((reqd_work_group_size(N,1,1))) void k() {}",
      .headers = {{"lib/n.h", "#include \"m.h\""}, {"lib/m.h", "#define N 3"}, {"lib/m.h", "4"}}};
  const std::array objects{moduleOf(compileProgram(source, "-I include", kTestTarget))};
  EXPECT_EQ(moduleOf(linkProgram(objects, "", kTestTarget))->kernels.at(0).requiredLocalSize[0], 3);
}

class Link : public CompilerTest {
 protected:
  static std::shared_ptr<const Module> object(const std::string& text,
                                              const std::string& options = "") {
    return moduleOf(compileProgram({.text = text}, options, kTestTarget));
  }
  static BuildResult link(const std::vector<std::shared_ptr<const Module>>& inputs,
                          const std::string& options = "") {
    return linkProgram(inputs, options, kTestTarget);
  }
};

TEST_F(Link, ResolvesThroughALibrary) {
  const std::string header = "inline int g(int x) { return x; } int f(int);";
  const auto user = object(header + "kernel void k(global int* o) { *o = f(g(1)); }");
  const auto library =
      moduleOf(link({object(header + "int f(int x) { return g(x); }")}, "-create-library"));
  EXPECT_EQ(user->type, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
  EXPECT_EQ(library->type, CL_PROGRAM_BINARY_TYPE_LIBRARY);
  EXPECT_EQ(moduleOf(link({library, user}))->kernels.at(0).name, "k");
  EXPECT_THAT(failureLog(link({user})), HasSubstr("'f' is used but never defined"));
  EXPECT_THAT(failureLog(link({user, library, library})), HasSubstr("multiply defined"));
}

TEST_F(Link, KeepsOnlyTheLibertiesOfAllParts) {
  const auto relaxed = object(kStoreOne, "-cl-fast-relaxed-math -cl-denorms-are-zero");
  const auto exact = object("", "-cl-fp32-correctly-rounded-divide-sqrt -cl-denorms-are-zero");
  const CodeOptions options = moduleOf(link({relaxed, exact}))->options;
  EXPECT_FALSE(options.relaxedMath);
  EXPECT_TRUE(options.flushDenormals);
  EXPECT_TRUE(options.exactDivideSqrt);
}

}  // namespace
}  // namespace cuttle::test

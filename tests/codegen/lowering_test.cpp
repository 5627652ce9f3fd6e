// The passes that every kernel goes through.

#include <format>

#include "codegen/generated.h"

namespace cuttle::test {
namespace {

TEST(AddressSpaces, GenericPointersBecomeSpecificWhereTheirOriginIsKnown) {
  const std::string add = "void add(int* to) { *to += 1; }\n";
  const std::string head = add + "kernel void k(global int* g, local int* l, int c) ";
  const Generated known(head + "{ add(g); add(l); }", {}, "-cl-std=CL2.0");
  EXPECT_EQ(known.count("st.global"), 1);
  EXPECT_EQ(known.count("st.shared"), 1);
  const Generated open(head + "{ add(c ? (int*)g : (int*)l); }", {}, "-cl-std=CL2.0");
  EXPECT_EQ(open.count("st.b32"), 1);
}

TEST(IsolateKernel, LeavesOutOtherKernelsAndTheirTables) {
  const Generated code(R"(
    constant int used[] = {1, 2, 3}, unused[] = {4, 5, 6};
    kernel void a(global int* x) { *x = used[*x]; }
    kernel void b(global int* x) { *x = unused[*x]; })");
  EXPECT_EQ(code.count(".entry"), 1);
  EXPECT_GT(code.count("used"), 0);
  EXPECT_EQ(code.count("unused"), 0);
}

TEST(InlineCalls, LeavesOnlyRecursion) {
  const Generated flat(
      "int f(int n) { return 3 * n; } kernel void k(global int* x) { *x = f(*x); }");
  EXPECT_EQ(flat.count(".func"), 0);
  EXPECT_FALSE(flat.isRecursive);
  const Generated deep(R"(
    int f(int n) { return n < 2 ? n : f(n - 1) * f(n - 2); }
    kernel void k(global int* x) { *x = f(*x); })");
  EXPECT_GT(deep.count(".func"), 0);
  EXPECT_TRUE(deep.isRecursive);
}

TEST(StructArguments, AreCopiedOnlyIfWritten) {
  const std::string head = "typedef struct { int a[40]; } S; kernel void k(S s, global int* x) ";
  EXPECT_EQ(Generated(head + "{ *x = s.a[*x]; }").count(".local"), 0);
  EXPECT_GT(Generated(head + "{ s.a[x[1]] = 1; *x = s.a[*x]; }").count(".local"), 0);
}

TEST(DefineResults, KnownOperandsDeleteNoCode) {
  const Generated quotient("kernel void k(global int* x, int n) { *x /= n; }",
                           KnownLaunch({1, 1, 1}).value(1, 0));
  EXPECT_THAT(quotient.ptx, ::testing::ContainsRegex("st.global.b32.*, -1;"));
  const Generated cast("kernel void k(global int* x, int n) { *x = (n + 1) * 3e9f; }",
                       KnownLaunch({1, 1, 1}).value(1, 7));
  EXPECT_THAT(cast.ptx, ::testing::ContainsRegex("st.global.b32.*, 2147483647;"));
}

TEST(WrapIntegers, OverflowIsSeen) {
  EXPECT_EQ(Generated("kernel void k(global int* x) { *x = *x + 1 > *x; }").count("2147483647"), 1);
}

TEST(ZeroUndefined, AnUninitialisedValueIsStoredAsZero) {
  const Generated code("kernel void k(global int* x) { int n; *x = n; }");
  EXPECT_THAT(code.ptx, ::testing::ContainsRegex("st.global.b32.*, 0;"));
}

TEST(SettleMath, FusesUnlessThePragmaForbidsIt) {
  const std::string source =
      "kernel void k(global float* x) { float p = x[0] * x[1]; x[0] = p + x[2]; }";
  EXPECT_EQ(Generated(source).count("fma.rn"), 1);
  const Generated separate("#pragma OPENCL FP_CONTRACT OFF\n" + source);
  EXPECT_EQ(separate.count("mul.rn.f32"), 1) << "without .rn the assembler may fuse it";
  EXPECT_EQ(separate.count("add.rn.f32"), 1);
}

TEST(SettleMath, DividesExactlyOnlyOnRequest) {
  const std::string source = "kernel void k(global float* x) { x[0] = sqrt(x[0] / x[1]); }";
  const Generated usual(source);
  EXPECT_EQ(usual.count("div.full") + usual.count("sqrt.approx"), 2);
  const Generated exact(source, {}, "-cl-fp32-correctly-rounded-divide-sqrt");
  EXPECT_EQ(exact.count("div.rn") + exact.count("sqrt.rn"), 2);
}

TEST(ApproximateOperands, StayUnknownInAVariant) {
  const std::string source =
      "kernel void k(global float* x, int n) { x[n] = native_sin(n + 1.0f) + native_sin((float)(n "
      "+ 1)); }";
  const Generated variant(source, KnownLaunch({1, 1, 1}).value(1, 3));
  EXPECT_EQ(variant.count("sin.approx"), 2);
  EXPECT_EQ(variant.count("xor.b32"), 1) << "only the operand that became constant is obscured";
  EXPECT_EQ(Generated(source).count("xor.b32"), 0);
}

TEST(MemoryIntrinsics, CopyInUnitsAsWideAsTheAlignment) {
  const std::string copy = " a[64]; } S; kernel void k(global S* x, global S* y) { *x = *y; }";
  EXPECT_GT(Generated("typedef struct { int4" + copy).count("st.global.v4"), 0);
  const Generated narrow("typedef struct { int" + copy);
  EXPECT_EQ(narrow.count("st.global.v4") + narrow.count("st.global.b8"), 0);
}

TEST(LocalArrays, BecomeDynamicPast48KiB) {
  const std::string source = R"(kernel void k(global int* x) {
    local int a[N]; a[x[0]] = 1; barrier(CLK_LOCAL_MEM_FENCE); x[0] = a[x[1]]; })";
  EXPECT_EQ(Generated(source, {}, "-DN=12288").dynamicLocalBytes, 0);
  EXPECT_EQ(Generated(source, {}, "-DN=12292").dynamicLocalBytes, 4 * 12292);
}

TEST(Entry, HasLaunchBoundsOnlyWhereTheBlockIsKnown) {
  const std::string source = "kernel void k(global int* x) { *x = 1; }";
  EXPECT_EQ(Generated(source).count(".maxntid"), 0);
  EXPECT_EQ(Generated(source, KnownLaunch({64, 4, 1}).local({16, 4, 1})).count(".maxntid 16, 4, 1"),
            1);
  EXPECT_EQ(Generated(source, {}, "-cl-nv-maxrregcount=40").count(".maxnreg 40"), 1);
}

TEST(DependentLaunch, AnExitSeparatesTheWaitFromEveryLoad) {
  const std::string source =
      "kernel void k(constant int* c, global int* x) { x[get_global_id(0)] = *c; }";
  for (const Specialization& known :
       std::vector<Specialization>{{},
                                   KnownLaunch({4096, 1, 1}).local({64, 1, 1}),
                                   KnownLaunch({64, 1, 1}).reshaped({32, 1, 1}, {2, 1, 1})}) {
    const Generated code(source, known);
    EXPECT_EQ(code.countBefore("griddepcontrol.wait", "bra"), 1);
    EXPECT_EQ(code.countBefore(" bra ", "ld.global.nc"), known.globalSize ? 1 : 2) << code.ptx;
  }
}

TEST(DependentLaunch, TheHostSaysWhetherTheGridIsSmall) {
  const Generated code("kernel void k(global int* x) { x[get_global_id(0)] = 1; }");
  EXPECT_EQ(code.count("launch_dependents"), 1);
  EXPECT_EQ(code.count("%nctaid"), 0);
}

TEST(DependentLaunch, OnlySmallGridsLetTheNextStart) {
  const std::string source = "kernel void k(global int* x) { x[get_global_id(0)] = 1; }";
  EXPECT_EQ(
      Generated(source, KnownLaunch({128, 1, 1}).local({64, 1, 1})).count("launch_dependents"), 1);
  EXPECT_EQ(
      Generated(source, KnownLaunch({4096, 1, 1}).local({64, 1, 1})).count("launch_dependents"), 0);
  EXPECT_EQ(Generated(source, {}, "", {89, 13000, 65536}).count("griddepcontrol"), 0);
}

TEST(SpinLocks, AreReleasedBeforeTheWarpGathers) {
  for (const std::string collective :
       {"sub_group_reduce_add(id)", "sub_group_broadcast(id, 3)", "sub_group_any(id == 2)"}) {
    const auto gathers = [&](const std::string& lock) {
      const std::string source = std::format(R"(
        kernel void k(global atomic_int* x, global int* out) {{
          const int id = get_local_id(0);
          {}
          atomic_store(x, 0);
          out[id] = {};
        }})",
                                             lock, collective);
      return Generated(source, {}, "-cl-std=CL3.0").count("bar.warp.sync");
    };
    EXPECT_EQ(gathers("while (atomic_exchange(x, 1) != 0) {}"), 1) << collective;
    EXPECT_EQ(gathers(""), 0) << collective;
  }
}

}  // namespace
}  // namespace cuttle::test

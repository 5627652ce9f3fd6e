// What the code generator tells the runtime of a kernel.

#include "codegen/generated.h"

namespace cuttle::test {
namespace {

Generated withBody(const std::string& body) {
  return Generated(
      "kernel void k(global int* a, global int* b, local int* l, int n, float f) {\n"
      "int i = get_global_id(0), j = get_global_id(1);\n" +
          body + "}",
      {}, "-cl-std=CL3.0");
}

TEST(ArgumentUses, FollowPointersThroughChoices) {
  const Generated copy = withBody("a[i] = b[i];");
  EXPECT_EQ(copy.uses[0], (ArgumentUse{.reads = false, .writes = true}));
  EXPECT_EQ(copy.uses[1], (ArgumentUse{.reads = true, .writes = false}));
  EXPECT_FALSE(copy.hasHiddenAccesses);
  const Generated either = withBody("(n ? a : b)[i] = 1;");
  EXPECT_TRUE(either.uses[0].writes && either.uses[1].writes);
}

TEST(ArgumentUses, AStoredPointerMayLeadAnywhere) {
  const Generated code = withBody("**(global int* global*)a = 1;");
  EXPECT_TRUE(code.hasHiddenAccesses);
  EXPECT_TRUE(code.uses[1].writes);
}

TEST(Traits, AValueMattersOnlyIfItDecidesWork) {
  for (const char* body : {"a[n] = 1;", "if (i < n) a[i] = 1;", "a[i] /= n;", "a[i] <<= n;"}) {
    EXPECT_TRUE(withBody(body).uses[3].valueMatters) << body;
  }
  const Generated plain = withBody("if (f > 0) a[i] += n;");
  EXPECT_FALSE(plain.uses[3].valueMatters || plain.uses[4].valueMatters);
}

TEST(Traits, DescribeAccessesByDimension) {
  const KernelTraits traits = withBody("a[j * n + i] = b[i];").traits;
  EXPECT_EQ(traits.contiguousPercent, (Shape{100, 0, 0}));
  EXPECT_EQ(traits.sharedPercent, (Shape{0, 50, 0}));
  EXPECT_EQ(traits.elementBytes, 4);
  EXPECT_FALSE(traits.usesGroups);
}

TEST(Traits, ShortLoopsCountAsUnrolled) {
  EXPECT_TRUE(withBody("for (int k = 0; k < n; k++) a[i] += b[k];").traits.hasLoadLoops);
  EXPECT_FALSE(withBody("for (int k = 0; k < 9; k++) a[i] += b[k];").traits.hasLoadLoops);
}

TEST(Cooperation, IndependentItemsMayBeReshaped) {
  for (const char* body : {"a[i] = b[i];", "a[i] = get_local_id(0);", "atomic_inc(a);"}) {
    const Generated code = withBody(body);
    EXPECT_TRUE(code.isReshapable) << body;
    EXPECT_EQ(code.takesAnyBlock, !std::string(body).contains("local")) << body;
  }
}

TEST(Cooperation, BarriersAllowOnlyCoarsening) {
  const Generated code = withBody("l[i] = 1; barrier(CLK_LOCAL_MEM_FENCE); a[i] = l[j];");
  EXPECT_FALSE(code.isReshapable);
  EXPECT_TRUE(code.isCoarsenable);
}

TEST(Cooperation, AnythingElseKeepsOneItemAThread) {
  for (const std::string body :
       {"a[i] = atomic_inc(b);", "*(volatile global int*)a = 1;",
        "mem_fence(CLK_GLOBAL_MEM_FENCE);", "a[i] = sub_group_reduce_add(i);",
        "a[i] = get_sub_group_local_id();", "printf(\"%d\", i);",
        "asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(a[i]));"}) {
    EXPECT_FALSE(withBody(body).isReshapable) << body;
    EXPECT_FALSE(withBody(body + "barrier(CLK_LOCAL_MEM_FENCE);").isCoarsenable) << body;
  }
  const Generated inStep = withBody("l[i] = 1; a[i] = l[j];");
  EXPECT_FALSE(inStep.isReshapable || inStep.isCoarsenable);
}

}  // namespace
}  // namespace cuttle::test

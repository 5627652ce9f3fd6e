// What it costs to make NaNs agree.

#include "codegen/generated.h"

namespace cuttle::test {
namespace {

constexpr Shape kItems{1 << 16, 1, 1};
constexpr const char* kNeutralSum = "0f80000000;";
constexpr const char* kObscuring = "shr.u32";

Generated withBody(const std::string& type, const std::string& body,
                   const Specialization& specialization = {}, const std::string& options = "") {
  return Generated("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\ntypedef " + type +
                       " T; kernel void k(global T* x, global const T* y, int n) {"
                       " int i = get_global_id(0); " +
                       body + " }",
                   specialization, options);
}

TEST(NanBits, OrdinaryArithmeticPaysNothing) {
  for (const char* type : {"float", "float4", "double", "half2"}) {
    for (const char* body : {"x[i] = 2 * x[i] + y[i];", "x[i] = fmax(x[i], y[i]) / y[n];",
                             "for (int k = 0; k < n; k++) x[i] += y[k];", "x[i] = y[i];",
                             "T p = 1; for (int k = 0; k < n; k++) p *= y[k]; x[i] = p;"}) {
      EXPECT_EQ(withBody(type, body).count("inline asm"), 0) << type << " " << body;
    }
  }
}

TEST(NanBits, OnlyConversionsFromDoubleCostAnAddition) {
  EXPECT_EQ(withBody("float", "x[i] = y[i] * 0.1;").count(kNeutralSum), 1);
  EXPECT_EQ(withBody("float", "x[i] = convert_float_rtz(y[i] * 0.1);").count(kNeutralSum), 1);
  EXPECT_EQ(withBody("float", "x[i] = convert_float_rtz(i);").count(kNeutralSum), 0);
  EXPECT_EQ(withBody("float", "x[i] = (half)y[i];").count(kNeutralSum), 0);
}

TEST(NanBits, ADroppedProductIsReplacedOnlyWhereItShows) {
  const KnownLaunch two = KnownLaunch(kItems).value(2, 2);
  EXPECT_EQ(withBody("float", "x[i] = y[i] * (n - 1);", two).count(kNeutralSum), 1);
  const Generated inner = withBody("float", "x[i] = sqrt(y[i] * (n - 1));", two);
  EXPECT_EQ(inner.count(kNeutralSum) + inner.count("mul.rn"), 0);
}

TEST(NanBits, ASignChangesByItselfOnlyWhereItShows) {
  EXPECT_EQ(withBody("float", "x[i] = -y[i];").count("neg.f32"), 0);
  EXPECT_EQ(withBody("float", "x[i] = fabs(y[i]) * x[i];").count("abs.f32"), 1);
}

TEST(NanBits, ABoundIsHiddenOnlyWhereAMinimumWouldChangeANan) {
  EXPECT_EQ(withBody("float", "x[i] = y[i] > 2 ? 2 : y[i];").count(kObscuring), 1);
  for (const char* body :
       {"x[i] = y[i] < 0 ? 0 : y[i];", "x[i] = y[i] > x[i] ? x[i] : y[i];",
        "T p = x[i] * y[i]; x[i] = p > 2 ? 2 : p;", "x[i] += y[i] > 2 ? 2 : y[i];"}) {
    EXPECT_EQ(withBody("float", body).count(kObscuring), 0) << body;
  }
}

TEST(NanBits, WithoutOptimisationAnyBoundIsHidden) {
  const auto hidden = [](const char* body) {
    return withBody("float", body, {}, "-cl-opt-disable").count("xor.b32");
  };
  EXPECT_EQ(hidden("float a = y[i], b = x[i]; x[i] = a > b ? b : a;"), 1);
  EXPECT_EQ(hidden("float a = y[i], b = x[i]; x[i] = n > 2 ? b : a;"), 0);
}

}  // namespace
}  // namespace cuttle::test

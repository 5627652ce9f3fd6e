#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "support/opencl_test.h"

namespace cuttle::test {
namespace {

using ::testing::ContainsRegex;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

const bool kChecksAreOn = setenv("CUTTLE_CHECK", "1", 1) == 0;

class Check : public OpenClTest {
 protected:
  template <typename... Args>
  std::string reportsOf(const Kernel& what, const Range& range, const Args&... args) const {
    ::testing::internal::CaptureStderr();
    run(what, range, args...);
    return ::testing::internal::GetCapturedStderr();
  }
};

TEST_F(Check, NamesABadWriteAndSkipsIt) {
  const auto whole = zeros<int>(128);
  const cl_buffer_region half{0, 256};
  const auto out = create<Memory>(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &half);
  const Kernel blur = kernel(R"(kernel void blur(int value, global int* out) {
    size_t i = get_global_id(0);

    out[i] = value;
  })");
  EXPECT_EQ(reportsOf(blur, {64}, 7, out), "");
  EXPECT_EQ(reportsOf(blur, {65}, 7, out),
            "cuttle: Kernel blur, line 4: work-item (64, 0, 0) writes 4 bytes at offset 256 of "
            "argument out, which has 256 bytes.\n");
  const std::vector<int> values = read(whole);
  EXPECT_EQ(std::accumulate(values.begin(), values.end(), 0), 64 * 7);
}

TEST_F(Check, ReportsEachMistakeOnceAndReadsZero) {
  const auto out = buffer(std::vector<int>(4096, 1));
  const Kernel stray = kernel(R"(kernel void k(global int* out, constant int* in, long far) {
    out[get_global_id(0)] = in[far + get_global_id(0)];
    out[-far] = 1;
  })");
  const auto in = buffer<int>({5});
  const std::string reports = reportsOf(stray, {4096}, out, in, cl_long{1} << 42);
  EXPECT_EQ(std::ranges::count(reports, '\n'), 2) << reports;
  EXPECT_THAT(reports, ContainsRegex("line 2: .* reads 4 bytes .* in, which has 4 bytes"));
  EXPECT_THAT(reports, HasSubstr("at offset -17592186044416 of argument out"));
  EXPECT_THAT(read(out), Each(0));
  EXPECT_EQ(reportsOf(stray, {4096}, out, in, cl_long{1} << 42), "");
}

TEST_F(Check, LeavesTheKernelsOwnOutputAlone) {
  const Kernel talk = kernel(R"(kernel void k(global int* x) {
    printf("before "); x[1] = 0; printf("after\n");
  })");
  ::testing::internal::CaptureStdout();
  EXPECT_THAT(reportsOf(talk, {1}, zeros<int>(1)), HasSubstr("offset 4"));
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), "before after\n");
}

TEST_F(Check, KnowsNullBuffersAndSharedAllocations) {
  const Program program = build(R"(
    kernel void a(global int* x) { x[3] = 1; }
    kernel void b(global int* x) { x[-1] = 1; x[3] = 1; })");
  EXPECT_THAT(reportsOf(kernel(program, "a"), {1}, nullptr), HasSubstr("x, which has 0 bytes"));
  auto* shared = static_cast<int*>(clSVMAlloc(context, 0, 16, 0));
  EXPECT_THAT(reportsOf(kernel(program, "b"), {1}, shared + 1),
              ::testing::MatchesRegex("[^\n]*offset 16 of argument x, which has 16 bytes.\n"));
  clSVMFree(context, shared);
}

TEST_F(Check, SkipsWhatIsMisaligned) {
  const auto values = zeros<int>(8);
  const Kernel wide = kernel("kernel void k(global int* x, int i) { *(global int4*)(x + i) = 1; }");
  EXPECT_THAT(
      reportsOf(wide, {1}, values, 1),
      HasSubstr("16 bytes at offset 4 of argument x, where the address is not a multiple of 16"));
  EXPECT_EQ(reportsOf(wide, {1}, values, 4), "");
  EXPECT_THAT(read(values), ElementsAre(0, 0, 0, 0, 1, 1, 1, 1));
}

TEST_F(Check, TellsALargeLocalArrayFromTheArgumentBehindIt) {
  const Kernel large = kernel(R"(kernel void k(global int* x, local int* scratch, int i) {
    local int tile[13000];
    scratch[i - 13000] = 5; tile[i] = 6; *x = scratch[i % 2];
  })");
  const auto out = zeros<int>(1);
  EXPECT_THAT(reportsOf(large, {1}, out, Local{8}, 13000),
              ::testing::MatchesRegex("[^\n]*offset 52000 of a local array[^\n]*\n"));
  EXPECT_THAT(read(out), ElementsAre(5));
}

struct Mistake {
  const char* name;
  const char* statement;  // Sound with an `i` of 0, and not with 1.
  const char* report;
};

class CheckedStatement : public Check, public ::testing::WithParamInterface<Mistake> {};

// `x`, `y` and `scratch` have 8 ints each.
TEST_P(CheckedStatement, IsReportedOnlyPastTheEnd) {
  const Kernel only = kernel(std::string(R"(typedef struct { int v[4]; } Four;
    constant int table[3] = {1, 2, 3};
    int at(const int* p, int i) { return p[i]; }
    int sum(global int* p, int n) { return n == 0 ? 0 : p[n - 1] * sum(p, n - 1) + n; }
    kernel void k(global int* x, global int* y, local int* scratch, Four four, int i) {
      local int tile[4], other[4];
      )") + GetParam().statement +
                                 "}",
                             "-cl-std=CL3.0");
  const auto reportsWith = [&](int i) {
    return reportsOf(only, {1}, zeros<int>(8), zeros<int>(8), Local{32}, std::array<int, 4>{}, i);
  };
  EXPECT_EQ(reportsWith(0), "");
  EXPECT_THAT(reportsWith(1), ContainsRegex(GetParam().report));
}

const std::array kMistakes{
    Mistake{"LocalArgument", "scratch[7 + i] = 1;",
            "line 7: .* offset 32 of argument scratch, which has 32"},
    Mistake{"LocalArray", "tile[3 + i] = 1;", "offset 16 of a local array, which has 16"},
    Mistake{"EitherLocalArray", "(*x ? tile : other)[-99 * i] = 1;",
            "offset -3[0-9]+ of a local array"},
    Mistake{"PrivateArray", "int a[2] = {*x, *y}; *x = a[1 + i];", "reads .* a private array"},
    Mistake{"StructArgument", "*x = four.v[3 + i];", "offset 16 of a private array"},
    Mistake{"ConstantArray", "*x = table[2 + i];", "a constant array, which has 12"},
    Mistake{"EitherArgument", "(*x ? x : y)[7 + i] = 1;",
            "offset 32 of argument . or argument ., which has 32"},
    Mistake{"GenericPointer", "*x = at(y, 7 + i);", "line 3: .* reads .* argument y"},
    Mistake{"Recursion", "*x = sum(y, 8 + i);", "line 4: .* offset 32 of argument y"},
    Mistake{"Loop", "for (global int* p = x; p < x + 8 + i; ++p) *p += 1;", "offset 32"},
    Mistake{"StructCopy", "*(global Four*)(x + 4 + i) = *(global Four*)y;",
            "writes 16 bytes at offset 20"},
    Mistake{"VectorLoad", "vstore4(vload4(0, y + 4 + i), 0, x);", "line 7: .* reads .* argument y"},
    Mistake{"HalfStore", "vstore_half(1.0f, 15 + i, (global half*)x);", "2 bytes at offset 32"},
    Mistake{"Atomic", "atomic_inc(x + 7 + i);", "line 7: .* updates 4 bytes at offset 32"},
    Mistake{"SystemAtomic",
            "atomic_fetch_add_explicit((global atomic_int*)x + 7 + i, 1, memory_order_relaxed,"
            " memory_scope_all_svm_devices);",
            "updates 4 bytes at offset 32"},
    Mistake{"CompareAndSwap", "while (atomic_cmpxchg(x + 7 + i, 0, 1) != 0);", "updates"},
    Mistake{"GroupCopy",
            "event_t e = async_work_group_copy(scratch, x + i, 8, 0); wait_group_events(1, &e);",
            "reads .* argument x"},
    Mistake{"NamedFile", "\n#line 40 \"blur.h\"\nx[7 + i] = 1;", "k, line 40 of blur.h: "},
};
INSTANTIATE_TEST_SUITE_P(, CheckedStatement, ::testing::ValuesIn(kMistakes),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace cuttle::test

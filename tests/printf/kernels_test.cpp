#include <algorithm>
#include <set>
#include <sstream>

#include "support/opencl_test.h"

namespace cuttle::test {
namespace {

class Printf : public OpenClTest {
 public:
  template <typename... Args>
  std::string printed(const Kernel& what, const Range& range, const Args&... args) {
    setArguments(what, args...);
    testing::internal::CaptureStdout();
    const cl_int enqueued = enqueue(queue, what, range);
    const cl_int finished = clFinish(queue);
    std::string text = testing::internal::GetCapturedStdout();
    check(enqueued);
    check(finished);
    return text;
  }

  // Each case is the arguments of one call, and what it prints.
  void expectLines(const std::vector<std::pair<std::string, std::string>>& cases) {
    std::string body;
    std::string expected;
    for (const auto& [arguments, line] : cases) {
      body += "printf(" + arguments + "); printf(\"\\n\");\n";
      expected += line + "\n";
    }
    EXPECT_EQ(printed(kernel("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\nkernel void k() {" +
                             body + "}"),
                      {1}),
              expected);
  }
};

TEST_F(Printf, Scalars) {
  expectLines({
      {R"("%d %i %u", -1, 2, -1)", "-1 2 4294967295"},
      {R"("%5d|%-5d|%05d|%+d|% d|%.3d", 1, 2, 3, 4, 5, 6)", "    1|2    |00003|+4| 5|006"},
      {R"("%#o %#x %X", 8, 255, 255)", "010 0xff FF"},
      {R"("%hhd %hhx %hd %hu", 200, -1, 40000, -1)", "-56 ff -25536 65535"},
      {R"("%ld %lx %zu", LONG_MIN, ULONG_MAX, sizeof(int))",
       "-9223372036854775808 ffffffffffffffff 4"},
      {R"("%f %.2e %G %a", 1.5f, 1234.5, 1e-10, 0.75f)", "1.500000 1.23e+03 1E-10 0x1.8p-1"},
      {R"("%f %F %.1f", INFINITY, -INFINITY, 2.5h)", "inf -INF 2.5"},
      {R"("%c|%3c|%%|%p", 'a', 'b', (global void*)0x1f0)", "a|  b|%|0x1f0"},
      {R"("%s|%5s|%-4.2s|", "50%d", "é", "abc")", "50%d|   é|ab  |"},
      {R"("%*d|%.*f", 4, 1, 1, 0.25)", "   1|0.2"},
      {R"("")", ""},
  });
}

TEST_F(Printf, Vectors) {
  expectLines({
      {R"("%v2hhd %#v3hhx", (char2)(-1, 2), (uchar3)(10, 11, 255))", "-1,2 0xa,0xb,0xff"},
      {R"("%v3hd %v4hlu", (short3)(-1, 0, 1), (uint4)(-1))",
       "-1,0,1 4294967295,4294967295,4294967295,4294967295"},
      {R"("%v2ld %d", (long2)(1L << 40, -3), 7)", "1099511627776,-3 7"},
      {R"("%4.1v3hlf %v2lg %v2hg", (float3)(1, 2, 3), (double2)(0.1, 1e100), (half2)(0.5h, 2))",
       " 1.0, 2.0, 3.0 0.1,1e+100 0.5,2"},
      {R"("%v16hlx", (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))",
       "0,1,2,3,4,5,6,7,8,9,a,b,c,d,e,f"},
  });
}

TEST_F(Printf, WrongArgumentsLeaveTheConversionAsText) {
  expectLines({
      {R"("%d %d", 1)", "1 %d"},
      {R"("%s %f %d", 1, 2, 3)", "%s %f 3"},
      {R"("%n %y 100%", 1)", "%n %y 100%"},
  });
}

TEST_F(Printf, StringsChosenAtRunTime) {
  const Kernel say = kernel(R"(
    __attribute__((noinline)) void say(constant char* format, constant char* word) {
      printf(format, word, 3);
    }
    kernel void k(global char* text, int pick) {
      char mine[] = {'o', 'k', 0};
      say(pick ? "%s=%d " : "no", pick ? "yes" : "no");
      printf("%.5s %s[%s]", text, mine, (global char*)0);
    })");
  EXPECT_EQ(printed(say, {1}, buffer<char>({'h', 'e', 'l', 'l', 'o'}), 1), "yes=3 hello ok[]");
}

TEST_F(Printf, EachWorkItemPrintsWholeLinesInEachLaunch) {
  const Kernel count = kernel(R"(kernel void k(int base) {
    printf("item %d of launch\n", base + (int)get_global_id(0)); })");
  testing::internal::CaptureStdout();
  for (int base = 0; base < 1000; base += 100) launch(count, {100}, base);
  check(clFinish(queue));
  std::istringstream text(testing::internal::GetCapturedStdout());
  std::multiset<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.insert(line);
  ASSERT_EQ(lines.size(), 1000U);
  for (int item = 0; item < 1000; ++item) {
    EXPECT_EQ(lines.count("item " + std::to_string(item) + " of launch"), 1U);
  }
}

TEST_F(Printf, AFloodDropsWholeCallsAndTellsTheKernel) {
  // The unused vectors fill the buffer in few calls.
  const Kernel flood = kernel(R"(kernel void k(global int* results, int calls) {
    long16 x = 0;
    for (int i = 0; i < calls; ++i) atomic_inc(results - printf("ab\n", x, x, x, x));
  })");
  const auto results = zeros<int>(2);
  const std::string text = printed(flood, {256}, results, onEmulator() ? 40 : 40000);
  const std::vector<int> counts = read(results);
  EXPECT_GT(counts[0], 7000);
  EXPECT_GT(counts[1], 0);
  EXPECT_EQ(text.size(), 3U * counts[0]);
  EXPECT_EQ(std::ranges::count(text, '\n'), counts[0]);
  EXPECT_EQ(printed(flood, {1}, results, 1), "ab\n");
}

}  // namespace
}  // namespace cuttle::test

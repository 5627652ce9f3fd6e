// The emulator accepts more than NVIDIA's assembler does. These tests need its ptxas, but no GPU.

#include <gmock/gmock.h>

#include <array>
#include <set>
#include <thread>

#include "support/environment.h"
#include "tools/process.h"

namespace cuttle::test {
namespace {

// What the benchmarks' kernels lack.
constexpr const char* kRareFeatures = R"(
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
global int calls;
int depth(global int* next, int i) { return i == 0 ? 0 : depth(next, next[i]) * i + 1; }
kernel void rare(global int* x, global half* h, global double* d, local int* scratch) {
  local float large[13000];
  size_t i = get_global_id(0);
  event_t copied = async_work_group_copy(scratch, x, 64, 0);
  wait_group_events(1, &copied);
  large[x[i]] = work_group_scan_inclusive_add(d[i]) + sub_group_reduce_max(scratch[i]);
  atomic_fetch_add_explicit((global atomic_int*)x, depth(x, i), memory_order_acq_rel,
                            memory_scope_all_svm_devices);
  atomic_store((global atomic_long*)d, atomic_inc(&calls));
  h[i] = fma(h[i], h[1], sin(h[2]));
  printf("%f %v2d\n", tgamma(d[1]) + large[i], vload2(i, x));
})";

class Assembler : public ::testing::Test {
 protected:
  void SetUp() override {
    platform();  // Chooses the cache for child processes too.
    const std::string help = tool::runToEnd({"ptxas", "--help"}).output;
    constexpr std::string_view kPrefix = "'sm_";
    for (std::size_t at = 0; (at = help.find(kPrefix, at)) != std::string::npos;) {
      at += kPrefix.size();
      if (const int number = std::stoi(help.substr(at, 4)); number >= 70)
        architectures.insert(number);
    }
    if (architectures.empty()) GTEST_SKIP() << "There is no ptxas.";
  }

  const std::string cuttle = buildDirectory() / "bin/cuttle";
  std::set<int> architectures;
};

TEST_F(Assembler, TakesCodeForItsOldestAndNewestArchitectures) {
  const auto compileFor = [&](int architecture) {
    const auto compile = [&](const std::string& file) {
      const auto run = tool::runToEnd({cuttle, "compile", file, "--options=-cl-std=CL3.0", "--arch",
                                       std::to_string(architecture)},
                                      kRareFeatures);
      EXPECT_EQ(run.status, 0) << file << " for sm_" << architecture << ":\n" << run.errors;
    };
    compile("/dev/stdin");
    for (const auto& file : std::filesystem::directory_iterator(CUTTLE_BENCH_KERNELS)) {
      compile(file.path());
    }
  };
  const std::array workers{std::jthread(compileFor, *architectures.begin()),
                           std::jthread(compileFor, 90),
                           std::jthread(compileFor, *architectures.rbegin())};
}

TEST_F(Assembler, TakesCheckedCodeWithItsLines) {
  const auto emitted = tool::runToEnd({"env", "CUTTLE_CHECK=1", cuttle, "compile", "/dev/stdin",
                                       "--emulate", "--options=-cl-std=CL3.0", "--emit=ptx"},
                                      kRareFeatures);
  ASSERT_THAT(emitted.output, ::testing::HasSubstr(".loc")) << emitted.errors;
  const auto run = tool::runToEnd({"ptxas", "-lineinfo", "-arch=sm_90", "-o",
                                   scratchDirectory() / "checked.cubin", "/dev/stdin"},
                                  emitted.output);
  EXPECT_EQ(run.status, 0);
  EXPECT_EQ(run.errors, "");
}

}  // namespace
}  // namespace cuttle::test

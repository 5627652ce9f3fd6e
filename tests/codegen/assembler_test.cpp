// NVIDIA's assembler takes our PTX, for the oldest architecture that it knows, sm_90 and its
// newest.

#include <fstream>
#include <set>

#include "codegen/generated.h"
#include "tools/process.h"

namespace cuttle::test {
namespace {

// Instructions that the benchmarks do not reach, many of which depend on the architecture.
constexpr const char* kRareInstructions = R"(
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
global int total = 7;
int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

kernel void atomics(global atomic_int* i, global atomic_ulong* u, global atomic_float* f,
                    global atomic_double* d, local atomic_uint* l, global atomic_half* h,
                    global int* out) {
  int expected = *out;
  *out = atomic_compare_exchange_strong(i, &expected, 3) + atomic_fetch_min(l, 2u) +
         atomic_fetch_max_explicit(u, 9ul, memory_order_acq_rel, memory_scope_all_devices) +
         atomic_load_explicit(i, memory_order_acquire, memory_scope_work_group) +
         atomic_exchange(f, 1.0f) + atomic_fetch_add(f, 2.0f) + atomic_fetch_min(d, 2.0) +
         atomic_exchange(h, (half)1);
  atomic_store_explicit(l, 1u, memory_order_release, memory_scope_sub_group);
  atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);
}
kernel void collectives(global long* x, global float* f, global int* i) {
  *x = sub_group_scan_inclusive_add(*x) + work_group_broadcast(*x, 1) + work_group_any(*i);
  *i = sub_group_reduce_min(*i) + sub_group_ballot(*i).x + sub_group_shuffle_xor(*i, 1);
  *f = work_group_scan_exclusive_max(*f) + sub_group_non_uniform_reduce_add(*f);
}
kernel void halves(global half4* h, global half* stored, global double* d) {
  h[0] = fmin(h[0], fma(h[1], h[2], h[3])) / sqrt(h[1]) + exp2(h[2]) + tanh(fabs(h[3]));
  vstore_half_rtp(*d, 0, stored);
  *d = convert_double_rtn(convert_long_sat_rte(h[0].x)) + tgamma(*d) + fmod(*d, d[1]);
}
kernel void integers(global char16* c, global long* l, global uint* u, long n) {
  c[0] = mad_sat(c[0], c[1], c[2]) + rotate(c[1], c[3]) + c[1] / c[2];
  l[0] = mul_hi(l[0], l[1]) + ctz(l[2]) + l[3] % n + l[4] / l[5] + (long)(to_global((void*)u) != 0);
  u[0] = dot(as_uchar4(u[0]), as_uchar4(u[1])) + bit_reverse(u[2]) + fibonacci(total++);
}
kernel void pictures(read_write image2d_array_t a, read_only image1d_buffer_t b, write_only image3d_t c,
                     read_only image1d_array_t d, sampler_t s, global int4* at) {
  write_imageui(a, *at, read_imageui(a, at[1]) + read_imageui(b, at->x));
  write_imagef(c, *at, read_imagef(d, s, convert_float2(at->xy)) * get_image_array_size(a));
  printf("%s %v4hld %f\n", "at", *at, 0.5);
})";

// The tool's answer, or nothing if it is not installed.
std::string askAssembler(const char* option) { return tool::runToEnd({PTXAS, option}).output; }

class Assembler : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const std::string help = askAssembler("--help");
    std::set<std::uint32_t> known;
    for (auto at = help.find("'sm_"); at != std::string::npos; at = help.find("'sm_", at + 1)) {
      known.insert(std::stoul(help.substr(at + 4, 4)));
    }
    known.erase(known.begin(), known.lower_bound(70));
    if (known.empty()) GTEST_SKIP() << "This test needs the CUDA Toolkit's ptxas.";
    const std::string version = askAssembler("--version");
    std::size_t digits = 0;
    const std::string release = version.substr(version.find("release ") + 8);
    target.driverVersion = std::stoul(release, &digits) * 1000;
    target.driverVersion += std::stoul(release.substr(digits + 1)) * 10;
    if (GetParam() != "sm_90")
      target.architecture = GetParam() == "oldest" ? *known.begin() : *known.rbegin();
  }

  void assemble(const KernelCode& code) const {
    const tool::Finished run =
        tool::runToEnd({PTXAS, "-O1", "-arch=sm_" + std::to_string(target.architecture), "-o",
                        "/proc/self/fd/1", "/proc/self/fd/0"},
                       code.ptx);
    EXPECT_EQ(run.status, 0) << code.entry << ": " << run.errors;
  }

  // Every `stride`th kernel also as a variant, of the most far-reaching kind that it allows.
  void assembleKernels(const std::string& source, const std::string& options, unsigned stride) {
    const auto module = buildModule(source, "-cl-std=CL3.0 " + options, target);
    for (const KernelInfo& kernel : module->kernels) {
      const KernelCode generic = generateKernel(*module, kernel.name, target, {});
      assemble(generic);
      if (kernels_++ % stride != 0 || kernel.requiredLocalSize[0] != 0) continue;
      KnownLaunch launch({1024, 256, 1});
      if (generic.isReshapable) launch.reshaped({32, 4, 1}, {2, 2, 1});
      if (generic.isCoarsenable) launch.coarsened({32, 4, 1}, {2, 2, 1}, 2);
      assemble(generateKernel(*module, kernel.name, target, launch));
    }
  }

  Target target = kHopper;

 private:
  unsigned kernels_ = 0;
};

TEST_P(Assembler, TakesTheBenchmarksKernels) {
  for (const char* name : {"builtins", "features", "hashes", "images", "linear_algebra", "pictures",
                           "reductions", "simulation", "sparse", "stencils"}) {
    std::ifstream file(std::string(BENCH_KERNELS "/") + name + ".cl");
    ASSERT_TRUE(file) << name;
    assembleKernels({std::istreambuf_iterator(file), {}},
                    "-DHALF -DSUB_GROUPS -DCOLLECTIVES -DLARGE_LOCAL",
                    GetParam() == "sm_90" ? 1 : 5);
  }
}

TEST_P(Assembler, TakesRareInstructionsUnderEachOption) {
  assembleKernels(kRareInstructions, "", 1);
  assembleKernels(kRareInstructions, "-cl-fast-relaxed-math -cl-denorms-are-zero", 5);
  target.checksBounds = true;
  assembleKernels(kRareInstructions, "-cl-opt-disable", 5);
}

INSTANTIATE_TEST_SUITE_P(Architectures, Assembler, ::testing::Values("oldest", "sm_90", "newest"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace cuttle::test

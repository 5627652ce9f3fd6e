// The classes of built-in function, the optional features, and copies between buffers.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdio>

#include "harness/job.h"

namespace cuttle::bench {
namespace {

using std::size_t;

constexpr int kGroup = 256;

// For the kernels that SUM_OF makes.
template <typename T, typename Value>
auto sumOf(Value (*term)(Value), double tolerance) {
  return [=](Job& job) {
    const int n = job.size(64, 1 << 21), steps = job.size(3, 64);
    const auto in = job.random<T>(n);
    const auto out = job.output<T>(n);
    job.launch({n}, {job.size(64, kGroup)}, in, out, steps);
    const auto sum = [&](size_t i) {
      const Value stride = std::is_floating_point_v<T> ? 0.015625 : 0x9E3779B1;
      Value total = 0;
      for (int step = 0; step < steps; ++step) total += term(static_cast<T>(in[i] + step * stride));
      return total;
    };
    job.expect(out, sum, tolerance);
  };
}

auto floats(double (*term)(double), double tolerance = 1e-4) {
  return sumOf<float>(term, tolerance);
}
auto doubles(double (*term)(double)) { return sumOf<double>(term, 1e-12); }
auto words(cl_uint (*term)(cl_uint)) { return sumOf<cl_uint>(term, 0); }

double commonFunctions(double x) {
  const double t = x / 4;
  return std::clamp(x, 0.5, 1.0) + t * t * (3 - 2 * t) + std::lerp(x, 2.0, 0.25);
}

cl_uint integerFunctions(cl_uint x) {
  const cl_ulong wide = x;
  return std::popcount(x) + std::countl_zero(x) + (wide * wide >> 32) + std::rotl(x, 7) +
         std::min<cl_ulong>(wide + (1U << 31), CL_UINT_MAX) + (wide + 9) / 2;
}

cl_uint conversions(cl_uint x) {
  return std::clamp(static_cast<int>(x) >> 22, 0, 255) + std::lrint((x >> 8) * 0.25);
}

// The multiply-add chains converge on twice their input.
void arithmetic(Job& job) {
  const int n = job.size(64, 1 << 21);
  const auto in = job.random(n);
  const auto out = job.output(n);
  job.launch({n}, {job.size(64, kGroup)}, in, out, job.size(16, 1024));
  job.expect(out, [&](size_t i) { return 2 * in[i]; }, 3e-3);
}

void half2Arithmetic(Job& job) {
  job.session().requireExtension("cl_khr_fp16");
  job.setBuildOptions("-DHALF");
  arithmetic(job);
}

// For kernels that reverse each run of `run` elements, with four elements a work-item.
auto reversal(size_t run) {
  return [=](Job& job) {
    const int n = job.size(2048, 1 << 26);
    const auto in = job.random(n);
    const auto out = job.output(n);
    job.launch({n / 4}, {kGroup}, in, out);
    job.expect(out, [&](size_t i) { return in[i ^ (run - 1)]; }, 0);
  };
}

void halfLoadStore(Job& job) {
  const int n = job.size(1024, 1 << 25);
  const auto in = job.random(n);
  const auto out = job.output(n);
  job.launch({n / 4}, {kGroup}, in, job.output<cl_half>(n), out);
  job.expect(out, [&](size_t i) { return in[i]; }, 3e-4);
}

template <typename T>
void atomics(Job& job) {
  const int n = job.size(512, 1 << 24), count = job.size(64, 1 << 16), hits = n / count;
  const auto bins = job.zeros<T>(count);
  job.launch({n}, {kGroup}, bins, count - 1);
  job.expect(bins, [&](size_t) { return 3 * hits; });
}

// Sends standard output to a temporary file while it lives.
class CapturedOutput {
 public:
  CapturedOutput() {
    if (!file_) throw std::runtime_error("no temporary file for the kernel's output");
    dup2(fileno(file_.get()), STDOUT_FILENO);
  }
  CapturedOutput(const CapturedOutput&) = delete;
  CapturedOutput& operator=(const CapturedOutput&) = delete;
  ~CapturedOutput() {
    std::fflush(stdout);
    dup2(saved_, STDOUT_FILENO);
    close(saved_);
  }

  [[nodiscard]] static size_t bytes() {
    std::fflush(stdout);
    return lseek(STDOUT_FILENO, 0, SEEK_END);
  }

 private:
  std::unique_ptr<FILE, int (*)(FILE*)> file_{std::tmpfile(), std::fclose};
  int saved_ = dup(STDOUT_FILENO);
};

Trial print(Session& session) {
  return {[&session, kernel = session.kernel("builtins", "print")] {
    const size_t lines = session.size(32, 2048);
    const CapturedOutput output;
    const double seconds = secondsEach(
        session.queue(), 1, [&](int) { enqueue(session.queue(), kernel, {lines}, {32}); });
    expectEqual(CapturedOutput::bytes(),
                sumOver(lines, [](size_t i) { return (std::to_string(i) + " 0.5\n").size(); }));
    return seconds;
  }};
}

void reduction(Job& job, const std::string& feature) {
  job.setBuildOptions("-cl-std=CL3.0 -D" + feature);
  const int groups = job.size(2, 1 << 15), span = 4096;
  const auto in = job.random(groups * span);
  const auto sums = job.output(groups);
  job.launch({groups * kGroup}, {kGroup}, in, sums);
  job.expect(sums, [&](size_t group) {
    return sumOver(span, [&](size_t k) { return in[group * span + k]; });
  });
  job.setMovedBytes(in.count * sizeof(float));
}

void subGroupReduction(Job& job) {
  job.session().requireExtension("cl_khr_subgroups");
  reduction(job, "SUB_GROUPS");
}

void workGroupReduction(Job& job) {
  if (job.session().deviceInfo<cl_bool>(CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT) == 0) {
    throw Unsupported("no work-group collectives");
  }
  reduction(job, "COLLECTIVES");
}

void largeLocalMemory(Job& job) {
  constexpr size_t kWords = 200 * 256;
  if (job.session().deviceInfo<cl_ulong>(CL_DEVICE_LOCAL_MEM_SIZE) < 4 * kWords) {
    throw Unsupported("less than 200 KiB of local memory");
  }
  job.setBuildOptions("-DLARGE_LOCAL");
  const int count = job.size(1000, 1 << 25);
  const int groups = job.size(1, job.session().deviceInfo<int>(CL_DEVICE_MAX_COMPUTE_UNITS));
  const auto table = job.random<cl_uint>(kWords), keys = job.random<cl_uint>(count);
  const auto found = job.output<cl_uint>(count);
  job.launch({groups * 1024}, {1024}, table, keys, found, count);
  job.expect(found, [&](size_t i) { return table[keys[i] % kWords]; });
}

void copyBuffer(Job& job) {
  const size_t n = job.size(1024, 1 << 26);
  const auto from = job.random<cl_uint>(n);
  const auto to = job.output<cl_uint>(n);
  job.command(4 * n, [=](cl_command_queue queue) {
    CHECK_CL(clEnqueueCopyBuffer, queue, from.get(), to.get(), 0, 0, 4 * n, 0, nullptr, nullptr);
  });
  job.expect(to, [&](size_t i) { return from[i]; });
}

// The left half of each row.
void copyRectangle(Job& job) {
  const size_t side = job.size(32, 6000);
  const auto from = job.random<cl_uint>(2 * side * side);
  const auto to = job.output<cl_uint>(side * side);
  job.command(4 * to.count, [=](cl_command_queue queue) {
    const std::array<size_t, 3> origin{}, region{4 * side, side, 1};
    CHECK_CL(clEnqueueCopyBufferRect, queue, from.get(), to.get(), origin.data(), origin.data(),
             region.data(), 8 * side, 0, 4 * side, 0, 0, nullptr, nullptr);
  });
  job.expect(to, [&](size_t i) { return from[i / side * 2 * side + i % side]; });
}

auto fillBuffer(size_t patternWords) {
  return [=](Job& job) {
    const auto to = job.output<cl_uint>(job.size(1024, 1 << 26));
    job.command(4 * to.count, [=](cl_command_queue queue) {
      const std::array<cl_uint, 4> pattern{1, 2, 3, 4};
      CHECK_CL(clEnqueueFillBuffer, queue, to.get(), pattern.data(), 4 * patternWords, 0,
               4 * to.count, 0, nullptr, nullptr);
    });
    job.expect(to, [&](size_t i) { return i % patternWords + 1; });
  };
}

}  // namespace

void addBuiltinRows(Rows& rows) {
  addFeatureRows(
      rows, "builtin", "builtins",
      {{"math_trigonometric", floats([](double x) { return sin(x) + cos(2 * x) + atan(x); })},
       {"math_exponential", floats([](double x) { return exp(-x) + log(x + 1) + tanh(x); })},
       {"math_power", floats([](double x) { return pow(x + 1, x) + cbrt(x); })},
       {"math_special", floats([](double x) { return erf(x) + lgamma(x + 3); })},
       {"math_divide_and_root",
        floats([](double x) { return sqrt(x) / (x + 1) + 1 / sqrt(x + 2); })},
       {"math_rounding", floats([](double x) { return floor(8 * x) + rint(x) + fmod(x, 0.375); })},
       {"math_native", floats([](double x) { return sin(x) + exp(-x) + 1 / (x + 1); }, 1e-2)},
       {"math_double",
        doubles([](double x) { return sin(x) + exp(-x) + log(x + 1) / sqrt(x + 2); })},
       {"common_functions", floats(commonFunctions)},
       {"geometric_functions",
        floats([](double x) { return sqrt(x * x + 5) + x / hypot(x, 1) + x * x - 1; })},
       {"relational_functions",
        floats([](double x) { return (x > 0.75 ? 2 : x) + (x < 0.5 || x > 1.5 ? 1 : 0); })},
       {"integer_functions", words(integerFunctions)},
       {"conversions", words(conversions)},
       {"shuffles", words([](cl_uint x) { return x >> (x >> 30); })},
       {"vector_load_store", reversal(4)},
       {"half_load_store", halfLoadStore},
       {"async_copies", reversal(1024)},
       {"atomics_32", atomics<cl_uint>},
       {"atomics_64", atomics<cl_ulong>},
       {"copy_buffer", copyBuffer},
       {"copy_rectangle", copyRectangle},
       {"fill_buffer", fillBuffer(1)},
       {"fill_buffer_16_bytes", fillBuffer(4)},
       {"float_arithmetic", arithmetic}});
  addFeatureRows(rows, "builtin", "features",
                 {{"half2_arithmetic", half2Arithmetic},
                  {"sub_group_reduction", subGroupReduction},
                  {"work_group_reduction", workGroupReduction},
                  {"local_memory_200_kib", largeLocalMemory}});
  rows.push_back({"builtin", "printf", 0.95, print});
}

}  // namespace cuttle::bench

// Every variant gives the generic code's bits. --gtest_random_seed=N draws other kernels.

#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <climits>
#include <cmath>
#include <cstring>
#include <format>

#include "support/opencl_test.h"
#include "tuning/random_kernel.h"
#include "tuning/simulation.h"

namespace cuttle::test {
namespace {

using Bytes = std::vector<std::uint8_t>;

// One allocation holds two halves for `in` and `out`, and then the table.
constexpr std::size_t kHalfBytes = 16'384;
constexpr std::size_t kArenaBytes = 2 * kHalfBytes + kTableElements * 8;
constexpr std::size_t kWordBytes = 40 * 40 * kWordsPerItem * 4;

enum class Placement { Apart, OneBufferTwice, OverlappingSubBuffers, OddSvm, OverlappingSvm };

struct RandomLaunch {
  Placement placement;
  Range range;
  cl_int turns, a;
  cl_uint b;
  cl_long c;
  float f;
};

template <typename T>
T oneOf(std::mt19937& random, std::initializer_list<T> choices) {
  return choices.begin()[random() % choices.size()];
}

// A reference that is compiled differently might be given other groups, unless they are stated.
Range randomRange(std::mt19937& random, bool statesGroups) {
  const auto side = [&] { return oneOf<std::size_t>(random, {1, 7, 16, 31, 32, 32, 40}); };
  Range range{side(), side(), 1};
  if (range.global[1] % 8 == 0 && random() % 3 == 0) {
    range.global[1] /= 4;
    range.global[2] = 4;
  }
  if (statesGroups || random() % 2 == 0) {
    const auto& global = range.global;
    range.local = {global[0] % 8 == 0 ? 8 : global[0], global[1] % 4 == 0 ? 4U : 1U,
                   std::min<std::size_t>(global[2], 2)};
  }
  if (random() % 3 == 0) {
    range.offset = {oneOf<std::size_t>(random, {3, 64, INT_MAX - 41, INT_MAX - 3, 1UL << 32}), 1,
                    2};
  }
  return range;
}

RandomLaunch randomLaunch(std::mt19937& random, Placement placement, bool statesGroups) {
  const Range range = randomRange(random, statesGroups);
  return {placement,
          range,
          oneOf(random, {0, 1, 5, 16, 37}),
          oneOf(random, {0, 1, -1, 7, 32, INT_MIN, INT_MAX}),
          oneOf(random, {0U, 1U, 10U, 33U, UINT_MAX}),
          oneOf<cl_long>(random, {0, -1, 3, LONG_MIN, 1L << 40}),
          oneOf(random, {0.0F, -0.0F, 0.3F, 0.3F, 1.0F, 3e38F, 1e-42F, NAN, -std::nanf("77")})};
}

Bytes randomArena(std::mt19937& random, bool ofFloats) {
  Bytes bytes(kArenaBytes);
  for (std::size_t at = 0; at < kArenaBytes; at += 4) {
    const std::uint32_t word = random();
    const float real = word % 64 == 0 ? std::bit_cast<float>(word | 0x7F800001)
                                      : static_cast<float>(word) / 1e9F - 2;
    std::memcpy(&bytes[at], ofFloats ? static_cast<const void*>(&real) : &word, 4);
  }
  return bytes;
}

class Identity : public OpenClTest {
 protected:
  Memory part(cl_mem whole, std::size_t origin, std::size_t size) const {
    const cl_buffer_region region{origin, size};
    return create<Memory>(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  }

  // What the launch leaves in `out`, and then in its words and sums.
  Bytes resultOf(cl_kernel code, const RandomLaunch& call, std::size_t element,
                 const Bytes& start) const {
    const auto words = buffer(Bytes(start.end() - kWordBytes, start.end()));
    const auto sums = zeros<std::uint8_t>(4 * kSumWords);
    Bytes result = placeAndRun(code, call, element, start, words, sums);
    result.append_range(read(words));
    result.append_range(read(sums));
    return result;
  }

  Bytes placeAndRun(cl_kernel code, const RandomLaunch& call, std::size_t element,
                    const Bytes& start, cl_mem words, cl_mem sums) const {
    const auto go = [&](const auto& in, const auto& out, const auto& table, cl_long base) {
      const auto width = static_cast<cl_int>(call.range.global[0]);
      const auto height = static_cast<cl_int>(call.range.global[1] * call.range.global[2]);
      const RandomRecord record{call.a ^ 1, {3, -2}, {call.b, 5, 0, 9}};
      run(code, call.range, in, out, table, base, width, height, call.turns, call.a, call.b, call.c,
          call.f, words, sums, Local{kSpareBytes}, record);
    };
    if (call.placement >= Placement::OddSvm) {
      Bytes bytes(kArenaBytes);
      const auto allocate = [&](std::size_t from, std::size_t size) {
        auto* memory = static_cast<std::uint8_t*>(clSVMAlloc(context, CL_MEM_READ_WRITE, size, 0));
        check(clEnqueueSVMMemcpy(queue, CL_TRUE, memory, &start[from], size, 0, nullptr, nullptr));
        return std::shared_ptr<std::uint8_t>(memory, [&](void* p) { clSVMFree(context, p); });
      };
      const auto in = allocate(0, kHalfBytes), out = allocate(kHalfBytes, kHalfBytes);
      const auto table = allocate(2 * kHalfBytes, kTableElements * 8);
      const auto& source = call.placement == Placement::OddSvm ? in : out;
      go(source.get() + 3 * element, out.get() + element, table.get() + element, -2);
      check(clEnqueueSVMMemcpy(queue, CL_TRUE, bytes.data(), out.get(), kHalfBytes, 0, nullptr,
                               nullptr));
      return bytes;
    }
    const auto arena = buffer(start);
    const Memory out = part(arena, kHalfBytes, kHalfBytes);
    const Memory table = part(arena, 2 * kHalfBytes, kTableElements * 8);
    if (call.placement == Placement::Apart) {
      go(part(arena, 0, kHalfBytes), out, table, 0);
    } else if (call.placement == Placement::OneBufferTwice) {
      go(out, out, table, 0);
    } else {
      go(part(arena, 0, 2 * kHalfBytes), out, table, kHalfBytes / element);
    }
    return read(arena);
  }

  // What `work` returns for a kernel built under a value of CUTTLE_SPECIALIZE.
  template <typename Work>
  auto under(const std::string& mode, const std::string& text, const std::string& options,
             const Work& work) const {
    const ScopedSetting chosen("CUTTLE_SPECIALIZE", mode);
    const ScopedSetting logged("CUTTLE_LOG_TUNING", "1");
    const Kernel code = kernel(text, options);
    ::testing::internal::CaptureStderr();
    const std::shared_ptr<void> checkLog(nullptr, [&](void*) {
      const std::string log = ::testing::internal::GetCapturedStderr();
      EXPECT_THAT(log, ::testing::Not(::testing::HasSubstr("cannot be built"))) << text;
      EXPECT_EQ(log.contains("is built"), mode != "0") << log;
    });
    return work(code);
  }
};

class RandomIdentity : public Identity, public ::testing::WithParamInterface<unsigned> {};

TEST_P(RandomIdentity, VariantsMatchTheGenericCode) {
  std::mt19937 random(GetParam() + 1000 * GTEST_FLAG_GET(random_seed));
  const RandomKernel made = randomKernel(random);
  const bool hasReference = !made.isFloat && GetParam() % 2 == 0;
  const std::string options =
      hasReference ? "-DEXACT -cl-fp32-correctly-rounded-divide-sqrt"
                   : oneOf(random, {"", "", "-cl-fast-relaxed-math", "-cl-denorms-are-zero"});
  const Bytes start = randomArena(random, made.isFloat);
  std::vector<RandomLaunch> calls;
  for (const unsigned kind : {0U, 1 + GetParam() % 4, 0U, 0U}) {
    calls.push_back(randomLaunch(random, static_cast<Placement>(kind), hasReference));
  }
  calls[0].range.offset = {};
  const auto results = [&](cl_kernel code) {
    std::vector<Bytes> all(calls.size());
    std::ranges::transform(calls, all.begin(), [&](const RandomLaunch& call) {
      return resultOf(code, call, made.elementBytes, start);
    });
    return all;
  };

  const auto expected = under("0", made.source, options, results);
  const std::string forced =
      made.cooperates
          ? oneOf(random,
                  {"groups3/1x1x1", "groups1/4x2x1", "groups2/8x1x1/8", "groups1/1x4x1", "facts/8"})
          : oneOf(random, {"facts", "facts/8", "32x4x1/4x1x1", "8x8x1/2x2x1/32", "2x16x1/1x4x1",
                           "64x1x1/8x1x1", "16x2x2/4x2x1", "32x1x1/1x1x1/64+registers+prefetch"});
  std::vector<std::pair<std::string, std::string>> rivals{{"always", ""}, {"always:" + forced, ""}};
  if (hasReference) rivals.emplace_back("0", " -DSPELLED_OUT -cl-opt-disable");
  for (const auto& [mode, moreOptions] : rivals) {
    const auto got = under(mode, made.source, options + moreOptions, results);
    for (std::size_t index = 0; index < calls.size(); ++index) {
      const RandomLaunch& call = calls[index];
      const auto differs = std::ranges::mismatch(got[index], expected[index]).in1;
      ASSERT_TRUE(differs == got[index].end())
          << mode << " " << options << ", launch " << index << ", byte "
          << differs - got[index].begin() << ", range "
          << ::testing::PrintToString(call.range.global) << ", turns " << call.turns << ", a "
          << call.a << ", b " << call.b << ", c " << call.c << ", f " << call.f << "\n"
          << made.source;
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomIdentity, ::testing::Range(0U, 24U));

TEST_F(Identity, AScalarChangesAfterAThousandLaunches) {
  const std::string text = R"(
    kernel void k(global uint* x, uint divisor) {
      x[get_global_id(0)] += (1000 + get_global_id(0)) / divisor;
    })";
  const auto work = [&](cl_kernel code) {
    const auto sums = zeros<cl_uint>(8);
    for (cl_uint step = 0; step < 1010; ++step) launch(code, {8}, sums, step < 1000 ? 7 : step);
    return read(sums);
  };
  const auto expected = under("0", text, "", work);
  EXPECT_EQ(expected[0], 142 * 1000 + 1);
  EXPECT_EQ(under("always", text, "", work), expected);
}

TEST_F(Identity, SumsThatOverflowWrapAround) {
  const std::string text = R"(
    kernel void k(global int* x, int turns) {
      char place = 0;
      short phase = 0;
      int mixed = 0, plain = 0;
      for (int turn = 0; turn < turns; turn++) {
        place += 100, phase += 25600, mixed += 0x64000000L, plain += 0x64000000;
        x[0] += place < 0, x[1] += phase < 0, x[2] += mixed < 0, x[3] += plain < 0;
      }
      for (short rising = 1; rising > 0 && x[4] < 100; rising += 1000) x[4]++;
    })";
  const auto work = [&](cl_kernel code) {
    const auto out = zeros<cl_int>(5);
    run(code, {1}, out, 64);
    return read(out);
  };
  for (const char* mode : {"0", "always"}) {
    EXPECT_THAT(under(mode, text, "", work), ::testing::ElementsAre(32, 32, 32, 32, 33)) << mode;
  }
}

// Each case is computed with n = 2, which only the variants know.
TEST_F(Identity, NansDoNotDependOnWhatIsFolded) {
  const std::string text = R"(
    #pragma OPENCL EXTENSION cl_khr_fp16 : enable
    kernel void k(global uint* out, global const uint* in, int n) {
      float x = as_float(in[n]), one = n - 1, zero = n - 2;
      float own[2] = {x * one, 0};
      float4 lanes = (float4)x * (float4)(one, 2, -one, 3);
      out[0] = as_uint(x * one);
      out[1] = as_uint(x * -one);
      out[2] = as_uint(x - zero);
      out[3] = as_uint(fma(x, one, -zero));
      out[4] = as_uint(zero * INFINITY);
      out[5] = as_uint(fmax(x, as_float(in[2])));
      out[6] = as_uint(fmin(x, zero * INFINITY));
      out[7] = as_uint((float)((double)x * (n - 1)));
      out[8] = as_uint(own[n & 1]);
      out[9] = as_uint(lanes.x) & as_uint(lanes.z);
      out[10] = as_uint((half2)as_half2(in[n]).y * (half)one);
      out[11] = as_uint(copysign(1, x * one));
      out[12] = as_uint(n == 2 ? x : x * one);
      out[13] = as_uint(copysign(x, one));
      out[14] = as_uint(-(n == 2 ? -x : 0));
      ((global float*)out)[15] = as_float(in[n] ^ 0x80000000);
      out[16] = as_uint(x > one ? one : x);
      out[17] = as_uint(fmin(as_float(in[n] & 0x3F800000), as_float(0x7F800000 + n)));
    })";
  constexpr cl_uint kGiven = 0xFFF12345;
  constexpr cl_uint kPositive = 0x7FF12345;
  std::vector<cl_uint> expected(10, 0x7FFFFFFF);
  expected.insert(expected.end(), {0x7FFF7FFF, 0x3F800000, kGiven, kPositive, kGiven, kPositive,
                                   kGiven, 0x3F800000});
  const auto work = [&](cl_kernel code) {
    const auto out = zeros<cl_uint>(expected.size());
    run(code, {1}, out, buffer(std::vector(3, kGiven)), 2);
    return read(out);
  };
  for (const char* options : {"", "-cl-opt-disable"}) {
    for (const char* mode : {"0", "always"}) {
      EXPECT_EQ(under(mode, text, options, work), expected) << mode << " " << options;
    }
  }
}

TEST_F(Identity, ANanKeepsItsPayloadWhenItsSignChanges) {
  const auto expectExact = [&]<typename Bits>(const std::string& scalar, Bits given) {
    constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
    const Bits positive = given & ~kSign;
    for (const std::size_t lanes : {1, 2, 4}) {
      const std::string text = std::format(R"(
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global {0}{1}* x, int n) {{
          {0}{1} given = x[n], one = ({0})(n - 1);
          x[0] = copysign(given, one);
          x[1] = copysign(given, -one);
          x[2] = fabs(given);
          x[3] = -given;
        }})",
                                           scalar, lanes > 1 ? std::to_string(lanes) : "");
      std::vector<Bits> expected(4 * lanes, positive);
      std::fill_n(&expected[lanes], lanes, given);
      const auto work = [&](cl_kernel code) {
        const auto bits = buffer(std::vector(expected.size(), given));
        run(code, {1}, bits, 2);
        return read(bits);
      };
      for (const char* options : {"", "-cl-opt-disable"}) {
        for (const char* mode : {"0", "always"}) {
          EXPECT_EQ(under(mode, text, options, work), expected) << mode << " " << options << text;
        }
      }
    }
  };
  expectExact("half", cl_ushort{0xFF45});
  expectExact("float", cl_uint{0xFFF12345});
}

TEST_F(Identity, ADroppedProductKeepsADenormal) {
  const std::string text = R"(
    kernel void k(global float* x, int n) {
      x[n] *= n - 1;
      x[1] = copysign(x[1], 1.0f - n);
    })";
  const auto work = [&](cl_kernel code) {
    const auto bits = buffer(std::vector<cl_uint>(3, 5));
    run(code, {1}, bits, 2);
    return read(bits);
  };
  for (const char* mode : {"0", "always"}) {
    EXPECT_THAT(under(mode, text, "-cl-denorms-are-zero", work),
                ::testing::ElementsAre(5, 0x80000005, 5))
        << mode;
  }
}

TEST_F(Identity, OneUnevenLoopFollowsAnother) {
  const std::string text = R"(
    kernel void k(global uint* x, int turns) {
      uint i = get_global_id(0), n = i;
      for (int k = i % 5; k < turns; k++) n = n * 31 + k;
      for (int k = i % 3; k < turns; k++) n = n * 37 + k;
      x[i] = n;
    })";
  const auto work = [&](cl_kernel code) {
    const auto out = zeros<cl_uint>(64);
    run(code, {64}, out, 16);
    return read(out);
  };
  EXPECT_EQ(under("always:16x1x1/4x1x1", text, "", work), under("0", text, "", work));
}

TEST_F(Identity, AReductionEndsWithinOneWarp) {
  const std::string text = R"(
    kernel void k(global int* sums) {
      volatile local int v[128];
      int lane = get_local_id(0);
      v[lane] = get_global_id(0);
      barrier(CLK_LOCAL_MEM_FENCE);
      if (lane < 64) v[lane] += v[lane + 64];
      barrier(CLK_LOCAL_MEM_FENCE);
      if (lane < 32) for (int s = 32; s > 0; s /= 2) v[lane] += v[lane + s];
      if (lane == 0) sums[get_group_id(0)] = v[0];
    })";
  const auto sums = under("always:groups2/4x1x1", text, "", [&](cl_kernel code) {
    const auto out = zeros<int>(4);
    run(code, Range({384}, {128}), out);
    return read(out);
  });
  EXPECT_EQ(sums, (std::vector{8128, 8128 + 128 * 128, 8128 + 256 * 128, 0}));
}

TEST_F(Identity, IndicesPassTwoToTheThirtyFirst) {
  SKIP_WITHOUT_GPU();
  const std::size_t count = (1UZ << 31) + 4096;
  const auto bytes = create<Memory>(clCreateBuffer, context, CL_MEM_READ_WRITE, count, nullptr);
  const auto last = under("always", R"(
    kernel void k(global uchar* x, uint stride) { x[get_global_id(0) * stride + 1] = 77; })",
                          "", [&](cl_kernel code) {
                            run(code, {count / 1024}, bytes, 1024U);
                            std::uint8_t byte = 0;
                            check(clEnqueueReadBuffer(queue, bytes, CL_TRUE, count - 1023, 1, &byte,
                                                      0, nullptr, nullptr));
                            return byte;
                          });
  EXPECT_EQ(last, 77);
}

}  // namespace
}  // namespace cuttle::test

// Loading: what is accepted, what is refused, and that no text crashes it.

#include <gmock/gmock.h>

#include <random>

#include "machine.h"

namespace cuttle::ptx {
namespace {

using testing::HasSubstr;

std::string refusalOf(const std::string& text) {
  try {
    const Module module(text);
  } catch (const ParseError& error) {
    return error.what();
  }
  return "";
}

constexpr const char* kSample = R"(// A comment
.version 8.6
.target sm_90a, debug
.address_size 64
.file 1 "a \"name\".cl", 0, 0
.extern .func unused(.param .b64 a);
.visible .global .align 8 .b8 data[12] = {1, 2, 3};
.const .u64 pointer = generic(data)+4;
.shared .align 4 .b8 unreached[64];
.extern .shared .align 128 .b8 dynamic[];
.weak .func (.param .b32 r) helper(.param .align 16 .b8 p[16]) {
  .shared .align 4 .b8 tile[20]; .reg .b32 %r<5>; .reg .b64 %rd<2>;
  ld.param.v4.b32 {%r1, %r2, %r3, _}, [p]; atom.shared.add.u32 %r4, [tile+4], %r1;
  alloca.u64 %rd1, 16, 8; st.param.b32 [r], %r4; ret;
}
.visible .entry first(.param .u8 a, .param .u64 .ptr .global .align 1 b, .param .align 16 .b8 c[20])
.maxntid 128, 2 .minnctapersm 1 {
  .local .align 8 .b8 depot[24]; /* another */
  .reg .pred %p<3>; .reg .b16 %rs<3>; .reg .b32 %r<9>; .reg .b64 %rd<4>;
  .loc 1 2 3, function_name $L__info, inlined_at 1 5 6
  ld.param.u64 %rd1, [b]; mov.u64 %rd2, dynamic; mov.u32 %r1, %tid.x;
$L__loop:
  .pragma "nounroll";
  { .reg.b32 t; again: shf.l.wrap.b32 t, %r1, %r1, (32 - 5); @!%p1 bra $L__end; @%p2 bra again; }
  { .param .align 16 .b8 q[16]; .param .b32 s; call.uni (s), helper, (q); }
  fma.rn.ftz.sat.f16x2 %r2, %r1, %r1, %r1; cvt.rzi.s16.f64 %rs1, 0d3FF0000000000000;
  vadd4.u32.u32.u32.sat %r3.b31, %r1.b7654, %r2, %r2; mov.b32 {%rs1, %rs2}, %r3;
  tex.a2d.v4.u32.f32 {%r4, %r5, %r6, %r7}, [%rd1, {%r1, %r2, %r3, %r3}];
  sust.b.1d.v2.b16.zero [%rd1, {%r1}], {%rs1, %rs2}; bar.red.and.pred %p2, 1, 64, !%p1;
  shfl.sync.up.b32 %r8|%p1, %r1, 1, 0, -1; setp.ltu.or.f32 %p1|%p2, %r1, 1.5e-3, %p2;
$L__table: .branchtargets $L__loop, $L__end;
  brx.idx %r8, $L__table;
$L__end: griddepcontrol.wait; ret;
}
.section .debug_str { $L__info: .b8 102, 0 }
)";

TEST(Parser, DescribesKernelsAndVariables) {
  const Module module(kSample);
  EXPECT_EQ(module.version(), 86);
  EXPECT_EQ(module.architecture(), 90);
  EXPECT_EQ(module.entry("helper"), nullptr);
  const Entry& entry = *module.entry("first");
  EXPECT_EQ(entry.parameters.at(1).offset, 8);
  EXPECT_EQ(entry.parameterBytes, 36);
  EXPECT_EQ(entry.staticSharedBytes, 128);
  EXPECT_GE(entry.frameBytes, 24 + 20 + 20);
  EXPECT_EQ(entry.maxThreads, (Extent{128, 2, 1}));
  ASSERT_EQ(module.variable("data").size(), 12);
  EXPECT_EQ(module.variable("data")[2], std::byte{3});
}

TEST(Parser, SaysWhatItRefuses) {
  const auto refusal = [](const char* body) { return refusalOf(moduleWith(body)); };
  EXPECT_EQ(refusal("frob.b32 %r0;"), "PTX line 11: The instruction 'frob.b32' is unknown.");
  EXPECT_THAT(refusal("add.odd.u32 %r0, 1, 2;"), HasSubstr("'add.odd.u32' is unknown"));
  EXPECT_THAT(refusal("popc.b16 %r0, 1;"), HasSubstr("'popc.b16' is unknown"));
  EXPECT_THAT(refusal("shfl.idx.b32 %r0, %t, 0, 31;"), HasSubstr("needs .sync"));
  EXPECT_THAT(refusal("vote.ballot.b32 %r0, %p0;"), HasSubstr("needs .sync"));
  EXPECT_THAT(refusal("add.u32 %r0, %d0, 1;"), HasSubstr("'%d0', which has 64 bits"));
  EXPECT_THAT(refusal("add.u32 %r8, 1, 1;"), HasSubstr("'%r8', which is not declared"));
  EXPECT_THAT(refusal("add.u32 %r0, 1;"), HasSubstr("too few operands"));
  EXPECT_THAT(refusal("add.u32 %r0, 1, 2, 3;"), HasSubstr("too many operands"));
  EXPECT_THAT(refusal("{ inner: } bra inner;"), HasSubstr("'inner' is not defined"));
  EXPECT_THAT(refusal(".shared .b8 x[50000]; mov.u32 %r0, x;"), HasSubstr("shared memory"));
  EXPECT_THAT(refusalOf(moduleWith("call absent;", ".extern .func absent();")),
              HasSubstr("'absent', which is not defined"));
}

TEST(Parser, RefusesTextPastItsLimits) {
  const std::string many(100000, '{');
  EXPECT_THAT(refusalOf(moduleWith(many)), HasSubstr("too deeply"));
  EXPECT_THAT(refusalOf(moduleWith("mov.b32 %r0, " + many)), HasSubstr("not expected"));
  EXPECT_THAT(refusalOf(moduleWith("mov.b32 %r0, " + std::string(100000, '('))),
              HasSubstr("too deeply"));
  EXPECT_THAT(refusalOf(moduleWith("", ".global .b64 x[99999999][99999999];")),
              HasSubstr("too large"));
}

TEST(Parser, SurvivesMutations) {
  const std::string sample = kSample;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): failures must repeat.
  const auto below = [&](std::size_t limit) { return random() % limit; };
  int refused = 0;
  constexpr int kRounds = 5000;
  for (int round = 0; round < kRounds; ++round) {
    std::string text = sample;
    for (std::size_t edits = 1 + below(2); edits > 0; --edits) {
      const std::size_t at = below(text.size());
      switch (below(4)) {
        case 0: text[at] = static_cast<char>(random()); break;
        case 1: text[at] = sample[below(sample.size())]; break;
        case 2: text.erase(at, below(12)); break;
        default: text.replace(at, below(4), sample, below(sample.size()), below(12));
      }
    }
    refused += refusalOf(text).empty() ? 0 : 1;
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, kRounds);
}

}  // namespace
}  // namespace cuttle::ptx

// What each instruction computes, above all in its corner cases.

#include <gtest/gtest.h>

#include <format>
#include <initializer_list>

#include "machine.h"

namespace cuttle::ptx {
namespace {

// The last instruction writes %p1, %h1, %r1 or %d1.
struct Example {
  std::string code;
  std::uint64_t expected;
};

void expectResults(std::initializer_list<Example> examples) {
  for (const auto& [code, expected] : examples) {
    std::string store = "st.b64 [%memory], %d1;";
    switch (code[code.find('%', code.rfind(';') + 1) + 1]) {
      case 'p': store = "selp.b32 %r1, 1, 0, %p1; st.b32 [%memory], %r1;"; break;
      case 'h': store = "st.b16 [%memory], %h1;"; break;
      case 'r': store = "st.b32 [%memory], %r1;"; break;
      default: break;
    }
    Machine machine;
    machine.memory.resize(2);
    machine.run(std::format("{}; {}", code, store));
    const std::uint64_t actual = std::uint64_t{machine.memory[1]} << 32 | machine.memory[0];
    EXPECT_EQ(std::format("{:#x}", actual), std::format("{:#x}", expected)) << code;
  }
}

constexpr std::uint64_t kOnes = ~std::uint64_t{0};

TEST(Instruction, IntegerArithmetic) {
  expectResults({{"add.s16 %h1, 32767, 1", 0x8000},
                 {"add.sat.s32 %r1, 0x7fffffff, 1", 0x7fffffff},
                 {"sub.sat.s32 %r1, 0x80000000, 1", 0x80000000},
                 {"add.u16x2 %r1, 0x0001ffff, 0x00010001", 0x00020000},
                 {"mul.lo.u16 %h1, 0xffff, 0xffff", 1},
                 {"mul.hi.s32 %r1, -2, 3", 0xffffffff},
                 {"mul.hi.u64 %d1, -1, -1", kOnes - 1},
                 {"mul.wide.s32 %d1, -2, 3", kOnes - 5},
                 {"mad.wide.u16 %r1, 0xffff, 0xffff, 1", 0xfffe0002},
                 {"mad.hi.sat.s32 %r1, 0x7fffffff, 0x7fffffff, 0x7fffffff", 0x7fffffff},
                 {"mul24.lo.s32 %r1, 0x00ffffff, 2", 0xfffffffe},
                 {"mad24.hi.u32 %r1, 0xff800000, 0x10, 1", 0x801},
                 {"div.s32 %r1, -7, 2", 0xfffffffd},
                 {"div.s32 %r1, 0x80000000, -1", 0x80000000},
                 {"div.u32 %r1, 7, 0", 0xffffffff},
                 {"rem.s64 %d1, -7, 2", kOnes},
                 {"rem.s32 %r1, 0x80000000, -1", 0},
                 {"abs.s16 %h1, -5", 5},
                 {"neg.s64 %d1, 1", kOnes},
                 {"min.s16 %h1, -1, 1", 0xffff},
                 {"max.u32 %r1, -1, 1", 0xffffffff},
                 {"max.relu.s16x2 %r1, 0xfffe0002, 0xffff0001", 2},
                 {"sad.s32 %r1, -3, 4, 10", 17},
                 {"add.s32 %r1, (32 - 5) * 2, 1 << 4", 70}});
}

TEST(Instruction, CarryFlag) {
  expectResults({{"add.cc.u32 %r2, -1, 1; addc.u32 %r1, 5, 0", 6},
                 {"add.cc.u64 %d2, -1, 1; addc.cc.u64 %d2, -1, 0; addc.u64 %d1, 0, 0", 1},
                 {"sub.cc.u32 %r2, 0, 1; subc.u32 %r1, 5, 0", 4},
                 {"sub.cc.u32 %r2, 1, 1; subc.u32 %r1, 5, 0", 5},
                 {"mad.lo.cc.u32 %r2, -1, -1, -1; madc.hi.u32 %r1, -1, -1, 0", 0xffffffff}});
}

TEST(Instruction, Bits) {
  expectResults({{"shl.b32 %r1, 1, 32", 0},
                 {"shr.s32 %r1, -8, 100", 0xffffffff},
                 {"shr.u16 %h1, 0x8000, 15", 1},
                 {"shr.s16 %h1, 0x8000, 4", 0xf800},
                 {"shl.b64 %d1, 1, 63", 0x8000000000000000},
                 {"shf.l.wrap.b32 %r1, 0x12345678, 0x9abcdef0, 40", 0xbcdef012},
                 {"shf.r.clamp.b32 %r1, 0x12345678, 0x9abcdef0, 40", 0x9abcdef0},
                 {"lop3.b32 %r1, 0xf0, 0xcc, 0xaa, 0x96", 0x96},
                 {"lop3.b32 %r1, 0xf0, 0xcc, 0xaa, 0xca", 0xca},
                 {"prmt.b32 %r1, 0x33221180, 0x77665544, 0x8740", 0xff774480},
                 {"prmt.b32.f4e %r1, 0x33221100, 0x77665544, 1", 0x44332211},
                 {"bfe.s32 %r1, 0x00000f00, 8, 4", 0xffffffff},
                 {"bfe.s32 %r1, 0x80000000, 40, 4", 0xffffffff},
                 {"bfe.u64 %d1, -1, 60, 10", 15},
                 {"bfi.b32 %r1, 0xff, 0x12345678, 28, 8", 0xf2345678},
                 {"bfind.s32 %r1, -2", 0},
                 {"bfind.shiftamt.u32 %r1, 0x10000", 15},
                 {"brev.b32 %r1, 6", 0x60000000},
                 {"clz.b64 %r1, 0", 64},
                 {"popc.b64 %r1, -1", 64},
                 {"fns.b32 %r1, 0xaaaaaaaa, 3, 2", 5},
                 {"bmsk.clamp.b32 %r1, 4, 40", 0xfffffff0},
                 {"szext.wrap.s32 %r1, 0x80, 8", 0xffffff80},
                 {"not.b16 %h1, 1", 0xfffe},
                 {"mov.pred %p2, -1; xor.pred %p1, %p2, 0", 1}});
}

TEST(Instruction, Video) {
  expectResults({{"dp4a.s32.u32 %r1, 0xff010203, 0xff010101, 1000", 751},
                 {"dp2a.hi.u32.s32 %r1, 0x00020003, 0xff020000, 0", 4},
                 {"mov.b32 %r2, 0x80ff; vadd.s32.s32.u32 %r1, %r2.b1, %r2.b0", 127},
                 {"vshl.u32.u32.u32.wrap.add %r1, 3, 33, 1", 7},
                 {"vsub.u32.u32.u32.sat %r1, 1, 2", 0},
                 {"vmad.u32.u32.u32.po.shr7 %r1, 16, 16, 127", 3},
                 {"vabsdiff4.u32.u32.u32.add %r1, 0x01020304, 0x04030201, 100", 108},
                 {"vadd2.s32.s32.s32.sat %r1, 0x7fff0001, 0x00010001, 0", 0x7fff0002},
                 {"vset4.u32.u32.lt %r1, 0x01020304, 0x04030201, 0", 0x01010000}});
}

TEST(Instruction, FloatingPoint) {
  expectResults({{"add.rp.f32 %r1, 1.0, 1e-30", 0x3f800001},
                 {"add.rp.f32 %r2, 1.0, 1e-30; add.f32 %r1, 1.0, 1e-30", 0x3f800000},
                 {"sub.rm.f32 %r1, 1.0, 1.0", 0x80000000},
                 {"fma.rz.f64 %d1, 1.0, 1.0, -1e-300", 0x3fefffffffffffff},
                 {"mul.rz.f32 %r1, 1e38, 1e38", 0x7f7fffff},
                 {"mul.f32 %r1, 0f7f800000, 0.0", 0x7fffffff},
                 {"add.ftz.f32 %r1, 0f80000001, 0f80000001", 0x80000000},
                 {"add.f32 %r1, 0f00000001, 0f00000001", 2},
                 {"add.sat.f32 %r1, 0f7fc00000, 1.0", 0},
                 {"div.rn.f32 %r1, 1.0, 3.0", 0x3eaaaaab},
                 {"div.approx.f32 %r1, 1e38, 1e38", 0},
                 {"sqrt.rp.f32 %r1, 2.0", 0x3fb504f4},
                 {"rcp.approx.ftz.f64 %d1, 3.0", 0x3fd5555500000000},
                 {"ex2.approx.f32 %r1, 3.0", 0x41000000},
                 {"min.f32 %r1, 0.0, -0.0", 0x80000000},
                 {"max.f32 %r1, 0f7fc00000, -1.0", 0xbf800000},
                 {"max.NaN.f32 %r1, 0f7fc00000, -1.0", 0x7fffffff},
                 {"min.f32 %r1, 3.0, 2.0, 1.0", 0x3f800000},
                 {"copysign.f32 %r1, -1.0, 2.0", 0xc0000000},
                 {"mov.b64 %d2, 0x3f80000040000000; add.f32x2 %d1, %d2, %d2", 0x4000000040800000}});
}

TEST(Instruction, HalfPrecision) {
  expectResults({{"add.f16 %h1, 0x3c00, 0x1000", 0x3c00},
                 {"add.f16 %h1, 0x3c01, 0x1000", 0x3c02},
                 {"mul.f16x2 %r1, 0x7bff0001, 0x40004000", 0x7c000002},
                 {"fma.rn.f16 %h1, 0x3c01, 0x3c01, 0xbc02", 0x0010},
                 {"fma.rn.f32.f16 %r1, 0x4000, 0x4200, 1.0", 0x40e00000},
                 {"add.ftz.f16 %h1, 0x0001, 0x0400", 0x0400},
                 {"fma.rn.bf16 %h1, 0x4000, 0x4000, 0x3f80", 0x40a0},
                 {"setp.lt.f16x2 %p2|%p3, 0x3c004000, 0x40003c00; and.pred %p1, !%p2, %p3", 1},
                 {"cvt.rn.f16.f32 %h1, 65519.0", 0x7bff},
                 {"cvt.rn.f16.f32 %h1, 65520.0", 0x7c00},
                 {"cvt.rz.f16.f64 %h1, -1e300", 0xfbff},
                 {"cvt.rm.f16.f32 %h1, -1e-30", 0x8001},
                 {"cvt.rp.f16.f32 %h1, -1e-30", 0x8000},
                 {"cvt.rz.f16.f32 %h1, 0f7f800000", 0x7c00},
                 {"cvt.rn.f16x2.f32 %r1, 1.0, 2.0", 0x3c004000},
                 {"cvt.f32.f16 %r1, 0x0001", 0x33800000},
                 {"cvt.rp.f16.s32 %h1, 2049", 0x6801}});
}

TEST(Instruction, Conversions) {
  expectResults({{"cvt.s64.s8 %d1, 0x80", kOnes - 127},
                 {"cvt.u64.s32 %d1, -1", kOnes},
                 {"mov.b64 %d2, 0x1ffff8000; cvt.s64.s16 %d1, %d2", kOnes - 0x7fff},
                 {"cvt.u8.u32 %r1, 0x1ff", 0xff},
                 {"cvt.sat.s8.s32 %r1, -200", 0xffffff80},
                 {"cvt.sat.u32.s64 %r1, -1", 0},
                 {"cvt.sat.s32.u32 %r1, -1", 0x7fffffff},
                 {"cvt.rzi.s32.f32 %r1, 1e20", 0x7fffffff},
                 {"cvt.rzi.u32.f32 %r1, -1.0", 0},
                 {"cvt.rzi.s32.f32 %r1, 0f7fc00000", 0},
                 {"cvt.rzi.s32.f64 %r1, 0d7ff8000000000000", 0x80000000},
                 {"cvt.rzi.u64.f32 %d1, 0f7fc00000", 0x8000000000000000},
                 {"cvt.rni.s16.f32 %h1, 2.5", 2},
                 {"cvt.rmi.f32.f32 %r1, -0.5", 0xbf800000},
                 {"cvt.rz.f32.u64 %r1, -1", 0x5f7fffff},
                 {"cvt.rm.f64.u64 %d1, 0", 0},
                 {"cvt.rp.f32.u32 %r1, 0x1000001", 0x4b800001},
                 {"cvt.rm.f32.f64 %r1, 0.1", 0x3dcccccc},
                 {"cvt.sat.f32.f32 %r1, 7.0", 0x3f800000}});
}

TEST(Instruction, ComparisonsAndMoves) {
  expectResults(
      {{"setp.lt.s16 %p1, -1, 0", 1},
       {"setp.hi.u64 %p1, -1, 0", 1},
       {"setp.ne.f32 %p1, 0f7fc00000, 1.0", 0},
       {"setp.geu.f64 %p1, 0d7ff8000000000000, 1.0", 1},
       {"setp.eq.u32 %p2|%p3, 1, 2; setp.le.and.s32 %p1, 1, 1, %p3", 1},
       {"set.gt.f32.s32 %r1, 2, 1", 0x3f800000},
       {"slct.b32.f32 %r1, 1, 2, -0.0", 1},
       {"testp.subnormal.f32 %p1, 0f00000001", 1},
       {"mov.b16 %h2, -1; mov.b16 %h3, 2; mov.b64 %d1, {%h2, %h3, %h3, %h2}", 0xffff00020002ffff},
       {"{ .reg .b32 low; mov.b64 {low, %r2}, 0x500000007; sub.u32 %r3, low, %r2; }; mov.b32 %r1, "
        "%r3",
        2},
       {".reg .v2 .b32 v; mov.b32 v.x, 1; mov.b32 v.y, 2; mov.b64 %d1, v", 0x200000001},
       {"mov.u32 %r1, %lanemask_gt", 0xfffffffe}});
}

TEST(Instruction, Atomics) {
  const auto after = [](const std::string& start, const std::string& atomic) {
    return std::format("st.b32 [%memory], {}; {}; ld.b32 %r1, [%memory]", start, atomic);
  };
  expectResults({{after("5", "red.relaxed.gpu.global.min.s32 [%memory], -1"), 0xffffffff},
                 {after("5", "atom.inc.u32 %r2, [%memory], 5"), 0},
                 {after("0", "atom.dec.u32 %r2, [%memory], 9"), 9},
                 {after("5", "atom.acq_rel.sys.cas.b32 %r2, [%memory], 4, 7"), 5},
                 {after("0x50005", "atom.cas.b16 %h2, [%memory+2], 5, 7"), 0x70005},
                 {after("1", "atom.global.add.f32 %r2, [%memory], 0f00000001"), 0},
                 {after("0x3c003c00", "red.add.noftz.f16x2 [%memory], 0x3c004000"), 0x40004200}});
}

}  // namespace
}  // namespace cuttle::ptx

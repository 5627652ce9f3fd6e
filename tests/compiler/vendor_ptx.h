#pragma once

namespace cuttle::test {

// In the manner of NVIDIA's OpenCL compiler. Each work-item of k stores, at its global id less the
// offset, which is 100:  pair.y + table[1] + 1000 * group count + 10 * group id + work_dim.
inline constexpr const char* kVendorPtx = R"(// A comment with .entry in it
.version 7.0
.target sm_70, texmode_independent
.address_size 64

.const .align 4 .b8 zero[4] = {0, 0, 0, 0};

.entry other(.param .u8 other_param_0) .reqntid 8, 2 { ret; }

.entry k(
  .param .u8 k_param_0,
  .param .u64 .ptr .global .align 4 k_param_1,
  .param .u64 .ptr .shared .align 4 k_param_2,
  .param .align 8 .b8 k_param_3[8],
  .param .u64 .ptr .const .align 4 k_param_4
)
{
  .reg .b32 %r<16>;
  .reg .b64 %rd<8>;
  ld.param.u64 %rd1, [k_param_1];
  ld.param.u64 %rd2, [k_param_2];
  ld.param.u32 %r1, [k_param_3+4];
  ld.param.u64 %rd3, [k_param_4];
  ld.const.u32 %r2, [%rd3+4];
  ld.const.u32 %r3, [zero];
  add.s32 %r1, %r1, %r2;
  add.s32 %r1, %r1, %r3;
  mov.u32 %r4, %tid.x;
  mul.wide.u32 %rd4, %r4, 4;
  add.s64 %rd2, %rd2, %rd4;
  st.volatile.shared.u32 [%rd2], %r1;
  ld.volatile.shared.u32 %r1, [%rd2];
  mov.b32 %r5, %envreg6;
  mad.lo.s32 %r1, %r5, 1000, %r1;
  mov.b32 %r6, %envreg0;
  mov.u32 %r7, %ctaid.x;
  add.s32 %r6, %r6, %r7;
  mad.lo.s32 %r1, %r6, 10, %r1;
  mov.b32 %r8, %envreg9;
  add.s32 %r1, %r1, %r8;
  mov.b32 %r9, %envreg3;
  mov.u32 %r10, %ntid.x;
  mad.lo.s32 %r9, %r7, %r10, %r9;
  add.s32 %r9, %r9, %r4;
  mul.wide.s32 %rd5, %r9, 4;
  add.s64 %rd1, %rd1, %rd5;
  st.global.u32 [%rd1+-400], %r1;
  ret;
}
)";

}  // namespace cuttle::test

#include "utility_ptx.h"

#include <fmt/format.h>

#include "utility_kernels.h"

namespace cuttle {
namespace {

constexpr std::string_view kSignalPtx = R"(
.visible .entry cuttle_signal(.param .align 16 .b8 block[32]) {{
  .reg .b64 %counter, %slots, %publishes, %count, %slot, %time;
  .reg .pred %p;
  ld.param.u64 %counter, [block];
  ld.param.u64 %slots, [block+8];
  ld.param.u64 %publishes, [block+16];
  setp.ne.u64 %p, %publishes, 0;
  {wait}
  mov.u64 %time, %globaltimer;
  ld.volatile.global.u64 %count, [%counter];
  and.b64 %slot, %count, {mask};
  mad.lo.u64 %slot, %slot, 8, %slots;
  @%p fence.acq_rel.sys;
  st.relaxed.sys.global.u64 [%slot], %time;
  add.u64 %count, %count, 1;
  st.relaxed.sys.global.u64 [%counter], %count;
  ret;
}}
)";

// Visits each element of a box, x in bytes. `load` gives %v0 to %v3 their values.
constexpr std::string_view kBoxPtx = R"(
.visible .entry {name}(.param .align 16 .b8 block[{bytes}]) {{
  .reg .b64 %to, %row, %slice, %size, %width, %height, %depth, %from, %fromRow, %fromSlice;
  .reg .b64 %x, %y, %z, %firstX, %firstY, %stepX, %stepY, %stepZ, %wide, %source, %target;
  .reg .b32 %a, %b, %v<4>;
  .reg .pred %p, %is1, %is4, %is16;
  ld.param.u64 %to, [block];
  ld.param.u64 %row, [block+8];
  ld.param.u64 %slice, [block+16];
  ld.param.u64 %size, [block+24];
  ld.param.u64 %width, [block+32];
  ld.param.u64 %height, [block+40];
  ld.param.u64 %depth, [block+48];
  setp.eq.u64 %is1, %size, 1;
  setp.eq.u64 %is4, %size, 4;
  setp.eq.u64 %is16, %size, 16;
  mov.u32 %a, %ntid.x;
  mov.u32 %b, %nctaid.x;
  mul.wide.u32 %stepX, %a, %b;
  mul.lo.u64 %stepX, %stepX, %size;
  mov.u32 %b, %tid.x;
  cvt.u64.u32 %wide, %b;
  mov.u32 %b, %ctaid.x;
  mad.wide.u32 %firstX, %a, %b, %wide;
  mul.lo.u64 %firstX, %firstX, %size;
  mov.u32 %a, %ntid.y;
  mov.u32 %b, %nctaid.y;
  mul.wide.u32 %stepY, %a, %b;
  mov.u32 %b, %tid.y;
  cvt.u64.u32 %wide, %b;
  mov.u32 %b, %ctaid.y;
  mad.wide.u32 %firstY, %a, %b, %wide;
  mov.u32 %b, %nctaid.z;
  cvt.u64.u32 %stepZ, %b;
  mov.u32 %b, %ctaid.z;
  cvt.u64.u32 %z, %b;
  {wait}
  setp.ge.u64 %p, %firstX, %width;
  @%p ret;
  setp.ge.u64 %p, %firstY, %height;
  @%p ret;
$slices:
  mov.u64 %y, %firstY;
$rows:
  mov.u64 %x, %firstX;
$elements:
  .pragma "nounroll";
  {load}
  add.u64 %target, %to, %x;
  mad.lo.u64 %target, %y, %row, %target;
  mad.lo.u64 %target, %z, %slice, %target;
  @%is16 st.global.v4.u32 [%target], {{%v0, %v1, %v2, %v3}};
  @%is4 st.global.u32 [%target], %v0;
  @%is1 st.global.u8 [%target], %v0;
  add.u64 %x, %x, %stepX;
  setp.lt.u64 %p, %x, %width;
  @%p bra $elements;
  add.u64 %y, %y, %stepY;
  setp.lt.u64 %p, %y, %height;
  @%p bra $rows;
  add.u64 %z, %z, %stepZ;
  setp.lt.u64 %p, %z, %depth;
  @%p bra $slices;
  ret;
}}
)";

constexpr std::string_view kLoadFromMemory = R"(
  ld.param.u64 %from, [block+64];
  ld.param.u64 %fromRow, [block+72];
  ld.param.u64 %fromSlice, [block+80];
  add.u64 %source, %from, %x;
  mad.lo.u64 %source, %y, %fromRow, %source;
  mad.lo.u64 %source, %z, %fromSlice, %source;
  @%is16 ld.global.v4.u32 {%v0, %v1, %v2, %v3}, [%source];
  @%is4 ld.global.u32 %v0, [%source];
  @%is1 ld.global.u8 %v0, [%source];
)";

// Threads that read different parameter words take turns, so a short pattern is read at its start.
constexpr std::string_view kLoadFromPattern = R"(
  mov.u64 %from, block;
  ld.param.u64 %wide, [block+56];
  and.b64 %source, %x, %wide;
  add.u64 %source, %source, %from;
  @%is16 ld.param.v4.u32 {%v0, %v1, %v2, %v3}, [%source+64];
  @%is4 ld.param.u32 %v0, [%source+64];
  @%is1 ld.param.u8 %v0, [%source+64];
)";

}  // namespace

std::string utilityPtx(std::uint32_t architecture) {
  const bool chained = architecture >= 90;
  const std::string_view instruction = chained ? "griddepcontrol.wait;" : "";
  const auto wait = fmt::arg("wait", instruction);
  const auto box = [&](std::string_view name, int bytes, std::string_view load) {
    return fmt::format(fmt::runtime(kBoxPtx), fmt::arg("name", name), fmt::arg("bytes", bytes),
                       fmt::arg("load", load), wait);
  };
  return fmt::format(".version 7.8\n.target sm_{}\n.address_size 64\n", chained ? 90 : 70) +
         fmt::format(fmt::runtime(kSignalPtx), fmt::arg("mask", kSignalSlots - 1), wait) +
         box("cuttle_copy", 96, kLoadFromMemory) + box("cuttle_fill", 192, kLoadFromPattern);
}

}  // namespace cuttle

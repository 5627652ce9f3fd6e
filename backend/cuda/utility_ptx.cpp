#include "utility_ptx.h"

#include <cuttle/architecture.h>

#include <format>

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
  {}
  {}
  mov.u64 %time, %globaltimer;
  ld.volatile.global.u64 %count, [%counter];
  and.b64 %slot, %count, {};
  mad.lo.u64 %slot, %slot, 8, %slots;
  @%p fence.acq_rel.sys;
  st.relaxed.sys.global.u64 [%slot], %time;
  add.u64 %count, %count, 1;
  st.relaxed.sys.global.u64 [%counter], %count;
  ret;
}}
)";

// Visits each element of a box, x in bytes. There a load gives %v0 to %v3 their values, for a
// store.
constexpr std::string_view kBoxPtx = R"(
.visible .entry {}(.param .align 16 .b8 block[{}]) {{
  .reg .b64 %to, %row, %slice, %size, %width, %height, %depth, %from, %fromRow, %fromSlice;
  .reg .b64 %x, %y, %z, %firstX, %firstY, %stepX, %stepY, %stepZ, %wide, %source, %target;
  .reg .b32 %a, %b, %c, %v<4>;
  .reg .b16 %short;
  .reg .pred %p, %is1, %is2, %is4, %is8, %is16;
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
  {}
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
  {}
  {}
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

constexpr std::string_view kStoreToMemory = R"(
  add.u64 %target, %to, %x;
  mad.lo.u64 %target, %y, %row, %target;
  mad.lo.u64 %target, %z, %slice, %target;
  @%is16 st.global.v4.u32 [%target], {%v0, %v1, %v2, %v3};
  @%is4 st.global.u32 [%target], %v0;
  @%is1 st.global.u8 [%target], %v0;
)";

// 16 bytes of pixels and then the box's origin follow the box.
constexpr std::string_view kLoadPixel = R"(
  ld.param.v4.u32 {%v0, %v1, %v2, %v3}, [block+64];
  ld.param.u64 %wide, [block+80];
  add.u64 %wide, %wide, %x;
  cvt.u32.u64 %a, %wide;
  ld.param.u64 %wide, [block+88];
  add.u64 %wide, %wide, %y;
  cvt.u32.u64 %b, %wide;
  ld.param.u64 %wide, [block+96];
  add.u64 %wide, %wide, %z;
  cvt.u32.u64 %c, %wide;
)";

constexpr std::string_view kStoreToSurface = R"(
  setp.eq.u64 %is2, %size, 2;
  setp.eq.u64 %is8, %size, 8;
  cvt.u16.u32 %short, %v0;
  @%is1 sust.b.{0}.b8.trap [%to, {{{1}}}], {{%short}};
  @%is2 sust.b.{0}.b16.trap [%to, {{{1}}}], {{%short}};
  @%is4 sust.b.{0}.b32.trap [%to, {{{1}}}], {{%v0}};
  @%is8 sust.b.{0}.v2.b32.trap [%to, {{{1}}}], {{%v0, %v1}};
  @%is16 sust.b.{0}.v4.b32.trap [%to, {{{1}}}], {{%v0, %v1, %v2, %v3}};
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

bool chainsEagerly(std::uint32_t architecture) { return architecture >= kFirstWithDependentLaunch; }

std::string moduleHead(std::uint32_t architecture) {
  return std::format(".version 7.8\n.target sm_{}\n.address_size 64\n",
                     chainsEagerly(architecture) ? kFirstWithDependentLaunch : 70);
}

std::string_view waitInstruction(std::uint32_t architecture) {
  return chainsEagerly(architecture) ? "griddepcontrol.wait;" : "";
}

std::string boxKernel(std::uint32_t architecture, std::string_view name, std::size_t bytes,
                      std::string_view load, std::string_view store = kStoreToMemory) {
  return std::format(kBoxPtx, name, bytes, waitInstruction(architecture), load, store);
}

}  // namespace

std::string utilityPtx(std::uint32_t architecture) {
  return moduleHead(architecture) +
         std::format(kSignalPtx, waitInstruction(architecture),
                     chainsEagerly(architecture) ? "griddepcontrol.launch_dependents;" : "",
                     kSignalSlots - 1) +
         boxKernel(architecture, "cuttle_copy", kCopyParameterBytes, kLoadFromMemory) +
         boxKernel(architecture, "cuttle_fill", kFillParameterBytes, kLoadFromPattern);
}

std::string imageFillPtx(std::uint32_t architecture, cl_mem_object_type type) {
  const auto [geometry, coordinates] = [&]() -> std::array<std::string_view, 2> {
    switch (type) {
      case CL_MEM_OBJECT_IMAGE1D: return {"1d", "%a"};
      case CL_MEM_OBJECT_IMAGE1D_ARRAY: return {"a1d", "%c, %a"};
      case CL_MEM_OBJECT_IMAGE2D: return {"2d", "%a, %b"};
      case CL_MEM_OBJECT_IMAGE2D_ARRAY: return {"a2d", "%c, %a, %b, %b"};
      default: return {"3d", "%a, %b, %c, %c"};
    }
  }();
  return moduleHead(architecture) + boxKernel(architecture, "cuttle_fill_image",
                                              kImageFillParameterBytes, kLoadPixel,
                                              std::format(kStoreToSurface, geometry, coordinates));
}

}  // namespace cuttle

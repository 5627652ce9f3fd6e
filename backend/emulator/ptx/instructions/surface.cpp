// suld and sust. A step leaves host pointers in the warp, and ordinary loads and stores use them.

#include <algorithm>
#include <cstring>
#include <format>

#include "instructions/floating.h"
#include "instructions/lanes.h"
#include "instructions/memory.h"
#include "instructions/texel.h"

namespace cuttle::ptx {
namespace {

enum class OutOfRange : U8 { Trap, Clamp, Zero };

struct SurfaceShape {
  U8 bytes = 0;  // Zero if x counts texels, not bytes.
  OutOfRange outOfRange = OutOfRange::Trap;
  Access access = Access::Read;
  U8 unused = 0;
};

void runLocateTexel(Warp& warp, const Step& step) {
  alignas(32) static constexpr std::array<std::byte, 32> kZeros{};
  const auto shape = std::bit_cast<SurfaceShape>(static_cast<U32>(step.immediate));
  forLanes(warp.active, [&](unsigned lane) {
    const Image& image = surfaceFor(warp, step, lane);
    const S64 texelBytes = image.channels * image.channelBytes;
    const S64 bytes = shape.bytes != 0 ? shape.bytes : texelBytes;
    const auto coordinate = [&](std::size_t axis) -> S64 {
      return Input<S32>(warp, step, 1 + axis)[lane];
    };
    const std::array<S64, 3> wanted{coordinate(0) * (shape.bytes != 0 ? 1 : bytes), coordinate(1),
                                    coordinate(2)};
    const auto fail = [&](FaultKind kind, std::string_view problem) {
      warp.fault(kind, lane,
                 std::format("Its surface access at byte {}, row {}, slice {} is {}.", wanted[0],
                             wanted[1], wanted[2], problem));
    };
    if (wanted[0] % bytes != 0) fail(FaultKind::MisalignedAddress, "misaligned");

    const std::array<S64, 3> last{(image.width * texelBytes / bytes - 1) * bytes, image.height - 1,
                                  image.depth - 1};
    std::array<S64, 3> at{};
    for (std::size_t axis = 0; axis < at.size(); ++axis)
      at[axis] = std::min(std::max<S64>(wanted[axis], 0), last[axis]);
    const void* place = nullptr;
    if (last[0] >= 0 && (at == wanted || shape.outOfRange == OutOfRange::Clamp)) {
      place = rowOf(image, at[1], at[2]) + at[0];
    } else if (shape.outOfRange == OutOfRange::Trap) {
      fail(FaultKind::IllegalAddress, "out of bounds");
    } else {
      place = shape.access == Access::Read ? static_cast<const void*>(kZeros.data())
                                           : warp.texels.data();
    }
    warp.pointers[lane] = reinterpret_cast<U64>(place);
  });
}

// sust.p converts each channel to the surface's format.
void runStoreChannel(Warp& warp, const Step& step) {
  const Input<U32> values(warp, step, 1);
  forLanes(warp.active, [&](unsigned lane) {
    const Image& image = surfaceFor(warp, step, lane);
    if (step.immediate >= image.channels) return;
    U32 value = values[lane];
    if (image.channelBytes < 4) {
      const S32 span = 1 << (8 * image.channelBytes);
      switch (image.kind) {
        case ChannelKind::Float: value = Half::narrow(fromCell<float>(value)); break;
        case ChannelKind::Unsigned: value = std::min<U32>(value, span - 1); break;
        case ChannelKind::Signed: value = std::clamp<S32>(value, -span / 2, span / 2 - 1);
      }
    }
    std::memcpy(
        reinterpret_cast<std::byte*>(warp.pointers[lane]) + step.immediate * image.channelBytes,
        &value, image.channelBytes);
  });
}

void decodeSurfaceAccess(Instruction& in) {
  const bool loads = in.name() == "suld";
  const bool formatted = !in.take("b");
  if (formatted && (loads || !in.take("p"))) in.unknown();
  const Type type = in.takeType();
  const U32 count = in.takeVectorLength();
  if (type.kind != Kind::Bits || count > 4 || (formatted && type.bits != 32)) in.unknown();
  takeOrdering(in);
  const SurfaceShape shape{static_cast<U8>(formatted ? 0 : count * type.bytes()),
                           static_cast<OutOfRange>(in.requireOneOf({"trap", "clamp", "zero"})),
                           loads ? Access::Read : Access::Write};
  const auto [geometry, values] = readImageAddress(in, in.operand(loads ? 1 : 0), typeOf<S32>);
  in.builder.perform(runLocateTexel, {values[0], values[1], values[2], values[3]},
                     std::bit_cast<U32>(shape));

  const std::span<const Operand> elements = in.elements(in.operand(loads ? 0 : 1), count);
  if (!formatted) return loads ? loadLocated(in, elements, type) : storeLocated(in, elements, type);
  for (U32 channel = 0; channel < count; ++channel) {
    in.builder.perform(runStoreChannel, {values[0], in.read(elements[channel], type)}, channel);
  }
}

}  // namespace

void addSurfaces(DecoderTable& table) {
  table["suld"] = table["sust"] = decodeSurfaceAccess;
  table["suq"] = decodeImageQuery;
}

}  // namespace cuttle::ptx

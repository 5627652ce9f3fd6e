#include "instructions/texel.h"

#include "instructions/lanes.h"

namespace cuttle::ptx {
namespace {

template <bool IsTexture>
void runImageQuery(Warp& warp, const Step& step) {
  writeActiveLanes<U32>(warp, step, [&](unsigned lane) {
    const Image& image =
        IsTexture ? textureFor(warp, step, lane).image : surfaceFor(warp, step, lane);
    return std::array{image.width, image.height, image.depth, image.depth}[step.immediate];
  });
}

}  // namespace

const Texture& textureFor(Warp& warp, const Step& step, unsigned lane) {
  const Texture* texture = warp.resources.texture(Input<U64>(warp, step, 0)[lane]);
  if (texture == nullptr)
    warp.fault(FaultKind::IllegalAddress, lane, "Its texture does not exist.");
  return *texture;
}

const Image& surfaceFor(Warp& warp, const Step& step, unsigned lane) {
  const Image* surface = warp.resources.surface(Input<U64>(warp, step, 0)[lane]);
  if (surface == nullptr)
    warp.fault(FaultKind::IllegalAddress, lane, "Its surface does not exist.");
  return *surface;
}

ImageAddress readImageAddress(Instruction& in, const Operand& operand, Type coordinate) {
  const U32 choice = in.requireOneOf({"1d", "2d", "3d", "a1d", "a2d"});
  ImageAddress address{{static_cast<U8>(choice % 3 + 1), choice >= 3}};
  if (operand.form != Operand::Form::Address || operand.parts.size() != 2)
    in.fail("needs an object and coordinates");
  const std::size_t first = address.geometry.layered ? 1 : 0;
  const std::span<const Operand> parts =
      in.elements(operand.parts[1], std::bit_ceil(first + address.geometry.dimensions));
  address.values[0] = in.read(operand.parts[0], typeOf<U64>);
  for (U32 axis = 0; axis < address.geometry.dimensions; ++axis) {
    address.values[1 + axis] = in.read(parts[first + axis], coordinate);
  }
  if (address.geometry.layered) address.values[3] = in.read(parts[0], typeOf<U32>);
  return address;
}

void decodeImageQuery(Instruction& in) {
  const U32 query = in.requireOneOf({"width", "height", "depth", "array_size"});
  const Operand& object = in.operand(1);
  if (object.form != Operand::Form::Address) in.fail("needs an object");
  const Operation operation{in.name() == "txq" ? runImageQuery<true> : runImageQuery<false>};
  in.writeResult(in.apply(operation, {in.read(object.parts[0], typeOf<U64>)}, query),
                 in.takeType());
}

}  // namespace cuttle::ptx

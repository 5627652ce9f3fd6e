#pragma once

// What textures and surfaces share.

#include <array>
#include <span>

#include "instructions/families.h"
#include "ptx/image.h"

namespace cuttle::ptx {

struct Geometry {
  U8 dimensions = 1;
  bool layered = false;
};

// The handle, then x, y, and z or the layer.
struct ImageAddress {
  Geometry geometry;
  std::array<Value, 4> values;
};

ImageAddress readImageAddress(Instruction& in, const Operand& operand, Type coordinate);

// txq and suq.
void decodeImageQuery(Instruction& in);

const Texture& textureFor(Warp& warp, const Step& step, unsigned lane);
const Image& surfaceFor(Warp& warp, const Step& step, unsigned lane);

inline std::byte* rowOf(const Image& image, U64 y, U64 z) {
  return image.data + y * image.rowPitch + z * image.slicePitch;
}

}  // namespace cuttle::ptx

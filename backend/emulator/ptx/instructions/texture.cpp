// tex, which samples as the CUDA Programming Guide's "Texture Fetching" describes.

#include <algorithm>
#include <cstring>

#include "instructions/floating.h"
#include "instructions/lanes.h"
#include "instructions/texel.h"

namespace cuttle::ptx {
namespace {

using Texel = std::array<U32, 4>;
using TexelIndex = std::array<S64, 3>;

constexpr S64 kOutside = -1;

bool givesFloats(const Texture& texture) {
  const Image& image = texture.image;
  return image.kind == ChannelKind::Float || (!texture.readAsInteger && image.channelBytes < 4);
}

double linearFromSrgb(double value) {
  return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
}

U32 readChannel(const Texture& texture, const std::byte* texel, U32 channel) {
  const Image& image = texture.image;
  U32 bits = 0;
  std::memcpy(&bits, texel + channel * image.channelBytes, image.channelBytes);
  if (image.channelBytes == 4) return bits;
  if (image.kind == ChannelKind::Float) return toCell(static_cast<float>(Half::widen(bits)));
  const U32 sign = image.kind == ChannelKind::Signed ? 1U << (8 * image.channelBytes - 1) : 0;
  const auto value = static_cast<S32>((bits ^ sign) - sign);
  if (texture.readAsInteger) return value;
  const double highest = (sign != 0 ? sign : 1U << (8 * image.channelBytes)) - 1;
  const double normalized = std::max(value / highest, -1.0);
  return toCell(
      static_cast<float>(texture.srgb && channel < 3 ? linearFromSrgb(normalized) : normalized));
}

Texel fetchTexel(const Texture& texture, const TexelIndex& index) {
  const Image& image = texture.image;
  const bool outside = std::ranges::contains(index, kOutside);
  Texel texel{0, 0, 0, givesFloats(texture) ? toCell(1.0F) : 1};
  for (U32 channel = 0; channel < image.channels; ++channel) {
    if (outside) {
      texel[channel] = image.linearMemory ? 0 : toCell(texture.borderColor[channel]);
    } else {
      const std::byte* row = rowOf(image, index[1], index[2]);
      texel[channel] =
          readChannel(texture, row + index[0] * image.channels * image.channelBytes, channel);
    }
  }
  return texel;
}

// Only normalised coordinates wrap or mirror.
S64 addressed(const Texture& texture, U32 axis, S64 index, S64 size, bool normalized) {
  if (index >= 0 && index < size) return index;
  const AddressMode mode = texture.addressModes[axis];
  if (mode == AddressMode::Border || texture.image.linearMemory) return kOutside;
  if (mode == AddressMode::Clamp || !normalized) return index < 0 ? 0 : size - 1;
  const S64 period = mode == AddressMode::Wrap ? size : 2 * size;
  const S64 phase = (index % period + period) % period;
  return phase < size ? phase : period - 1 - phase;
}

struct SampleShape {
  Geometry geometry;
  bool integerCoordinates = false;
  U8 unused = 0;
};

Texel sample(const Texture& texture, SampleShape shape, const std::array<U32, 3>& coordinates) {
  // The filter's weights have eight bits.
  constexpr S64 kSteps = 256;
  constexpr double kFar = 0x1p52;
  const Image& image = texture.image;
  const std::array<S64, 3> sizes{image.width, image.height, image.depth};
  const bool filter = texture.linearFilter && givesFloats(texture) && !image.linearMemory &&
                      !shape.integerCoordinates;
  const bool normalized = texture.normalizedCoordinates && !shape.integerCoordinates;

  std::array<TexelIndex, 2> indices{};
  std::array<double, 3> fractions{};
  if (shape.geometry.layered)
    indices[0][2] = indices[1][2] = std::min(coordinates[2], image.depth - 1);
  for (U32 axis = 0; axis < shape.geometry.dimensions; ++axis) {
    double position = shape.integerCoordinates
                          ? static_cast<double>(fromCell<S32>(coordinates[axis]))
                          : fromCell<float>(coordinates[axis]);
    if (normalized) position *= sizes[axis];
    position = std::isnan(position) ? 0 : std::clamp(position, -kFar, kFar);
    if (filter) position = std::floor((position - 0.5) * kSteps + 0.5) / kSteps;
    fractions[axis] = position - std::floor(position);
    const auto index = static_cast<S64>(std::floor(position));
    for (const S64 side : {0, 1})
      indices[side][axis] = addressed(texture, axis, index + side, sizes[axis], normalized);
  }
  if (!filter) return fetchTexel(texture, indices[0]);

  std::array<double, 4> sums{};
  for (U32 corner = 0; corner < 1U << shape.geometry.dimensions; ++corner) {
    TexelIndex index;
    double weight = 1;
    for (U32 axis = 0; axis < index.size(); ++axis) {
      const U32 side = corner >> axis & 1;
      index[axis] = indices[side][axis];
      weight *= side != 0 ? fractions[axis] : 1 - fractions[axis];
    }
    if (weight == 0) continue;
    const Texel texel = fetchTexel(texture, index);
    for (U32 channel = 0; channel < sums.size(); ++channel)
      sums[channel] += weight * fromCell<float>(texel[channel]);
  }
  Texel texel;
  std::ranges::transform(sums, texel.begin(),
                         [](double sum) { return toCell(static_cast<float>(sum)); });
  return texel;
}

void runSample(Warp& warp, const Step& step) {
  const auto shape = std::bit_cast<SampleShape>(static_cast<U32>(step.immediate));
  const Input<U32> x(warp, step, 1);
  const Input<U32> y(warp, step, 2);
  const Input<U32> z(warp, step, 3);
  forLanes(warp.active, [&](unsigned lane) {
    const Texel texel = sample(textureFor(warp, step, lane), shape, {x[lane], y[lane], z[lane]});
    for (U32 channel = 0; channel < texel.size(); ++channel)
      warp.texels[channel][lane] = texel[channel];
  });
}

void runTexelsToHalf(Warp& warp, const Step& /*step*/) {
  for (PerLane<U32>& channel : warp.texels) {
    forLanes(warp.active,
             [&](unsigned lane) { channel[lane] = Half::narrow(fromCell<float>(channel[lane])); });
  }
}

void runReadTexel(Warp& warp, const Step& step) {
  const U32* texels = warp.texels[step.immediate].data();
  writeAllLanes<U32>(warp, step, [texels](std::size_t lane) { return texels[lane]; });
}

void decodeSample(Instruction& in) {
  const Type type = in.takeType();
  const Type coordinate = in.takeType();
  if (in.takeVectorLength() != 4 || coordinate.bits != 32 || type.packed) in.unknown();
  // A texture has one level, so the choice of level changes nothing.
  if (const auto level = in.takeOneOf({"base", "level", "grad"})) in.operand(1 + *level);
  const auto [geometry, values] = readImageAddress(in, in.operand(1), coordinate);
  in.builder.perform(runSample, {values[0], values[1], values[2], values[3]},
                     std::bit_cast<U32>(SampleShape{geometry, !coordinate.isFloat()}));
  if (type.isHalf()) in.builder.perform(runTexelsToHalf);
  U32 channel = 0;
  for (const Operand& target : in.elements(in.operand(0), 4)) {
    in.write(target, in.apply({runReadTexel}, {}, channel++), type);
  }
}

}  // namespace

void addTextures(DecoderTable& table) {
  table["tex"] = decodeSample;
  table["txq"] = decodeImageQuery;
}

}  // namespace cuttle::ptx

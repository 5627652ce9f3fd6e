#pragma once

// What texture and surface objects refer to.

#include <array>
#include <cstddef>
#include <cstdint>

namespace cuttle::ptx {

enum class ChannelKind : std::uint8_t { Unsigned, Signed, Float };  // A 2-byte Float is a half.

// An array, or linear or pitched memory. A surface object is just this.
struct Image {
  std::byte* data = nullptr;
  std::uint32_t width = 1;  // In texels.
  std::uint32_t height = 1;
  std::uint32_t depth = 1;  // Or the number of layers; a 1D layered array has a height of 1.
  std::size_t rowPitch = 0;
  std::size_t slicePitch = 0;  // Between slices or layers.
  ChannelKind kind = ChannelKind::Unsigned;
  std::uint8_t channelBytes = 1;
  std::uint8_t channels = 1;
  bool linearMemory = false;  // CU_RESOURCE_TYPE_LINEAR: unfiltered, and zero when out of range.
};

enum class AddressMode : std::uint8_t { Wrap, Clamp, Mirror, Border };  // As CUaddress_mode.

struct Texture {
  Image image;
  std::array<AddressMode, 3> addressModes{};
  std::array<float, 4> borderColor{};
  bool linearFilter = false;
  bool normalizedCoordinates = false;
  bool readAsInteger = false;
  bool srgb = false;
};

}  // namespace cuttle::ptx

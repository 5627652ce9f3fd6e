#pragma once

// How kernels reach images. An image argument holds its ImageFormatBits, so that a variant can be
// specialised for them. All else that the code needs is a list of fields after the LaunchHeader.

#include <cstddef>
#include <cstdint>

namespace cuttle {

// A ChannelType, the logarithm of a pixel's bytes, and flags.
using ImageFormatBits = std::uint32_t;

enum class ChannelType : std::uint8_t {
  Bits32,
  Bits16,
  Bits8,
  Unorm8,
  Unorm16,
  Snorm8,
  Snorm16,
  Half
};

namespace image_format {

inline constexpr ImageFormatBits kTypeMask = 0x7;
inline constexpr unsigned kPixelShiftPosition = 4;
inline constexpr ImageFormatBits kPixelShiftMask = 0x7;

// Where the stored channels (x, y, z, w) go, if not to (r, g, b, a).
inline constexpr ImageFormatBits kBlueFirst = 1U << 8;     // BGRA.
inline constexpr ImageFormatBits kAlphaFirst = 1U << 9;    // A, ARGB and intensity.
inline constexpr ImageFormatBits kAlphaSecond = 1U << 10;  // RA.
inline constexpr ImageFormatBits kGrey = 1U << 11;         // Luminance and intensity.
inline constexpr ImageFormatBits kOpaque = 1U << 12;       // No alpha is stored.

inline constexpr ImageFormatBits kSrgb = 1U << 13;
inline constexpr ImageFormatBits kOverBuffer = 1U << 14;

}  // namespace image_format

// One 64-bit value that a kernel needs to know of an image argument.
struct ImageField {
  enum class Kind : std::uint8_t {
    Texture,          // For the SamplerBits in `sampler`.
    ArgumentTexture,  // For the sampler in argument number `sampler`.
    Storage,          // A surface, or the address of an image over a buffer.
    WidthAndHeight,   // 32 bits each, the first in the low half, as in the next two.
    DepthAndPitch,    // Slices or layers, and the bytes between rows of an image over a buffer.
    OrderAndType,     // The cl_image_format.
  };

  Kind kind = Kind::Texture;
  std::uint32_t argument = 0;
  std::uint32_t sampler = 0;

  bool operator==(const ImageField&) const = default;
};

inline constexpr std::size_t kImageFieldBytes = sizeof(std::uint64_t);

}  // namespace cuttle

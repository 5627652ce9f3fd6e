#pragma once

// How kernels reach images. An image argument holds its ImageFormatBits, so that a variant can be
// specialised for them. All else that the code needs is a list of fields after the LaunchHeader.

#include <cuttle/image_bits.h>

#include <cstddef>
#include <cstdint>

namespace cuttle {

using ImageFormatBits = std::uint32_t;

// One 64-bit value that a kernel needs to know of an image argument.
struct ImageField {
  enum class Kind : std::uint8_t {
    Texture,          // For the SamplerBits in `sampler`.
    ArgumentTexture,  // For the sampler in argument number `sampler`.
    Storage,          // A surface, or the address of an image over a buffer.
    WidthAndHeight,   // 32 bits each, the first in the low half, as in the next.
    DepthAndPitch,    // Slices or layers, and the bytes between rows of an image over a buffer.
  };

  Kind kind = Kind::Texture;
  std::uint32_t argument = 0;
  std::uint32_t sampler = 0;

  bool operator==(const ImageField&) const = default;
};

inline constexpr std::size_t kImageFieldBytes = sizeof(std::uint64_t);

}  // namespace cuttle

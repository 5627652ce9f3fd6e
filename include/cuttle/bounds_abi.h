#pragma once

// How checked code (Target::checksBounds) and the runtime meet. Its parameter block has an
// ArgumentBounds for each argument, straight after the image descriptors, and it reports a bad
// access as a line of printf output.

#include <cstdint>
#include <string_view>

namespace cuttle {

struct ArgumentBounds {
  std::uint64_t begin = 0;  // The address of a buffer's first byte. Local arguments have none.
  std::uint64_t bytes = 0;
};

inline constexpr std::string_view kBadAccessPrefix = "cuttle: Kernel ";

}  // namespace cuttle

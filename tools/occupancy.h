#pragma once

#include <cuttle/architecture.h>

#include <string_view>

namespace cuttle::tool {

struct Occupancy {
  std::uint32_t groupSize = 0;
  std::uint32_t percent = 0;  // Of the warps that a multiprocessor can hold.
  std::string_view limit;
};

// A group size of 0 asks for the smallest of those that do best.
Occupancy occupancyOf(const Multiprocessor& multiprocessor, std::uint32_t registers,
                      std::uint32_t sharedBytes, std::uint32_t groupSize);

}  // namespace cuttle::tool

#pragma once

#include <cuttle/divisor_abi.h>

#include <span>

namespace cuttle {

// `parameters` is a launch's parameter block, with its arguments and its header in place.
Reciprocal reciprocalOf(const LaunchDivisor& divisor, std::span<const std::byte> parameters);

}  // namespace cuttle

#pragma once

// The runtime's half of `cuttle run --check` (bounds_abi.h).

#include <cuttle/command.h>
#include <cuttle/module.h>

#include <span>
#include <string>

namespace cuttle {

// Fills a launch's KernelCode::boundsBytes.
void describeBounds(const KernelInfo& info, const Launch& launch, std::span<std::byte> out);

// Returns a checked kernel's output without its reports. They go to stderr.
std::string takeBadAccesses(std::string_view output);

}  // namespace cuttle

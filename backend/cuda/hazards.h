#pragma once

#include <span>

#include "graph_cache.h"

namespace cuttle {

// The order that kernels need, so that they give the same results as one after another.
struct Web {
  Dependencies dependencies;  // Without those that others imply.
  std::size_t depth = 0;      // The kernels on its longest path, signals aside.
  std::size_t kernels = 0;
};

// Of at most kLargestWeb grids.
Web findDependencies(std::span<const Grid* const> grids);

}  // namespace cuttle

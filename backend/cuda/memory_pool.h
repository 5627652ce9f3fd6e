#pragma once

#include "resource.h"

namespace cuttle {

class MemoryPool {
 public:
  struct Block {
    std::uint64_t address = 0;
    std::size_t bytes = 0;
    Uses uses;
  };
  Block take(std::size_t bytes);
};

}  // namespace cuttle

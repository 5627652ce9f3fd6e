#pragma once

// The CUDA Toolkit's assembler, which gives a kernel's resources where there is no GPU.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cuttle::tool {

struct Assembled {
  std::uint32_t registers = 0;
  std::uint32_t privateBytes = 0;
  std::optional<std::uint32_t> spillBytes;
};

// As cuDriverGetVersion counts. Empty unless the ptxas on PATH knows this architecture.
std::optional<std::uint32_t> ptxasVersionFor(std::uint32_t architecture);

Assembled runPtxas(const std::string& ptx, std::uint32_t architecture);

// The first such figure in a log of ptxas, or of the driver's copy of it.
std::optional<std::uint32_t> spillBytesIn(std::string_view log);

}  // namespace cuttle::tool

#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace cuttle {

inline constexpr std::size_t kMaxPrintfOutputBytes = 256UZ << 20;
inline constexpr int kMaxPrintfFieldWidth = 4096;  // Wider fields and precisions are cut to this.

// The text of the records that follow a PrintfHeader. A kernel can overwrite them, so any bytes are
// safe here: the text ends at the first record that makes no sense.
std::string formatPrintf(std::span<const std::string> formats, std::span<const std::byte> records);

}  // namespace cuttle

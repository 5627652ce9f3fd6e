#pragma once

// PTX as NVIDIA's OpenCL driver hands it out, read as far as its kernels' signatures.

#include <cuttle/module.h>

#include <string_view>
#include <vector>

namespace cuttle {

struct PtxToken {
  std::string_view space;  // What precedes it, comments included.
  std::string_view text;   // A dot starts a new token.
};

struct PtxEntry {
  KernelInfo info;  // The arguments have their PTX names.
  // Token indices: the first, the one after the parameter list, and the one after the body.
  std::size_t begin = 0;
  std::size_t afterParameters = 0;
  std::size_t end = 0;
};

struct PtxText {
  std::vector<PtxToken> tokens;
  std::vector<PtxEntry> entries;
};

bool isPtxText(std::string_view bytes);

// Throws CL_INVALID_BINARY, also for kernels that Cuttle cannot launch.
PtxText parsePtxText(std::string_view text);

// Throws CL_INVALID_BINARY.
std::uint32_t ptxNumber(std::string_view token);

}  // namespace cuttle

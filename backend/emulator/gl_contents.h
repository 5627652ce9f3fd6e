#pragma once

// Reads and writes the objects of the current OpenGL context, which is a real one of version 4.5.

#include "api.h"

namespace cuttle::emulator {

bool hasGlContext();

// These refuse a name that is not of such an object.
std::size_t glBufferBytes(unsigned name);
void readGlBuffer(unsigned name, std::byte* to);
void writeGlBuffer(unsigned name, const std::byte* from);

// One level of a renderbuffer or a texture, and one face if that is a cube map.
struct GlImage {
  unsigned name = 0;
  unsigned target = 0;
  unsigned face = 0;
  unsigned level = 0;

  auto operator<=>(const GlImage&) const = default;

  // Refuses what CUDA does not share.
  [[nodiscard]] CUDA_ARRAY3D_DESCRIPTOR shape() const;
  void read(std::byte* to) const;
  void write(const std::byte* from) const;
};

}  // namespace cuttle::emulator

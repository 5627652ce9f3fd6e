#pragma once

#include "core/work.h"

namespace cuttle::icd {

// What a command does with an object's storage.
struct Footprint {
  ByteRange range;
  Access access = Access::Write;
};

// For a copy or fill of a buffer, the bytes that it names; otherwise all of the object's.
Footprint footprintOf(const Use& use, const Command& command, const Device& device);

}  // namespace cuttle::icd

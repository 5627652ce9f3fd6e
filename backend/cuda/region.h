#pragma once

// Boxes of bytes in any kind of memory.

#include <cuttle/command.h>

#include "driver.h"

namespace cuttle {

class Context;

// The corner of a box.
struct Place {
  enum class Kind : std::uint8_t { Pageable, Pinned, Shared, Device, Array };

  Kind kind = Kind::Pageable;
  std::uint64_t address = 0;
  std::size_t rowPitch = 0;
  std::size_t slicePitch = 0;
  CUarray array = nullptr;
  Size3 origin{};                  // In an array: bytes, rows, slices.
  const Context* owner = nullptr;  // Of device memory and arrays.

  [[nodiscard]] bool isOnHost() const { return kind == Kind::Pageable || kind == Kind::Pinned; }
  [[nodiscard]] std::byte* host() const { return reinterpret_cast<std::byte*>(address); }
  [[nodiscard]] Place at(const Size3& offset) const;
  // The address after the last byte of a box.
  [[nodiscard]] std::uint64_t end(const Size3& extent) const;
};

// With pitches that are valid even where the extent has one row or slice.
Place placeOf(const Region& region, const Size3& extent);
Place packedPlace(Place::Kind kind, std::uint64_t address, const Size3& extent);

constexpr std::size_t volume(const Size3& extent) { return extent[0] * extent[1] * extent[2]; }

// Makes one row of a box that has no gaps on either side.
void mergeRows(Place& from, Place& to, Size3& extent);

// A box cut into pieces of at most `pieceBytes`, a multiple of 128.
class Pieces {
 public:
  struct Piece {
    Size3 offset;
    Size3 extent;
  };

  Pieces(const Size3& extent, std::size_t pieceBytes);
  [[nodiscard]] std::size_t size() const { return volume(counts_); }
  [[nodiscard]] Piece operator[](std::size_t index) const;

 private:
  Size3 extent_;
  Size3 step_{};
  Size3 counts_{};
};

}  // namespace cuttle

#pragma once

// PTX's types and state spaces, and how a warp stores a value.

#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>

namespace cuttle::ptx {

using U8 = std::uint8_t;
using U16 = std::uint16_t;
using U32 = std::uint32_t;
using U64 = std::uint64_t;
using S8 = std::int8_t;
using S16 = std::int16_t;
using S32 = std::int32_t;
using S64 = std::int64_t;

inline constexpr unsigned kLanes = 32;
using Mask = U32;  // One bit a lane.
inline constexpr Mask kAllLanes = ~Mask{0};

// A register is a row with a cell for each lane: a bit, 32 bits or 64 bits. A value of under 32
// bits is extended when written and truncated when read.
enum class Row : U8 { Predicate, Narrow, Wide };

constexpr U32 rowBytes(Row row) {
  if (row == Row::Predicate) return sizeof(Mask);
  return kLanes * (row == Row::Wide ? sizeof(U64) : sizeof(U32));
}

enum class Kind : U8 { Bits, Unsigned, Signed, Float, BrainFloat, Predicate };

struct Type {
  Kind kind = Kind::Bits;
  U8 bits = 32;  // With both halves of a packed type.
  bool packed = false;

  constexpr bool operator==(const Type&) const = default;
  [[nodiscard]] constexpr U32 bytes() const { return bits / 8; }
  [[nodiscard]] constexpr bool isSigned() const { return kind == Kind::Signed; }
  [[nodiscard]] constexpr bool isFloat() const {
    return kind == Kind::Float || kind == Kind::BrainFloat;
  }
  [[nodiscard]] constexpr bool isHalf() const { return isFloat() && element().bits == 16; }
  [[nodiscard]] constexpr Type untyped() const { return {Kind::Unsigned, bits}; }
  [[nodiscard]] constexpr Type element() const {
    return {kind, static_cast<U8>(packed ? bits / 2 : bits)};
  }
  [[nodiscard]] constexpr Row row() const {
    if (kind == Kind::Predicate) return Row::Predicate;
    return bits > 32 ? Row::Wide : Row::Narrow;
  }
};

template <typename T>
inline constexpr Type typeOf{std::is_floating_point_v<T> ? Kind::Float
                             : std::is_signed_v<T>       ? Kind::Signed
                                                         : Kind::Unsigned,
                             sizeof(T) * 8};
template <>
inline constexpr Type typeOf<bool>{Kind::Predicate, 1};

std::optional<Type> typeNamed(std::string_view name);

enum class Space : U8 { Generic, Global, Constant, Shared, Local, Parameter };

std::optional<Space> spaceNamed(std::string_view name);

constexpr U64 alignUp(U64 value, U64 alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

}  // namespace cuttle::ptx

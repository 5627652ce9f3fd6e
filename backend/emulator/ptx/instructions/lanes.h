#pragma once

// Turns a function of one thread's values into a step of a warp.

#include <bit>
#include <limits>
#include <type_traits>
#include <utility>

#include "instructions/families.h"
#include "load/instruction.h"
#include "run/warp.h"

namespace cuttle::ptx {

template <typename T>
using Cell = std::conditional_t<sizeof(T) == sizeof(U64), U64, U32>;

template <typename T>
inline constexpr U32 kBits = sizeof(T) * 8;

// As a function's last parameter, it receives the step's immediate.
enum class Immediate : U64 {};

constexpr U64 valueOf(Immediate immediate) { return static_cast<U64>(immediate); }

template <typename T>
T fromCell(Cell<T> cell) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<T>(cell);
  } else {
    return static_cast<T>(cell);
  }
}

template <typename T>
Cell<T> toCell(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<Cell<T>>(value);
  } else {
    return static_cast<Cell<T>>(value);  // NOLINT(bugprone-signed-char-misuse): it is extended.
  }
}

// A table lets loops over a mask's bits vectorise.
template <typename T>
alignas(64) inline constexpr PerLane<T> kLaneBits = [] {
  PerLane<T> bits{};
  for (unsigned lane = 0; lane < kLanes; ++lane) bits[lane] = laneBit(lane);
  return bits;
}();

template <typename T>
struct Input {
  Input(const Warp& warp, const Step& step, std::size_t index)
      : cells(warp.row<Cell<T>>(step.inputs[index])) {}
  T operator[](std::size_t lane) const { return fromCell<T>(cells[lane]); }
  const Cell<T>* cells;
};

template <>
struct Input<bool> {
  Input(const Warp& warp, const Step& step, std::size_t index)
      : mask(warp.predicate(step.inputs[index])) {}
  bool operator[](std::size_t lane) const { return (mask & kLaneBits<Mask>[lane]) != 0; }
  Mask mask;
};

template <>
struct Input<Immediate> {
  Input(const Warp& /*warp*/, const Step& step, std::size_t /*index*/) : value{step.immediate} {}
  Immediate operator[](std::size_t /*lane*/) const { return value; }
  Immediate value;
};

void blend(U32* target, const U32* source, Mask mask);
void blend(U64* target, const U64* source, Mask mask);

// Computes every lane, active or not, so it suits what is cheap and harmless.
template <typename T, typename Compute>
[[gnu::always_inline]] inline void writeAllLanes(Warp& warp, const Step& step, Compute compute) {
  if constexpr (std::is_same_v<T, bool>) {
    Mask mask = 0;
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      mask |= -static_cast<Mask>(compute(lane)) & kLaneBits<Mask>[lane];
    }
    warp.setPredicate(step.result, mask);
  } else {
    auto* target = warp.row<Cell<T>>(step.result);
    auto* cells = warp.whole ? target : reinterpret_cast<Cell<T>*>(warp.scratch.data());
#pragma omp simd
    for (std::size_t lane = 0; lane < kLanes; ++lane) cells[lane] = toCell<T>(compute(lane));
    if (cells != target) blend(target, cells, warp.active);
  }
}

template <typename T, typename Compute>
void writeActiveLanes(Warp& warp, const Step& step, Compute compute) {
  auto* target = warp.row<Cell<T>>(step.result);
  forLanes(warp.active, [&](unsigned lane) { target[lane] = toCell<T>(compute(lane)); });
}

template <auto Meaning, typename Signature = decltype(Meaning)>
struct Lanewise;

template <auto Meaning, typename Result, typename... Arguments>
struct Lanewise<Meaning, Result (*)(Arguments...)> {
  static constexpr Row kRow = typeOf<Result>.row();

  template <std::size_t... Index>
  static auto bind(const Warp& warp, const Step& step, std::index_sequence<Index...> /*indices*/) {
    return [... inputs = Input<Arguments>(warp, step, Index)](std::size_t lane) {
      return Meaning(inputs[lane]...);
    };
  }
  [[gnu::flatten]] static void all(Warp& warp, const Step& step) {
    writeAllLanes<Result>(warp, step, bind(warp, step, std::index_sequence_for<Arguments...>{}));
  }
  static void active(Warp& warp, const Step& step) {
    writeActiveLanes<Result>(warp, step, bind(warp, step, std::index_sequence_for<Arguments...>{}));
  }
};

// For meanings that the host has vector instructions for, and for those that it has not.
template <auto Meaning>
inline constexpr Operation vectorised{Lanewise<Meaning>::all, Lanewise<Meaning>::kRow};
template <auto Meaning>
inline constexpr Operation scalar{Lanewise<Meaning>::active, Lanewise<Meaning>::kRow};

template <typename... T>
struct Types {};

using Unsigneds = Types<U16, U32, U64>;
using Integers = Types<U16, U32, U64, S16, S32, S64>;
using Words = Types<U32, U64>;
using WordIntegers = Types<U32, U64, S32, S64>;
using AllIntegers = Types<U8, U16, U32, U64, S8, S16, S32, S64>;
using Floats = Types<float, double>;

// The operation that `make` gives for a PTX type; none if the type is not in the list.
template <typename... T, typename Make>
Operation forType(Types<T...> /*list*/, Type type, Make make) {
  if (type.kind == Kind::Bits) type = type.untyped();
  Operation found;
  static_cast<void>(((type == typeOf<T> && (found = make(T{}), true)) || ...));
  return found;
}

using OperationFor = Operation (*)(Type);

// An OperationFor, from a function template: EACH(Floats, vectorised, sum).
#define CUTTLE_EACH(list, loop, meaning) \
  +[](Type each) { return forType(list{}, each, []<typename T>(T) { return loop<meaning<T>>; }); }

template <typename T>
T smaller(T a, T b) {
  return b < a ? b : a;
}

template <typename T>
T larger(T a, T b) {
  return a < b ? b : a;
}

template <typename To, typename From>
To saturated(From value) {
  if (std::cmp_less(value, std::numeric_limits<To>::min())) return std::numeric_limits<To>::min();
  if (std::cmp_greater(value, std::numeric_limits<To>::max()))
    return std::numeric_limits<To>::max();
  return static_cast<To>(value);
}

}  // namespace cuttle::ptx

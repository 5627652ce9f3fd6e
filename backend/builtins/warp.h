#pragma once

// Shuffles, reductions and scans within a warp.

#include "group.h"

uint activeLanes() INTRINSIC("activemask");
__attribute__((const)) uint lanesBelow() INTRINSIC("read.ptx.sreg.lanemask.lt");
uint ballotOf(uint lanes, bool predicate) INTRINSIC("vote.ballot.sync");
bool holdsInAll(uint lanes, bool predicate) INTRINSIC("vote.all.sync");
bool holdsInAny(uint lanes, bool predicate) INTRINSIC("vote.any.sync");

// -1 if there is none.
INLINE int highestLane(uint lanes) { return 31 - __builtin_clzg(lanes, 32); }
INLINE int lowestLane(uint lanes) { return __builtin_ctzg(lanes, -1); }

// The last operand is the furthest lane that may be read; past it, a lane keeps its own value.
#define DEFINE_SHUFFLE(name, mode, furthest)                                              \
  uint name##Word(uint lanes, uint word, uint, uint) INTRINSIC("shfl.sync." mode ".i32"); \
  template <typename T>                                                                   \
  INLINE T name(uint lanes, T x, uint operand) {                                          \
    if constexpr (sizeof(T) == 8) {                                                       \
      const ulong low = name##Word(lanes, bitsOf(x), operand, furthest);                  \
      const ulong high = name##Word(lanes, bitsOf(x) >> 32, operand, furthest);           \
      return fromBits<T>(high << 32 | low);                                               \
    } else {                                                                              \
      return fromBits<T>(name##Word(lanes, bitsOf(x), operand, furthest));                \
    }                                                                                     \
  }
DEFINE_SHUFFLE(fromLane, "idx", 31)
DEFINE_SHUFFLE(fromBelow, "up", 0)
DEFINE_SHUFFLE(fromAbove, "down", 31)
DEFINE_SHUFFLE(fromPartner, "bfly", 31)

// Since sm_80, one instruction reduces integers of up to 32 bits.
uint reduxAdd(uint, uint lanes) INTRINSIC("redux.sync.add");
int reduxMin(int, uint lanes) INTRINSIC("redux.sync.min");
int reduxMax(int, uint lanes) INTRINSIC("redux.sync.max");
uint reduxMin(uint, uint lanes) INTRINSIC("redux.sync.umin");
uint reduxMax(uint, uint lanes) INTRINSIC("redux.sync.umax");
uint reduxAnd(uint, uint lanes) INTRINSIC("redux.sync.and");
uint reduxOr(uint, uint lanes) INTRINSIC("redux.sync.or");
uint reduxXor(uint, uint lanes) INTRINSIC("redux.sync.xor");

enum class Operation { Add, Mul, Min, Max, And, Or, Xor };

template <Operation Op, typename T>
INLINE T identity() {
  if constexpr (Op == Operation::Mul) return 1;
  if constexpr (Op == Operation::Min) return highest<T>();
  if constexpr (Op == Operation::Max) return lowest<T>();
  if constexpr (Op == Operation::And) return T(-1);
  return 0;
}

template <Operation Op, typename T>
INLINE T combine(T a, T b) {
  if constexpr (Op == Operation::Add) return a + b;
  if constexpr (Op == Operation::Mul) return a * b;
  if constexpr (Op == Operation::Min) return lesser(a, b);
  if constexpr (Op == Operation::Max) return greater(a, b);
  if constexpr (Op == Operation::And) return a & b;
  if constexpr (Op == Operation::Or) return a | b;
  if constexpr (Op == Operation::Xor) return a ^ b;
}

template <Operation Op, typename T>
INLINE bool hasRedux() {
  return !kIsFloating<T> && sizeof(T) <= 4 && Op != Operation::Mul && hasArchitecture(80);
}

template <Operation Op, typename T>
INLINE T redux(uint lanes, T x) {
  const Either<__is_signed(T), int, uint> word = x;
  if constexpr (Op == Operation::Min) return reduxMin(word, lanes);
  if constexpr (Op == Operation::Max) return reduxMax(word, lanes);
  if constexpr (Op == Operation::And) return reduxAnd(word, lanes);
  if constexpr (Op == Operation::Or) return reduxOr(word, lanes);
  if constexpr (Op == Operation::Xor) return reduxXor(word, lanes);
  return reduxAdd(word, lanes);
}

// Reduces each run of `size` lanes of a whole warp, where that is a power of two.
template <Operation Op, typename T>
INLINE T butterfly(T x, uint size) {
#pragma unroll
  for (uint distance = 1; distance < WARP_SIZE; distance *= 2) {
    if (distance < size) x = combine<Op>(x, fromPartner(ALL_LANES, x, distance));
  }
  return x;
}

// All of a warp's work-items call the next three.
template <Operation Op, typename T>
INLINE T warpInclusiveScan(T x) {
#pragma unroll
  for (uint distance = 1; distance < WARP_SIZE; distance *= 2) {
    const T lower = fromBelow(ALL_LANES, x, distance);
    if (laneIndex() >= distance) x = combine<Op>(lower, x);
  }
  return x;
}

template <Operation Op, typename T>
INLINE T exclusiveFromInclusive(T inclusive) {
  const T lower = fromBelow(ALL_LANES, inclusive, 1);
  return laneIndex() == 0 ? identity<Op, T>() : lower;
}

template <Operation Op, typename T>
INLINE T warpReduce(T x) {
  if (hasRedux<Op, T>()) return redux<Op>(ALL_LANES, x);
  if (hasWholeWarps()) return butterfly<Op>(x, WARP_SIZE);
  return fromLane(ALL_LANES, warpInclusiveScan<Op>(x), warpWidth() - 1);
}

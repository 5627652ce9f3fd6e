#pragma once

// Thirty-two threads. Lanes at the same step form a path and run together; the path that is
// deepest in calls and earliest in the code runs first, so that it catches up with the others.

#include <array>
#include <bit>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "run/grid.h"

namespace cuttle::ptx {

class Block;

template <typename T>
using PerLane = std::array<T, kLanes>;

inline unsigned firstLane(Mask mask) { return std::countr_zero(mask); }
constexpr Mask laneBit(unsigned lane) { return Mask{1} << lane; }

template <typename Visit>
void forLanes(Mask mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(firstLane(mask));
}

// Those of `lanes` whose entry is `value`.
template <typename T>
Mask lanesHolding(const PerLane<T>& entries, Mask lanes, T value) {
  Mask found = 0;
  forLanes(lanes, [&](unsigned lane) { found |= entries[lane] == value ? laneBit(lane) : 0; });
  return found;
}

// One call of a function, by some of a warp's lanes.
struct Frame {
  const Function* function = nullptr;
  Frame* caller = nullptr;
  const Step* returnTo = nullptr;
  const Signature* call = nullptr;
  Mask lanes = 0;  // Those that have not yet left it.
  U32 depth = 0;
  U32 localBase = 0;  // Offsets into each lane's local memory.
  U32 localTop = 0;
  Storage registers;
};

// Carries a fault out of the interpreter.
struct FaultRaised {
  Fault fault;
};

struct BarrierArrival {
  U32 barrier = 0;
  U32 threads = 0;  // Zero for all of the block's.
  U32 arrived = 0;  // How many threads, and for how many of them the predicate holds.
  U32 votes = 0;
};

class Warp {
 public:
  enum class Outcome : U8 { Ended, Yielded, AtBarrier };

  Warp(const Grid& grid, ResourceCache& resources, Block& block);
  void start(U32 number);
  Outcome run();
  void leaveBarrier(const BarrierArrival& totals);

  template <typename Cell>
  [[nodiscard]] Cell* row(Slot slot) const {
    return reinterpret_cast<Cell*>(bases_[slot & 1] + slot);
  }
  [[nodiscard]] Mask predicate(Slot slot) const { return *row<Mask>(slot); }
  void setPredicate(Slot slot, Mask value) const {
    *row<Mask>(slot) = (predicate(slot) & ~active) | (value & active);
  }
  [[nodiscard]] Mask live() const { return frames_[0]->lanes; }
  [[nodiscard]] std::byte* local(unsigned lane) const { return local_.data() + lane * localStride; }

  void jump(U32 position) {
    const Step* target = code_ + position;
    const bool tired = runsOutOfPatience(target);
    next_ = target;
    if (tired || target >= horizon_) reschedule(tired);
  }
  // Sends some of the active lanes elsewhere. The last of them leave by jump, call or reschedule.
  void divert(Mask lanes, U32 position);
  void call(Mask lanes, const Function& callee, const Signature& call);
  void reschedule(bool yield = false);
  void returnToCaller();
  void exit();
  void growStack(Frame& grown, U64 top) const;

  // A step that keeps looking at one place may be waiting for a thread that needs its turn. Giving
  // way costs the warp its convergence, so other loops do it only after far longer.
  void poll(U64 place = 0) {
    const auto step = reinterpret_cast<U64>(next_);
    U64& last = lastPolls_[step / sizeof(Step) % lastPolls_.size()];
    if (std::exchange(last, step ^ place) == (step ^ place)) patience_ -= kPatience / kPollsPerTurn;
  }
  // Waits until the lanes in `members` have all come to such a step, then runs the next step.
  void synchronize();
  void waitAtBarrier(U32 barrier, U32 threads, Mask votes);

  [[noreturn]] void fault(FaultKind kind, unsigned lane, std::string_view problem) const;

  Mask active = 0;
  bool whole = false;  // No other lane needs the frame's registers.
  Frame* frame = nullptr;
  const Grid& grid;
  ResourceCache& resources;
  Block& block;
  U32 number = 0;
  const U64 localStride;
  BarrierArrival arrival;
  BarrierArrival barrierTotals;

  // What one step leaves for the next.
  alignas(64) PerLane<U64> scratch{};
  PerLane<U64> pointers{};
  PerLane<U64> offered{};
  PerLane<Mask> members{};
  std::array<PerLane<U32>, 4> texels{};

 private:
  enum class State : U8 { Ready, Yielded, Synchronizing, AtBarrier };
  struct Path {
    const Step* next;
    Frame* frame;
    Mask lanes;
    State state;
  };

  // Backward jumps in one turn.
  static constexpr S32 kPatience = 1 << 17;
  static constexpr S32 kPollsPerTurn = 64;

  bool runsOutOfPatience(const Step* target) {
    if (target >= next_ || --patience_ >= 0) return false;
    patience_ = kPatience;
    return true;
  }
  void park(const Path& path);
  void suspend(State state);
  void resume(const Path& path);
  void releaseSynchronized();
  void setStates(State from, State to);
  Frame& vacantFrame();
  void copyInFrames(Mask lanes, const Frame& from, const std::vector<Parameter>& sources,
                    const Frame& to, const std::vector<Parameter>& targets) const;

  std::array<std::uintptr_t, 2> bases_{};
  const Step* code_ = nullptr;
  const Step* next_ = nullptr;
  const Step* horizon_ = nullptr;  // Where the next ready path of this frame stands.
  S64 patience_ = 0;
  std::array<U64, 31> lastPolls_{};
  Mask synchronizing_ = 0;
  std::vector<Path> paths_;  // All but the running one.
  std::vector<std::unique_ptr<Frame>> frames_;
  Storage local_;
};

}  // namespace cuttle::ptx

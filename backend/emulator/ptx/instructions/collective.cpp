// Barriers, and instructions that the lanes of a warp run together. In those, each lane offers a
// value and waits for the other members; the next step reads the offers.

#include <functional>

#include "instructions/lanes.h"
#include "instructions/memory.h"
#include "run/block.h"

namespace cuttle::ptx {
namespace {

template <typename T>
void runOffer(Warp& warp, const Step& step) {
  const Input<T> values(warp, step, 0);
  const Input<Mask> members(warp, step, 1);
  forLanes(warp.active, [&](unsigned lane) {
    if ((members[lane] & laneBit(lane)) == 0) {
      warp.fault(FaultKind::IllegalInstruction, lane, "It is not in its own member mask.");
    }
    warp.offered[lane] = values[lane];
    warp.members[lane] = members[lane];
  });
  warp.synchronize();
}

void offer(Instruction& in, Value value, std::size_t memberOperand) {
  constexpr std::array kOffers{runOffer<bool>, runOffer<U32>, runOffer<U64>};
  if (!in.take("sync")) in.fail("needs .sync on sm_70 and later");
  in.builder.perform(kOffers[static_cast<U32>(value.row)],
                     {value, in.read(memberOperand, typeOf<U32>)});
}

enum class ShuffleMode : U8 { Up, Down, Butterfly, Index };

// A lane, or kLanes where the source is out of range.
U32 shuffleSource(U32 lane, U32 b, U32 c, Immediate mode) {
  const S32 own = lane;
  const S32 operand = b % kLanes;
  const S32 segment = (c >> 8) % kLanes;
  const S32 first = own & segment;
  const S32 limit = first | (c % kLanes & ~segment);
  const auto upTo = [&](S32 source) -> U32 { return source <= limit ? source : kLanes; };
  switch (static_cast<ShuffleMode>(mode)) {
    case ShuffleMode::Up: return own - operand >= limit ? own - operand : kLanes;
    case ShuffleMode::Down: return upTo(own + operand);
    case ShuffleMode::Butterfly: return upTo(own ^ operand);
    default: return upTo(first | (operand & ~segment));
  }
}

bool isLane(U32 source) { return source < kLanes; }

// What a lane outside the mask gives is undefined. A fixed pattern makes the mistake show.
void runShuffle(Warp& warp, const Step& step) {
  constexpr U32 kUndefined = 0xdeadbeef;
  const Input<U32> sources(warp, step, 0);
  const Mask live = warp.live();
  writeActiveLanes<U32>(warp, step, [&](unsigned lane) -> U32 {
    const U32 source = isLane(sources[lane]) ? sources[lane] : lane;
    return (warp.members[lane] & live & laneBit(source)) != 0 ? warp.offered[source] : kUndefined;
  });
}

// The destination of "d" or "d|p".
const Operand& firstTarget(Instruction& in) {
  const Operand& target = in.operand(0);
  return target.form == Operand::Form::Pair ? target.parts[0] : target;
}

void decodeShuffle(Instruction& in) {
  const Type type = in.takeType();
  if (!in.has("sync")) in.fail("needs .sync on sm_70 and later");
  const U32 mode = in.requireOneOf({"up", "down", "bfly", "idx"});
  const Value lane = *readNamed(in, {.form = Operand::Form::Name, .name = "%laneid"});
  const Value source = in.apply(scalar<shuffleSource>,
                                {lane, in.read(2, typeOf<U32>), in.read(3, typeOf<U32>)}, mode);
  offer(in, in.read(1, type), 4);
  const Operand& target = in.operand(0);
  in.write(firstTarget(in), in.apply({runShuffle}, {source}), type);
  if (target.form == Operand::Form::Pair)
    in.write(target.parts[1], in.apply(vectorised<isLane>, {source}), typeOf<bool>);
}

// Gives each lane a result that depends only on who its members are.
template <typename Compute>
void writeByMembers(Warp& warp, const Step& step, Compute compute) {
  Mask known = 0;
  U32 result = 0;
  writeActiveLanes<U32>(warp, step, [&](unsigned lane) {
    if (const Mask members = warp.members[lane] & warp.live(); members != known) {
      result = compute(members);
      known = members;
    }
    return result;
  });
}

void runBallot(Warp& warp, const Step& step) {
  writeByMembers(warp, step, [&](Mask members) {
    return lanesHolding<U64>(warp.offered, members, step.immediate);
  });
}

void runMatchAll(Warp& warp, const Step& step) {
  writeByMembers(warp, step, [&](Mask members) {
    return lanesHolding(warp.offered, members, warp.offered[firstLane(members)]) == members
               ? members
               : 0;
  });
}

void runMatchAny(Warp& warp, const Step& step) {
  writeActiveLanes<U32>(warp, step, [&](unsigned lane) {
    return lanesHolding(warp.offered, warp.members[lane] & warp.live(), warp.offered[lane]);
  });
}

bool hasLanes(Mask lanes) { return lanes != 0; }

void decodeVote(Instruction& in) {
  enum Mode : U8 { All, Any, Uniform, Ballot };
  const U32 mode = in.requireOneOf({"all", "any", "uni", "ballot"});
  const Type type = in.takeType();
  offer(in, in.read(1, typeOf<bool>), 2);
  Value value = in.apply({mode == Uniform ? runMatchAll : runBallot}, {}, mode != All);
  if (mode != Ballot) value = in.apply(vectorised<hasLanes>, {value});
  in.writeResult(mode == All ? inverse(in, value) : value, type);
}

void decodeMatch(Instruction& in) {
  const bool all = in.requireOneOf({"any", "all"}) != 0;
  offer(in, in.read(1, in.takeType()), 2);
  const Value lanes = in.apply({all ? runMatchAll : runMatchAny});
  const Operand& target = in.operand(0);
  if (target.form == Operand::Form::Pair)
    in.write(target.parts[1], in.apply(vectorised<hasLanes>, {lanes}), typeOf<bool>);
  in.write(firstTarget(in), lanes, typeOf<U32>);
}

template <typename T, auto Combine>
void runReduction(Warp& warp, const Step& step) {
  writeByMembers(warp, step, [&](Mask members) {
    auto total = static_cast<T>(warp.offered[firstLane(members)]);
    forLanes(members & (members - 1),
             [&](unsigned lane) { total = Combine(total, static_cast<T>(warp.offered[lane])); });
    return total;
  });
}

void decodeReduction(Instruction& in) {
  constexpr std::array kReductions{
      runReduction<U32, smaller<U32>>,       runReduction<U32, larger<U32>>,
      runReduction<U32, std::plus<U32>{}>,   runReduction<U32, std::bit_and<U32>{}>,
      runReduction<U32, std::bit_or<U32>{}>, runReduction<U32, std::bit_xor<U32>{}>};
  constexpr std::array kSigned{runReduction<S32, smaller<S32>>, runReduction<S32, larger<S32>>};
  const U32 choice = in.requireOneOf({"min", "max", "add", "and", "or", "xor"});
  const Type type = in.takeType();
  if (type.isFloat()) in.unknown();
  offer(in, in.read(1, type), 2);
  in.writeResult(in.apply({type.isSigned() && choice < kSigned.size() ? kSigned[choice]
                                                                      : kReductions[choice]}),
                 type);
}

void runActiveMask(Warp& warp, const Step& step) {
  writeAllLanes<U32>(warp, step, [active = warp.active](std::size_t) { return active; });
}

void runBarrier(Warp& warp, const Step& step) {
  const unsigned lane = firstLane(warp.active);
  const U32 barrier = Input<U32>(warp, step, 0)[lane];
  const U32 threads = Input<U32>(warp, step, 1)[lane];
  if (barrier >= Block::kBarriers || threads % kLanes != 0) {
    warp.fault(FaultKind::IllegalInstruction, lane, "Its barrier's number or size is bad.");
  }
  if (step.immediate != 0) {
    warp.waitAtBarrier(barrier, threads, warp.predicate(step.inputs[2]));
  } else if (lane == firstLane(warp.live())) {
    warp.block.arrive({barrier, threads});
  }
}

// The count of the threads for which the predicate held, or of those for which it did not.
void runBarrierCount(Warp& warp, const Step& step) {
  const BarrierArrival& totals = warp.barrierTotals;
  const U32 count = step.immediate != 0 ? totals.arrived - totals.votes : totals.votes;
  writeAllLanes<U32>(warp, step, [count](std::size_t) { return count; });
}

void decodeBarrier(Instruction& in) {
  if (in.take("warp")) {
    offer(in, {}, 0);
    in.builder.perform(runFence);
    return;
  }
  enum Mode : U8 { Sync, Arrive, Reduce };
  in.take("cta");
  in.take("aligned");
  const U32 mode = in.requireOneOf({"sync", "arrive", "red"});
  const std::size_t first = mode == Reduce ? 1 : 0;
  const bool counted = in.operandCount() > 1 + 2 * first;
  in.builder.perform(
      runBarrier,
      {in.read(first, typeOf<U32>), counted ? in.read(first + 1, typeOf<U32>) : Value{},
       mode == Reduce ? in.read(counted ? 3 : 2, typeOf<bool>) : Value{}},
      mode != Arrive);
  if (mode != Reduce) return;
  enum Reduction : U8 { Count, Any, All };
  const U32 reduction = in.requireOneOf({"popc", "or", "and"});
  Value value = in.apply({runBarrierCount}, {}, reduction == All);
  if (reduction != Count) value = in.apply(vectorised<hasLanes>, {value});
  in.writeResult(reduction == All ? inverse(in, value) : value, in.takeType());
}

}  // namespace

void addCollectives(DecoderTable& table) {
  table["shfl"] = decodeShuffle;
  table["vote"] = decodeVote;
  table["match"] = decodeMatch;
  table["redux"] = decodeReduction;
  table["bar"] = table["barrier"] = decodeBarrier;
  table["activemask"] = [](Instruction& in) {
    in.writeResult(in.apply({runActiveMask}), in.takeType());
  };
}

}  // namespace cuttle::ptx

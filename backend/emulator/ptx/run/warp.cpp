#include "run/warp.h"

#include <algorithm>
#include <cstring>
#include <format>

#include "run/block.h"

namespace cuttle::ptx {

// An odd number of cache lines keeps the lanes' variables out of each other's cache sets.
Warp::Warp(const Grid& grid, ResourceCache& resources, Block& block)
    : grid(grid),
      resources(resources),
      block(block),
      localStride(alignUp(grid.localBytes, 64) | 64) {
  bases_[1] = reinterpret_cast<std::uintptr_t>(grid.program.constants.data()) - 1;
  if (grid.localBytes != 0) local_.reserve(localStride * kLanes);
  Frame& outermost = vacantFrame();
  outermost.function = &grid.kernel;
  outermost.registers.reserve(grid.kernel.registerBytes);
}

void Warp::start(U32 warpNumber) {
  number = warpNumber;
  arrival = {};
  Frame& outermost = *frames_[0];
  outermost.lanes = kAllLanes >> (kLanes - std::min(kLanes, grid.threads - number * kLanes));
  outermost.localTop = grid.kernel.localBytes;
  paths_.push_back({grid.kernel.code.data(), &outermost, outermost.lanes, State::Ready});
}

Warp::Outcome Warp::run() {
  patience_ = kPatience;
  reschedule();
  while (const Step* step = next_) {
    next_ = step + 1;
    step->run(*this, *step);
  }
  if (paths_.empty()) return Outcome::Ended;
  if (std::ranges::contains(paths_, State::Yielded, &Path::state)) {
    setStates(State::Yielded, State::Ready);
    return Outcome::Yielded;
  }
  if (synchronizing_ != 0) {
    resume(*std::ranges::find(paths_, State::Synchronizing, &Path::state));
    fault(FaultKind::IllegalInstruction, firstLane(active), "It waits for lanes that never come.");
  }
  return Outcome::AtBarrier;
}

void Warp::setStates(State from, State to) {
  for (Path& path : paths_) {
    if (path.state == from) path.state = to;
  }
}

void Warp::park(const Path& path) {
  for (Path& other : paths_) {
    if (other.next == path.next && other.frame == path.frame && other.state == path.state) {
      other.lanes |= path.lanes;
      return;
    }
  }
  paths_.push_back(path);
}

void Warp::resume(const Path& path) {
  frame = path.frame;
  active = path.lanes;
  whole = active == frame->lanes;
  next_ = path.next;
  code_ = frame->function->code.data();
  bases_[0] = reinterpret_cast<std::uintptr_t>(frame->registers.data());
}

void Warp::suspend(State state) {
  if (active != 0) park({next_, frame, active, state});
  active = 0;
}

void Warp::reschedule(bool yield) {
  suspend(yield ? State::Yielded : State::Ready);
  if (synchronizing_ != 0) releaseSynchronized();

  Path* first = nullptr;
  for (Path& path : paths_) {
    if (path.state != State::Ready) continue;
    if (first == nullptr || path.frame->depth > first->frame->depth ||
        (path.frame == first->frame && path.next < first->next)) {
      first = &path;
    }
  }
  if (first == nullptr) {
    next_ = nullptr;
    return;
  }
  resume(*first);
  *first = paths_.back();
  paths_.pop_back();

  horizon_ = code_ + frame->function->code.size();
  for (const Path& path : paths_) {
    if (path.state != State::Ready || path.frame != frame) continue;
    if (path.next == next_) {
      reschedule();
      return;
    }
    horizon_ = std::min(horizon_, path.next);
  }
}

void Warp::divert(Mask lanes, U32 position) {
  const Step* target = code_ + position;
  park({target, frame, lanes, runsOutOfPatience(target) ? State::Yielded : State::Ready});
  horizon_ = std::min(horizon_, target);
  active &= ~lanes;
  whole = false;
}

Frame& Warp::vacantFrame() {
  for (const auto& known : frames_) {
    if (known->lanes == 0) return *known;
  }
  return *frames_.emplace_back(std::make_unique<Frame>());
}

void Warp::growStack(Frame& grown, U64 top) const {
  if (top > grid.localBytes) {
    fault(FaultKind::StackOverflow, firstLane(active), "Its stack has overflowed.");
  }
  grown.localTop = top;
}

void Warp::copyInFrames(Mask lanes, const Frame& from, const std::vector<Parameter>& sources,
                        const Frame& to, const std::vector<Parameter>& targets) const {
  for (std::size_t index = 0; index < sources.size(); ++index) {
    const U32 source = from.localBase + sources[index].offset;
    const U32 target = to.localBase + targets[index].offset;
    const U32 bytes = sources[index].bytes;
    forLanes(lanes, [&](unsigned lane) {
      std::memcpy(local(lane) + target, local(lane) + source, bytes);
    });
  }
}

void Warp::call(Mask lanes, const Function& callee, const Signature& call) {
  if (!callee.defined || callee.isKernel || !callee.signature.matches(call)) {
    fault(FaultKind::IllegalInstruction, firstLane(lanes), "The call does not suit its target.");
  }
  Frame& entered = vacantFrame();
  // Even an empty frame takes room, so that endless recursion overflows.
  const U64 base = alignUp(frame->localTop + 1, callee.localAlignment);
  growStack(entered, base + callee.localBytes);
  entered.function = &callee;
  entered.caller = frame;
  entered.returnTo = next_;
  entered.call = &call;
  entered.lanes = lanes;
  entered.depth = frame->depth + 1;
  entered.localBase = base;
  entered.registers.reserve(callee.registerBytes);
  copyInFrames(lanes, *frame, call.parameters, entered, callee.signature.parameters);
  park({callee.code.data(), &entered, lanes, State::Ready});
  active &= ~lanes;
}

void Warp::returnToCaller() {
  frame->lanes &= ~active;
  if (frame->caller != nullptr) {
    copyInFrames(active, *frame, frame->function->signature.results, *frame->caller,
                 frame->call->results);
    park({frame->returnTo, frame->caller, active, State::Ready});
  }
  active = 0;
  reschedule();
}

void Warp::exit() {
  for (Frame* left = frame; left != nullptr; left = left->caller) left->lanes &= ~active;
  active = 0;
  reschedule();
}

void Warp::synchronize() {
  if (active == live()) return;
  synchronizing_ |= active;
  suspend(State::Synchronizing);
  reschedule();
}

void Warp::releaseSynchronized() {
  Mask released = 0;
  for (Mask waiting = synchronizing_; waiting != 0;) {
    // A member that waits with another mask is at another instruction, and has yet to come.
    const Mask wanted = members[firstLane(waiting)];
    const Mask gathered = lanesHolding(members, waiting, wanted);
    if (gathered == (wanted & live())) released |= gathered;
    waiting &= ~gathered;
  }
  synchronizing_ &= ~released;

  // All take their results at once, before any can make another offer.
  for (std::size_t index = 0; released != 0; ++index) {
    Path path = paths_[index];
    path.lanes &= released;
    if (path.lanes == 0) continue;
    released &= ~path.lanes;
    paths_[index].lanes &= ~path.lanes;
    resume(path);
    ++next_;
    path.next->run(*this, *path.next);
    suspend(State::Ready);
  }
  std::erase_if(paths_, [](const Path& path) { return path.lanes == 0; });
}

void Warp::waitAtBarrier(U32 barrier, U32 threads, Mask votes) {
  if (arrival.arrived != 0 && arrival.barrier != barrier) {
    fault(FaultKind::IllegalInstruction, firstLane(active), "Its warp waits at two barriers.");
  }
  arrival = {barrier, threads, arrival.arrived + std::popcount(active),
             arrival.votes + std::popcount(votes & active)};
  suspend(State::AtBarrier);
  reschedule();
}

void Warp::leaveBarrier(const BarrierArrival& totals) {
  barrierTotals = totals;
  arrival = {};
  setStates(State::AtBarrier, State::Ready);
}

void Warp::fault(FaultKind kind, unsigned lane, std::string_view problem) const {
  const U32* id = &grid.threadIds[number * kLanes + lane];
  const std::size_t stride = grid.warps * kLanes;
  const U32 line = (next_ != nullptr ? next_ : paths_.front().next)[-1].line;
  throw FaultRaised{
      {kind, std::format("Kernel '{}', PTX line {}, block ({}, {}, {}), thread ({}, {}, {}): {}",
                         grid.entry.name, line, block.id[0], block.id[1], block.id[2], id[0],
                         id[stride], id[2 * stride], problem)}};
}

}  // namespace cuttle::ptx

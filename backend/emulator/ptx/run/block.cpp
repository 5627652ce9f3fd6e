#include "run/block.h"

#include <algorithm>

namespace cuttle::ptx {

Block::Block(const Grid& grid, ResourceCache& resources) : grid_(grid), resources_(resources) {
  shared_.reserve(grid.sharedBytes);
}

void Block::start(U64 index) {
  multiprocessor = index % std::max(grid_.launch.multiprocessors, 1U);
  for (std::size_t dimension = 0; dimension < id.size(); ++dimension) {
    id[dimension] = index % grid_.launch.grid[dimension];
    index /= grid_.launch.grid[dimension];
  }
  barriers_ = {};
  started_ = ended_ = 0;
}

bool Block::run() {
  yielded = false;
  for (Resident& resident : residents_) {
    if (!resident.atBarrier) giveTurn(resident);
  }
  while (started_ < grid_.warps) {
    if (spare_.empty()) spare_.push_back(std::make_unique<Warp>(grid_, resources_, *this));
    residents_.push_back({std::move(spare_.back())});
    spare_.pop_back();
    residents_.back().warp->start(started_++);
    giveTurn(residents_.back());
  }
  std::erase_if(residents_, [](const Resident& resident) { return !resident.warp; });
  if (waiting_ != 0 && waiting_ == residents_.size()) {
    const Warp& warp = *residents_.front().warp;
    warp.fault(FaultKind::IllegalInstruction, firstLane(warp.live()),
               "It waits at a barrier that can never complete.");
  }
  return residents_.empty();
}

void Block::giveTurn(Resident& resident) {
  switch (resident.warp->run()) {
    case Warp::Outcome::Yielded: yielded = true; break;
    case Warp::Outcome::AtBarrier:
      resident.atBarrier = true;
      ++waiting_;
      arrive(resident.warp->arrival);
      break;
    case Warp::Outcome::Ended:
      spare_.push_back(std::move(resident.warp));
      ++ended_;
      if (waiting_ == 0) break;
      for (Barrier& barrier : barriers_) completeIfFull(barrier);
  }
}

void Block::arrive(const BarrierArrival& arrival) {
  Barrier& barrier = barriers_[arrival.barrier];
  ++barrier.warps;
  barrier.totals = {arrival.barrier, arrival.threads, barrier.totals.arrived + arrival.arrived,
                    barrier.totals.votes + arrival.votes};
  completeIfFull(barrier);
}

void Block::completeIfFull(Barrier& barrier) {
  const U32 needed =
      barrier.totals.threads != 0 ? barrier.totals.threads / kLanes : grid_.warps - ended_;
  if (barrier.warps == 0 || barrier.warps < needed) return;
  for (Resident& resident : residents_) {
    if (!resident.atBarrier || resident.warp->arrival.barrier != barrier.totals.barrier) continue;
    resident.warp->leaveBarrier(barrier.totals);
    resident.atBarrier = false;
    --waiting_;
  }
  barrier = {};
}

}  // namespace cuttle::ptx

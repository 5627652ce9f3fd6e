#include <algorithm>
#include <utility>

#include "instructions/families.h"
#include "load/builder.h"

namespace cuttle::ptx {
namespace {

// Makes branches bypass blocks that only jump.
void threadJumps(std::vector<BasicBlock>& blocks) {
  constexpr int kMaxHops = 8;
  for (BasicBlock& block : blocks) {
    for (BlockId& successor : block.successors) {
      for (int hop = 0; hop < kMaxHops; ++hop) {
        const BasicBlock& next = blocks[successor];
        if (next.steps.size() != 1 || next.steps[0].run != runJump) break;
        successor = next.successors[0];
      }
    }
  }
}

std::vector<BlockId> reversePostorder(const std::vector<BasicBlock>& blocks) {
  std::vector<BlockId> order;
  std::vector<bool> seen(blocks.size());
  std::vector<std::pair<BlockId, std::size_t>> stack{{0, 0}};
  seen[0] = true;
  while (!stack.empty()) {
    const auto [id, visited] = stack.back();
    if (visited == blocks[id].successors.size()) {
      order.push_back(id);
      stack.pop_back();
      continue;
    }
    ++stack.back().second;
    const BlockId next = blocks[id].successors[visited];
    if (!seen[next]) stack.emplace_back(next, 0);
    seen[next] = true;
  }
  std::ranges::reverse(order);
  return order;
}

class LoopGatherer {
 public:
  LoopGatherer(const std::vector<BasicBlock>& blocks, std::vector<BlockId>& order)
      : order_(order),
        predecessors_(blocks.size()),
        position_(blocks.size()),
        loopOf_(blocks.size(), kNoLoop),
        budget_(kEffortPerBlock * static_cast<S64>(blocks.size())) {
    for (U32 at = 0; at < order.size(); ++at) {
      position_[order[at]] = at;
      for (const BlockId next : blocks[order[at]].successors) {
        predecessors_[next].push_back(order[at]);
      }
    }
  }

  // Moves the loop that the block heads, if any, in front of its exits. Returns the blocks that
  // branch back to the header, the last of them last.
  std::vector<BlockId> gather(U32 start) {
    const BlockId header = order_[start];
    std::vector<BlockId> latches = predecessors_[header];
    std::erase_if(latches, [&](BlockId id) { return position_[id] < start; });
    if (latches.empty() || budget_ < 0) return {};

    U32 last = start;
    loopOf_[header] = header;
    for (std::vector<BlockId> work = latches; !work.empty(); --budget_) {
      const BlockId id = work.back();
      work.pop_back();
      if (position_[id] < start || std::exchange(loopOf_[id], header) == header) continue;
      last = std::max(last, position_[id]);
      work.append_range(predecessors_[id]);
    }
    std::stable_partition(order_.begin() + start, order_.begin() + last + 1,
                          [&](BlockId id) { return loopOf_[id] == header; });
    for (U32 at = start; at <= last; ++at) position_[order_[at]] = at;
    budget_ -= last - start;
    std::ranges::sort(latches, {}, [&](BlockId id) { return position_[id]; });
    latches.erase(std::unique(latches.begin(), latches.end()), latches.end());
    return latches;
  }

 private:
  static constexpr BlockId kNoLoop = ~BlockId{0};
  // Any order computes the same, so absurdly deep nests are left as they are.
  static constexpr S64 kEffortPerBlock = 200;

  std::vector<BlockId>& order_;
  std::vector<std::vector<BlockId>> predecessors_;
  std::vector<U32> position_;
  std::vector<BlockId> loopOf_;
  S64 budget_;
};

}  // namespace

std::vector<BlockId> orderBlocks(std::vector<BasicBlock>& blocks) {
  threadJumps(blocks);
  std::vector<BlockId> order = reversePostorder(blocks);
  LoopGatherer loops(blocks, order);

  // Lanes that take different ways back to a loop's header meet in a new block first.
  std::vector<std::vector<BlockId>> following(blocks.size());
  std::vector<BlockId> result;
  for (U32 at = 0; at < order.size(); ++at) {
    const BlockId id = order[at];
    if (const std::vector<BlockId> latches = loops.gather(at); latches.size() > 1) {
      const auto meeting = static_cast<BlockId>(blocks.size());
      blocks.push_back({{Step{.run = runJump, .line = blocks[id].steps[0].line}}, {id}});
      for (const BlockId latch : latches)
        std::ranges::replace(blocks[latch].successors, id, meeting);
      following[latches.back()].push_back(meeting);
    }
    result.push_back(id);
    result.insert(result.end(), following[id].rbegin(), following[id].rend());
  }
  return result;
}

}  // namespace cuttle::ptx

#include "graph_cache.h"

#include <bit>

namespace cuttle {
namespace {

constexpr std::size_t kShortestChain = 2;
constexpr std::size_t kLongestReadyChain = 3;  // A kernel between two signals.
constexpr std::size_t kMostGraphs = 48;

// Making a graph takes longer the more nodes it has, and saves only a few launches each time.
std::size_t sightingsWorthAGraph(std::size_t length) { return 3 + length / 16; }

// `block` must outlive the result.
CUDA_KERNEL_NODE_PARAMS nodeParameters(const Grid& grid, void*& block) {
  block = const_cast<std::byte*>(grid.parameters.data());
  return {grid.function,   grid.blocks[0],  grid.blocks[1],   grid.blocks[2], grid.threads[0],
          grid.threads[1], grid.threads[2], grid.sharedBytes, &block};
}

bool isSameLaunch(const Grid& one, const Grid& other) {
  return one.function == other.function && one.blocks == other.blocks &&
         one.threads == other.threads && one.sharedBytes == other.sharedBytes &&
         one.parameters.size() == other.parameters.size() &&
         std::memcmp(one.parameters.data(), other.parameters.data(), one.parameters.size()) == 0;
}

}  // namespace

void launchAlone(const Grid& grid, CUstream stream) {
  void* block = const_cast<std::byte*>(grid.parameters.data());
  check(cuda().cuLaunchKernel(grid.function, grid.blocks[0], grid.blocks[1], grid.blocks[2],
                              grid.threads[0], grid.threads[1], grid.threads[2], grid.sharedBytes,
                              stream, &block, nullptr));
}

void GraphCache::launchChain(std::span<const Grid* const> grids, CUstream stream) {
  // A length that keeps coming back gets a graph. Any other is made of powers of two.
  if (grids.size() > kLongestReadyChain) noteLength(std::min(grids.size(), kLongestChain));
  while (!grids.empty()) {
    std::size_t length = std::min(grids.size(), kLongestChain);
    if (length > kLongestReadyChain && timesSeen_[length] < sightingsWorthAGraph(length)) {
      length = std::bit_floor(length);
    }
    if (length < kShortestChain) {
      launchAlone(*grids.front(), stream);
    } else {
      launch(grids.first(length), {}, stream);
    }
    grids = grids.subspan(length);
  }
}

// Batches that a timer cuts have any length, and each of those comes up now and then.
void GraphCache::noteLength(std::size_t length) {
  std::atomic<std::uint8_t>& seen = timesSeen_[length];
  if (seen < sightingsWorthAGraph(length)) {
    seen = std::ranges::count(recentLengths_, length) > 0 ? seen + 1 : 1;
  }
  std::shift_right(recentLengths_.begin(), recentLengths_.end(), 1);
  recentLengths_.front() = length;
}

void GraphCache::launchWeb(std::span<const Grid* const> grids, const Dependencies& dependencies,
                           CUstream stream) {
  launch(grids, dependencies, stream);
}

void GraphCache::rehearse(const Grid& idle, CUstream stream) {
  std::array<const Grid*, kLongestReadyChain> grids{};
  grids.fill(&idle);
  for (std::size_t length = kShortestChain; length <= kLongestReadyChain; ++length) {
    launch(std::span(grids).first(length), {}, stream);
  }
}

void GraphCache::launch(std::span<const Grid* const> grids, const Dependencies& dependencies,
                        CUstream stream) {
  const bool eager =
      chainsEagerly_ && dependencies.empty() && std::ranges::all_of(grids, &Grid::mayStartEarly);
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(graphs_, [&](const Graph& graph) {
    return graph.hasShape(grids.size(), dependencies, eager);
  });
  if (found != graphs_.end()) {
    graphs_.splice(graphs_.begin(), graphs_, found);
    graphs_.front().update(grids);
  } else {
    if (graphs_.size() == kMostGraphs) {
      timesSeen_[graphs_.back().size()] = 0;
      graphs_.pop_back();
    }
    std::list<Graph> fresh(1);
    fresh.front().build(grids, dependencies, eager);
    graphs_.splice(graphs_.begin(), fresh);
  }
  graphs_.front().launch(stream);
}

void GraphCache::forget(CUfunction function) {
  const std::lock_guard lock(mutex_);
  graphs_.remove_if([&](const Graph& graph) { return graph.names(function); });
}

GraphCache::Graph::~Graph() {
  if (executable_ != nullptr) cuda().cuGraphExecDestroy(executable_);
  if (graph_ != nullptr) cuda().cuGraphDestroy(graph_);
}

void GraphCache::Graph::build(std::span<const Grid* const> grids, const Dependencies& dependencies,
                              bool eager) {
  dependencies_ = dependencies;
  eager_ = eager;
  check(cuda().cuGraphCreate(&graph_, 0));
  nodes_.reserve(grids.size());
  for (const Grid* grid : grids) {
    SmallVector<CUgraphNode, 8> before;
    if (!dependencies.empty()) {
      for (std::uint64_t bits = dependencies[nodes_.size()]; bits != 0; bits &= bits - 1) {
        before.push_back(nodes_[std::countr_zero(bits)].handle);
      }
    } else if (!nodes_.empty()) {
      before.push_back(nodes_.back().handle);
    }
    const bool followsEagerly = eager && !before.empty();
    void* block = nullptr;
    const CUDA_KERNEL_NODE_PARAMS parameters = nodeParameters(*grid, block);
    CUgraphNode node = nullptr;
    check(cuda().cuGraphAddKernelNode(&node, graph_, before.data(),
                                      followsEagerly ? 0 : before.size(), &parameters));
    if (followsEagerly) {
      const CUgraphEdgeData edge{.from_port = CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC,
                                 .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
      check(cuda().cuGraphAddDependencies_v2(graph_, before.data(), &node, &edge, 1));
    }
    nodes_.push_back({node, grid->function, *grid});
  }
  check(cuda().cuGraphInstantiate(&executable_, graph_, 0));
}

void GraphCache::Graph::update(std::span<const Grid* const> grids) {
  for (std::size_t index = 0; index < grids.size(); ++index) {
    Node& node = nodes_[index];
    if (isSameLaunch(node.grid, *grids[index])) continue;
    void* block = nullptr;
    const CUDA_KERNEL_NODE_PARAMS parameters = nodeParameters(*grids[index], block);
    check(cuda().cuGraphExecKernelNodeSetParams(executable_, node.handle, &parameters));
    node.grid = *grids[index];
  }
}

void GraphCache::Graph::launch(CUstream stream) const {
  check(cuda().cuGraphLaunch(executable_, stream));
}

bool GraphCache::Graph::hasShape(std::size_t size, const Dependencies& dependencies,
                                 bool eager) const {
  return nodes_.size() == size && eager_ == eager && dependencies_ == dependencies;
}

bool GraphCache::Graph::names(CUfunction function) const {
  return std::ranges::any_of(nodes_, [&](const Node& node) {
    return node.firstFunction == function || node.grid.function == function;
  });
}

}  // namespace cuttle

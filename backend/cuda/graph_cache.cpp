#include "graph_cache.h"

#include <bit>

namespace cuttle {
namespace {

constexpr std::size_t kShortestChain = 2;
// CUDA holds host and device memory for each graph, and for each of its nodes.
constexpr std::size_t kMostGraphs = 32;
constexpr std::size_t kMostNodes = 2048;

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
  lengths_.note(grids.size());
  while (!grids.empty()) {
    const std::size_t length = lengths_.firstPiece(grids.size());
    if (length < kShortestChain) {
      launchAlone(*grids.front(), stream);
    } else {
      launch(grids.first(length), {}, stream);
    }
    grids = grids.subspan(length);
  }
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
  const std::lock_guard lock(mutex_);
  try {
    graphFor(grids, dependencies).launch(stream);
  } catch (const CudaError& error) {
    // A program may fill the device with its buffers, and its kernels must still run.
    if (error.result() != CUDA_ERROR_OUT_OF_MEMORY) throw;
    for (const Grid* grid : grids) launchAlone(*grid, stream);
  }
}

GraphCache::Graph& GraphCache::graphFor(std::span<const Grid* const> grids,
                                        const Dependencies& dependencies) {
  const bool eager =
      chainsEagerly_ && dependencies.empty() && std::ranges::all_of(grids, &Grid::mayStartEarly);
  const auto found = std::ranges::find_if(graphs_, [&](const Graph& graph) {
    return graph.hasShape(grids.size(), dependencies, eager);
  });
  if (found != graphs_.end()) {
    graphs_.splice(graphs_.begin(), graphs_, found);
    graphs_.front().update(grids);
  } else {
    makeRoomFor(grids.size());
    std::list<Graph> fresh(1);
    fresh.front().build(grids, dependencies, eager);
    graphs_.splice(graphs_.begin(), fresh);
  }
  return graphs_.front();
}

void GraphCache::makeRoomFor(std::size_t nodes) {
  for (const Graph& graph : graphs_) nodes += graph.size();
  for (; graphs_.size() >= kMostGraphs || nodes > kMostNodes; graphs_.pop_back()) {
    nodes -= graphs_.back().size();
    lengths_.forget(graphs_.back().size());
  }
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

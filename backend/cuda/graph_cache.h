#pragma once

#include <list>
#include <mutex>
#include <span>
#include <vector>

#include "chain_lengths.h"
#include "operation.h"

namespace cuttle {

inline constexpr std::size_t kLargestWeb = 64;

// For each node of a web, the earlier ones that it waits for, as bits. A chain has none.
using Dependencies = std::vector<std::uint64_t>;

// Instantiating a graph costs as much as launching its kernels twice, and changing a node far less.
// So a stream keeps graphs by their shape alone, and puts any kernels into them.
class GraphCache {
 public:
  // With `chainsEagerly`, a kernel is launched while the one before it ends, in each chain whose
  // grids all allow that.
  explicit GraphCache(bool chainsEagerly) : chainsEagerly_(chainsEagerly) {}

  void launchChain(std::span<const Grid* const> grids, CUstream stream);
  void launchWeb(std::span<const Grid* const> grids, const Dependencies& dependencies,
                 CUstream stream);
  // Builds and launches the shortest chains, out of a grid that has no effect.
  void rehearse(const Grid& idle, CUstream stream);
  // Drops the graphs that name a function which is about to be unloaded.
  void forget(CUfunction function);

 private:
  class Graph {
   public:
    Graph() = default;
    ~Graph();
    Graph(const Graph&) = delete;
    Graph& operator=(const Graph&) = delete;

    void build(std::span<const Grid* const> grids, const Dependencies& dependencies, bool eager);
    void update(std::span<const Grid* const> grids);
    void launch(CUstream stream) const;
    [[nodiscard]] bool hasShape(std::size_t size, const Dependencies& dependencies,
                                bool eager) const;
    [[nodiscard]] bool names(CUfunction function) const;
    [[nodiscard]] std::size_t size() const { return nodes_.size(); }

   private:
    struct Node {
      CUgraphNode handle = nullptr;
      CUfunction firstFunction = nullptr;
      Grid grid;
    };

    CUgraph graph_ = nullptr;
    CUgraphExec executable_ = nullptr;
    Dependencies dependencies_;
    bool eager_ = false;
    std::vector<Node> nodes_;
  };

  void launch(std::span<const Grid* const> grids, const Dependencies& dependencies,
              CUstream stream);
  Graph& graphFor(std::span<const Grid* const> grids, const Dependencies& dependencies);
  void makeRoomFor(std::size_t nodes);

  bool chainsEagerly_;
  std::mutex mutex_;
  std::list<Graph> graphs_;  // The last one used is first.
  ChainLengths lengths_;
};

void launchAlone(const Grid& grid, CUstream stream);

}  // namespace cuttle

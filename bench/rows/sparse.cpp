#include "harness/job.h"

namespace cuttle::bench {
namespace {

using std::size_t;

// A node within a thousand of `node`, as a well-ordered mesh has them.
int nearby(size_t node, size_t edge, int nodes) {
  return static_cast<int>((node + noise(7, edge) % 1024) % nodes);
}

// Compressed rows of 1 to 15 entries.
struct Graph {
  explicit Graph(Job& job) : nodes(job.size(200, 10'000, 2'000'000)) {
    int edges = 0;
    starts = job.table(nodes + 1, [&](size_t node) {
      return node == 0 ? 0 : edges += 1 + static_cast<int>(noise(3, node) % 15);
    });
    size_t node = 0;
    targets = job.table(edges, [&](int edge) {
      if (edge == starts[node + 1]) ++node;
      return nearby(node, edge, nodes);
    });
  }

  [[nodiscard]] int degree(size_t node) const { return starts[node + 1] - starts[node]; }

  template <typename Term>
  [[nodiscard]] double sumOverEdges(size_t node, const Term& term) const {
    return sumOver(degree(node), [&](size_t k) { return term(starts[node] + k); });
  }

  int nodes;
  Table<int> starts;
  Table<int> targets;
};

void spmvCsr(Job& job) {
  const Graph graph(job);
  const auto values = job.random(graph.targets.count), x = job.random(graph.nodes);
  const auto y = job.output(graph.nodes);
  job.launch({roundUp(graph.nodes, 128)}, {128}, graph.nodes, graph.starts, graph.targets, values,
             x, y);
  job.expect(y, [&](size_t row) {
    return graph.sumOverEdges(row, [&](size_t k) { return values[k] * x[graph.targets[k]]; });
  });
}

void spmvEll(Job& job) {
  const int rows = job.size(100, 5000, 1'500'000), width = 27;
  const auto columns = job.table(rows * width, [&](int k) { return nearby(k % rows, k, rows); });
  const auto values = job.random(rows * width), x = job.random(rows);
  const auto y = job.output(rows);
  job.launch({roundUp(rows, 256)}, {256}, rows, width, columns, values, x, y);
  job.expect(y, [&](size_t row) {
    return sumOver(width,
                   [&](size_t k) { return values[k * rows + row] * x[columns[k * rows + row]]; });
  });
}

void pagerankStep(Job& job) {
  const Graph graph(job);
  const auto rank = job.random(graph.nodes);
  const auto next = job.output(graph.nodes);
  job.launch({graph.nodes}, {}, graph.nodes, graph.starts, graph.targets, rank, next, 0.85F);
  job.expect(next, [&](size_t node) {
    return 0.15 / graph.nodes + 0.85 * graph.sumOverEdges(node, [&](size_t k) {
      return rank[graph.targets[k]] / graph.degree(graph.targets[k]);
    });
  });
}

void bfsLevel(Job& job) {
  const Graph graph(job);
  const int level = 3;
  const auto levels = job.table(graph.nodes, [](size_t i) -> cl_uchar { return noise(5, i) % 16; });
  const auto reached = job.output<cl_uchar>(graph.nodes);
  job.launch({roundUp(graph.nodes, 256)}, {256}, graph.nodes, graph.starts, graph.targets, levels,
             reached, level);
  job.expect(reached, [&](size_t node) {
    return levels[node] > level && graph.sumOverEdges(node, [&](size_t k) {
      return levels[graph.targets[k]] == level;
    }) > 0;
  });
}

void embeddingLookup(Job& job) {
  const cl_uint entries = job.size(50, 1000, 200'000), width = 96;
  const int lookups = job.size(8, 1024, 400'000);
  const auto table = job.random(entries * width);
  const auto keys = job.random<cl_uint>(lookups);
  const auto out = job.output(lookups * width);
  job.launch({lookups * width}, {}, table, keys, out, entries, width);
  job.expect(
      out, [&](size_t i) { return table[keys[i / width] % entries * width + i % width]; }, 0);
}

}  // namespace

void addSparseRows(Rows& rows) {
  addKernelRows(rows, "sparse",
                {{"spmv_csr", spmvCsr},
                 {"spmv_ell", spmvEll},
                 {"pagerank_step", pagerankStep},
                 {"bfs_level", bfsLevel},
                 {"embedding_lookup", embeddingLookup}});
}

}  // namespace cuttle::bench

// Graphs of kernels. A programmatic edge is an ordinary one here.

#include <algorithm>
#include <span>

#include "launch.h"
#include "settings.h"
#include "stream.h"

namespace cuttle::emulator {
namespace {

struct Node {
  KernelCall call;
  std::vector<std::size_t> after;
  bool startsEarly = false;
};

struct Graph {
  static constexpr std::string_view kKind = "graph";
  std::vector<Node> nodes;
  std::vector<CUgraphNode> handles;
};

// It dies with its graph, so a graph must outlive the updates of its executables.
struct NodeName {
  static constexpr std::string_view kKind = "node";
  CUgraph graph;
  std::size_t index;
};

struct Executable {
  static constexpr std::string_view kKind = "executable";
  CUgraph graph;
  std::vector<Node> nodes;
  std::vector<std::size_t> order;
  TaskRef lastLaunch;  // Launches of one executable never overlap.
};

std::size_t indexIn(CUgraph graph, CUgraphNode node) {
  const auto name = Handles<NodeName>::get(node);
  requireValue(name->graph == graph, "The node is of another graph.");
  return name->index;
}

void addEdge(Node& to, std::size_t from) {
  requireValue(!std::ranges::contains(to.after, from), "The edge exists already.");
  to.after.push_back(from);
}

// Every node comes after those that it depends on.
std::vector<std::size_t> sortNodes(const std::vector<Node>& nodes) {
  std::vector<std::size_t> dependents(nodes.size());
  for (const Node& node : nodes) {
    for (const std::size_t earlier : node.after) ++dependents[earlier];
  }
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    if (dependents[i] == 0) order.push_back(i);
  }
  for (std::size_t next = 0; next < order.size(); ++next) {
    for (const std::size_t earlier : nodes[order[next]].after) {
      if (--dependents[earlier] == 0) order.push_back(earlier);
    }
  }
  requireValue(order.size() == nodes.size(), "The graph has a cycle.");
  std::ranges::reverse(order);
  return order;
}

void launchGraph(Executable& executable, Stream& stream) {
  std::vector<Action> actions;  // Made first, so that a refused launch runs nothing.
  actions.reserve(executable.nodes.size());
  for (const Node& node : executable.nodes) {
    // A GPU would run it, beside the kernel that it depends on.
    requireValue(!node.startsEarly || node.call.function().awaitsEarlierGrid,
                 "A kernel behind a programmatic edge has no griddepcontrol.wait.");
    actions.push_back(node.call.action());
  }
  const TaskRef start = stream.append({}, {executable.lastLaunch});
  std::vector<TaskRef> tasks(actions.size());
  for (const std::size_t index : executable.order) {
    std::vector<TaskRef> after{start};
    for (const std::size_t earlier : executable.nodes[index].after) after.push_back(tasks[earlier]);
    tasks[index] = schedule(*stream.device, std::move(actions[index]), after);
  }
  executable.lastLaunch = stream.append({}, std::move(tasks));
}

}  // namespace
}  // namespace cuttle::emulator

using namespace cuttle::emulator;

CUresult cuGraphCreate(CUgraph* graph, unsigned flags) {
  return guard(Needs::NoFault, [&] {
    requireValue(flags == 0, "The flags must be 0.");
    auto& out = pointee(graph);
    out = Handles<Graph>::add<CUgraph>(std::make_shared<Graph>());
  });
}

CUresult cuGraphDestroy(CUgraph handle) {
  return guard(Needs::NoFault, [&] {
    const auto graph = Handles<Graph>::remove(handle);
    for (CUgraphNode node : graph->handles) Handles<NodeName>::remove(node);
  });
}

CUresult cuGraphAddKernelNode(CUgraphNode* added, CUgraph handle, const CUgraphNode* dependencies,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS* request) {
  return guard(Needs::Context, [&] {
    const auto graph = Handles<Graph>::get(handle);
    Node node{KernelCall(pointee(request))};
    for (CUgraphNode earlier : std::span(dependencies, count)) {
      addEdge(node, indexIn(handle, earlier));
    }
    auto& out = pointee(added);
    out = Handles<NodeName>::add<CUgraphNode>(
        std::make_shared<NodeName>(NodeName{handle, graph->nodes.size()}));
    graph->nodes.push_back(std::move(node));
    graph->handles.push_back(out);
  });
}

CUresult cuGraphAddDependencies(CUgraph handle, const CUgraphNode* from, const CUgraphNode* to,
                                const CUgraphEdgeData* edges, size_t count) {
  return guard(Needs::NoFault, [&] {
    require(settings().driverVersion >= 12030, CUDA_ERROR_NOT_SUPPORTED,
            "Edge data came with CUDA 12.3.");
    const auto graph = Handles<Graph>::get(handle);
    for (std::size_t i = 0; i < count; ++i) {
      requireValue(edges == nullptr ||
                       edges[i].from_port != CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC ||
                       edges[i].type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC,
                   "The programmatic port needs a programmatic edge.");
      Node& node = graph->nodes[indexIn(handle, to[i])];
      addEdge(node, indexIn(handle, from[i]));
      node.startsEarly |=
          edges != nullptr && edges[i].type == CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC;
    }
  });
}

CUresult cuGraphInstantiate(CUgraphExec* executable, CUgraph handle, unsigned long long /*flags*/) {
  return guard(Needs::Context, [&] {
    const auto graph = Handles<Graph>::get(handle);
    auto& out = pointee(executable);
    out = Handles<Executable>::add<CUgraphExec>(
        std::make_shared<Executable>(Executable{handle, graph->nodes, sortNodes(graph->nodes)}));
  });
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec handle, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* request) {
  return guard(Needs::Context, [&] {
    const auto executable = Handles<Executable>::get(handle);
    const std::size_t index = indexIn(executable->graph, node);
    requireValue(index < executable->nodes.size(), "The node is newer than the executable.");
    KernelCall& current = executable->nodes[index].call;
    KernelCall call(pointee(request));
    requireValue(call.function().device == current.function().device, "The context changed.");
    current = std::move(call);
  });
}

CUresult cuGraphUpload(CUgraphExec executable, CUstream stream) {
  return guard(Needs::Context, [&] {
    currentStream(stream).append({}, {Handles<Executable>::get(executable)->lastLaunch});
  });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return guard(Needs::Context,
               [&] { launchGraph(*Handles<Executable>::get(executable), currentStream(stream)); });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return guard(Needs::NoFault, [&] { Handles<Executable>::remove(executable); });
}

#pragma once

#include <cuttle/kernel_code.h>

#include <vector>

#include "cuda_memory.h"
#include "operation.h"

namespace cuttle {

// One command on its way into a stream.
struct Plan {
  Sequence sequence = 0;
  bool isAwaited = false;  // The program waits for it before it submits more.
  std::vector<Operation> operations;
  std::vector<const Resource*> resources;
  Uses inherited;                           // Earlier owners' commands on its memory.
  Checkpoint trial;                         // Has a tuner if that wants the command timed.
  const Specialization* variant = nullptr;  // Of a launch.
  std::uint64_t commandsAhead = 0;          // Unfinished, in its stream.
  // Set for a launch whose code is provisional. It fills an empty plan, unless the kernel is gone,
  // and returns what Postponed::revise does.
  std::function<Nanoseconds(Plan&)> replan;
  std::shared_ptr<const void> replannedKernel;  // Keeps `resources` alive.

  void reset(Sequence next) {
    sequence = next;
    operations.clear();
    resources.clear();
    inherited.clear();
    trial = {};
    variant = nullptr;
    replan = nullptr;
  }

  template <typename Step>
  Step& add(Step step) {
    return std::get<Step>(operations.emplace_back(sequence, std::move(step)).step);
  }

  Grid& addGrid() { return std::get<Grid>(operations.emplace_back(sequence).step); }

  void use(const CudaMemory& memory) {
    resources.push_back(&memory);
    for (const Use& earlier : memory.inheritedUses()) addUse(inherited, earlier);
  }
};

}  // namespace cuttle

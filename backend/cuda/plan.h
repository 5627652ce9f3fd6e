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

  void reset(Sequence next) {
    sequence = next;
    operations.clear();
    resources.clear();
    inherited.clear();
    trial = {};
    variant = nullptr;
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

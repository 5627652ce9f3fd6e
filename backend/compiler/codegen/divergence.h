#pragma once

// Where the work-items of one thread can run in step, and where they go their own ways.

#include <llvm/ADT/SetVector.h>

#include "codegen/ir.h"

namespace cuttle::codegen {

// Bit d is set if a value may differ among a thread's work-items along dimension d.
using DimensionMask = unsigned;

// Blocks with one way in and one way out, which the work-items run one after another.
struct SerialRegion {
  BasicBlock* entry;  // Has one predecessor and no phi.
  BasicBlock* last;   // Ends in a plain jump.
  SmallSetVector<BasicBlock*, 8> blocks;
};

struct Divergence {
  DenseMap<const Value*, DimensionMask> masks;
  std::vector<SerialRegion> regions;
  SmallPtrSet<const BasicBlock*, 16> serialBlocks;
  // Branches at which the work-items almost always agree, such as tests for a border. Nothing has
  // been written when they are reached, so a thread whose work-items disagree can start again.
  SmallVector<BranchInst*> guards;
};

// `sources` are the values that tell work-items apart. The function must have one return. Blocks
// are split to give regions their shape. It fails if work-items may part and never meet again, or
// may part around a barrier.
std::optional<Divergence> analyzeDivergence(Function& function,
                                            const DenseMap<const Value*, DimensionMask>& sources,
                                            bool allowsGuards);

}  // namespace cuttle::codegen

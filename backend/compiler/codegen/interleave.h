#pragma once

#include "codegen/divergence.h"

namespace cuttle::codegen {

// The copies of an instruction, one a work-item. Dimension 0 runs fastest.
using ItemCopies = DenseMap<const Value*, SmallVector<Value*, 4>>;

// The position of a thread's work-item number `item` among the thread's `items`.
Shape itemPosition(unsigned item, const Shape& items);

// Repeats each instruction for the work-items that it tells apart, and each serial region for all.
// `copies` has those of the sources. Work-items that disagree at a guard go to `restart`.
void interleave(Function& function, const Divergence& divergence, const Shape& items,
                ItemCopies copies, BasicBlock* restart);

}  // namespace cuttle::codegen

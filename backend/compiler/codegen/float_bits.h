#pragma once

// Where the bits of a floating-point value matter: no arithmetic can tell one NaN from another.

#include "codegen/ir.h"

namespace cuttle::codegen {

bool isFloatOrHalf(const Value* value);
Intrinsic::ID intrinsicOf(const Value* value);
bool changesOnlySign(const Value* value);
bool onlyMoves(const Value* value);
bool isArithmetic(const Value* value);
bool isNeverNan(const Value* value);
bool isNanMark(const Value* value);

// 1 for a scalar.
unsigned laneCount(const Value* value);
// Null if that lane is not constant.
const ConstantFP* constantInLane(Value* value, unsigned lane);

// Whether the lane is computed by instructions that will give the GPU's one NaN, or is marked.
bool hasOnlyOneNan(Value* value, unsigned lane);

// Visits the uses through which a value's bits can show, and goes on to the operands of what only
// passes them on unless `settles` returns true.
void visitShowingUses(Function& function, function_ref<bool(Use&)> settles);

}  // namespace cuttle::codegen

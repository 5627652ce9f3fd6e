#pragma once

// Commands that call CUDA by themselves, on the thread that submits them.

#include "batcher.h"
#include "plan.h"

namespace cuttle {

void planNativeWork(const NativeWork& work, Plan& plan);

// Gets all that precedes the work into the CUDA stream, and calls it. What must follow the work
// stays in the plan. No other thread adds to the batcher meanwhile.
void issueNativeWork(const NativeWork& work, Plan& plan, Batcher& batcher, const Issuer& issuer,
                     const Context& context);

}  // namespace cuttle

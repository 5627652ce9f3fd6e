#pragma once

// Which plans are worth a trial, most promising first.

#include <vector>

#include "tuning/plans.h"

namespace cuttle::tuning {

// Guesses from the kernel's traits and the size of its launches. Never empty.
std::vector<Plan> firstPlans(const TunedKernel& kernel, const RangeFacts& range);
// The plans one step from `plan`.
std::vector<Plan> nearbyPlans(const TunedKernel& kernel, const RangeFacts& range, const Plan& plan);

}  // namespace cuttle::tuning

#pragma once

// The environment's say in specialisation.

#include <optional>

#include "tuning/plans.h"

namespace cuttle::tuning {

enum class Mode { Off, Measure, Always };

struct Settings {
  Mode mode = Mode::Measure;
  std::optional<Plan> plan;  // With Mode::Always, in place of the first guess.
  bool logs = false;
};

// A value that means nothing is named on stderr, once, and counts as unset.
Settings readSettings();

}  // namespace cuttle::tuning

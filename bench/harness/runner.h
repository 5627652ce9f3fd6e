#pragma once

#include <functional>
#include <string>

#include "harness/row.h"

namespace cuttle::bench {

struct Outcome {
  enum class Status { Ok, Unsupported, Failed };
  Status status = Status::Ok;
  std::string reason;
  double figure = 0;  // The median sample.
  double firstLaunch = 0;
  double secondLaunch = 0;
  std::size_t movedBytes = 0;
};

struct Listener {
  std::function<void(const Row&)> running;  // Before each turn that a row gets.
  std::function<void(const Row&, const Outcome&)> finished;
};

// Stops early, leaving rows unreported, only when a failure has taken the device away.
void runRows(Session& session, const Rows& rows, double warmUpScale, const Listener& listener);

}  // namespace cuttle::bench

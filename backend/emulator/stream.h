#pragma once

#include "scheduler.h"

namespace cuttle::emulator {

struct Stream {
  static constexpr std::string_view kKind = "stream";

  // Runs `action` after the stream's earlier work and after `others`.
  TaskRef append(Action action, std::vector<TaskRef> others = {}) {
    others.push_back(last);
    return last = schedule(*device, std::move(action), others);
  }

  const Device* device = nullptr;
  TaskRef last;
};

// A stream to add work to, which must be of the current context.
Stream& currentStream(CUstream handle);

}  // namespace cuttle::emulator

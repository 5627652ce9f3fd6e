#pragma once

// The steps that a command is lowered to. They name raw addresses, and own all else that they need.

#include <cuttle/kernel_code.h>
#include <cuttle/stream.h>

#include <cstring>
#include <functional>
#include <variant>
#include <vector>

#include "driver.h"
#include "region.h"
#include "timekeeping.h"

namespace cuttle {

class Tuner;

struct Access {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  bool writes = false;

  [[nodiscard]] bool overlaps(const Access& other) const {
    return begin < other.end && other.begin < end;
  }
};

// The only kind of step that goes into graphs.
struct Grid {
  CUfunction function = nullptr;
  const char* name = nullptr;  // Of a program's kernel; a lastingName.
  Shape blocks{1, 1, 1};
  Shape threads{1, 1, 1};
  std::uint32_t sharedBytes = 0;
  SmallVector<std::byte, 304> parameters;

  // It leaves room on the device, and `accesses` covers all the memory that it touches.
  bool mayOverlap = false;
  bool reachesHost = false;   // It may write memory that the host reads directly.
  bool isSignal = false;      // It follows all that came before it.
  bool mayStartEarly = true;  // Where chains are eager, it begins with griddepcontrol.wait.
  SmallVector<Access, 4> accesses;

  template <typename Block>
  void setParameters(const Block& block) {
    parameters.resize(sizeof block, boost::container::default_init);
    std::memcpy(parameters.data(), &block, sizeof block);
  }
};

// A point whose passing, or whose time, someone wants to know.
struct Checkpoint {
  enum class Role : std::uint8_t { Start, End, Observed };
  Role role = Role::Observed;
  std::shared_ptr<Timing> timing;
  // Gets the time since the last Start. A failed stream may never reach this point, and must not
  // keep the kernel loaded.
  std::weak_ptr<Tuner> tuner;
  std::uint64_t trial = 0;
};

// Puts work into the CUDA stream by itself.
struct StreamCall {
  std::function<void(CUstream)> run;
};

// Runs on the host once all earlier steps have finished, and before any later one starts.
struct HostWork {
  std::function<void()> run;
};

// Hands the result of a small read to the program, before the command is seen to be complete.
struct Delivery {
  Place from;
  Place to;
  Size3 extent{};
};

struct Operation;

// A launch far back in a long queue. It stays on the host until the device is nearly ready for it,
// and then gets the best code that is known.
struct Postponed {
  std::vector<Operation> steps;
  // May replace the steps. Returns about how long they run, or 0 if later ones need not wait.
  std::function<Nanoseconds(std::vector<Operation>&)> revise;
};

struct Operation {
  explicit Operation(Sequence command) : sequence(command) {}
  template <typename Step>
  Operation(Sequence command, Step first) : sequence(command), step(std::move(first)) {}

  Sequence sequence;
  std::variant<Grid, Checkpoint, StreamCall, HostWork, Delivery, Postponed> step;
};

}  // namespace cuttle

#pragma once

#include <CL/cl.h>
#include <cuttle/command.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace cuttle {

class Stream;

// A command's place in its stream, counted from 1.
using Sequence = std::uint64_t;

struct Milestone {
  std::shared_ptr<Stream> stream;
  Sequence sequence = 0;
};

// Nanoseconds of Device::clock, filled in before the command is seen to be complete.
struct Timing {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::string variant;  // While tracing, how a launch's code is specialised. Set by submit.
};

// What the caller will want to know of a command. The less, the cheaper the command.
struct Interest {
  // Its completion will be looked for, so later long work must not hide it.
  bool observed = false;
  // The caller calls wait() next, so its thread may do the command's host work.
  bool blocking = false;
  std::shared_ptr<Timing> timing;
};

// Runs commands as if in order; it overlaps those that it proves independent. Work starts without a
// flush. Every function is thread-safe. Dropping the last reference does not wait, and does not
// cancel work or notifications.
class Stream {
 public:
  virtual ~Stream() = default;

  // Throws if the command cannot run (a kernel that fails to compile, no memory), and then nothing
  // has changed. May block for a kernel's first compile, or while the device is far behind.
  virtual Sequence submit(const Command& command, const Interest& interest) = 0;
  // Later commands wait for a command of another stream, on any device.
  virtual void await(const Milestone& milestone) = 0;
  virtual void flush() = 0;

  // CL_SUBMITTED, CL_COMPLETE, or a negative code once the device has faulted. Polling it is enough
  // to see any command complete.
  virtual cl_int status(Sequence sequence) = 0;
  // Returns the command's last status.
  virtual cl_int wait(Sequence sequence) = 0;
  // Calls `done` with the last status, from any thread, this one included, with no lock held. It
  // may submit commands only by handing them to another thread: it must not block.
  virtual void notify(Sequence sequence, std::function<void(cl_int)> done) = 0;
};

}  // namespace cuttle

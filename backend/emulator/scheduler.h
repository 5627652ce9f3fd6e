#pragma once

// Runs work on threads of its own, in any order that its dependencies allow.

#include <functional>
#include <memory>
#include <vector>

#include "device.h"

namespace cuttle::emulator {

struct Task;
using TaskRef = std::shared_ptr<Task>;  // Null is a task that has finished.

// Runs without the state lock. Returning false asks to be run again later. Empty does nothing.
using Action = std::function<bool()>;

// These need the state lock. The waits drop it meanwhile, and throw once a kernel has faulted.
TaskRef schedule(const Device& device, Action action, const std::vector<TaskRef>& after);
bool isFinished(const TaskRef& task);
void waitFor(TaskRef task);
// For all that has been scheduled on the device so far.
void waitForDevice(const Device& device);

}  // namespace cuttle::emulator

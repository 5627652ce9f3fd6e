#pragma once

// Where the tests' OpenCL calls go: through the real loader, to the Cuttle built beside them.

#include <CL/cl.h>

#include <filesystem>
#include <vector>

namespace cuttle::test {

// The folder that holds bin/ and lib/.
std::filesystem::path buildDirectory();
// Private to this process, and removed when it ends. The kernel cache is in it.
const std::filesystem::path& scratchDirectory();

// Asks for this many devices, if the emulator is used. Call it before those below.
bool emulateDevices(int count);

// These three set up the process on first use: call one before any OpenCL function. The tests use
// the GPU, unless there is none or CUTTLE_EMULATE is on.
cl_platform_id platform();
const std::vector<cl_device_id>& devices();
bool onEmulator();

}  // namespace cuttle::test

#include "support/environment.h"

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <string_view>

namespace cuttle::test {
namespace {

int emulatedDevices = 1;

bool hasGpu() {
  void* cuda = dlopen("libcuda.so.1", RTLD_LAZY);
  if (cuda == nullptr) return false;
  const auto initialize = reinterpret_cast<int (*)(unsigned)>(dlsym(cuda, "cuInit"));
  return initialize != nullptr && initialize(0) == 0;
}

bool emulationIsAsked() {
  const char* value = std::getenv("CUTTLE_EMULATE");
  return value != nullptr && *value != '\0' && std::string_view(value) != "0";
}

struct Scratch {
  std::filesystem::path path;
  pid_t owner = getpid();

  Scratch() {
    std::string name = std::filesystem::temp_directory_path() / "cuttle-test-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("Cannot create " + name);
    path = name;
  }
  ~Scratch() {
    std::error_code ignored;
    if (getpid() == owner) std::filesystem::remove_all(path, ignored);
  }
};

struct Environment {
  bool emulated = emulationIsAsked() || !hasGpu();
  cl_platform_id platform = nullptr;
  std::vector<cl_device_id> devices;

  Environment() {
    const auto library = buildDirectory() / "lib/libcuttle.so";
    setenv("OCL_ICD_VENDORS", library.c_str(), 1);
    unsetenv("OCL_ICD_FILENAMES");
    setenv("CUTTLE_CACHE_DIR", (scratchDirectory() / "cache").c_str(), 1);
    if (emulated && (!emulationIsAsked() || emulatedDevices > 1)) {
      setenv("CUTTLE_EMULATE", std::to_string(emulatedDevices).c_str(), 1);
    }

    cl_uint count = 0;
    if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) {
      throw std::runtime_error("The OpenCL loader found no device in " + library.string());
    }
    devices.resize(count);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);

    std::array<char, 256> name{};
    clGetDeviceInfo(devices.front(), CL_DEVICE_NAME, name.size(), name.data(), nullptr);
    std::printf("Testing on %s: %s\n", emulated ? "the emulator" : "the GPU", name.data());
  }
};

const Environment& environment() {
  static const Environment& instance = *new Environment;  // Exit handlers may use it.
  return instance;
}

}  // namespace

std::filesystem::path buildDirectory() {
  return std::filesystem::canonical("/proc/self/exe").parent_path().parent_path().parent_path();
}

const std::filesystem::path& scratchDirectory() {
  static const Scratch scratch;
  return scratch.path;
}

bool emulateDevices(int count) {
  emulatedDevices = count;
  return true;
}

cl_platform_id platform() { return environment().platform; }
const std::vector<cl_device_id>& devices() { return environment().devices; }
bool onEmulator() { return environment().emulated; }

}  // namespace cuttle::test

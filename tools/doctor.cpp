#include <CL/cl_function_types.h>
#include <cuttle/device.h>
#include <cuttle/disk_cache.h>
#include <cuttle/host.h>
#include <cuttle/installation.h>
#include <cuttle/kernel_code.h>

#include <chrono>
#include <cstring>
#include <format>
#include <functional>

#include "commands.h"
#include "report.h"

namespace cuttle::tool {
namespace {

// A fault that Cuttle can live with.
struct Warning : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::string checkDriver() {
  if (devices().empty()) throw std::runtime_error(whyNoDevices());
  const std::uint32_t version = devices().front()->target().driverVersion;
  return std::format("CUDA {}.{}; devices: {}", version / 1000, version % 1000 / 10,
                     devices().size());
}

std::string checkLoader() {
  void* loader = dlopen("libOpenCL.so.1", RTLD_NOW);
  if (loader == nullptr) {
    throw std::runtime_error("There is no OpenCL loader. Install ocl-icd-libopencl1.");
  }
  auto* list = reinterpret_cast<clGetPlatformIDs_fn>(dlsym(loader, "clGetPlatformIDs"));
  auto* query = reinterpret_cast<clGetPlatformInfo_fn>(dlsym(loader, "clGetPlatformInfo"));
  cl_uint count = 0;
  list(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  list(count, platforms.data(), nullptr);
  for (cl_platform_id platform : platforms) {
    std::array<char, 256> name{};
    query(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr);
    if (name.data() == std::string_view("Cuttle")) return "The OpenCL loader lists Cuttle";
  }
  throw Warning(std::format(
      "The OpenCL loader does not list Cuttle. Start programs with `cuttle run`, or write the line "
      "{} into /etc/OpenCL/vendors/cuttle.icd.",
      (privateDirectory().parent_path() / "libcuttle.so").string()));
}

// No earlier run can have left this in the cache.
std::string freshText() {
  return std::to_string(std::chrono::system_clock::now().time_since_epoch().count());
}

std::shared_ptr<const Module> buildProbe(const Target& target) {
  const Source source{.text =
                          "kernel void square(global uint* x) {"
                          "  x[get_global_id(0)] = get_global_id(0) * get_global_id(0);"
                          "}  // " +
                          freshText()};
  const BuildResult built = buildProgram(source, "", target);
  if (!built.module) {
    const std::string advice = setting("CUTTLE_COMPILER_MIB").empty()
                                   ? "Reinstall Cuttle"
                                   : "Raise CUTTLE_COMPILER_MIB, or reinstall Cuttle";
    throw std::runtime_error(std::format("{} {}: its compiler belongs in {}.",
                                         built.log.substr(0, built.log.find('\n')), advice,
                                         privateDirectory().string()));
  }
  return built.module;
}

std::string checkCompiler() {
  constexpr Target kOldest{70, 12020, 48 << 10};
  generateKernel(*buildProbe(kOldest), "square", kOldest, {});
  return "It turns OpenCL C into PTX";
}

std::string checkCache() {
  if (cacheLimit() == 0) return "Turned off by CUTTLE_CACHE_MIB";
  if (cacheDirectory().empty()) {
    throw Warning("There is no home folder, so every run compiles again. Set CUTTLE_CACHE_DIR.");
  }
  const std::string text = freshText();
  const Digest key = digestOf(text);
  writeCache(key, std::array<std::string_view, 1>{text});
  if (readCache(key) != std::vector{text}) {
    throw Warning(
        std::format("Nothing can be stored in \"{}\", so every run compiles again. Point "
                    "CUTTLE_CACHE_DIR at a writable folder of your own.",
                    cacheDirectory()));
  }
  return cacheDirectory();
}

bool squaresAreRight(Device& device, const std::shared_ptr<const Module>& module) {
  std::vector<std::uint32_t> values(1024);
  const std::size_t bytes = values.size() * sizeof values[0];
  const auto kernel = device.load(module)->kernel(0);
  const auto memory = device.allocate(bytes, MemoryKind::Device);
  const auto stream = device.createStream({});

  Launch launch{.kernel = kernel.get(),
                .range = {.global = {values.size(), 1, 1}},
                .buffers = {{0, {memory.get(), 0, bytes}}}};
  const std::uint64_t address = memory->address();
  launch.arguments.resize(module->kernels.front().argumentBytes);
  std::memcpy(launch.arguments.data(), &address, sizeof address);
  stream->submit(launch, {});
  const Copy read{MemoryRegion{memory.get()}, HostRegion{values.data()}, {bytes, 1, 1}};
  bool right = stream->wait(stream->submit(read, {.blocking = true})) == CL_COMPLETE;
  for (std::uint32_t i = 0; i < values.size(); ++i) right = right && values[i] == i * i;
  return right;
}

std::string checkDevice(Device& device) {
  const auto module = buildProbe(device.target());
  try {
    if (squaresAreRight(device, module)) return device.attributes().name + " ran a kernel";
    throw std::runtime_error("A small kernel gave a wrong result.");
  } catch (const std::exception& error) {
    throw std::runtime_error(
        std::format("{} Look at the device's compute mode, memory and processes with nvidia-smi.",
                    error.what()));
  }
}

Json examine(const std::string& name, const std::function<std::string()>& check) {
  const auto finding = [&](const char* status, const std::string& detail) {
    return Json{{"check", name}, {"status", status}, {"detail", detail}};
  };
  try {
    return finding("ok", check());
  } catch (const Warning& warning) {
    return finding("warning", warning.what());
  } catch (const std::exception& error) {
    return finding("failed", error.what());
  }
}

}  // namespace

int examineInstallation(bool json) {
  unsetenv("CUTTLE_AS_NVIDIA");  // The platform is known by its name.
  Json findings = Json::array({examine("driver", checkDriver), examine("loader", checkLoader),
                               examine("compiler", checkCompiler), examine("cache", checkCache)});
  for (std::size_t index = 0; Device* device : devices()) {
    findings.push_back(
        examine(std::format("device {}", index++), [&] { return checkDevice(*device); }));
  }
  if (json) {
    printJson(findings);
  } else {
    printTable(findings, std::to_array<Field>(
                             {{"check", "Check"}, {"status", "Status"}, {"detail", "Detail"}}));
  }
  return std::ranges::any_of(findings, [](const Json& row) { return row["status"] == "failed"; });
}

}  // namespace cuttle::tool

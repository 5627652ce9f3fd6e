#include "api.h"

#include <cuttle/host.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <string>
#include <utility>

#include "device.h"
#include "settings.h"

namespace cuttle::emulator {
namespace {

struct DriverState {
  bool initialized = false;
  CUresult fault = CUDA_SUCCESS;
  std::uint64_t lastHandle = 0xE0000000;
  std::map<std::string_view, std::uint64_t> calls;
  std::map<std::string_view, std::int64_t> live;
  std::uint64_t bytesBetweenDevices = 0;
};

// As with libcuda, a child of an initialised process can do nothing. Its lock may be held for good.
std::atomic<bool> isForkedChild = false;

// "CUresult cuMemAlloc_v2(...)" is cuMemAlloc.
std::string_view entryPointName(const std::source_location& where) {
  std::string_view name = where.function_name();
  name.remove_prefix(name.find(' ') + 1);
  return name.substr(0, name.find_first_of("_("));
}

void logProblem(std::string_view source, std::string_view sentence) {
  log(std::format("emulator: {}: {}", source, sentence));
}

void admitCall(std::string_view name, Needs needs) {
  auto& state = global<DriverState>();
  const std::uint64_t call = ++state.calls[name];
  const InjectedFailure& failure = settings().failure;
  require(failure.function != name || failure.call != call, failure.code,
          "CUTTLE_EMULATE_FAIL fails call {}.", call);
  require(needs < Needs::Driver || state.initialized, CUDA_ERROR_NOT_INITIALIZED,
          "cuInit has not succeeded.");
  if (needs >= Needs::NoFault) requireNoFault();
  if (needs >= Needs::Context) currentDevice();
}

struct ErrorText {
  CUresult code;
  const char* name;
  const char* sentence;
};

#define CUTTLE_ERROR(code, sentence) \
  ErrorText { code, #code, sentence }
constexpr std::array kErrorTexts{
    CUTTLE_ERROR(CUDA_SUCCESS, "no error"),
    CUTTLE_ERROR(CUDA_ERROR_INVALID_VALUE, "invalid argument"),
    CUTTLE_ERROR(CUDA_ERROR_OUT_OF_MEMORY, "out of memory"),
    CUTTLE_ERROR(CUDA_ERROR_NOT_INITIALIZED, "the driver is not initialized"),
    CUTTLE_ERROR(CUDA_ERROR_DEVICE_UNAVAILABLE, "the device is busy or unavailable"),
    CUTTLE_ERROR(CUDA_ERROR_NO_DEVICE, "there is no device"),
    CUTTLE_ERROR(CUDA_ERROR_INVALID_DEVICE, "there is no such device"),
    CUTTLE_ERROR(CUDA_ERROR_INVALID_IMAGE, "the module is invalid"),
    CUTTLE_ERROR(CUDA_ERROR_INVALID_CONTEXT, "the context is invalid"),
    CUTTLE_ERROR(CUDA_ERROR_NO_BINARY_FOR_GPU, "the code is for another architecture"),
    CUTTLE_ERROR(CUDA_ERROR_ALREADY_MAPPED, "the resource is mapped already"),
    CUTTLE_ERROR(CUDA_ERROR_NOT_MAPPED, "the resource is not mapped"),
    CUTTLE_ERROR(CUDA_ERROR_INVALID_GRAPHICS_CONTEXT, "no usable OpenGL context is current"),
    CUTTLE_ERROR(CUDA_ERROR_UNSUPPORTED_LIMIT, "the limit is not supported"),
    CUTTLE_ERROR(CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, "the devices cannot reach each other"),
    CUTTLE_ERROR(CUDA_ERROR_INVALID_PTX, "the PTX does not assemble"),
    CUTTLE_ERROR(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "the PTX is newer than the driver"),
    CUTTLE_ERROR(CUDA_ERROR_INVALID_HANDLE, "the handle is invalid"),
    CUTTLE_ERROR(CUDA_ERROR_NOT_FOUND, "there is no such symbol"),
    CUTTLE_ERROR(CUDA_ERROR_NOT_READY, "the work has not finished"),
    CUTTLE_ERROR(CUDA_ERROR_ILLEGAL_ADDRESS, "a kernel made an illegal memory access"),
    CUTTLE_ERROR(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "the launch needs too many resources"),
    CUTTLE_ERROR(CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED, "peer access is enabled already"),
    CUTTLE_ERROR(CUDA_ERROR_HARDWARE_STACK_ERROR, "a kernel overflowed its stack"),
    CUTTLE_ERROR(CUDA_ERROR_ILLEGAL_INSTRUCTION, "a kernel ran an illegal instruction"),
    CUTTLE_ERROR(CUDA_ERROR_MISALIGNED_ADDRESS, "a kernel used a misaligned address"),
    CUTTLE_ERROR(CUDA_ERROR_LAUNCH_FAILED, "a kernel failed"),
    CUTTLE_ERROR(CUDA_ERROR_NOT_SUPPORTED, "the operation is not supported"),
    CUTTLE_ERROR(CUDA_ERROR_UNKNOWN, "unknown error"),
};
#undef CUTTLE_ERROR

CUresult errorText(CUresult code, const char* ErrorText::* field, const char** out) {
  const auto* const found = std::ranges::find(kErrorTexts, code, &ErrorText::code);
  *out = found == kErrorTexts.end() ? nullptr : found->*field;
  return *out == nullptr ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

}  // namespace

CUresult guard(Needs needs, const std::function<void()>& body,
               const std::source_location& entryPoint) noexcept try {
  if (isForkedChild) return CUDA_ERROR_NOT_INITIALIZED;
  const std::lock_guard lock(stateMutex());
  const std::string_view name = entryPointName(entryPoint);
  try {
    admitCall(name, needs);
    body();
    return CUDA_SUCCESS;
  } catch (const Refusal& refusal) {
    // A fault was logged when it happened, and polling is no mistake.
    if (!hasFaulted() && refusal.code() != CUDA_ERROR_NOT_READY) logProblem(name, refusal.what());
    return refusal.code();
  }
} catch (const std::bad_alloc&) {
  return CUDA_ERROR_OUT_OF_MEMORY;
} catch (...) {
  return CUDA_ERROR_UNKNOWN;
}

void raiseStickyFault(CUresult code, std::string_view message) {
  if (hasFaulted()) return;
  global<DriverState>().fault = code;
  logProblem("fault", message);
}

bool hasFaulted() { return global<DriverState>().fault != CUDA_SUCCESS; }

void requireNoFault() {
  require(!hasFaulted(), global<DriverState>().fault, "A kernel has faulted.");
}

void countLive(std::string_view kind, int change) { global<DriverState>().live[kind] += change; }

void countBytesBetweenDevices(std::size_t bytes) {
  global<DriverState>().bytesBetweenDevices += bytes;
}

std::uint64_t newHandle() { return global<DriverState>().lastHandle += 16; }

}  // namespace cuttle::emulator

using namespace cuttle::emulator;

CUresult cuInit(unsigned flags) {
  return guard(Needs::Nothing, [&] {
    requireValue(flags == 0, "The flags must be 0.");
    if (!settings().problem.empty()) {
      cuttle::printLine(settings().problem);
      throw Refusal(CUDA_ERROR_INVALID_VALUE, "A setting is invalid.");
    }
    require(settings().devices > 0, CUDA_ERROR_NO_DEVICE, "No devices were asked for.");
    if (!std::exchange(global<DriverState>().initialized, true)) {
      pthread_atfork(nullptr, nullptr, [] { isForkedChild = true; });
    }
  });
}

CUresult cuDriverGetVersion(int* version) {
  return guard(Needs::Nothing, [&] { pointee(version) = settings().driverVersion; });
}

CUresult cuGetErrorName(CUresult error, const char** text) {
  return errorText(error, &ErrorText::name, text);
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  return errorText(error, &ErrorText::sentence, text);
}

// For tests: lines of "calls FUNCTION COUNT" and "live KIND COUNT", valid until the next call.
extern "C" __attribute__((visibility("default"))) const char* cuttleEmulatorReport() {
  const std::lock_guard lock(stateMutex());
  auto& report = global<std::string>();
  report.clear();
  for (const auto& [name, count] : global<DriverState>().calls) {
    report += std::format("calls {} {}\n", name, count);
  }
  for (const auto& [kind, count] : global<DriverState>().live) {
    report += std::format("live {} {}\n", kind, count);
  }
  report += std::format("bytes between-devices {}\n", global<DriverState>().bytesBetweenDevices);
  return report.c_str();
}

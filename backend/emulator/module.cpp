// Assembling and loading. "Machine code" is the PTX behind a line that says how it was assembled.

#include "module.h"

#include <algorithm>
#include <charconv>
#include <span>
#include <utility>

#include "scheduler.h"
#include "settings.h"

namespace cuttle::emulator {
namespace {

constexpr std::string_view kImageMark = "// Emulated machine code: ";
constexpr std::uint32_t kMostRegisters = 255;

// The size option is overwritten with the length of what was logged.
struct JitLog {
  char* buffer = nullptr;
  std::size_t capacity = 0;
  void** size = nullptr;

  void write(std::string_view text) const {
    if (buffer == nullptr || capacity == 0) return;
    const std::size_t length = text.copy(buffer, capacity - 1);
    buffer[length] = '\0';
    *size = reinterpret_cast<void*>(length);
  }
};

struct JitOptions {
  JitLog info;
  JitLog errors;
  bool verbose = false;
  std::uint32_t maxRegisters = kMostRegisters;

  void read(unsigned count, const CUjit_option* options, void** values) {
    for (unsigned i = 0; i < count; ++i) {
      const auto number = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(values[i]));
      auto* text = static_cast<char*>(values[i]);
      switch (options[i]) {
        case CU_JIT_INFO_LOG_BUFFER: info.buffer = text; break;
        case CU_JIT_ERROR_LOG_BUFFER: errors.buffer = text; break;
        case CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES: info = {info.buffer, number, &values[i]}; break;
        case CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES:
          errors = {errors.buffer, number, &values[i]};
          break;
        case CU_JIT_LOG_VERBOSE: verbose = number != 0; break;
        case CU_JIT_MAX_REGISTERS:
          if (number > 0) maxRegisters = std::clamp(number, 24U, kMostRegisters);
          break;
        default: requireValue(options[i] < CU_JIT_NUM_OPTIONS, "An option is unknown.");
      }
    }
  }
};

struct LinkState {
  static constexpr std::string_view kKind = "link";
  JitOptions options;
  std::string image;
};

struct Module {
  static constexpr std::string_view kKind = "module";
  const Device* device = nullptr;
  std::shared_ptr<const ptx::Module> code;
  std::shared_ptr<Allocation> variables;
  std::map<std::string_view, CUfunction> functions;
};

int newestPtxVersion() {
  const int major = settings().driverVersion / 1000;
  const int minor = settings().driverVersion % 1000 / 10;
  // PTX follows CUDA's numbering, but for CUDA 12.6, which brought no new version.
  return (major - 4) * 10 + minor - (major == 12 && minor >= 6 ? 1 : 0);
}

std::uint32_t declaredThreads(const ptx::Entry& entry) {
  const auto& extent = entry.requiredThreads ? entry.requiredThreads : entry.maxThreads;
  if (!extent) return 0;
  return std::min<std::uint64_t>(kMaxBlockThreads,
                                 std::uint64_t{(*extent)[0]} * (*extent)[1] * (*extent)[2]);
}

// Registers are allotted eight at a time, to four warps at a time.
constexpr std::uint32_t kThreadGranule = 4 * kWarpThreads;

std::uint32_t roundUpTo(std::uint32_t value, std::uint32_t step) {
  return (value + step - 1) / step * step;
}

std::uint32_t registersOf(const ptx::Entry& entry, std::uint32_t most) {
  if (const std::uint32_t threads = declaredThreads(entry); threads > 0) {
    most = std::min(most, kBlockRegisters / roundUpTo(threads, kThreadGranule) / 8 * 8);
  }
  return std::clamp(entry.registers, 8U, most);
}

void checkLimits(const ptx::Module& code) {
  require(code.version() <= newestPtxVersion(), CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
          "PTX {} is newer than the driver's {}.", code.version(), newestPtxVersion());
  require(code.architecture() <= settings().architecture, CUDA_ERROR_INVALID_PTX,
          "The target sm_{} is newer than the device.", code.architecture());
  const std::uint32_t mostParameterBytes = code.version() >= 81 ? 32764 : 4352;
  for (const ptx::Entry& entry : code.entries()) {
    require(entry.parameterBytes <= mostParameterBytes, CUDA_ERROR_INVALID_PTX,
            "{} has {} bytes of parameters; {} are allowed.", entry.name, entry.parameterBytes,
            mostParameterBytes);
    require(entry.staticSharedBytes <= kDefaultSharedBytes, CUDA_ERROR_INVALID_PTX,
            "{} has {} bytes of static shared memory; {} are allowed.", entry.name,
            entry.staticSharedBytes, kDefaultSharedBytes);
  }
}

std::shared_ptr<const ptx::Module> assemble(std::string_view text, const JitOptions& options) try {
  const Unlocked unlocked;
  auto code = std::make_shared<const ptx::Module>(text);
  checkLimits(*code);
  std::string report;
  for (const ptx::Entry& entry : code->entries()) {
    report +=
        std::format("info    : {}: used {} registers (estimated), {} bytes smem\n", entry.name,
                    registersOf(entry, options.maxRegisters), entry.staticSharedBytes);
  }
  options.info.write(options.verbose ? report : "");
  options.errors.write("");
  return code;
} catch (const ptx::ParseError& error) {
  options.errors.write(error.what());
  throw Refusal(CUDA_ERROR_INVALID_PTX, error.what());
} catch (const Refusal& refusal) {
  options.errors.write(refusal.what());
  throw;
}

std::string imageHeading() {
  return std::format("{}sm_{}, registers ", kImageMark, settings().architecture);
}

std::uint32_t registerLimitOf(std::string_view image) {
  const std::string heading = imageHeading();
  require(image.starts_with(heading), CUDA_ERROR_NO_BINARY_FOR_GPU,
          "The code is for another architecture.");
  std::uint32_t limit = 0;
  std::from_chars(image.data() + heading.size(), image.data() + image.size(), limit);
  return std::clamp(limit, 8U, kMostRegisters);
}

CUmodule loadModule(const void* image, JitOptions options) {
  const std::string_view text = &pointee(static_cast<const char*>(image));
  if (text.starts_with(kImageMark)) options.maxRegisters = registerLimitOf(text);
  Device& device = currentDevice();
  const auto module = std::make_shared<Module>(Module{&device, assemble(text, options)});
  waitForDevice(device);
  for (const ptx::Entry& entry : module->code->entries()) {
    const std::uint32_t registers = registersOf(entry, options.maxRegisters);
    const std::uint32_t fitting =
        kBlockRegisters / roundUpTo(registers, 8) / kThreadGranule * kThreadGranule;
    const std::uint32_t declared = declaredThreads(entry);
    module->functions[entry.name] =
        Handles<Function>::add<CUfunction>(std::make_shared<Function>(Function{
            module->code, &entry, &device, registers,
            declared > 0 ? declared : std::min(fitting, kMaxBlockThreads),
            kDefaultSharedBytes - entry.staticSharedBytes, text.contains("griddepcontrol.wait")}));
  }
  if (const auto variables = module->code->variables(); !variables.empty()) {
    module->variables = std::make_shared<Allocation>(
        Allocation{AllocationKind::Device, &device, variables.data(), variables.size()});
    publish(module->variables);
  }
  return Handles<Module>::add<CUmodule>(module);
}

int functionAttribute(const Function& function, CUfunction_attribute attribute) {
  switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return function.maxThreads;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return function.entry->staticSharedBytes;
    case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES: return function.entry->frameBytes;
    case CU_FUNC_ATTRIBUTE_NUM_REGS: return function.registers;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION: return function.code->architecture();
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION: return settings().architecture;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return function.maxDynamicSharedBytes;
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT: return function.carveout;
    default: requireValue(attribute < CU_FUNC_ATTRIBUTE_MAX, "No such attribute."); return 0;
  }
}

}  // namespace
}  // namespace cuttle::emulator

using namespace cuttle::emulator;

CUresult cuLinkCreate(unsigned count, CUjit_option* options, void** values, CUlinkState* state) {
  return guard(Needs::Context, [&] {
    const auto link = std::make_shared<LinkState>();
    link->options.read(count, options, values);
    auto& out = pointee(state);
    out = Handles<LinkState>::add<CUlinkState>(link);
  });
}

CUresult cuLinkAddData(CUlinkState state, CUjitInputType type, void* data, size_t size,
                       const char* /*name*/, unsigned count, CUjit_option* options, void** values) {
  return guard(Needs::Context, [&] {
    const auto link = Handles<LinkState>::get(state);
    require(type == CU_JIT_INPUT_PTX && link->image.empty(), CUDA_ERROR_NOT_SUPPORTED,
            "Only one input, of PTX, is emulated.");
    JitOptions own = link->options;
    own.read(count, options, values);
    std::string_view text(&pointee(static_cast<const char*>(data)), size);
    text = text.substr(0, text.find('\0'));
    assemble(text, own);
    link->image = std::format("{}{}\n{}", imageHeading(), own.maxRegisters, text);
  });
}

CUresult cuLinkComplete(CUlinkState state, void** image, size_t* size) {
  return guard(Needs::Context, [&] {
    const auto link = Handles<LinkState>::get(state);
    requireValue(!link->image.empty(), "There is no input.");
    pointee(image) = link->image.data();
    if (size != nullptr) *size = link->image.size() + 1;
  });
}

CUresult cuLinkDestroy(CUlinkState state) {
  return guard(Needs::Driver, [&] { Handles<LinkState>::remove(state); });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return guard(Needs::Context, [&] {
    auto& out = pointee(module);
    out = loadModule(image, {});
  });
}

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count,
                            CUjit_option* options, void** values) {
  return guard(Needs::Context, [&] {
    JitOptions own;
    own.read(count, options, values);
    auto& out = pointee(module);
    out = loadModule(image, own);
  });
}

CUresult cuModuleUnload(CUmodule handle) {
  return guard(Needs::Context, [&] {
    requireCurrent(Handles<Module>::get(handle)->device);
    waitForDevice(currentDevice());
    const auto module = Handles<Module>::remove(handle);
    for (const auto& [name, function] : module->functions) {
      Handles<Function>::remove(function)->isLoaded = false;
    }
    if (module->variables) withdraw(*module->variables);
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule handle, const char* name) {
  return guard(Needs::Context, [&] {
    const auto module = Handles<Module>::get(handle);
    const auto found = module->functions.find(&pointee(name));
    require(found != module->functions.end(), CUDA_ERROR_NOT_FOUND, "No kernel is named {}.", name);
    pointee(function) = found->second;
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  return guard(Needs::Context, [&] {
    const auto variable = Handles<Module>::get(module)->code->variable(&pointee(name));
    require(!variable.empty(), CUDA_ERROR_NOT_FOUND, "No variable is named {}.", name);
    if (address != nullptr) *address = reinterpret_cast<CUdeviceptr>(variable.data());
    if (bytes != nullptr) *bytes = variable.size();
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return guard(Needs::Context, [&] {
    pointee(value) = functionAttribute(*Handles<Function>::get(function), attribute);
  });
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
  return guard(Needs::Context, [&] {
    const auto function = Handles<Function>::get(handle);
    if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
      requireValue(value >= -1 && value <= 100, "The carve-out is a percentage, or -1.");
      function->carveout = value;
      return;
    }
    requireValue(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                 "The attribute cannot be set.");
    const int room = deviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) -
                     static_cast<int>(function->entry->staticSharedBytes);
    require(value >= 0 && value <= room, CUDA_ERROR_INVALID_VALUE,
            "{} bytes of dynamic shared memory were asked; {} fit.", value, room);
    function->maxDynamicSharedBytes = value;
  });
}

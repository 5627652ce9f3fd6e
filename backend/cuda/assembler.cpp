#include "assembler.h"

#include <cuttle/disk_cache.h>
#include <cuttle/host.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <sstream>

#include "context.h"
#include "task_pool.h"

namespace cuttle {
namespace {

// Enough for an ordinary variant to reach the cache, where the program's next run finds it.
constexpr std::chrono::milliseconds kBuildGrace(300);

// The driver's exit handlers take its assembler apart under any thread that is still in it.
// Handlers run in reverse order, so ours is registered once the assembler has been loaded.
void stopBuildsAtExit() {
  static const pid_t owner = getpid();
  std::atexit([] {
    if (getpid() == owner) buildThreads().stop(kBuildGrace);
  });
}

// The log gives a line's number, in PTX that the program's author has never seen.
std::string quoteFaultyLine(const char* log, const std::string& ptx) {
  constexpr std::string_view kLine = " line ";
  const std::size_t at = std::string_view(log).find(kLine);
  if (at == std::string_view::npos) return "";
  const std::size_t number = std::strtoul(log + at + kLine.size(), nullptr, 10);
  std::istringstream lines(ptx);
  std::string line;
  for (std::size_t read = 0; read < number; ++read) {
    if (!std::getline(lines, line)) return "";
  }
  return std::format("\nLine {} of the PTX is: {:.200}\n", number, line);
}

void* optionValue(std::size_t number) { return reinterpret_cast<void*>(number); }

MachineCode assembleByLinking(const std::string& ptx, const CodeOptions& options) {
  constexpr std::size_t kLogBytes = 16384;
  std::string errors(kLogBytes, '\0');
  std::string notes(kLogBytes, '\0');
  std::array keys{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                  CU_JIT_INFO_LOG_BUFFER,  CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES,
                  CU_JIT_LOG_VERBOSE,      CU_JIT_GENERATE_LINE_INFO,
                  CU_JIT_MAX_REGISTERS};
  std::array<void*, keys.size()> values{errors.data(),
                                        optionValue(kLogBytes - 1),
                                        notes.data(),
                                        optionValue(kLogBytes - 1),
                                        optionValue(options.verbose ? 1 : 0),
                                        optionValue(hasSourceLines(ptx) ? 1 : 0),
                                        optionValue(options.maxRegisters)};
  CUlinkState state = nullptr;
  check(cuda().cuLinkCreate(keys.size() - (options.maxRegisters == 0 ? 1 : 0), keys.data(),
                            values.data(), &state));
  const std::unique_ptr<CUlinkState_st, CUresult (*)(CUlinkState)> owner(state,
                                                                         cuda().cuLinkDestroy);

  void* image = nullptr;
  std::size_t bytes = 0;
  CUresult result = cuda().cuLinkAddData(state, CU_JIT_INPUT_PTX, const_cast<char*>(ptx.c_str()),
                                         ptx.size() + 1, "kernel", 0, nullptr, nullptr);
  if (result == CUDA_SUCCESS) result = cuda().cuLinkComplete(state, &image, &bytes);
  if (result != CUDA_SUCCESS) {
    throw Error(CL_BUILD_PROGRAM_FAILURE, "The CUDA assembler reports: {}.\n{}{}", describe(result),
                errors.c_str(), quoteFaultyLine(errors.c_str(), ptx));
  }
  return {std::string(static_cast<const char*>(image), bytes),
          options.verbose ? notes.c_str() : ""};
}

const PtxCompiler& ptxCompiler() {
  static const PtxCompiler compiler = [] {
    void* library = openDriverLibrary("libnvidia-ptxjitcompiler.so.1");
    stopBuildsAtExit();
    return PtxCompiler(library, cuda().version);
  }();
  return compiler;
}

MachineCode runAssembler(const Context& context, const std::string& ptx,
                         const CodeOptions& options) {
  const TaskPool::Uninterrupted assembling;
  const unsigned architecture = context.attributes().architecture();
  if (auto code = ptxCompiler().compile(ptx, architecture, options)) return std::move(*code);
  // Every driver can link, and say what is wrong with the PTX. But linked code is relocatable,
  // which costs registers and makes each atomic wait for its result.
  log("The driver's PTX compiler made no code, so its linker is asked.");
  return assembleByLinking(ptx, options);
}

}  // namespace

MachineCode assemble(const Context& context, const std::string& ptx, const CodeOptions& options) {
  const Digest key = machineCodeKey(
      context,
      extendDigest(digestOf(ptx), std::format("{} {}", options.maxRegisters, options.verbose)));
  const auto find = [&]() -> std::optional<MachineCode> {
    auto cached = readCache(key);
    if (!cached || cached->size() != 2) return std::nullopt;
    return MachineCode{std::move((*cached)[0]), std::move((*cached)[1])};
  };
  return findOrMake(key, find, [&] {
    MachineCode machine = runAssembler(context, ptx, options);
    writeCache(key, std::array<std::string_view, 2>{machine.image, machine.log});
    return machine;
  });
}

Digest machineCodeKey(const Context& context, const Digest& source) {
  const DeviceAttributes& device = context.attributes();
  return extendDigest(source,
                      std::format("machine code {} {}.{} {}", device.name, device.capabilityMajor,
                                  device.capabilityMinor, cuda().version));
}

CUmodule loadModule(Context& context, const std::string& image, Waiting waiting) {
  static std::once_flag driverInUse;
  std::call_once(driverInUse, stopBuildsAtExit);
  CUmodule module = nullptr;
  context.allocateOrThrow(
      image.size(), [&] { return cuda().cuModuleLoadData(&module, image.c_str()); }, waiting);
  return module;
}

}  // namespace cuttle

// The PTX Compiler API of the driver's assembler library, on top of the emulated linker.

#include <array>
#include <cstring>
#include <span>
#include <string>
#include <utility>

#include "api.h"
#include "settings.h"

namespace cuttle::emulator {
namespace {

constexpr int kCompilationFailure = 3;

}  // namespace

struct CompileJob {
  std::string ptx;
  std::string image;
  std::array<char, 16384> log{};
};

}  // namespace cuttle::emulator

using namespace cuttle::emulator;

#pragma GCC visibility push(default)
extern "C" {

int nvPTXCompilerGetVersion(unsigned* major, unsigned* minor) {
  *major = settings().driverVersion / 1000;
  *minor = settings().driverVersion % 1000 / 10;
  return 0;
}

int nvPTXCompilerCreate(CompileJob** job, std::size_t bytes, const char* ptx) {
  return guard(Needs::Nothing, [&] { *job = new CompileJob{{ptx, bytes}}; });
}

int nvPTXCompilerDestroy(CompileJob** job) {
  delete std::exchange(*job, nullptr);
  return 0;
}

int nvPTXCompilerCompile(CompileJob* job, int count, const char* const* flags) {
  std::size_t verbose = 0;
  std::size_t registers = 0;
  CUresult result = guard(Needs::Nothing, [&] {
    const std::string target = std::format("--gpu-name=sm_{}", settings().architecture);
    for (const std::string_view flag : std::span(flags, count)) {
      if (flag == "--verbose") {
        verbose = 1;
      } else if (flag.starts_with("--maxrregcount=")) {
        registers = std::stoul(std::string(flag.substr(flag.find('=') + 1)));
      } else {
        requireValue(flag == target || flag == "--generate-line-info", "An option is unknown.");
      }
    }
  });
  std::array keys{CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, CU_JIT_LOG_VERBOSE,
                  CU_JIT_MAX_REGISTERS};
  std::array<void*, keys.size()> values{job->log.data(), reinterpret_cast<void*>(job->log.size()),
                                        reinterpret_cast<void*>(verbose),
                                        reinterpret_cast<void*>(registers)};
  CUlinkState link = nullptr;
  if (result == CUDA_SUCCESS) result = cuLinkCreate(keys.size(), keys.data(), values.data(), &link);
  if (result != CUDA_SUCCESS) return kCompilationFailure;
  void* image = nullptr;
  std::size_t bytes = 0;
  result = cuLinkAddData(link, CU_JIT_INPUT_PTX, job->ptx.data(), job->ptx.size(), "", 0, {}, {});
  if (result == CUDA_SUCCESS) result = cuLinkComplete(link, &image, &bytes);
  if (result == CUDA_SUCCESS) job->image.assign(static_cast<const char*>(image), bytes);
  cuLinkDestroy(link);
  return result == CUDA_SUCCESS ? 0 : kCompilationFailure;
}

int nvPTXCompilerGetCompiledProgramSize(CompileJob* job, std::size_t* bytes) {
  return guard(Needs::Nothing, [&] { *bytes = job->image.size(); });
}

int nvPTXCompilerGetCompiledProgram(CompileJob* job, char* to) {
  return guard(Needs::Nothing, [&] { job->image.copy(to, job->image.size()); });
}

int nvPTXCompilerGetInfoLogSize(CompileJob* job, std::size_t* bytes) {
  return guard(Needs::Nothing, [&] { *bytes = std::strlen(job->log.data()); });
}

int nvPTXCompilerGetInfoLog(CompileJob* job, char* to) {
  return guard(Needs::Nothing,
               [&] { std::memcpy(to, job->log.data(), std::strlen(job->log.data()) + 1); });
}
}
#pragma GCC visibility pop

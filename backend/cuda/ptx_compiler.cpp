#include "ptx_compiler.h"

#include <dlfcn.h>

#include <array>
#include <memory>

namespace cuttle {

PtxCompiler::PtxCompiler(void* library, int cudaVersion) {
  if (library == nullptr) return;
  const auto bind = [&]<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    return function != nullptr;
  };
  int (*getVersion)(int* major, int* minor) = nullptr;
  int major = 0;
  int minor = 0;
  isUsable_ = bind(getVersion, "nvPTXCompilerGetVersion") && bind(create_, "nvPTXCompilerCreate") &&
              bind(compile_, "nvPTXCompilerCompile") && bind(destroy_, "nvPTXCompilerDestroy") &&
              bind(image_.size, "nvPTXCompilerGetCompiledProgramSize") &&
              bind(image_.copy, "nvPTXCompilerGetCompiledProgram") &&
              bind(log_.size, "nvPTXCompilerGetInfoLogSize") &&
              bind(log_.copy, "nvPTXCompilerGetInfoLog") && getVersion(&major, &minor) == 0 &&
              major * 1000 + minor * 10 == cudaVersion;
}

std::optional<std::string> PtxCompiler::Output::read(void* job) const {
  std::size_t bytes = 0;
  if (size(job, &bytes) != 0) return std::nullopt;
  std::string text(bytes + 1, '\0');  // A log's size leaves out its closing zero.
  if (bytes > 0 && copy(job, text.data()) != 0) return std::nullopt;
  text.pop_back();
  return text;
}

std::optional<MachineCode> PtxCompiler::compile(const std::string& ptx, unsigned architecture,
                                                const CodeOptions& options) const {
  void* job = nullptr;
  if (!isUsable_ || create_(&job, ptx.size(), ptx.c_str()) != 0) return std::nullopt;
  const std::unique_ptr<void*, int (*)(void**)> owner(&job, destroy_);

  const std::string target = "--gpu-name=sm_" + std::to_string(architecture);
  const std::string registers = "--maxrregcount=" + std::to_string(options.maxRegisters);
  std::array<const char*, 4> flags{target.c_str()};
  int count = 1;
  if (options.maxRegisters != 0) flags[count++] = registers.c_str();
  if (options.verbose) flags[count++] = "--verbose";
  if (hasSourceLines(ptx)) flags[count++] = "--generate-line-info";
  if (compile_(job, count, flags.data()) != 0) return std::nullopt;

  auto image = image_.read(job);
  auto log = options.verbose ? log_.read(job) : "";
  if (!image || !log) return std::nullopt;
  return MachineCode{std::move(*image), std::move(*log)};
}

}  // namespace cuttle

#pragma once

#include <cuttle/module.h>

#include <optional>
#include <string>

namespace cuttle {

struct MachineCode {
  std::string image;
  std::string log;
};

inline bool hasSourceLines(const std::string& ptx) { return ptx.contains("\t.loc\t"); }

// NVIDIA's PTX Compiler API, as the driver's own assembler library exports it. It makes the code
// that loading the PTX would, and hands it out.
class PtxCompiler {
 public:
  // It does nothing if `library` is null, lacks the API, or belongs to another version of CUDA.
  PtxCompiler(void* library, int cudaVersion);

  // Nothing if that fails, for any reason. Thread-safe.
  [[nodiscard]] std::optional<MachineCode> compile(const std::string& ptx, unsigned architecture,
                                                   const CodeOptions& options) const;

 private:
  // Each function returns 0 for success.
  struct Output {
    int (*size)(void* job, std::size_t* bytes) = nullptr;
    int (*copy)(void* job, char* to) = nullptr;

    std::optional<std::string> read(void* job) const;
  };

  int (*create_)(void** job, std::size_t bytes, const char* ptx) = nullptr;
  int (*compile_)(void* job, int count, const char* const* options) = nullptr;
  int (*destroy_)(void** job) = nullptr;
  Output image_;
  Output log_;
  bool isUsable_ = false;
};

}  // namespace cuttle

#pragma once

// The subcommands of `cuttle`. Each returns the exit status, or throws with a sentence.

#include <cstdint>
#include <string>
#include <vector>

namespace cuttle::tool {

struct DevicesOptions {
  bool verbose = false;
  bool json = false;
};

struct CompileOptions {
  std::string file;
  std::string buildOptions;
  std::string kernel;              // Empty for all.
  std::string emit;                // "ptx", "llvm", or empty for the report.
  std::uint32_t architecture = 0;  // 0 for the first device's.
  bool json = false;
};

struct RunOptions {
  std::vector<std::string> command;
  std::string traceFile;
  bool asNvidia = false;
  bool profile = false;
  bool check = false;
};

int listDevices(const DevicesOptions& options);
int examineInstallation(bool json);
int compileFile(const CompileOptions& options);
int showCache(bool clear, bool json);
int runProgram(const RunOptions& options);

}  // namespace cuttle::tool

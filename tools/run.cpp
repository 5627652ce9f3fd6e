#include <cuttle/host.h>
#include <cuttle/installation.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <format>
#include <fstream>

#include "commands.h"
#include "process.h"

namespace cuttle::tool {
namespace {

void startTrace(const std::filesystem::path& file) {
  if (!(std::ofstream(file) << "[]" << std::flush)) {
    throw std::runtime_error(
        std::format("Cannot write {}: {}.", file.string(), std::strerror(errno)));
  }
  setenv("CUTTLE_TRACE", std::filesystem::absolute(file).c_str(), 1);
}

}  // namespace

int runProgram(const RunOptions& options) {
  const std::filesystem::path library = privateDirectory().parent_path() / "libcuttle.so";
  if (!exists(library)) throw std::runtime_error(library.string() + " is missing.");
  // Debian's loader takes a library in the first variable. Khronos's, which the CUDA Toolkit
  // ships, finds no folder there and takes the second.
  setenv("OCL_ICD_VENDORS", library.c_str(), 1);
  setenv("OCL_ICD_FILENAMES", library.c_str(), 1);
  if (options.asNvidia) setenv("CUTTLE_AS_NVIDIA", "1", 1);
  if (options.profile) setenv("CUTTLE_PROFILE", "1", 1);
  if (options.check) setenv("CUTTLE_CHECK", "1", 1);
  if (!options.traceFile.empty()) startTrace(options.traceFile);

  execvp(options.command.front().c_str(), wordPointers(options.command).data());
  const int error = errno;
  printLine(std::format("Cannot run {}: {}.", options.command.front(), std::strerror(error)));
  return error == ENOENT ? 127 : 126;  // As a shell does.
}

}  // namespace cuttle::tool

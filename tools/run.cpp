#include <cuttle/installation.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "commands.h"

namespace cuttle::tool {

int runProgram(const RunOptions& options) {
  setenv("OCL_ICD_VENDORS", (privateDirectory().parent_path() / "libcuttle.so").c_str(), 1);
  if (options.emulate) setenv("CUTTLE_EMULATE", "1", 0);
  std::vector<char*> arguments;
  for (const std::string& word : options.command)
    arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  execvp(arguments[0], arguments.data());
  const int error = errno;
  fmt::print(stderr, "cuttle: cannot run {}: {}.\n", arguments[0], std::strerror(error));
  return error == ENOENT ? 127 : 126;
}

}  // namespace cuttle::tool

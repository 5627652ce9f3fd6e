#pragma once

// The subcommands of `cuttle`. Each returns the exit status, or throws with a sentence.

#include <string>
#include <vector>

namespace cuttle::tool {

struct RunOptions {
  std::vector<std::string> command;
  bool emulate = false;
};

int runProgram(const RunOptions& options);

}  // namespace cuttle::tool

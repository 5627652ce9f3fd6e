#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cuttle::tool {

struct Finished {
  int status = 0;  // As a shell gives it: 127 for a missing program, 128 + N for signal N.
  std::string output;
  std::string errors;
};

// Runs a program from PATH to its end. Its standard input is a file, which it may open by name.
Finished runToEnd(const std::vector<std::string>& command, std::string_view input = "");

// As exec takes them.
std::vector<char*> wordPointers(const std::vector<std::string>& words);

}  // namespace cuttle::tool

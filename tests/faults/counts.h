#pragma once

#include <map>
#include <sstream>
#include <string>
#include <string_view>

namespace cuttle::test {

// The lines "HEADING NAME COUNT".
inline std::map<std::string, int> countsIn(const std::string& report, std::string_view heading) {
  std::map<std::string, int> counts;
  std::istringstream words(report);
  for (std::string word; words >> word;) {
    if (word == heading && words >> word) words >> counts[word];
  }
  return counts;
}

}  // namespace cuttle::test

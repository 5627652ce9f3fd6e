#pragma once

#include <algorithm>
#include <format>
#include <string>
#include <vector>

namespace cuttle {

using TextTable = std::vector<std::vector<std::string>>;

// Lines with their cells in columns.
inline std::string layOut(const TextTable& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) text += std::format("{:{}}  ", row[i], widths[i]);
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

}  // namespace cuttle

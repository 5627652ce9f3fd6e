#include "profile.h"

#include <cuttle/text_table.h>

namespace cuttle::trace {

void Profile::add(const Span& span) {
  Total& total = totals_[span.category][{span.name, span.variant}];
  ++total.count;
  total.nanoseconds += span.end - span.start;
  total.bytes += span.bytes;
}

std::string Profile::table() const {
  TextTable rows{{"Kind", "Name", "Count", "Total ms", "Mean us", "Detail"}};
  for (const char* category : {"kernel", "transfer", "build", "call"}) {
    const auto found = totals_.find(category);
    if (found == totals_.end()) continue;
    std::vector<std::pair<std::pair<std::string, std::string>, Total>> longestFirst(
        found->second.begin(), found->second.end());
    std::ranges::sort(longestFirst, std::greater{},
                      [](const auto& row) { return row.second.nanoseconds; });
    for (const auto& [key, total] : longestFirst) {
      const auto nanoseconds = static_cast<double>(std::max<std::uint64_t>(total.nanoseconds, 1));
      const auto bytes = static_cast<double>(total.bytes);
      rows.push_back({category, key.first, std::to_string(total.count),
                      std::format("{:.3f}", nanoseconds / 1e6),
                      std::format("{:.1f}", nanoseconds / 1e3 / static_cast<double>(total.count)),
                      total.bytes == 0 ? key.second
                                       : std::format("{:.3f} MB at {:.2f} GB/s", bytes / 1e6,
                                                     bytes / nanoseconds)});
    }
  }
  return layOut(rows);
}

}  // namespace cuttle::trace

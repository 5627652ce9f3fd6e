#include <cuttle/disk_cache.h>

#include "commands.h"
#include "report.h"

namespace cuttle::tool {

int showCache(bool clear, bool json) {
  if (cacheDirectory().empty()) {
    throw std::runtime_error("There is no home folder for a cache. Set CUTTLE_CACHE_DIR.");
  }
  if (clear) clearCache();
  const CacheUsage usage = cacheUsage();
  const Json cache{{"directory", cacheDirectory()},
                   {"entries", usage.entries},
                   {"usedBytes", usage.bytes},
                   {"limitBytes", cacheLimit()}};
  if (json) {
    printJson(cache);
  } else {
    printFields(cache, std::to_array<Field>({{"directory", "Folder"},
                                             {"entries", "Entries"},
                                             {"usedBytes", "Size"},
                                             {"limitBytes", "Limit"}}));
  }
  return 0;
}

}  // namespace cuttle::tool

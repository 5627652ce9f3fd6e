#pragma once

// The kernel cache. It is disposable: a failure to read or write is a miss, never an error.

#include <cuttle/module.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace cuttle {

Digest digestOf(std::string_view bytes);
// The key of something derived from `key`.
Digest extendDigest(const Digest& key, std::string_view bytes);

// An entry is a list of byte strings, whole or absent.
std::optional<std::vector<std::string>> readCache(const Digest& key) noexcept;
void writeCache(const Digest& key, std::span<const std::string_view> parts) noexcept;

// The turn to make a missing entry, among all threads and processes, so that ranks or devices that
// start together compile once. If another has the turn, the constructor waits for it to end.
class CacheClaim {
 public:
  explicit CacheClaim(const Digest& key) noexcept;
  ~CacheClaim();
  CacheClaim(const CacheClaim&) = delete;
  CacheClaim& operator=(const CacheClaim&) = delete;

 private:
  int file_ = -1;
};

// What `find` gives, if it has a value now or after another's turn; otherwise what `make` gives.
template <typename Find, typename Make>
auto findOrMake(const Digest& key, Find find, Make make) -> decltype(make()) {
  if (auto found = find()) return std::move(*found);
  const CacheClaim claim(key);
  if (auto found = find()) return std::move(*found);
  return make();
}

// CUTTLE_CACHE_DIR, or the user's cache folder; empty if there is no home to keep it in.
std::string cacheDirectory();
// CUTTLE_CACHE_MIB, in bytes. 0 turns the cache off.
std::uint64_t cacheLimit();

struct CacheUsage {
  std::uint64_t entries = 0;
  std::uint64_t bytes = 0;
};

CacheUsage cacheUsage();
// Throws std::filesystem::filesystem_error if an entry cannot be removed.
void clearCache();

}  // namespace cuttle

#include <cuttle/disk_cache.h>

#define XXH_INLINE_ALL
#include <xxhash.h>
#undef XXH_INLINE_ALL

namespace cuttle {

Digest digestOf(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.empty() ? "" : bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

Digest extendDigest(const Digest& key, std::string_view bytes) {
  const std::array<Digest, 2> both{key, digestOf(bytes)};
  return digestOf({reinterpret_cast<const char*>(both.data()), sizeof both});
}

}  // namespace cuttle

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

}  // namespace cuttle

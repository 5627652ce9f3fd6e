#include "tuning/record.h"

#include <cuttle/disk_cache.h>

#include <cstring>
#include <type_traits>

namespace cuttle::tuning {
namespace {

// An entry has three parts a record, each an object's own bytes.
constexpr std::size_t kPartsOfRecord = 3;

// The number changes with the layout or the meaning of Facts and Search.
Digest recordKey(const Digest& kernelKey) { return extendDigest(kernelKey, "tuning 2"); }

template <typename T>
  requires std::is_trivially_copyable_v<T>
std::string_view bytesOf(const T* objects, std::size_t count = 1) {
  return {reinterpret_cast<const char*>(objects), count * sizeof(T)};
}

template <typename T>
  requires std::is_trivially_copyable_v<T>
bool restore(const std::string& bytes, T* objects, std::size_t count = 1) {
  if (bytes.size() != count * sizeof(T)) return false;
  if (count != 0) std::memcpy(objects, bytes.data(), bytes.size());
  return true;
}

}  // namespace

std::vector<Record> readRecords(const TunedKernel& kernel) {
  const auto parts = readCache(recordKey(kernel.key)).value_or(std::vector<std::string>{});
  std::vector<Record> records(parts.size() / kPartsOfRecord);
  auto part = parts.begin();
  for (auto& [facts, search] : records) {
    facts.words.resize(wordCount(kernel.info));
    if (!restore(part[0], &facts.range) ||
        !restore(part[1], facts.words.data(), facts.words.size()) || !restore(part[2], &search)) {
      return {};
    }
    part += kPartsOfRecord;
  }
  return records;
}

void writeRecords(const Digest& kernelKey, const std::vector<Record>& records) {
  std::vector<std::string_view> parts;
  for (const auto& [facts, search] : records) {
    parts.insert(parts.end(), {bytesOf(&facts.range),
                               bytesOf(facts.words.data(), facts.words.size()), bytesOf(&search)});
  }
  writeCache(recordKey(kernelKey), parts);
}

}  // namespace cuttle::tuning

#include <cuttle/disk_cache.h>
#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "client/files.h"
#include "protocol/limits.h"
#include "protocol/serialization.h"

// An entry is one file, written under a temporary name and renamed, so readers take no lock. It
// starts with a digest of its key and contents. Its modification time is its last use.

namespace cuttle {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kCacheBlockBytes = 4096;
constexpr std::string_view kEntrySuffix = ".cuttle";
constexpr std::size_t kKeyDigits = 2 * sizeof(Digest);
// This file's length is the number of blocks in use: appending counts them without a lock.
constexpr std::string_view kLedgerName = "blocks.cuttle";
// This file stays empty. A claim locks the byte that its key names, and ends with its process.
constexpr std::string_view kClaimsName = "claims.cuttle";
// A process that is stopped, in a debugger perhaps, must not hold the others up for good.
constexpr auto kLongestClaimWait = std::chrono::seconds(30);

struct CacheFile {
  fs::path path;
  std::uint64_t blocks;
  std::pair<time_t, long> lastUse;
};

std::uint64_t cacheBlocks(std::uint64_t bytes) {
  return (bytes + kCacheBlockBytes - 1) / kCacheBlockBytes;
}

fs::path entryPath(const fs::path& directory, const Digest& key) {
  return directory / std::format("{:016x}{:016x}{}", key[0], key[1], kEntrySuffix);
}

// Entries and temporary files, but nothing else that the user keeps in the folder.
std::vector<CacheFile> cacheFiles(const fs::path& directory) {
  std::vector<CacheFile> files;
  std::error_code unreadable;
  for (const fs::path& path : fs::directory_iterator(directory, unreadable)) {
    struct stat status{};
    if (path.filename().native().find(kEntrySuffix) == kKeyDigits &&
        lstat(path.c_str(), &status) == 0) {
      files.push_back(
          {path, cacheBlocks(status.st_size), {status.st_mtim.tv_sec, status.st_mtim.tv_nsec}});
    }
  }
  return files;
}

// Removes the least recently used files, and returns the blocks that stay.
std::uint64_t trimCache(const fs::path& directory, std::uint64_t allowedBlocks) {
  std::vector<CacheFile> files = cacheFiles(directory);
  std::ranges::sort(files, std::greater(), &CacheFile::lastUse);
  std::uint64_t seen = 0;
  std::uint64_t kept = 0;
  for (const CacheFile& file : files) {
    seen += file.blocks;
    if (seen <= allowedBlocks) {
      kept = seen;
    } else {
      unlink(file.path.c_str());
    }
  }
  return kept;
}

// Counts blocks before they are written, so that a killed writer never leaves any uncounted.
bool reserveCacheBlocks(const fs::path& directory, std::uint64_t blocks) {
  const std::uint64_t limit = cacheLimit() / kCacheBlockBytes;
  if (blocks > limit) return false;
  const Descriptor ledger(open((directory / kLedgerName).c_str(),
                               O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0600));
  const off_t used = lseek(ledger.get(), 0, SEEK_END);
  if (used < 0) return false;
  if (used + blocks > limit) {
    if (flock(ledger.get(), LOCK_EX | LOCK_NB) != 0) return false;
    // Making room for a fifth more keeps scans rare.
    const std::uint64_t kept = trimCache(directory, std::min(limit - blocks, limit - limit / 5));
    if (ftruncate(ledger.get(), kept) != 0) return false;
  }
  const std::string marks(blocks, '\0');
  return write(ledger.get(), marks.data(), blocks) == std::ssize(marks);
}

void makeCacheDirectory(const fs::path& directory) {
  if (fs::create_directories(directory)) fs::permissions(directory, fs::perms::owner_all);
}

// A length of 0 is the whole file.
bool lockBytes(int file, short type, off_t start, off_t length) {
  const struct flock range{.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = length};
  return fcntl(file, F_OFD_SETLK, &range) == 0;
}

bool isPrivateFile(const Descriptor& file) {
  struct stat status{};
  return fstat(file.get(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

}  // namespace

std::string cacheDirectory() {
  if (const auto chosen = setting("CUTTLE_CACHE_DIR"); !chosen.empty()) return std::string(chosen);
  if (const auto base = setting("XDG_CACHE_HOME"); base.starts_with('/')) {
    return fs::path(base) / "cuttle";
  }
  const auto home = setting("HOME");
  std::error_code missing;
  return fs::is_directory(home, missing) ? fs::path(home) / ".cache/cuttle" : "";
}

std::uint64_t cacheLimit() { return sizeSetting("CUTTLE_CACHE_MIB", 1024); }

CacheUsage cacheUsage() {
  CacheUsage usage;
  for (const CacheFile& file : cacheFiles(cacheDirectory())) {
    ++usage.entries;
    usage.bytes += file.blocks * kCacheBlockBytes;
  }
  return usage;
}

void clearCache() {
  const fs::path directory = cacheDirectory();
  if (directory.empty()) return;
  for (const CacheFile& file : cacheFiles(directory)) fs::remove(file.path);
  fs::remove(directory / kLedgerName);
  fs::remove(directory / kClaimsName);
}

std::optional<std::vector<std::string>> readCache(const Digest& key) noexcept try {
  const fs::path directory = cacheDirectory();
  if (directory.empty() || cacheLimit() == 0) return std::nullopt;
  const Descriptor file(open(entryPath(directory, key).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  // Entries hold machine code, which another user must not be able to supply.
  if (!isPrivateFile(file)) return std::nullopt;
  const std::string bytes = readContents(file).value_or("");
  Decoder entry(bytes);
  const auto checksum = entry.next<Digest>();
  if (checksum != extendDigest(key, entry.rest())) return std::nullopt;
  futimens(file.get(), nullptr);
  return entry.next<std::vector<std::string>>();
} catch (const std::exception&) {
  return std::nullopt;
}

CacheClaim::CacheClaim(const Digest& key) noexcept {
  try {
    const fs::path directory = cacheDirectory();
    if (directory.empty() || cacheLimit() == 0) return;
    makeCacheDirectory(directory);
    file_ = open((directory / kClaimsName).c_str(),
                 O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
  } catch (const std::exception&) {
    return;
  }
  const auto deadline = std::chrono::steady_clock::now() + kLongestClaimWait;
  bool waited = false;
  while (!lockBytes(file_, F_WRLCK, off_t(key[0] >> 2), 1) && errno == EAGAIN &&
         std::chrono::steady_clock::now() < deadline) {
    waited = true;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  // What the other did not store, such as a failure, each makes for itself, and all at once.
  if (waited) lockBytes(file_, F_UNLCK, 0, 0);
}

CacheClaim::~CacheClaim() {
  if (file_ < 0) return;
  lockBytes(file_, F_UNLCK, 0, 0);  // Closing is not enough if the process has forked meanwhile.
  close(file_);
}

void writeCache(const Digest& key, std::span<const std::string_view> parts) noexcept try {
  const fs::path directory = cacheDirectory();
  if (directory.empty() || cacheLimit() == 0) return;
  std::string bytes = encode(parts);
  bytes.insert(0, encode(extendDigest(key, bytes)));
  makeCacheDirectory(directory);
  if (!reserveCacheBlocks(directory, cacheBlocks(bytes.size()))) return;

  const fs::path path = entryPath(directory, key);
  std::string temporary = path.native() + ".XXXXXX";
  const Descriptor file(mkostemp(temporary.data(), O_CLOEXEC));
  if (file.get() < 0) return;
  if (write(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes) ||
      rename(temporary.c_str(), path.c_str()) != 0) {
    unlink(temporary.c_str());
  }
} catch (const std::exception& error) {
  log(error.what());
}

}  // namespace cuttle

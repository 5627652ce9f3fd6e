#include <cuttle/disk_cache.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include "compiler/compiler_fixture.h"

namespace cuttle::test {
namespace {

class Cache : public CompilerTest {
 protected:
  static Digest key(int number) { return digestOf(std::to_string(number)); }
  static std::string contents(int number) {
    return std::string(100'000, static_cast<char>(number));
  }
  static void store(int number) {
    const std::string bytes = contents(number);
    writeCache(key(number), std::array<std::string_view, 2>{bytes, ""});
  }
  // An entry is absent or right.
  static bool holds(int number) {
    const auto parts = readCache(key(number));
    if (parts && *parts != std::vector<std::string>{contents(number), ""}) std::abort();
    return parts.has_value();
  }
  static std::vector<fs::path> entries() {
    std::vector<fs::path> paths;
    for (const fs::path& path : fs::directory_iterator(cacheDirectory())) {
      if (path.stem() != "blocks" && path.stem() != "claims") paths.push_back(path);
    }
    return paths;
  }
};

TEST_F(Cache, NoticesChangesToIncludedFiles) {
  const auto included = [] { return valueOf("N", "-I first -I second", "#include \"n.h\""); };
  writeFile("second/n.h", "#define N 1");
  EXPECT_EQ(included(), 1);
  writeFile("second/n.h", "#define N 2");
  EXPECT_EQ(included(), 2);
  writeFile("first/other.h", "");
  EXPECT_EQ(included(), 2);
  writeFile("first/n.h", "#define N 3");
  EXPECT_EQ(included(), 3);
  writeFile("elsewhere/second/n.h", "#define N 4");
  fs::current_path("elsewhere");
  EXPECT_EQ(included(), 4);
}

TEST_F(Cache, KeepsTheLog) {
  const std::string log = tryBuild("#warning careful").log;
  EXPECT_EQ(cacheUsage().entries, 1);
  EXPECT_THAT(log, HasSubstr("careful"));
  EXPECT_EQ(tryBuild("#warning careful").log, log);
}

TEST_F(Cache, SkipsSourceThatReadsTheClock) {
  EXPECT_EQ(valueOf("sizeof(__TIME__)"), 9);
  EXPECT_EQ(cacheUsage().entries, 0);
}

TEST_F(Cache, IsPrivate) {
  store(1);
  EXPECT_EQ(fs::status(cacheDirectory()).permissions(), fs::perms::owner_all);
  EXPECT_TRUE(holds(1));
  fs::permissions(entries().at(0), fs::perms::others_write, fs::perm_options::add);
  EXPECT_FALSE(holds(1));
}

TEST_F(Cache, MissesADamagedOrMisplacedEntry) {
  store(1);
  const fs::path first = entries().at(0);
  fs::rename(first, "saved");
  store(2);
  fs::copy_file("saved", entries().at(0), fs::copy_options::overwrite_existing);
  EXPECT_FALSE(holds(2));
  fs::rename("saved", first);
  for (const int size : {99'000, 10, 0}) {
    fs::resize_file(first, size);
    EXPECT_FALSE(holds(1));
  }
  store(1);
  EXPECT_TRUE(holds(1));
}

TEST_F(Cache, DropsTheLeastRecentlyUsed) {
  setenv("CUTTLE_CACHE_MIB", "1", 1);
  for (int number = 0; number < 30; ++number) {
    store(number);
    for (const fs::path& entry : entries()) {
      fs::last_write_time(entry, fs::last_write_time(entry) - std::chrono::minutes(1));
    }
    ASSERT_TRUE(holds(0));
    ASSERT_LE(cacheUsage().bytes, cacheLimit());
  }
  EXPECT_FALSE(holds(1));
  EXPECT_TRUE(holds(29));
}

TEST_F(Cache, ClearsOnlyItsOwnFiles) {
  store(1);
  writeFile("cache/notes.txt", "mine");
  clearCache();
  EXPECT_EQ(entries(), std::vector{folder / "cache/notes.txt"});
}

TEST_F(Cache, CostsOnlyTimeWhenItCannotBeWritten) {
  writeFile("file", "");
  setenv("CUTTLE_CACHE_DIR", "file/cache", 1);
  EXPECT_EQ(valueOf("3"), 3);
}

TEST_F(Cache, LeavesNothingBehindOnAFullDisk) {
  const auto storeWithoutRoom = [] {
    const rlimit small{50'000, 50'000};
    setrlimit(RLIMIT_FSIZE, &small);
    store(1);
    _exit(0);
  };
  EXPECT_EXIT(storeWithoutRoom(), ::testing::ExitedWithCode(0), "");
  EXPECT_EQ(cacheUsage().entries, 0);
}

TEST_F(Cache, ServesManyProcessesWhileSomeAreKilled) {
  setenv("CUTTLE_CACHE_MIB", "2", 1);
  std::array<pid_t, 64> children{};
  for (int index = 0; index < std::ssize(children); ++index) {
    children.at(index) = fork();
    if (children.at(index) != 0) continue;
    for (int round = 0; round < 8; ++round) {
      if (const int number = (index + round * 5) % 40; !holds(number)) store(number);
    }
    _exit(0);
  }
  for (std::size_t index = 0; index < children.size(); index += 4) kill(children[index], SIGKILL);
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_THAT(status, ::testing::AnyOf(0, SIGKILL));
  }
  for (int number = 0; number < 40; ++number) {
    store(number);
    EXPECT_TRUE(holds(number));
  }
  EXPECT_LE(cacheUsage().bytes, cacheLimit());
}

}  // namespace
}  // namespace cuttle::test

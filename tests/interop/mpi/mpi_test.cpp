#include <gmock/gmock.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <map>

#include "support/environment.h"
#include "tools/process.h"

namespace cuttle::test {
namespace {

// How often each entry has been stored: the cache renames an entry into place.
std::map<std::string, int> storesSeenBy(int watcher) {
  std::map<std::string, int> stores;
  std::vector<char> bytes(1 << 16);
  const ssize_t length = read(watcher, bytes.data(), bytes.size());
  for (ssize_t at = 0; at < length;) {
    const auto* event = reinterpret_cast<const inotify_event*>(&bytes[at]);
    ++stores[event->name];
    at += sizeof *event + event->len;
  }
  return stores;
}

TEST(Mpi, FourRanksMatchOneAndCompileOnce) {
  if (tool::runToEnd({"mpirun", "--version"}).status != 0) GTEST_SKIP() << "There is no mpirun.";
  const auto cache = scratchDirectory() / "shared";
  std::filesystem::create_directory(cache);
  const int watcher = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
  ASSERT_GE(inotify_add_watch(watcher, cache.c_str(), IN_MOVED_TO), 0);

  // The tuner is off, as each process adds to its records. Shared memory and the loopback
  // interface are all that ranks on one machine need.
  const tool::Finished run = tool::runToEnd(
      {"env", "CUTTLE_EMULATE=4", "CUTTLE_SPECIALIZE=0", "CUTTLE_CACHE_DIR=" + cache.string(),
       buildDirectory() / "bin/cuttle", "run", "--", "mpirun", "--allow-run-as-root",
       "--oversubscribe", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo", "-n",
       "4", buildDirectory() / "bin/cuttle-example-mpi"});
  EXPECT_EQ(run.status, 0) << run.errors;
  EXPECT_EQ(run.output, "The result of 4 ranks equals that of one.\n");
  const auto stores = storesSeenBy(watcher);
  close(watcher);
  EXPECT_GE(stores.size(), 2);  // The program, and its kernel's machine code.
  EXPECT_THAT(stores, ::testing::Each(::testing::Pair(::testing::_, 1)));
}

}  // namespace
}  // namespace cuttle::test

#include "client/process_pool.h"

#include <cuttle/compiler.h>
#include <cuttle/host.h>
#include <cuttle/installation.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <condition_variable>
#include <mutex>
#include <system_error>

#include "client/files.h"
#include "protocol/channel.h"
#include "protocol/messages.h"
#include "protocol/serialization.h"

namespace cuttle {
namespace {

// What the application preloads, such as a profiler, has no business in the compiler.
std::vector<char*> compilerEnvironment() {
  std::vector<char*> kept;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (text.starts_with("CUTTLE_") || text.starts_with("TZ=")) kept.push_back(*entry);
  }
  kept.push_back(nullptr);
  return kept;
}

// Returns errno's value. The process detaches itself, so that the application has no child to wait
// for, and its handling of SIGCHLD does not matter.
int spawnCompiler(std::string path, int socket) {
  const std::vector<char*> environment = compilerEnvironment();
  const std::array<char*, 2> arguments{path.data(), nullptr};

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, kCompilerSocket);
  posix_spawn_file_actions_addclosefrom_np(&files, kCompilerSocket + 1);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDWR, 0);
  posix_spawn_file_actions_adddup2(&files, STDIN_FILENO, STDOUT_FILENO);
  if (!logging()) posix_spawn_file_actions_adddup2(&files, STDIN_FILENO, STDERR_FILENO);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  // Its own process group keeps the terminal's Ctrl-C from failing a build.
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  pid_t child = 0;
  const int error =
      posix_spawn(&child, path.c_str(), &files, &attributes, arguments.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error == 0) TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
  return error;
}

// The sockets of this process's compilers. Each serves one request at a time.
class CompilerPool {
 public:
  static CompilerPool& instance() {
    static std::once_flag once;
    std::call_once(once, [] {
      current = new CompilerPool;
      pthread_atfork([] { current->mutex_.lock(); }, [] { current->mutex_.unlock(); },
                     [] { current = current->replaceInChild(); });
    });
    return *current;
  }

  int acquire() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !idle_.empty() || all_.size() < capacity_; });
    if (idle_.empty()) return start(lock);
    // The most recent has the warmest memory, and the others get to time out.
    const int socket = idle_.back();
    idle_.pop_back();
    return socket;
  }

  void warm() {
    std::unique_lock lock(mutex_);
    if (all_.empty()) release(start(lock));
  }

  void release(int socket) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(socket);
    changed_.notify_one();
  }

  void discard(int socket) {
    const std::scoped_lock lock(mutex_);
    std::erase(all_, socket);
    close(socket);
    changed_.notify_one();
  }

  [[nodiscard]] std::size_t capacity() const { return capacity_; }

 private:
  // Releases the lock.
  int start(std::unique_lock<std::mutex>& lock) {
    const std::string path = privateDirectory() / "cuttle-compiler";
    const auto failure = [&](int error) {
      return Error(CL_BUILD_PROGRAM_FAILURE, "The compiler {} cannot be started: {}.", path,
                   std::generic_category().message(error));
    };
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw failure(errno);
    all_.push_back(ends[0]);
    // The lock also keeps a fork from inheriting the compiler's end, which would hide its death.
    const int error = spawnCompiler(path, Descriptor(ends[1]).get());
    lock.unlock();
    if (error == 0) return ends[0];
    discard(ends[0]);
    throw failure(error);
  }

  // The compilers stay the parent's, and must see their sockets close when it ends.
  CompilerPool* replaceInChild() {
    for (const int socket : all_) close(socket);
    auto* fresh = new CompilerPool;
    fresh->inherited_ = this;
    return fresh;
  }

  static inline CompilerPool* current = nullptr;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<int> all_;
  std::vector<int> idle_;
  // With only one, a kernel being tuned in the background would hold up every build.
  std::size_t capacity_ = std::max(2U, usableCores());
  CompilerPool* inherited_ =
      nullptr;  // Has waiters that did not survive the fork: never destroyed.
};

// Empty if the process had ended before it took the request.
std::optional<std::string> exchangeWithCompiler(CompilerPool& pool, std::string_view request) {
  const int socket = pool.acquire();
  try {
    if (sendMessage(socket, request) && receiveMessage(socket)) {
      std::optional<std::string> reply = receiveMessage(socket);
      if (!reply) throw Error(CL_BUILD_PROGRAM_FAILURE, "The compiler crashed or was killed.");
      pool.release(socket);
      return reply;
    }
  } catch (...) {
    pool.discard(socket);
    throw;
  }
  pool.discard(socket);
  return std::nullopt;
}

}  // namespace

std::string askCompiler(std::string_view request) {
  CompilerPool& pool = CompilerPool::instance();
  // Idle processes end by themselves, so every one in the pool may have gone.
  for (std::size_t attempt = 0; attempt <= pool.capacity(); ++attempt) {
    std::optional<std::string> reply = exchangeWithCompiler(pool, request);
    if (!reply) continue;
    Decoder decoder(*reply);
    if (const auto status = decoder.next<cl_int>(); status != CL_SUCCESS) {
      throw Error(status, "{}", decoder.rest());
    }
    reply->erase(0, sizeof(cl_int));
    return std::move(*reply);
  }
  throw Error(CL_BUILD_PROGRAM_FAILURE, "The compiler ends as soon as it is started.");
}

void warmCompiler() noexcept try {
  CompilerPool::instance().warm();
} catch (const std::exception& error) {
  log(error.what());
}

}  // namespace cuttle

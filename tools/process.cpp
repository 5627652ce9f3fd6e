#include "process.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace cuttle::tool {
namespace {

class MemoryFile {
 public:
  explicit MemoryFile(std::string_view contents = "")
      : descriptor_(memfd_create("cuttle", MFD_CLOEXEC)) {
    if (pwrite(descriptor_, std::to_address(contents.begin()), contents.size(), 0) !=
        std::ssize(contents)) {
      throw std::system_error(errno, std::generic_category(), "Cannot make a temporary file");
    }
  }
  ~MemoryFile() { close(descriptor_); }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  [[nodiscard]] int descriptor() const { return descriptor_; }

  [[nodiscard]] std::string contents() const {
    std::string text(lseek(descriptor_, 0, SEEK_END), '\0');
    text.resize(std::max<ssize_t>(0, pread(descriptor_, text.data(), text.size(), 0)));
    return text;
  }

 private:
  int descriptor_;
};

}  // namespace

std::vector<char*> wordPointers(const std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) pointers[i] = const_cast<char*>(words[i].c_str());
  return pointers;
}

Finished runToEnd(const std::vector<std::string>& command, std::string_view input) {
  const std::array<MemoryFile, 3> files{MemoryFile(input), MemoryFile(), MemoryFile()};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; stream < std::ssize(files); ++stream) {
    posix_spawn_file_actions_adddup2(&actions, files[stream].descriptor(), stream);
  }
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.front().c_str(), &actions, nullptr,
                                 wordPointers(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return {127, "", std::generic_category().message(error)};

  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          files[STDOUT_FILENO].contents(), files[STDERR_FILENO].contents()};
}

}  // namespace cuttle::tool

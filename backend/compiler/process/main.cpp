// The compiler process: it serves the requests of one application, one at a time, on a socket.

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/thread.h>
#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "codegen/builtin_library.h"
#include "codegen/generate.h"
#include "frontend/build.h"
#include "frontend/portable_ir.h"
#include "frontend/spirv.h"
#include "protocol/channel.h"
#include "protocol/limits.h"
#include "protocol/serialization.h"

namespace cuttle {
namespace {

constexpr int kIdleMilliseconds = 60'000;
constexpr unsigned kStackBytes = 128 * kMebibyte;  // Generated source nests deeply.
constexpr std::uint64_t kRetireAboveBytes = 512 * kMebibyte;

// Detaches from the application before LLVM's constructors run, since it waits for this.
[[gnu::constructor(101)]] void detach() {
  if (fork() != 0) _exit(0);
}

std::string failure(cl_int code, std::string_view sentence) {
  return encode(code).append(sentence);
}

[[noreturn]] void replyAndEnd(std::string_view reply) {
  sendMessage(kCompilerSocket, reply);
  _exit(1);
}

void limitResources() {
  rlimit memory{};
  getrlimit(RLIMIT_DATA, &memory);
  const std::uint64_t allowed = sizeSetting("CUTTLE_COMPILER_MIB", 4096);
  memory.rlim_cur = std::min<rlim_t>(allowed + kStackBytes, memory.rlim_max);
  setrlimit(RLIMIT_DATA, &memory);
  const rlimit noCore{};
  setrlimit(RLIMIT_CORE, &noCore);

  static const std::string exhausted =
      failure(CL_BUILD_PROGRAM_FAILURE,
              std::format("The compiler reached its memory limit of {} MiB (CUTTLE_COMPILER_MIB).",
                          allowed / kMebibyte));
  llvm::install_out_of_memory_new_handler();
  llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { replyAndEnd(exhausted); });
  llvm::install_fatal_error_handler([](void*, const char* reason, bool) {
    replyAndEnd(failure(CL_BUILD_PROGRAM_FAILURE, std::format("The compiler failed: {}", reason)));
  });

  // One heap that keeps its pages spares each request their faults.
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_TRIM_THRESHOLD, 64 * kMebibyte);
  mallopt(M_TOP_PAD, kMebibyte);
}

std::string answer(std::string_view request) try {
  Decoder operands(request);
  switch (operands.next<Operation>()) {
    case Operation::Compile: {
      const auto source = operands.next<Source>();
      const auto options = operands.next<BuildOptions>();
      const auto target = operands.next<Target>();
      return encode(CL_SUCCESS, compile(source, options, target, operands.next<std::string>()));
    }
    case Operation::Link: {
      auto inputs = operands.next<std::vector<Module>>();
      const auto options = operands.next<BuildOptions>();
      return encode(CL_SUCCESS, link(std::move(inputs), options, operands.next<Target>()));
    }
    case Operation::Generate: {
      const auto module = operands.next<Module>();
      const auto kernel = operands.next<std::string>();
      const auto target = operands.next<Target>();
      return encode(CL_SUCCESS,
                    generateCode(module, kernel, target, operands.next<Specialization>()));
    }
    case Operation::Print:
      return encode(CL_SUCCESS, printBitcode(operands.next<std::string_view>()));
    case Operation::InspectSpirV:
      return encode(CL_SUCCESS, listSpirVConstants(operands.next<std::string_view>()));
  }
  return failure(CL_BUILD_PROGRAM_FAILURE, "The compiler is from another release of Cuttle.");
} catch (const Error& error) {
  return failure(error.code(), error.what());
} catch (const std::exception& error) {
  return failure(CL_BUILD_PROGRAM_FAILURE, error.what());
}

bool awaitSocket(short events, int milliseconds) {
  pollfd socket{.fd = kCompilerSocket, .events = events};
  return TEMP_FAILURE_RETRY(poll(&socket, 1, milliseconds)) != 0;
}

// Until work arrives, pays the costs of a first build: page faults, tables and the library's index.
void warmUp() try {
  if (awaitSocket(POLLIN, 1)) return;
  prewarmBuiltins();
  if (awaitSocket(POLLIN, 0)) return;
  const Source source{.text = R"(
    kernel void k(global float* x, int n) {
      for (int i = get_global_id(0); i < n; i += 32) x[i] = sqrt(x[i] * 2 + 1);
    })"};
  const Target target{.architecture = 80, .driverVersion = 12000};
  const Built built = compile(source, {}, target, "/");
  if (built.module && !awaitSocket(POLLIN, 0)) generateCode(*built.module, "k", target, {});
} catch (const Error& error) {
  log(error.what());
}

bool hasGrownLarge() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::uint64_t>(usage.ru_maxrss) * 1024 > kRetireAboveBytes;
}

[[noreturn]] void serve() {
  warmUp();
  while (!hasGrownLarge() && awaitSocket(POLLIN, kIdleMilliseconds)) {
    const std::optional<std::string> request = receiveMessage(kCompilerSocket);
    if (!request || !sendMessage(kCompilerSocket, "")) break;
    sendMessage(kCompilerSocket, answer(*request));
  }
  _exit(0);
}

}  // namespace
}  // namespace cuttle

int main() try {
  if (chdir("/") != 0) return 1;  // The application's directory may be on a disk to be unmounted.
  cuttle::limitResources();
  const llvm::thread server(std::optional(cuttle::kStackBytes), cuttle::serve);
  // The application's end stops a build in progress too.
  cuttle::awaitSocket(POLLRDHUP, -1);
  _exit(0);
} catch (const std::exception& error) {
  cuttle::printLine(error.what());
  return 1;
}

#pragma once

// What the library needs to behave as a guest in someone else's process.

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>
#include <utility>

namespace cuttle {

// An environment variable's value; empty when it is not set.
inline std::string_view setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

inline bool settingIsOn(const char* name) {
  const std::string_view value = setting(name);
  return !value.empty() && value != "0";
}

inline void printLine(std::string_view sentence) {
  std::fprintf(stderr, "cuttle: %.*s\n", static_cast<int>(sentence.size()), sentence.data());
}

inline bool logging() {
  static const bool on = settingIsOn("CUTTLE_LOG");
  return on;
}

inline void log(std::string_view sentence) {
  if (logging()) printLine(sentence);
}

inline unsigned usableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return 1;
  return std::max(1, CPU_COUNT(&cores));
}

// Starts a thread that never takes the application's signals. The name has at most 15 characters.
template <typename Body>
std::thread startThread(const char* name, Body body) {
  struct SignalBlock {
    sigset_t previous{};
    SignalBlock() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &previous);
    }
    ~SignalBlock() { pthread_sigmask(SIG_SETMASK, &previous, nullptr); }
  } const block;
  return std::thread([name, body = std::move(body)]() mutable {
    pthread_setname_np(pthread_self(), name);
    body();
  });
}

}  // namespace cuttle

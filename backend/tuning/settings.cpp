#include "tuning/settings.h"

#include <cuttle/host.h>

#include <atomic>
#include <format>

namespace cuttle::tuning {

Settings readSettings() {
  constexpr std::string_view kForced = "always:";
  const std::string_view value = setting("CUTTLE_SPECIALIZE");
  Settings settings{.logs = settingIsOn("CUTTLE_LOG_TUNING")};
  if (value.starts_with(kForced)) {
    settings.plan = parsePlan(std::string(value.substr(kForced.size())));
  }
  if (value == "0") {
    settings.mode = Mode::Off;
  } else if (value == "always" || settings.plan) {
    settings.mode = Mode::Always;
  } else if (!value.empty() && value != "1") {
    static std::atomic_flag warned;
    if (!warned.test_and_set()) {
      printLine(std::format(
          "CUTTLE_SPECIALIZE is \"{}\", which is ignored; it takes 0, 1, always, or a plan such "
          "as always:32x8x1/4x2x1 (a block of up to 1024 threads, up to 64 items a thread).",
          value));
    }
  }
  return settings;
}

}  // namespace cuttle::tuning

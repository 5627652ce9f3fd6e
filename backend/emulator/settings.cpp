#include "settings.h"

#include <cuttle/host.h>

#include <charconv>
#include <utility>

namespace cuttle::emulator {
namespace {

std::uint64_t parseNumber(std::string_view text, std::uint64_t least, std::uint64_t most) {
  std::uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
  require(error == std::errc{} && stop == end && value >= least && value <= most,
          CUDA_ERROR_INVALID_VALUE, "\"{}\" is not a number from {} to {}.", text, least, most);
  return value;
}

std::string_view takeField(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), field.size() + 1));
  return field;
}

InjectedFailure parseFailure(std::string_view text) {
  InjectedFailure failure;
  failure.function = takeField(text, ':');
  failure.call = parseNumber(takeField(text, ':'), 1, UINT64_MAX);
  if (!text.empty()) failure.code = static_cast<CUresult>(parseNumber(text, 1, CUDA_ERROR_UNKNOWN));
  return failure;
}

void parseTraits(std::string_view text, Settings& out) {
  const std::map<std::string_view, bool*> traits{{"integrated", &out.integrated},
                                                 {"prohibited", &out.prohibited},
                                                 {"busy", &out.busy},
                                                 {"no-peers", &out.noPeers},
                                                 {"no-graphics", &out.noGraphics},
                                                 {"no-managed", &out.noManagedMemory}};
  while (!text.empty()) {
    const std::string_view name = takeField(text, ',');
    require(traits.contains(name), CUDA_ERROR_INVALID_VALUE, "\"{}\" is not a trait.", name);
    *traits.at(name) = true;
  }
}

Settings readSettings() {
  Settings out;
  const auto read = [&](const char* name, const std::function<void(std::string_view)>& parse) {
    const std::string_view text = setting(name);
    try {
      if (!text.empty()) parse(text);
    } catch (const Refusal& refusal) {
      out.problem = std::format("{}: {}", name, refusal.what());
    }
  };
  read("CUTTLE_EMULATE", [&](auto text) { out.devices = parseNumber(text, 0, 16); });
  read("CUTTLE_EMULATE_ARCH", [&](std::string_view text) {
    out.architecture = parseNumber(text.substr(text.starts_with("sm_") ? 3 : 0), 30, 999);
  });
  read("CUTTLE_EMULATE_DRIVER",
       [&](auto text) { out.driverVersion = parseNumber(text, 1000, 99990); });
  read("CUTTLE_EMULATE_MEMORY",
       [&](auto text) { out.memoryBytes = parseNumber(text, 1, 1 << 20) << 20; });
  read("CUTTLE_EMULATE_SEED", [&](auto text) { out.seed = parseNumber(text, 0, UINT64_MAX); });
  read("CUTTLE_EMULATE_FAIL", [&](auto text) { out.failure = parseFailure(text); });
  read("CUTTLE_EMULATE_TRAITS", [&](auto text) { parseTraits(text, out); });
  return out;
}

}  // namespace

const Settings& settings() {
  static const Settings& instance = *new Settings(readSettings());
  return instance;
}

}  // namespace cuttle::emulator

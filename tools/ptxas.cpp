#include "ptxas.h"

#include <cctype>
#include <format>
#include <stdexcept>

#include "process.h"

namespace cuttle::tool {
namespace {

std::optional<std::uint32_t> numberBefore(std::string_view log, std::string_view words) {
  const std::size_t end = log.find(words);
  if (end == std::string::npos || end == 0 || std::isdigit(log[end - 1]) == 0) return {};
  return std::stoul(std::string(log.substr(log.find_last_not_of("0123456789", end - 1) + 1, 10)));
}

std::string architectureOption(std::uint32_t architecture) {
  return std::format("-arch=sm_{}", architecture);
}

}  // namespace

std::optional<std::uint32_t> ptxasVersionFor(std::uint32_t architecture) {
  const std::string text =
      runToEnd({"ptxas", architectureOption(architecture), "--version"}).output;
  constexpr std::string_view kRelease = "release ";
  const std::size_t at = text.find(kRelease);
  if (at == std::string::npos) return {};
  const std::string release = text.substr(at + kRelease.size());
  return std::stoul(release) * 1000 + std::stoul(release.substr(release.find('.') + 1)) * 10;
}

Assembled runPtxas(const std::string& ptx, std::uint32_t architecture) {
  const Finished run = runToEnd(
      {"ptxas", "-v", architectureOption(architecture), "-o", "/proc/self/fd/1", "/proc/self/fd/0"},
      ptx);
  const auto registers = numberBefore(run.errors, " registers");
  if (run.status != 0 || !registers) throw std::runtime_error(run.errors + "ptxas failed.");
  return {*registers, numberBefore(run.errors, " bytes stack frame").value_or(0),
          spillBytesIn(run.errors)};
}

std::optional<std::uint32_t> spillBytesIn(std::string_view log) {
  return numberBefore(log, " bytes spill stores");
}

}  // namespace cuttle::tool

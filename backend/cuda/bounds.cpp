#include "bounds.h"

#include <cuttle/bounds_abi.h>
#include <cuttle/device.h>

#include <cstdio>
#include <cstring>

namespace cuttle {

void describeBounds(const KernelInfo& info, const Launch& launch, std::span<std::byte> out) {
  const auto store = [&](std::size_t argument, const ArgumentBounds& bounds) {
    std::memcpy(&out[argument * sizeof bounds], &bounds, sizeof bounds);
  };
  for (std::size_t index = 0; index < info.arguments.size(); ++index) {
    const ArgumentInfo& argument = info.arguments[index];
    std::uint32_t localBytes = 0;
    if (argument.kind == ArgumentKind::Local) {
      std::memcpy(&localBytes, &launch.arguments[argument.offset], sizeof localBytes);
    }
    store(index, {0, localBytes});
  }
  for (const auto& [argument, span] : launch.buffers) {
    store(argument, span.memory == nullptr
                        ? ArgumentBounds{0, UINT64_MAX}
                        : ArgumentBounds{span.memory->address() + span.offset, span.size});
  }
}

std::string takeBadAccesses(std::string_view output) {
  std::string rest;
  for (std::size_t start = 0; (start = output.find(kBadAccessPrefix)) != std::string_view::npos;) {
    rest += output.substr(0, start);
    output.remove_prefix(start);
    const std::size_t end = std::min(output.find('\n'), output.size() - 1) + 1;
    std::fwrite(output.data(), 1, end, stderr);
    output.remove_prefix(end);
  }
  return rest.append(output);
}

}  // namespace cuttle

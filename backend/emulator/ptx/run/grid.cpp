#include "run/grid.h"

#include <algorithm>

namespace cuttle::ptx {

Grid::Grid(const Entry& entry, const Launch& launch, const Resources& resources)
    : entry(entry),
      program(*entry.program),
      kernel(*entry.function),
      launch(launch),
      resources(resources),
      threads(launch.block[0] * launch.block[1] * launch.block[2]),
      warps((threads + kLanes - 1) / kLanes),
      sharedBytes(entry.staticSharedBytes + launch.dynamicSharedBytes),
      localBytes(entry.frameBytes + (kernel.needsStack ? launch.stackBytes : 0)),
      threadIds(3UZ * warps * kLanes) {
  // The copy is aligned for any load.
  parameters.reserve(entry.parameterBytes);
  std::copy_n(launch.parameters.data(), entry.parameterBytes, parameters.data());

  const std::size_t stride = warps * kLanes;
  U32* id = threadIds.data();
  for (U32 z = 0; z < launch.block[2]; ++z) {
    for (U32 y = 0; y < launch.block[1]; ++y) {
      for (U32 x = 0; x < launch.block[0]; ++x, ++id) {
        id[0] = x;
        id[stride] = y;
        id[2 * stride] = z;
      }
    }
  }
}

const AddressRange& ResourceCache::findRange(U64 address) {
  AddressRange& range = ranges_[found_++ % ranges_.size()];
  const U64 variables = grid_.program.variablesAddress();
  if (address - variables < grid_.program.variables.size()) {
    return range = {variables, variables + grid_.program.variables.size()};
  }
  return range = grid_.resources.rangeAt(address).value_or(AddressRange{});
}

const Texture* ResourceCache::texture(U64 handle) {
  std::optional<Texture>& known = textures_[handle];
  if (!known) known = grid_.resources.texture(handle);
  return known ? &*known : nullptr;
}

const Image* ResourceCache::surface(U64 handle) {
  std::optional<Image>& known = surfaces_[handle];
  if (!known) known = grid_.resources.surface(handle);
  return known ? &*known : nullptr;
}

}  // namespace cuttle::ptx

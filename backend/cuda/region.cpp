#include "region.h"

#include "cuda_memory.h"
#include "image.h"

namespace cuttle {
namespace {

Place::Kind placeKind(MemoryKind kind) {
  switch (kind) {
    case MemoryKind::Pinned: return Place::Kind::Pinned;
    case MemoryKind::Shared: return Place::Kind::Shared;
    default: return Place::Kind::Device;
  }
}

bool isPacked(const Place& place, const Size3& extent) {
  return place.kind != Place::Kind::Array && place.rowPitch == extent[0] &&
         place.slicePitch == extent[0] * extent[1];
}

}  // namespace

Place Place::at(const Size3& offset) const {
  Place moved = *this;
  if (kind == Kind::Array) {
    for (std::size_t axis = 0; axis < 3; ++axis) moved.origin[axis] += offset[axis];
  } else {
    moved.address += offset[0] + offset[1] * rowPitch + offset[2] * slicePitch;
  }
  return moved;
}

std::uint64_t Place::end(const Size3& extent) const {
  return at({extent[0], extent[1] - 1, extent[2] - 1}).address;
}

Place packedPlace(Place::Kind kind, std::uint64_t address, const Size3& extent) {
  return {kind, address, extent[0], extent[0] * extent[1]};
}

Place placeOf(const Region& region, const Size3& extent) {
  Place place;
  if (const auto* host = std::get_if<HostRegion>(&region)) {
    const std::optional<MemoryKind> kind = kindOfHostMemory(host->start);
    place = {kind ? placeKind(*kind) : Place::Kind::Pageable,
             reinterpret_cast<std::uint64_t>(host->start), host->rowPitch, host->slicePitch};
  } else if (const auto* part = std::get_if<MemoryRegion>(&region)) {
    const auto& memory = static_cast<const CudaMemory&>(*part->memory);
    place = {placeKind(memory.pool().kind()), memory.address() + part->offset, part->rowPitch,
             part->slicePitch};
    place.owner = &memory.pool().context();
  } else {
    const auto& [image, origin] = std::get<ImageRegion>(region);
    const auto& stored = static_cast<const CudaImage&>(*image);
    place.kind = Place::Kind::Array;
    place.array = stored.array();
    place.origin = {origin[0] * stored.description().pixelBytes, origin[1], origin[2]};
    return place;
  }
  if (extent[1] == 1) place.rowPitch = extent[2] == 1 ? extent[0] : place.slicePitch;
  if (extent[2] == 1) place.slicePitch = place.rowPitch * extent[1];
  return place;
}

void mergeRows(Place& from, Place& to, Size3& extent) {
  if (!isPacked(from, extent) || !isPacked(to, extent)) return;
  extent = {volume(extent), 1, 1};
  from.rowPitch = from.slicePitch = to.rowPitch = to.slicePitch = extent[0];
}

Pieces::Pieces(const Size3& extent, std::size_t pieceBytes) : extent_(extent) {
  std::size_t room = pieceBytes;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    step_[axis] = std::clamp<std::size_t>(room, 1, extent[axis]);
    counts_[axis] = (extent[axis] + step_[axis] - 1) / step_[axis];
    room /= extent[axis];
  }
}

Pieces::Piece Pieces::operator[](std::size_t index) const {
  Piece piece{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    piece.offset[axis] = index % counts_[axis] * step_[axis];
    piece.extent[axis] = std::min(step_[axis], extent_[axis] - piece.offset[axis]);
    index /= counts_[axis];
  }
  return piece;
}

}  // namespace cuttle

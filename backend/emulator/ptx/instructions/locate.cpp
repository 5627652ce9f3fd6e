// Checks addresses, and turns them into host pointers.

#include <format>

#include "instructions/lanes.h"
#include "instructions/memory.h"
#include "run/block.h"

namespace cuttle::ptx {
namespace {

// A step's immediate.
struct AccessShape {
  S32 offset = 0;
  U8 bytes = 0;
  Space space = Space::Generic;
  Access access = Access::Read;
  U8 unused = 0;
};

// Generic addresses that may be accessed, and where lane 0 finds them on the host.
struct Region {
  U64 begin = 0;
  U64 bytes = 0;
  U64 host = 0;
  U64 laneStride = 0;

  [[nodiscard]] bool holds(U64 address, U64 length) const {
    return length <= bytes && address - begin <= bytes - length;
  }
};

Space spaceAt(U64 address) {
  switch (address / kWindowBytes * kWindowBytes) {
    case kSharedWindow: return Space::Shared;
    case kLocalWindow: return Space::Local;
    case kParameterWindow: return Space::Parameter;
    default: return Space::Global;
  }
}

Region regionAt(Warp& warp, U64 address, AccessShape shape) {
  const Grid& grid = warp.grid;
  const bool reads = shape.access == Access::Read;
  const auto host = [](const std::byte* pointer) { return reinterpret_cast<U64>(pointer); };
  switch (shape.space == Space::Generic ? spaceAt(address) : shape.space) {
    case Space::Shared:
      return {kSharedWindow + grid.program.sharedStart(), grid.sharedBytes,
              host(warp.block.shared())};
    case Space::Local:
      return {kLocalWindow + kLocalStart, warp.frame->localTop, host(warp.local(0)),
              warp.localStride};
    case Space::Parameter:
      return {kParameterWindow, reads ? grid.entry.parameterBytes : 0,
              host(grid.parameters.data())};
    case Space::Constant: {
      const U64 begin = grid.program.variablesAddress();
      return {begin, reads ? grid.program.variables.size() : 0, begin};
    }
    default: {
      const AddressRange& range = warp.resources.rangeAt(address);
      return {range.begin, reads || range.writable ? range.end - range.begin : 0, range.begin};
    }
  }
}

[[noreturn]] void refuseAccess(const Warp& warp, unsigned lane, U64 address, AccessShape shape,
                               FaultKind kind) {
  constexpr std::array kSpaces{"generic", "global", "constant", "shared", "local", "parameter"};
  const Space space = shape.space == Space::Generic ? spaceAt(address) : shape.space;
  warp.fault(
      kind, lane,
      std::format("Its {} of {} bytes at the {} address {:#x} is {}.",
                  shape.access == Access::Read ? "read" : "write", shape.bytes,
                  kSpaces[static_cast<U32>(space)], address - windowOf(space, warp.grid.program),
                  kind == FaultKind::MisalignedAddress ? "misaligned" : "out of bounds"));
}

template <typename Address>
void runLocate(Warp& warp, const Step& step) {
  const auto shape = std::bit_cast<AccessShape>(step.immediate);
  const Address* bases = warp.row<Address>(step.inputs[0]);
  const U64 window = windowOf(shape.space, warp.grid.program);
  const auto offset = static_cast<Address>(shape.offset);
  const auto addressOf = [&](std::size_t lane) {
    return window + static_cast<Address>(bases[lane] + offset);
  };
  const U64 misaligned = shape.bytes - 1;
  U64* pointers = warp.pointers.data();

  // Usually all the lanes are in the first one's region.
  const U64 first = addressOf(firstLane(warp.active));
  Region region = regionAt(warp, first, shape);
  if (region.holds(first, shape.bytes)) {
    const U64 last = region.bytes - shape.bytes;
    const U64 active = warp.active;
    U64 outside = 0;  // In its top bit.
    U64 lowBits = 0;
#pragma omp simd reduction(| : outside, lowBits)
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const U64 address = addressOf(lane);
      const U64 position = address - region.begin;
      const U64 counts = (active & kLaneBits<U64>[lane]) != 0 ? ~U64{0} : 0;
      outside |= (position | (last - position)) & counts;
      lowBits |= address & counts;
      pointers[lane] = region.host + position;
    }
    if (region.laneStride != 0) {
      for (std::size_t lane = 0; lane < kLanes; ++lane) pointers[lane] += lane * region.laneStride;
    }
    if (static_cast<S64>(outside) >= 0 && (lowBits & misaligned) == 0) return;
  }

  forLanes(warp.active, [&](unsigned lane) {
    const U64 address = addressOf(lane);
    if (!region.holds(address, shape.bytes)) region = regionAt(warp, address, shape);
    if ((address & misaligned) != 0)
      refuseAccess(warp, lane, address, shape, FaultKind::MisalignedAddress);
    if (!region.holds(address, shape.bytes))
      refuseAccess(warp, lane, address, shape, FaultKind::IllegalAddress);
    pointers[lane] = region.host + lane * region.laneStride + (address - region.begin);
  });
}

}  // namespace

void locate(Instruction& in, const Operand& address, Space space, U32 bytes, Access access) {
  if (address.form != Operand::Form::Address || address.parts.size() != 1 || bytes == 0) {
    in.fail("needs an address");
  }
  Operand base = address.parts[0];
  AccessShape shape{.bytes = static_cast<U8>(bytes), .space = space, .access = access};
  if (base.form == Operand::Form::Register) {
    shape.offset = static_cast<S32>(base.number.bits);
    if (shape.offset != static_cast<S64>(std::exchange(base.number.bits, 0)))
      in.fail("has too large an offset");
  }
  // A function's parameters lie in its frame.
  const bool named = base.form == Operand::Form::Name && base.symbol != nullptr;
  if (named && space != Space::Generic && space != base.symbol->space)
    in.fail("names another space's variable");
  if (named) {
    shape.space = base.symbol->inFrame ? Space::Local : base.symbol->space;
  } else if (space == Space::Parameter && !in.builder.function().isKernel) {
    shape.space = Space::Local;
  }
  const bool narrow = base.form == Operand::Form::Register && base.type.bits == 32;
  in.builder.perform(narrow ? runLocate<U32> : runLocate<U64>,
                     {in.read(base, narrow ? typeOf<U32> : typeOf<U64>)},
                     std::bit_cast<U64>(shape));
}

}  // namespace cuttle::ptx

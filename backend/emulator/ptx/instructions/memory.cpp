// Loads, stores and fences. Kernels may race, so the host's accesses are all atomic; those that
// other threads are meant to see acquire or release.

#include "instructions/memory.h"

#include <atomic>
#include <cstring>

#include "instructions/lanes.h"

namespace cuttle::ptx {
namespace {

template <typename Visit>
void forActiveLanes(const Warp& warp, Visit visit) {
  if (warp.active != kAllLanes) return forLanes(warp.active, visit);
#pragma GCC unroll 8
  for (unsigned lane = 0; lane < kLanes; ++lane) visit(lane);
}

template <typename T, int Order>
void runLoad(Warp& warp, const Step& step) {
  auto* cells = warp.row<Cell<T>>(step.result);
  forActiveLanes(warp, [&, offset = step.immediate](unsigned lane) {
    cells[lane] =
        toCell(__atomic_load_n(reinterpret_cast<T*>(warp.pointers[lane] + offset), Order));
  });
}

template <typename T, int Order>
void runStore(Warp& warp, const Step& step) {
  const Input<T> values(warp, step, 0);
  forActiveLanes(warp, [&, offset = step.immediate](unsigned lane) {
    __atomic_store_n(reinterpret_cast<T*>(warp.pointers[lane] + offset), values[lane], Order);
  });
}

template <typename T>
void runLoadParameter(Warp& warp, const Step& step) {
  T value;
  std::memcpy(&value, warp.grid.parameters.data() + step.immediate, sizeof value);
  writeAllLanes<T>(warp, step, [value](std::size_t) { return value; });
}

// clang-format off
template <typename T, int Order> constexpr Operation kLoad{runLoad<T, Order>, typeOf<T>.row()};
template <typename T> constexpr Operation kLoadParameter{runLoadParameter<T>, typeOf<T>.row()};
// clang-format on

template <int Order>
constexpr std::array kStores{runStore<U8, Order>, runStore<U16, Order>, runStore<U32, Order>,
                             runStore<U64, Order>};

void runPoll(Warp& warp, const Step& /*step*/) { warp.poll(warp.pointers[firstLane(warp.active)]); }

// The offset of a kernel's parameter, if the address names one and needs no check when it runs.
std::optional<U64> knownParameter(const Operand& address, U32 bytes) {
  if (address.form != Operand::Form::Address || address.parts.size() != 1) return std::nullopt;
  const Symbol* symbol = address.parts[0].symbol;
  if (symbol == nullptr || symbol->space != Space::Parameter || symbol->inFrame)
    return std::nullopt;
  const U64 offset = address.parts[0].number.bits;
  if (bytes == 0 || bytes > symbol->bytes || offset > symbol->bytes - bytes) return std::nullopt;
  if ((symbol->place + offset) % bytes != 0) return std::nullopt;
  return symbol->place + offset;
}

void loadElements(Instruction& in, std::span<const Operand> targets, Type type, bool strong,
                  std::optional<U64> parameter) {
  using Loaded = Types<U8, U16, U32, U64, S8, S16>;
  const Operation load = forType(
      Loaded{}, type.bits < 32 && type.isSigned() ? type : type.untyped(), [&]<typename T>(T) {
        if (parameter) return kLoadParameter<T>;
        return strong ? kLoad<T, __ATOMIC_ACQUIRE> : kLoad<T, __ATOMIC_RELAXED>;
      });
  U64 offset = parameter.value_or(0);
  for (const Operand& target : targets) {
    in.write(target, in.apply(load, {}, offset), type, Fit::Loose);
    offset += type.bytes();
  }
}

void decodeLoad(Instruction& in) {
  const Type type = in.takeType();
  const Space space = in.takeSpace();
  const U32 count = in.takeVectorLength();
  const bool strong = takeOrdering(in);
  const std::optional<U64> parameter = knownParameter(in.operand(1), count * type.bytes());
  if (!parameter) locate(in, in.operand(1), space, count * type.bytes(), Access::Read);
  loadElements(in, in.elements(in.operand(0), count), type, strong, parameter);
  if (strong) in.builder.perform(runPoll);
  if (in.has("L2::cache_hint")) in.operand(2);
}

void decodeStore(Instruction& in) {
  const Type type = in.takeType();
  const Space space = in.takeSpace();
  const U32 count = in.takeVectorLength();
  locate(in, in.operand(0), space, count * type.bytes(), Access::Write);
  storeLocated(in, in.elements(in.operand(1), count), type, takeOrdering(in));
  if (in.has("L2::cache_hint")) in.operand(2);
}

void decodeFence(Instruction& in) {
  in.takeOneOf({"sc", "acq_rel", "acquire", "release"});
  if (in.take("proxy")) in.takeOneOf({"alias", "async"});
  in.takeOneOf({"cta", "cluster", "gl", "gpu", "sys"});
  in.builder.perform(runFence);
}

// The immediate is the size of the copy. What the source does not supply is filled with zeros.
void runCopyToShared(Warp& warp, const Step& step) {
  const Input<U32> supplied(warp, step, 0);
  forLanes(warp.active, [&](unsigned lane) {
    auto* target = reinterpret_cast<U8*>(warp.pointers[lane]);
    const auto* source = reinterpret_cast<const U8*>(warp.offered[lane]);
    for (U32 at = 0; at < step.immediate; ++at) {
      target[at] = at < supplied[lane] ? __atomic_load_n(source + at, __ATOMIC_RELAXED) : 0;
    }
  });
}

void runKeepPointers(Warp& warp, const Step& /*step*/) {
  forLanes(warp.active, [&](unsigned lane) { warp.offered[lane] = warp.pointers[lane]; });
}

// The copy happens at once, so there is never anything to wait for.
void decodeAsynchronousCopy(Instruction& in) {
  in.requireOneOf({"async"});
  if (in.takeOneOf({"commit_group", "wait_all"})) return;
  if (in.take("wait_group")) {
    in.readInteger(0);
    return;
  }
  takeOrdering(in);
  if (in.takeSpace() != Space::Shared || in.takeSpace() != Space::Global) in.unknown();
  const U64 bytes = in.readInteger(2);
  if (bytes != 4 && bytes != 8 && bytes != 16) in.fail("copies 4, 8 or 16 bytes");
  locate(in, in.operand(1), Space::Global, bytes, Access::Read);
  in.builder.perform(runKeepPointers);
  locate(in, in.operand(0), Space::Shared, bytes, Access::Write);
  in.builder.perform(runCopyToShared, {in.read(in.operandCount() > 3 ? 3 : 2, typeOf<U32>)}, bytes);
}

void decodePrefetch(Instruction& in) {
  in.takeSpace();
  in.ignoreStartingWith("L1");
  in.ignoreStartingWith("L2");
  in.operand(0);
}

}  // namespace

void loadLocated(Instruction& in, std::span<const Operand> targets, Type type) {
  loadElements(in, targets, type, false, std::nullopt);
}

void storeLocated(Instruction& in, std::span<const Operand> sources, Type type, bool strong) {
  const auto& stores = strong ? kStores<__ATOMIC_RELEASE> : kStores<__ATOMIC_RELAXED>;
  U64 offset = 0;
  for (const Operand& source : sources) {
    if (source.name != "_") {
      in.builder.perform(stores[std::countr_zero(type.bytes())],
                         {in.read(source, type, Fit::Loose)}, offset);
    }
    offset += type.bytes();
  }
}

bool takeOrdering(Instruction& in) {
  const bool ordered =
      in.takeOneOf({"volatile", "relaxed", "acquire", "release", "acq_rel"}).has_value();
  in.take("weak");
  in.takeOneOf({"cta", "cluster", "gpu", "sys"});
  in.take("mmio");
  in.take("nc");
  const bool uncached = in.takeOneOf({"cg", "cv"}).has_value();
  in.takeOneOf({"ca", "cs", "lu", "wb", "wt"});
  in.ignoreStartingWith("L1::");
  in.ignoreStartingWith("L2::");
  return ordered || uncached;
}

// Thread sanitizers understand this, and not a plain fence.
void runFence(Warp& /*warp*/, const Step& /*step*/) {
  static std::atomic<U32> fences;
  fences.fetch_add(1);
}

void addMemoryAccesses(DecoderTable& table) {
  table["ld"] = table["ldu"] = decodeLoad;
  table["cp"] = decodeAsynchronousCopy;
  table["st"] = decodeStore;
  table["fence"] = table["membar"] = decodeFence;
  table["prefetch"] = table["prefetchu"] = decodePrefetch;
}

}  // namespace cuttle::ptx

// Loads, stores and fences. Kernels may race, so the host's accesses are all atomic.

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

template <typename T>
void runLoad(Warp& warp, const Step& step) {
  auto* cells = warp.row<Cell<T>>(step.result);
  forActiveLanes(warp, [&, offset = step.immediate](unsigned lane) {
    cells[lane] = toCell(
        __atomic_load_n(reinterpret_cast<T*>(warp.pointers[lane] + offset), __ATOMIC_RELAXED));
  });
}

template <typename T>
void runStore(Warp& warp, const Step& step) {
  const Input<T> values(warp, step, 0);
  forActiveLanes(warp, [&, offset = step.immediate](unsigned lane) {
    __atomic_store_n(reinterpret_cast<T*>(warp.pointers[lane] + offset), values[lane],
                     __ATOMIC_RELAXED);
  });
}

template <typename T>
void runLoadParameter(Warp& warp, const Step& step) {
  T value;
  std::memcpy(&value, warp.grid.parameters.data() + step.immediate, sizeof value);
  writeAllLanes<T>(warp, step, [value](std::size_t) { return value; });
}

// clang-format off
template <typename T> constexpr Operation kLoad{runLoad<T>, typeOf<T>.row()};
template <typename T> constexpr Operation kLoadParameter{runLoadParameter<T>, typeOf<T>.row()};
// clang-format on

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

void loadElements(Instruction& in, std::span<const Operand> targets, Type type,
                  std::optional<U64> parameter) {
  using Loaded = Types<U8, U16, U32, U64, S8, S16>;
  const Operation load =
      forType(Loaded{}, type.bits < 32 && type.isSigned() ? type : type.untyped(),
              [&]<typename T>(T) { return parameter ? kLoadParameter<T> : kLoad<T>; });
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
  const Ordering ordering = takeOrdering(in);
  const std::optional<U64> parameter = knownParameter(in.operand(1), count * type.bytes());
  if (!parameter) locate(in, in.operand(1), space, count * type.bytes(), Access::Read);
  loadElements(in, in.elements(in.operand(0), count), type, parameter);
  if (ordering.acquire) in.builder.perform(runFence);
  if (ordering.strong) in.builder.perform(runPoll);
  if (in.has("L2::cache_hint")) in.operand(2);
}

void decodeStore(Instruction& in) {
  const Type type = in.takeType();
  const Space space = in.takeSpace();
  const U32 count = in.takeVectorLength();
  if (takeOrdering(in).release) in.builder.perform(runFence);
  locate(in, in.operand(0), space, count * type.bytes(), Access::Write);
  storeLocated(in, in.elements(in.operand(1), count), type);
  if (in.has("L2::cache_hint")) in.operand(2);
}

void decodeFence(Instruction& in) {
  in.takeOneOf({"sc", "acq_rel", "acquire", "release"});
  if (in.take("proxy")) in.takeOneOf({"alias", "async"});
  in.takeOneOf({"cta", "cluster", "gl", "gpu", "sys"});
  in.builder.perform(runFence);
}

void decodePrefetch(Instruction& in) {
  in.takeSpace();
  in.ignoreStartingWith("L1");
  in.ignoreStartingWith("L2");
  in.operand(0);
}

}  // namespace

void loadLocated(Instruction& in, std::span<const Operand> targets, Type type) {
  loadElements(in, targets, type, std::nullopt);
}

void storeLocated(Instruction& in, std::span<const Operand> sources, Type type) {
  constexpr std::array kStores{runStore<U8>, runStore<U16>, runStore<U32>, runStore<U64>};
  U64 offset = 0;
  for (const Operand& source : sources) {
    if (source.name != "_") {
      in.builder.perform(kStores[std::countr_zero(type.bytes())],
                         {in.read(source, type, Fit::Loose)}, offset);
    }
    offset += type.bytes();
  }
}

Ordering takeOrdering(Instruction& in) {
  enum Semantics : U8 { Weak, Volatile, Relaxed, Acquire, Release, Both };
  const U32 semantics =
      in.takeOneOf({"weak", "volatile", "relaxed", "acquire", "release", "acq_rel"}).value_or(Weak);
  in.takeOneOf({"cta", "cluster", "gpu", "sys"});
  in.take("mmio");
  in.take("nc");
  const bool uncached = in.takeOneOf({"cg", "cv"}).has_value();
  in.takeOneOf({"ca", "cs", "lu", "wb", "wt"});
  in.ignoreStartingWith("L1::");
  in.ignoreStartingWith("L2::");
  return {semantics != Weak || uncached, semantics == Acquire || semantics == Both,
          semantics >= Release};
}

// Thread sanitizers understand this, and not a plain fence.
void runFence(Warp& /*warp*/, const Step& /*step*/) {
  static std::atomic<U32> fences;
  fences.fetch_add(1);
}

void runPoll(Warp& warp, const Step& /*step*/) { warp.poll(); }

void addMemoryAccesses(DecoderTable& table) {
  table["ld"] = table["ldu"] = decodeLoad;
  table["st"] = decodeStore;
  table["fence"] = table["membar"] = decodeFence;
  table["prefetch"] = table["prefetchu"] = decodePrefetch;
}

}  // namespace cuttle::ptx

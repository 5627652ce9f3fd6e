// atom and red.

#include "instructions/floating.h"
#include "instructions/lanes.h"
#include "instructions/memory.h"

namespace cuttle::ptx {
namespace {
namespace update {

// clang-format off
template <typename T> T sum(T old, T b, T /*c*/) { return old + b; }
template <typename T> T both(T old, T b, T /*c*/) { return old & b; }
template <typename T> T either(T old, T b, T /*c*/) { return old | b; }
template <typename T> T differing(T old, T b, T /*c*/) { return old ^ b; }
template <typename T> T least(T old, T b, T /*c*/) { return smaller(old, b); }
template <typename T> T greatest(T old, T b, T /*c*/) { return larger(old, b); }
template <typename T> T exchanged(T /*old*/, T b, T /*c*/) { return b; }
template <typename T> T swapped(T old, T b, T c) { return old == b ? c : old; }
template <typename T> T incremented(T old, T b, T /*c*/) { return old >= b ? 0 : old + 1; }
template <typename T> T decremented(T old, T b, T /*c*/) { return old == 0 || old > b ? b : old - 1; }
U64 doubleSum(U64 old, U64 b, U64 /*c*/) { return toCell(fromCell<double>(old) + fromCell<double>(b)); }
// clang-format on

// Global memory's adders flush subnormal numbers, and shared memory's do not.
U32 floatSum(U32 old, U32 b, U32 flush) {
  const auto tidy = [&](float value) { return flush != 0 ? flushed(value) : value; };
  return toCell(canonical(tidy(tidy(fromCell<float>(old)) + tidy(fromCell<float>(b)))));
}

template <typename Format, typename T>
T smallSum(T old, T b, T /*c*/) {
  const auto half = [&](U32 shift) {
    return Format::narrow(Format::widen(U32{old} >> shift) + Format::widen(U32{b} >> shift))
           << shift;
  };
  return half(0) | half(16);
}

}  // namespace update

template <auto Update, typename T = decltype(Update(0, 0, 0))>
void runAtomic(Warp& warp, const Step& step) {
  const Input<T> b(warp, step, 0);
  const Input<T> c(warp, step, 1);
  bool changed = false;
  writeActiveLanes<T>(warp, step, [&](unsigned lane) {
    T* place = reinterpret_cast<T*>(warp.pointers[lane] + step.immediate);
    T old = __atomic_load_n(place, __ATOMIC_SEQ_CST);
    for (T next; (next = Update(old, b[lane], c[lane])) != old;) {
      if (__atomic_compare_exchange_n(place, &old, next, true, __ATOMIC_SEQ_CST,
                                      __ATOMIC_SEQ_CST)) {
        changed = true;
        break;
      }
    }
    return old;
  });
  if (!changed) warp.poll(warp.pointers[firstLane(warp.active)]);
}

template <auto Update>
constexpr Operation atomically{runAtomic<Update>, typeOf<decltype(Update(0, 0, 0))>.row()};

Operation atomicFloatSum(Type type) {
  if (type == typeOf<float>) return atomically<update::floatSum>;
  if (type == typeOf<double>) return atomically<update::doubleSum>;
  if (!type.isHalf()) return {};
  if (type.kind == Kind::Float) {
    return type.packed ? atomically<update::smallSum<Half, U32>>
                       : atomically<update::smallSum<Half, U16>>;
  }
  return type.packed ? atomically<update::smallSum<BrainHalf, U32>>
                     : atomically<update::smallSum<BrainHalf, U16>>;
}

Operation takeAtomicOperation(Instruction& in, Type type) {
  if (type.isFloat()) {
    in.take("noftz");
    return in.take("add") ? atomicFloatSum(type) : Operation{};
  }
  if (in.take("min")) return (CUTTLE_EACH(WordIntegers, atomically, update::least))(type);
  if (in.take("max")) return (CUTTLE_EACH(WordIntegers, atomically, update::greatest))(type);
  constexpr std::array kOperations{CUTTLE_EACH(Words, atomically, update::sum),
                                   CUTTLE_EACH(Words, atomically, update::both),
                                   CUTTLE_EACH(Words, atomically, update::either),
                                   CUTTLE_EACH(Words, atomically, update::differing),
                                   CUTTLE_EACH(Words, atomically, update::exchanged),
                                   CUTTLE_EACH(Unsigneds, atomically, update::swapped),
                                   CUTTLE_EACH(Types<U32>, atomically, update::incremented),
                                   CUTTLE_EACH(Types<U32>, atomically, update::decremented)};
  return kOperations[in.requireOneOf({"add", "and", "or", "xor", "exch", "cas", "inc", "dec"})](
      type.untyped());
}

void decodeAtomic(Instruction& in) {
  const bool returns = in.name() == "atom";
  const Type type = in.takeType();
  const Space space = in.takeSpace();
  const U32 count = in.takeVectorLength();
  takeOrdering(in);
  const Operation operation = takeAtomicOperation(in, type);
  std::size_t next = returns ? 1 : 0;
  locate(in, in.operand(next++), space, count * type.bytes(), Access::Write);
  const std::span<const Operand> values = in.elements(in.operand(next++), count);
  const Value c = in.has("cas") ? in.read(next++, type)
                                : in.builder.constant(type.row(), space != Space::Shared);
  if (in.has("L2::cache_hint")) in.operand(next);

  std::array<Value, 8> olds;
  for (U32 index = 0; index < count; ++index) {
    olds[index] = in.apply(operation, {in.read(values[index], type), c}, index * type.bytes());
  }
  if (!returns) return;
  const std::span<const Operand> targets = in.elements(in.operand(0), count);
  for (U32 index = 0; index < count; ++index) in.write(targets[index], olds[index], type);
}

}  // namespace

void addAtomics(DecoderTable& table) { table["atom"] = table["red"] = decodeAtomic; }

}  // namespace cuttle::ptx

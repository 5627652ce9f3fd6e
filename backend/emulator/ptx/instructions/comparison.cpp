// Comparisons and selections.

#include "instructions/floating.h"
#include "instructions/lanes.h"

namespace cuttle::ptx {
namespace {
namespace relation {

// clang-format off
template <typename T> bool equal(T a, T b) { return a == b; }
template <typename T> bool less(T a, T b) { return a < b; }
template <typename T> bool atMost(T a, T b) { return a <= b; }
template <typename T> bool unordered(T a, T b) { return std::isunordered(a, b); }
template <typename T> bool lessOrGreater(T a, T b) { return (a < b) | (a > b); }
template <typename T> T chosen(T a, T b, bool first) { return first ? a : b; }
// clang-format on

// The immediate has a bit for each of: zero or normal, subnormal, infinite, NaN.
template <typename T>
bool inClass(T a, Immediate classes) {
  const U32 kind = std::isnan(a)                                 ? 8
                   : std::abs(a) > std::numeric_limits<T>::max() ? 4
                   : flushed(a) != a                             ? 2
                                                                 : 1;
  return (static_cast<U32>(classes) & kind) != 0;
}

}  // namespace relation

using Numbers = Types<U16, U32, U64, S16, S32, S64, float, double>;
using Distinct = Types<U16, U32, U64, float, double>;

// Every comparison is one of five, perhaps with its operands swapped or its answer inverted.
struct Comparison {
  OperationFor operation;
  bool swap = false;
  bool invert = false;
};

Comparison takeComparison(Instruction& in, Type type) {
  const OperationFor equal = [](Type each) {
    return (CUTTLE_EACH(Distinct, vectorised, relation::equal))(each.isFloat() ? each
                                                                               : each.untyped());
  };
  const OperationFor less = CUTTLE_EACH(Numbers, vectorised, relation::less);
  if (!type.isFloat()) {
    const Comparison all[] = {{less},  {less, true, true},  {less, true}, {less, false, true},
                              {equal}, {equal, false, true}};
    if (type.kind == Kind::Unsigned) {
      if (const auto choice = in.takeOneOf({"lo", "ls", "hi", "hs"})) return all[*choice];
    }
    return all[in.requireOneOf({"lt", "le", "gt", "ge", "eq", "ne"})];
  }
  const OperationFor atMost = CUTTLE_EACH(Floats, vectorised, relation::atMost);
  const Comparison all[] = {{less},
                            {atMost},
                            {less, true},
                            {atMost, true},
                            {equal},
                            {CUTTLE_EACH(Floats, vectorised, relation::lessOrGreater)},
                            {CUTTLE_EACH(Floats, vectorised, relation::unordered)}};
  if (const auto choice = in.takeOneOf({"lt", "le", "gt", "ge", "eq", "ne", "nan"}))
    return all[*choice];
  const Comparison opposite =
      all[in.requireOneOf({"geu", "gtu", "leu", "ltu", "neu", "equ", "num"})];
  return {opposite.operation, opposite.swap, true};
}

// What setp and set share. The second answer is for the upper halves, or else from the opposite.
std::array<Value, 2> compare(Instruction& in, Type type, bool wantSecond) {
  const auto [operation, swap, invert] = takeComparison(in, type);
  const bool flush = type.isFloat() && in.take("ftz");
  const std::optional<U32> logic = in.takeOneOf({"and", "or", "xor"});
  if (type.packed && !type.isHalf()) in.unknown();
  std::array<Value, 2> answers;
  for (U32 index = 0; index < (wantSecond ? 2 : 1); ++index) {
    const U32 element = type.packed ? index : 0;
    const Value a = loadElement(in, in.read(swap ? 2 : 1, type), type, element, flush);
    const Value b = loadElement(in, in.read(swap ? 1 : 2, type), type, element, flush);
    Value answer = in.apply(operation(computedType(type)), {a, b});
    if (invert != (index != element)) answer = inverse(in, answer);
    if (logic) answer = combined(in, static_cast<Logic>(*logic), answer, in.read(3, typeOf<bool>));
    answers[index] = answer;
  }
  return answers;
}

void decodeSetPredicate(Instruction& in) {
  const Operand& target = in.operand(0);
  const bool pair = target.form == Operand::Form::Pair;
  const std::array<Value, 2> answers = compare(in, in.takeType(), pair);
  if (pair) in.write(target.parts[1], answers[1], typeOf<bool>);
  in.write(pair ? target.parts[0] : target, answers[0], typeOf<bool>);
}

Value select(Instruction& in, Value a, Value b, Value first) {
  if (a.row == Row::Predicate) in.unknown();
  return in.apply(
      a.row == Row::Wide ? vectorised<relation::chosen<U64>> : vectorised<relation::chosen<U32>>,
      {a, b, first});
}

void decodeSet(Instruction& in) {
  const Type result = in.takeType();
  const Type type = in.takeType();
  U32 truth = type.packed ? 0xffff : ~0U;
  if (result.isFloat())
    truth = !result.isHalf() ? 0x3f800000 : result.kind == Kind::Float ? 0x3c00 : 0x3f80;
  const std::array<Value, 2> answers = compare(in, type, type.packed);
  Value value = select(in, in.constant(truth), {}, answers[0]);
  if (type.packed)
    value = insertField(in, value, select(in, in.constant(truth), {}, answers[1]), 16);
  in.writeResult(value, result);
}

void decodeSelect(Instruction& in) {
  const Type type = in.takeType();
  in.writeResult(select(in, in.read(1, type), in.read(2, type), in.read(3, typeOf<bool>)), type);
}

void decodeSelectBySign(Instruction& in) {
  using Tested = Types<S32, float>;
  const Type type = in.takeType();
  const Type tested = in.takeType();
  const Value c = loadElement(in, in.read(3, tested), tested, 0, in.take("ftz"));
  const Value first =
      in.apply((CUTTLE_EACH(Tested, vectorised, relation::atMost))(tested), {{}, c});
  in.writeResult(select(in, in.read(1, type), in.read(2, type), first), type);
}

void decodeTest(Instruction& in) {
  constexpr std::array kClasses{3, 4, 7, 8, 1, 2};
  const Type type = in.takeType();
  const U32 test =
      in.requireOneOf({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  in.writeResult(in.apply((CUTTLE_EACH(Floats, vectorised, relation::inClass))(type),
                          {in.read(1, type)}, kClasses[test]),
                 typeOf<bool>);
}

}  // namespace

void addComparisons(DecoderTable& table) {
  table["setp"] = decodeSetPredicate;
  table["set"] = decodeSet;
  table["selp"] = decodeSelect;
  table["slct"] = decodeSelectBySign;
  table["testp"] = decodeTest;
}

}  // namespace cuttle::ptx

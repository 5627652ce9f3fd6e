// Logic, shifts and bit fields.

#include "instructions/lanes.h"

namespace cuttle::ptx {
namespace {
namespace bits {

// clang-format off
template <typename T> T both(T a, T b) { return a & b; }
template <typename T> T either(T a, T b) { return a | b; }
template <typename T> T differing(T a, T b) { return a ^ b; }
template <typename T> T logicalNot(T a) { return a == 0; }
template <typename T> U32 population(T a) { return std::popcount(a); }
template <typename T> U32 leadingZeros(T a) { return std::countl_zero(a); }
template <typename T> T lowMask(U32 count) { return count < kBits<T> ? (T{1} << count) - 1 : ~T{0}; }
template <typename T> T field(T a, T mask, Immediate position) { return a >> static_cast<U32>(position) & mask; }
template <typename T> T merged(T a, T b, Immediate position) { return a | b << static_cast<U32>(position); }
// clang-format on

// Counts beyond the width shift everything out.
template <typename T>
T shiftedLeft(T a, U32 count) {
  const Cell<T> wide = count;
  return wide < kBits<T> ? toCell(a) << (wide % kBits<T>) : 0;
}

template <typename T>
T shiftedRight(T a, U32 count) {
  const Cell<T> wide = count;
  const T shifted = a >> smaller<Cell<T>>(wide, kBits<T> - 1);
  return std::is_signed_v<T> || wide < kBits<T> ? shifted : 0;
}

template <bool Left, bool Clamp>
U32 funnelled(U32 low, U32 high, U32 amount) {
  const U32 count = Clamp ? smaller(amount, 32U) : amount % 32;
  const U32 right = Left ? 32 - count : count;
  return shiftedRight(low, right) | shiftedLeft(high, 32 - right);
}

U32 lookedUp(U32 a, U32 b, U32 c, Immediate table) {
  const auto choose = [](U32 selector, U32 set, U32 clear) {
    return (selector & set) | (~selector & clear);
  };
  const auto pair = [&](U32 index) {
    const U32 entries = static_cast<U32>(table) >> index;
    return choose(c, -(entries >> 1 & 1), -(entries & 1));
  };
  return choose(a, choose(b, pair(6), pair(4)), choose(b, pair(2), pair(0)));
}

U32 permuted(U32 a, U32 b, U32 selectors) {
  const auto pick = [&](U32 index) {
    const U32 selector = selectors >> (4 * index);
    const U32 byte = ((selector & 4) != 0 ? b : a) >> (8 * (selector & 3)) & 0xff;
    return ((selector & 8) != 0 ? (byte >> 7) * 0xff : byte) << (8 * index);
  };
  return pick(0) | pick(1) | pick(2) | pick(3);
}

U32 selectorsOfMode(U32 choice, Immediate table) { return valueOf(table) >> (choice % 4 * 16); }

template <typename T>
T reversed(T a) {
  T result = 0;
  for (U32 bit = 0; bit < kBits<T>; ++bit, a >>= 1) result = result << 1 | (a & 1);
  return result;
}

template <typename T>
U32 highestBit(T a, Immediate asShift) {
  const Cell<T> magnitude = a < T{1} && a != 0 ? ~a : a;
  if (magnitude == 0) return ~U32{0};
  return valueOf(asShift) != 0 ? std::countl_zero(magnitude) : std::bit_width(magnitude) - 1;
}

template <typename T>
T extracted(T a, U32 position, U32 length) {
  const Cell<T> mask = lowMask<Cell<T>>(length & 0xff);
  const Cell<T> shifted = shiftedRight(a, position & 0xff);
  if (std::is_unsigned_v<T> || mask == 0) return shifted & mask;
  return (shifted & (mask ^ mask >> 1)) != 0 ? shifted | ~mask : shifted & mask;
}

template <typename T>
T inserted(T a, T b, U32 position, U32 length) {
  const T mask = shiftedLeft(lowMask<T>(length & 0xff), position & 0xff);
  return (b & ~mask) | (shiftedLeft(a, position & 0xff) & mask);
}

U32 limitedCount(U32 count, Immediate clamp) {
  return valueOf(clamp) != 0 ? smaller(count, 32U) : count % 32;
}

U32 nthSetBit(U32 mask, U32 base, S32 offset) {
  if (offset == 0) return (shiftedRight(mask, base) & 1) != 0 ? base : ~U32{0};
  const S32 direction = offset > 0 ? 1 : -1;
  for (U32 position = base; position < 32; position += direction) {
    if ((mask >> position & 1) != 0) offset -= direction;
    if (offset == 0) return position;
  }
  return ~U32{0};
}

}  // namespace bits

template <auto Meaning>
void runOnPredicates(Warp& warp, const Step& step) {
  warp.setPredicate(step.result,
                    Meaning(warp.predicate(step.inputs[0]), warp.predicate(step.inputs[1])));
}

template <auto Narrow, auto Wide>
Operation logicOperation(Row row) {
  if (row == Row::Predicate) return {runOnPredicates<Narrow>, row};
  return row == Row::Wide ? vectorised<Wide> : vectorised<Narrow>;
}

void decodeLogic(Instruction& in) {
  const Type type = in.takeType();
  const bool invert = in.name() == "not";
  const Value a = in.read(1, type);
  const Value b = invert ? in.builder.constant(type.row(), ~U64{0}) : in.read(2, type);
  const Logic logic = in.name() == "and" ? Logic::And : in.name() == "or" ? Logic::Or : Logic::Xor;
  in.writeResult(combined(in, logic, a, b), type);
}

// An instruction whose first operands have its type, and whose other operands are counts.
void decodeWithCounts(Instruction& in, OperationFor operation, U32 typed, U32 counts,
                      std::optional<Type> result = std::nullopt, U64 immediate = 0) {
  const Type type = in.takeType();
  std::array<Value, 4> inputs;
  for (U32 index = 0; index < typed + counts; ++index) {
    inputs[index] = in.read(index + 1, index < typed ? type : typeOf<U32>);
  }
  in.writeResult(in.apply(operation(type), {inputs[0], inputs[1], inputs[2], inputs[3]}, immediate),
                 result.value_or(type));
}

void decodeTernary(Instruction& in, Operation operation, U64 immediate = 0) {
  const Type type = in.takeType();
  if (type.bits != 32) in.unknown();
  in.writeResult(
      in.apply(operation, {in.read(1, type), in.read(2, type), in.read(3, type)}, immediate), type);
}

void decodeFunnelShift(Instruction& in) {
  constexpr Operation kShifts[2][2] = {
      {vectorised<bits::funnelled<false, false>>, vectorised<bits::funnelled<false, true>>},
      {vectorised<bits::funnelled<true, false>>, vectorised<bits::funnelled<true, true>>}};
  decodeTernary(in, kShifts[in.requireOneOf({"r", "l"})][in.requireOneOf({"wrap", "clamp"})]);
}

void decodeLookup(Instruction& in) {
  decodeTernary(in, vectorised<bits::lookedUp>, in.readInteger(4));
}

void decodePermute(Instruction& in) {
  constexpr U64 kModes[] = {0x6543'5432'4321'3210, 0x0123'7012'6701'5670, 0x3333'2222'1111'0000,
                            0x3333'3222'3211'3210, 0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  const Type type = in.takeType();
  if (type.bits != 32) in.unknown();
  Value selectors = in.read(3, type);
  if (const auto mode = in.takeOneOf({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"})) {
    selectors = in.apply(scalar<bits::selectorsOfMode>, {selectors}, kModes[*mode]);
  }
  in.writeResult(
      in.apply(vectorised<bits::permuted>, {in.read(1, type), in.read(2, type), selectors}), type);
}

Value readLimitedCount(Instruction& in, std::size_t index, U32 clamp) {
  return in.apply(vectorised<bits::limitedCount>, {in.read(index, typeOf<U32>)}, clamp);
}

void decodeMask(Instruction& in) {
  const Type type = in.takeType();
  const U32 clamp = in.requireOneOf({"wrap", "clamp"});
  const Value position = readLimitedCount(in, 1, clamp);
  const Value length = readLimitedCount(in, 2, clamp);
  in.writeResult(
      in.apply(vectorised<bits::inserted<U32>>, {in.constant(~0U), {}, position, length}), type);
}

constexpr OperationFor kExtract = CUTTLE_EACH(WordIntegers, vectorised, bits::extracted);

void decodeExtension(Instruction& in) {
  const Type type = in.takeType();
  const Value length = readLimitedCount(in, 2, in.requireOneOf({"wrap", "clamp"}));
  in.writeResult(in.apply(kExtract(type), {in.read(1, type), {}, length}), type);
}

}  // namespace

Value combined(Instruction& in, Logic logic, Value a, Value b) {
  constexpr std::array kOperations{logicOperation<bits::both<U32>, bits::both<U64>>,
                                   logicOperation<bits::either<U32>, bits::either<U64>>,
                                   logicOperation<bits::differing<U32>, bits::differing<U64>>};
  return in.apply(kOperations[static_cast<U32>(logic)](a.row), {a, b});
}

Value inverse(Instruction& in, Value predicate) {
  return combined(in, Logic::Xor, predicate, in.builder.constant(Row::Predicate, 1));
}

Value extractField(Instruction& in, Value value, U32 position, U32 bits) {
  return in.apply(
      value.row == Row::Wide ? vectorised<bits::field<U64>> : vectorised<bits::field<U32>>,
      {value, in.builder.constant(value.row, bits::lowMask<U64>(bits))}, position);
}

Value insertField(Instruction& in, Value into, Value field, U32 position) {
  return in.apply(
      into.row == Row::Wide ? vectorised<bits::merged<U64>> : vectorised<bits::merged<U32>>,
      {into, field}, position);
}

void addBitwise(DecoderTable& table) {
  table["and"] = table["or"] = table["xor"] = table["not"] = decodeLogic;
  table["shf"] = decodeFunnelShift;
  table["lop3"] = decodeLookup;
  table["prmt"] = decodePermute;
  table["bmsk"] = decodeMask;
  table["szext"] = decodeExtension;
  table["fns"] = [](Instruction& in) { decodeTernary(in, scalar<bits::nthSetBit>); };
  table["cnot"] = [](Instruction& in) {
    decodeWithCounts(in, CUTTLE_EACH(Unsigneds, scalar, bits::logicalNot), 1, 0);
  };
  table["shl"] = [](Instruction& in) {
    decodeWithCounts(in, CUTTLE_EACH(Unsigneds, vectorised, bits::shiftedLeft), 1, 1);
  };
  table["shr"] = [](Instruction& in) {
    decodeWithCounts(in, CUTTLE_EACH(Integers, vectorised, bits::shiftedRight), 1, 1);
  };
  table["brev"] = [](Instruction& in) {
    decodeWithCounts(in, CUTTLE_EACH(Words, scalar, bits::reversed), 1, 0);
  };
  table["popc"] = [](Instruction& in) {
    decodeWithCounts(in, CUTTLE_EACH(Words, scalar, bits::population), 1, 0, typeOf<U32>);
  };
  table["clz"] = [](Instruction& in) {
    decodeWithCounts(in, CUTTLE_EACH(Words, scalar, bits::leadingZeros), 1, 0, typeOf<U32>);
  };
  table["bfind"] = [](Instruction& in) {
    decodeWithCounts(in, CUTTLE_EACH(WordIntegers, scalar, bits::highestBit), 1, 0, typeOf<U32>,
                     in.take("shiftamt"));
  };
  table["bfe"] = [](Instruction& in) { decodeWithCounts(in, kExtract, 1, 2); };
  table["bfi"] = [](Instruction& in) {
    decodeWithCounts(in, CUTTLE_EACH(Words, vectorised, bits::inserted), 2, 2);
  };
}

}  // namespace cuttle::ptx

// cvt.

#include "instructions/floating.h"
#include "instructions/lanes.h"

namespace cuttle::ptx {
namespace {
namespace cast {

template <typename To, typename From>
To plain(From value) {
  return static_cast<To>(value);  // NOLINT(bugprone-signed-char-misuse): it is extended.
}

template <typename T>
T itself(T value) {
  return value;
}

template <typename T>
T clamped(T value, T lowest, T highest) {
  return smaller(larger(value, lowest), highest);
}

// The value is already whole. A NaN gives zero only from a narrow type to a narrow type.
template <typename To, typename From>
To toInteger(From value, Immediate narrowSource) {
  using Limits = std::numeric_limits<To>;
  constexpr From kBeyond = From{2} * static_cast<From>((Limits::max() >> 1) + 1);
  const auto forNan =
      static_cast<To>(valueOf(narrowSource) != 0 && sizeof(To) < 8 ? 0 : U64{1} << (kBits<To> - 1));
  if (std::isnan(value)) return forNan;
  if (value >= kBeyond) return Limits::max();
  return value <= static_cast<From>(Limits::min()) ? Limits::min() : static_cast<To>(value);
}

template <typename T>
T whole(T value) {
  return canonical(std::nearbyint(value));
}

template <typename T>
T truncated(T value) {
  return canonical(std::trunc(value));
}

template <typename T>
T floored(T value) {
  return canonical(std::floor(value));
}

template <typename T>
T ceiled(T value) {
  return canonical(std::ceil(value));
}

// One conversion rounds correctly in every mode, which the host's tricks for U64 do not.
template <typename To>
To fromUnsigned(U64 value) {
  if (static_cast<S64>(value) >= 0) return static_cast<To>(static_cast<S64>(value));
  return 2 * static_cast<To>(static_cast<S64>(value >> 1 | (value & 1)));
}

}  // namespace cast

// The whole cell holds the value afterwards, whatever a wider register held before.
Value extendedToCell(Instruction& in, Value value, Type type) {
  using Small = Types<U8, U16, S8, S16>;
  return type.bits >= 32 ? value
                         : in.apply((CUTTLE_EACH(Small, vectorised, cast::itself))(type), {value});
}

Value integerToInteger(Instruction& in, Value value, Type to, Type from, bool saturate) {
  value = extendedToCell(in, value, from);
  if (saturate) {
    const auto highest = [](Type type) {
      return ~U64{0} >> (64 - type.bits + (type.isSigned() ? 1 : 0));
    };
    const U64 top = smaller(highest(to), highest(from));
    const U64 bottom = to.isSigned() && from.isSigned() ? ~top : 0;
    const Type cell{from.kind, larger<U8>(from.bits, 32)};
    value = in.apply(
        (CUTTLE_EACH(WordIntegers, vectorised, cast::clamped))(cell),
        {value, in.builder.constant(value.row, bottom), in.builder.constant(value.row, top)});
  }
  return extendedToCell(in, resized(in, value, to.row(), from.isSigned()), to);
}

template <typename To>
Operation integerToFloat(Type from) {
  if (from == typeOf<U64>) return scalar<cast::fromUnsigned<To>>;
  if (from == typeOf<S64>) return scalar<cast::plain<To, S64>>;
  if (from == typeOf<U32>) return scalar<cast::plain<To, U32>>;
  return vectorised<cast::plain<To, S32>>;
}

template <typename From>
Operation floatToInteger(Type to) {
  return forType(AllIntegers{}, to,
                 []<typename To>(To) { return scalar<cast::toInteger<To, From>>; });
}

Value roundedToWhole(Instruction& in, Value value, Type computed, U32 rounding) {
  constexpr std::array kRoundings{CUTTLE_EACH(Floats, vectorised, cast::whole),
                                  CUTTLE_EACH(Floats, vectorised, cast::truncated),
                                  CUTTLE_EACH(Floats, vectorised, cast::floored),
                                  CUTTLE_EACH(Floats, vectorised, cast::ceiled)};
  return in.apply(kRoundings[rounding](computed), {value});
}

void decodeConversion(Instruction& in) {
  const Type to = in.takeType();
  const Type from = in.takeType();
  if (from.packed || (to.packed && !to.isHalf())) in.unknown();
  for (const Type type : {to, from}) {
    if (type.kind == Kind::Bits || type.kind == Kind::Predicate) in.unknown();
  }
  const bool saturate = in.take("sat");
  if (!to.isFloat() && !from.isFloat()) {
    in.writeResult(integerToInteger(in, in.read(1, from, Fit::Loose), to, from, saturate), to,
                   Fit::Loose);
    return;
  }

  const bool flush = in.take("ftz");
  const bool rectify = to.isHalf() && in.take("relu");
  const std::optional<U32> toWhole =
      from.isFloat() ? in.takeOneOf({"rni", "rzi", "rmi", "rpi"}) : std::nullopt;
  const Type source = computedType(from);
  const Type computed = computedType(to);
  const auto convert = [&](std::size_t index) {
    Value value = in.read(index, from, Fit::Loose);
    if (!from.isFloat()) {
      value = extendedToCell(in, value, from);
      value =
          in.apply(computed.bits == 64 ? integerToFloat<double>(from) : integerToFloat<float>(from),
                   {value});
    } else {
      value = loadElement(in, value, from, 0, flush && from == typeOf<float>);
      if (toWhole) value = roundedToWhole(in, value, source, *toWhole);
      if (!to.isFloat()) {
        if (!toWhole) in.unknown();
        return in.apply(source.bits == 64 ? floatToInteger<double>(to) : floatToInteger<float>(to),
                        {value}, from.bits < 64);
      }
      if (source.bits < computed.bits)
        value = in.apply(vectorised<cast::plain<double, float>>, {value});
      if (source.bits > computed.bits)
        value = in.apply(vectorised<cast::plain<float, double>>, {value});
      if (from.isHalf() && to == typeOf<float>)
        value = in.apply(vectorised<canonical<float>>, {value});
    }
    if (saturate)
      value = in.apply((CUTTLE_EACH(Floats, vectorised, clampedToUnit))(computed), {value});
    if (rectify) value = rectified(in, value, computed);
    return storeElement(in, value, to, flush && to == typeOf<float>);
  };

  RoundingScope rounding(in.builder, to.isFloat() && !toWhole ? takeRounding(in) : std::nullopt);
  Value value = convert(1);
  if (to.packed) value = insertField(in, convert(2), value, 16);
  in.writeResult(value, to, Fit::Loose);
  rounding.end();
}

}  // namespace

Value resized(Instruction& in, Value value, Row row, bool isSigned) {
  if (value.row == row) return value;
  if (value.row == Row::Predicate || row == Row::Predicate) in.unknown();
  if (row == Row::Narrow) return in.apply(vectorised<cast::plain<U32, U64>>, {value});
  return in.apply(isSigned ? vectorised<cast::plain<S64, S32>> : vectorised<cast::plain<U64, U32>>,
                  {value});
}

void addConversions(DecoderTable& table) { table["cvt"] = decodeConversion; }

}  // namespace cuttle::ptx

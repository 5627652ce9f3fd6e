// Video instructions and dot products, which work on parts of a register. Each part is extended to
// 64 bits, where no intermediate result overflows.

#include <algorithm>

#include "instructions/lanes.h"

namespace cuttle::ptx {
namespace {
namespace video {

struct Part {
  U8 position = 0;  // In bits, within the pair of registers b:a.
  U8 bits = 32;
  U8 isSigned = 0;
  U8 unused = 0;

  [[nodiscard]] U64 encoded() const { return std::bit_cast<U32>(*this); }
  static Part of(Immediate immediate) { return std::bit_cast<Part>(static_cast<U32>(immediate)); }
  [[nodiscard]] S64 span() const { return S64{1} << bits; }
};

S64 extended(U32 a, U32 b, Immediate where) {
  const Part part = Part::of(where);
  const U64 top = (U64{b} << 32 | a) >> part.position << (64 - part.bits);
  return part.isSigned != 0 ? static_cast<S64>(top) >> (64 - part.bits) : top >> (64 - part.bits);
}

S64 clamped(S64 value, Immediate where) {
  const Part part = Part::of(where);
  const S64 lowest = part.isSigned != 0 ? -part.span() / 2 : 0;
  return std::clamp(value, lowest, lowest + part.span() - 1);
}

U32 merged(S64 value, U32 into, Immediate where) {
  const Part part = Part::of(where);
  const U32 mask = (part.span() - 1) << part.position;
  return (into & ~mask) | (static_cast<U32>(value) << part.position & mask);
}

// clang-format off
S64 sum(S64 a, S64 b) { return toCell(a) + toCell(b); }
S64 difference(S64 a, S64 b) { return a - b; }
S64 distance(S64 a, S64 b) { return std::abs(a - b); }
S64 average(S64 a, S64 b) { return (a + b + (a + b >= 0 ? 1 : 0)) >> 1; }
S64 product(S64 a, S64 b) { return toCell(a) * toCell(b); }
S64 count(S64 b, Immediate clamp) { return valueOf(clamp) != 0 ? std::clamp<S64>(b, 0, 32) : b & 31; }
S64 shiftedLeft(S64 a, S64 b, Immediate clamp) { return toCell(a) << count(b, clamp); }
S64 shiftedRight(S64 a, S64 b, Immediate clamp) { return a >> count(b, clamp); }
S64 related(S64 a, S64 b, Immediate outcomes) { return valueOf(outcomes) >> (a < b ? 0 : a == b ? 1 : 2) & 1; }
// clang-format on

}  // namespace video

U8 takeVideoSign(Instruction& in) { return in.requireOneOf({"u32", "s32"}); }

Value videoPart(Instruction& in, Value a, Value b, video::Part part) {
  return in.apply(scalar<video::extended>, {a, b}, part.encoded());
}

// The digits of a selector such as "b3210", last first.
std::vector<U8> selectorDigits(Instruction& in, std::string_view selector, U32 bits, U32 limit) {
  if (selector[0] != (bits == 8 ? 'b' : 'h') || selector.size() == 1) in.fail("has a bad selector");
  std::vector<U8> digits(selector.rbegin(), selector.rend() - 1);
  for (U8& digit : digits) {
    digit -= '0';
    if (digit >= limit) in.fail("has a bad selector");
  }
  return digits;
}

video::Part selectedPart(Instruction& in, const Operand& operand, U8 isSigned) {
  if (operand.selector.empty()) return {.isSigned = isSigned};
  const U8 bits = operand.selector[0] == 'b' ? 8 : 16;
  const U8 position = selectorDigits(in, operand.selector, bits, 32 / bits)[0] * bits;
  return {position, bits, isSigned};
}

Value readVideoPart(Instruction& in, std::size_t index, U8 isSigned) {
  return videoPart(in, in.read(index, typeOf<U32>), {},
                   selectedPart(in, in.operand(index), isSigned));
}

void writeVideoResult(Instruction& in, Value value) {
  in.writeResult(resized(in, value, Row::Narrow, false), typeOf<U32>);
}

struct VideoOperation {
  Operation operation;
  U64 immediate = 0;
  U8 resultSigned = 0;
};

VideoOperation takeVideoOperation(Instruction& in, std::string_view name) {
  if (name == "vset") {
    return {scalar<video::related>, 1 + in.requireOneOf({"lt", "eq", "le", "gt", "ne", "ge"})};
  }
  const U8 sign = takeVideoSign(in);
  if (name == "vshl" || name == "vshr") {
    return {name == "vshl" ? scalar<video::shiftedLeft> : scalar<video::shiftedRight>,
            in.requireOneOf({"wrap", "clamp"}), sign};
  }
  if (name == "vadd") return {scalar<video::sum>, 0, sign};
  if (name == "vsub") return {scalar<video::difference>, 0, sign};
  if (name == "vabsdiff") return {scalar<video::distance>, 0, sign};
  if (name == "vavrg") return {scalar<video::average>, 0, sign};
  return {name == "vmin" ? scalar<smaller<S64>> : scalar<larger<S64>>, 0, sign};
}

void decodeScalarVideo(Instruction& in) {
  const auto [operation, immediate, resultSigned] = takeVideoOperation(in, in.name());
  const Value a = readVideoPart(in, 1, takeVideoSign(in));
  const Value b = readVideoPart(in, 2, takeVideoSign(in));
  const U64 target = selectedPart(in, in.operand(0), resultSigned).encoded();
  Value value = in.apply(operation, {a, b}, immediate);
  if (in.take("sat")) value = in.apply(scalar<video::clamped>, {value}, target);
  if (const auto second = in.takeOneOf({"add", "min", "max"})) {
    constexpr std::array kSecond{scalar<video::sum>, scalar<smaller<S64>>, scalar<larger<S64>>};
    value = in.apply(kSecond[*second], {value, readVideoPart(in, 3, resultSigned)});
  } else if (in.operandCount() == 4) {
    value = in.apply(scalar<video::merged>, {value, in.read(3, typeOf<U32>)}, target);
  }
  writeVideoResult(in, value);
}

void decodeVideoProduct(Instruction& in) {
  takeVideoSign(in);
  const U8 aSigned = takeVideoSign(in);
  const U8 bSigned = takeVideoSign(in);
  const bool negateProduct = in.operand(1).negated != in.operand(2).negated;
  const bool negateAddend = in.operand(3).negated;
  const U8 isSigned = aSigned | bSigned | negateProduct | negateAddend;
  const auto signedBy = [&](bool negate, Value value) {
    return negate ? in.apply(scalar<video::product>, {value, in.builder.constant(Row::Wide, -1)})
                  : value;
  };
  Value value = in.apply(scalar<video::product>,
                         {readVideoPart(in, 1, aSigned), readVideoPart(in, 2, bSigned)});
  value = in.apply(scalar<video::sum>, {signedBy(negateProduct, value),
                                        signedBy(negateAddend, readVideoPart(in, 3, isSigned))});
  if (in.take("po"))
    value = in.apply(scalar<video::sum>, {value, in.builder.constant(Row::Wide, 1)});
  if (const auto scale = in.takeOneOf({"shr7", "shr15"})) {
    value = in.apply(scalar<video::shiftedRight>,
                     {value, in.builder.constant(Row::Wide, 7 + 8 * *scale)});
  }
  if (in.take("sat")) {
    // An unsigned product may use all 64 bits.
    value = isSigned != 0
                ? in.apply(scalar<video::clamped>, {value}, video::Part{.isSigned = 1}.encoded())
                : in.apply(scalar<smaller<U64>>, {value, in.builder.constant(Row::Wide, ~0U)});
  }
  writeVideoResult(in, value);
}

void decodePackedVideo(Instruction& in) {
  const U8 count = in.name().back() - '0';
  const U8 bits = 32 / count;
  const auto [operation, immediate, resultSigned] =
      takeVideoOperation(in, in.name().substr(0, in.name().size() - 1));
  const std::array signs{takeVideoSign(in), takeVideoSign(in)};
  const bool saturate = in.take("sat");
  const bool accumulate = in.take("add");
  const Value a = in.read(1, typeOf<U32>);
  const Value b = in.read(2, typeOf<U32>);
  const auto source = [&](U32 which, U32 element) {
    U32 index = which * count + element;
    if (const std::string_view selector = in.operand(1 + which).selector; !selector.empty()) {
      const std::vector<U8> digits = selectorDigits(in, selector, bits, 2 * count);
      if (digits.size() != count) in.fail("has a bad selector");
      index = digits[element];
    }
    return videoPart(in, a, b, {static_cast<U8>(index * bits), bits, signs[which]});
  };

  const std::string_view mask = in.operand(0).selector;
  Value result = accumulate ? readVideoPart(in, 3, 0) : in.read(3, typeOf<U32>);
  for (U32 element = 0; element < count; ++element) {
    if (!mask.empty() && !mask.contains(static_cast<char>('0' + element))) continue;
    const U64 target = video::Part{static_cast<U8>(element * bits), bits, resultSigned}.encoded();
    Value value = in.apply(operation, {source(0, element), source(1, element)}, immediate);
    if (saturate) value = in.apply(scalar<video::clamped>, {value}, target);
    result =
        in.apply(accumulate ? scalar<video::sum> : scalar<video::merged>, {value, result}, target);
  }
  writeVideoResult(in, result);
}

// The immediate's bits say whether a and b are signed, and whether b's upper half is used.
template <U32 Count>
U32 dotProduct(U32 a, U32 b, U32 sum, Immediate options) {
  const auto flags = static_cast<U32>(options);
  const auto element = [](U32 word, U32 index, U32 bits, U32 isSigned) {
    const U32 sign = isSigned << (bits - 1);
    return ((word >> (index * bits) & ((1U << bits) - 1)) ^ sign) - sign;
  };
  const auto term = [&](U32 index) {
    return element(a, index, 32 / Count, flags & 1) *
           element(b, index + (flags >> 2) * 2, 8, flags >> 1 & 1);
  };
  return sum + term(0) + term(1) + (Count == 4 ? term(Count - 2) + term(Count - 1) : 0);
}

void decodeDotProduct(Instruction& in) {
  const bool pairs = in.name() == "dp2a";
  U32 options = takeVideoSign(in);
  options |= takeVideoSign(in) << 1;
  if (pairs) options |= in.requireOneOf({"lo", "hi"}) << 2;
  const Type type = typeOf<U32>;
  in.writeResult(in.apply(pairs ? vectorised<dotProduct<2>> : vectorised<dotProduct<4>>,
                          {in.read(1, type), in.read(2, type), in.read(3, type)}, options),
                 type);
}

}  // namespace

void addVideo(DecoderTable& table) {
  for (const char* name : {"vadd", "vsub", "vabsdiff", "vmin", "vmax", "vshl", "vshr", "vset"}) {
    table[name] = decodeScalarVideo;
  }
  for (const char* name : {"vadd2", "vsub2", "vavrg2", "vabsdiff2", "vmin2", "vmax2", "vset2",
                           "vadd4", "vsub4", "vavrg4", "vabsdiff4", "vmin4", "vmax4", "vset4"}) {
    table[name] = decodePackedVideo;
  }
  table["vmad"] = decodeVideoProduct;
  table["dp2a"] = table["dp4a"] = decodeDotProduct;
}

}  // namespace cuttle::ptx

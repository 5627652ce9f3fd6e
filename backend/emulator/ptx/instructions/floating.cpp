#include "instructions/floating.h"

#include <cfenv>

#include "instructions/lanes.h"

namespace cuttle::ptx {
namespace {
namespace real {

// clang-format off
template <typename T> T sum(T a, T b) { return canonical(a + b); }
template <typename T> T difference(T a, T b) { return canonical(a - b); }
template <typename T> T product(T a, T b) { return canonical(a * b); }
template <typename T> T fused(T a, T b, T c) { return canonical(std::fma(a, b, c)); }
template <typename T> T quotient(T a, T b) { return canonical(a / b); }
template <typename T> T reciprocal(T a) { return canonical(1 / a); }
template <typename T> T root(T a) { return canonical(std::sqrt(a)); }
template <typename T> T reciprocalRoot(T a) { return canonical(T(1 / std::sqrt(double{a}))); }
template <typename T> T negation(T a) { return canonical(-a); }
template <typename T> T magnitude(T a) { return canonical(std::abs(a)); }
template <typename T> T withSignOf(T a, T b) { return std::copysign(b, a); }
template <typename T> T nonNegative(T a) { return a <= 0 ? T{0} : a; }
template <typename T> T sine(T a) { return canonical(std::sin(a)); }
template <typename T> T cosine(T a) { return canonical(std::cos(a)); }
template <typename T> T logarithm(T a) { return canonical(std::log2(a)); }
template <typename T> T power(T a) { return canonical(std::exp2(a)); }
template <typename T> T hyperbolicTangent(T a) { return canonical(std::tanh(a)); }
template <typename T> T nanIfEither(T result, T a, T b) { return std::isnan(a) || std::isnan(b) ? canonical(a + b) : result; }
// clang-format on

// A number beats a NaN, and -0 is less than +0.
template <typename T>
T minimum(T a, T b) {
  const T equal = fromCell<T>(toCell(a) | toCell(b));
  return canonical(a == b ? equal : (a < b || std::isnan(b) ? a : b));
}

template <typename T>
T maximum(T a, T b) {
  const T equal = fromCell<T>(toCell(a) & toCell(b));
  return canonical(a == b ? equal : (a > b || std::isnan(b) ? a : b));
}

float toFloat(double a) { return static_cast<float>(a); }

// It multiplies by a reciprocal, which is zero for the largest divisors.
float fastQuotient(float a, float b) {
  return canonical(std::abs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b);
}

// The coarse double-precision instructions read and write only the upper word.
double upperWord(double a) {
  return std::bit_cast<double>(std::isnan(a) ? U64{0x7fffffff} << 32 : toCell(a) >> 32 << 32);
}

template <typename Format>
double widened(U32 bits, Immediate shift) {
  return Format::widen(bits >> static_cast<U32>(shift));
}

template <typename Format>
U32 flushedSmall(U32 bits) {
  const auto keep = [&](U32 shift) {
    return ((bits >> shift & Format::kInfinity) != 0 ? 0xffffU : 0x8000U) << shift;
  };
  return bits & (keep(0) | keep(16));
}

}  // namespace real

void setRounding(Warp& /*warp*/, const Step& step) {
  constexpr std::array kModes{FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
  std::fesetround(kModes[step.immediate]);
}

Value flushedValue(Instruction& in, Value value, Type type) {
  if (!type.isHalf()) return in.apply((CUTTLE_EACH(Floats, vectorised, flushed))(type), {value});
  return in.apply(type.kind == Kind::Float ? vectorised<real::flushedSmall<Half>>
                                           : vectorised<real::flushedSmall<BrainHalf>>,
                  {value});
}

struct FloatInstruction {
  std::string_view name;
  U32 inputs;
  OperationFor operation;
};

const FloatInstruction& floatInstruction(const Instruction& in) {
  static const FloatInstruction kAll[] = {
      {"add", 2, CUTTLE_EACH(Floats, vectorised, real::sum)},
      {"sub", 2, CUTTLE_EACH(Floats, vectorised, real::difference)},
      {"mul", 2, CUTTLE_EACH(Floats, vectorised, real::product)},
      {"fma", 3, CUTTLE_EACH(Floats, vectorised, real::fused)},
      {"mad", 3, CUTTLE_EACH(Floats, vectorised, real::fused)},
      {"div", 2, CUTTLE_EACH(Floats, vectorised, real::quotient)},
      {"rcp", 1, CUTTLE_EACH(Floats, vectorised, real::reciprocal)},
      {"sqrt", 1, CUTTLE_EACH(Floats, vectorised, real::root)},
      {"rsqrt", 1, CUTTLE_EACH(Floats, vectorised, real::reciprocalRoot)},
      {"neg", 1, CUTTLE_EACH(Floats, vectorised, real::negation)},
      {"abs", 1, CUTTLE_EACH(Floats, vectorised, real::magnitude)},
      {"min", 2, CUTTLE_EACH(Floats, vectorised, real::minimum)},
      {"max", 2, CUTTLE_EACH(Floats, vectorised, real::maximum)},
      {"copysign", 2, CUTTLE_EACH(Floats, vectorised, real::withSignOf)},
      {"sin", 1, CUTTLE_EACH(Types<float>, scalar, real::sine)},
      {"cos", 1, CUTTLE_EACH(Types<float>, scalar, real::cosine)},
      {"lg2", 1, CUTTLE_EACH(Types<float>, scalar, real::logarithm)},
      {"ex2", 1, CUTTLE_EACH(Floats, scalar, real::power)},
      {"tanh", 1, CUTTLE_EACH(Floats, scalar, real::hyperbolicTangent)}};
  const auto* found = std::ranges::find(kAll, in.name(), &FloatInstruction::name);
  if (found == std::end(kAll)) in.unknown();
  return *found;
}

}  // namespace

std::optional<Rounding> takeRounding(Instruction& in) {
  const std::optional<U32> choice = in.takeOneOf({"rn", "rz", "rm", "rp"});
  if (!choice) return std::nullopt;
  return static_cast<Rounding>(*choice);
}

RoundingScope::RoundingScope(Builder& builder, std::optional<Rounding> rounding)
    : builder_(builder), changed_(rounding && rounding != Rounding::Nearest) {
  if (changed_) builder.perform(setRounding, {}, static_cast<U64>(*rounding));
}

void RoundingScope::end() {
  if (changed_) builder_.perform(setRounding, {}, static_cast<U64>(Rounding::Nearest));
}

Value loadElement(Instruction& in, Value value, Type type, U32 index, bool flush) {
  if (type.packed && !type.isHalf()) {
    value = resized(in, extractField(in, value, index * 32, 32), Row::Narrow, false);
  }
  if (flush) value = flushedValue(in, value, type.element());
  if (!type.isHalf()) return value;
  return in.apply(type.kind == Kind::Float ? vectorised<real::widened<Half>>
                                           : vectorised<real::widened<BrainHalf>>,
                  {value}, index * 16);
}

Value storeElement(Instruction& in, Value value, Type type, bool flush) {
  if (type.isHalf()) {
    value = in.apply(
        type.kind == Kind::Float ? vectorised<Half::narrow> : vectorised<BrainHalf::narrow>,
        {value});
  }
  return flush ? flushedValue(in, value, type.element()) : value;
}

void decodeFloatArithmetic(Instruction& in) {
  const FloatInstruction& kind = floatInstruction(in);
  const Type type = in.takeType();
  const Type computed = computedType(type);
  // From sm_100 on, all but the last operand of a float sum may be halves.
  const std::optional<Type> mixed = type == typeOf<float> ? in.takeOptionalType() : std::nullopt;
  if (mixed && (!mixed->isHalf() || mixed->packed)) in.unknown();
  const bool approximate = in.take("approx");
  const bool flush = in.take("ftz");
  const bool saturate = in.take("sat");
  const bool rectify = kind.inputs == 3 && in.take("relu");
  const bool extreme = kind.name == "min" || kind.name == "max";
  const bool keepNan = extreme && in.take("NaN");
  const bool coarse = approximate && flush && type == typeOf<double>;
  Operation operation = kind.operation(computed);
  if (kind.name == "div" && type == typeOf<float> && !in.take("full") && approximate) {
    operation = vectorised<real::fastQuotient>;
  }
  // From sm_100 on, min and max may have a third operand.
  const U32 count = extreme && in.operandCount() == 4 ? 3 : kind.inputs;

  RoundingScope rounding(in.builder, takeRounding(in));
  Value result;
  for (U32 element = 0; element < (type.packed ? 2 : 1); ++element) {
    std::array<Value, 3> inputs;
    for (U32 index = 0; index < count; ++index) {
      const Type given = index + 1 < count ? mixed.value_or(type) : type;
      inputs[index] = loadElement(in, in.read(index + 1, given), given, element, flush);
      if (given != type) inputs[index] = in.apply(vectorised<real::toFloat>, {inputs[index]});
    }
    if (coarse) inputs[0] = in.apply(vectorised<real::upperWord>, {inputs[0]});
    const auto compute = [&](Value a, Value b) {
      const Value value = in.apply(operation, {a, b, inputs[2]});
      if (!keepNan) return value;
      return in.apply((CUTTLE_EACH(Floats, vectorised, real::nanIfEither))(computed),
                      {value, a, b});
    };
    Value value = compute(inputs[0], inputs[1]);
    if (count > kind.inputs) value = compute(value, inputs[2]);
    if (coarse) value = in.apply(vectorised<real::upperWord>, {value});
    if (saturate) {
      value = in.apply((CUTTLE_EACH(Floats, vectorised, clampedToUnit))(computed), {value});
    }
    if (rectify) value = rectified(in, value, computed);
    value = resized(in, storeElement(in, value, type, flush), type.row(), false);
    result = element == 0 ? value : insertField(in, result, value, type.bits / 2);
  }
  in.writeResult(result, type);
  rounding.end();
}

Value rectified(Instruction& in, Value value, Type computed) {
  return in.apply((CUTTLE_EACH(Floats, vectorised, real::nonNegative))(computed), {value});
}

}  // namespace cuttle::ptx

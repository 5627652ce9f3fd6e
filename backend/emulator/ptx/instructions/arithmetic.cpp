// Integer arithmetic. The instructions that also take floats are passed on.

#include "instructions/floating.h"
#include "instructions/lanes.h"

namespace cuttle::ptx {
namespace {
namespace whole {

template <typename T>
using Doubled = std::conditional_t<
    std::is_signed_v<T>,
    std::conditional_t<sizeof(T) == 2, S32, std::conditional_t<sizeof(T) == 4, S64, __int128_t>>,
    std::conditional_t<sizeof(T) == 2, U32, std::conditional_t<sizeof(T) == 4, U64, __uint128_t>>>;

// Cells are unsigned, so they wrap.
// clang-format off
template <typename T> T sum(T a, T b) { return toCell(a) + toCell(b); }
template <typename T> T difference(T a, T b) { return toCell(a) - toCell(b); }
template <typename T> T negation(T a) { return -toCell(a); }
template <typename T> T magnitude(T a) { return a < 0 ? negation(a) : a; }
template <typename T> T product(T a, T b) { return toCell(a) * toCell(b); }
template <typename T> T productSum(T a, T b, T c) { return sum(product(a, b), c); }
template <typename T> Doubled<T> wideProduct(T a, T b) { return Doubled<T>{a} * b; }
template <typename T> T highProduct(T a, T b) { return wideProduct(a, b) >> kBits<T>; }
template <typename T> T distanceSum(T a, T b, T c) { return sum(difference(larger(a, b), smaller(a, b)), c); }
template <typename T> T sumWithCarry(T a, T b, U32 carry) { return a + b + carry; }
template <typename T> U32 carryOut(T a, T b, U32 carry) { return carry != 0 ? a >= T(~b) : a > T(~b); }
template <typename T> T complement(T a) { return ~a; }
S32 saturatedSum(S32 a, S32 b) { return saturated<S32>(S64{a} + b); }
S32 saturatedDifference(S32 a, S32 b) { return saturated<S32>(S64{a} - b); }
// clang-format on

// Division by zero gives all ones.
template <typename T>
T quotient(T a, T b) {
  if (b == 0) return ~T{0};
  return std::is_signed_v<T> && b == T(-1) ? negation(a) : a / b;
}

template <typename T>
T remainder(T a, T b) {
  if (b == 0) return ~T{0};
  return std::is_signed_v<T> && b == T(-1) ? 0 : a % b;
}

template <typename T>
T product24(T a, T b, Immediate shift) {
  const auto low24 = [](T value) { return static_cast<T>(toCell(value) << 8) >> 8; };
  return wideProduct<T>(low24(a), low24(b)) >> valueOf(shift);
}

}  // namespace whole

Operation wrappingSum(Type type) {
  return (CUTTLE_EACH(Unsigneds, vectorised, whole::sum))(type.untyped());
}

// As on the GPU, a subtraction adds the complement, so its flag is set when it does not borrow.
bool decodeCarrying(Instruction& in, Type type, Value a, Value b, bool subtract) {
  const bool readsCarry = in.name().ends_with('c');
  const bool writesCarry = in.take("cc");
  if (!readsCarry && !writesCarry) return false;
  const Type bits = type.untyped();
  if (subtract) b = in.apply((CUTTLE_EACH(Words, vectorised, whole::complement))(bits), {b});
  const Value carry = readsCarry ? in.builder.carryFlag() : in.constant(subtract ? 1 : 0);
  const Value sum =
      in.apply((CUTTLE_EACH(Words, vectorised, whole::sumWithCarry))(bits), {a, b, carry});
  if (writesCarry) {
    const Value flag = in.builder.carryFlag();
    in.builder.copy(
        flag, in.apply((CUTTLE_EACH(Words, vectorised, whole::carryOut))(bits), {a, b, carry}));
  }
  in.writeResult(sum, type);
  return true;
}

// Applies an operation to each half of a packed type, or to the whole of any other.
Value applyToElements(Instruction& in, OperationFor operation, Type type, Value a, Value b) {
  const Operation chosen = operation(type.element());
  const Value low = in.apply(chosen, {a, b});
  if (!type.packed) return low;
  const Value high = in.apply(chosen, {extractField(in, a, 16, 16), extractField(in, b, 16, 16)});
  return insertField(in, extractField(in, low, 0, 16), high, 16);
}

void decodeSum(Instruction& in) {
  const Type type = in.takeType();
  const bool subtract = in.name().starts_with("sub");
  const Value a = in.read(1, type);
  const Value b = in.read(2, type);
  if (decodeCarrying(in, type, a, b, subtract)) return;
  if (type == typeOf<S32> && in.take("sat")) {
    const Operation operation =
        subtract ? vectorised<whole::saturatedDifference> : vectorised<whole::saturatedSum>;
    in.writeResult(in.apply(operation, {a, b}), type);
    return;
  }
  const OperationFor operation =
      subtract ? CUTTLE_EACH(Unsigneds, vectorised, whole::difference) : wrappingSum;
  in.writeResult(applyToElements(in, operation, {Kind::Unsigned, type.bits, type.packed}, a, b),
                 type);
}

void decodeProduct(Instruction& in) {
  enum Part : U8 { Low, High, Wide };
  Type type = in.takeType();
  const U32 part = in.requireOneOf({"lo", "hi", "wide"});
  const Value a = in.read(1, type);
  const Value b = in.read(2, type);
  const bool adds = in.name().starts_with("mad");
  if (in.name() == "mad" && part == Low && !in.has("cc")) {
    const Operation fused = (CUTTLE_EACH(Unsigneds, vectorised, whole::productSum))(type.untyped());
    in.writeResult(in.apply(fused, {a, b, in.read(3, type)}), type);
    return;
  }

  using Narrower = Types<U16, U32, S16, S32>;
  using Full = Types<U32, S32>;
  Operation operation;
  if (in.name().ends_with("24")) {
    operation = (CUTTLE_EACH(Full, vectorised, whole::product24))(type);
  } else if (part == Wide) {
    operation = (CUTTLE_EACH(Narrower, vectorised, whole::wideProduct))(type);
    type.bits *= 2;
  } else if (part == High) {
    operation = (CUTTLE_EACH(Integers, vectorised, whole::highProduct))(type);
  } else {
    operation = (CUTTLE_EACH(Unsigneds, vectorised, whole::product))(type.untyped());
  }
  Value result = in.apply(operation, {a, b}, part == High ? 16 : 0);
  if (adds) {
    const Value c = in.read(3, type);
    if (decodeCarrying(in, type, result, c, false)) return;
    const bool saturate = type == typeOf<S32> && in.take("sat");
    result = in.apply(saturate ? vectorised<whole::saturatedSum> : wrappingSum(type), {result, c});
  }
  in.writeResult(result, type);
}

void decodeExtreme(Instruction& in) {
  const Type type = in.takeType();
  const OperationFor greatest = CUTTLE_EACH(Integers, vectorised, larger);
  const OperationFor operation =
      in.name() == "max" ? greatest : CUTTLE_EACH(Integers, vectorised, smaller);
  Value result = applyToElements(in, operation, type, in.read(1, type), in.read(2, type));
  if (type.isSigned() && in.take("relu")) result = applyToElements(in, greatest, type, result, {});
  in.writeResult(result, type);
}

void decodePlain(Instruction& in, U32 count, OperationFor operation) {
  const Type type = in.takeType();
  std::array<Value, 3> inputs;
  for (U32 index = 0; index < count; ++index) inputs[index] = in.read(index + 1, type);
  in.writeResult(in.apply(operation(type), {inputs[0], inputs[1], inputs[2]}), type);
}

using Signeds = Types<S16, S32, S64>;

void decodeNegation(Instruction& in) {
  decodePlain(in, 1, CUTTLE_EACH(Signeds, vectorised, whole::negation));
}
void decodeMagnitude(Instruction& in) {
  decodePlain(in, 1, CUTTLE_EACH(Signeds, vectorised, whole::magnitude));
}
void decodeQuotient(Instruction& in) {
  decodePlain(in, 2, CUTTLE_EACH(Integers, scalar, whole::quotient));
}
void decodeRemainder(Instruction& in) {
  decodePlain(in, 2, CUTTLE_EACH(Integers, scalar, whole::remainder));
}
void decodeDistance(Instruction& in) {
  decodePlain(in, 3, CUTTLE_EACH(Integers, scalar, whole::distanceSum));
}

void refuseIntegers(Instruction& in) { in.unknown(); }

template <Decoder ForIntegers>
void decodeByType(Instruction& in) {
  (in.peekType().isFloat() ? decodeFloatArithmetic : ForIntegers)(in);
}

}  // namespace

void addArithmetic(DecoderTable& table) {
  for (const char* name : {"add", "addc", "sub", "subc"}) table[name] = decodeByType<decodeSum>;
  for (const char* name : {"mul", "mul24", "mad", "madc", "mad24"}) {
    table[name] = decodeByType<decodeProduct>;
  }
  table["min"] = table["max"] = decodeByType<decodeExtreme>;
  table["neg"] = decodeByType<decodeNegation>;
  table["abs"] = decodeByType<decodeMagnitude>;
  table["div"] = decodeByType<decodeQuotient>;
  table["rem"] = decodeByType<decodeRemainder>;
  table["sad"] = decodeByType<decodeDistance>;
  for (const char* name :
       {"fma", "rcp", "sqrt", "rsqrt", "copysign", "sin", "cos", "lg2", "ex2", "tanh"}) {
    table[name] = decodeByType<refuseIntegers>;
  }
}

}  // namespace cuttle::ptx

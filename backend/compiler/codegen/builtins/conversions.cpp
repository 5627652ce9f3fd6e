// convert_<type><width>[_sat][_<rounding>]

#include "codegen/builtins/conversions.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>

namespace cuttle::builtins {
namespace {

struct Conversion {
  ValueType from;
  ValueType to;
  bool saturates = false;
  llvm::StringRef rounding;
};

bool isDirected(llvm::StringRef rounding) { return !rounding.empty() && rounding != "rn"; }

// The hardware converts to and from integers of 32 and 64 bits.
ValueType registerType(const ValueType& type) {
  return type.bits < 32 ? ValueType{ValueType::Kind::Signed, 32} : type;
}

std::string intrinsicTypeName(const ValueType& type) {
  if (type.isFloating()) return type.bits == 64 ? "d" : "f";
  return std::string(type.isSigned() ? "" : "u") + (type.bits == 64 ? "ll" : "i");
}

llvm::Value* convertInHardware(Overload& overload, llvm::Value* value, const ValueType& from,
                               const ValueType& to, llvm::StringRef rounding) {
  return overload.call(
      "llvm.nvvm." + intrinsicTypeName(from) + "2" + intrinsicTypeName(to) + "." + rounding,
      overload.elementType(to), value);
}

llvm::Value* integerToInteger(Overload& overload, llvm::Value* value, const ValueType& from,
                              const ValueType& to, bool saturates) {
  const auto limit = [&](llvm::Intrinsic::ID operation, const llvm::APInt& bound) {
    value = overload.CreateBinaryIntrinsic(operation, value, overload.getInt(bound));
  };
  const unsigned magnitudeBits = to.bits - (to.isSigned() ? 1 : 0);
  if (saturates && from.isSigned() && !to.isSigned()) {
    limit(llvm::Intrinsic::smax, llvm::APInt::getZero(from.bits));
  }
  if (saturates && magnitudeBits < from.bits - (from.isSigned() ? 1 : 0)) {
    const llvm::APInt largest = llvm::APInt::getLowBitsSet(from.bits, magnitudeBits);
    limit(from.isSigned() ? llvm::Intrinsic::smin : llvm::Intrinsic::umin, largest);
    if (from.isSigned() && to.isSigned()) limit(llvm::Intrinsic::smax, ~largest);
  }
  return overload.CreateIntCast(value, overload.elementType(to), from.isSigned());
}

llvm::Value* floatingToInteger(Overload& overload, llvm::Value* value, const Conversion& how) {
  if (how.from.bits == 16) value = overload.CreateFPExt(value, overload.getFloatTy());
  const ValueType wide = registerType(how.to);
  llvm::Value* result = convertInHardware(overload, value, how.from, wide,
                                          how.rounding.empty() ? "rz" : how.rounding);
  // The instruction saturates, but takes NaN to zero only when both types have 32 bits.
  if (how.saturates && (how.from.bits == 64 || wide.bits == 64)) {
    result = overload.CreateSelect(overload.CreateFCmpUNO(value, value),
                                   overload.getIntN(wide.bits, 0), result);
  }
  return integerToInteger(overload, result, wide, how.to, how.saturates);
}

llvm::Value* integerToFloating(Overload& overload, llvm::Value* value, const Conversion& how) {
  // Going to half through float rounds once: what float cannot hold exactly is past half's range.
  const ValueType wide{ValueType::Kind::Floating, std::max(how.to.bits, 32U)};
  llvm::Type* wideType = overload.elementType(wide);
  const bool isExact = how.from.bits < wide.bits;
  if (isDirected(how.rounding) && !isExact) {
    value = convertInHardware(overload, value, how.from, wide, how.rounding);
  } else {
    value = how.from.isSigned() ? overload.CreateSIToFP(value, wideType)
                                : overload.CreateUIToFP(value, wideType);
  }
  return convertFloating(overload, value, overload.elementType(how.to), how.rounding);
}

llvm::Value* convertScalar(Overload& overload, llvm::Value* value, const Conversion& how) {
  if (how.from.isInteger()) {
    return how.to.isInteger() ? integerToInteger(overload, value, how.from, how.to, how.saturates)
                              : integerToFloating(overload, value, how);
  }
  return how.to.isInteger()
             ? floatingToInteger(overload, value, how)
             : convertFloating(overload, value, overload.elementType(how.to), how.rounding);
}

}  // namespace

std::optional<llvm::StringRef> parseRounding(llvm::StringRef ending) {
  return llvm::StringSwitch<std::optional<llvm::StringRef>>(ending)
      .Case("", "")
      .Case("_rte", "rn")
      .Case("_rtz", "rz")
      .Case("_rtp", "rp")
      .Case("_rtn", "rm")
      .Default(std::nullopt);
}

llvm::Value* convertFloating(Overload& overload, llvm::Value* value, llvm::Type* type,
                             llvm::StringRef rounding) {
  const unsigned fromBits = value->getType()->getScalarSizeInBits();
  if (!isDirected(rounding) || fromBits <= type->getScalarSizeInBits()) {
    return overload.CreateFPCast(value, type);
  }
  if (type->isFloatTy()) return overload.call("llvm.nvvm.d2f." + rounding, type, value);
  llvm::Value* bits =
      overload.assembly("cvt." + rounding + ".f16.f" + llvm::Twine(fromBits) + " $0, $1;",
                        fromBits == 64 ? "=h,d" : "=h,f", overload.getInt16Ty(), value);
  return overload.CreateBitCast(bits, type);
}

Emitter conversionEmitter(const Signature& signature) {
  llvm::StringRef name = signature.name;
  if (!name.consume_front("convert_") || signature.parameters.size() != 1) return {};
  const llvm::StringRef typeName = name.take_while(llvm::isAlpha);
  name = name.drop_front(typeName.size());
  const unsigned width = consumeWidth(name);
  const bool saturates = name.consume_front("_sat");
  const auto to = scalarNamed(typeName);
  const auto rounding = parseRounding(name);
  const ValueType from = signature.parameters[0];
  if (!to || !rounding || !from.isNumber() || from.width != width) return {};

  return [how = Conversion{from, *to, saturates, *rounding}](Overload& overload) {
    // Whole vectors let the back end convert two halves with one instruction.
    if (how.from.isFloating() && how.to.isFloating() && !isDirected(how.rounding)) {
      return overload.CreateFPCast(
          overload.argument(0), Overload::vectorOf(overload.elementType(how.to), how.from.width));
    }
    return overload.gather(how.from.width, [&](unsigned index) {
      return convertScalar(overload, overload.lane(overload.argument(0), index), how);
    });
  };
}

}  // namespace cuttle::builtins

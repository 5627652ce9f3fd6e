// vload<width>, vstore<width>, and their _half and a_half forms.

#include "codegen/builtins/conversions.h"

namespace cuttle::builtins {
namespace {

struct VectorAccess {
  ValueType element;  // In memory.
  unsigned width = 1;
  bool convertsHalves = false;
  bool isAligned = false;
  llvm::StringRef rounding;

  // In elements.
  [[nodiscard]] unsigned stride() const { return isAligned && width == 3 ? 4 : width; }
  [[nodiscard]] llvm::Align alignment() const {
    return llvm::Align(element.bits / 8 * (isAligned ? stride() : 1));
  }
};

// The offset and the pointer are the last two arguments.
llvm::Value* vectorAddress(Overload& overload, const VectorAccess& access) {
  const unsigned last = overload.function.arg_size() - 1;
  return overload.CreateInBoundsGEP(
      llvm::ArrayType::get(overload.elementType(access.element), access.stride()),
      overload.argument(last), overload.argument(last - 1));
}

llvm::Value* loadVector(Overload& overload, const VectorAccess& access) {
  llvm::Type* element = overload.elementType(access.element);
  llvm::Value* address = vectorAddress(overload, access);
  // LLVM may widen a load of three elements to four, which could pass the end of the buffer.
  llvm::Value* value =
      access.width != 3
          ? overload.CreateAlignedLoad(Overload::vectorOf(element, access.width), address,
                                       access.alignment())
          : overload.gather(3, [&](unsigned index) {
              return overload.CreateAlignedLoad(
                  element, overload.CreateConstInBoundsGEP1_32(element, address, index),
                  llvm::commonAlignment(access.alignment(), index * access.element.bits / 8));
            });
  if (!access.convertsHalves) return value;
  return overload.CreateFPExt(value, Overload::vectorOf(overload.getFloatTy(), access.width));
}

llvm::Value* storeVector(Overload& overload, const VectorAccess& access) {
  llvm::Value* value = overload.argument(0);
  if (access.convertsHalves) {
    value = overload.gather(access.width, [&](unsigned index) {
      return convertFloating(overload, overload.lane(overload.argument(0), index),
                             overload.getHalfTy(), access.rounding);
    });
  }
  overload.CreateAlignedStore(value, vectorAddress(overload, access), access.alignment());
  return nullptr;
}

}  // namespace

Emitter vectorDataEmitter(const Signature& signature) {
  llvm::StringRef name = signature.name;
  const bool stores = name.consume_front("vstore");
  if (!stores && !name.consume_front("vload")) return {};
  const auto& parameters = signature.parameters;
  if (parameters.size() != (stores ? 3 : 2)) return {};

  VectorAccess access{parameters.back()};
  access.isAligned = name.consume_front("a_half");
  access.convertsHalves = access.isAligned || name.consume_front("_half");
  access.width = consumeWidth(name);
  const auto rounding = parseRounding(name);
  const ValueType& offset = parameters[parameters.size() - 2];
  if (!rounding || !access.element.isPointer || access.element.bits == 0 || !offset.isInteger() ||
      !offset.isNumber() || offset.width != 1) {
    return {};
  }
  if (access.convertsHalves) access.element = {ValueType::Kind::Floating, 16};
  access.rounding = *rounding;
  if (!stores) return [access](Overload& overload) { return loadVector(overload, access); };

  const ValueType& data = parameters[0];
  if (!data.isNumber() || data.width != access.width) return {};
  if (access.convertsHalves && !data.isFloating()) return {};
  return [access](Overload& overload) { return storeVector(overload, access); };
}

}  // namespace cuttle::builtins

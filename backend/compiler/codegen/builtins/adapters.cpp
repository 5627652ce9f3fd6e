// The stored library has scalars, pairs of halves and generic pointers. Adapters make the rest.

#include "codegen/builtins/bitcode_store.h"
#include "codegen/builtins/overload.h"

namespace cuttle::builtins {
namespace {

// These give 1 for a true scalar, and all bits set for a true lane.
bool isRelational(llvm::StringRef name) { return name.starts_with("is") || name == "signbit"; }

// These have scalar forms, but do not work lane by lane.
bool isGeometric(llvm::StringRef name) {
  name.consume_front("fast_");
  return llvm::is_contained({"dot", "length", "distance", "normalize"}, name);
}

llvm::Value* callWithGenericPointers(Overload& overload, llvm::StringRef symbol) {
  llvm::SmallVector<llvm::Value*> arguments;
  for (const auto& [argument, type] :
       llvm::zip(overload.function.args(), overload.signature.parameters)) {
    arguments.push_back(type.isPointer ? overload.toGeneric(&argument) : &argument);
  }
  return overload.call(symbol, overload.function.getReturnType(), arguments);
}

// Calls the stored overload for `count` lanes, from `first` on.
llvm::Value* callForLanes(Overload& overload, llvm::StringRef symbol, unsigned first,
                          unsigned count) {
  llvm::SmallVector<llvm::Value*> arguments;
  for (unsigned index = 0; index < overload.function.arg_size(); ++index) {
    llvm::Value* argument = overload.argument(index);
    const ValueType& type = overload.parameter(index);
    arguments.push_back(type.isPointer ? overload.toGeneric(overload.CreateConstInBoundsGEP1_32(
                                             overload.elementType(type), argument, first))
                                       : overload.gather(count, [&](unsigned lane) {
                                           return overload.lane(argument, first + lane);
                                         }));
  }
  llvm::Type* element = overload.function.getReturnType()->getScalarType();
  if (!isRelational(overload.signature.name)) {
    return overload.call(symbol, Overload::vectorOf(element, count), arguments);
  }
  overload.require(element->isIntegerTy());
  llvm::Value* truth = overload.call(symbol, overload.getInt32Ty(), arguments);
  return overload.CreateSExt(overload.CreateIsNotNull(truth), element);
}

llvm::Value* callLaneByLane(Overload& overload, llvm::StringRef scalar, llvm::StringRef pair) {
  const unsigned width = overload.signature.width();
  overload.require(overload.function.getReturnType()->isVectorTy());
  llvm::Value* latest = nullptr;
  return overload.gather(width, [&](unsigned index) {
    if (pair.empty() || index >= width / 2 * 2) return callForLanes(overload, scalar, index, 1);
    if (index % 2 == 0) latest = callForLanes(overload, pair, index, 2);
    return overload.lane(latest, index % 2);
  });
}

}  // namespace

Emitter adapterEmitter(const Signature& signature) {
  const BitcodeStore& store = BitcodeStore::instance();
  if (const llvm::StringRef symbol = store.find(signature); !symbol.empty()) {
    return [symbol](Overload& overload) { return callWithGenericPointers(overload, symbol); };
  }
  const llvm::StringRef scalar = store.find(signature.withWidth(1));
  const bool isLanewise = llvm::all_of(signature.parameters, [&](const ValueType& type) {
    return type.bits != 0 &&
           (type.width == signature.width() || (type.width == 1 && !type.isPointer));
  });
  if (scalar.empty() || !isLanewise || isGeometric(signature.name)) return {};
  return [scalar, pair = store.find(signature.withWidth(2))](Overload& overload) {
    return callLaneByLane(overload, scalar, pair);
  };
}

}  // namespace cuttle::builtins

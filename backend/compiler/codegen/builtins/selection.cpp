// The built-ins that pick lanes or bits of any type: any, all, select, bitselect and the shuffles.

#include "codegen/builtins/overload.h"

namespace cuttle::builtins {
namespace {

llvm::Value* reduceSignBits(Overload& overload, llvm::Instruction::BinaryOps operation) {
  llvm::Value* bits = overload.lane(overload.argument(0), 0);
  for (unsigned index = 1; index < overload.parameter(0).width; ++index) {
    bits = overload.CreateBinOp(operation, bits, overload.lane(overload.argument(0), index));
  }
  return overload.CreateIsNeg(bits);
}

llvm::Value* selectLanes(Overload& overload) {
  llvm::Value* condition = overload.argument(2);
  return overload.CreateSelect(overload.parameter(2).width == 1
                                   ? overload.CreateIsNotNull(condition)
                                   : overload.CreateIsNeg(condition),
                               overload.argument(1), overload.argument(0));
}

llvm::Value* selectBits(Overload& overload) {
  const ValueType& type = overload.parameter(0);
  const auto bits = [&](unsigned index) {
    overload.require(overload.parameter(index).bits == type.bits);
    return overload.CreateBitCast(overload.argument(index),
                                  Overload::vectorOf(overload.getIntNTy(type.bits), type.width));
  };
  llvm::Value* whereClear = bits(0);
  llvm::Value* differences = overload.CreateXor(whereClear, bits(1));
  llvm::Value* result = overload.CreateXor(whereClear, overload.CreateAnd(differences, bits(2)));
  return overload.CreateBitCast(result, overload.argument(0)->getType());
}

// A tree of selects, since indexing a vector by a variable would go through memory.
llvm::Value* pickLane(Overload& overload, llvm::SmallVector<llvm::Value*> lanes,
                      llvm::Value* index) {
  for (std::uint64_t bit = 1; lanes.size() > 1; bit *= 2) {
    llvm::Value* isOdd = overload.CreateIsNotNull(overload.CreateAnd(index, bit));
    for (std::size_t pair = 0; pair < lanes.size() / 2; ++pair) {
      lanes[pair] = overload.CreateSelect(isOdd, lanes[2 * pair + 1], lanes[2 * pair]);
    }
    lanes.truncate(lanes.size() / 2);
  }
  return lanes.front();
}

llvm::Value* shuffleLanes(Overload& overload) {
  const unsigned mask = overload.function.arg_size() - 1;
  llvm::SmallVector<llvm::Value*> lanes;
  for (unsigned source = 0; source < mask; ++source) {
    overload.require(overload.argument(source)->getType() == overload.argument(0)->getType());
    for (unsigned index = 0; index < overload.parameter(source).width; ++index) {
      lanes.push_back(overload.lane(overload.argument(source), index));
    }
  }
  return overload.gather(overload.parameter(mask).width, [&](unsigned index) {
    return pickLane(overload, lanes, overload.lane(overload.argument(mask), index));
  });
}

}  // namespace

Emitter selectionEmitter(const Signature& signature) {
  const auto& [name, parameters] = signature;
  if (parameters.empty() || !llvm::all_of(parameters, std::mem_fn(&ValueType::isNumber))) return {};
  const bool isLanewise =
      parameters.size() == 3 && parameters[0].bits == parameters[1].bits &&
      parameters[0].isFloating() == parameters[1].isFloating() &&
      llvm::all_equal({parameters[0].width, parameters[1].width, parameters[2].width});
  if (name == "bitselect" && isLanewise) return selectBits;
  if (!parameters.back().isInteger()) return {};
  if (name == "select" && isLanewise) return selectLanes;
  if ((name == "any" || name == "all") && parameters.size() == 1) {
    const auto operation = name == "any" ? llvm::Instruction::Or : llvm::Instruction::And;
    return [operation](Overload& overload) { return reduceSignBits(overload, operation); };
  }
  const bool isShuffle = (name == "shuffle" && parameters.size() == 2) ||
                         (name == "shuffle2" && parameters.size() == 3);
  if (isShuffle && llvm::isPowerOf2_32(parameters[0].width)) return shuffleLanes;
  return {};
}

}  // namespace cuttle::builtins

#include "codegen/launch.h"

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "codegen/image_lowering.h"

namespace cuttle::codegen {
namespace {

constexpr std::uint64_t kLargestNarrowId = (std::uint64_t{1} << 31) - 1;
constexpr std::uint32_t kLargestBlock = 1024;
constexpr Shape kLargestGrid{kLargestNarrowId, 65535, 65535};
constexpr const char* kGroupIdName = "cuttle.group";

std::string queryName(Query query, unsigned dimension) {
  return ("cuttle." + Twine(kQueryFunctions.at(static_cast<unsigned>(query)).second) + "." +
          Twine(dimension))
      .str();
}

std::string threadIdName(unsigned dimension) {
  return "cuttle.thread." + std::to_string(dimension);
}

Value* fromOneToLargestBlock(CallInst* call) {
  call->addRangeRetAttr(ConstantRange(APInt(32, 1), APInt(32, kLargestBlock + 1)));
  return call;
}

}  // namespace

Value* makeQuery(Builder& builder, Query query, unsigned dimension) {
  return placeholder(builder, queryName(query, dimension), builder.getInt64Ty());
}

SmallVector<CallInst*> findQueries(llvm::Module& module, Query query, unsigned dimension) {
  return callsTo(module, queryName(query, dimension));
}

bool hasQuery(llvm::Module& module, std::initializer_list<Query> queries) {
  return any_of(queries, [&](Query query) {
    return any_of(seq(kDimensions), [&](unsigned dimension) {
      return !findQueries(module, query, dimension).empty();
    });
  });
}

SmallVector<CallInst*> findThreadIds(llvm::Module& module, unsigned dimension) {
  return callsTo(module, threadIdName(dimension));
}

SmallVector<CallInst*> findGroupIds(llvm::Module& module) { return callsTo(module, kGroupIdName); }

CallInst* readParameter(Builder& builder, unsigned bits, std::size_t offset) {
  return placeholder(builder, Twine(kParameterRead) + ".i" + Twine(bits), builder.getIntNTy(bits),
                     builder.getInt32(offset));
}

CallInst* readHeader(Builder& builder, const KernelInfo& info, unsigned bits, std::size_t offset) {
  return readParameter(builder, bits, headerOffset(info.argumentBytes) + offset);
}

Value* obscure(Builder& builder, Value* value, const KernelInfo& info) {
  Type* bits = builder.getIntNTy(value->getType()->getPrimitiveSizeInBits());
  Value* dimensions = readHeader(builder, info, 32, offsetof(LaunchHeader, dimensions));
  Value* zero = builder.CreateZExtOrTrunc(builder.CreateLShr(dimensions, 8), bits);
  return builder.CreateBitCast(builder.CreateXor(builder.CreateBitCast(value, bits), zero),
                               value->getType());
}

Launch::Launch(Builder& builder, const KernelInfo& info, const Specialization& specialization)
    : builder_(&builder),
      info_(&info),
      specialization_(&specialization),
      localSize_(specialization.localSize) {
  if (info.requiredLocalSize[0] != 0 && !info.allowsNonUniformGroups) {
    localSize_ = info.requiredLocalSize;
  }
}

IntegerType* Launch::idType() const {
  return builder_->getIntNTy(specialization_->wideIds ? 64 : 32);
}

Value* Launch::constant(std::uint64_t value) const { return ConstantInt::get(idType(), value); }

std::optional<Shape> Launch::blockShape() const {
  return specialization_->block ? specialization_->block : localSize_;
}

Value* Launch::threadId(unsigned dimension, unsigned adjacentItems) {
  std::optional<std::uint64_t> largest;
  if (!specialization_->wideIds) largest = kLargestNarrowId - 1;
  if (specialization_->globalSize && (specialization_->zeroOffset || specialization_->block)) {
    largest = (*specialization_->globalSize)[dimension] - 1;
  }
  if (specialization_->groupsPerBlock != 0) largest = (*localSize_)[dimension] - 1;
  if (largest == 0) return constant(0);
  CallInst* id = placeholder(*builder_, threadIdName(dimension), idType());
  return largest ? atMost(id, *largest / adjacentItems) : id;
}

Value* Launch::groupId(unsigned dimension) {
  if (dimension != 0 || specialization_->groupsPerBlock == 1) return blockInGrid(dimension);
  const std::uint64_t items =
      specialization_->globalSize ? (*specialization_->globalSize)[0] : kLargestNarrowId;
  return atMost(placeholder(*builder_, kGroupIdName, idType()), items / (*localSize_)[0] - 1);
}

Value* Launch::headerField(std::size_t offset, unsigned dimension) {
  CallInst* field = readHeader(*builder_, *info_, idType()->getBitWidth(),
                               offset + dimension * sizeof(std::uint64_t));
  return specialization_->wideIds ? field : atMost(field, kLargestNarrowId);
}

Value* Launch::globalOffset(unsigned dimension) {
  if (specialization_->zeroOffset) return constant(0);
  return headerField(offsetof(LaunchHeader, globalOffset), dimension);
}

Value* Launch::globalSize(unsigned dimension) {
  if (specialization_->globalSize) return constant((*specialization_->globalSize)[dimension]);
  return headerField(offsetof(LaunchHeader, globalSize), dimension);
}

Value* Launch::groupCount(unsigned dimension) {
  if (specialization_->globalSize && localSize_) {
    return constant((*specialization_->globalSize)[dimension] / (*localSize_)[dimension]);
  }
  return headerField(offsetof(LaunchHeader, groupCount), dimension);
}

Value* Launch::enqueuedLocalSize(unsigned dimension) {
  if (localSize_) return constant((*localSize_)[dimension]);
  if (info_->requiredLocalSize[0] != 0) return constant(info_->requiredLocalSize[dimension]);
  const std::size_t offset =
      offsetof(LaunchHeader, enqueuedLocalSize) + dimension * sizeof(std::uint32_t);
  return builder_->CreateZExt(fromOneToLargestBlock(readHeader(*builder_, *info_, 32, offset)),
                              idType());
}

bool Launch::isOneGrid(unsigned dimension) const {
  if (!localSize_ || specialization_->wideIds) return false;
  const std::uint64_t items =
      specialization_->globalSize ? (*specialization_->globalSize)[dimension] : kLargestNarrowId;
  return items / (*localSize_)[dimension] <= kLargestGrid[dimension];
}

Value* Launch::firstId(unsigned dimension) {
  if (isOneGrid(dimension)) return globalOffset(dimension);
  return headerField(offsetof(LaunchHeader, firstId), dimension);
}

Value* Launch::firstGroup(unsigned dimension) {
  if (isOneGrid(dimension)) return constant(0);
  return headerField(offsetof(LaunchHeader, firstGroup), dimension);
}

Value* Launch::endOfIds() {
  if (!specialization_->wideIds && !specialization_->zeroOffset) {
    return readHeader(*builder_, *info_, 32, offsetof(LaunchHeader, endOfIds));
  }
  Value* offset = globalOffset(0);
  return builder_->CreateAdd(offset, globalSize(0));
}

Value* Launch::threadInBlock(unsigned dimension) {
  static constexpr std::array kRegisters{Intrinsic::nvvm_read_ptx_sreg_tid_x,
                                         Intrinsic::nvvm_read_ptx_sreg_tid_y,
                                         Intrinsic::nvvm_read_ptx_sreg_tid_z};
  const std::uint32_t size = blockShape() ? (*blockShape())[dimension] : kLargestBlock;
  if (size == 1) return constant(0);
  return builder_->CreateZExt(
      atMost(builder_->CreateIntrinsic(kRegisters[dimension], {}), size - 1), idType());
}

Value* Launch::blockSize(unsigned dimension) {
  static constexpr std::array kRegisters{Intrinsic::nvvm_read_ptx_sreg_ntid_x,
                                         Intrinsic::nvvm_read_ptx_sreg_ntid_y,
                                         Intrinsic::nvvm_read_ptx_sreg_ntid_z};
  if (blockShape()) return constant((*blockShape())[dimension]);
  return builder_->CreateZExt(
      fromOneToLargestBlock(builder_->CreateIntrinsic(kRegisters[dimension], {})), idType());
}

std::optional<std::uint32_t> Launch::knownGridSize(unsigned dimension) const {
  if (!specialization_->globalSize || !blockShape()) return std::nullopt;
  std::uint64_t span = (*blockShape())[dimension] * specialization_->itemsPerThread[dimension];
  if (dimension == 0) span *= std::max(specialization_->groupsPerBlock, 1U);
  return std::min<std::uint64_t>(kLargestGrid[dimension],
                                 divideCeil((*specialization_->globalSize)[dimension], span));
}

Value* Launch::isSmallGrid() {
  if (!knownGridSize(0)) {
    return builder_->CreateIsNotNull(
        readHeader(*builder_, *info_, 32, offsetof(LaunchHeader, isSmallGrid)));
  }
  return builder_->getInt1(all_of(seq(kDimensions), [&](unsigned dimension) {
    return knownGridSize(dimension) < kSmallGridSide;
  }));
}

Value* Launch::blockInGrid(unsigned dimension) {
  static constexpr std::array kRegisters{Intrinsic::nvvm_read_ptx_sreg_ctaid_x,
                                         Intrinsic::nvvm_read_ptx_sreg_ctaid_y,
                                         Intrinsic::nvvm_read_ptx_sreg_ctaid_z};
  const std::uint32_t blocks = knownGridSize(dimension).value_or(kLargestGrid[dimension]);
  if (blocks == 1) return constant(0);
  return builder_->CreateZExt(
      atMost(builder_->CreateIntrinsic(kRegisters[dimension], {}), blocks - 1), idType());
}

}  // namespace cuttle::codegen

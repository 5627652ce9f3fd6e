#pragma once

// How IR refers to its launch until the last passes tie it to registers and the parameter block.

#include "codegen/ir.h"

namespace cuttle::codegen {

inline constexpr unsigned kDimensions = 3;

// OpenCL C's get_NAME(dimension).
enum class Query : std::uint8_t {
  GlobalId,
  GlobalSize,
  GlobalOffset,
  LocalId,
  LocalSize,
  EnqueuedLocalSize,
  GroupId,
  GroupCount,
};
inline constexpr std::array<std::pair<Query, const char*>, 8> kQueryFunctions{{
    {Query::GlobalId, "get_global_id"},
    {Query::GlobalSize, "get_global_size"},
    {Query::GlobalOffset, "get_global_offset"},
    {Query::LocalId, "get_local_id"},
    {Query::LocalSize, "get_local_size"},
    {Query::EnqueuedLocalSize, "get_enqueued_local_size"},
    {Query::GroupId, "get_group_id"},
    {Query::GroupCount, "get_num_groups"},
}};

Value* makeQuery(Builder& builder, Query query, unsigned dimension);
SmallVector<CallInst*> findQueries(llvm::Module& module, Query query, unsigned dimension);
bool hasQuery(llvm::Module& module, std::initializer_list<Query> queries);

// The placeholders that mapThreads computes. They hold the global id, or in reshaped code the
// position in the range of the thread's first work-item, divided by the items that lie beside it.
// Where blocks keep to groups, they hold the local id.
SmallVector<CallInst*> findThreadIds(llvm::Module& module, unsigned dimension);
// Those that runGroupsInTurn computes.
SmallVector<CallInst*> findGroupIds(llvm::Module& module);

// The parameter block's `bits` bits at `offset`, as a placeholder.
CallInst* readParameter(Builder& builder, unsigned bits, std::size_t offset);
// Likewise, with an offset into the LaunchHeader.
CallInst* readHeader(Builder& builder, const KernelInfo& info, unsigned bits, std::size_t offset);
// The scalar, with its bits flipped by a zero that only the launch knows.
Value* obscure(Builder& builder, Value* value, const KernelInfo& info);

// The values of a launch, as constants where the specialization knows them. They have the type of
// ids: 32 bits unless ids are wide.
class Launch {
 public:
  Launch(Builder& builder, const KernelInfo& info, const Specialization& specialization);

  [[nodiscard]] IntegerType* idType() const;
  [[nodiscard]] Value* constant(std::uint64_t value) const;
  // The size of every block, if that is known.
  [[nodiscard]] std::optional<Shape> blockShape() const;

  Value* threadId(unsigned dimension, unsigned adjacentItems = 1);
  Value* groupId(unsigned dimension);  // Where blocks keep to groups.
  Value* globalOffset(unsigned dimension);
  Value* globalSize(unsigned dimension);
  Value* groupCount(unsigned dimension);
  Value* enqueuedLocalSize(unsigned dimension);
  Value* firstId(unsigned dimension);
  Value* firstGroup(unsigned dimension);
  Value* endOfIds();  // In dimension 0.

  // CUDA's tid, ntid and ctaid.
  Value* threadInBlock(unsigned dimension);
  Value* blockSize(unsigned dimension);
  Value* blockInGrid(unsigned dimension);

  Value* isSmallGrid();

 private:
  Value* headerField(std::size_t offset, unsigned dimension);
  [[nodiscard]] std::optional<std::uint32_t> knownGridSize(unsigned dimension) const;
  [[nodiscard]] bool isOneGrid(unsigned dimension) const;

  Builder* builder_;
  const KernelInfo* info_;
  const Specialization* specialization_;
  std::optional<Shape> localSize_;  // Of every group.
};

}  // namespace cuttle::codegen

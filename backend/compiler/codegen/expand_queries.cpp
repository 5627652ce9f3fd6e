#include "codegen/launch.h"
#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

// With one work-item a thread, a block is a group.
Value* answerFromGrid(Builder& builder, Launch& launch, Query query, unsigned dimension,
                      bool isNarrow) {
  switch (query) {
    case Query::GlobalId: return launch.threadId(dimension);
    case Query::LocalId: return launch.threadInBlock(dimension);
    case Query::LocalSize: return launch.blockSize(dimension);
    default: {
      Value* first = launch.firstGroup(dimension);
      return builder.CreateAdd(first, launch.blockInGrid(dimension), "", true, isNarrow);
    }
  }
}

// In reshaped code, groups are only arithmetic on the position in the range.
Value* answerFromPosition(Builder& builder, Launch& launch, Query query, unsigned dimension,
                          bool isNarrow, bool isUniform) {
  Value* position = launch.threadId(dimension);
  if (query == Query::GlobalId) {
    return builder.CreateAdd(launch.globalOffset(dimension), position, "", true, isNarrow);
  }
  Value* size = launch.enqueuedLocalSize(dimension);
  if (query == Query::GroupId) return builder.CreateUDiv(position, size);
  Value* localId = builder.CreateURem(position, size);
  if (query == Query::LocalId) return localId;
  if (isUniform) return size;
  Value* groupStart = builder.CreateSub(position, localId);
  Value* remaining = builder.CreateSub(launch.globalSize(dimension), groupStart);
  return builder.CreateBinaryIntrinsic(Intrinsic::umin, size, remaining);
}

// Where work-items cooperate, a block keeps to one group at a time.
Value* answerFromGroup(Builder& builder, Launch& launch, Query query, unsigned dimension) {
  if (query == Query::GroupId) return launch.groupId(dimension);
  if (query == Query::LocalId) return launch.threadId(dimension);
  Value* size = launch.enqueuedLocalSize(dimension);
  if (query == Query::LocalSize) return size;
  Value* start = builder.CreateMul(launch.groupId(dimension), size, "", true, true);
  Value* position = builder.CreateAdd(start, launch.threadId(dimension), "", true, true);
  return builder.CreateAdd(launch.globalOffset(dimension), position, "", true, true);
}

Value* answerQuery(Builder& builder, const KernelInfo& info, const Specialization& specialization,
                   Query query, unsigned dimension) {
  Launch launch(builder, info, specialization);
  switch (query) {
    case Query::GlobalSize: return launch.globalSize(dimension);
    case Query::GlobalOffset: return launch.globalOffset(dimension);
    case Query::EnqueuedLocalSize: return launch.enqueuedLocalSize(dimension);
    case Query::GroupCount: return launch.groupCount(dimension);
    default: break;
  }
  const bool isNarrow = !specialization.wideIds;
  if (!specialization.block) return answerFromGrid(builder, launch, query, dimension, isNarrow);
  if (specialization.groupsPerBlock != 0) return answerFromGroup(builder, launch, query, dimension);
  const bool isUniform = specialization.localSize || !info.allowsNonUniformGroups;
  return answerFromPosition(builder, launch, query, dimension, isNarrow, isUniform);
}

}  // namespace

void expandQueries(llvm::Module& module, const KernelInfo& info,
                   const Specialization& specialization) {
  for (const Query query : make_first_range(kQueryFunctions)) {
    for (const unsigned dimension : seq(kDimensions)) {
      for (CallInst* call : findQueries(module, query, dimension)) {
        Builder builder(call);
        Value* answer = answerQuery(builder, info, specialization, query, dimension);
        replaceInstruction(call, builder.CreateZExt(answer, call->getType()));
      }
    }
  }
}

}  // namespace cuttle::codegen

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

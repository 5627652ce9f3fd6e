// A GPU starts blocks at a limited rate, which holds back kernels whose groups do little.

#include <cuttle/error.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "codegen/divergence.h"
#include "codegen/launch.h"
#include "codegen/passes.h"

namespace cuttle::codegen {

void requireUniformBarriers(Function& kernel) {
  ValueToValueMapTy map;
  Function* copy = CloneFunction(&kernel, map);
  mergeExits(*copy);
  DenseMap<const Value*, DimensionMask> sources;
  for (const unsigned dimension : seq(kDimensions)) {
    for (CallInst* id : findThreadIds(*kernel.getParent(), dimension)) sources[id] = 1;
  }
  const bool isUniform = analyzeDivergence(*copy, sources, false).has_value();
  copy->eraseFromParent();
  if (!isUniform) {
    throw Error(CL_BUILD_PROGRAM_FAILURE, "Some work-items of a group may skip a barrier.");
  }
}

void runGroupsInTurn(Function& kernel, const KernelInfo& info,
                     const Specialization& specialization) {
  BasicBlock* latch = mergeExits(kernel);
  BasicBlock* body = splitEntry(kernel);
  BasicBlock* done = latch->splitBasicBlock(latch->begin());
  Builder builder(kernel.getEntryBlock().getTerminator());
  Launch launch(builder, info, specialization);
  Value* count = launch.constant(specialization.groupsPerBlock);
  Value* first = builder.CreateNUWMul(launch.blockInGrid(0), count);
  Value* end = builder.CreateBinaryIntrinsic(Intrinsic::umin, builder.CreateNUWAdd(first, count),
                                             launch.groupCount(0));

  builder.SetInsertPoint(body, body->begin());
  PHINode* group = builder.CreatePHI(launch.idType(), 2);
  for (CallInst* id : findGroupIds(*kernel.getParent())) replaceInstruction(id, group);

  latch->getTerminator()->eraseFromParent();
  builder.SetInsertPoint(latch);
  // The next group takes over the local memory.
  builder.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all, {builder.getInt32(0)});
  Value* next = builder.CreateNUWAdd(group, launch.constant(1));
  keepRolled(*builder.CreateCondBr(builder.CreateICmpULT(next, end), body, done));
  group->addIncoming(first, &kernel.getEntryBlock());
  group->addIncoming(next, latch);
}

}  // namespace cuttle::codegen

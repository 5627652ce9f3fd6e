#include "codegen/launch.h"
#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

// Nothing here promises not to overflow: threads past the end compute it too.
Value* computeThreadId(Builder& builder, Launch& launch, const Specialization& specialization,
                       ItemLayout layout, unsigned dimension) {
  if (specialization.groupsPerBlock != 0) return launch.threadInBlock(dimension);
  Value* span = launch.blockSize(dimension);
  if (dimension == 0 && layout == ItemLayout::Strided) {
    span = builder.CreateMul(span, launch.constant(specialization.itemsPerThread[0]));
  }
  Value* start = builder.CreateMul(launch.blockInGrid(dimension), span);
  Value* id = builder.CreateAdd(start, launch.threadInBlock(dimension));
  return specialization.block ? id : builder.CreateAdd(id, launch.firstId(dimension));
}

// The first thread id that has no work, or null if every thread has some.
Value* endOfThreads(Builder& builder, Launch& launch, const Specialization& specialization,
                    ItemLayout layout, unsigned dimension) {
  if (!specialization.block) return launch.endOfIds();
  const std::uint32_t items = specialization.itemsPerThread[dimension];
  if (specialization.globalSize &&
      (*specialization.globalSize)[dimension] % (items * (*specialization.block)[dimension]) == 0) {
    return nullptr;
  }
  Value* size = launch.globalSize(dimension);
  if (dimension == 0 && layout == ItemLayout::Strided) return size;
  return builder.CreateUDiv(builder.CreateAdd(size, launch.constant(items - 1)),
                            launch.constant(items));
}

void retireIdleThreads(Function& kernel, const KernelInfo& info,
                       const Specialization& specialization, ItemLayout layout) {
  BasicBlock* body = splitEntry(kernel);
  Instruction* jump = kernel.getEntryBlock().getTerminator();
  Builder builder(jump);
  Launch launch(builder, info, specialization);
  Value* hasWork = nullptr;
  for (const unsigned dimension : seq(specialization.block ? kDimensions : 1)) {
    Value* end = endOfThreads(builder, launch, specialization, layout, dimension);
    if (end == nullptr) continue;
    Value* id = computeThreadId(builder, launch, specialization, layout, dimension);
    Value* isInside = builder.CreateICmpULT(id, end);
    hasWork = hasWork != nullptr ? builder.CreateAnd(hasWork, isInside) : isInside;
  }
  if (hasWork == nullptr) return;
  BasicBlock* idle = BasicBlock::Create(kernel.getContext(), "idle", &kernel);
  ReturnInst::Create(kernel.getContext(), idle);
  builder.CreateCondBr(hasWork, body, idle);
  jump->eraseFromParent();
}

}  // namespace

void mapThreads(Function& kernel, const KernelInfo& info, const Specialization& specialization,
                ItemLayout layout, bool takesAnyBlock) {
  for (const unsigned dimension : seq(kDimensions)) {
    for (CallInst* call : findThreadIds(*kernel.getParent(), dimension)) {
      Builder builder(call);
      Launch launch(builder, info, specialization);
      replaceInstruction(call, computeThreadId(builder, launch, specialization, layout, dimension));
    }
  }
  if (takesAnyBlock || (specialization.block && specialization.groupsPerBlock == 0)) {
    retireIdleThreads(kernel, info, specialization, layout);
  }
}

}  // namespace cuttle::codegen

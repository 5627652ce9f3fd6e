// From sm_90 on, a kernel may start while the one before it still runs, and must then wait for it.

#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "codegen/launch.h"
#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

// The assembler moves read-only loads and texture fetches ahead of the wait, but not ahead of an
// exit that it cannot rule out.
void addUntakenExit(Function& kernel, const KernelInfo& info) {
  BasicBlock* body = splitEntry(kernel);
  BasicBlock* exit = BasicBlock::Create(kernel.getContext(), "never", &kernel);
  ReturnInst::Create(kernel.getContext(), exit);
  kernel.getEntryBlock().getTerminator()->eraseFromParent();
  Builder builder(&kernel.getEntryBlock());
  Value* dimensions = readHeader(builder, info, 32, offsetof(LaunchHeader, dimensions));
  builder.CreateCondBr(builder.CreateICmpUGT(dimensions, builder.getInt32(kDimensions)), exit,
                       body);
}

}  // namespace

void awaitEarlierKernel(Function& kernel, const KernelInfo& info,
                        const Specialization& specialization, bool startsWithExit) {
  if (!startsWithExit) addUntakenExit(kernel, info);
  Builder builder(kernel.getEntryBlock().getTerminator());
  builder.CreateIntrinsic(Intrinsic::nvvm_griddepcontrol_wait, {});

  Value* isSmall = Launch(builder, info, specialization).isSmallGrid();
  if (isSmall == builder.getFalse()) return;
  if (isSmall != builder.getTrue()) {
    builder.SetInsertPoint(SplitBlockAndInsertIfThen(isSmall, builder.GetInsertPoint(), false));
  }
  builder.CreateIntrinsic(Intrinsic::nvvm_griddepcontrol_launch_dependents, {});
}

}  // namespace cuttle::codegen

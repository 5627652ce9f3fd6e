// Copies between global and local memory by a work-group, and prefetch. Events carry nothing:
// wait_group_events waits for every copy that the group has started.

#include <llvm/IR/Module.h>

#include "codegen/builtins/overload.h"

namespace cuttle::builtins {
namespace {

// From this architecture on, global memory is copied to local memory without waiting for it.
constexpr unsigned kAsyncCopyArchitecture = 80;
constexpr unsigned kLargestAsyncCopy = 16;

// Three elements take the room of four.
unsigned storageBytes(const ValueType& type) {
  return type.bits / 8 * llvm::PowerOf2Ceil(type.width);
}

// Runs `body` for first, first + step and so on, below end.
void emitLoop(Overload& overload, llvm::Value* first, llvm::Value* end, llvm::Value* step,
              llvm::function_ref<void(llvm::Value*)> body) {
  llvm::BasicBlock* before = overload.GetInsertBlock();
  llvm::BasicBlock* loop = overload.newBlock();
  llvm::BasicBlock* after = overload.newBlock();
  overload.CreateCondBr(overload.CreateICmpULT(first, end), loop, after);
  overload.SetInsertPoint(loop);
  llvm::PHINode* index = overload.CreatePHI(first->getType(), 2);
  body(index);
  llvm::Value* next = overload.CreateAdd(index, step);
  index->addIncoming(first, before);
  index->addIncoming(next, loop);
  overload.CreateCondBr(overload.CreateICmpULT(next, end), loop, after);
  overload.SetInsertPoint(after);
}

void copyElement(Overload& overload, llvm::Value* to, llvm::Value* from, unsigned bytes) {
  const bool isAsync = overload.options.architecture >= kAsyncCopyArchitecture && bytes >= 4 &&
                       to->getType()->getPointerAddressSpace() == kLocalSpace &&
                       from->getType()->getPointerAddressSpace() == kGlobalSpace;
  if (!isAsync) {
    llvm::Type* type = bytes <= 4 ? overload.getIntNTy(bytes * 8)
                                  : Overload::vectorOf(overload.getInt32Ty(), bytes / 4);
    const llvm::Align alignment(bytes);
    overload.CreateAlignedStore(overload.CreateAlignedLoad(type, from, alignment), to, alignment);
    return;
  }
  const unsigned piece = std::min(bytes, kLargestAsyncCopy);
  for (unsigned offset = 0; offset < bytes; offset += piece) {
    overload.call("llvm.nvvm.cp.async.ca.shared.global." + llvm::Twine(piece), overload.getVoidTy(),
                  {overload.CreateInBoundsPtrAdd(to, overload.getInt64(offset)),
                   overload.CreateInBoundsPtrAdd(from, overload.getInt64(offset))});
  }
}

llvm::Value* copyInGroup(Overload& overload) {
  const unsigned last = overload.function.arg_size() - 1;
  for (unsigned index = 2; index < last; ++index) {
    overload.require(overload.argument(index)->getType()->isIntegerTy(64));
  }
  llvm::Value* stride = last == 4 ? overload.argument(3) : overload.getInt64(1);
  const unsigned bytes = storageBytes(overload.parameter(0));
  // What fits in local memory is counted in 32 bits.
  llvm::Type* counter = overload.getInt32Ty();
  llvm::Value* count = overload.CreateTrunc(overload.argument(2), counter);
  llvm::Value* first = overload.call("__cuttle_local_index", counter, {});
  llvm::Value* step = overload.call("__cuttle_group_size", counter, {});
  emitLoop(overload, first, count, step, [&](llvm::Value* index) {
    const auto element = [&](llvm::Value* base) {
      llvm::Value* offset = overload.CreateZExt(index, overload.getInt64Ty());
      if (base->getType()->getPointerAddressSpace() != kLocalSpace) {
        offset = overload.CreateMul(offset, stride);
      }
      return overload.CreateInBoundsGEP(llvm::ArrayType::get(overload.getInt8Ty(), bytes), base,
                                        offset);
    };
    llvm::Value* to = element(overload.argument(0));
    copyElement(overload, to, element(overload.argument(1)), bytes);
  });
  return overload.argument(last);
}

llvm::Value* waitForCopies(Overload& overload) {
  if (overload.options.architecture >= kAsyncCopyArchitecture) {
    overload.call("llvm.nvvm.cp.async.wait.all", overload.getVoidTy(), {});
  }
  return overload.call("_Z7barrierj", overload.getVoidTy(), overload.getInt32(0));
}

// A hint, which the GPU's own overlapping of loads makes unnecessary.
llvm::Value* ignorePrefetch(Overload& /*overload*/) { return nullptr; }

}  // namespace

Emitter asyncCopyEmitter(const Signature& signature) {
  const auto& [name, parameters] = signature;
  if (name == "prefetch" && parameters.size() == 2) return ignorePrefetch;
  if (name == "wait_group_events" && parameters.size() == 2) return waitForCopies;
  const bool isCopy = (name == "async_work_group_copy" && parameters.size() == 4) ||
                      (name == "async_work_group_strided_copy" && parameters.size() == 5);
  if (isCopy && parameters[0].isPointer && parameters[1].isPointer && parameters[0].bits != 0) {
    return copyInGroup;
  }
  return {};
}

}  // namespace cuttle::builtins

// A thread's registers hold too few loads to keep memory busy when there are few threads. A
// prefetch takes none, and does nothing at an address that is not valid.

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InlineAsm.h>

#include <set>

#include "codegen/linear_address.h"
#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

constexpr std::int64_t kTurnsAhead = 2;
constexpr std::int64_t kFetchedBytes = 64;

// How far the address moves in each turn, or 0 if that is not constant.
std::int64_t bytesPerTurn(const LinearAddress& address, const Loop& loop) {
  if (!loop.isLoopInvariant(address.base)) return 0;
  std::uint32_t units = 0;
  for (const auto& [term, coefficient] : address.terms) {
    if (loop.isLoopInvariant(term)) continue;
    const auto* counter = dyn_cast<PHINode>(term);
    BinaryOperator* next = nullptr;
    Value* start = nullptr;
    Value* step = nullptr;
    if (counter == nullptr || !matchSimpleRecurrence(counter, next, start, step) ||
        next->getOpcode() != Instruction::Add || !isa<ConstantInt>(step)) {
      return 0;
    }
    units += coefficient * cast<ConstantInt>(step)->getSExtValue();
  }
  return std::int64_t{static_cast<std::int32_t>(units)} * address.unit;
}

void prefetchInBlock(BasicBlock& block, const Loop& loop) {
  std::set<std::pair<const Value*, std::int64_t>> fetched;
  for (Instruction& instruction : block) {
    auto* load = dyn_cast<LoadInst>(&instruction);
    if (load == nullptr || !load->isSimple() || load->getPointerAddressSpace() != kGlobalSpace)
      continue;
    Value* pointer = load->getPointerOperand();
    const std::int64_t stride = bytesPerTurn(linearize(pointer, block.getDataLayout()), loop);
    std::int64_t offset = 0;
    const Value* start = GetPointerBaseWithConstantOffset(pointer, offset, block.getDataLayout());
    if (stride == 0 || !fetched.emplace(start, divideFloorSigned(offset, kFetchedBytes)).second)
      continue;
    Builder builder(block.getTerminator());
    auto* type = FunctionType::get(builder.getVoidTy(), pointer->getType(), false);
    builder.CreateCall(InlineAsm::get(type, "prefetch.global.L2 [$0];", "l", true),
                       builder.CreatePtrAdd(pointer, builder.getInt64(kTurnsAhead * stride)));
  }
}

}  // namespace

void prefetchAhead(Function& kernel) {
  const DominatorTree dominators(kernel);
  const LoopInfo loops(dominators);
  for (BasicBlock& block : kernel) {
    if (const Loop* loop = loops.getLoopFor(&block)) prefetchInBlock(block, *loop);
  }
}

}  // namespace cuttle::codegen

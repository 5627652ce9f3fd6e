#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

#include "codegen/float_bits.h"
#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

// The instructions that a loop may grow to.
constexpr std::uint64_t kShortLoopSize = 1200;
constexpr std::uint64_t kPrivateArrayLoopSize = 6000;  // Unrolling puts the array in registers.
constexpr std::uint64_t kRequestedLoopSize = 200'000;
constexpr std::uint64_t kPartialLoopSize = 320;
constexpr std::uint64_t kDeepLoopSize = 2400;

constexpr std::uint64_t kBareLoopSize = 12;

constexpr unsigned kShallowDepth = 4;
constexpr unsigned kUsualDepth = 8;
constexpr unsigned kGreatestDepth = 64;
// About what it takes to keep a large GPU's memory busy.
constexpr std::uint64_t kLoadsInFlight = 1 << 20;

struct LoopBody {
  std::uint64_t size = 1;
  bool indexesPrivateArray = false;
  bool loadsGlobalMemory = false;
  bool storesGlobalMemory = false;
  bool isConvergent = false;
};

bool indexesPrivateArray(const Instruction& instruction, const Loop& loop) {
  constexpr std::uint64_t kRegisterFileBytes = 1024;
  if (!isa<GetElementPtrInst>(instruction) || loop.hasLoopInvariantOperands(&instruction)) {
    return false;
  }
  const auto* array = dyn_cast<AllocaInst>(getUnderlyingObject(&instruction));
  const auto bytes = array ? array->getAllocationSize(array->getDataLayout()) : std::nullopt;
  return bytes && *bytes <= kRegisterFileBytes;
}

LoopBody measureBody(const Loop& loop) {
  LoopBody body;
  for (const BasicBlock* block : loop.blocks()) {
    for (const Instruction& instruction : *block) {
      if (isNanMark(&instruction)) continue;
      if (!isa<PHINode, BranchInst, ZExtInst, SExtInst, TruncInst, BitCastInst, ExtractElementInst,
               InsertElementInst, ShuffleVectorInst>(instruction)) {
        const auto* vector = dyn_cast<FixedVectorType>(instruction.getType());
        body.size += vector != nullptr ? vector->getNumElements() : 1;
      }
      body.indexesPrivateArray |= indexesPrivateArray(instruction, loop);
      const auto* load = dyn_cast<LoadInst>(&instruction);
      body.loadsGlobalMemory |= load != nullptr && load->getPointerAddressSpace() == kGlobalSpace;
      const auto* store = dyn_cast<StoreInst>(&instruction);
      body.storesGlobalMemory |=
          store != nullptr && store->getPointerAddressSpace() == kGlobalSpace;
      const auto* call = dyn_cast<CallInst>(&instruction);
      body.isConvergent |= call != nullptr && call->isConvergent();
    }
  }
  return body;
}

// What `#pragma unroll` says: 0 for nothing, 1 for never, and the largest number for fully.
unsigned requestedCount(const Loop& loop) {
  if (getBooleanLoopAttribute(&loop, "llvm.loop.unroll.disable")) return 1;
  if (getBooleanLoopAttribute(&loop, "llvm.loop.unroll.full") ||
      getBooleanLoopAttribute(&loop, "llvm.loop.unroll.enable")) {
    return std::numeric_limits<unsigned>::max();
  }
  return getIntLoopAttribute(&loop, "llvm.loop.unroll.count", 0);
}

// In `for (i = id; i < n; i += size)` every work-item may take the same number of turns, though
// from another start. The loop then gets a counter of its own, which shows that.
bool exposeTripCount(Loop& loop, ScalarEvolution& evolution) {
  BasicBlock* latch = loop.getLoopLatch();
  if (!loop.isLoopSimplifyForm() || loop.getExitingBlock() != latch) return false;
  auto* branch = dyn_cast<BranchInst>(latch->getTerminator());
  const SCEV* repeats = evolution.getBackedgeTakenCount(&loop);
  if (branch == nullptr || isa<SCEVConstant, SCEVCouldNotCompute>(repeats)) return false;
  const ConstantRange range =
      evolution.getUnsignedRange(repeats).intersectWith(evolution.getSignedRange(repeats));
  if (!range.isSingleElement() || !range.getLower().isIntN(31)) return false;

  evolution.forgetTopmostLoop(&loop);
  Builder builder(loop.getHeader(), loop.getHeader()->begin());
  PHINode* turn = builder.CreatePHI(builder.getInt32Ty(), 2);
  builder.SetInsertPoint(branch);
  Value* next = builder.CreateNUWAdd(turn, builder.getInt32(1));
  turn->addIncoming(builder.getInt32(0), loop.getLoopPreheader());
  turn->addIncoming(next, latch);
  const bool goesOnIfTrue = loop.contains(branch->getSuccessor(0));
  branch->setCondition(builder.CreateICmp(goesOnIfTrue ? ICmpInst::ICMP_NE : ICmpInst::ICMP_EQ,
                                          next,
                                          builder.getInt32(range.getLower().getZExtValue() + 1)));
  return true;
}

class Unroller {
 public:
  Unroller(Function& function, FunctionAnalysisManager& analyses)
      : loops(analyses.getResult<LoopAnalysis>(function)),
        evolution(analyses.getResult<ScalarEvolutionAnalysis>(function)),
        dominators_(analyses.getResult<DominatorTreeAnalysis>(function)),
        assumptions_(analyses.getResult<AssumptionAnalysis>(function)),
        costs_(analyses.getResult<TargetIRAnalysis>(function)),
        remarks_(&function, nullptr) {
    for (Loop* loop : to_vector(loops)) {
      simplifyLoop(loop, &dominators_, &loops, &evolution, &assumptions_, nullptr, false);
    }
    for (Loop* loop : loops) formLCSSARecursively(*loop, dominators_, &loops, &evolution);
  }

  bool unroll(Loop& loop, unsigned count, bool withRemainder, Loop** remainder = nullptr) {
    const UnrollLoopOptions options{
        .Count = count,
        .Force = false,
        .Runtime = withRemainder,
        .AllowExpensiveTripCount = true,
        .UnrollRemainder = withRemainder && evolution.getSmallConstantTripCount(&loop) != 0,
        .ForgetAllSCEV = false,
        .SCEVExpansionBudget = 16};
    return UnrollLoop(&loop, options, &loops, &evolution, &dominators_, &assumptions_, &costs_,
                      &remarks_, true, remainder) != LoopUnrollResult::Unmodified;
  }

  LoopInfo& loops;
  ScalarEvolution& evolution;

 private:
  DominatorTree& dominators_;
  AssumptionCache& assumptions_;
  TargetTransformInfo& costs_;
  OptimizationRemarkEmitter remarks_;
};

// The loop's trip count if it should be unrolled fully, or 0.
unsigned fullCount(const Loop& loop, ScalarEvolution& evolution, std::uint64_t items) {
  const LoopBody body = measureBody(loop);
  const unsigned requested = requestedCount(loop);
  unsigned trips = evolution.getSmallConstantTripCount(&loop);
  if (trips == 0) {
    trips = evolution.getSmallConstantMaxTripCount(&loop);
    if (trips > (requested != 0 || body.indexesPrivateArray ? 64U : 4U)) return 0;
  }
  std::uint64_t limit = loop.isInnermost() ? kShortLoopSize / divideCeil(items, 8) : 0;
  if (body.indexesPrivateArray) limit = kPrivateArrayLoopSize;
  if (requested != 0) limit = requested >= trips ? kRequestedLoopSize : 0;
  return body.size * trips <= limit ? trips : 0;
}

unsigned partialCount(const Loop& loop, const LoopBody& body, unsigned trips,
                      const Specialization& specialization) {
  const unsigned requested = requestedCount(loop);
  if (requested != 0 && requested != std::numeric_limits<unsigned>::max()) {
    return std::min<std::uint64_t>(requested, kRequestedLoopSize / body.size);
  }
  if (!loop.isInnermost() || body.isConvergent) return 1;
  // An unknown trip count may be small, and then the remainder does all the work.
  std::uint64_t depth = trips != 0 ? kUsualDepth : kShallowDepth;
  if (trips == 0 && body.loadsGlobalMemory && !body.storesGlobalMemory &&
      body.size <= kBareLoopSize) {
    depth = 2 * kUsualDepth;  // It does nothing but wait for its loads.
  }
  std::uint64_t limit = kPartialLoopSize;
  if (body.loadsGlobalMemory && specialization.unrollDepth != 0) {
    depth = specialization.unrollDepth;
    limit = kDeepLoopSize;
  } else if (body.loadsGlobalMemory && specialization.globalSize) {
    const std::uint64_t threads =
        divideCeil(volume(*specialization.globalSize), volume(specialization.itemsPerThread));
    const std::uint64_t wanted = kLoadsInFlight / std::max<std::uint64_t>(threads, 1) /
                                 divideCeil(volume(specialization.itemsPerThread), 4);
    depth =
        std::max(depth, std::min<std::uint64_t>(wanted, trips != 0 ? kGreatestDepth : kUsualDepth));
    limit = wanted > kUsualDepth ? kDeepLoopSize : 4 * kPartialLoopSize;
  }
  if (trips != 0) depth = std::min<std::uint64_t>(depth, trips);
  return bit_floor(std::min(depth, limit / body.size));
}

}  // namespace

bool unrollShortLoops(Function& function, FunctionAnalysisManager& analyses,
                      const Specialization& specialization) {
  if (analyses.getResult<LoopAnalysis>(function).empty()) return false;
  Unroller unroller(function, analyses);
  // A loop around an unrolled one waits for the next round, when its true size is known.
  SmallPtrSet<const Loop*, 8> grown;
  bool changed = false;
  for (Loop* loop : to_vector(reverse(unroller.loops.getLoopsInPreorder()))) {
    Loop* parent = loop->getParentLoop();
    changed |= exposeTripCount(*loop, unroller.evolution);
    if (!grown.contains(loop)) {
      const unsigned count =
          fullCount(*loop, unroller.evolution, volume(specialization.itemsPerThread));
      if (count == 0 || !unroller.unroll(*loop, count, false)) continue;
      changed = true;
    }
    grown.insert(parent);
  }
  return changed;
}

void unrollLongLoops(Function& function, FunctionAnalysisManager& analyses,
                     const Specialization& specialization) {
  if (analyses.getResult<LoopAnalysis>(function).empty()) return;
  Unroller unroller(function, analyses);
  for (Loop* loop : to_vector(reverse(unroller.loops.getLoopsInPreorder()))) {
    const LoopBody body = measureBody(*loop);
    const unsigned trips = unroller.evolution.getSmallConstantTripCount(loop);
    const unsigned count = partialCount(*loop, body, trips, specialization);
    if (count < 2) continue;
    const bool divides = unroller.evolution.getSmallConstantTripMultiple(loop) % count == 0;
    // A remainder would put the threads of one barrier in different loops.
    if (!divides && body.isConvergent) continue;
    Loop* remainder = nullptr;
    unroller.unroll(*loop, count, !divides, &remainder);
    if (trips == 0 && count > kUsualDepth && remainder != nullptr) {
      // The assembler would unroll it again, with remainders of its own.
      keepRolled(*loop->getLoopLatch()->getTerminator());
      unroller.unroll(*remainder, kShallowDepth, true);
    }
  }
}

}  // namespace cuttle::codegen

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>

#include "codegen/item_strides.h"
#include "codegen/launch.h"
#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

constexpr std::int64_t kWidestNeighbourBytes = 32;

bool decidesWork(const Use& use) {
  const auto* user = cast<Instruction>(use.getUser());
  if (user->isIntDivRem() || deferredDivision(*user) || user->isShift()) {
    return use.getOperandNo() == 1;
  }
  if (const auto* call = dyn_cast<CallInst>(user)) {
    return call->getCalledFunction() != nullptr && !call->getCalledFunction()->isDeclaration();
  }
  return isa<GetElementPtrInst, BranchInst, SwitchInst>(user);
}

bool valueMatters(const Argument& argument) {
  SmallSetVector<const Value*, 16> derived;
  if (argument.getType()->isIntOrIntVectorTy()) {
    derived.insert(&argument);
  } else if (argument.getType()->isPointerTy()) {  // A struct.
    for (const Instruction& instruction : instructions(*argument.getParent())) {
      const auto* load = dyn_cast<LoadInst>(&instruction);
      if (load != nullptr && load->getType()->isIntOrIntVectorTy() &&
          load->getPointerOperand()->stripInBoundsConstantOffsets() == &argument) {
        derived.insert(load);
      }
    }
  }
  for (std::size_t next = 0; next < derived.size(); ++next) {
    for (const Use& use : derived[next]->uses()) {
      if (decidesWork(use)) return true;
      if (use.getUser()->getType()->isIntOrIntVectorTy()) derived.insert(use.getUser());
    }
  }
  return false;
}

void measureDimension(Function& kernel, ArrayRef<WeightedAccess> accesses, unsigned dimension,
                      KernelTraits& traits) {
  auto ids = findQueries(*kernel.getParent(), Query::GlobalId, dimension);
  ids.append(findQueries(*kernel.getParent(), Query::LocalId, dimension));
  if (ids.empty()) return;
  const ItemStrides strides(kernel, ids);
  std::uint64_t total = 0;
  std::uint64_t contiguous = 0;
  std::uint64_t shared = 0;
  for (const WeightedAccess& access : accesses) {
    const std::int64_t stride = std::abs(strides.of(access.pointer));
    total += access.weight;
    if (stride == 0) {
      if (isa<LoadInst>(access.instruction)) shared += access.weight;
    } else if (stride <= std::max<std::int64_t>(access.bytes, kWidestNeighbourBytes)) {
      contiguous += access.weight;
      if (traits.elementBytes == 0 || access.bytes < traits.elementBytes) {
        traits.elementBytes = access.bytes;
      }
    }
  }
  traits.contiguousPercent[dimension] = divideCeil(100 * contiguous, total);
  traits.sharedPercent[dimension] = divideCeil(100 * shared, total);
}

// Judges the code as it will be once its short loops are gone.
void measureUnrolled(Function& kernel, FunctionAnalysisManager& analyses, KernelTraits& traits) {
  constexpr unsigned kShortTrips = 17;
  constexpr std::uint64_t kMostCopies = 1024;
  const LoopInfo& loops = analyses.getResult<LoopAnalysis>(kernel);
  ScalarEvolution& evolution = analyses.getResult<ScalarEvolutionAnalysis>(kernel);
  const auto loadsGlobalMemory = [](const Instruction& instruction) {
    const auto* load = dyn_cast<LoadInst>(&instruction);
    return load != nullptr && load->getPointerAddressSpace() == kGlobalSpace;
  };
  traits.instructions = kernel.getParent()->getInstructionCount();
  for (const BasicBlock& block : kernel) {
    std::uint64_t copies = 1;
    for (Loop* loop = loops.getLoopFor(&block); loop != nullptr; loop = loop->getParentLoop()) {
      const unsigned trips = evolution.getSmallConstantTripCount(loop);
      if (trips != 0 && trips <= kShortTrips) {
        copies = std::min(copies * std::max(trips - 1, 1U), kMostCopies);
      } else {
        traits.hasLoadLoops |= any_of(block, loadsGlobalMemory);
      }
    }
    traits.instructions += (copies - 1) * (block.size() - 1);
  }
}

}  // namespace

void findTraits(Function& kernel, FunctionAnalysisManager& analyses, const KernelInfo& info,
                KernelCode& code) {
  for (auto [argument, description, use] : zip_equal(kernel.args(), info.arguments, code.uses)) {
    use.valueMatters = description.kind == ArgumentKind::Image ||
                       description.kind == ArgumentKind::Sampler ||
                       (description.kind == ArgumentKind::Value && valueMatters(argument));
  }
  KernelTraits& traits = code.traits;
  traits.usesGroups =
      hasQuery(*kernel.getParent(), {Query::LocalId, Query::LocalSize, Query::GroupId,
                                     Query::GroupCount, Query::EnqueuedLocalSize});
  measureUnrolled(kernel, analyses, traits);
  const auto accesses = findAccesses(kernel, kGlobalSpace);
  if (accesses.empty()) return;
  for (const unsigned dimension : seq(kDimensions)) {
    measureDimension(kernel, accesses, dimension, traits);
  }
}

}  // namespace cuttle::codegen

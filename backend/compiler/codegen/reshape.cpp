// A reshaped kernel holds its body twice: interleaved for all of a thread's work-items, and in a
// loop that runs them one by one, for the few threads at a border or at the end of the range.
// Work-items that meet at barriers cannot run one by one, so they have only the first.

#include <cuttle/error.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include "codegen/interleave.h"
#include "codegen/launch.h"
#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

std::string itemIndexName(unsigned dimension) { return "cuttle.item." + std::to_string(dimension); }

// Rewrites the kernel as that of one work-item, given its index in the thread in each dimension.
void introduceItemIndices(Function& kernel, const KernelInfo& info,
                          const Specialization& specialization, ItemLayout layout) {
  BasicBlock* exit = mergeExits(kernel);
  BasicBlock* body = splitEntry(kernel);
  Instruction* jump = kernel.getEntryBlock().getTerminator();
  Builder builder(jump);
  Launch launch(builder, info, specialization);
  const bool isInGroup = specialization.groupsPerBlock != 0;
  Value* isInside = nullptr;
  for (const unsigned dimension : seq(kDimensions)) {
    const std::uint32_t items = specialization.itemsPerThread[dimension];
    if (items == 1) continue;
    const bool isStrided = dimension == 0 && layout == ItemLayout::Strided;
    const std::uint32_t step = isStrided ? (*specialization.block)[0] : 1;
    const std::uint32_t adjacent = isStrided ? 1 : items;
    const auto& size = specialization.globalSize;
    const bool hasTail = !isInGroup && (!size || (*size)[dimension] % (items * step) != 0);
    const bool staysPositive =
        isInGroup || (!specialization.wideIds && size && (*size)[dimension] < (1U << 30));

    const auto oldIds = findThreadIds(*kernel.getParent(), dimension);
    Value* thread =
        isInGroup ? launch.threadInBlock(dimension) : launch.threadId(dimension, adjacent);
    Value* first =
        builder.CreateMul(thread, launch.constant(adjacent), "", true, !specialization.wideIds);
    Value* index =
        atMost(placeholder(builder, itemIndexName(dimension), launch.idType()), items - 1);
    Value* position = builder.CreateAdd(first, builder.CreateMul(index, launch.constant(step)), "",
                                        true, staysPositive);
    for (CallInst* id : oldIds) replaceInstruction(id, position);
    if (!hasTail) continue;
    Value* fits = builder.CreateICmpULT(position, launch.globalSize(dimension));
    isInside = isInside != nullptr ? builder.CreateAnd(isInside, fits) : fits;
  }
  if (isInside != nullptr) ReplaceInstWithInst(jump, BranchInst::Create(body, exit, isInside));
}

// Without `restart`, no branch is taken for a guard.
bool interleaveItems(Function& kernel, const Shape& items, BasicBlock* restart) {
  DenseMap<const Value*, DimensionMask> sources;
  ItemCopies copies;
  for (const unsigned dimension : seq(kDimensions)) {
    for (CallInst* index : callsTo(*kernel.getParent(), itemIndexName(dimension))) {
      if (index->getFunction() != &kernel) continue;
      sources[index] = 1U << dimension;
      for (const unsigned item : seq(items[0] * items[1] * items[2])) {
        copies[index].push_back(
            ConstantInt::get(index->getType(), itemPosition(item, items)[dimension]));
      }
    }
  }
  const std::optional<Divergence> divergence =
      analyzeDivergence(kernel, sources, restart != nullptr);
  if (restart != nullptr) restart->insertInto(&kernel);
  if (divergence) interleave(kernel, *divergence, items, std::move(copies), restart);
  return divergence.has_value();
}

void runItemsOneByOne(BasicBlock& start, Function& oneItem, const Shape& items) {
  Function& kernel = *start.getParent();
  Builder builder(&start);
  Instruction* end = builder.CreateRetVoid();
  const auto [body, counter] = SplitBlockAndInsertSimpleForLoop(
      builder.getInt32(items[0] * items[1] * items[2]), end->getIterator());
  keepRolled(*body->getParent()->getTerminator());

  builder.SetInsertPoint(body);
  const SmallVector<Value*> arguments(make_pointer_range(kernel.args()));
  InlineFunctionInfo unused;
  InlineFunction(*builder.CreateCall(&oneItem, arguments), unused);
  oneItem.eraseFromParent();
  std::uint32_t faster = 1;
  for (const unsigned dimension : seq(kDimensions)) {
    for (CallInst* index : callsTo(*kernel.getParent(), itemIndexName(dimension))) {
      builder.SetInsertPoint(index);
      Value* value = builder.CreateURem(builder.CreateUDiv(counter, builder.getInt32(faster)),
                                        builder.getInt32(items[dimension]));
      replaceInstruction(index, builder.CreateZExt(value, index->getType()));
    }
    faster *= items[dimension];
  }
}

}  // namespace

void reshape(Function& kernel, const KernelInfo& info, const Specialization& specialization,
             ItemLayout layout) {
  introduceItemIndices(kernel, info, specialization, layout);
  if (specialization.groupsPerBlock != 0) {
    if (interleaveItems(kernel, specialization.itemsPerThread, nullptr)) return;
    throw Error(CL_BUILD_PROGRAM_FAILURE, "The work-items of kernel {} cannot run in step.",
                info.name);
  }
  ValueToValueMapTy map;
  Function* oneItem = CloneFunction(&kernel, map);
  auto* restart = BasicBlock::Create(kernel.getContext(), "restart");
  if (!interleaveItems(kernel, specialization.itemsPerThread, restart)) {
    auto* entry = BasicBlock::Create(kernel.getContext(), "", &kernel, &kernel.getEntryBlock());
    BranchInst::Create(restart, entry);
    Instruction* placeholderEnd = new UnreachableInst(kernel.getContext(), restart);
    EliminateUnreachableBlocks(kernel);
    placeholderEnd->eraseFromParent();
  }
  runItemsOneByOne(*restart, *oneItem, specialization.itemsPerThread);
  EliminateUnreachableBlocks(kernel);
}

}  // namespace cuttle::codegen

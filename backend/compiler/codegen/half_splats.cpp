// Some GPUs have a second pipeline for pairs of halves, which cannot read one half twice. The
// assembler folds a splat into such reads wherever it sees one, and so halves the rate of its uses.

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IntrinsicInst.h>

#include "codegen/float_bits.h"
#include "codegen/passes.h"

namespace cuttle::codegen {
namespace {

constexpr std::array<std::uint32_t, 3> kWithSecondHalfPipeline{80, 87, 90};
constexpr unsigned kUsesWorthAnInstruction = 4;

bool isHalfArithmetic(const User& user) {
  if (const auto* call = dyn_cast<IntrinsicInst>(&user)) {
    return call->getIntrinsicID() == Intrinsic::fma;
  }
  return is_contained({Instruction::FAdd, Instruction::FSub, Instruction::FMul},
                      cast<Instruction>(user).getOpcode());
}

bool isWorthPacking(const ShuffleVectorInst& splat, const LoopInfo& loops) {
  std::size_t pairs = 0;
  for (const User* user : splat.users()) {
    if (!isHalfArithmetic(*user)) continue;
    const Loop* loop = loops.getLoopFor(cast<Instruction>(user)->getParent());
    if (loop != nullptr && !loop->contains(&splat)) return true;
    pairs += splat.getShuffleMask().size() / 2;
  }
  return pairs >= kUsesWorthAnInstruction;
}

// Takes the half from the pair that it lies in, since unpacking it would cost an instruction more.
Value* packedSplat(ShuffleVectorInst& splat, unsigned lane) {
  Builder builder(&splat);
  Value* source = splat.getOperand(0);
  Value* word = nullptr;
  if (Value* half = findScalarElement(source, lane)) {
    word =
        builder.CreateZExt(builder.CreateBitCast(half, builder.getInt16Ty()), builder.getInt32Ty());
    lane = 0;
  } else {
    const int first = static_cast<int>(lane / 2 * 2);
    const int second = std::min<int>(first + 1, laneCount(source) - 1);
    word = builder.CreateBitCast(builder.CreateShuffleVector(source, {first, second}),
                                 builder.getInt32Ty());
  }
  Value* packed = pureAssembly(
      builder, lane % 2 == 0 ? "prmt.b32 $0, $1, $1, 0x1010;" : "prmt.b32 $0, $1, $1, 0x3232;",
      "=r,r", word);
  Value* pair = builder.CreateBitCast(packed, FixedVectorType::get(builder.getHalfTy(), 2));
  SmallVector<int> lanes;
  for (const int index : seq<int>(splat.getShuffleMask().size())) lanes.push_back(index % 2);
  return builder.CreateShuffleVector(pair, lanes);
}

}  // namespace

void packHalfSplats(Function& function, std::uint32_t architecture) {
  if (!is_contained(kWithSecondHalfPipeline, architecture)) return;
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  for (ShuffleVectorInst* splat : collect<ShuffleVectorInst>(function)) {
    const int lane = getSplatIndex(splat->getShuffleMask());
    if (splat->getType()->getElementType()->isHalfTy() && lane >= 0 &&
        std::cmp_less(lane, laneCount(splat->getOperand(0))) && isWorthPacking(*splat, loops)) {
      replaceInstruction(splat, packedSplat(*splat, lane));
    }
  }
}

}  // namespace cuttle::codegen

#include "codegen/builtins/atomic_update.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>

namespace cuttle::builtins {
namespace {

class AtomicUpdater {
  using Rmw = llvm::AtomicRMWInst;
  using Branch = llvm::function_ref<llvm::Value*()>;
  static constexpr auto kRelaxed = llvm::AtomicOrdering::Monotonic;
  static constexpr unsigned kAllLanes = ~0U;

 public:
  AtomicUpdater(Overload& overload, llvm::AtomicOrdering order, llvm::SyncScope::ID scope)
      : overload_(overload),
        order_(order),
        scope_(scope),
        object_(overload.argument(0)),
        bits_(overload.parameter(0).bits),
        bitsType_(overload.getIntNTy(bits_)),
        alignment_(bits_ / 8) {}

  llvm::Value* write(Rmw::BinOp update, llvm::Value* operand) {
    switch (update) {
      case Rmw::Sub: return instruction(Rmw::Add, overload_.CreateNeg(operand));
      case Rmw::FSub: return add(overload_.CreateFNeg(operand));
      case Rmw::FAdd: return add(operand);
      case Rmw::FMin:
      case Rmw::FMax: return bits_ == 16 ? retry(update, operand) : extreme(update, operand);
      case Rmw::Xchg: return bits_ == 16 ? exchangeHalf(operand) : instruction(update, operand);
      default: return instruction(update, operand);
    }
  }

 private:
  llvm::Value* bitsOf(llvm::Value* value) { return overload_.CreateBitCast(value, bitsType_); }

  llvm::Value* either(llvm::Value* condition, Branch ifTrue, Branch ifFalse) {
    const std::array blocks{overload_.newBlock(), overload_.newBlock()};
    llvm::BasicBlock* after = overload_.newBlock();
    overload_.CreateCondBr(condition, blocks[0], blocks[1]);
    llvm::PHINode* result = nullptr;
    for (llvm::BasicBlock* block : blocks) {
      overload_.SetInsertPoint(block);
      llvm::Value* value = block == blocks[0] ? ifTrue() : ifFalse();
      if (result == nullptr) result = llvm::PHINode::Create(value->getType(), 2, "", after);
      result->addIncoming(value, overload_.GetInsertBlock());
      overload_.CreateBr(after);
    }
    overload_.SetInsertPoint(after);
    return result;
  }

  // In global memory the instruction takes denormal floats for zero. That changes no sum with an
  // operand of this size or more: a denormal is lost in its rounding, and cannot be the result.
  llvm::Value* add(llvm::Value* operand) {
    const auto native = [&] { return instruction(Rmw::FAdd, operand); };
    if (bits_ != 32 || overload_.options.flushDenormals ||
        object_->getType()->getPointerAddressSpace() == kLocalSpace) {
      return native();
    }
    llvm::Value* isTiny =
        overload_.CreateFCmpOLT(overload_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, operand),
                                llvm::ConstantFP::get(operand->getType(), 0x1p-100));
    return either(isTiny, [&] { return retry(Rmw::FAdd, operand); }, native);
  }

  // The bits of floating-point numbers are ordered as signed integers against a positive operand,
  // and in reverse as unsigned ones against a negative one. A NaN must lose, and may not.
  llvm::Value* extreme(Rmw::BinOp update, llvm::Value* operand) {
    const auto slowly = [&] { return retry(update, operand); };
    const auto asIntegers = [&](Rmw::BinOp integerUpdate) {
      llvm::Value* old = instruction(integerUpdate, operand);
      llvm::Value* stored = overload_.CreateBitCast(
          llvm::buildAtomicRMWValue(integerUpdate, overload_, bitsOf(old), bitsOf(operand)),
          operand->getType());
      return either(overload_.CreateFCmpUNO(stored, stored), slowly, [&] { return old; });
    };
    const bool isMin = update == Rmw::FMin;
    return either(overload_.CreateFCmpUNO(operand, operand), slowly, [&] {
      return either(
          overload_.CreateIsNeg(bitsOf(operand)),
          [&] { return asIntegers(isMin ? Rmw::UMax : Rmw::UMin); },
          [&] { return asIntegers(isMin ? Rmw::Min : Rmw::Max); });
    });
  }

  // Of the lanes that swap one object together, only one succeeds in each round, so a whole warp
  // joins forces. Part of one does not: barriers for parts of a warp have hung an sm_90 here.
  llvm::Value* exchangeHalf(llvm::Value* operand) {
    llvm::Value* width = overload_.call("_Z18get_sub_group_sizev", overload_.getInt32Ty(), {});
    return either(
        isWholeWarpsObject(width), [&] { return exchangeInTurn(operand, width); },
        [&] { return retry(Rmw::Xchg, operand); });
  }

  llvm::Value* isWholeWarpsObject(llvm::Value* width) {
    llvm::Value* present = overload_.CreateUnaryIntrinsic(
        llvm::Intrinsic::ctpop, overload_.CreateIntrinsic(llvm::Intrinsic::nvvm_activemask, {}));
    const auto isOneAddress = [&] {
      llvm::Value* match =
          overload_.CreateIntrinsic(llvm::Intrinsic::nvvm_match_all_sync_i64p,
                                    {overload_.getInt32(kAllLanes),
                                     overload_.CreatePtrToInt(object_, overload_.getInt64Ty())});
      return overload_.CreateExtractValue(match, 1);
    };
    return either(overload_.CreateICmpEQ(present, width), isOneAddress,
                  [&] { return overload_.getFalse(); });
  }

  // Each lane gets the operand of the lane before it, and the first stores that of the last.
  llvm::Value* exchangeInTurn(llvm::Value* operand, llvm::Value* width) {
    llvm::Value* allLanes = overload_.getInt32(kAllLanes);
    llvm::Value* lane = overload_.CreateIntrinsic(llvm::Intrinsic::nvvm_read_ptx_sreg_laneid, {});
    llvm::Value* isFirst = overload_.CreateIsNull(lane);
    llvm::Value* source =
        overload_.CreateSub(overload_.CreateSelect(isFirst, width, lane), overload_.getInt32(1));
    llvm::Value* word = overload_.CreateIntrinsic(
        llvm::Intrinsic::nvvm_shfl_sync_idx_i32,
        {allLanes, overload_.CreateZExt(bitsOf(operand), overload_.getInt32Ty()), source,
         overload_.getInt32(31)});
    llvm::Value* passed =
        overload_.CreateBitCast(overload_.CreateTrunc(word, bitsType_), operand->getType());
    // Its own fences, inside the barriers, release and acquire for the other lanes too.
    const auto swapForAll = [&] {
      return withFences(overload_, order_, scope_, [&] { return retry(Rmw::Xchg, passed); });
    };
    overload_.CreateIntrinsic(llvm::Intrinsic::nvvm_bar_warp_sync, {allLanes});
    llvm::Value* old = either(isFirst, swapForAll, [&] { return passed; });
    overload_.CreateIntrinsic(llvm::Intrinsic::nvvm_bar_warp_sync, {allLanes});
    return old;
  }

  // A loop of compare-and-swap. Where the update changes nothing, only a release must write.
  llvm::Value* retry(Rmw::BinOp update, llvm::Value* operand) {
    llvm::LoadInst* first = overload_.CreateAlignedLoad(bitsType_, object_, alignment_);
    first->setAtomic(kRelaxed, scope_);
    llvm::BasicBlock* loop = overload_.newBlock();
    llvm::BasicBlock* swap = overload_.newBlock();
    llvm::BasicBlock* after = overload_.newBlock();
    overload_.CreateBr(loop);

    overload_.SetInsertPoint(loop);
    llvm::PHINode* seen = overload_.CreatePHI(bitsType_, 2);
    llvm::Value* old = overload_.CreateBitCast(seen, operand->getType());
    llvm::Value* wanted = bitsOf(llvm::buildAtomicRMWValue(update, overload_, old, operand));
    llvm::Value* isNeedless = llvm::isReleaseOrStronger(order_)
                                  ? overload_.getFalse()
                                  : overload_.CreateICmpEQ(wanted, seen);
    overload_.CreateCondBr(isNeedless, after, swap);

    overload_.SetInsertPoint(swap);
    llvm::Value* outcome = overload_.CreateAtomicCmpXchg(object_, seen, wanted, alignment_,
                                                         kRelaxed, kRelaxed, scope_);
    seen->addIncoming(first, first->getParent());
    seen->addIncoming(overload_.CreateExtractValue(outcome, 0), swap);
    overload_.CreateCondBr(overload_.CreateExtractValue(outcome, 1), after, loop);
    overload_.SetInsertPoint(after);
    return old;
  }

  llvm::Value* instruction(Rmw::BinOp update, llvm::Value* operand) {
    // LLVM's back end gives every atomicrmw the device's scope.
    llvm::Value* old = scope_ == llvm::SyncScope::System && hasMemoryModel(overload_.options)
                           ? systemInstruction(update, bitsOf(operand))
                           : overload_.CreateAtomicRMW(
                                 update, object_, update == Rmw::FAdd ? operand : bitsOf(operand),
                                 alignment_, kRelaxed, scope_);
    return overload_.CreateBitCast(old, operand->getType());
  }

  llvm::Value* systemInstruction(Rmw::BinOp update, llvm::Value* operand) {
    const llvm::StringRef operation =
        llvm::StringSwitch<llvm::StringRef>(Rmw::getOperationName(update))
            .Case("xchg", "exch.b")
            .Case("add", "add.u")
            .Case("fadd", bits_ == 16 ? "add.noftz.f" : "add.f")
            .Case("and", "and.b")
            .Case("or", "or.b")
            .Case("xor", "xor.b")
            .Case("min", "min.s")
            .Case("max", "max.s")
            .Case("umin", "min.u")
            .Case("umax", "max.u");
    const std::string registers = bits_ == 16 ? "h" : (bits_ == 32 ? "r" : "l");
    return overload_.assembly(
        "atom.relaxed.sys." + operation + llvm::Twine(bits_) + " $0, [$1], $2;",
        "=" + registers + ",l," + registers + ",~{memory}", bitsType_,
        {overload_.toGeneric(object_), operand});
  }

  Overload& overload_;
  llvm::AtomicOrdering order_;
  llvm::SyncScope::ID scope_;
  llvm::Value* object_;
  unsigned bits_;
  llvm::Type* bitsType_;
  llvm::Align alignment_;
};

}  // namespace

llvm::Value* withFences(Overload& overload, llvm::AtomicOrdering order, llvm::SyncScope::ID scope,
                        llvm::function_ref<llvm::Value*()> access) {
  if (llvm::isReleaseOrStronger(order)) overload.CreateFence(order, scope);
  llvm::Value* result = access();
  if (llvm::isAcquireOrStronger(order)) overload.CreateFence(llvm::AtomicOrdering::Acquire, scope);
  return result;
}

llvm::Value* updateAtomically(Overload& overload, llvm::AtomicRMWInst::BinOp update,
                              llvm::Value* operand, llvm::AtomicOrdering order,
                              llvm::SyncScope::ID scope) {
  return AtomicUpdater(overload, order, scope).write(update, operand);
}

}  // namespace cuttle::builtins

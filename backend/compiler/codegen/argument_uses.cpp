#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>

#include "codegen/builtin_library.h"
#include "codegen/passes.h"
#include "codegen/pointer_origins.h"

namespace cuttle::codegen {
namespace {

class UseFinder {
 public:
  UseFinder(const Function& kernel, KernelCode& code) : kernel_(&kernel), code_(&code) {}

  void visit(const Instruction& instruction) {
    if (const auto* load = dyn_cast<LoadInst>(&instruction)) {
      access(load->getPointerOperand(), ModRefInfo::Ref);
    } else if (const auto* store = dyn_cast<StoreInst>(&instruction)) {
      access(store->getPointerOperand(), ModRefInfo::Mod);
    } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
      access(instruction.getOperand(0), ModRefInfo::ModRef);
    } else if (isa<PtrToIntInst>(instruction)) {
      // Its distance from another buffer leads from that one to this.
      for (const Argument* argument : findOrigins(instruction.getOperand(0), *kernel_).arguments) {
        exposed_.insert(argument);
      }
    } else if (const auto* call = dyn_cast<CallInst>(&instruction)) {
      visitCall(*call);
    }
  }

  // Whether memory may be read or written through pointers that cannot be traced.
  [[nodiscard]] ModRefInfo untraced() const {
    return exposed_.size() > 1 ? ModRefInfo::ModRef : untraced_;
  }

 private:
  void visitCall(const CallInst& call) {
    if (const auto* copy = dyn_cast<MemIntrinsic>(&call)) {
      access(copy->getRawDest(), ModRefInfo::Mod);
      if (const auto* transfer = dyn_cast<MemTransferInst>(copy)) {
        access(transfer->getRawSource(), ModRefInfo::Ref);
      }
      return;
    }
    const Function* callee = call.getCalledFunction();
    const bool isVisited = callee != nullptr && !callee->isDeclaration();
    if (call.isInlineAsm() && !call.hasFnAttr(kLibraryAssembly)) {
      // PTX names memory only in brackets.
      if (assemblyText(call).contains('[')) untraced_ = ModRefInfo::ModRef;
      return;
    }
    if (!call.isInlineAsm() && call.doesNotAccessMemory()) return;
    for (const Use& operand : call.args()) {
      if (!operand->getType()->isPointerTy()) continue;
      if (!isVisited) {
        access(operand, call.onlyReadsMemory() ? ModRefInfo::Ref : ModRefInfo::ModRef);
      } else if (call.isByValArgument(operand.getOperandNo())) {
        access(operand, ModRefInfo::Ref);
      }
    }
  }

  void access(const Value* pointer, ModRefInfo effect) {
    if (pointer->getType()->getPointerAddressSpace() == kSharedSpace) return;
    const Origins origins = findOrigins(pointer, *kernel_);
    if (origins.isUnknown) untraced_ |= effect;
    for (const Argument* argument : origins.arguments) {
      ArgumentUse& use = code_->uses[argument->getArgNo()];
      use.reads |= isRefSet(effect);
      use.writes |= isModSet(effect);
    }
  }

  const Function* kernel_;
  KernelCode* code_;
  ModRefInfo untraced_ = ModRefInfo::NoModRef;
  SmallPtrSet<const Argument*, 4> exposed_;
};

}  // namespace

void findArgumentUses(Function& kernel, const KernelInfo& info, KernelCode& code) {
  code.uses.assign(kernel.arg_size(), {.reads = false, .writes = false});
  UseFinder finder(kernel, code);
  for (Function* function : definedFunctions(*kernel.getParent())) {
    for (const Instruction& instruction : instructions(*function)) finder.visit(instruction);
  }
  const ModRefInfo untraced = finder.untraced();
  code.hasHiddenAccesses = isModOrRefSet(untraced) || !code.printfFormats.empty();
  for (auto [argument, use] : zip_equal(info.arguments, code.uses)) {
    if (argument.kind == ArgumentKind::Image) {
      use.reads = argument.access != CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
      use.writes = argument.access != CL_KERNEL_ARG_ACCESS_READ_ONLY;
    } else if (argument.kind == ArgumentKind::Global || argument.kind == ArgumentKind::Constant) {
      use.reads |= isRefSet(untraced);
      use.writes |= isModSet(untraced) && argument.kind == ArgumentKind::Global;
    }
  }
}

}  // namespace cuttle::codegen

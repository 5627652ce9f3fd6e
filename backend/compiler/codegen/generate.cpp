#include "codegen/generate.h"

#include <cuttle/architecture.h>
#include <cuttle/error.h>
#include <llvm/IR/DebugInfo.h>

#include "codegen/builtin_library.h"
#include "codegen/image_lowering.h"
#include "codegen/launch.h"
#include "codegen/machine.h"
#include "codegen/passes.h"
#include "codegen/printf_lowering.h"
#include "frontend/portable_ir.h"

namespace cuttle::codegen {
namespace {

// Each round can make the trip counts of further loops known.
constexpr unsigned kUnrollRounds = 6;
constexpr unsigned kDivisionRounds = 2;
constexpr std::uint64_t kMostItemsPerThread = 64;

const std::string kCombine = "instcombine<no-verify-fixpoint>";
const std::string kSimplify = "early-cse<memssa>," + kCombine + ",simplifycfg";
const std::string kHoist = "loop-mssa(licm<allowspeculation>)";

KernelInfo findKernelInfo(const Module& program, const std::string& name) {
  if (name == kInitializerKernel) return {.name = name};
  const auto found = std::ranges::find(program.kernels, name, &KernelInfo::name);
  if (found == program.kernels.end()) {
    throw Error(CL_BUILD_PROGRAM_FAILURE, "The program has no kernel named {}.", name);
  }
  return *found;
}

class Generator {
 public:
  Generator(const Module& program, const std::string& name, const Target& target,
            const Specialization& specialization)
      : options_(program.options),
        info_(findKernelInfo(program, name)),
        specialization_(specialization),
        architecture_(ptxArchitecture(target)),
        checksBounds_(target.checksBounds),
        keepsLines_(target.keepsLines || target.checksBounds),
        module_(loadKernel(program.bitcode, name, context_)),
        kernel_(name == kInitializerKernel ? &buildInitializer(*module_)
                                           : module_->getFunction(name)),
        exclusive_(findExclusiveArguments(info_, specialization)),
        machine_(target) {}

  KernelCode generate() && {
    lowerPortableIr();
    settleResults();
    findFacts();
    specialize();
    if (options_.optimize) optimize();
    if (specialization_.block) reshapeKernel();
    if (options_.optimize) tuneMemoryAccesses();
    emit();
    return std::move(code_);
  }

 private:
  void run(const std::string& pipeline) { machine_.run(*module_, pipeline); }

  void eachFunction(function_ref<void(Function&)> pass) {
    for (Function* function : definedFunctions(*module_)) pass(*function);
  }

  void lowerPortableIr() {
    if (keepsLines_) {
      keepOnlyLines(*module_);
    } else {
      StripDebugInfo(*module_);
    }
    lowerProgramVariables(*module_, info_);
    isolateKernel(*kernel_, options_);
    lowerImages(*kernel_, info_, specialization_, code_);
    lowerPrintf(*module_, info_, code_);
    linkBuiltins(*module_, {.architecture = architecture_,
                            .relaxedMath = options_.relaxedMath,
                            .flushDenormals = options_.flushDenormals,
                            .exactSqrt = options_.exactDivideSqrt});
    lowerWorkItemCalls(*module_, info_);
    kernel_ = &lowerAddressSpaces(*kernel_);
    machine_.adopt(*module_);
  }

  // Nothing here depends on the specialization.
  void settleResults() {
    run("sroa");
    eachFunction(defineResults);
    eachFunction([](Function& function) { wrapIntegers(function, true); });
    copyStructArguments(*kernel_);
    code_.isRecursive = inlineCalls(*kernel_);
    run("sroa");
    if (checksBounds_) checkBounds(*kernel_, info_, code_);
    eachFunction([](Function& function) {
      expandDivisions(function, IsaPred<Constant>);
      narrowCounters(function);
      wrapIntegers(function, false);
      zeroUndefined(function);
      preserveNullPointers(function);
      hideRepeatedAddends(function);
      keepWarpOrder(function);
    });
    run("lower-expect,simplifycfg," + kSimplify +
        (options_.relaxedMath ? ",reassociate," + kCombine : ""));
    keepStructCopies(*kernel_);
    run("sroa,infer-address-spaces");
    eachFunction([&](Function& function) {
      zeroUndefined(function);
      foldNullCasts(function);
      settleMath(function, options_);
      hideApproximateOperands(function);
    });
  }

  void findFacts() {
    findArgumentUses(*kernel_, info_, code_);
    findTraits(*kernel_, machine_.analyses(), info_, code_);
    cooperation_ = code_.printfFormats.empty() ? findCooperation(*kernel_) : Cooperation::Other;
    code_.isReshapable = cooperation_ == Cooperation::None;
    code_.isCoarsenable = !code_.isReshapable && cooperation_ != Cooperation::Other;
    code_.takesAnyBlock = code_.isReshapable && info_.name != kInitializerKernel &&
                          info_.requiredLocalSize[0] == 0 && !specialization_.localSize &&
                          !specialization_.block &&
                          !hasQuery(*module_, {Query::LocalId, Query::LocalSize, Query::GroupId});
  }

  [[nodiscard]] bool allowsShape() const {
    const Shape& items = specialization_.itemsPerThread;
    if (volume(items) == 0 || volume(items) > kMostItemsPerThread) return false;
    if (specialization_.groupsPerBlock == 0) return code_.isReshapable;
    const Shape& block = *specialization_.block;
    const Shape group{block[0] * items[0], block[1] * items[1], block[2] * items[2]};
    const bool keepsWarps = block[0] % kWarpThreads == 0 || volume(items) == 1;
    if (cooperation_ == Cooperation::WithinWarpsToo && !keepsWarps) return false;
    return code_.isCoarsenable && specialization_.localSize == group;
  }

  void specialize() {
    if (specialization_.block && !allowsShape()) {
      throw Error(CL_BUILD_PROGRAM_FAILURE, "Kernel {} cannot run in that shape.", info_.name);
    }
    eachFunction(markNans);
    applyKnownArguments(*kernel_, info_, specialization_);
    expandQueries(*module_, info_, specialization_);
    eachFunction([&](Function& function) {
      expandDivisions(function, [&](Value* divisor) {
        return !options_.optimize || &function != kernel_ || !isLaunchValue(divisor, info_);
      });
    });
    addAliasScopes(*kernel_, exclusive_);
  }

  bool unrollRound() {
    bool changed = false;
    eachFunction([&](Function& function) {
      changed |= unrollShortLoops(function, machine_.analyses(), specialization_);
    });
    if (!changed) return false;
    run("sroa");
    eachFunction(zeroUndefined);
    run("infer-address-spaces," + kSimplify);
    return true;
  }

  void optimize() {
    run("sccp,correlated-propagation," + kSimplify +
        ",loop-mssa(licm<no-allowspeculation>,loop-rotate,licm<allowspeculation>,"
        "simple-loop-unswitch<no-nontrivial;trivial>),simplifycfg,loop(indvars,loop-deletion)");
    for (unsigned round = 0; round < kUnrollRounds && unrollRound();) ++round;
    addAliasScopes(*kernel_, exclusive_);
    run("gvn,memcpyopt,dse,correlated-propagation,aggressive-instcombine," + kHoist + ",adce," +
        kCombine + ",simplifycfg<hoist-common-insts;sink-common-insts>");
    interleaveOwnRows(*kernel_, machine_.analyses());
    useReciprocals(*kernel_, info_, code_);
    alignLocalArrays(*module_);
  }

  void reshapeKernel() {
    if (specialization_.groupsPerBlock != 0) requireUniformBarriers(*kernel_);
    if (volume(specialization_.itemsPerThread) > 1) {
      layout_ = cooperation_ == Cooperation::WithinWarpsToo
                    ? ItemLayout::Strided
                    : chooseItemLayout(*kernel_, specialization_);
      reshape(*kernel_, info_, specialization_, layout_);
      run(kSimplify);
      for (unsigned round = 0; round < kDivisionRounds && shareDivisions(*kernel_); ++round) {
        run(kSimplify);
      }
      shareClamps(*kernel_);
      run("correlated-propagation,gvn," + kHoist + "," + kCombine + ",simplifycfg");
    }
    if (specialization_.groupsPerBlock > 1) runGroupsInTurn(*kernel_, info_, specialization_);
  }

  void tuneMemoryAccesses() {
    eachFunction([&](Function& function) {
      trimNanMarks(function);
      expandMemoryIntrinsics(function);
      unrollLongLoops(function, machine_.analyses(), specialization_);
    });
    run(kSimplify + ",infer-alignment,div-rem-pairs");
    narrowAddresses(*kernel_, specialization_.smallBuffers);
    markReadOnlyLoads(*kernel_, info_, code_, exclusive_);
    run("early-cse<memssa>," + kHoist);
    hoistLoads(*kernel_, machine_.analyses(), specialization_);
    run("load-store-vectorizer,adce");
    if (specialization_.prefetches) prefetchAhead(*kernel_);
  }

  void emit() {
    eachFunction([&](Function& function) {
      revealRepeatedAddends(function);
      trimNanMarks(function);
      keepCopiesExact(function, info_, options_);
      settleNans(function, options_);
      revealApproximateOperands(function, info_);
      multiplyBySignBits(function);
      if (options_.optimize) {
        mergeTernaryLogic(function);
        balanceSums(function, info_);
      }
      packHalfSplats(function, architecture_);
      keepHalfSwapsNarrow(function);
      gatherWarpsAtBarriers(function);
    });
    mapThreads(*kernel_, info_, specialization_, layout_, code_.takesAnyBlock);
    if (architecture_ >= kFirstWithDependentLaunch) {
      awaitEarlierKernel(*kernel_, info_, specialization_, code_.takesAnyBlock);
    }
    code_.dynamicLocalBytes = placeLocalArrays(*kernel_);
    kernel_ = &packParameters(*kernel_, info_, parameterBytes(info_, code_));
    finishEntry(*kernel_, info_, specialization_, options_);
    if (keepsLines_) describeLines(*module_);
    code_.entry = kernel_->getName();
    code_.ptx = narrowStoredValues(splitPackedSums(machine_.emitPtx(*module_)));
  }

  CodeOptions options_;
  KernelInfo info_;
  Specialization specialization_;
  std::uint32_t architecture_;
  bool checksBounds_;
  bool keepsLines_;
  LLVMContext context_;
  std::unique_ptr<llvm::Module> module_;
  Function* kernel_;
  Exclusive exclusive_;
  Cooperation cooperation_ = Cooperation::Other;
  ItemLayout layout_ = ItemLayout::Adjacent;
  Machine machine_;
  KernelCode code_;
};

}  // namespace
}  // namespace cuttle::codegen

namespace cuttle {

KernelCode generateCode(const Module& module, const std::string& kernel, const Target& target,
                        const Specialization& specialization) {
  return codegen::Generator(module, kernel, target, specialization).generate();
}

}  // namespace cuttle

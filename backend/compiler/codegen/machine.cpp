#include "codegen/machine.h"

#include <cuttle/error.h>
#include <cuttle/host.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>

#include "codegen/generate.h"

namespace cuttle {
namespace {

struct KnownArchitecture {
  std::uint32_t number;
  std::uint32_t firstPtx;  // 78 for PTX 7.8.
};
constexpr std::array<KnownArchitecture, 13> kKnownArchitectures{{{70, 60},
                                                                 {72, 61},
                                                                 {75, 63},
                                                                 {80, 70},
                                                                 {86, 71},
                                                                 {87, 74},
                                                                 {89, 78},
                                                                 {90, 78},
                                                                 {100, 86},
                                                                 {103, 88},
                                                                 {110, 90},
                                                                 {120, 87},
                                                                 {121, 88}}};

// The newest PTX that both the driver and LLVM know.
std::uint32_t ptxVersion(const Target& target) {
  const std::uint32_t major = target.driverVersion / 1000;
  const std::uint32_t minor = target.driverVersion % 1000 / 10;
  if (major >= 13) return 90;
  if (major == 12) return 80 + (minor <= 5 ? minor : std::min(minor, 9U) - 1);
  return major == 11 ? 70 + std::min(minor, 8U) : 63;
}

}  // namespace

std::uint32_t ptxArchitecture(const Target& target) {
  for (const KnownArchitecture& known : llvm::reverse(kKnownArchitectures)) {
    if (known.number <= target.architecture && known.firstPtx <= ptxVersion(target)) {
      return known.number;
    }
  }
  throw Error(CL_BUILD_PROGRAM_FAILURE, "Cuttle needs sm_70 or newer; this target is sm_{}.",
              target.architecture);
}

namespace codegen {
namespace {

std::unique_ptr<TargetMachine> createTargetMachine(const Target& target) {
  const Triple triple("nvptx64-nvidia-cuda");
  static const llvm::Target* const nvptx = [&] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    std::string unused;
    return TargetRegistry::lookupTarget(triple, unused);
  }();
  llvm::TargetOptions options;
  // Also makes the back end write mul.rn and add.rn, which the assembler does not fuse.
  options.AllowFPOpFusion = FPOpFusion::Strict;
  return std::unique_ptr<TargetMachine>(
      nvptx->createTargetMachine(triple, std::format("sm_{}", ptxArchitecture(target)),
                                 std::format("+ptx{}", ptxVersion(target)), options, std::nullopt));
}

// LLVM's own handler would end the process.
void collectErrors(const DiagnosticInfo* diagnostic, void* errors) {
  if (diagnostic->getSeverity() != DS_Error) return;
  raw_string_ostream stream(*static_cast<std::string*>(errors));
  if (const auto* assembly = dyn_cast<DiagnosticInfoInlineAsm>(diagnostic)) {
    stream << "error: inline PTX: " << assembly->getMsgStr();  // Its "line" is not the source's.
  } else {
    DiagnosticPrinterRawOStream printer(stream);
    diagnostic->print(printer);
  }
  stream << '\n';
}

// Two passes of LLVM 22 take p[(char)(c + 7)] to lie 7 past p[c], though the sum may wrap. For one
// of them, see https://github.com/llvm/llvm-project/pull/204278.
bool hasNarrowSignedIndex(Function& function) {
  return any_of(instructions(function), [](const Instruction& instruction) {
    return isa<SExtInst>(instruction) && instruction.getType()->isIntegerTy(64) &&
           instruction.getOperand(0)->getType()->getIntegerBitWidth() < 32 &&
           !isa<LoadInst>(instruction.getOperand(0));
  });
}

// Two of the back end's passes take time quadratic in a kernel's addresses: most of a minute for
// an unrolled Blowfish. Large kernels go without them.
class BackEndPasses : public legacy::PassManager {
 public:
  explicit BackEndPasses(llvm::Module& module)
      : isLarge_(module.getInstructionCount() > kLargeKernelSize),
        hasNarrowIndex_(any_of(module, hasNarrowSignedIndex)) {}

  void add(Pass* pass) override {
    std::unique_ptr<Pass> owned(pass);
    const PassInfo* info = Pass::lookupPassInfo(pass->getPassID());
    const StringRef name = info != nullptr ? info->getPassArgument() : "";
    if (isLarge_ && (name == "slsr" || name == "nary-reassociate")) return;
    if (hasNarrowIndex_ && (name == "slsr" || name == "separate-const-offset-from-gep")) return;
    PassManager::add(owned.release());
  }

 private:
  static constexpr unsigned kLargeKernelSize = 2000;
  bool isLarge_;
  bool hasNarrowIndex_;
};

}  // namespace

struct Machine::State {
  explicit State(const Target& target)
      : machine(createTargetMachine(target)), builder(machine.get()) {
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(components);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, components, modules);
  }

  void forgetAnalyses() {
    loops.clear();
    functions.clear();
    components.clear();
    modules.clear();
  }

  std::unique_ptr<TargetMachine> machine;
  PassBuilder builder;
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
};

Machine::Machine(const Target& target) : state_(std::make_unique<State>(target)) {}

Machine::~Machine() = default;

void Machine::adopt(llvm::Module& module) const {
  module.setTargetTriple(state_->machine->getTargetTriple());
  module.setDataLayout(state_->machine->createDataLayout());
}

void Machine::run(llvm::Module& module, const Twine& pipeline) {
  ModulePassManager passes;
  cantFail(
      state_->builder.parsePassPipeline(passes, ("function(" + pipeline + "),globaldce").str()));
  state_->forgetAnalyses();
  passes.run(module, state_->modules);
  state_->forgetAnalyses();
  if (settingIsOn("CUTTLE_LOG_IR")) errs() << "; After " << pipeline << '\n' << module;
}

FunctionAnalysisManager& Machine::analyses() { return state_->functions; }

std::string Machine::emitPtx(llvm::Module& module) {
  std::string errors;
  bool hasOddLines = false;  // Does no harm.
  if (raw_string_ostream complaints(errors); verifyModule(module, &complaints, &hasOddLines)) {
    throw Error(CL_BUILD_PROGRAM_FAILURE, "The code generator made invalid IR: {}", errors);
  }
  errors.clear();
  module.getContext().setDiagnosticHandlerCallBack(collectErrors, &errors);
  SmallString<0> ptx;
  raw_svector_ostream stream(ptx);
  BackEndPasses passes(module);
  passes.add(new TargetLibraryInfoWrapperPass(module.getTargetTriple()));
  state_->machine->addPassesToEmitFile(passes, stream, nullptr, CodeGenFileType::AssemblyFile);
  passes.run(module);
  module.getContext().setDiagnosticHandlerCallBack(nullptr);
  if (!errors.empty()) throw Error(CL_BUILD_PROGRAM_FAILURE, "{}", errors);
  return std::string(ptx);
}

}  // namespace codegen
}  // namespace cuttle

#include "codegen/builtin_library.h"

#include <cuttle/error.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Transforms/Utils/Local.h>

#include "codegen/builtins/bitcode_store.h"
#include "codegen/builtins/overload.h"

namespace cuttle {
namespace {

using builtins::BitcodeStore;

builtins::Emitter builtinEmitter(const builtins::Signature& signature) {
  using namespace builtins;
  for (const auto family : {conversionEmitter, vectorDataEmitter, selectionEmitter,
                            asyncCopyEmitter, atomicEmitter, adapterEmitter}) {
    if (Emitter emitter = family(signature)) return emitter;
  }
  return {};
}

// OpenCL C cannot declare local memory outside a kernel.
void defineCollectiveScratch(llvm::Function& accessor) {
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(accessor.getContext(), "", &accessor));
  llvm::Type* type = llvm::ArrayType::get(builder.getInt8Ty(), kCollectiveScratchBytes);
  auto* scratch = new llvm::GlobalVariable(
      *accessor.getParent(), type, false, llvm::GlobalValue::InternalLinkage,
      llvm::UndefValue::get(type), "__cuttle_scratch", nullptr, llvm::GlobalValue::NotThreadLocal,
      builtins::kLocalSpace);
  scratch->setAlignment(llvm::Align(16));
  builder.CreateRet(scratch);
}

class BuiltinLinker {
 public:
  BuiltinLinker(llvm::Module& module, const BuiltinOptions& options)
      : module_(module), options_(options) {}

  void link() {
    hideProgram();
    while (defineDeclarations()) settleOptions();
    for (llvm::GlobalObject& object : module_.global_objects()) {
      if (!object.isDeclaration() && !programNames_.contains(&object)) adopt(object);
    }
    restoreProgram();
  }

 private:
  // A program may define a function with a built-in's symbol, which the library must not call.
  void hideProgram() {
    for (llvm::GlobalValue& value : module_.global_values()) {
      if (value.isDeclaration() || value.getName().starts_with("llvm.")) continue;
      programNames_[&value] = value.getName().str();
      value.setName("");
    }
  }

  void restoreProgram() {
    for (const auto& [value, name] : programNames_) value->setName(name);
  }

  // Returns whether it defined any; those may have declared more.
  bool defineDeclarations() {
    llvm::SetVector<const llvm::MemoryBuffer*> files;
    bool hasEmitted = false;
    for (llvm::Function& function : module_) {
      if (!function.isDeclaration() || function.isIntrinsic() || function.use_empty()) continue;
      if (const auto* file = BitcodeStore::instance().fileOf(function.getName())) {
        files.insert(file);
      } else {
        hasEmitted |= emit(function);
      }
    }
    for (const llvm::MemoryBuffer* file : files) linkFrom(*file);
    return hasEmitted || !files.empty();
  }

  bool emit(llvm::Function& function) {
    if (function.getName() == "__cuttle_collective_scratch") {
      defineCollectiveScratch(function);
      return true;
    }
    const auto signature = builtins::Signature::parse(function.getName());
    const builtins::Emitter emitter = builtinEmitter(signature);
    if (!emitter) return false;
    builtins::Overload::define(function, signature, options_, emitter);
    return true;
  }

  void linkFrom(const llvm::MemoryBuffer& file) {
    auto source = BitcodeStore::open(file, module_.getContext());
    source->setTargetTriple(module_.getTargetTriple());
    source->setDataLayout(module_.getDataLayout());
    // Its flags and versions are not the program's.
    llvm::cantFail(source->materializeMetadata());
    for (llvm::NamedMDNode& node : llvm::make_early_inc_range(source->named_metadata())) {
      node.eraseFromParent();
    }
    if (llvm::Linker::linkModules(module_, std::move(source), llvm::Linker::LinkOnlyNeeded)) {
      throw Error(CL_BUILD_PROGRAM_FAILURE, "The built-in functions in {} cannot be linked.",
                  file.getBufferIdentifier().str());
    }
  }

  // The library asks for options the way that libdevice does, by __nvvm_reflect("name").
  [[nodiscard]] unsigned optionNamed(llvm::StringRef name) const {
    return llvm::StringSwitch<unsigned>(name)
        .Case("__CUDA_ARCH", options_.architecture * 10)
        .Case("__CUDA_FTZ", options_.flushDenormals ? 1 : 0)
        .Case("__CUDA_PREC_SQRT", options_.exactSqrt ? 1 : 0)
        .Case("__CUTTLE_RELAXED_MATH", options_.relaxedMath ? 1 : 0)
        .Default(0);
  }

  // Removes the branches not taken: they may hold instructions that the GPU lacks.
  void settleOptions() {
    llvm::Function* query = module_.getFunction("__nvvm_reflect");
    if (query == nullptr) return;
    llvm::SetVector<llvm::Function*> askers;
    while (!query->use_empty()) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(query->user_back());
      llvm::StringRef name;
      if (call == nullptr || call->arg_size() != 1 || !call->getType()->isIntegerTy(32) ||
          !llvm::getConstantStringInfo(call->getArgOperand(0)->stripPointerCasts(), name)) {
        throw Error(CL_BUILD_PROGRAM_FAILURE, "The name __nvvm_reflect is reserved.");
      }
      askers.insert(call->getFunction());
      const llvm::WeakVH survivor(call);
      llvm::replaceAndRecursivelySimplify(
          call, llvm::ConstantInt::get(call->getType(), optionNamed(name)));
      if (survivor != nullptr) call->eraseFromParent();
    }
    query->eraseFromParent();
    for (llvm::Function* function : askers) llvm::removeUnreachableBlocks(*function);
  }

  static void adopt(llvm::GlobalObject& object) {
    if (object.getName().starts_with("llvm.")) return;
    object.setLinkage(llvm::GlobalValue::InternalLinkage);
    object.setComdat(nullptr);
    object.setName("cuttle.builtin." + object.getName());
    if (auto* function = llvm::dyn_cast<llvm::Function>(&object)) {
      adoptFunction(*function);
    } else if (object.getAddressSpace() == builtins::kGlobalSpace) {
      llvm::cast<llvm::GlobalVariable>(object).setConstant(true);  // One of libdevice's tables.
    }
  }

  static void adoptFunction(llvm::Function& function) {
    if (!function.hasFnAttribute(llvm::Attribute::NoInline)) {
      function.addFnAttr(llvm::Attribute::AlwaysInline);
    }
    function.removeFnAttr("frame-pointer");
    for (llvm::User* user : function.users()) {
      auto* call = llvm::dyn_cast<llvm::CallBase>(user);
      if (call == nullptr || call->getCalledOperand() != &function) continue;
      call->setCallingConv(function.getCallingConv());
      if (call->getFunctionType() != function.getFunctionType()) {
        throw Error(
            CL_BUILD_PROGRAM_FAILURE,
            "The program declares the built-in function {} with types that it does not have.",
            builtins::Signature::parse(function.getName().rsplit('.').second).name);
      }
    }
    for (llvm::Instruction& instruction : llvm::instructions(function)) {
      if (auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction)) adoptCall(*call);
    }
  }

  static void adoptCall(llvm::CallBase& call) {
    llvm::LLVMContext& context = call.getContext();
    if (call.isInlineAsm()) call.addFnAttr(llvm::Attribute::get(context, kLibraryAssembly));
    llvm::Function* callee = call.getCalledFunction();
    if (callee == nullptr) return;
    // OpenCL C declares an intrinsic like any other function: convergent, and with effects.
    if (callee->isIntrinsic()) {
      callee->setCallingConv(llvm::CallingConv::C);
      callee->setAttributes(llvm::Intrinsic::getAttributes(context, callee->getIntrinsicID(),
                                                           callee->getFunctionType()));
      call.setAttributes(call.getAttributes().removeFnAttributes(context));
    }
    call.setCallingConv(callee->getCallingConv());
  }

  llvm::Module& module_;
  const BuiltinOptions& options_;
  llvm::MapVector<llvm::GlobalValue*, std::string> programNames_;
};

}  // namespace

void prewarmBuiltins() { BitcodeStore::instance(); }

bool isLibraryBuiltin(std::string_view symbol) {
  return BitcodeStore::instance().fileOf(symbol) != nullptr ||
         builtinEmitter(builtins::Signature::parse(symbol));
}

void linkBuiltins(llvm::Module& module, const BuiltinOptions& options) {
  BuiltinLinker(module, options).link();
}

}  // namespace cuttle

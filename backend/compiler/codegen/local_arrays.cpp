#include "codegen/passes.h"
#include "frontend/layout.h"

namespace cuttle::codegen {
namespace {

constexpr std::uint64_t kStaticLocalBytes = 48 * 1024;

}  // namespace

void alignLocalArrays(llvm::Module& module) {
  for (GlobalVariable& array : module.globals()) {
    if (array.getAddressSpace() == kSharedSpace &&
        module.getDataLayout().getTypeAllocSize(array.getValueType()) % kWidestAccessBytes == 0) {
      array.setAlignment(std::max(array.getAlign().valueOrOne(), Align(kWidestAccessBytes)));
    }
  }
}

GlobalVariable* dynamicLocalMemory(llvm::Module& module) {
  constexpr const char* kName = "cuttle.dynamic_local";
  GlobalVariable* block = module.getNamedGlobal(kName);
  if (block == nullptr) {
    block = new GlobalVariable(module, ArrayType::get(Type::getInt8Ty(module.getContext()), 0),
                               false, GlobalValue::ExternalLinkage, nullptr, kName, nullptr,
                               GlobalValue::NotThreadLocal, kSharedSpace);
    block->setAlignment(Align(kLocalArgumentAlignment));
  }
  return block;
}

std::uint32_t placeLocalArrays(Function& kernel) {
  VariableLayout layout = layOutLocalArrays(kernel);
  // Checked code already refers to the dynamic block, which is no array.
  std::erase_if(layout.entries, [](const auto& entry) { return entry.variable->isDeclaration(); });
  // The assembler keeps its own order, which may leave gaps.
  std::uint64_t paddedBytes = 0;
  for (const VariableLayout::Entry& entry : layout.entries) {
    const Align widest = layout.entries.front().variable->getAlign().valueOrOne();
    paddedBytes +=
        alignTo(kernel.getDataLayout().getTypeAllocSize(entry.variable->getValueType()), widest);
  }
  if (paddedBytes <= kStaticLocalBytes) return 0;

  Builder builder(kernel.getContext());
  GlobalVariable* block = dynamicLocalMemory(*kernel.getParent());
  for (const VariableLayout::Entry& entry : layout.entries) {
    block->setAlignment(std::max(*block->getAlign(), entry.variable->getAlign().valueOrOne()));
    entry.variable->replaceAllUsesWith(builder.CreatePtrAdd(block, builder.getInt64(entry.offset)));
    entry.variable->eraseFromParent();
  }
  return layout.bytes;
}

}  // namespace cuttle::codegen

// Scopes go on plain loads and stores only. Barriers, fences and atomics have none, so LLVM takes
// them to touch all memory and moves nothing across them, as it would with `noalias`.

#include <llvm/IR/MDBuilder.h>

#include "codegen/passes.h"
#include "codegen/pointer_origins.h"

namespace cuttle::codegen {

Exclusive findExclusiveArguments(const KernelInfo& info, const Specialization& specialization) {
  Exclusive exclusive;
  for (const ArgumentInfo& argument : info.arguments) {
    const bool isRestricted = (argument.qualifiers & CL_KERNEL_ARG_TYPE_RESTRICT) != 0;
    exclusive.push_back(argument.kind == ArgumentKind::Local ||
                        argument.kind == ArgumentKind::Constant ||
                        (argument.kind == ArgumentKind::Global &&
                         (isRestricted || specialization.disjointBuffers)));
  }
  return exclusive;
}

void addAliasScopes(Function& kernel, const Exclusive& exclusive) {
  // The last scope is that of the local arrays, which overlap no argument.
  const unsigned arrays = kernel.arg_size();
  SmallVector<std::pair<Instruction*, unsigned>> accesses;
  SmallSetVector<unsigned, 8> owners;
  for (Instruction& instruction : instructions(kernel)) {
    const Value* pointer = getLoadStorePointerOperand(&instruction);
    if (pointer == nullptr || instruction.isAtomic() || instruction.isVolatile()) continue;
    const Origins origins = findOrigins(pointer, kernel);
    if (origins.isOnlyArguments() && origins.arguments.size() == 1) {
      accesses.emplace_back(&instruction, origins.arguments.front()->getArgNo());
    } else if (origins.hasLocalArray && origins.arguments.empty() && !origins.isUnknown) {
      accesses.emplace_back(&instruction, arrays);
    } else {
      continue;
    }
    owners.insert(accesses.back().second);
  }

  LLVMContext& context = kernel.getContext();
  MDBuilder metadata(context);
  MDNode* domain = metadata.createAnonymousAliasScopeDomain();
  DenseMap<unsigned, Metadata*> scopes;
  for (const unsigned owner : owners) scopes[owner] = metadata.createAnonymousAliasScope(domain);
  const auto isExclusive = [&](unsigned owner) { return owner == arrays || exclusive[owner]; };
  DenseMap<unsigned, MDNode*> disjointFrom;
  for (const unsigned owner : owners) {
    SmallVector<Metadata*> others;
    for (const unsigned other : owners) {
      if (other != owner && (isExclusive(owner) || isExclusive(other))) {
        others.push_back(scopes[other]);
      }
    }
    disjointFrom[owner] = MDNode::get(context, others);
  }
  for (const auto& [access, owner] : accesses) {
    access->setMetadata(LLVMContext::MD_alias_scope, MDNode::get(context, scopes[owner]));
    access->setMetadata(LLVMContext::MD_noalias, disjointFrom[owner]);
  }
}

}  // namespace cuttle::codegen

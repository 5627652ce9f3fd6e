#include <llvm/IR/ReplaceConstant.h>

#include "codegen/launch.h"
#include "codegen/passes.h"
#include "frontend/layout.h"

namespace cuttle::codegen {

void lowerProgramVariables(llvm::Module& module, const KernelInfo& info) {
  for (const VariableLayout::Entry& entry : layOutProgramVariables(module).entries) {
    convertUsersOfConstantsToInstructions({entry.variable});
    DenseMap<Function*, Value*> addresses;
    for (Use& use : make_early_inc_range(entry.variable->uses())) {
      auto* user = dyn_cast<Instruction>(use.getUser());
      if (user == nullptr) continue;
      Value*& address = addresses[user->getFunction()];
      if (address == nullptr) {
        Builder builder(&user->getFunction()->getEntryBlock().front());
        Value* buffer = builder.CreateIntToPtr(
            readHeader(builder, info, 64, offsetof(LaunchHeader, programVariables)),
            entry.variable->getType());
        address = builder.CreateInBoundsPtrAdd(buffer, builder.getInt64(entry.offset));
      }
      use.set(address);
    }
  }
}

}  // namespace cuttle::codegen

#include "frontend/constant_tables.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

#include "frontend/layout.h"

namespace cuttle {
namespace {

bool isOnlyLoaded(const llvm::Value& address) {
  return llvm::all_of(address.users(), [](const llvm::User* user) {
    return llvm::isa<llvm::LoadInst>(user) ||
           (llvm::isa<llvm::GEPOperator>(user) && isOnlyLoaded(*user));
  });
}

}  // namespace

void moveTablesToConstantSpace(llvm::Module& module) {
  for (llvm::GlobalVariable& variable : llvm::make_early_inc_range(module.globals())) {
    if (variable.getAddressSpace() != spir::kGlobal || !variable.isConstant() ||
        !variable.hasInitializer() || variable.getInitializer()->needsRelocation() ||
        !isOnlyLoaded(variable)) {
      continue;
    }
    auto* table = new llvm::GlobalVariable(
        module, variable.getValueType(), true, variable.getLinkage(), variable.getInitializer(), "",
        &variable, variable.getThreadLocalMode(), spir::kConstant);
    table->takeName(&variable);
    table->setAlignment(variable.getAlign());
    variable.replaceAllUsesWith(llvm::ConstantExpr::getAddrSpaceCast(table, variable.getType()));
    variable.eraseFromParent();
  }
}

}  // namespace cuttle

#include "codegen/passes.h"

namespace cuttle::codegen {

void zeroUndefined(Function& function) {
  for (Instruction& instruction : instructions(function)) {
    // Vectors are built up from poison, which stays.
    const bool buildsVector =
        isa<InsertElementInst, ShuffleVectorInst, InsertValueInst>(instruction);
    for (Use& operand : instruction.operands()) {
      if (isa<UndefValue>(operand) && !(buildsVector && isa<PoisonValue>(operand))) {
        operand.set(Constant::getNullValue(operand->getType()));
      }
    }
  }
}

}  // namespace cuttle::codegen

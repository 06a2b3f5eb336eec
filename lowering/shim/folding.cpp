// Folds constants. The inliner already links the folder, so it adds nothing to the start of a run.

#include "shim.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/Constants.h"

using namespace llvm;

// The value of an instruction whose operands are constants; null if LLVM does not know it.
extern "C" Constant *gpufix_fold(Instruction *instruction) {
  SmallVector<Constant *> operands;
  for (Value *operand : instruction->operands()) {
    if (!isa<Constant>(operand))
      return nullptr;
    operands.push_back(cast<Constant>(operand));
  }
  return ConstantFoldInstOperands(instruction, operands, instruction->getModule()->getDataLayout());
}

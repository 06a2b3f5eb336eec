// Prints a line for each opcode that LLVM has for a triple: its name, how many results it has, and its properties.

#include <llvm/CodeGen/TargetOpcodes.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/raw_ostream.h>

using namespace llvm;

int main(int, char **arguments) {
  InitializeAllTargetInfos();
  InitializeAllTargetMCs();
  const Triple triple(arguments[1]);
  std::string error;
  const Target *target = TargetRegistry::lookupTarget(triple, error);
  if (!target) {
    errs() << error << "\n";
    return 1;
  }
  const MCInstrInfo *opcodes = target->createMCInstrInfo();
  const MCRegisterInfo *registers = target->createMCRegInfo(triple);
  for (unsigned number = 0; number < opcodes->getNumOpcodes(); number++) {
    const MCInstrDesc &opcode = opcodes->get(number);
    const std::pair<const char *, bool> properties[] = {
        {"generic", !isTargetSpecificOpcode(number)},
        {"pseudo", opcode.isPseudo()},
        {"terminator", opcode.isTerminator()},
        {"barrier", opcode.isBarrier()},
        {"indirect", opcode.isIndirectBranch()},
        {"memory", opcode.mayLoad() || opcode.mayStore()},
        {"effects", opcode.hasUnmodeledSideEffects() || opcode.isCall() || opcode.isConvergent()},
        {"raises", opcode.mayRaiseFPException()},
    };
    outs() << opcodes->getName(number) << "," << opcode.getNumDefs();
    for (const auto &[word, holds] : properties)
      if (holds)
        outs() << "," << word;
    for (const MCPhysReg written : opcode.implicit_defs())
      outs() << ",implicit-def $" << StringRef(registers->getName(written)).lower();
    for (const MCPhysReg read : opcode.implicit_uses())
      outs() << ",implicit $" << StringRef(registers->getName(read)).lower();
    outs() << "\n";
  }
}

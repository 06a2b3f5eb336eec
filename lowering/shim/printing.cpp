// Describes values for messages. A tracker numbers a function's unnamed values once, where LLVM's C
// API would number the whole module for each.

#include "shim.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/ModuleSlotTracker.h"

using namespace llvm;

extern "C" ModuleSlotTracker *gpufix_tracker(Module *module) { return new ModuleSlotTracker(module, false); }

extern "C" void gpufix_drop_tracker(ModuleSlotTracker *tracker) { delete tracker; }

// Prints an instruction whole, and any other value as an operand.
extern "C" void gpufix_print(ModuleSlotTracker *tracker, Function *home, Value *value, Sink out) {
  std::string text;
  raw_string_ostream stream(text);
  tracker->incorporateFunction(*home);
  if (isa<Instruction>(value))
    value->print(stream, *tracker);
  else
    value->printAsOperand(stream, /*PrintType=*/isa<Argument>(value), *tracker);
  out(text);
}

// One line for the source location, and one for each call that it was inlined through.
extern "C" void gpufix_source(Function *home, Value *value, Sink out) {
  auto *instruction = dyn_cast<Instruction>(value);
  const DILocation *at = instruction ? instruction->getDebugLoc().get() : nullptr;
  if (const DISubprogram *function = home->getSubprogram(); function && function->getLine() && !at)
    out((function->getFilename() + ":" + Twine(function->getLine()) + "\n").str());
  for (; at; at = at->getInlinedAt()) {
    out((at->getFilename() + ":" + Twine(at->getLine())).str());
    out(at->getColumn() ? (":" + Twine(at->getColumn()) + "\n").str() : "\n");
  }
}

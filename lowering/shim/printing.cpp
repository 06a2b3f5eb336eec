// Describes values for messages, each in a time that does not grow with the module.

#include "shim.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/IR/TypeFinder.h"

using namespace llvm;

// LLVM's C API numbers the whole module for each value that it prints. This numbers the module once, and
// a function again when it has changed. Unnamed globals and metadata keep the numbers that they first got.
class Tracker {
public:
  explicit Tracker(Module &module) : module(module), empty("", module.getContext()) {
    empty.setDataLayout(module.getDataLayout());
    auto *type = FunctionType::get(Type::getVoidTy(module.getContext()), false);
    nowhere = Function::Create(type, GlobalValue::ExternalLinkage, "nowhere", empty);
    renumber();
  }

  // LLVM drops the numbers of one function only for those of another.
  void forgetLocals() { slots->incorporateFunction(*nowhere); }

  std::string print(Function *home, Value &value) {
    std::string text = printNumbered(home, value);
    // That is an unnamed global which is newer than the numbers.
    if (StringRef(text).contains("<badref>")) {
      renumber();
      text = printNumbered(home, value);
    }
    return text;
  }

private:
  // Opens up a setter that changes one pointer, and no list or table.
  struct Movable : GlobalValue {
    using GlobalValue::setParent;
  };

  void renumber() { slots = std::make_unique<ModuleSlotTracker>(&module, /*ShouldInitializeAllMetadata=*/false); }

  std::string printNumbered(Function *home, Value &value) {
    std::string text;
    raw_string_ostream stream(text);
    slots->incorporateFunction(home ? *home : *nowhere);
    if (!isa<Instruction>(value)) {
      value.printAsOperand(stream, /*PrintType=*/isa<Argument>(value), *slots);
      return text;
    }
    // Before it prints an instruction, LLVM walks all the globals of its module in search of comdats. So
    // the function is numbered where it is, and then passes for one of an empty module.
    slots->getLocalSlot(&value);
    (home->*&Movable::setParent)(&empty);
    value.print(stream, *slots);
    (home->*&Movable::setParent)(&module);
    return withTypeNumbers(text);
  }

  // A structure without a name has its number from the module. In the empty one, it is shown by its address.
  std::string withTypeNumbers(std::string text) {
    const StringRef start = "%\"type 0x";
    for (size_t at = text.find(start); at != std::string::npos; at = text.find(start, at + 1)) {
      if (typeNumbers.empty())
        numberTypes();
      const size_t length = text.find('"', at + start.size()) + 1 - at;
      if (const auto found = typeNumbers.find(text.substr(at, length)); found != typeNumbers.end())
        text.replace(at, length, "%" + std::to_string(found->second));
    }
    return text;
  }

  void numberTypes() {
    TypeFinder types;
    types.run(module, /*onlyNamed=*/false);
    for (StructType *type : types) {
      if (type->isLiteral() || type->hasName())
        continue;
      std::string address;
      raw_string_ostream(address) << "%\"type " << static_cast<void *>(type) << '"';
      typeNumbers.try_emplace(address, typeNumbers.size());
    }
  }

  Module &module;
  Module empty;
  Function *nowhere;
  std::unique_ptr<ModuleSlotTracker> slots;
  StringMap<size_t> typeNumbers;
};

extern "C" Tracker *gpufix_tracker(Module *module) { return new Tracker(*module); }

extern "C" void gpufix_drop_tracker(Tracker *tracker) { delete tracker; }

extern "C" void gpufix_forget_locals(Tracker *tracker) { tracker->forgetLocals(); }

// Prints an instruction whole, and any other value as an operand.
extern "C" void gpufix_print(Tracker *tracker, Function *home, Value *value, Sink out) {
  out(tracker->print(home, *value));
}

// The function, the file, the line and the column of a source location, then of each call that it was inlined
// through. Each of them ends in a zero. A value without a location has the first line of `home`, if that is not null.
extern "C" void gpufix_frames(Function *home, Value *value, Sink out) {
  const auto frame = [&](const DISubprogram *function, StringRef file, unsigned line, unsigned column) {
    const StringRef name = function ? function->getName() : StringRef();
    for (const std::string &field : {name.str(), file.str(), std::to_string(line), std::to_string(column)}) {
      out(StringRef(field).split('\0').first);
      out(StringRef("", 1));
    }
  };
  auto *instruction = dyn_cast<Instruction>(value);
  const DILocation *at = instruction ? instruction->getDebugLoc().get() : nullptr;
  if (const DISubprogram *function = home ? home->getSubprogram() : nullptr; function && function->getLine() && !at)
    frame(function, function->getFilename(), function->getLine(), 0);
  for (; at; at = at->getInlinedAt())
    frame(at->getScope()->getSubprogram(), at->getFilename(), at->getLine(), at->getColumn());
}

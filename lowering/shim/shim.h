// What LLVM's C API cannot do, or does wrongly. `src/llvm/shim.rs` declares the same functions.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

// Receives text: `write` appends to `target`.
struct Sink {
  void *target;
  void (*write)(void *target, const char *text, size_t length);

  void operator()(llvm::StringRef text) const { write(target, text.data(), text.size()); }
};

// Borrowed text.
struct Text {
  const char *start;
  size_t length;

  Text(llvm::StringRef text = {}) : start(text.data()), length(text.size()) {}
  operator llvm::StringRef() const { return {start, length}; }
};

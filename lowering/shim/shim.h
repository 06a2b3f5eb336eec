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

// What an instruction does, apart from its operands and the properties that are lists or text.
//
// Operands are passed in the engine's order: those that rules see, bundle operands, successors, the
// callee. A phi's are a value and a block for each edge.
struct Details {
  llvm::Type *result;
  // What an `alloca` holds, or a `getelementptr` steps over.
  llvm::Type *subject;
  // A function that is called directly, or inline assembly.
  llvm::Value *callee;
  uint64_t align;
  // 0 for a debug intrinsic.
  uint32_t opcode;
  uint32_t flags;
  // A predicate, counted from the first of its kind, or the operation of an `atomicrmw`.
  uint32_t variant;
  uint32_t hidden;
  uint32_t successors;
  uint8_t ordering, failure, scope;
  bool isVolatile, isWeak;
};

// An attribute, a piece of metadata, or the tag and the length of an operand bundle.
struct Annotation {
  // The place of an operand is `OnOperand` and its number.
  enum Place : uint32_t { OnFunction, OnResult, InMetadata, InBundles, OnOperand };
  enum Kind : uint32_t { Present, Number, OfType, String, Foreign };

  uint32_t place;
  Kind kind;
  Text name, text;
  uint64_t number;
  void *pointer;
};

// What else the engine keeps among an instruction's annotations.
struct Manner {
  enum Mark : uint8_t { InAlloca = 1, SwiftError = 2, AlignsStack = 4, Intel = 8, Throws = 16 };

  uint32_t convention = 0;
  // Negative unless the call is variadic.
  int32_t fixedOperands = -1;
  uint8_t tail = 0, marks = 0;
};

// Removes what was linked and has turned out not to be needed.
#pragma once

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using Symbols = llvm::SetVector<llvm::GlobalValue *>;

// The functions and variables in which a symbol is used.
inline Symbols holders(llvm::GlobalValue &symbol) {
  using namespace llvm;
  Symbols found;
  SetVector<Value *> values;
  values.insert(&symbol);
  for (size_t next = 0; next < values.size(); ++next)
    for (User *user : values[next]->users()) {
      if (auto *instruction = dyn_cast<Instruction>(user))
        found.insert(instruction->getFunction());
      else if (auto *global = dyn_cast<GlobalValue>(user))
        found.insert(global);
      else
        values.insert(user);
    }
  return found;
}

// Those of `candidates` that nothing else leads to.
inline Symbols unneeded(Symbols candidates) {
  using namespace llvm;
  DenseMap<GlobalValue *, SmallVector<GlobalValue *>> needs;
  Symbols needed;
  for (GlobalValue *symbol : candidates)
    for (GlobalValue *holder : holders(*symbol)) {
      if (candidates.contains(holder))
        needs[holder].push_back(symbol);
      else
        needed.insert(symbol);
    }
  for (size_t next = 0; next < needed.size(); ++next)
    for (GlobalValue *symbol : needs.lookup(needed[next]))
      needed.insert(symbol);
  candidates.remove_if([&](GlobalValue *symbol) { return needed.contains(symbol); });
  return candidates;
}

// These may use each other, and nothing else may use them.
inline void eraseAll(const Symbols &symbols) {
  using namespace llvm;
  for (GlobalValue *symbol : symbols) {
    if (auto *function = dyn_cast<Function>(symbol))
      function->dropAllReferences();
    else if (auto *variable = dyn_cast<GlobalVariable>(symbol))
      variable->setInitializer(nullptr);
  }
  for (GlobalValue *symbol : symbols) {
    symbol->removeDeadConstantUsers();
    symbol->eraseFromParent();
  }
}

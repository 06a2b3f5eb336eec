// Reads, makes, changes and replaces functions, variables and aliases.
#include "shim.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ValueHandle.h"
#include "llvm/IR/ValueSymbolTable.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

extern "C" uint8_t gpufix_symbol_linkage(GlobalValue *symbol) { return symbol->getLinkage(); }

// Whether a symbol is named where no instruction could stand. Of a function, lists and metadata do not count.
extern "C" bool gpufix_is_held(GlobalValue *symbol) {
  const bool isFunction = isa<Function>(symbol);
  SmallVector<const Value *> holders{symbol};
  SmallPtrSet<const Value *, 8> seen;
  while (!holders.empty()) {
    const Value *holder = holders.pop_back_val();
    if (!isFunction && holder->isUsedByMetadata())
      return true;
    for (const User *user : holder->users()) {
      if (auto *global = dyn_cast<GlobalValue>(user)) {
        if (!isFunction || (global->getName() != "llvm.used" && global->getName() != "llvm.compiler.used"))
          return true;
      } else if (isa<Constant>(user) && seen.insert(user).second) {
        holders.push_back(user);
      }
    }
  }
  return false;
}

extern "C" void gpufix_set_linkage(GlobalValue *symbol, uint8_t linkage, uint8_t visibility) {
  if (linkage == symbol->getLinkage() && visibility == symbol->getVisibility())
    return;
  // A symbol that was `dso_local` only for being local or hidden may now be found elsewhere.
  const bool wasImplied = symbol->isImplicitDSOLocal();
  symbol->setLinkage(GlobalValue::LinkageTypes(linkage));
  symbol->setVisibility(GlobalValue::VisibilityTypes(visibility));
  if (wasImplied)
    symbol->setDSOLocal(symbol->isImplicitDSOLocal());
  if (auto *object = dyn_cast<GlobalObject>(symbol); object && object->isDeclarationForLinker())
    object->setComdat(nullptr);
}

// Gives a symbol or an argument exactly this name. What had it gets another.
extern "C" void gpufix_claim_name(Value *value, Text name) {
  auto *argument = dyn_cast<Argument>(value);
  ValueSymbolTable *table = argument ? argument->getParent()->getValueSymbolTable()
                                     : &cast<GlobalValue>(value)->getParent()->getValueSymbolTable();
  Value *holder = table ? table->lookup(name) : nullptr;
  if (holder == value)
    return;
  if (holder)
    holder->setName("");
  value->setName(StringRef(name));
  if (holder)
    holder->setName(StringRef(name));
}

// A variable without an initialiser. With `original`, it takes that one's place, name and all else.
extern "C" GlobalVariable *gpufix_make_variable(Module *module, Type *contents, uint32_t space,
                                                GlobalVariable *original) {
  auto *variable = new GlobalVariable(*module, contents, /*isConstant=*/false, GlobalValue::ExternalLinkage, nullptr, "",
                                      original, GlobalValue::NotThreadLocal, space);
  if (original) {
    variable->setLinkage(original->getLinkage());
    variable->copyAttributesFrom(original);
    variable->setComdat(original->getComdat());
    variable->copyMetadata(original, 0);
    variable->takeName(original);
  }
  return variable;
}

extern "C" Text gpufix_section(GlobalVariable *variable) { return variable->getSection(); }

extern "C" void gpufix_set_section(GlobalVariable *variable, Text section) { variable->setSection(section); }

// A function of another type that takes the place, the body and all else of `old`, but for the attributes.
extern "C" Function *gpufix_retype_function(Function *old, FunctionType *type) {
  Function *function = Function::Create(type, old->getLinkage(), old->getAddressSpace());
  old->getParent()->getFunctionList().insert(old->getIterator(), function);
  function->copyAttributesFrom(old);
  function->setAttributes({});
  function->setComdat(old->getComdat());
  function->copyMetadata(old, 0);
  function->takeName(old);
  function->splice(function->begin(), old);
  return function;
}

// Moves the uses and the names of a function's arguments to those of a new declaration, which it returns.
extern "C" Function *gpufix_evict_arguments(Function *function) {
  Function *husk = Function::Create(function->getFunctionType(), GlobalValue::ExternalLinkage, "", function->getParent());
  for (auto [from, to] : zip(function->args(), husk->args())) {
    from.replaceAllUsesWith(&to);
    to.takeName(&from);
  }
  return husk;
}

// `llvm.used` can hold nothing but symbols. So a member gives way to the one that its replacement points into, if any.
static void relist(Module &module, const DenseMap<Constant *, GlobalValue *> &successors) {
  SmallVector<GlobalValue *> lists[2];
  for (const bool isCompilers : {false, true}) {
    SmallVector<GlobalValue *> members;
    collectUsedGlobalVariables(module, members, isCompilers);
    for (GlobalValue *member : members)
      if (GlobalValue *successor = successors.lookup(member))
        lists[isCompilers].push_back(successor);
  }
  removeFromUsedLists(module, [&](Constant *member) { return successors.contains(member); });
  if (!lists[false].empty())
    appendToUsed(module, lists[false]);
  if (!lists[true].empty())
    appendToCompilerUsed(module, lists[true]);
}

// Gives the uses of each of `olds` to its counterpart in `news`, or without one erases it if nothing uses it. LLVM makes
// anew the constants that held it, so each of `followed` is changed to what takes its place, or to null.
extern "C" void gpufix_replace_symbols(GlobalValue **olds, Value **news, size_t count, Value **followed,
                                       size_t followedCount) {
  const std::vector<WeakTrackingVH> trackers(followed, followed + followedCount), replacements(news, news + count);
  DenseMap<Constant *, GlobalValue *> relisted;
  for (size_t at = 0; at < count; ++at)
    if (news[at] && !isa<GlobalValue>(news[at]->stripPointerCasts()))
      relisted[olds[at]] = dyn_cast<GlobalValue>(getUnderlyingObject(news[at]));
  if (!relisted.empty())
    relist(*olds[0]->getParent(), relisted);
  for (size_t at = 0; at < count; ++at)
    if (news[at])
      olds[at]->replaceAllUsesWith(replacements[at]);
  for (size_t at = 0; at < count; ++at) {
    if (news[at])
      continue;
    olds[at]->removeDeadConstantUsers();
    if (olds[at]->use_empty())
      olds[at]->eraseFromParent();
  }
  copy(trackers, followed);
}

// Puts new code at the entry ahead of the debug records there, which may be about its value.
extern "C" void gpufix_lead_entry(Instruction *instruction) {
  Instruction *next = instruction->getNextNode();
  if (!next || isa<PHINode>(instruction))
    return;
  instruction->removeFromParent();
  while (isa_and_nonnull<DbgInfoIntrinsic>(next->getPrevNode()))
    next = next->getPrevNode();
  BasicBlock::iterator place = next->getIterator();
  place.setHeadBit(true);
  instruction->insertInto(next->getParent(), place);
}

// An access tag has the flag after its offset, or in the newer format after its size.
extern "C" bool gpufix_is_immutable(MDNode *tag) {
  auto *base = tag->getNumOperands() >= 3 ? dyn_cast_or_null<MDNode>(tag->getOperand(0).get()) : nullptr;
  const bool isNewer = base && base->getNumOperands() >= 3 && isa_and_nonnull<MDNode>(base->getOperand(0).get());
  const unsigned place = !base ? 2 : isNewer ? 4 : 3;
  auto *flag = place < tag->getNumOperands() ? mdconst::dyn_extract_or_null<ConstantInt>(tag->getOperand(place)) : nullptr;
  return flag && !flag->isZero();
}

extern "C" uint32_t gpufix_variable_space(Module *module) {
  return module->getDataLayout().getDefaultGlobalsAddressSpace();
}

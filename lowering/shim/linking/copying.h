// Gives a symbol of the module the definition that a file has. The symbol stays the same object, because the engine
// and an embedding compiler hold it, and the file keeps its own, because a second copy may be needed. LLVM's linker
// does neither.
#pragma once

#include "../versions.h"
#include "types.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

// Debug information is for a module that has some of its own.
inline bool keepsDebugInfo(const llvm::Module &file, const llvm::Module &module) {
  return !module.debug_compile_units().empty() &&
         getDebugMetadataVersionFromModule(file) == llvm::DEBUG_METADATA_VERSION;
}

// A declaration like a file's function or variable, which refers to nothing in the file.
inline llvm::GlobalObject *declareLike(const llvm::GlobalObject &source, const llvm::Twine &name, TypeMap &types,
                                       llvm::Module &module) {
  using namespace llvm;
  Type *type = types.remapType(source.getValueType());
  const auto linkage = source.hasExternalWeakLinkage() ? source.getLinkage() : GlobalValue::ExternalLinkage;
  if (auto *variable = dyn_cast<GlobalVariable>(&source)) {
    auto *made = new GlobalVariable(module, type, variable->isConstant(), linkage, nullptr, name, nullptr,
                                    variable->getThreadLocalMode(), source.getAddressSpace());
    made->copyAttributesFrom(variable);
    return made;
  }
  Function *made = Function::Create(cast<FunctionType>(type), linkage, source.getAddressSpace(), name, &module);
  made->copyAttributesFrom(cast<Function>(&source));
  // This drops the personality and the prefix.
  made->dropAllReferences();
  made->setAttributes(types.remap(made->getAttributes(), module.getContext()));
  return made;
}

// LLVM wants a location on each call that could be inlined.
inline void locateCall(llvm::User *user) {
  auto *call = llvm::dyn_cast<llvm::CallBase>(user);
  if (!call || call->getDebugLoc() || !call->getCalledFunction())
    return;
  if (llvm::DISubprogram *scope = call->getFunction()->getSubprogram())
    call->setDebugLoc(llvm::DILocation::get(scope->getContext(), 0, 0, scope));
}

inline void copyFunction(llvm::Function &source, llvm::Function &target, llvm::ValueMapper &mapper, TypeMap &types) {
  using namespace llvm;
  if (!keepsDebugInfo(*source.getParent(), *target.getParent()))
    stripDebugInfo(source);
  ValueToValueMapTy cloned;
  Function *twin = CloneFunction(&source, cloned);
  takeDebugFormat(*twin, *target.getParent());
  mapper.remapFunction(*twin);

  target.deleteBody();
  target.copyAttributesFrom(twin);
  target.setAttributes(types.remap(twin->getAttributes(), target.getContext()));
  target.copyMetadata(twin, 0);
  target.splice(target.end(), twin);
  for (auto [old, argument] : zip(twin->args(), target.args())) {
    old.replaceAllUsesWith(&argument);
    argument.takeName(&old);
  }
  twin->eraseFromParent();

  for (Instruction &instruction : instructions(target))
    locateCall(&instruction);
  if (target.getSubprogram())
    for_each(target.users(), locateCall);
}

inline void copyVariable(llvm::GlobalVariable &source, llvm::GlobalVariable &target, llvm::ValueMapper &mapper) {
  using namespace llvm;
  const MaybeAlign declared = target.getAlign();
  target.copyAttributesFrom(&source);
  target.setConstant(source.isConstant());
  replaceInitializer(target, mapper.mapConstant(*source.getInitializer()));
  // The code that was there counts on what it declared.
  if (declared && *declared > target.getAlign().valueOrOne())
    target.setAlignment(std::max(*declared, target.getParent()->getDataLayout().getPreferredAlign(&target)));

  if (!keepsDebugInfo(*source.getParent(), *target.getParent()))
    source.eraseMetadata(LLVMContext::MD_dbg);
  SmallVector<std::pair<unsigned, MDNode *>> attached;
  source.getAllMetadata(attached);
  target.clearMetadata();
  for (const auto &[kind, node] : attached)
    target.addMetadata(kind, *mapper.mapMDNode(*node));
}

// `source` must have been read, and `target` must fit it.
inline void copyDefinition(llvm::GlobalObject &source, llvm::GlobalObject &target, llvm::ValueMapper &mapper,
                           TypeMap &types) {
  using namespace llvm;
  const auto significance = GlobalValue::getMinUnnamedAddr(source.getUnnamedAddr(), target.getUnnamedAddr());
  if (auto *function = dyn_cast<Function>(&source))
    copyFunction(*function, cast<Function>(target), mapper, types);
  else
    copyVariable(cast<GlobalVariable>(source), cast<GlobalVariable>(target), mapper);
  target.setUnnamedAddr(significance);
  target.setLinkage(source.hasPrivateLinkage() ? source.getLinkage() : GlobalValue::InternalLinkage);
}

// Makes `llvm.dbg.cu` list exactly those of the files' units that the module's code or variables come from.
inline void listUnits(llvm::Module &module, llvm::ArrayRef<llvm::DICompileUnit *> units) {
  using namespace llvm;
  NamedMDNode *list = module.getNamedMetadata("llvm.dbg.cu");
  if (!list || units.empty())
    return;
  const SmallPtrSet<MDNode *, 8> isLinked(units.begin(), units.end());
  const SmallVector<MDNode *> listed(list->operands());
  list->clearOperands();
  for (MDNode *unit : listed)
    if (!isLinked.contains(unit))
      list->addOperand(unit);

  DebugInfoFinder finder;
  finder.processModule(module);
  SmallPtrSet<const MDNode *, 8> reached(finder.compile_units().begin(), finder.compile_units().end());
  for (const GlobalVariable &variable : module.globals()) {
    SmallVector<DIGlobalVariableExpression *> descriptions;
    variable.getDebugInfo(descriptions);
    for (const DIGlobalVariableExpression *description : descriptions)
      reached.insert(description->getVariable());
  }
  const auto isReached = [&](auto *description) { return reached.contains(description->getVariable()); };
  for (DICompileUnit *unit : units)
    if (reached.contains(unit) || any_of(unit->getGlobalVariables(), isReached))
      list->addOperand(unit);
}

// What keeps a definition from being linked. Each function gives the reason, or nothing if there is none.
#pragma once

#include "types.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"

inline std::string shown(const llvm::Type *type) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  type->print(stream, /*IsForDebug=*/false, /*NoDetails=*/true);
  return text;
}

// The type of a symbol, with its address space if the other's is another.
inline std::string shown(const llvm::GlobalValue &symbol, const llvm::GlobalValue &other) {
  std::string text = "`" + shown(symbol.getValueType()) + "`";
  if (symbol.getAddressSpace() != other.getAddressSpace())
    text += " in address space " + std::to_string(symbol.getAddressSpace());
  return text;
}

// C declares a variable of an unknown size with an opaque struct or an empty array.
inline bool admitsAnySize(llvm::Type *declared, llvm::Type *defined) {
  if (auto *fields = llvm::dyn_cast<llvm::StructType>(declared))
    return fields->isOpaque() && !defined->isFunctionTy();
  return declared->isArrayTy() && declared->getArrayNumElements() == 0 && !defined->isFunctionTy();
}

// The initialiser of `llvm.used` or `llvm.compiler.used`, which stay behind in their file.
inline bool isUsedList(const llvm::User &user) {
  return llvm::isa<llvm::ConstantArray>(user) && all_of(user.users(), [](const llvm::User *holder) {
           return holder->getName() == "llvm.used" || holder->getName() == "llvm.compiler.used";
         });
}

// Compares a file's symbol with the module's of that name. The reason is a pair of what each of the two has.
// `user` is the one whose uses will reach the other.
inline std::optional<std::pair<std::string, std::string>> mismatch(TypeMap &types, const llvm::GlobalValue &own,
                                                                   const llvm::GlobalValue &modules,
                                                                   const llvm::GlobalValue &user) {
  using namespace llvm;
  const GlobalValue &used = &user == &own ? modules : own;
  const bool fits = types.unify(own.getValueType(), modules.getValueType()) ||
                    admitsAnySize(user.getValueType(), used.getValueType()) ||
                    (used.isDeclaration() && admitsAnySize(used.getValueType(), user.getValueType()));
  if (!fits || own.getAddressSpace() != modules.getAddressSpace())
    return {{"the type " + shown(own, modules), shown(modules, own)}};

  auto *caller = dyn_cast<Function>(&user), *callee = dyn_cast<Function>(&used);
  if (!caller || !callee)
    return std::nullopt;
  const auto inOrder = [&](std::string users, std::string useds) {
    return &user == &own ? std::pair(users, useds) : std::pair(useds, users);
  };
  // A direct call is given the convention of its callee, and gains any `byval`.
  const auto isAddress = [](const Use &use) {
    auto *call = dyn_cast<CallBase>(use.getUser());
    return call ? !call->isCallee(&use) : !isUsedList(*use.getUser());
  };
  if (caller->getCallingConv() != callee->getCallingConv() && any_of(caller->materialized_uses(), isAddress))
    return inOrder("the calling convention " + std::to_string(caller->getCallingConv()) + " and its address taken",
                   "the calling convention " + std::to_string(callee->getCallingConv()));
  for (unsigned place = 0; place < caller->arg_size(); ++place)
    if (caller->hasParamAttribute(place, Attribute::ByVal) && !callee->hasParamAttribute(place, Attribute::ByVal))
      return inOrder("`byval` on parameter " + std::to_string(place + 1), "no `byval`");
  return std::nullopt;
}

inline bool liesAlike(llvm::Type *type, const llvm::DataLayout &first, const llvm::DataLayout &second) {
  if (!type->isSized())
    return true;
  if (first.getTypeAllocSize(type) != second.getTypeAllocSize(type))
    return false;
  if (auto *fields = llvm::dyn_cast<llvm::StructType>(type))
    if (first.getStructLayout(fields)->getMemberOffsets() != second.getStructLayout(fields)->getMemberOffsets())
      return false;
  if (type->subtypes().empty())
    return first.isBigEndian() == second.isBigEndian() || first.getTypeAllocSize(type).getKnownMinValue() == 1;
  return all_of(type->subtypes(), [&](llvm::Type *part) { return liesAlike(part, first, second); });
}

// Data layouts may differ in all that a definition does not keep in memory. A module that has none takes any.
inline std::string layoutObstacle(const llvm::GlobalObject &definition, const llvm::Module &module) {
  using namespace llvm;
  const DataLayout &own = definition.getParent()->getDataLayout(), &modules = module.getDataLayout();
  if (own.isDefault() || modules.isDefault() || own == modules)
    return {};
  SmallSetVector<Type *, 8> stored;
  stored.insert(definition.getValueType());
  if (auto *function = dyn_cast<Function>(&definition))
    for (const Instruction &instruction : instructions(function)) {
      if (auto *slot = dyn_cast<AllocaInst>(&instruction))
        stored.insert(slot->getAllocatedType());
      else if (auto *step = dyn_cast<GetElementPtrInst>(&instruction))
        stored.insert(step->getSourceElementType());
      else if (Type *accessed = instruction.getAccessType())
        stored.insert(accessed);
    }
  for (Type *type : stored)
    if (!liesAlike(type, own, modules))
      return "the file's data layout puts `" + shown(type) + "` in memory otherwise than the input's does";
  return {};
}

// For a definition that has been read.
inline std::string obstacle(const llvm::GlobalObject &definition, const llvm::Module &module) {
  using namespace llvm;
  if (auto *function = dyn_cast<Function>(&definition))
    if (any_of(*function, [](const BasicBlock &block) { return block.hasAddressTaken(); }))
      return "the address of one of its blocks is taken";
  const GlobalVariable *constructors = definition.getParent()->getNamedGlobal("llvm.global_ctors");
  if (auto *variable = dyn_cast<GlobalVariable>(&definition); variable && !variable->isConstant())
    if (constructors && constructors->hasInitializer() && !constructors->getInitializer()->isNullValue())
      return "one of the file's `llvm.global_ctors` may have to set it, and those are not linked";
  return layoutObstacle(definition, module);
}

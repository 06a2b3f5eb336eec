// What attributes and metadata promise, and which promises a rewrite may break.

#include "shim.h"

#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/ModRef.h"

using namespace llvm;

// Names serve every version of LLVM, and one that a version lacks is skipped.
static AttributeMask attributesNamed(std::initializer_list<StringRef> names) {
  AttributeMask mask;
  for (StringRef name : names)
    if (const auto kind = Attribute::getAttrKindFromName(name); kind != Attribute::None)
      mask.addAttribute(kind);
  return mask;
}

// What is claimed of one value, and need not hold for another.
static const AttributeMask &valuePromises() {
  static const AttributeMask mask = attributesNamed(
      {"nonnull", "noundef", "dereferenceable", "dereferenceable_or_null", "range", "nofpclass", "noalias",
       "returned", "initializes", "writable", "dead_on_unwind", "dead_on_return"});
  return mask;
}

static bool isValuePromise(StringRef metadata) {
  return is_contained({"tbaa", "tbaa.struct", "range", "nonnull", "align", "dereferenceable",
                       "dereferenceable_or_null", "noundef", "nofpclass", "invariant.load", "invariant.group",
                       "alias.scope", "noalias", "noalias.addrspace", "callees", "captures", "DIAssignID"},
                      metadata);
}

template <typename Action> static void forEachCall(Function *callee, Action action) {
  for (User *user : callee->users())
    if (auto *call = dyn_cast<CallBase>(user); call && call->getCalledOperand() == callee)
      action(call);
}

static bool hasSameInputs(const Instruction *a, const Instruction *b) {
  return a->getType() == b->getType() && equal(a->operand_values(), b->operand_values());
}

static void inheritAttributes(CallBase *call, const CallBase *root) {
  const AttributeList old = root->getAttributes();
  LLVMContext &context = call->getContext();
  bool changed = call->arg_size() != root->arg_size();
  SmallVector<AttributeSet> parameters(call->arg_size());
  for (unsigned at = 0; at < std::min(call->arg_size(), root->arg_size()); ++at) {
    const Value *argument = call->getArgOperand(at), *was = root->getArgOperand(at);
    parameters[at] = argument->getType() == was->getType() ? old.getParamAttrs(at) : AttributeSet();
    if (argument == was)
      continue;
    changed = true;
    parameters[at] = parameters[at].removeAttributes(context, valuePromises());
    // The alignment of a copy is part of the calling convention.
    if (!root->isPassPointeeByValueArgument(at))
      parameters[at] = parameters[at].removeAttribute(context, Attribute::Alignment);
  }
  AttributeSet result = call->getType() == root->getType() ? old.getRetAttrs() : AttributeSet();
  if (changed)
    result = result.removeAttributes(context, valuePromises()).removeAttribute(context, Attribute::Alignment);
  call->setAttributes(AttributeList::get(context, old.getFnAttrs(), result, parameters));
  call->setCallingConv(root->getCallingConv());
  auto *plain = dyn_cast<CallInst>(call);
  if (auto *was = dyn_cast<CallInst>(root); plain && was && !(changed && was->isTailCall()))
    plain->setTailCallKind(was->getTailCallKind());
}

// A call must pass its arguments as the callee expects them.
static void followCallee(CallBase *call, Function *callee) {
  call->setCallingConv(callee->getCallingConv());
  const auto convention = {Attribute::ByVal, Attribute::ByRef, Attribute::StructRet,
                           Attribute::InReg, Attribute::ZExt,  Attribute::SExt};
  for (const auto kind : convention) {
    if (const Attribute result = callee->getAttributes().getRetAttrs().getAttribute(kind); result.isValid())
      call->addRetAttr(result);
    for (unsigned at = 0; at < callee->arg_size(); ++at)
      if (callee->hasParamAttribute(at, kind))
        call->addParamAttr(at, callee->getParamAttribute(at, kind));
  }
}

// Gives a new instruction its root's source location and, if it `inherits`, whatever else still holds.
extern "C" void gpufix_inherit(Instruction *instruction, Instruction *root, bool inherits) {
  instruction->setDebugLoc(root->getDebugLoc());
  auto *call = dyn_cast<CallBase>(instruction);
  Function *callee = call ? call->getCalledFunction() : nullptr;
  // LLVM wants a location on every call that could be inlined.
  if (DISubprogram *scope = instruction->getFunction()->getSubprogram();
      scope && callee && !root->getDebugLoc())
    instruction->setDebugLoc(DILocation::get(scope->getContext(), 0, 0, scope));

  if (auto *slot = dyn_cast<AllocaInst>(instruction); slot && inherits && isa<AllocaInst>(root)) {
    slot->setUsedWithInAlloca(cast<AllocaInst>(root)->isUsedWithInAlloca());
    slot->setSwiftError(cast<AllocaInst>(root)->isSwiftError());
  }
  if (inherits && call && isa<CallBase>(root))
    inheritAttributes(call, cast<CallBase>(root));
  else if (callee)
    followCallee(call, callee);
  for (unsigned at = 0; callee && !callee->isIntrinsic() && at < callee->arg_size(); ++at) {
    auto *constant = dyn_cast<Constant>(call->getArgOperand(at));
    const bool passed =
        inherits && isa<CallBase>(root) && at < root->getNumOperands() && root->getOperand(at) == constant;
    if (constant && !passed && (isa<UndefValue>(constant) || isa<ConstantPointerNull>(constant)))
      callee->removeParamAttrs(at, attributesNamed({"nonnull", "noundef", "dereferenceable"}));
  }
  if (!inherits || instruction->getOpcode() != root->getOpcode() || !root->hasMetadataOtherThanDebugLoc())
    return;

  SmallVector<std::pair<unsigned, MDNode *>> attached;
  root->getAllMetadataOtherThanDebugLoc(attached);
  SmallVector<StringRef, 64> names;
  root->getContext().getMDKindNames(names);
  const bool same = hasSameInputs(instruction, root);
  // Weights belong to successors, or to the arms of a select, in their order.
  const bool sameEdges = root->isTerminator() ? equal(successors(root), successors(instruction)) : same;
  for (auto [kind, node] : attached)
    if ((same || !isValuePromise(names[kind])) && (sameEdges || kind != LLVMContext::MD_prof))
      instruction->setMetadata(kind, node);
}

// A block now goes on to a return, so no call on the way there may be `noreturn`.
extern "C" void gpufix_block_returns(BasicBlock *last) {
  SmallVector<BasicBlock *> blocks{last};
  SmallPtrSet<BasicBlock *, 8> seen{last};
  while (!blocks.empty()) {
    BasicBlock *block = blocks.pop_back_val();
    for (Instruction &instruction : *block) {
      auto *call = dyn_cast<CallBase>(&instruction);
      if (!call || !call->doesNotReturn())
        continue;
      call->removeFnAttr(Attribute::NoReturn);
      if (Function *callee = call->getCalledFunction(); callee && !callee->isIntrinsic())
        callee->removeFnAttr(Attribute::NoReturn);
    }
    for (BasicBlock *earlier : predecessors(block))
      if (earlier->getSingleSuccessor() && seen.insert(earlier).second)
        blocks.push_back(earlier);
  }
}

// A function has a new way to return, of which nothing that was said about its result need hold.
extern "C" void gpufix_function_returns(Function *function, bool undefinedResult) {
  auto weaken = [&](auto *functionOrCall) {
    functionOrCall->removeFnAttr(Attribute::NoReturn);
    const bool isDefined = functionOrCall->getAttributes().hasRetAttr(Attribute::NoUndef) && !undefinedResult;
    functionOrCall->removeRetAttrs(valuePromises());
    functionOrCall->removeRetAttr(Attribute::Alignment);
    if (isDefined)
      functionOrCall->addRetAttr(Attribute::NoUndef);
    for (unsigned at = 0; at < functionOrCall->arg_size(); ++at)
      functionOrCall->removeParamAttr(at, Attribute::Returned);
  };
  weaken(function);
  forEachCall(function, weaken);
}

// A function has gained an effect, and so have all that call it.
extern "C" void gpufix_function_acts(Function *changed) {
  const AttributeMask limits = attributesNamed({"memory", "speculatable", "nosync", "nofree"});
  SmallVector<Function *> functions{changed};
  SmallPtrSet<Function *, 8> seen{changed};
  while (!functions.empty()) {
    Function *function = functions.pop_back_val();
    function->removeFnAttrs(limits);
    forEachCall(function, [&](CallBase *call) {
      call->removeFnAttrs(limits);
      if (seen.insert(call->getFunction()).second)
        functions.push_back(call->getFunction());
    });
  }
}

struct Promises {
  bool movable, allocates;
  // One bit for each argument that is written through.
  uint64_t writes;
};

// Whether a function, or a call, always returns and writes through its arguments at most.
extern "C" bool gpufix_promises(Value *functionOrCall, Promises &out) {
  auto *call = dyn_cast<CallBase>(functionOrCall);
  auto *function = dyn_cast<Function>(functionOrCall);
  auto has = [&](Attribute::AttrKind kind) {
    return call ? call->hasFnAttr(kind) : function->hasFnAttribute(kind);
  };
  auto *transfer = dyn_cast<MemIntrinsic>(functionOrCall);
  if (!has(Attribute::WillReturn) || !has(Attribute::NoUnwind) || has(Attribute::NoReturn) ||
      (transfer && transfer->isVolatile()))
    return false;

  const MemoryEffects memory = call ? call->getMemoryEffects() : function->getMemoryEffects();
  const Attribute kind =
      call ? call->getFnAttr(Attribute::AllocKind) : function->getFnAttribute(Attribute::AllocKind);
  out = {};
  out.movable = memory.doesNotAccessMemory() && !has(Attribute::Convergent);
  out.allocates = kind.isValid() && (kind.getAllocKind() & AllocFnKind::Alloc) != AllocFnKind::Unknown;
  MemoryEffects elsewhere = memory.getWithoutLoc(IRMemLocation::ArgMem);
  if (!(out.allocates ? elsewhere.getWithoutLoc(IRMemLocation::InaccessibleMem) : elsewhere)
           .onlyReadsMemory())
    return false;
  if (!isModSet(memory.getModRef(IRMemLocation::ArgMem)))
    return true;

  const unsigned count = call ? call->arg_size() : function->arg_size();
  if (count > 64 || (function && function->isVarArg()))
    return false;
  for (unsigned at = 0; at < count; ++at) {
    Value *argument = call ? call->getArgOperand(at) : function->getArg(at);
    const bool reads = call ? call->onlyReadsMemory(at) : function->getArg(at)->onlyReadsMemory();
    out.writes |= uint64_t(argument->getType()->isPtrOrPtrVectorTy() && !reads) << at;
  }
  return true;
}

// The bits of `engine::ir::Linkage`.
extern "C" uint8_t gpufix_linkage(Function *function) {
  const bool isKernel =
      is_contained({CallingConv::PTX_Kernel, CallingConv::SPIR_KERNEL, CallingConv::AMDGPU_KERNEL},
                   function->getCallingConv());
  bool pinned = function->isUsedByMetadata(), addressTaken = false;
  SmallVector<const Value *> holders{function};
  SmallPtrSet<const Value *, 8> seen;
  // A declaration can have very many calls, and is removed only if LLVM itself sees no use.
  while (!holders.empty() && !addressTaken && !function->isDeclaration()) {
    const Value *holder = holders.pop_back_val();
    for (const User *user : holder->users()) {
      if (isa<Instruction>(user)) {
        addressTaken |= holder != function && !isa<BlockAddress>(holder);
        continue;
      }
      pinned = true;
      if (auto *global = dyn_cast<GlobalValue>(user))
        addressTaken |= global->getName() != "llvm.used" && global->getName() != "llvm.compiler.used";
      else if (seen.insert(user).second)
        holders.push_back(user);
    }
  }
  const bool isDefined = !function->isDeclaration();
  return function->hasLocalLinkage() | function->isInterposable() << 1 | isKernel << 2 | addressTaken << 3 |
         pinned << 4 | (isDefined && !function->hasExactDefinition()) << 5;
}

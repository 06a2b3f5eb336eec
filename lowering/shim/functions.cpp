// How functions are tied to each other and to the world, and inlining.

#include "shim.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

static bool isKernel(const Function &function) {
  return is_contained({CallingConv::PTX_Kernel, CallingConv::SPIR_KERNEL, CallingConv::AMDGPU_KERNEL},
                      function.getCallingConv());
}

extern "C" bool gpufix_has_kernel_convention(Module *module) { return any_of(*module, isKernel); }

// The bits of `engine::ir::Linkage`.
extern "C" uint8_t gpufix_linkage(Function *function) {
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
  // The linker takes a comdat whole, so a member that others came with has to stay.
  const Comdat *comdat = function->getComdat();
  const bool isCopy = function->hasLinkOnceLinkage() && (!comdat || comdat->getUsers().size() == 1);
  return function->hasLocalLinkage() | function->isInterposable() << 1 | isKernel(*function) << 2 | addressTaken << 3 |
         pinned << 4 | (isDefined && !function->hasExactDefinition()) << 5 |
         (isCopy || function->hasAvailableExternallyLinkage()) << 6;
}

extern "C" bool gpufix_has_address_taken(Function *function) {
  return function->hasAddressTaken(nullptr, /*IgnoreCallbackUses=*/false, /*IgnoreAssumeLikeCalls=*/false,
                                   /*IgnoreLLVMUsed=*/true);
}

extern "C" bool gpufix_calls_indirectly(Function *function) {
  return any_of(instructions(function), [](const Instruction &instruction) {
    auto *call = dyn_cast<CallBase>(&instruction);
    return call && !call->getCalledFunction() && !call->isInlineAsm();
  });
}

// Writes the address of each function that a node of some named metadata has as an operand.
extern "C" bool gpufix_listed_functions(Module *module, Text name, Sink addresses) {
  const NamedMDNode *list = module->getNamedMetadata(StringRef(name));
  if (!list)
    return false;
  for (const MDNode *node : list->operands())
    for (const MDOperand &operand : node->operands())
      if (auto *listed = mdconst::dyn_extract_or_null<Constant>(operand))
        if (auto *function = dyn_cast<Function>(listed->stripPointerCastsAndAliases()))
          addresses({reinterpret_cast<const char *>(&function), sizeof function});
  return true;
}

// Whether a body means the same wherever it is put.
extern "C" bool gpufix_is_inlinable(Function *callee) {
  for (BasicBlock &block : *callee) {
    if (block.hasAddressTaken() || isa<IndirectBrInst>(block.getTerminator()))
      return false;
    for (Instruction &instruction : block) {
      auto *call = dyn_cast<CallBase>(&instruction);
      const auto tied = {Intrinsic::vastart, Intrinsic::localescape, Intrinsic::icall_branch_funnel};
      if (call && (call->hasFnAttr(Attribute::ReturnsTwice) || is_contained(tied, call->getIntrinsicID())))
        return false;
    }
  }
  return !callee->isPresplitCoroutine();
}

// Whether the attributes, the collectors and the personalities of two functions let one take in the other.
extern "C" bool gpufix_are_compatible(Function *caller, Function *callee) {
  if (caller->hasGC() && callee->hasGC() && caller->getGC() != callee->getGC())
    return false;
  if (caller->hasPersonalityFn() && callee->hasPersonalityFn() &&
      caller->getPersonalityFn()->stripPointerCasts() != callee->getPersonalityFn()->stripPointerCasts())
    return false;
  // LLVM 18 leaves this to the inliner, which then fails.
  if (callee->hasFnAttribute(Attribute::StrictFP) && !caller->hasFnAttribute(Attribute::StrictFP))
    return false;
  return AttributeFuncs::areInlineCompatible(*caller, *callee);
}

extern "C" bool gpufix_inline(CallBase *call, Sink complaint) {
  InlineFunctionInfo info;
  const InlineResult result = InlineFunction(*call, info, /*MergeAttributes=*/true, nullptr, /*InsertLifetime=*/false);
  complaint(result.isSuccess() ? "" : result.getFailureReason());
  return result.isSuccess();
}

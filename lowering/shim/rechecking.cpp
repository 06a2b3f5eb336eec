// Tells that a function is still valid after a few edits, without having the verifier judge each instruction again.
//
// An instruction that is valid stays so when an operand gives way to another number of its type, as every optimisation
// assumes. So the verifier is shown only copies of those that are new or changed. What it asks of a function as a whole
// is checked here, in one walk. Every `false` only means that the verifier must see the whole function.

#include "shim.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Verifier.h"

using namespace llvm;

// Whether the verifier has rules of its own for where an instruction stands. Those for intrinsics are about ones that
// are variadic or give a token, such as `llvm.localescape` and `llvm.experimental.convergence.loop`.
static bool isTiedToItsPlace(const Instruction &instruction) {
  if (auto *call = dyn_cast<CallInst>(&instruction))
    return call->isMustTailCall() || call->hasOperandBundles() || call->getType()->isTokenTy() ||
           (call->getFunctionType()->isVarArg() && call->getIntrinsicID() != Intrinsic::not_intrinsic);
  return instruction.isTerminator() && !isa<BranchInst, SwitchInst, ReturnInst, UnreachableInst>(instruction);
}

// Whether a phi has an entry of its type for each edge, and one value for each predecessor.
static bool fitsItsBlock(const PHINode &phi) {
  SmallVector<std::pair<const BasicBlock *, const Value *>, 8> entries;
  for (const Use &value : phi.incoming_values()) {
    if (value->getType() != phi.getType())
      return false;
    entries.emplace_back(phi.getIncomingBlock(value), value);
  }
  SmallVector<const BasicBlock *, 8> sources(predecessors(phi.getParent()));
  sort(entries), sort(sources);
  const auto disagree = [](auto a, auto b) { return a.first == b.first && a.second != b.second; };
  return equal(make_first_range(entries), sources) &&
         std::adjacent_find(entries.begin(), entries.end(), disagree) == entries.end();
}

static bool isAvailable(const Use &operand, const Instruction &user, const DominatorTree &tree) {
  const Function *function = tree.getRoot()->getParent();
  if (auto *argument = dyn_cast<Argument>(operand))
    return argument->getParent() == function;
  auto *definition = dyn_cast<Instruction>(operand);
  if (!definition)
    return true;
  if (definition->getParent() == user.getParent() && !isa<PHINode>(user))
    return definition->comesBefore(&user);
  return definition->getParent() && definition->getFunction() == function && tree.dominates(definition, operand);
}

// Whether blocks start and end as they must, and definitions dominate their uses.
static bool holdsTogether(Function &function) {
  const auto staysHere = [&](const BasicBlock *target) { return target->getParent() == &function; };
  for (BasicBlock &block : function)
    if (block.empty() || !block.back().isTerminator() || !all_of(successors(&block), staysHere))
      return false;
  if (!pred_empty(&function.getEntryBlock()))
    return false;
  const DominatorTree tree(function);
  for (const BasicBlock &block : function) {
    bool isAmongPhis = true;
    for (const Instruction &instruction : block) {
      auto *phi = dyn_cast<PHINode>(&instruction);
      if (phi && !(isAmongPhis && fitsItsBlock(*phi)))
        return false;
      isAmongPhis = phi;
      if (isTiedToItsPlace(instruction) || (instruction.isTerminator() && &instruction != &block.back()))
        return false;
      for (const Use &operand : instruction.operands())
        if (!isAvailable(operand, instruction, tree))
          return false;
    }
  }
  return true;
}

// Whether a copy fares with the verifier as the instruction would. It can mind where a pointer or metadata comes from,
// and what an intrinsic is called from, unless that may be moved anywhere.
static bool canBeJudgedAlone(const Instruction *instruction) {
  const auto isPlain = [](const Value *value) {
    const Type *type = value->getType();
    return type->isIntOrIntVectorTy() || type->isFPOrFPVectorTy() || type->isVoidTy() || type->isLabelTy();
  };
  if (!isPlain(instruction) || (isa<PHINode>(instruction) && instruction->hasMetadata()))
    return false;
  auto *call = dyn_cast<CallInst>(instruction);
  if (!call)
    return all_of(instruction->operands(), isPlain);
  const Function *callee = call->getCalledFunction();
  return callee && (!callee->isIntrinsic() || callee->isSpeculatable()) && all_of(call->args(), isPlain);
}

// Has the verifier judge the attributes of a function and copies of some instructions, in a twin that has no others.
static bool areWellFormed(Function &function, ArrayRef<Instruction *> instructions) {
  Function *twin = Function::Create(function.getFunctionType(), GlobalValue::ExternalLinkage,
                                    function.getAddressSpace(), "", function.getParent());
  twin->setCallingConv(function.getCallingConv());
  twin->setAttributes(function.getAttributes());
  LLVMContext &context = function.getContext();
  BasicBlock *block = BasicBlock::Create(context, "", twin);
  for (const Instruction *instruction : instructions) {
    // `fitsItsBlock` has asked all there is to ask.
    if (isa<PHINode>(instruction))
      continue;
    BasicBlock *next = instruction->isTerminator() ? BasicBlock::Create(context, "", twin) : block;
    Instruction *copy = instruction->clone();
    for (Use &operand : copy->operands()) {
      if (isa<BasicBlock>(operand))
        operand = next;
      else if (isa<Instruction, Argument>(operand))
        operand = new FreezeInst(PoisonValue::get(operand->getType()), "", block);
    }
    copy->insertInto(block, block->end());
    block = next;
  }
  new UnreachableInst(context, block);
  const bool isBroken = verifyFunction(*twin);
  twin->eraseFromParent();
  return !isBroken;
}

// The function was valid. Since then these instructions were made or changed, and numbers were replaced.
extern "C" bool gpufix_is_still_valid(Function *function, Instruction **first, size_t count) {
  // Debug information and exception handling have rules that span a function, and so does `naked`.
  if (function->getSubprogram() || function->hasPersonalityFn() || function->hasFnAttribute(Attribute::Naked))
    return false;
  const ArrayRef touched(first, count);
  return all_of(touched, canBeJudgedAlone) && holdsTogether(*function) && areWellFormed(*function, touched);
}

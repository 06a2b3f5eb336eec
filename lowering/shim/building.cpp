// Makes, changes and erases instructions. Nothing here folds constants.

#include "shim.h"
#include "versions.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/ValueHandle.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

extern "C" void gpufix_set_flags(Instruction *instruction, uint32_t flags) {
  setNewerFlags(instruction, flags);
  if (isa<OverflowingBinaryOperator>(instruction)) {
    instruction->setHasNoUnsignedWrap(flags & Nuw);
    instruction->setHasNoSignedWrap(flags & Nsw);
  } else if (isa<PossiblyExactOperator>(instruction)) {
    instruction->setIsExact(flags & Exact);
  } else if (auto *disjoint = dyn_cast<PossiblyDisjointInst>(instruction)) {
    disjoint->setIsDisjoint(flags & Disjoint);
  } else if (isa<PossiblyNonNegInst>(instruction)) {
    instruction->setNonNeg(flags & NonNegative);
  } else if (isa<FPMathOperator>(instruction)) {
    FastMathFlags math;
    math.setAllowReassoc(flags & 1), math.setNoNaNs(flags & 2), math.setNoInfs(flags & 4);
    math.setNoSignedZeros(flags & 8), math.setAllowReciprocal(flags & 16), math.setAllowContract(flags & 32);
    math.setApproxFunc(flags & 64);
    instruction->copyFastMathFlags(math);
  }
}

extern "C" void gpufix_set_operands(Instruction *instruction, Value **operands, size_t count) {
  if (auto *phi = dyn_cast<PHINode>(instruction)) {
    while (unsigned entries = phi->getNumIncomingValues())
      phi->removeIncomingValue(entries - 1, /*DeletePHIIfEmpty=*/false);
    for (size_t at = 0; at < count; at += 2)
      phi->addIncoming(operands[at], cast<BasicBlock>(operands[at + 1]));
    return;
  }
  const bool branches = instruction->isTerminator() && !isa<CallBase>(instruction);
  const size_t values = count - (branches ? instruction->getNumSuccessors() : 0);
  for (size_t at = 0; at < values; ++at)
    instruction->setOperand(at, operands[at]);
  for (size_t at = values; at < count; ++at)
    instruction->setSuccessor(at - values, cast<BasicBlock>(operands[at]));
}

extern "C" uint8_t gpufix_scope(LLVMContext *context, Text name) {
  return context->getOrInsertSyncScopeID(name);
}

extern "C" Constant *gpufix_number(Type *type, const uint64_t *words, size_t count) {
  const APInt bits(type->getScalarSizeInBits(), ArrayRef(words, count));
  if (type->isIntOrIntVectorTy())
    return ConstantInt::get(type, bits);
  return ConstantFP::get(type, APFloat(type->getScalarType()->getFltSemantics(), bits));
}

// The properties of a new instruction that `Details` has no room for.
struct Extras {
  // The indices, the mask or the cases.
  ConstantInt **list;
  size_t length;
  bool isAssembly, hasSideEffects;
  Text assembly, constraints;
  Manner manner;
  // A call takes its bundles from these.
  const Annotation *annotations;
  size_t annotationCount;
};

static Instruction *makeCall(const Details &details, ArrayRef<Value *> operands, const Extras &extras) {
  Value *callee = extras.isAssembly ? nullptr : operands.back();
  operands = operands.drop_back(!extras.isAssembly);
  SmallVector<BasicBlock *> blocks;
  for (Value *block : operands.take_back(details.successors))
    blocks.push_back(cast<BasicBlock>(block));
  operands = operands.drop_back(details.successors);
  ArrayRef<Value *> arguments = operands.drop_back(details.hidden),
                    hidden = operands.take_back(details.hidden);

  SmallVector<OperandBundleDef> bundles;
  for (const Annotation &bundle : ArrayRef(extras.annotations, extras.annotationCount)) {
    if (bundle.place != Annotation::InBundles)
      continue;
    if (bundle.number > hidden.size())
      return nullptr;
    bundles.emplace_back(StringRef(bundle.name).str(), hidden.take_front(bundle.number));
    hidden = hidden.drop_front(bundle.number);
  }
  SmallVector<Type *> parameters;
  for (Value *argument : arguments)
    parameters.push_back(argument->getType());
  FunctionType *type = FunctionType::get(details.result, parameters, /*isVarArg=*/false);
  if (details.callee) {
    type = cast<Function>(details.callee)->getFunctionType();
  } else if (extras.manner.fixedOperands >= 0) {
    type = FunctionType::get(details.result, ArrayRef(parameters).take_front(extras.manner.fixedOperands), true);
  }
  if (extras.isAssembly) {
    if (errorToBool(InlineAsm::verify(type, extras.constraints)))
      return nullptr;
    const uint8_t marks = extras.manner.marks;
    callee = InlineAsm::get(type, extras.assembly, extras.constraints, extras.hasSideEffects,
                            marks & Manner::AlignsStack, marks & Manner::Intel ? InlineAsm::AD_Intel : InlineAsm::AD_ATT,
                            marks & Manner::Throws);
  }
  if (details.opcode == Instruction::Invoke)
    return blocks.size() != 2 ? nullptr
                              : InvokeInst::Create(type, callee, blocks[0], blocks[1], arguments, bundles);
  if (details.opcode == Instruction::CallBr)
    return blocks.empty() ? nullptr
                          : CallBrInst::Create(type, callee, blocks[0], ArrayRef(blocks).drop_front(),
                                               arguments, bundles);
  return CallInst::Create(type, callee, arguments, bundles);
}

// LLVM's constructors trust their operands, so whatever they would crash on is checked here.
static Instruction *make(const Details &details, ArrayRef<Value *> operands, const Extras &extras) {
  LLVMContext &context = details.result->getContext();
  const unsigned opcode = details.opcode;
  const Align align = assumeAligned(details.align);
  const auto ordering = AtomicOrdering(details.ordering);
  auto block = [&](size_t at) { return cast<BasicBlock>(operands[at]); };
  SmallVector<unsigned> indices;
  for (ConstantInt *index : ArrayRef(extras.list, extras.length))
    indices.push_back(index->getLimitedValue(UINT32_MAX));

  if (Instruction::isBinaryOp(opcode))
    return BinaryOperator::Create(Instruction::BinaryOps(opcode), operands[0], operands[1]);
  if (Instruction::isCast(opcode))
    return CastInst::Create(Instruction::CastOps(opcode), operands[0], details.result);
  switch (opcode) {
  case Instruction::FNeg:
    return UnaryOperator::CreateFNeg(operands[0]);
  case Instruction::ICmp:
    return new ICmpInst(CmpInst::Predicate(CmpInst::ICMP_EQ + details.variant), operands[0], operands[1]);
  case Instruction::FCmp:
    return new FCmpInst(CmpInst::Predicate(CmpInst::FCMP_FALSE + details.variant), operands[0], operands[1]);
  case Instruction::Select:
    return SelectInst::Create(operands[0], operands[1], operands[2]);
  case Instruction::Freeze:
    return new FreezeInst(operands[0]);
  case Instruction::PHI: {
    for (size_t at = 1; at <= operands.size(); at += 2)
      if (at == operands.size() || !isa<BasicBlock>(operands[at]))
        return nullptr;
    PHINode *phi = PHINode::Create(details.result, operands.size() / 2);
    gpufix_set_operands(phi, const_cast<Value **>(operands.data()), operands.size());
    return phi;
  }
  case Instruction::ExtractElement:
    return ExtractElementInst::isValidOperands(operands[0], operands[1])
               ? ExtractElementInst::Create(operands[0], operands[1])
               : nullptr;
  case Instruction::InsertElement:
    return InsertElementInst::Create(operands[0], operands[1], operands[2]);
  case Instruction::ShuffleVector: {
    const SmallVector<int> mask(indices.begin(), indices.end());
    const bool valid = !mask.empty() && ShuffleVectorInst::isValidOperands(operands[0], operands[1], mask);
    return valid ? new ShuffleVectorInst(operands[0], operands[1], mask) : nullptr;
  }
  case Instruction::ExtractValue:
    return ExtractValueInst::getIndexedType(operands[0]->getType(), indices)
               ? ExtractValueInst::Create(operands[0], indices)
               : nullptr;
  case Instruction::InsertValue:
    return InsertValueInst::Create(operands[0], operands[1], indices);
  case Instruction::GetElementPtr: {
    const bool valid =
        details.subject && GetElementPtrInst::getIndexedType(details.subject, operands.drop_front());
    return valid ? GetElementPtrInst::Create(details.subject, operands[0], operands.drop_front()) : nullptr;
  }
  case Instruction::Alloca:
    return details.subject
               ? new AllocaInst(details.subject, details.result->getPointerAddressSpace(), operands[0], align)
               : nullptr;
  case Instruction::Load:
    return new LoadInst(details.result, operands[0], "", details.isVolatile, align, ordering, details.scope);
  case Instruction::Store:
    return new StoreInst(operands[0], operands[1], details.isVolatile, align, ordering, details.scope);
  case Instruction::Fence:
    return new FenceInst(context, ordering, details.scope);
  case Instruction::AtomicCmpXchg: {
    auto *exchange = new AtomicCmpXchgInst(operands[0], operands[1], operands[2], align, ordering,
                                           AtomicOrdering(details.failure), details.scope);
    exchange->setVolatile(details.isVolatile);
    exchange->setWeak(details.isWeak);
    return exchange;
  }
  case Instruction::AtomicRMW: {
    auto *update = new AtomicRMWInst(AtomicRMWInst::BinOp(details.variant), operands[0], operands[1], align,
                                     ordering, details.scope);
    update->setVolatile(details.isVolatile);
    return update;
  }
  case Instruction::VAArg:
    return new VAArgInst(operands[0], details.result);
  case Instruction::Call:
  case Instruction::Invoke:
  case Instruction::CallBr:
    return makeCall(details, operands, extras);
  case Instruction::Ret:
    return ReturnInst::Create(context, operands.empty() ? nullptr : operands[0]);
  case Instruction::Br:
    return operands.size() == 1 ? BranchInst::Create(block(0))
                                : BranchInst::Create(block(1), block(2), operands[0]);
  case Instruction::Switch: {
    SwitchInst *branch = SwitchInst::Create(operands[0], block(1), extras.length);
    for (size_t number = 0; number < extras.length; ++number)
      branch->addCase(extras.list[number], block(2 + number));
    return branch;
  }
  case Instruction::Unreachable:
    return new UnreachableInst(context);
  default:
    return nullptr;
  }
}

// Makes an instruction before another, wherever that still is, or last in a block. Returns null if it would be
// malformed.
extern "C" Instruction *gpufix_create(const Details &details, Value **operands, size_t count,
                                      const Extras &extras, BasicBlock *block, Instruction *before) {
  Instruction *instruction = make(details, ArrayRef(operands, count), extras);
  if (!instruction)
    return nullptr;
  gpufix_set_flags(instruction, details.flags);
  // A phi goes ahead of the debug records of the instruction after it; any other goes behind them.
  if (isa<PHINode>(instruction) && !(before && isa<PHINode>(before)))
    instruction->insertInto(block, afterPhis(block));
  else if (before)
    instruction->insertInto(before->getParent(), before->getIterator());
  else
    instruction->insertInto(block, block->end());
  return instruction;
}

// Moves an instruction, and those between it and the last terminator ahead of it, with their debug records. They go
// before another, or last in a block.
extern "C" void gpufix_move_run(Instruction *last, BasicBlock *block, Instruction *before) {
  SmallVector<Instruction *> run{last};
  for (Instruction *at = last->getPrevNode(); at && !at->isTerminator(); at = at->getPrevNode())
    run.push_back(at);
  for (Instruction *instruction : reverse(run))
    instruction->moveBeforePreserving(*block, before ? before->getIterator() : block->end());
}

// What is built for a function itself has that function's line.
extern "C" void gpufix_take_location(Instruction *instruction, Value *source) {
  auto *root = dyn_cast<Instruction>(source);
  if (!root) {
    if (DISubprogram *scope = instruction->getFunction()->getSubprogram())
      instruction->setDebugLoc(DILocation::get(scope->getContext(), scope->getLine(), 0, scope));
    return;
  }
  instruction->setDebugLoc(root->getDebugLoc());
  // LLVM wants a location on every call that could be inlined.
  auto *call = dyn_cast<CallBase>(instruction);
  if (DISubprogram *scope = instruction->getFunction()->getSubprogram();
      scope && call && call->getCalledFunction() && !root->getDebugLoc())
    instruction->setDebugLoc(DILocation::get(scope->getContext(), 0, 0, scope));
}

// Describes the variables that an instruction held by its operands, where LLVM can, and leaves its users poison.
extern "C" void gpufix_abandon(Value *value) {
  if (auto *instruction = dyn_cast<Instruction>(value); instruction && instruction->isUsedByMetadata())
    salvageDebugInfo(*instruction);
  Type *type = value->getType();
  value->replaceAllUsesWith(type->isTokenTy() ? Constant::getNullValue(type) : PoisonValue::get(type));
}

// Drops the debug information between a new terminator and the end of its block.
extern "C" void gpufix_end_block(Instruction *terminator) {
  auto rest = make_range(std::next(terminator->getIterator()), terminator->getParent()->end());
  for (Instruction &dropped : make_early_inc_range(rest)) {
    dropDebugRecords(dropped);
    if (isa<DbgInfoIntrinsic>(dropped))
      dropped.eraseFromParent();
  }
}

// Whether erasing a block or a function makes LLVM replace the constants that hold the address of a block.
extern "C" bool gpufix_has_block_address(Value *value) {
  auto isTaken = [](const BasicBlock &block) { return block.hasAddressTaken(); };
  auto *function = dyn_cast<Function>(value);
  return function ? any_of(*function, isTaken) : isa<BasicBlock>(value) && isTaken(*cast<BasicBlock>(value));
}

// Erases instructions, blocks and functions, which may use each other. A block comes after its instructions.
// Each of `followed` is changed to what takes its place.
extern "C" void gpufix_erase(Value **values, size_t count, Value **followed, size_t followedCount) {
  const std::vector<WeakTrackingVH> trackers(followed, followed + followedCount);
  for (Value *value : ArrayRef(values, count)) {
    if (auto *function = dyn_cast<Function>(value))
      function->dropAllReferences();
    else if (auto *instruction = dyn_cast<Instruction>(value))
      instruction->dropAllReferences();
  }
  for (Value *value : ArrayRef(values, count)) {
    if (auto *function = dyn_cast<Function>(value))
      function->eraseFromParent();
    else if (auto *instruction = dyn_cast<Instruction>(value))
      instruction->eraseFromParent();
    else if (auto *block = dyn_cast<BasicBlock>(value))
      block->eraseFromParent();
  }
  copy(trackers, followed);
}

extern "C" void gpufix_take_name(Value *value, Value *from) {
  if (from->hasName() && !value->hasName() && !value->getType()->isVoidTy())
    value->takeName(from);
}

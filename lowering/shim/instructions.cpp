// Reads, makes and moves instructions. Nothing here folds constants.
//
// Operands are in the engine's order: those that rules see, bundle operands, successors, the callee.
// A phi's are a value and a block for each edge.

#include "shim.h"
#include "versions.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

// What an instruction does, apart from its operands and the properties that are lists or text.
struct Details {
  Type *result;
  // What an `alloca` holds, or a `getelementptr` steps over.
  Type *subject;
  // A function that is called directly, or inline assembly.
  Value *callee;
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

static uint32_t flagsOf(const Value *value) {
  uint32_t flags = newerFlags(value);
  if (auto *wraps = dyn_cast<OverflowingBinaryOperator>(value)) {
    flags |= (wraps->hasNoUnsignedWrap() ? Nuw : 0u) | (wraps->hasNoSignedWrap() ? Nsw : 0u);
  } else if (auto *exact = dyn_cast<PossiblyExactOperator>(value)) {
    flags |= exact->isExact() ? Exact : 0u;
  } else if (auto *disjoint = dyn_cast<PossiblyDisjointInst>(value)) {
    flags |= disjoint->isDisjoint() ? Disjoint : 0u;
  } else if (auto *extension = dyn_cast<PossiblyNonNegInst>(value)) {
    flags |= extension->hasNonNeg() ? NonNegative : 0u;
  } else if (auto *math = dyn_cast<FPMathOperator>(value)) {
    const bool set[] = {math->hasAllowReassoc(),    math->hasNoNaNs(),        math->hasNoInfs(),    math->hasNoSignedZeros(),
                        math->hasAllowReciprocal(), math->hasAllowContract(), math->hasApproxFunc()};
    for (unsigned bit = 0; bit < std::size(set); ++bit)
      flags |= uint32_t(set[bit]) << bit;
  }
  return flags;
}

static void setFlags(Instruction *instruction, uint32_t flags) {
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

template <typename Access> static void describeAccess(const Access *access, AtomicOrdering ordering, Details &out) {
  out.align = access->getAlign().value();
  out.ordering = uint8_t(ordering);
  out.scope = access->getSyncScopeID();
  out.isVolatile = access->isVolatile();
}

// Describes an instruction or a constant expression.
extern "C" void gpufix_describe(User *user, Details &out) {
  out = {};
  out.result = user->getType();
  out.opcode = Operator::getOpcode(user);
  out.flags = flagsOf(user);
  out.scope = SyncScope::System;
  auto *instruction = dyn_cast<Instruction>(user);
  if (instruction && instruction->isTerminator())
    out.successors = instruction->getNumSuccessors();

  if (auto *gep = dyn_cast<GEPOperator>(user)) {
    out.subject = gep->getSourceElementType();
  } else if (auto *compare = dyn_cast<CmpInst>(user)) {
    out.variant = compare->getPredicate() - (isa<ICmpInst>(user) ? CmpInst::ICMP_EQ : CmpInst::FCMP_FALSE);
  } else if (auto *call = dyn_cast<CallBase>(user)) {
    out.opcode = isa<DbgInfoIntrinsic>(call) ? 0 : out.opcode;
    out.callee = call->isInlineAsm() ? call->getCalledOperand() : call->getCalledFunction();
    out.hidden = call->getNumTotalBundleOperands();
  } else if (auto *load = dyn_cast<LoadInst>(user)) {
    describeAccess(load, load->getOrdering(), out);
  } else if (auto *store = dyn_cast<StoreInst>(user)) {
    describeAccess(store, store->getOrdering(), out);
  } else if (auto *slot = dyn_cast<AllocaInst>(user)) {
    out.subject = slot->getAllocatedType();
    out.align = slot->getAlign().value();
  } else if (auto *update = dyn_cast<AtomicRMWInst>(user)) {
    describeAccess(update, update->getOrdering(), out);
    out.variant = update->getOperation();
  } else if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(user)) {
    describeAccess(exchange, exchange->getSuccessOrdering(), out);
    out.failure = uint8_t(exchange->getFailureOrdering());
    out.isWeak = exchange->isWeak();
  } else if (auto *fence = dyn_cast<FenceInst>(user)) {
    out.ordering = uint8_t(fence->getOrdering());
    out.scope = fence->getSyncScopeID();
  }
}

// Returns how many operands there are, and writes those that there is room for.
extern "C" size_t gpufix_operands(User *user, Value **out, size_t room) {
  size_t count = 0;
  auto add = [&](Value *operand) {
    if (count < room)
      out[count] = operand;
    ++count;
  };
  auto *instruction = dyn_cast<Instruction>(user);
  if (auto *phi = dyn_cast<PHINode>(user)) {
    for (unsigned entry = 0; entry < phi->getNumIncomingValues(); ++entry)
      add(phi->getIncomingValue(entry)), add(phi->getIncomingBlock(entry));
  } else if (instruction && instruction->isTerminator() && !isa<CallBase>(user)) {
    // A terminator has one value at most, and it comes first.
    if (user->getNumOperands() > 0 && !isa<BasicBlock>(user->getOperand(0)))
      add(user->getOperand(0));
    for (unsigned edge = 0, edges = instruction->getNumSuccessors(); edge < edges; ++edge)
      add(instruction->getSuccessor(edge));
  } else {
    for (Value *operand : user->operands())
      if (!isa<InlineAsm>(operand))
        add(operand);
  }
  return count;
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

extern "C" Text gpufix_opcode_name(uint32_t opcode) {
  return opcode < Instruction::OtherOpsEnd ? Instruction::getOpcodeName(opcode) : StringRef();
}

extern "C" Text gpufix_operation_name(uint32_t operation) {
  auto known = AtomicRMWInst::BinOp(operation);
  return operation <= AtomicRMWInst::LAST_BINOP ? AtomicRMWInst::getOperationName(known) : StringRef();
}

extern "C" Text gpufix_scope_name(LLVMContext *context, uint8_t scope) {
  SmallVector<StringRef> names;
  context->getSyncScopeNames(names);
  return names[scope];
}

extern "C" uint8_t gpufix_scope(LLVMContext *context, Text name) { return context->getOrInsertSyncScopeID(name); }

extern "C" ConstantInt *gpufix_case(SwitchInst *branch, uint32_t number) {
  return (branch->case_begin() + number)->getCaseValue();
}

// The bits of an integer or a float, or of each lane of a vector that has the same in all.
extern "C" bool gpufix_bits(Constant *constant, Sink little_endian) {
  if (constant->getType()->isVectorTy() && !(constant = constant->getSplatValue()))
    return false;
  auto *integer = dyn_cast<ConstantInt>(constant);
  auto *number = dyn_cast<ConstantFP>(constant);
  if (!integer && !number)
    return false;
  const APInt bits = integer ? integer->getValue() : number->getValueAPF().bitcastToAPInt();
  SmallVector<char, 16> bytes;
  for (unsigned at = 0; at < bits.getActiveBits(); at += 8)
    bytes.push_back(char(bits.getRawData()[at / 64] >> at % 64));
  little_endian({bytes.data(), bytes.size()});
  return true;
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
  // The instruction from which a call takes its bundle tags and whatever else is not stated.
  Instruction *like;
};

static Instruction *makeCall(const Details &details, ArrayRef<Value *> operands, const Extras &extras) {
  auto *like = dyn_cast_or_null<CallBase>(extras.like);
  Value *callee = extras.isAssembly ? nullptr : operands.back();
  operands = operands.drop_back(!extras.isAssembly);
  SmallVector<BasicBlock *> blocks;
  for (Value *block : operands.take_back(details.successors))
    blocks.push_back(cast<BasicBlock>(block));
  operands = operands.drop_back(details.successors);
  ArrayRef<Value *> arguments = operands.drop_back(details.hidden), hidden = operands.take_back(details.hidden);

  SmallVector<OperandBundleDef> bundles;
  for (unsigned number = 0; like && number < like->getNumOperandBundles(); ++number) {
    const OperandBundleUse bundle = like->getOperandBundleAt(number);
    if (bundle.Inputs.size() > hidden.size())
      return nullptr;
    bundles.emplace_back(bundle.getTagName().str(), hidden.take_front(bundle.Inputs.size()));
    hidden = hidden.drop_front(bundle.Inputs.size());
  }
  SmallVector<Type *> parameters;
  for (Value *argument : arguments)
    parameters.push_back(argument->getType());
  FunctionType *type = FunctionType::get(details.result, parameters, /*isVarArg=*/false);
  if (details.callee) {
    type = cast<Function>(details.callee)->getFunctionType();
  } else if (like && like->getFunctionType()->isVarArg()) {
    type = FunctionType::get(details.result, ArrayRef(parameters).take_front(like->getFunctionType()->getNumParams()), true);
  }
  if (extras.isAssembly) {
    if (errorToBool(InlineAsm::verify(type, extras.constraints)))
      return nullptr;
    auto *old = like ? dyn_cast<InlineAsm>(like->getCalledOperand()) : nullptr;
    callee = InlineAsm::get(type, extras.assembly, extras.constraints, extras.hasSideEffects, old && old->isAlignStack(),
                            old ? old->getDialect() : InlineAsm::AD_ATT, old && old->canThrow());
  }
  if (details.opcode == Instruction::Invoke)
    return blocks.size() != 2 ? nullptr : InvokeInst::Create(type, callee, blocks[0], blocks[1], arguments, bundles);
  if (details.opcode == Instruction::CallBr)
    return blocks.empty() ? nullptr : CallBrInst::Create(type, callee, blocks[0], ArrayRef(blocks).drop_front(), arguments, bundles);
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
    return ExtractElementInst::isValidOperands(operands[0], operands[1]) ? ExtractElementInst::Create(operands[0], operands[1]) : nullptr;
  case Instruction::InsertElement:
    return InsertElementInst::Create(operands[0], operands[1], operands[2]);
  case Instruction::ShuffleVector: {
    const SmallVector<int> mask(indices.begin(), indices.end());
    const bool valid = !mask.empty() && ShuffleVectorInst::isValidOperands(operands[0], operands[1], mask);
    return valid ? new ShuffleVectorInst(operands[0], operands[1], mask) : nullptr;
  }
  case Instruction::ExtractValue:
    return ExtractValueInst::getIndexedType(operands[0]->getType(), indices) ? ExtractValueInst::Create(operands[0], indices) : nullptr;
  case Instruction::InsertValue:
    return InsertValueInst::Create(operands[0], operands[1], indices);
  case Instruction::GetElementPtr: {
    const bool valid = details.subject && GetElementPtrInst::getIndexedType(details.subject, operands.drop_front());
    return valid ? GetElementPtrInst::Create(details.subject, operands[0], operands.drop_front()) : nullptr;
  }
  case Instruction::Alloca:
    return details.subject ? new AllocaInst(details.subject, details.result->getPointerAddressSpace(), operands[0], align) : nullptr;
  case Instruction::Load:
    return new LoadInst(details.result, operands[0], "", details.isVolatile, align, ordering, details.scope);
  case Instruction::Store:
    return new StoreInst(operands[0], operands[1], details.isVolatile, align, ordering, details.scope);
  case Instruction::Fence:
    return new FenceInst(context, ordering, details.scope);
  case Instruction::AtomicCmpXchg: {
    auto *exchange = new AtomicCmpXchgInst(operands[0], operands[1], operands[2], align, ordering, AtomicOrdering(details.failure), details.scope);
    exchange->setVolatile(details.isVolatile);
    exchange->setWeak(details.isWeak);
    return exchange;
  }
  case Instruction::AtomicRMW: {
    auto *update = new AtomicRMWInst(AtomicRMWInst::BinOp(details.variant), operands[0], operands[1], align, ordering, details.scope);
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
    return operands.size() == 1 ? BranchInst::Create(block(0)) : BranchInst::Create(block(1), block(2), operands[0]);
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

// Makes an instruction before another, or last in a block. Returns null if it would be malformed.
extern "C" Instruction *gpufix_create(const Details &details, Value **operands, size_t count, const Extras &extras,
                                      BasicBlock *block, Instruction *before) {
  Instruction *instruction = make(details, ArrayRef(operands, count), extras);
  if (!instruction)
    return nullptr;
  setFlags(instruction, details.flags);
  // A phi goes ahead of the debug records of the instruction after it; any other goes behind them.
  if (isa<PHINode>(instruction) && !(before && isa<PHINode>(before)))
    instruction->insertInto(block, block->getFirstNonPHIIt());
  else
    instruction->insertInto(block, before ? before->getIterator() : block->end());
  return instruction;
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

// Erases instructions, blocks and functions, which may use each other. A block comes after its instructions.
extern "C" void gpufix_erase(Value **values, size_t count) {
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
}

extern "C" void gpufix_take_name(Value *value, Value *from) {
  if (from->hasName() && !value->hasName() && !value->getType()->isVoidTy())
    value->takeName(from);
}

// Reads instructions and constants.

#include "shim.h"
#include "versions.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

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
    const bool set[] = {math->hasAllowReassoc(),  math->hasNoNaNs(),          math->hasNoInfs(),
                        math->hasNoSignedZeros(), math->hasAllowReciprocal(), math->hasAllowContract(),
                        math->hasApproxFunc()};
    for (unsigned bit = 0; bit < std::size(set); ++bit)
      flags |= uint32_t(set[bit]) << bit;
  }
  return flags;
}

template <typename Access>
static void describeAccess(const Access *access, AtomicOrdering ordering, Details &out) {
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

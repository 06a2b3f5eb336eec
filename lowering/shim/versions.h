// Every difference between LLVM 18 and 22 that the shim has to know.
#pragma once

#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"

// The bits of `dsl::Flags`, above the fast-math flags.
enum Flag : uint32_t {
  FastMath = 0x7f,
  Nuw = 1 << 7,
  Nsw = 1 << 8,
  Exact = 1 << 9,
  Disjoint = 1 << 10,
  NonNegative = 1 << 11,
  SameSign = 1 << 12,
  Nusw = 1 << 13,
  InBounds = 1 << 14,
};

// The flags of `getelementptr`, `trunc` and `icmp`.
inline uint32_t newerFlags(const llvm::Value *value) {
  uint32_t flags = 0;
  if (auto *gep = llvm::dyn_cast<llvm::GEPOperator>(value)) {
    flags |= gep->isInBounds() ? InBounds | Nusw : 0;
#if LLVM_VERSION_MAJOR >= 19
    flags |= (gep->hasNoUnsignedSignedWrap() ? Nusw : 0u) | (gep->hasNoUnsignedWrap() ? Nuw : 0u);
  } else if (auto *trunc = llvm::dyn_cast<llvm::TruncInst>(value)) {
    flags |= (trunc->hasNoSignedWrap() ? Nsw : 0u) | (trunc->hasNoUnsignedWrap() ? Nuw : 0u);
#endif
#if LLVM_VERSION_MAJOR >= 20
  } else if (auto *compare = llvm::dyn_cast<llvm::ICmpInst>(value)) {
    flags |= compare->hasSameSign() ? SameSign : 0u;
#endif
  }
  return flags;
}

// A flag that this LLVM lacks is left out, which is always sound.
inline void setNewerFlags(llvm::Instruction *instruction, uint32_t flags) {
  if (auto *gep = llvm::dyn_cast<llvm::GetElementPtrInst>(instruction)) {
#if LLVM_VERSION_MAJOR < 19
    gep->setIsInBounds(flags & InBounds);
#else
    using Wrap = llvm::GEPNoWrapFlags;
    gep->setNoWrapFlags((flags & InBounds ? Wrap::inBounds() : Wrap::none()) |
                        (flags & Nusw ? Wrap::noUnsignedSignedWrap() : Wrap::none()) |
                        (flags & Nuw ? Wrap::noUnsignedWrap() : Wrap::none()));
  } else if (auto *trunc = llvm::dyn_cast<llvm::TruncInst>(instruction)) {
    trunc->setHasNoSignedWrap(flags & Nsw);
    trunc->setHasNoUnsignedWrap(flags & Nuw);
#endif
#if LLVM_VERSION_MAJOR >= 20
  } else if (auto *compare = llvm::dyn_cast<llvm::ICmpInst>(instruction)) {
    compare->setSameSign(flags & SameSign);
#endif
  }
}

inline void dropDebugRecords([[maybe_unused]] llvm::Instruction &instruction) {
#if LLVM_VERSION_MAJOR >= 19
  instruction.dropDbgRecords();
#endif
}

// LLVM 18's `getFirstNonPHIIt` crashes on a block that holds nothing but phis.
inline llvm::BasicBlock::iterator afterPhis(llvm::BasicBlock *block) {
  return block->empty() || llvm::isa<llvm::PHINode>(block->back()) ? block->end() : block->getFirstNonPHIIt();
}

inline llvm::Intrinsic::ID intrinsicNamed(llvm::StringRef name) {
#if LLVM_VERSION_MAJOR >= 20
  return llvm::Intrinsic::lookupIntrinsicID(name);
#else
  return llvm::Function::lookupIntrinsicID(name);
#endif
}

// LLVM 19 and 20 keep debug information as intrinsics or as records, and each module may do otherwise.
inline void takeDebugFormat([[maybe_unused]] llvm::Function &function, [[maybe_unused]] const llvm::Module &module) {
#if LLVM_VERSION_MAJOR == 19 || LLVM_VERSION_MAJOR == 20
  function.setIsNewDbgInfoFormat(module.IsNewDbgInfoFormat);
#endif
}

// The variable takes the type of the initialiser.
inline void replaceInitializer(llvm::GlobalVariable &variable, llvm::Constant *initializer) {
#if LLVM_VERSION_MAJOR >= 20
  variable.replaceInitializer(initializer);
#else
  struct Protected : llvm::GlobalValue {
    using GlobalValue::ValueType;
  };
  variable.*&Protected::ValueType = initializer->getType();
  variable.setInitializer(initializer);
#endif
}

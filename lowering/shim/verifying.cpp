// Asks LLVM's verifier, and gives up what it refuses.

#include "shim.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Verifier.h"

using namespace llvm;

extern "C" bool gpufix_verify_function(Function *function, Sink complaint) {
  std::string text;
  raw_string_ostream stream(text);
  const bool isBroken = verifyFunction(*function, &stream);
  complaint(text);
  return !isBroken;
}

extern "C" bool gpufix_verify_module(Module *module, Sink complaint) {
  std::string text;
  raw_string_ostream stream(text);
  const bool isBroken = verifyModule(*module, &stream);
  complaint(text);
  return !isBroken;
}

// Makes a function valid: its body becomes a trap, and if that is not enough it loses its attributes too.
extern "C" void gpufix_give_up_function(Function *function) {
  LLVMContext &context = function->getContext();
  if (!function->isDeclaration()) {
    function->dropAllReferences();
    BasicBlock *block = BasicBlock::Create(context, "", function);
    CallInst::Create(function->getParent()->getOrInsertFunction("llvm.trap", Type::getVoidTy(context)), "", block);
    new UnreachableInst(context, block);
  }
  if (verifyFunction(*function)) {
    function->setAttributes({});
    function->setCallingConv(CallingConv::C);
    function->clearMetadata();
  }
}

extern "C" void gpufix_give_up_aliases(Module *module) {
  for (GlobalAlias &alias : make_early_inc_range(module->aliases())) {
    auto *declaration =
        new GlobalVariable(*module, Type::getInt8Ty(module->getContext()), /*isConstant=*/false,
                           GlobalValue::ExternalLinkage, nullptr, "", nullptr, GlobalValue::NotThreadLocal,
                           alias.getAddressSpace());
    declaration->takeName(&alias);
    alias.replaceAllUsesWith(declaration);
    alias.eraseFromParent();
  }
}

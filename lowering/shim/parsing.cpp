// Reads modules. LLVM's usual readers verify one that has debug information, and abort if it is invalid.

#include "shim.h"

#include "llvm-c/Core.h"
#include "llvm/AsmParser/LLParser.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;

// Keeps the reader of bitcode from that, for the whole process.
extern "C" void gpufix_keep_debug_info() {
  cl::getRegisteredOptions()["disable-auto-upgrade-debug-info"]->addOccurrence(0, "", "true");
}

// Writes the name of the LLVM that made some bitcode, and returns whether it has a ThinLTO summary.
extern "C" bool gpufix_inspect_bitcode(Text bitcode, Sink producer) {
  const MemoryBufferRef buffer(bitcode, "");
  if (const auto name = expectedToStdOptional(getBitcodeProducerString(buffer)))
    producer(*name);
  const auto info = expectedToStdOptional(getBitcodeLTOInfo(buffer));
  return info && info->IsThinLTO;
}

// Takes the last step of reading, in which LLVM verifies the module, unless that would fail.
static Error finishIfValid(Module &module) {
  const StringRef key = "Debug Info Version";
  const bool hasVersion = module.getModuleFlag(key);
  if (!hasVersion && !module.getNamedMetadata("llvm.dbg.cu"))
    return module.materializeAll();
  // Breaking a target's own rule is what a workaround may be there to mend.
  auto triple = module.getTargetTriple();
  module.setTargetTriple(decltype(triple)());
  const bool isValid = !verifyModule(module);
  // Without a version, the debug information would be stripped.
  if (!hasVersion)
    module.addModuleFlag(Module::Warning, key, DEBUG_METADATA_VERSION);
  Error error = isValid ? module.materializeAll() : Error::success();
  module.setTargetTriple(triple);
  if (!hasVersion) {
    NamedMDNode *list = module.getModuleFlagsMetadata();
    SmallVector<MDNode *> flags(list->operands());
    list->clearOperands();
    for (MDNode *flag : flags)
      if (flag->getNumOperands() < 2 || flag->getOperand(1) != MDString::get(module.getContext(), key))
        list->addOperand(flag);
    if (!list->getNumOperands())
      list->eraseFromParent();
  }
  return error;
}

static Expected<std::unique_ptr<Module>> readWithCare(MemoryBufferRef buffer, LLVMContext &context) {
  LLVMContextSetDiagnosticHandler(wrap(&context), [](LLVMDiagnosticInfoRef, void *) {}, nullptr);
  auto module = getLazyBitcodeModule(buffer, context);
  if (!module)
    return module;
  if (Error error = (*module)->materializeMetadata())
    return error;
  for (Function &function : **module)
    if (Error error = function.materialize())
      return error;
  if (Error error = finishIfValid(**module))
    return error;
  return module;
}

// The module may be invalid, and is null after a complaint. The context must be the caller's own, and the bytes must
// outlive the module's use. `isClaimed` says that `gpufix_keep_debug_info` has been called.
extern "C" Module *gpufix_read_bitcode(LLVMContext *context, Text name, Text bitcode, bool isClaimed,
                                       Sink complaint) {
  const MemoryBufferRef buffer(bitcode, name);
  auto module = isClaimed ? parseBitcodeFile(buffer, *context) : readWithCare(buffer, *context);
  if (module)
    return module->release();
  complaint(toString(module.takeError()));
  return nullptr;
}

// The same for text, in any context.
extern "C" Module *gpufix_read_text(LLVMContext *context, Text name, Text text, Sink complaint) {
  SourceMgr sources;
  sources.setDiagHandler([](const SMDiagnostic &, void *) {});
  // The parser needs the terminating zero that a copy has, and a context that keeps names.
  auto copy = MemoryBuffer::getMemBufferCopy(text, StringRef(name));
  const StringRef copied = copy->getBuffer();
  sources.AddNewSourceBuffer(std::move(copy), SMLoc());
  const bool discardsNames = context->shouldDiscardValueNames();
  context->setDiscardValueNames(false);
  auto module = std::make_unique<Module>(name, *context);
  SMDiagnostic mistake;
  const bool hasFailed =
      LLParser(copied, sources, mistake, module.get(), nullptr, *context).Run(/*UpgradeDebugInfo=*/false);
  context->setDiscardValueNames(discardsNames);
  if (!hasFailed)
    return module.release();
  std::string printed;
  raw_string_ostream stream(printed);
  mistake.print(nullptr, stream, /*ShowColors=*/false);
  complaint(printed);
  return nullptr;
}

// Reads what is left of a module that was loaded lazily.
extern "C" bool gpufix_read_rest(Module *module, Sink complaint) {
  Error error = module->materializeAll();
  if (!error)
    return true;
  complaint(toString(std::move(error)));
  return false;
}

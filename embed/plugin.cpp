// The pass plugin, on top of the C interface.

#include "gpufix.h"

#include "llvm-c/Core.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/StringSaver.h"
#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif

using namespace llvm;

namespace {

using Options = std::vector<std::string>;
using Result = std::unique_ptr<gpufix_result, decltype(&gpufix_result_free)>;

// A diagnostic that is about no function.
class Remark : public DiagnosticInfo {
public:
  Remark(StringRef text, DiagnosticSeverity severity) : DiagnosticInfo(kind(), severity), text(text) {}
  void print(DiagnosticPrinter &printer) const override { printer << "gpufix: " << text; }

private:
  static int kind() {
    static const int number = getNextAvailablePluginDiagnosticKind();
    return number;
  }

  StringRef text;
};

const Function *functionOf(const Value *value) {
  if (auto *instruction = dyn_cast_or_null<Instruction>(value))
    return instruction->getFunction();
  if (auto *block = dyn_cast_or_null<BasicBlock>(value))
    return block->getParent();
  if (auto *argument = dyn_cast_or_null<Argument>(value))
    return argument->getParent();
  return dyn_cast_or_null<Function>(value);
}

void report(const gpufix_message &message, LLVMContext &context) {
  const std::string text = StringRef((Twine(message.text) + "\n" + message.detail).str()).rtrim().str();
  const DiagnosticSeverity severity = message.level == GPUFIX_ERROR ? DS_Error : DS_Warning;
  const Value *value = unwrap(message.value);
  const Function *function = functionOf(value);
  if (!function)
    return context.diagnose(Remark(text, severity));
  auto *instruction = dyn_cast<Instruction>(value);
  const DiagnosticLocation location = instruction && instruction->getDebugLoc()
                                          ? DiagnosticLocation(instruction->getDebugLoc())
                                          : DiagnosticLocation(function->getSubprogram());
  context.diagnose(DiagnosticInfoUnsupported(*function, text, location, severity));
}

void report(const Result &result, LLVMContext &context) {
  for (const gpufix_message *message = gpufix_first_message(result.get()); message; message = message->next)
    report(*message, context);
}

// GPUFIX_OPTIONS, split into words with a shell's quotes and backslashes.
Options fromEnvironment() {
  BumpPtrAllocator memory;
  StringSaver saver(memory);
  SmallVector<const char *> words;
  cl::TokenizeGNUCommandLine(getenv("GPUFIX_OPTIONS"), saver, words);
  return {words.begin(), words.end()};
}

class Gpufix : public PassInfoMixin<Gpufix> {
public:
  explicit Gpufix(Options options) : options(std::move(options)) {}

  static StringRef name() { return "gpufix"; }
  // A workaround is needed in an `optnone` function too.
  static bool isRequired() { return true; }

  void printPipeline(raw_ostream &out, function_ref<StringRef(StringRef)>) {
    out << name() << "<" << join(options, ";") << ">";
  }

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
    // Loading waits until now, because a failure needs a context to go to.
    if (!rules && !load(module.getContext()))
      return PreservedAnalyses::all();
    const Result result(gpufix_run(rules.get(), wrap(&module)), gpufix_result_free);
    report(result, module.getContext());
    return gpufix_changed(result.get()) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }

private:
  bool load(LLVMContext &context) {
    std::vector<const char *> argv;
    for (const std::string &option : options)
      argv.push_back(option.c_str());
    gpufix_result *failure;
    rules.reset(gpufix_load(argv.size(), argv.data(), &failure));
    report(Result(failure, gpufix_result_free), context);
    return rules != nullptr;
  }

  Options options;
  std::unique_ptr<gpufix_rules, decltype(&gpufix_rules_free)> rules{nullptr, gpufix_rules_free};
};

// Ends a default pipeline when there are no options. That is no mistake if the user has placed the pass elsewhere.
struct Reminder : PassInfoMixin<Reminder> {
  explicit Reminder(std::shared_ptr<bool> isPlaced) : isPlaced(std::move(isPlaced)) {}

  static bool isRequired() { return true; }
  void printPipeline(raw_ostream &out, function_ref<StringRef(StringRef)>) { out << "no-op-module"; }

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
    if (!*isPlaced)
      module.getContext().diagnose(Remark("no rules ran, because GPUFIX_OPTIONS is not set", DS_Warning));
    return PreservedAnalyses::all();
  }

  std::shared_ptr<bool> isPlaced;
};

std::string spelling(const PassBuilder::PipelineElement &element) {
  std::vector<std::string> inner;
  transform(element.InnerPipeline, std::back_inserter(inner), spelling);
  return element.Name.str() + (inner.empty() ? "" : "(" + join(inner, ",") + ")");
}

// LLVM takes all of `instcombine,gpufix` for function passes, since the first is one, unless that is a module pass too.
void admitFunctionPasses(PassBuilder &builder) {
  builder.registerPipelineParsingCallback(
      [&](StringRef name, ModulePassManager &passes, ArrayRef<PassBuilder::PipelineElement> inner) {
        return !errorToBool(builder.parsePassPipeline(passes, "function(" + spelling({name, inner.vec()}) + ")"));
      });
}

void registerPass(PassBuilder &builder) {
  auto isPlaced = std::make_shared<bool>(false);
  builder.registerPipelineParsingCallback(
      [=](StringRef text, ModulePassManager &passes, ArrayRef<PassBuilder::PipelineElement> inner) {
        if (!inner.empty() || !text.consume_front(Gpufix::name()))
          return false;
        if (!text.empty() && !(text.consume_front("<") && text.consume_back(">")))
          return false;
        SmallVector<StringRef> words;
        text.split(words, ';', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
        passes.addPass(Gpufix(words.empty() ? fromEnvironment() : Options(words.begin(), words.end())));
        *isPlaced = true;
        return true;
      });
  admitFunctionPasses(builder);
  const auto addLast = [=](ModulePassManager &passes, auto...) {
    if (Options options = fromEnvironment(); options.empty())
      passes.addPass(Reminder(isPlaced));
    else
      passes.addPass(Gpufix(std::move(options)));
  };
  builder.registerOptimizerLastEPCallback(addLast);
  builder.registerFullLinkTimeOptimizationLastEPCallback(addLast);
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  unsigned major;
  LLVMGetVersion(&major, nullptr, nullptr);
  // Another LLVM lays its classes out differently. It refuses a plugin of version 0.
  return {major == LLVM_VERSION_MAJOR ? LLVM_PLUGIN_API_VERSION : 0u, "gpufix", gpufix_version(), registerPass};
}

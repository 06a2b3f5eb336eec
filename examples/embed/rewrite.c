// Rewrites a module for an Apple M1, and prints it. With -DIN_PLACE it does so to a module of its own LLVM.

#include <gpufix.h>
#include <stdio.h>
#ifdef IN_PLACE
#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#endif

static bool report(gpufix_result *result) {
  for (const gpufix_message *message = gpufix_first_message(result); message; message = message->next) {
    if (message->frames)
      fprintf(stderr, "%s:%u: ", message->frames->file, message->frames->line);
    fprintf(stderr, "%s: %s\n", message->level == GPUFIX_ERROR ? "error" : "warning", message->text);
  }
  const bool ok = gpufix_ok(result);
  gpufix_result_free(result);
  return ok;
}

#ifdef IN_PLACE
static bool rewrite(const gpufix_rules *rules, const char *name, const char *bytes, size_t size) {
  LLVMContextRef context = LLVMContextCreate();
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bytes, size, name, false);
  LLVMModuleRef module = NULL;
  LLVMParseBitcodeInContext2(context, buffer, &module);
  const bool ok = report(gpufix_run(rules, module));
  if (ok) {
    char *text = LLVMPrintModuleToString(module);
    fputs(text, stdout);
    LLVMDisposeMessage(text);
  }
  LLVMDisposeMemoryBuffer(buffer);
  LLVMContextDispose(context);
  return ok;
}
#else
static bool rewrite(const gpufix_rules *rules, const char *name, const char *bytes, size_t size) {
  gpufix_result *result = gpufix_rewrite(rules, name, bytes, size, true);
  if (gpufix_ok(result))
    fputs(gpufix_bytes(result, NULL), stdout);
  return report(result);
}
#endif

int main(void) {
  static char bitcode[1 << 20];
  const size_t size = fread(bitcode, 1, sizeof bitcode, stdin);
  if (!feof(stdin)) {
    fputs("error: cannot read a module of less than 1 MiB from standard input\n", stderr);
    return 1;
  }
  gpufix_result *failure;
  gpufix_rules *rules = gpufix_load(2, (const char *[]){"--target", "m1.yaml"}, &failure);
  const bool ok = rules ? rewrite(rules, "<stdin>", bitcode, size) : report(failure);
  gpufix_rules_free(rules);
  return !ok;
}

// in_place KERNEL.bc OPTION…
// Prints a line for each round: the milliseconds of CPU time to read and verify the kernel, and those to rewrite it.

#include <gpufix.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

static void fail(const char *why) {
  fputs(why, stderr);
  exit(1);
}

int main(int argc, const char **argv) {
  gpufix_result *result;
  const gpufix_rules *rules = gpufix_load(argc - 2, argv + 2, &result);
  if (!rules)
    fail(gpufix_messages(result));
  LLVMMemoryBufferRef bitcode;
  char *why;
  if (LLVMCreateMemoryBufferWithContentsOfFile(argv[1], &bitcode, &why))
    fail(why);

  for (int round = 0; round < 501; round++) {
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module;
    const double start = now();
    if (LLVMParseBitcodeInContext2(context, bitcode, &module) ||
        LLVMVerifyModule(module, LLVMPrintMessageAction, NULL))
      fail("the kernel is not valid\n");
    const double read = now();
    result = gpufix_run(rules, module);
    if (!gpufix_ok(result))
      fail(gpufix_messages(result));
    gpufix_result_free(result);
    printf("%f %f\n", read - start, now() - read);
    LLVMContextDispose(context);
  }
}

// The C interface, as a compiler with an LLVM of its own uses it. With -DIN_PLACE, that of libgpufix_llvm.
// It runs in this folder, and prints nothing unless a check fails.

#include <gpufix.h>
#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/BitWriter.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(holds) check(holds, #holds, __LINE__)
#define SAME(text, wanted) check(!strcmp(text, wanted), text, __LINE__)
#define FAILS(result, kind, text) fails(result, kind, text, __LINE__)
#define LOAD(...) load((const char *[]){__VA_ARGS__, NULL})
#define FUNCTION(body) "define i32 @k(i32 %x) {\n%kept = add i32 %x, 1\n" body "\nret i32 %y\n}\n"

static const char THAW[] = FUNCTION("%y = freeze i32 %kept");
static const char DEBUG[] = FUNCTION("%y = call i32 @f(i32 %x)")
    "define i32 @f(i32 %x) !dbg !2 {\n%a = udiv i32 %x, 3, !dbg !4\n%b = urem i32 %a, 5, !dbg !5\nret i32 %b\n}\n"
    "!llvm.dbg.cu = !{!0}\n"
    "!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)\n"
    "!1 = !DIFile(filename: \"k.c\", directory: \"\")\n"
    "!2 = distinct !DISubprogram(name: \"outer\", file: !1, unit: !0, spFlags: DISPFlagDefinition)\n"
    "!3 = distinct !DISubprogram(name: \"inner\", file: !1, unit: !0, spFlags: DISPFlagDefinition)\n"
    "!4 = !DILocation(line: 3, column: 4, scope: !3, inlinedAt: !5)\n"
    "!5 = !DILocation(line: 9, scope: !2)\n"
    "!llvm.module.flags = !{!6}\n!6 = !{i32 2, !\"Debug Info Version\", i32 3}\n";
static gpufix_rules *rules;

static void check(bool holds, const char *text, int line) {
  if (holds)
    return;
  fprintf(stderr, "interface.c:%d: %s\n", line, text);
  exit(1);
}

static void fails(gpufix_result *result, gpufix_kind kind, const char *text, int line) {
  check(!gpufix_ok(result) && !gpufix_bytes(result, NULL), "it succeeds", line);
  check(strstr(gpufix_messages(result), text) && gpufix_first_message(result)->kind == kind,
        gpufix_messages(result), line);
  gpufix_result_free(result);
}

static gpufix_result *load(const char **argv) {
  int argc = 0;
  while (argv[argc])
    argc++;
  gpufix_result *failure;
  CHECK(!gpufix_load(argc, argv, &failure));
  return failure;
}

static gpufix_result *rewrite(const gpufix_rules *rules, const char *text) {
  return gpufix_rewrite(rules, "in.ll", text, strlen(text), true);
}

static LLVMModuleRef parse(const char *text) {
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(text, strlen(text), "in.ll");
  LLVMModuleRef module;
  CHECK(!LLVMParseIRInContext(LLVMContextCreate(), buffer, &module, NULL));
  return module;
}

static void dispose(LLVMModuleRef module) { LLVMContextDispose(LLVMGetModuleContext(module)); }

static LLVMValueRef first_of(LLVMModuleRef module, const char *function) {
  return LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(LLVMGetNamedFunction(module, function)));
}

// A module with debug information, in which an instruction is its own operand.
static LLVMModuleRef invalid(void) {
  LLVMModuleRef module = parse(DEBUG);
  LLVMSetOperand(first_of(module, "f"), 0, first_of(module, "f"));
  return module;
}

static void bad_options(void) {
  FAILS(LOAD("--traget", "m1.yaml"), GPUFIX_SETUP, "did you mean `--target`?");
  FAILS(LOAD("--help"), GPUFIX_SETUP, "unknown option `--help`");
  FAILS(LOAD("--target"), GPUFIX_SETUP, "missing argument for option '--target'");
  FAILS(LOAD("m1.yaml"), GPUFIX_SETUP, "unexpected argument \"m1.yaml\"");
  FAILS(LOAD("--target=m1.yaml", "--target=m4.yaml"), GPUFIX_SETUP, "`--target` is given twice");
  FAILS(LOAD("--target=m1.yaml", "--fuel=x"), GPUFIX_SETUP, "invalid digit");
  FAILS(LOAD("--target=m1.yaml", "--set=macos"), GPUFIX_SETUP, "a fact is set as in");
  FAILS(LOAD("--verify-each"), GPUFIX_SETUP, "there are no rules");
  gpufix_result *failure = LOAD("--patterns", "mistake.pat");
  const gpufix_frame *place = gpufix_first_message(failure)->pattern;
  CHECK(!strcmp(place->file, "mistake.pat") && place->line == 2 && place->column == 15);
  FAILS(failure, GPUFIX_SETUP, "`%y`");
}

static void null_pointers(void) {
  gpufix_result *failure;
  CHECK(!gpufix_load(1, NULL, NULL) && !gpufix_load(1, NULL, &failure));
  FAILS(failure, GPUFIX_SETUP, "`argv` is a null pointer");
  CHECK(!gpufix_load(2, (const char *[]){"--target", NULL}, &failure));
  FAILS(failure, GPUFIX_SETUP, "`argv[1]` is a null pointer");
  CHECK(!gpufix_load(-1, NULL, &failure));
  FAILS(failure, GPUFIX_SETUP, "the length of `argv` is -1");
  CHECK(!gpufix_with_facts(NULL, 0, NULL, &failure));
  FAILS(failure, GPUFIX_SETUP, "`rules` is a null pointer");
  FAILS(rewrite(NULL, THAW), GPUFIX_SETUP, "`rules` is a null pointer");
  FAILS(gpufix_rewrite(rules, NULL, "", 0, true), GPUFIX_SETUP, "`name` is a null pointer");
  FAILS(gpufix_rewrite(rules, "", NULL, 1, true), GPUFIX_SETUP, "`bytes` is a null pointer");
  size_t size = 1;
  CHECK(!gpufix_ok(NULL) && !gpufix_changed(NULL) && !gpufix_bytes(NULL, &size) && size == 0);
  CHECK(*gpufix_messages(NULL) && !gpufix_first_message(NULL) && !gpufix_first_firing(NULL));
  gpufix_result_free(NULL);
  gpufix_rules_free(NULL);
}

// LLVM's usual readers abort on an invalid module that has debug information.
static void bad_modules(void) {
  FAILS(gpufix_rewrite(rules, "in.ll", NULL, 0, true), GPUFIX_INPUT, "in.ll: the file is empty");
  FAILS(rewrite(rules, "define"), GPUFIX_INPUT, "in.ll:1:7: error: expected type");
  LLVMModuleRef module = invalid();
  char *text = LLVMPrintModuleToString(module);
  FAILS(rewrite(rules, text), GPUFIX_INPUT, "in @f: Only PHI nodes may reference their own value");
  LLVMDisposeMessage(text);
  LLVMMemoryBufferRef buffer = LLVMWriteBitcodeToMemoryBuffer(module);
  const char *bitcode = LLVMGetBufferStart(buffer);
  FAILS(gpufix_rewrite(rules, "", bitcode, LLVMGetBufferSize(buffer), true), GPUFIX_INPUT, "in @f: Only PHI");
  FAILS(gpufix_rewrite(rules, "", bitcode, 100, true), GPUFIX_INPUT, "truncated or damaged");
  LLVMDisposeMemoryBuffer(buffer);
  dispose(module);
}

static void messages_as_data(gpufix_result *result, LLVMValueRef division) {
  const gpufix_message *message = gpufix_first_message(result);
  CHECK(gpufix_ok(result) && !gpufix_changed(result));
  CHECK(message->level == GPUFIX_WARNING && message->kind == GPUFIX_ILLEGAL && message->value == division);
  SAME(message->text, "division is slow");
  SAME(message->rule, "slow");
  SAME(message->pattern->file, "rules.pat");
  SAME(message->function, "@f");
  CHECK(strstr(message->code, "%a = udiv i32 %x, 3") && strstr(message->detail, "udiv"));
  const gpufix_frame *inner = message->frames, *outer = inner->next;
  CHECK(!strcmp(inner->function, "inner") && !strcmp(inner->file, "k.c") && inner->line == 3 && inner->column == 4);
  CHECK(!strcmp(outer->function, "outer") && outer->line == 9 && !outer->next);
  message = message->next;
  CHECK(strstr(message->code, "urem") && !strstr(message->detail, "udiv") && !message->next);
  gpufix_result_free(result);
}

static void facts(void) {
  gpufix_result *failure;
  CHECK(!gpufix_with_facts(rules, 1, (const char *[]){"thaws=3"}, &failure));
  FAILS(failure, GPUFIX_SETUP, "the fact `thaws` is");
  gpufix_rules *frozen = gpufix_with_facts(rules, 1, (const char *[]){"thaws=false"}, &failure);
  CHECK(frozen && !failure);
  gpufix_result *kept = rewrite(frozen, THAW), *thawed = rewrite(rules, THAW);
  gpufix_rules_free(frozen);
  CHECK(gpufix_ok(kept) && !gpufix_changed(kept) && !gpufix_first_firing(kept) && !*gpufix_messages(kept));
  const gpufix_firing *fired = gpufix_first_firing(thawed);
  CHECK(gpufix_changed(thawed) && !strcmp(fired->rule, "thaw") && fired->count == 1 && !fired->next);
  size_t size;
  const char *text = gpufix_bytes(thawed, &size);
  CHECK(strlen(text) == size && strstr(text, "ret i32 %kept"));
  gpufix_result_free(kept);
  gpufix_result_free(thawed);
}

#ifdef IN_PLACE
static bool is_valid(LLVMModuleRef module) { return !LLVMVerifyModule(module, LLVMReturnStatusAction, NULL); }

static void in_place(void) {
  FAILS(gpufix_run(rules, NULL), GPUFIX_SETUP, "`module` is a null pointer");
  LLVMModuleRef module = invalid();
  FAILS(gpufix_run(NULL, module), GPUFIX_SETUP, "`rules` is a null pointer");
  FAILS(gpufix_run(rules, module), GPUFIX_INPUT, "in.ll: the module fails LLVM's verifier");
  dispose(module);

  module = parse(DEBUG);
  messages_as_data(gpufix_run(rules, module), first_of(module, "f"));
  dispose(module);

  // The message is about an instruction that a rule built, and the module is rewritten all the same.
  module = parse(FUNCTION("%y = ashr i32 %kept, 1"));
  LLVMValueRef kept = first_of(module, "k");
  gpufix_result *result = gpufix_run(rules, module);
  CHECK(gpufix_changed(result) && first_of(module, "k") == kept && is_valid(module));
  CHECK(gpufix_first_message(result)->value == LLVMGetNextInstruction(kept));
  CHECK(LLVMGetInstructionOpcode(LLVMGetNextInstruction(kept)) == LLVMSDiv);
  FAILS(result, GPUFIX_ILLEGAL, "no signed division");
  dispose(module);
}

static void failing_rules(void) {
  LLVMModuleRef module = parse(FUNCTION("%y = xor i32 %kept, 5"));
  gpufix_result *result = gpufix_run(rules, module);
  SAME(gpufix_first_message(result)->rule, "unknown");
  CHECK(gpufix_first_message(result)->value == LLVMGetNextInstruction(first_of(module, "k")) && is_valid(module));
  FAILS(result, GPUFIX_RULE, "has no intrinsic `@llvm.frob`");
  dispose(module);

  const char *const options[] = {"--patterns", "rules.pat", "--verify-each"};
  gpufix_rules *watchful = gpufix_load(3, options, NULL);
  for (int is_watched = 0; is_watched < 2; is_watched++) {
    module = parse(FUNCTION("%y = or i32 %kept, 5") "define void @other() {\nret void\n}");
    LLVMValueRef kernel = LLVMGetNamedFunction(module, "k"), other = first_of(module, "other");
    result = gpufix_run(is_watched ? watchful : rules, module);
    CHECK(is_valid(module) && LLVMGetNamedFunction(module, "k") == kernel && first_of(module, "other") == other);
    CHECK(strstr(gpufix_messages(result), "`@k` now only traps") && !gpufix_first_message(result)->value);
    FAILS(result, GPUFIX_RULE, is_watched ? "made invalid IR" : "these rules fired: `broken`");
    dispose(module);
  }
  gpufix_rules_free(watchful);
}

// Only a function whose type changes is made anew, and a message can be about a symbol.
static void symbols(void) {
  LLVMModuleRef module = parse(FUNCTION("%y = call i32 @f(i1 true)") "@old = global i8 0\n"
                               "define internal i32 @f(i1 %flag) {\n%y = sext i1 %flag to i32\nret i32 %y\n}");
  LLVMValueRef kernel = LLVMGetNamedFunction(module, "k"), kept = first_of(module, "k"), sext = first_of(module, "f");
  gpufix_result *result = gpufix_run(rules, module);
  CHECK(gpufix_ok(result) && gpufix_changed(result) && is_valid(module));
  CHECK(LLVMGetNamedFunction(module, "k") == kernel && first_of(module, "k") == kept);
  CHECK(LLVMGetIntTypeWidth(LLVMTypeOf(LLVMGetParam(LLVMGetNamedFunction(module, "f"), 0))) == 8);
  CHECK(LLVMGetNextInstruction(first_of(module, "f")) == sext);
  CHECK(gpufix_first_message(result)->value == LLVMGetNamedGlobal(module, "old"));
  SAME(gpufix_first_message(result)->function, "@old");
  gpufix_result_free(result);
  dispose(module);

  module = parse("@hollow = global i8 0\n@other = alias i8, ptr @hollow");
  FAILS(gpufix_run(rules, module), GPUFIX_RULE, "each alias is now a declaration");
  CHECK(is_valid(module));
  dispose(module);
}

// Like Clang's, this context keeps no names, without which LLVM reads no text.
static void linking(void) {
  gpufix_rules *linker = gpufix_load(1, (const char *[]){"--link=linked.ll"}, NULL);
  LLVMModuleRef module = parse(FUNCTION("%y = call i32 @triple(i32 %kept)") "declare i32 @triple(i32)");
  LLVMContextSetDiscardValueNames(LLVMGetModuleContext(module), true);
  LLVMValueRef triple = LLVMGetNamedFunction(module, "triple");
  for (int round = 0; round < 2; round++) {
    gpufix_result *result = gpufix_run(linker, module);
    CHECK(gpufix_ok(result) && gpufix_changed(result) == (round == 0) && !gpufix_first_firing(result));
    CHECK(!LLVMIsDeclaration(triple) && is_valid(module));
    gpufix_result_free(result);
  }
  CHECK(LLVMContextShouldDiscardValueNames(LLVMGetModuleContext(module)));
  dispose(module);

  module = parse(FUNCTION("%y = call i32 @misfit(i32 %kept)") "declare i32 @misfit(i32)");
  FAILS(gpufix_run(linker, module), GPUFIX_INPUT, "cannot link `@misfit` from `linked.ll`: it needs `@k`");
  CHECK(is_valid(module));
  dispose(module);
  gpufix_rules_free(linker);
}

static void lazy_module(void) {
  LLVMModuleRef module = parse(THAW), lazy;
  CHECK(!LLVMGetBitcodeModuleInContext2(LLVMGetModuleContext(module), LLVMWriteBitcodeToMemoryBuffer(module), &lazy));
  gpufix_result *result = gpufix_run(rules, lazy);
  CHECK(gpufix_ok(result) && gpufix_changed(result));
  gpufix_result_free(result);
  dispose(module);
}

// A compiler may keep one context for all its modules.
static void one_context(void) {
  LLVMModuleRef module = parse(FUNCTION("%a = freeze i32 %kept\n%y = udiv i32 %a, 3"));
  size_t before = 0;
  for (int round = 0; round < 3000; round++) {
    if (round == 1000)
      before = mallinfo2().uordblks;
    LLVMModuleRef copy = LLVMCloneModule(module);
    gpufix_result_free(gpufix_run(rules, copy));
    LLVMDisposeModule(copy);
  }
  // The allocator settles slowly, but a leak would take at least 32 bytes each round.
  CHECK(mallinfo2().uordblks < before + 2000 * 16);
  dispose(module);
}
#endif

static void *rewrite_often(void *unused) {
  for (int round = 0; round < 20; round++) {
    facts();
    messages_as_data(rewrite(rules, DEBUG), NULL);
  }
  return unused;
}

static void no_signal_handlers(void) {
  for (int number = 1; number <= SIGSYS; number++) {
    struct sigaction action;
    CHECK(!sigaction(number, NULL, &action) && (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN));
  }
}

static void ignore(LLVMDiagnosticInfoRef info, void *context) { (void)info, (void)context; }

// The library keeps debug information that has no version. The host's reader still strips it, so no option is set.
static void unversioned_debug_info(void) {
  char *unversioned = strndup(DEBUG, strstr(DEBUG, "!llvm.module.flags") - DEBUG);
  gpufix_rules *plain = gpufix_load(1, (const char *[]){"--patterns=prelude.pat"}, NULL);
  gpufix_result *result = gpufix_rewrite(plain, "", unversioned, strlen(unversioned), false);
  size_t size;
  const void *bitcode = gpufix_bytes(result, &size);
  gpufix_result *again = gpufix_rewrite(plain, "", bitcode, size, true);
  CHECK(strstr(gpufix_bytes(again, NULL), "!DILocation") && !strstr(gpufix_bytes(again, NULL), "module.flags"));
  LLVMContextRef context = LLVMContextCreate();
  LLVMContextSetDiagnosticHandler(context, ignore, NULL);
  LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(bitcode, size, "", false);
  LLVMModuleRef module;
  CHECK(!LLVMParseBitcodeInContext2(context, buffer, &module));
  CHECK(!LLVMGetNamedMetadataNumOperands(module, "llvm.dbg.cu"));
  LLVMDisposeMemoryBuffer(buffer);
  dispose(module);
  gpufix_result_free(again);
  gpufix_result_free(result);
  gpufix_rules_free(plain);
  free(unversioned);
}

int main(void) {
  CHECK((rules = gpufix_load(1, (const char *[]){"--patterns=rules.pat"}, NULL)));
  bad_options();
  null_pointers();
  bad_modules();
  FAILS(rewrite(rules, FUNCTION("%y = or i32 %kept, 5")), GPUFIX_RULE, "made invalid IR");
#ifdef IN_PLACE
  in_place();
  failing_rules();
  symbols();
  linking();
  lazy_module();
  one_context();
#endif
  pthread_t threads[4];
  for (int i = 0; i < 4; i++)
    pthread_create(&threads[i], NULL, rewrite_often, NULL);
  for (int i = 0; i < 4; i++)
    pthread_join(threads[i], NULL);
  gpufix_rules_free(rules);
  unversioned_debug_info();
  no_signal_handlers();
}

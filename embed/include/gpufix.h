// Works around GPU back-end bugs inside another compiler. Link to one of two libraries:
//
//   libgpufix       has an LLVM of its own, hidden, and takes modules as bytes.
//   libgpufix_llvm  uses the LLVM that the program has, and takes live modules too.
//
// Neither prints, exits, handles a signal or sets an option of LLVM's. A pointer that you pass must be good or
// NULL: NULL gives a failed result, and freeing it does nothing. Text that you get is UTF-8, and is empty, never
// NULL, where there is none. Structures may gain fields at their ends, so never make or copy one.
//
// This file is generated from embed/src by its tests.

#ifndef GPUFIX_H
#define GPUFIX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// As in <llvm-c/Types.h>.
typedef struct LLVMOpaqueModule *LLVMModuleRef;
typedef struct LLVMOpaqueValue *LLVMValueRef;

// A result has failed exactly if it has an error.
typedef enum gpufix_level {
  GPUFIX_ERROR,
  GPUFIX_WARNING,
  GPUFIX_NOTE,
} gpufix_level;

// What a message finds fault with. A later release may add kinds.
typedef enum gpufix_kind {
  // An argument, an option, a pattern file or a target.
  GPUFIX_SETUP,
  // The module as it came.
  GPUFIX_INPUT,
  // Code that an `illegal` or a `warn` item matches.
  GPUFIX_ILLEGAL,
  // A rule: it cannot be applied, makes invalid IR, never stops, or ran out of fuel.
  GPUFIX_RULE,
  // This library.
  GPUFIX_BUG,
} gpufix_kind;

// What came of a call. It owns all that is read from it. A NULL result reads as a failure.
typedef struct gpufix_result gpufix_result;

// Compiled patterns and facts. They never change, so any number of threads may share them.
typedef struct gpufix_rules gpufix_rules;

// A place in a file.
typedef struct gpufix_frame {
  // The call that this code was inlined at, or NULL.
  const struct gpufix_frame *next;
  // As the source spells it.
  const char *function;
  const char *file;
  // From 1, like `column`. Either is 0 if it is not known.
  uint32_t line;
  uint32_t column;
} gpufix_frame;

// What the command shows as one message with several places comes once for each.
typedef struct gpufix_message {
  // The next message of the result, or NULL.
  const struct gpufix_message *next;
  enum gpufix_level level;
  enum gpufix_kind kind;
  // One line, such as the reason that an `illegal` item gives.
  const char *text;
  // The lines that the command prints below that.
  const char *detail;
  // The name of the rule that it is about.
  const char *rule;
  // The place in a pattern file, a target or an opcode table that it is about, or NULL.
  const struct gpufix_frame *pattern;
  // The function, variable or alias that it is about, as the IR spells it: "@kernel".
  const char *function;
  // The instruction, block, argument or symbol that it is about, as the IR spells it.
  const char *code;
  // That value, or what rules have made of it, as `gpufix_run` left the module. NULL if there is none.
  LLVMValueRef value;
  // Its place in the source program, or NULL without debug information.
  const struct gpufix_frame *frames;
} gpufix_message;

// A rule that fired, and how often it did.
typedef struct gpufix_firing {
  // The next, in the order of the pattern files, or NULL.
  const struct gpufix_firing *next;
  const char *rule;
  uint64_t count;
} gpufix_firing;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The version of this library, such as "0.1.0".
const char *gpufix_version(void);

// The major version of the LLVM that it was built for, which is that of the modules that it writes.
unsigned int gpufix_llvm_version(void);

// Compiles rules from the options that `gpufix-rewrite --help` lists under "Rules". `argv` has no name of a
// program. The result is NULL on failure. Unless `failure` is NULL, `*failure` becomes a result to be freed in
// that case, and NULL in any other.
struct gpufix_rules *gpufix_load(int argc,
                                 const char *const *argv,
                                 struct gpufix_result **failure);

// Gives the same rules with some facts set anew, each as in "macos=15". Nothing is compiled again, so this is
// cheap enough for each run. Either of the two may be freed first. Failure is as for `gpufix_load`.
struct gpufix_rules *gpufix_with_facts(const struct gpufix_rules *rules,
                                       int count,
                                       const char *const *facts,
                                       struct gpufix_result **failure);

// Results outlive their rules.
void gpufix_rules_free(struct gpufix_rules *rules);

// Rewrites bitcode, LLVM's text or Machine IR, which messages call `name`. An LLVM module comes back as
// bitcode unless `text` is set. Damaged bitcode can crash LLVM's reader, and the process with it.
struct gpufix_result *gpufix_rewrite(const struct gpufix_rules *rules,
                                     const char *name,
                                     const void *bytes,
                                     size_t size,
                                     bool text);

// Rewrites a module in place. Only libgpufix_llvm has this function. No other thread may use the module's
// context meanwhile.
//
// The handles of values that no rule touched, and of functions whose type did not change, stay good. Find any
// other function again by its name. A module that came in valid is valid after a failure too, but is not fit to
// be compiled: it may be partly rewritten, and a function that a rule made invalid is left with only a trap.
struct gpufix_result *gpufix_run(const struct gpufix_rules *rules,
                                 LLVMModuleRef module);

// Whether the call succeeded. There may be warnings all the same.
bool gpufix_ok(const struct gpufix_result *result);

// False only if the module is as it was. That holds after a failure of `gpufix_run` too.
bool gpufix_changed(const struct gpufix_result *result);

// The module that `gpufix_rewrite` wrote, or NULL. A zero follows it, which `*size` does not count. `size` may
// be NULL.
const void *gpufix_bytes(const struct gpufix_result *result,
                         size_t *size);

// All messages as the command prints them, without colour. Their wording may change between releases.
const char *gpufix_messages(const struct gpufix_result *result);

// The same as data, or NULL if there are none.
const struct gpufix_message *gpufix_first_message(const struct gpufix_result *result);

// The rules that fired, or NULL if none did or a rule stopped the run.
const struct gpufix_firing *gpufix_first_firing(const struct gpufix_result *result);

void gpufix_result_free(struct gpufix_result *result);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* GPUFIX_H */

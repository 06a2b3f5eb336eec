// How the structures that Rust declares again lie in memory. A test compares the two.

#include "shim.h"

// For each structure its size, then the offset of each field.
extern "C" void gpufix_layouts(Sink out) {
#define AT offsetof
  const size_t numbers[] = {
      // clang-format off
      sizeof(Sink), AT(Sink, target), AT(Sink, write),
      sizeof(Text), AT(Text, start), AT(Text, length),
      sizeof(Details), AT(Details, result), AT(Details, subject), AT(Details, callee), AT(Details, align),
      AT(Details, opcode), AT(Details, flags), AT(Details, variant), AT(Details, hidden), AT(Details, successors),
      AT(Details, ordering), AT(Details, failure), AT(Details, scope), AT(Details, isVolatile), AT(Details, isWeak),
      sizeof(Annotation), AT(Annotation, place), AT(Annotation, kind), AT(Annotation, name), AT(Annotation, text),
      AT(Annotation, number), AT(Annotation, pointer),
      sizeof(AnnotationSink), AT(AnnotationSink, target), AT(AnnotationSink, add),
      sizeof(Manner), AT(Manner, convention), AT(Manner, fixedOperands), AT(Manner, tail), AT(Manner, marks),
      sizeof(Extras), AT(Extras, list), AT(Extras, length), AT(Extras, isAssembly), AT(Extras, hasSideEffects),
      AT(Extras, assembly), AT(Extras, constraints), AT(Extras, manner), AT(Extras, annotations),
      AT(Extras, annotationCount),
      // clang-format on
  };
#undef AT
  out({reinterpret_cast<const char *>(numbers), sizeof numbers});
}

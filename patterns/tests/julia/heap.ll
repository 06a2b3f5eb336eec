; Metal gets plain accesses of heap references. A user's atomic integer stays.
; TEST: --patterns julia.pat

target triple = "air64-apple-macosx14.0.0"

define void @build(ptr %object, ptr %parent, ptr %tag) {
  store atomic ptr %tag, ptr %object release, align 8
  %field = load atomic ptr, ptr %parent unordered, align 8
  store atomic i32 1, ptr %field release, align 4
  ret void
}

; Just the bytes of a value are read and written, and slots and addresses keep their size.
; TEST: --patterns types.pat --set has_odd_widths=false

define i32 @read(ptr %p) {
  %v = load volatile i12, ptr %p, align 1
  %r = zext i12 %v to i32
  ret i32 %r
}

define void @write(ptr %p, i32 %x) {
  %v = trunc i32 %x to i24
  store i24 %v, ptr %p, align 4
  ret void
}

define void @fields(ptr %p, { i8, i1 } %v) {
  store { i8, i1 } %v, ptr %p
  ret void
}

define ptr @slot(i64 %i) {
  %s = alloca { i8, [2 x i24] }
  %r = getelementptr inbounds { i8, [2 x i24] }, ptr %s, i64 0, i32 1, i64 %i
  ret ptr %r
}

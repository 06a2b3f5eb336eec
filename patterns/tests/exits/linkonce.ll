; A `linkonce` function goes once it is inlined everywhere, unless its comdat has other members. A `weak` one stays.
; TEST: --patterns exits.pat

$pair = comdat any
@partner = linkonce_odr global i32 0, comdat($pair)

define linkonce_odr void @alone() {
  call void @llvm.trap()
  unreachable
}

define linkonce_odr void @paired() comdat($pair) {
  call void @llvm.trap()
  unreachable
}

define weak_odr void @exported() {
  call void @llvm.trap()
  unreachable
}

define ptx_kernel void @kernel(i32 %n) {
  switch i32 %n, label %done [i32 0, label %a  i32 1, label %b  i32 2, label %c]
a:
  call void @alone()
  br label %done
b:
  call void @paired()
  br label %done
c:
  call void @exported()
  br label %done
done:
  ret void
}

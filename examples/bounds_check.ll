; out[i] = sqrt(in[i]), with a bounds check as Julia compiles it for Metal.
target triple = "air64-apple-macosx14.0.0"

define void @roots(ptr addrspace(1) %out, ptr addrspace(1) %in, i64 %length, i64 %i) {
entry:
  %inside = icmp ult i64 %i, %length
  br i1 %inside, label %work, label %fail

fail:
  call void @throw_bounds_error()
  unreachable

work:
  %from = getelementptr float, ptr addrspace(1) %in, i64 %i
  %x = load float, ptr addrspace(1) %from
  %root = call float @llvm.sqrt.f32(float %x)
  %to = getelementptr float, ptr addrspace(1) %out, i64 %i
  store float %root, ptr addrspace(1) %to
  br label %done

done:
  ret void
}

define internal void @throw_bounds_error() noreturn {
  call void @report_exception()
  call void @llvm.trap()
  unreachable
}

declare void @report_exception()
declare float @llvm.sqrt.f32(float)
declare void @llvm.trap()

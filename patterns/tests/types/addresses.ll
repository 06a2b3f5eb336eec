; A constant address into an array of a type that the device lacks is counted in bytes.
; TEST: --patterns types.pat --set has_bfloat=false

@tile = external addrspace(3) global [16 x i8]

define i16 @fourth() {
  %v = load i16, ptr addrspace(3) getelementptr inbounds (bfloat, ptr addrspace(3) @tile, i64 3)
  ret i16 %v
}

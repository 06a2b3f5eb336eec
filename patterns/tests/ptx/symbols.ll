; What is exported gets a name that PTX can spell, and needs no alias. llc sees to the local names.
; TEST: --patterns ptx.pat

@tile.0 = external addrspace(3) global [0 x i8]
@state = internal addrspace(1) global i32 0
@local.0 = internal addrspace(1) global i32 0

@counter = alias i32, ptr addrspace(1) @state
@fill = alias void (), ptr @grid.fill
@math.twice = alias void (), ptr @math.double

define private ptx_kernel void @grid.fill() {
  store i8 0, ptr addrspace(3) @tile.0
  %stack = call ptr @julia.get_pgcstack()
  ret void
}

define void @math.double() {
  ret void
}

declare ptr @julia.get_pgcstack()

; Control flow that only processors have. It goes after programs.ll.

declare i32 @personality(...)

define void @unwinds(i32 %x) personality ptr @personality {
entry:
  invoke void @external(i32 %x) to label %again unwind label %pad
pad:
  %which = phi i32 [ 1, %entry ], [ 2, %again ]
  %caught = landingpad { ptr, i32 } cleanup
  call void @external(i32 %which)
  resume { ptr, i32 } %caught
again:
  invoke void @external(i32 3) to label %done unwind label %pad
done:
  ret void
}

define i32 @computed_goto(i1 %first) {
entry:
  %target = select i1 %first, ptr blockaddress(@computed_goto, %one), ptr blockaddress(@computed_goto, %two)
  indirectbr ptr %target, [label %one, label %two]
one:
  ret i32 1
two:
  ret i32 2
}

define i32 @assembly_goto() {
entry:
  callbr void asm sideeffect "/* ${0:l} */", "!i"() to label %straight [label %jumped]
jumped:
  ret i32 1
straight:
  ret i32 0
}

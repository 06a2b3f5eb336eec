@format = constant [37 x i8] c"%s gives %x, leaves %x, tallies %x.\0A\00"
@memory = global [256 x i32] zeroinitializer, align 64
@total = global i32 0

declare i32 @printf(ptr, ...)

define void @tally(i32 %amount) noinline {
  %old = load i32, ptr @total
  %new = add i32 %old, %amount
  store i32 %new, ptr @total
  ret void
}

define i32 @personality(...) {
  ret i32 0
}

define void @try(ptr %name, ptr %entry, i32 %a, i32 %b, i32 %c) noinline optnone {
start:
  store i32 0, ptr @total
  br label %fill
fill:
  %i = phi i32 [ 0, %start ], [ %i.next, %fill ]
  %i.next = add i32 %i, 1
  %noise = mul i32 %i.next, -1640531535
  %to = getelementptr i32, ptr @memory, i32 %i
  store i32 %noise, ptr %to
  %filled = icmp eq i32 %i.next, 256
  br i1 %filled, label %run, label %fill
run:
  %result = call i32 %entry(i32 %a, i32 %b, i32 %c, ptr @memory)
  br label %sum
sum:
  %j = phi i32 [ 0, %run ], [ %j.next, %sum ]
  %hash = phi i32 [ 0, %run ], [ %hash.next, %sum ]
  %j.next = add i32 %j, 1
  %from = getelementptr i32, ptr @memory, i32 %j
  %word = load i32, ptr %from
  %scaled = mul i32 %hash, 31
  %hash.next = add i32 %scaled, %word
  %summed = icmp eq i32 %j.next, 256
  br i1 %summed, label %print, label %sum
print:
  %tallied = load i32, ptr @total
  call i32 (ptr, ...) @printf(ptr @format, ptr %name, i32 %result, i32 %hash.next, i32 %tallied)
  ret void
}

# Accesses, addresses and hints spelt out, for devices that lack their intrinsics. The rules join the stage of the import.

# Whether the device loads and stores only the lanes that a mask picks.
fact has_masked_access = true
# Whether it clears bits of a pointer.
fact has_ptrmask = true
# Whether it takes the intrinsics that only advise the optimiser, the cache or a debugger.
fact has_hints = true
# Whether its library defines `memcmp` and `bcmp`.
fact has_memcmp = true
# Whether a stack frame can grow while its function runs.
fact has_dynamic_stack = true

# Before LLVM 22 the alignment is an operand, which `..` passes over; the lanes then claim none.
def lane_align(A, E) = if(A < alignment(E), A, alignment(E))
def lanes_before(%mask, K) = fold(add, 0: i32, (zext(extractelement(%mask, {j})): i32 for j in range(0, K)))
def lane_address(packed, %p, %mask, E, K) =
  if({vector(%p)}, extractelement(%p, {K}), getelementptr[type = E](%p, if({packed}, lanes_before(%mask, K), {K}: i32)))
def by_lane(%p, E) = !has_masked_access && (vector(%p) || pointer(E) || bits(E) == 8 * size(E))

# The device has no masked load. A lane that is off may point anywhere, so each lane gets a branch.
# Error: incompatible result and operand types in a bitcast
rule masked_load for (op, packed) in ((load, false), (gather, false), (expandload, true)):
  @llvm.masked.{op}(%p[align = A], .., %mask, %otherwise: <N x E>) where by_lane(%p, E) => %on = freeze(%mask);
    assemble(if(extractelement(%on, {k}), load[align = {lane_align(A, E)}](lane_address(packed, %p, %on, E, k)): E, extractelement(%otherwise, {k}))
      for k in range(0, N))

# The device has no masked store. The lanes are written from first to last, as a scatter to one address demands.
# Error: Broken function found, compilation aborted!
rule masked_store for (op, packed) in ((store, false), (scatter, false), (compressstore, true)):
  @llvm.masked.{op}(%v: <N x E>, %p[align = A], .., %mask) where by_lane(%p, E) => %on = freeze(%mask);
    ..(if(extractelement(%on, {k}), store[align = {lane_align(A, E)}](extractelement(%v, {k}), lane_address(packed, %p, %on, E, k))) for k in range(0, N)); erase

# The device cannot mask a pointer. Stepping back by the cleared bits keeps the object that it points into.
# Error: unable to legalize instruction: G_PTRMASK
rule mask_pointer: @llvm.ptrmask(%p, %mask: I) where !has_ptrmask =>
  %base = freeze(%p); getelementptr[type = i8](%base, sub(0, and(ptrtoint(%base): I, xor(%mask, -1))))

# The device takes no advice.
rule drop_advice: @llvm.prefetch | @llvm.sideeffect | @llvm.donothing | @llvm.debugtrap where !has_hints => erase
  assume "no debugger is attached, and an endless loop need not be kept"

# The device answers no questions about values, so each gets the answer that promises least.
rule answer_hint for (hint, answer) in (
    (@llvm.expect(%x, _) | @llvm.expect.with.probability(%x, ..) | @llvm.launder.invariant.group(%x), %x),
    (@llvm.is.constant, false), (@llvm.objectsize(_, %least, ..), select(%least, 0, -1))):
  hint where !has_hints => answer

def byte_at(%p, %i) = load[align = 1](getelementptr[type = i8](%p, %i)): i8

# No library of the device defines `memcmp`, so the kernel does not link.
# Error: undefined symbol: memcmp
# https://github.com/ROCm/aomp/issues/423
rule compare_bytes for name in (memcmp, bcmp): @{name}(%a: ptr addrspace(_), %b: ptr addrspace(_), %n: i{N}): i32 where !has_memcmp =>
  loop(%i = 0: i{N}, if(icmp[eq](%i, %n), 0, (
    %order = sub(zext(byte_at(%a, %i)): i32, zext(byte_at(%b, %i))); if(icmp[ne](%order, 0), %order, again(add(%i, 1))))))

# Error: array allocation: this instruction requires the following SPIR-V extension: SPV_INTEL_variable_length_array
illegal no_dynamic_stack: %s = (alloca | @llvm.stacksave) where !has_dynamic_stack && !is(%s, alloca(C))
  "the size of this device's stack is fixed; give each alloca a constant count"
illegal no_masked_access: @llvm.masked.* where !has_masked_access "this device cannot mask lanes that share a byte"

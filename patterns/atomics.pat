# Atomic operations that a device lacks, made of those that it has. Memory is taken to be little-endian.
# Its rules join the stage in which it is imported.

# Whether an atomic load or store stays atomic.
fact has_atomic_access = true
# Whether atomics take floats, pointers and vectors as well as integers.
fact has_typed_atomics = true
# Whether atomic loads and stores take vectors.
fact has_vector_atomic_access = true
# Whether `atomicrmw` has `nand`, `uinc_wrap`, `udec_wrap`, `usub_cond` and `usub_sat`.
fact has_rare_updates = true
# The width of the narrowest atomic.
fact min_atomic_bits = 8
# The width of the widest atomic.
fact max_atomic_bits = 128
# The address space of a thread's own memory, where atomics do not work; -1 for none.
fact private_space = -1
# The address space of constant memory, where atomics do not work; -1 for none.
fact constant_space = -1

def atomic_narrow(T) = 8 * size(T) < min_atomic_bits
def atomic_foreign(T) = !has_typed_atomics && !integer(T) || vector(T) && !(has_typed_atomics && has_vector_atomic_access)
def atomic_rare(Op) = !has_rare_updates && one_of(Op, (nand, uinc_wrap, udec_wrap, usub_cond, usub_sat))
def atomic_shared(A, T, L) = A != private_space && A != constant_space && 8 * size(T) <= max_atomic_bits && L >= size(T)

# A value as one integer, and back.
def atomic_lanes(T) = like(T, i{8 * size(element(T))})
def atomic_bits(%v, T) = bitcast(if({pointer(T)}, ptrtoint(%v): {atomic_lanes(T)}, %v)): i{8 * size(T)}
def atomic_value(%bits, T) = if({pointer(T)}, inttoptr(bitcast(%bits): {atomic_lanes(T)}): T, bitcast(%bits): T)

# The word that holds a value: its size, its type, its address, and the bits below the value.
def atomic_bytes(T) = if(atomic_narrow(T), min_atomic_bits / 8, size(T))
def atomic_word(T) = i{8 * atomic_bytes(T)}
def atomic_offset(%p, T, I) = and(ptrtoint(%p): I, {atomic_bytes(T) - 1})
def atomic_home(%p, T) = if({atomic_narrow(T)}, getelementptr[type = i8](%p, sub(0, atomic_offset(%p, T, {index(type(%p))}))), %p)
def atomic_shift(%p, T) = if({atomic_narrow(T)}, shl(atomic_offset(%p, T, atomic_word(T)), 3), 0: atomic_word(T))
def atomic_get(%word, %shift, T) = atomic_value(if({atomic_narrow(T)}, trunc(lshr(%word, %shift)): i{8 * size(T)}, %word), T)
def atomic_put(%word, %shift, %v, T) = if({atomic_narrow(T)},
  or(and(%word, xor(shl({(1 << 8 * size(T)) - 1}, %shift), -1)), shl(zext(freeze(atomic_bits(%v, T))), %shift)),
  atomic_bits(%v, T))

# What an `atomicrmw` leaves in memory.
def atomic_extreme(Op) = if(one_of(Op, (max, min)), "s" + Op, if(one_of(Op, (fmax, fmin)), replace(Op + "num", "f", ""), replace(Op, "f", "")))
def atomic_update(Op, %old, %v) =
  if({Op == xchg}, %v, if({Op == add}, add(%old, %v), if({Op == sub}, sub(%old, %v),
    if({Op == and}, and(%old, %v), if({Op == or}, or(%old, %v), if({Op == xor}, xor(%old, %v),
    if({Op == nand}, xor(and(%old, %v), -1), if({Op == fadd}, fadd(%old, %v), if({Op == fsub}, fsub(%old, %v),
    if({Op == uinc_wrap}, select(icmp[uge](%old, %v), 0, add(%old, 1)),
    if({Op == udec_wrap}, select(or(icmp[eq](%old, 0), icmp[ugt](%old, %v)), %v, sub(%old, 1)),
    if({Op == usub_cond}, select(icmp[uge](%old, %v), sub(%old, %v), %old),
    if({Op == usub_sat}, @llvm.usub.sat(%old, %v), @llvm.{atomic_extreme(Op)}(%old, %v))))))))))))))

# Atomics are undefined on a thread's own memory and on constants. No other thread writes there, so a plain load serves.
rule private_load: load[atomic, volatile = _](_: ptr addrspace(A)) where A == private_space || A == constant_space
  => load[not_atomic, scope = ""]
  assume "no other thread writes to this address space"

# An atomic store to a thread's own memory is undefined, and nobody else could see it.
rule private_store: store[atomic, volatile = _](_, _: ptr addrspace(A)) where A == private_space => store[not_atomic, scope = ""]
  assume "no other thread writes to this address space"

# An `atomicrmw` of a thread's own memory is undefined, so it loads and stores.
rule private_update: atomicrmw[operation = Op, volatile = V, align = L](%p: ptr addrspace(A), %v: T) where A == private_space
  => %old = load[volatile = V, align = L](%p): T; store[volatile = V, align = L](atomic_update(Op, %old, freeze(%v)), %p); %old
  assume "no other thread writes to this address space"

# A `cmpxchg` of a thread's own memory is undefined, so it loads, compares and stores.
# Error: LLVM ERROR: Cannot select: i32,ch = AtomicCmpSwap<(load store monotonic monotonic (s32) on %ir.p, addrspace 5)>
rule private_cmpxchg: cmpxchg[volatile = V, align = L](%p: ptr addrspace(A), %expected: T, %new) where A == private_space =>
  %old = load[volatile = V, align = L](%p): T;
  %same = freeze(icmp[eq](%old, %expected));
  if(%same, store[volatile = V, align = L](%new, %p));
  assemble(%old, %same)
  assume "no other thread writes to this address space"

# An atomic load of a type that the device's atomics lack reads the integer word that holds it.
# Error: LLVM ERROR: Do not know how to split the result of this operator!
rule word_load: load[atomic, volatile = _, align = L](%p: ptr addrspace(A)): T
  where (atomic_narrow(T) || atomic_foreign(T)) && atomic_shared(A, T, L)
  => atomic_get(load[align = {atomic_bytes(T)}](atomic_home(%p, T)): atomic_word(T), atomic_shift(%p, T), T)
  assume "the whole word can be accessed, and no part of it is poison"

# An atomic store of a type that the device's atomics lack writes an integer.
# Error: LLVM ERROR: Do not know how to split this operator's operand!
rule integer_store: store[atomic, volatile = _, align = L](%v: T, %p: ptr addrspace(A))
  where atomic_foreign(T) && atomic_shared(A, T, L) => store(atomic_bits(if({vector(T)}, freeze(%v), %v), T), %p)

def atomic_order(O) = if(O == unordered, monotonic, O)

# The back end silently makes an atomic load a plain one. An update that changes nothing stays atomic.
# https://github.com/llvm/llvm-project/pull/185628
rule load_by_update: load[ordering = O, scope = S, volatile = V, align = L](%p: ptr addrspace(A)): T
  where O != not_atomic && !has_atomic_access && !atomic_narrow(T) && !atomic_foreign(T) && atomic_shared(A, T, L)
  => atomic_value(atomicrmw[or, ordering = {atomic_order(O)}, scope = S, volatile = V, align = L](%p, 0: atomic_word(T)), T)
  assume "memory that is read atomically can be written"

# The back end silently makes an atomic store a plain one, or has none so narrow. An exchange stays atomic.
# https://github.com/llvm/llvm-project/pull/185628
rule store_by_exchange: store[ordering = O, scope = S, volatile = V, align = L](%v: T, %p: ptr addrspace(A))
  where O != not_atomic && (!has_atomic_access || atomic_narrow(T)) && !atomic_foreign(T) && atomic_shared(A, T, L)
  => %_old = atomicrmw[xchg, ordering = {atomic_order(O)}, scope = S, volatile = V, align = L](%p, %v); erase

# An exchange of pointers is one of integers.
# Error: AtomicExchange: expected Result Type to be integer or float scalar type
rule integer_exchange: atomicrmw[xchg, align = L](%p: ptr addrspace(A), %v: T)
  where pointer(T) && atomic_foreign(T) && atomic_shared(A, T, L) => atomic_value(atomicrmw(%p, atomic_bits(%v, T)), T)

# A `cmpxchg` of pointers is one of integers.
# Error: AtomicCompareExchange: expected Result Type to be integer scalar type
rule integer_cmpxchg: cmpxchg[align = L](%p: ptr addrspace(A), %expected: T, %new)
  where atomic_foreign(T) && atomic_shared(A, T, L) =>
    %pair = cmpxchg(%p, atomic_bits(%expected, T), atomic_bits(%new, T));
    assemble(atomic_value(extractvalue[indices = 0](%pair), T), extractvalue[indices = 1](%pair))

# The device lacks this update, or has none of this type or so narrow. A `cmpxchg` of the word that holds the
# value tries until no other thread came between.
# Error: The atomic float instruction requires the following SPIR-V extension: SPV_EXT_shader_atomic_float_add
# https://github.com/CHIP-SPV/chipStar/pull/1405
# https://github.com/CHIP-SPV/chipStar/pull/1512
rule update_loop: atomicrmw[operation = Op, ordering = O, scope = S, volatile = V, align = L](%p: ptr addrspace(A), %v: T)
  where (atomic_narrow(T) || atomic_rare(Op) || !has_typed_atomics && floating(T) && Op != xchg) && atomic_shared(A, T, L) =>
    %home = atomic_home(%p, T); %shift = atomic_shift(%p, T); %operand = freeze(%v);
    loop(%seen = load[monotonic, scope = S, align = {atomic_bytes(T)}](%home): atomic_word(T), (
      %old = atomic_get(%seen, %shift, T);
      %pair = cmpxchg[ordering = O, failure = monotonic, scope = S, volatile = V, align = {atomic_bytes(T)}](
        %home, %seen, atomic_put(%seen, %shift, atomic_update(Op, %old, %operand), T));
      if(extractvalue[indices = 1](%pair), %old, again(extractvalue[indices = 0](%pair)))))
  assume "the whole word can be accessed, and no part of it is poison"

# The device has no `cmpxchg` so narrow. One of the whole word tries again if only the other bytes differed.
# https://github.com/CHIP-SPV/chipStar/pull/1512
rule narrow_cmpxchg: cmpxchg[scope = S, align = L](%p: ptr addrspace(A), %v: T, %new)
  where atomic_narrow(T) && !atomic_foreign(T) && atomic_shared(A, T, L) =>
    %home = atomic_home(%p, T); %shift = atomic_shift(%p, T); %expected = freeze(%v);
    %old = loop(%seen = load[monotonic, scope = S, align = {atomic_bytes(T)}](%home): atomic_word(T), (
      %pair = cmpxchg[align = {atomic_bytes(T)}](%home, atomic_put(%seen, %shift, %expected, T), atomic_put(%seen, %shift, %new, T));
      %found = extractvalue[indices = 0](%pair);
      %part = atomic_get(%found, %shift, T);
      if(or(extractvalue[indices = 1](%pair), icmp[ne](%part, %expected)), %part, again(%found))));
    assemble(%old, icmp[eq](%old, %expected))
  assume "the whole word can be accessed, and no part of it is poison"

def atomic_access(T, L) = load[atomic, volatile = _, align = L]: T | store[atomic, volatile = _, align = L](_: T, _)
  | atomicrmw[align = L](_, _: T) | cmpxchg[align = L](_, _: T, _)

# Error: unsupported cmpxchg
# Error: unsupported atomic load
illegal wide_atomic: atomic_access(T, _) where 8 * size(T) > max_atomic_bits "this device has no atomic operation so wide"
illegal unaligned_atomic: atomic_access(T, L) where L < size(T) "an atomic operation must be aligned to its size"

//! Rules that read and write memory.

use insta::assert_snapshot;

use crate::{check, said};

#[test]
fn bytes() {
    check(
        "def at(%p, N) = getelementptr[type = i8](%p, N)
         proved  store(%v: i16, %p: ptr) => store(trunc(%v): i8, %p); store(trunc(lshr(%v, 8)): i8, at(%p, 1))
         refuted store(%v: i16, %p: ptr) => store(trunc(%v): i8, at(%p, 1)); store(trunc(lshr(%v, 8)): i8, %p)
         proved  store(%v: i16, %p: ptr) => store(0: i16, %p); store(%v, %p)
         refuted store(%v: i16, %p: ptr) => store(%v, %p); store(0: i8, at(%p, 1))
         refuted store(%v: i16, %p: ptr) => erase
         proved  store(poison: i16, %p: ptr) => erase
         refuted store(undef: i16, %p: ptr) => erase
         unknown store(undef: i8, %p: ptr) => store(or(undef: i8, 0), %p)
         proved  load(%p: ptr): float => bitcast(load(%p): i32)
         refuted load(%p: ptr): <2 x i8> => bitcast(load(%p): i16)
         proved  load(%p: ptr): i16 => bitcast(load(%p): <2 x i8>)
         refuted store(%v: <2 x i8>, %p: ptr) => store(bitcast(%v): i16, %p)
         proved  store(%v: <2 x i8>, %p: ptr) => store(bitcast(freeze(%v)): i16, %p)
         proved  store(%v: <8 x i1>, %p: ptr) => store(bitcast(%v): i8, %p)
         proved  store(%v: { i8, i32 }, %p: ptr) => fieldwise
         refuted load(%p: ptr): i8 => 0
         proved  load(%p: ptr): i8 => erase",
    );
}

#[test]
fn spare_bits() {
    check(
        "proved  store(%v: i1, %p: ptr) => store(zext(%v): i8, %p)
         refuted store(zext(%v: i1): i8, %p: ptr) => store(%v, %p)
         proved  load(%p: ptr): i1 => trunc(load(%p): i8)
         unknown trunc(load(%p: ptr): i8): i1 => load(%p)",
    );
}

#[test]
fn a_matched_load_finds_the_memory_of_the_root() {
    check(
        "proved  store(load(%p: ptr): i32, %p) => erase
         refuted store(load(%p: ptr): i32, %q: ptr) => erase
         proved  trunc(load(%p: ptr): i32): i8 => load(%p)
         refuted zext(load(%p: ptr): i8): i32 => and(load(%p), 255)
         refuted store(%v = load(%p: ptr): i8, %q: ptr) => store(0: i8, %q); store(load(%p): i8, %q)
         unknown store(load[volatile](%p: ptr): i32, %p) => erase
         unknown store(%v: i32, %p: ptr) where is(%v, load(%p)) => erase
         refuted %r = load(%p: ptr): i8 => store(0: i8, %p); %r
         proved  %r = load(%p: ptr): i8 => add(%r, 0)",
    );
}

#[test]
fn objects_and_alignment() {
    check(
        "refuted load(%p: ptr): i8 => trunc(load(%p): i16)
         refuted load[align = 4](%p: ptr): i8 => extractelement(load(%p): <4 x i8>, 0)
         proved  load(%p = alloca[type = i32](1)): i8 => extractelement(load(%p): <4 x i8>, 0)
         refuted load(%p = alloca[type = i16](1)): i8 => extractelement(load(%p): <4 x i8>, 0)
         refuted load(%p: ptr): i8 => %v = load(%p): i8; store(%v, %p); %v
         refuted add(%x: i8, 0) => store(%x, null: ptr); %x
         refuted getelementptr[inbounds, type = i8](%p: ptr, 1) => %v = load(%p): i8; getelementptr(%p, 1)
         proved  load[align = 8](%p: ptr): i32 => load[align = 4](%p)
         refuted load[align = 4](%p: ptr): i32 => load[align = 8](%p)
         refuted load[align = A](%p: ptr): i32 where A >= 4 => load[align = {2 * A}](%p)
         proved  load[align = 8](%p: ptr): <2 x i32> => assemble(load[align = 8](%p), load[align = 4](getelementptr[type = i32](%p, 1)))
         refuted load[align = 8](%p: ptr): <2 x i32> => assemble(load[align = 8](%p), load[align = 8](getelementptr[type = i32](%p, 1)))",
    );
}

#[test]
fn stack_slots() {
    check(
        "proved  alloca[type = i32](1): ptr => alloca[type = [4 x i8]](1)
         proved  alloca[type = i32](1): ptr => alloca[type = i64](1)
         refuted alloca[type = i64](1): ptr => alloca[type = i32](1)
         refuted alloca[type = i64, align = 8](1): ptr => alloca[align = 4](1)
         proved  alloca[type = i16](3: i32): ptr => alloca[type = [3 x i16]](1: i32)
         proved  bitcast(%x: float): i32 => %s = alloca[type = i32](); store(%x, %s); load(%s)
         refuted bitcast(%x: float): i32 => %s = alloca[type = i16](); store(%x, %s); load(%s)
         refuted add(%x: i32, 0) => %s = alloca[type = i32](); load(%s)
         proved  getelementptr[type = i8](%p: ptr, 0: i64) => %s = alloca[type = ptr](); store(%p, %s); load(%s)
         proved  select(%c: i1, %a: i8, %b) => %s = alloca[type = i8](); %t = alloca[type = i8](); store(%a, %s); store(%b, %t); load(select(freeze(%c), %s, %t))",
    );
}

#[test]
fn pointers_in_memory() {
    check(
        "proved  store(%v: ptr, %p: ptr) => store(ptrtoint(%v): i64, %p)
         unknown store(ptrtoint(%v: ptr): i64, %p: ptr) => store(%v, %p)
         refuted store(getelementptr[type = i8](%a: ptr, sub(ptrtoint(%b: ptr): i64, ptrtoint(%a))), %p: ptr) => store(%b, %p)
         unknown store(%v: i8, addrspacecast(%p: ptr addrspace(1)): ptr) => store(%v, %p)",
    );
}

#[test]
fn ranges() {
    check(
        "proved  @llvm.memcpy(%d: ptr, %s: ptr, 4: i64, false) => store(load(%s): <4 x i8>, %d)
         refuted @llvm.memcpy(%d: ptr, %s: ptr, 4: i64, false) => store(load(%s): i32, %d)
         refuted @llvm.memcpy(%d: ptr, %s: ptr, 4: i64, false) => store(load(%s): <2 x i8>, %d)
         proved  @llvm.memcpy(%d: ptr, %s: ptr, %n: i64, %v) => @llvm.memmove(%d, %s, %n, %v)
         refuted @llvm.memmove(%d: ptr, %s: ptr, %n: i64, false) => @llvm.memcpy(%d, %s, %n, false)
         refuted @llvm.memcpy(%d: ptr, %s: ptr, %n: i64, false) => @llvm.memcpy(%s, %d, %n, false)
         proved  @llvm.memcpy(%d: ptr, %s: ptr addrspace(1), %n: i32, false) => @llvm.memcpy(%d, %s, zext(%n): i64, false)
         refuted @llvm.memset(%d: ptr, %b, %n: i64, false) => @llvm.memset(%d, %b, zext(trunc(%n): i32): i64, false)
         proved  @llvm.memset(%d: ptr, 0, 4: i64, false) => store(0: i32, %d)
         refuted @llvm.memset(%d: ptr, 1, 4: i64, false) => store(1: i32, %d)
         proved  @llvm.memset(%d: ptr, _, 0: i64, _) => erase
         refuted @llvm.memset(%d: ptr, _, 1: i64, false) => erase
         proved  @llvm.memset(%d[align = 4], 0, 4: i64, false) => store[align = 4](0: i32, %d)
         refuted @llvm.memset(%d: ptr, 0, 4: i64, false) => store[align = 4](0: i32, %d)
         unknown @llvm.memset(%d: ptr, 0, 4: i64, true) => @llvm.memset(%d, 0, 4: i64, false)",
    );
}

#[test]
fn masked_accesses() {
    check(
        "proved  @llvm.masked.load(%p: ptr, true, _: <2 x i16>) => load(%p)
         refuted @llvm.masked.load(%p: ptr, %m, %other: <2 x i16>) => select(%m, load(%p), %other)
         proved  @llvm.masked.store(%v: <2 x i16>, %p: ptr, false) => erase
         refuted @llvm.masked.compressstore(%v: <2 x i16>, %p: ptr, %m) => @llvm.masked.store(%v, %p, %m)",
    );
}

#[test]
fn atomics_as_one_thread_sees_them() {
    check(
        "proved  atomicrmw[xor](%p: ptr, 0: i32) => atomicrmw[or](%p, 0)
         refuted atomicrmw[and](%p: ptr, 0: i32) => atomicrmw[or](%p, 0)
         proved  atomicrmw[nand](%p: ptr, -1: i8) => atomicrmw[xor](%p, -1)
         proved  atomicrmw[uinc_wrap](%p: ptr, -1: i8) => atomicrmw[add](%p, 1)
         refuted atomicrmw[udec_wrap](%p: ptr, 7: i8) => atomicrmw[sub](%p, 1)
         refuted atomicrmw[usub_cond](%p: ptr, %v: i8) => atomicrmw[usub_sat](%p, %v)
         proved  atomicrmw[fsub](%p: ptr, %v: half) => atomicrmw[fadd](%p, fneg(%v))
         proved  atomicrmw[xchg](%p: ptr, %v: float) => bitcast(atomicrmw(%p, bitcast(%v): i32))
         proved  cmpxchg[weak](%p: ptr, %a: i32, %b) => cmpxchg[weak = false](%p, %a, %b)
         refuted cmpxchg[weak = false](%p: ptr, %a: i32, %b) => cmpxchg[weak](%p, %a, %b)
         refuted cmpxchg(%p: ptr, %a: i32, %b) => cmpxchg(%p, %b, %a)
         def sum(%p, %v, O, S, next) = loop(%old = load[monotonic, scope = S](%p): i32, (%pair = cmpxchg[ordering = O, failure = monotonic, scope = S](%p, %old, next(%old, %v)); if(extractvalue[indices = 1](%pair), %old, again(extractvalue[indices = 0](%pair)))))
         proved  atomicrmw[add, ordering = O, scope = S, volatile = false](%p: ptr, %v: i32) => sum(%p, %v, O, S, add)
         refuted atomicrmw[add, ordering = O, scope = S, volatile = false](%p: ptr, %v: i32) => sum(%p, %v, O, S, sub)
         unknown atomicrmw[add, scope = S, volatile = false](%p: ptr, %v: i32) => sum(%p, %v, acquire, S, add)",
    );
}

#[test]
fn order_is_never_lost() {
    check(
        r#"proved  load[acquire](%p: ptr): i32 => load[seq_cst](%p)
         unknown load[seq_cst](%p: ptr): i32 => load[acquire](%p)
         unknown load[monotonic](%p: ptr): i32 => load[unordered](%p)
         unknown load[unordered](%p: ptr): i32 => load[not_atomic](%p)
         unknown load[atomic](%p: ptr): i32 => erase
         refuted load[acquire](%p: ptr): i32 => add(load[monotonic](%p), 1)
         unknown store[release](%v: i32, %p: ptr) => store[monotonic](%v, %p)
         unknown store[monotonic](%v: <2 x i16>, %p: ptr) => store(extractelement(%v, 0), %p); store(extractelement(%v, 1), getelementptr[type = i16](%p, 1))
         unknown atomicrmw[add, volatile = false](%p: ptr, %v: i32) => %old = load[seq_cst](%p): i32; store[seq_cst](add(%old, %v), %p); %old
         unknown cmpxchg[failure = acquire](%p: ptr, %a: i32, %b) => cmpxchg[failure = monotonic](%p, %a, %b)
         proved  fence[acquire] => fence[acq_rel]
         unknown fence[acq_rel] => fence[release]
         proved  fence[scope = "agent"] => fence[scope = ""]
         unknown fence[scope = ""] => fence[scope = "agent"]
         unknown fence => fence[scope = "singlethread"]
         proved  load[acquire](%p: ptr): i32 => %v = load[monotonic](%p): i32; fence[acquire]; %v
         unknown load[acquire](%p: ptr): i32 => fence[acquire]; load[monotonic](%p)
         unknown load[acquire](%p: ptr): i32 => %v = load[monotonic](%p): i32; fence[release]; %v
         unknown load[acquire](%p: ptr): i32 => %v = load[monotonic](%p): i32; fence[acquire, scope = "singlethread"]; %v
         unknown store[seq_cst](%v: i32, %p: ptr) => fence[seq_cst]; store[monotonic](%v, %p)
         model @barrier() = fence[seq_cst]
         proved  fence => @barrier()
         unknown @barrier() => erase"#,
    );
}

#[test]
fn what_is_volatile_stays() {
    check(
        "proved  load[volatile](%p: ptr): float => bitcast(load(%p): i32)
         unknown load[volatile](%p: ptr): i32 => load[volatile = false](%p)
         unknown load(%p: ptr): i32 => load[volatile](%p)
         unknown load[volatile](%p: ptr): i32 => erase
         unknown load[volatile](%p: ptr): <2 x i8> => lanewise
         unknown store[volatile](%v: i8, %p: ptr) => store(%v, %p); store(%v, %p)
         unknown atomicrmw[add](%p: ptr, %v: i8) => atomicrmw[volatile = false](%p, %v)",
    );
}

#[test]
fn variables_and_the_memory_of_parameters() {
    check(
        "proved  global[type = i16](258) => global[type = <2 x i8>, align = 16](assemble(2, 1))
         refuted global[type = i16](258) => global[type = <2 x i8>, align = 16](assemble(1, 2))
         unknown global[type = i32](0) => global[type = i16](0)
         unknown global[type = i32](0) => global[type = [4 x i8], align = 1](nothing)
         unknown global => global[constant]
         proved  fn[noreturn] => fn[noreturn = false]
         unknown fn[noreturn] => fn[nounwind]
         unknown fn[convergent] => fn[convergent = false]
         proved  param[byval = T] => param[byval = {T,}]
         unknown param[byval = T] => param[byval = {T, T}]",
    );
}

#[test]
fn messages() {
    assert_snapshot!(said(
        "load[monotonic](%p: ptr): i8 => load[seq_cst](%p)
load(%p: ptr): { i8, i32 } => fieldwise
load[align = A](%p: ptr): i8 where A > 4 => load[align = 8](%p)
load[acquire](%p: ptr): i8 => load[monotonic](%p)
load[volatile](%p: ptr): i8 => load[volatile = false](%p)"
    ), @r"
    proved; for one thread
    proved; where types have their natural alignments
    proved; for A = 8, 16
    unknown: it weakens an atomic access or its scope, which only another thread could tell
    unknown: it changes what is volatile
    ");
    let wider = said("load(%p: ptr): i8 => trunc(load(%p): i16)");
    assert!(
        wider.contains("(of an object at 0x") && wider.contains("undefined behaviour: an access outside"),
        "{wider}"
    );
    let other = said("store(1: i8, %p: ptr) => store(2: i8, %p)");
    assert!(
        other.contains("the left side gives [01] at 0x") && other.contains("the right side [02] at 0x"),
        "{other}"
    );
}

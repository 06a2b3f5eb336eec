//! Rules that only compute values.

use gpufix_prover::Verdict;
use insta::assert_snapshot;

use crate::{check, said, verdicts};

#[test]
fn integers() {
    check(
        "proved  udiv(%x, 16) => lshr(%x, 4)
         refuted sdiv(%x: i16, 4) => ashr(%x, 2)
         proved  sdiv[exact](%x: i16, 4) => ashr[exact](%x, 2)
         refuted add(%x, %x) => shl(%x, 1)
         proved  add(%x: T, %x) where bits(T) > 1 => shl(%x, 1)
         refuted add(%x: T, 0) where bits(T) == 23 => 0
         proved  sub(%x: i200, %y) <=> add(%x, sub(0, %y))
         proved  add(add(%x: i64, %y), %z) <=> add(%x, add(%y, %z))
         refuted add[nsw](add[nsw](%x: i64, %y), %z) => add[nsw](%x, add[nsw](%y, %z))
         proved  add[nuw](add[nuw](%x: i64, %y), %z) => add[nuw](%x, add[nuw](%y, %z))
         refuted icmp[ult](sub(%x: i64, %y), %x) => icmp[ule](%y, %x)
         refuted icmp[slt](sext(add(%x: i32, 1)): i64, sext(%x)) => false
         refuted icmp[ult](mul(add(%x: i64, 1), 3), 2) => icmp[eq](%x, -1)
         proved  urem(%x: i64, %y) => sub(%x, mul(udiv(%x, %y), %y))
         proved  udiv(%x: i32, 10) => trunc(lshr(mul(zext(%x): i64, 3435973837), 35))
         refuted udiv(%x: i32, 10) => trunc(lshr(mul(zext(%x): i64, 3435973836), 35))
         proved  icmp[slt](zext(%x), 0) => false
         proved  icmp(xor(%a: i8, -1), xor(%b, -1)) => icmp(%b, %a)
         refuted icmp(xor(%a: i8, -1), xor(%b, -1)) => icmp(%a, %b)
         proved  or(%x: i8, 0) | add(%x: i8, 0) => %x
         refuted or(%x: i8, 0) | mul(%x: i8, 0) => %x
         proved  @llvm.umin.i32(%a, %b) => sub(%a, @llvm.usub.sat(%a, %b))
         proved  @llvm.ushl.sat(%a: i8, 1) <=> @llvm.uadd.sat(%a, %a)
         proved  @llvm.sshl.sat(%a: i8, 1) <=> @llvm.sadd.sat(%a, %a)
         proved  sub(%x: i8, _) => _(_, _)
         refuted sub(%x: i8, _) => sub(%x, %x)",
    );
}

#[test]
fn constants_keep_their_type_and_never_wrap() {
    check(
        "proved  icmp[eq](zext(%x: i8): i32, C) where C >= 0 => icmp[eq](%x, C)
         refuted icmp[eq](zext(%x: i8): i32, C) => icmp[eq](%x, C)
         proved  @llvm.umin(%x: i8, C) where C > 0 => select(icmp[ult](%x, C), %x, {C * 257})
         refuted @llvm.umin(%x: i8, C) where C > 0 => select(icmp[ult](%x, C), %x, {C * 2})
         proved  icmp[eq](add(%x: i16, C), %x) => icmp[eq](C, 0)
         refuted icmp[eq](add(%x: i16, C), %x) => icmp[eq](trunc(C): i8, 0)",
    );
}

#[test]
fn a_model_is_of_the_names_that_it_spells() {
    check(
        "model @v.{T}(%a: T, %b: T) = add(%a, %b)
         proved  @v.i8(%x: i8, 0) => %x
         proved  @v.i8(%x: i8, %y) => @v.*(%y, %x)
         unknown @v.max.i8(%x: i8, 0) => %x",
    );
}

/// Each flag makes poison under its condition, and under no other.
#[test]
fn flags() {
    check(
        "def unless(%c, %x) = select(%c, poison, %x)
         def overflow(%pair) = extractvalue[indices = 1](%pair)
         proved  add[nsw](%a: i8, %b) <=> unless(overflow(@llvm.sadd.with.overflow(%a, %b)), add(%a, %b))
         proved  add[nuw](%a: i8, %b) <=> unless(icmp[ult](add(%a, %b), %a), add(%a, %b))
         proved  sub[nsw](%a: i8, %b) <=> unless(overflow(@llvm.ssub.with.overflow(%a, %b)), sub(%a, %b))
         proved  sub[nuw](%a: i8, %b) <=> unless(icmp[ult](%a, %b), sub(%a, %b))
         proved  mul[nsw](%a: i8, %b) <=> unless(overflow(@llvm.smul.with.overflow(%a, %b)), mul(%a, %b))
         proved  mul[nuw](%a: i8, %b) <=> unless(overflow(@llvm.umul.with.overflow(%a, %b)), mul(%a, %b))
         proved  shl[nsw](%a: i8, 2) <=> mul[nsw](%a, 4)
         refuted shl[nsw](%a: i8, 7) => mul[nsw](%a, 128)
         proved  shl[nuw](%a: i8, 7) <=> mul[nuw](%a, 128)
         proved  lshr[exact](%a: i8, 1) <=> unless(trunc(%a): i1, lshr(%a, 1))
         proved  udiv[exact](%a: i8, 4) <=> lshr[exact](%a, 2)
         proved  or[disjoint](%a: i8, %b) <=> unless(icmp[ne](and(%a, %b), 0), xor(%a, %b))
         proved  zext[nneg](%a: i8): i16 <=> unless(icmp[slt](%a, 0), sext(%a): i16)
         proved  uitofp[nneg](%a: i8): half <=> unless(icmp[slt](%a, 0), sitofp(%a): half)
         proved  trunc[nuw](%a: i16): i8 <=> unless(icmp[ugt](%a, 255), trunc(%a): i8)
         proved  trunc[nsw](%a: i16): i8 <=> unless(icmp[ugt](add(%a, 128), 255), trunc(%a): i8)
         proved  icmp[samesign, ult](%a: i8, %b) <=> unless(icmp[slt](xor(%a, %b), 0), icmp[slt](%a, %b))
         proved  fneg[nnan](%x: half) <=> unless(fcmp[uno](%x, %x), fneg(%x))
         proved  fneg[ninf](%x: half) <=> unless(fcmp[oeq](@llvm.fabs(%x), inf), fneg(%x))
         refuted select[nnan](%c, %x: half, nan) => poison
         proved  select[nnan](%c, %x: half, nan) => %x
         proved  sub[..f](%x: i8, 1) => sub[..f](%x, 1)
         refuted sub[..f](%x: i8, 1) => add[..f](%x, -1)
         refuted add[..f](add(%x: i8, %y), %z) => add[..f](%x, add(%y, %z))
         refuted select(icmp[eq](%x: i8, 127), 128, %next = add(%x, 1)) => %next
         proved  select(icmp[eq](%x: i8, 127), 128, add(%x, 1)) => add(%x, 1)",
    );
}

#[test]
fn poison_undef_and_undefined_behaviour() {
    check(
        "proved  select(%c, %x: i1, false) => and(%c, freeze(%x))
         refuted select(%c, true, %x: i1) => or(%c, %x)
         proved  mul(%x: i8, 0) => 0
         refuted mul(%x: i8, 0) <=> 0
         proved  udiv(%x: i8, %x) => 1
         refuted add(%x: i8, %y) => %q = udiv(%x, %y); add(%y, %x)
         refuted select(%c, udiv(%x: i8, 3), 0) => udiv(%x, select(%c, 3, 0))
         refuted sub(0, %x: i8) => sdiv(%x, -1)
         refuted and(%x: i8, 0) => and(udiv(1, or(%x, 1)), 0)
         proved  add(%x: i8, undef) => 7
         refuted add(%x: i8, undef) => poison
         refuted and(%x: i8, undef) => undef
         proved  and(%x: i8, undef) => 0
         proved  add(%x: i8, undef) => undef
         refuted select(%c, %x: i8, undef) => %x
         proved  select(%c, %x: i8, poison) => %x
         refuted freeze(undef): i8 => undef
         proved  freeze(undef): i8 => freeze(poison)
         refuted and(%x: i8, 0) => %u = add(%x, undef); sub(%u, %u)
         proved  and(%x: i8, 0) => %u = freeze(undef); sub(%u, %u)
         proved  freeze(%f = freeze(%x: i8)) => %f
         refuted freeze(freeze(%x: i8)) => freeze(%x)
         proved  freeze(add[nsw](%x: i8, 1)) => add(freeze(%x), 1)
         refuted freeze(add[nsw](%x: i8, 1)) => add[nsw](freeze(%x), 1)",
    );
}

#[test]
fn floats() {
    check(
        "proved  fadd(%x, -0.0) => %x
         refuted fadd(%x: half, -0.0) <=> %x
         refuted fsub(0.0, %x: float) => fneg(%x)
         proved  fsub[nsz](0.0, %x: float) => fneg(%x)
         proved  fsub(-0.0, %x: float) => fneg(%x)
         refuted fneg(%x: float) => fsub(-0.0, %x)
         refuted fsub(%x: float, %x) => 0.0
         proved  fsub[nnan](%x: float, %x) => 0.0
         refuted fmul[nnan](%x: float, 0.0) => 0.0
         proved  fmul[nnan, nsz](%x: float, 0.0) => 0.0
         proved  fmul(%x: float, 2.0) <=> fadd(%x, %x)
         proved  fmul(%x: double, %y) <=> fmul(%y, %x)
         proved  fdiv(%x: float, 4.0) => fmul(%x, 0.25)
         refuted fdiv(%x: half, 3.0) => fmul(%x, 0.33333)
         refuted fdiv(%x: double, %y) => fmul(%x, fdiv(1.0, %y))
         refuted fadd(fmul(%a: float, %b), %c) => @llvm.fma(%a, %b, %c)
         refuted fadd(%x: float, %y) => fadd[nsz](%x, %y)
         refuted fadd(fadd(%x: half, %y), %z) => fadd(%x, fadd(%y, %z))
         unknown fadd[reassoc](fadd[reassoc](%x: half, %y), %z) => fadd(%x, fadd(%y, %z))
         unknown @llvm.sqrt(%x: float) => @llvm.sqrt[afn](%x)
         unknown fadd[contract](fmul(%x: half, %y), %z) => fadd[contract](fmul[contract](%x, %y), %z)
         proved  @llvm.fmuladd(%a: float, %b, %c) => @llvm.fma(%a, %b, %c)
         proved  @llvm.fmuladd(%a: half, %b, %c) => fadd(fmul(%a, %b), %c)
         refuted @llvm.fma(%a: half, %b, %c) => @llvm.fmuladd(%a, %b, %c)
         proved  @llvm.fabs(%x: float) <=> bitcast(and(bitcast(%x): i32, 2147483647)): float
         refuted @llvm.fabs(%x: float) => select(fcmp[olt](%x, 0.0), fneg(%x), %x)
         proved  fptrunc(fpext(%x: half): float): half => %x
         refuted fpext(fptrunc(%x: float): half): float => %x
         proved  fptosi(sitofp(%x: i16): float): i16 => %x
         refuted fptosi(sitofp(%x: i32): float): i32 => %x
         refuted @llvm.minimum(%a: float, %b) => @llvm.minnum(%a, %b)
         refuted @llvm.minimum[nnan](%a: float, %b) => @llvm.minnum(%a, %b)
         proved  @llvm.minimum[nnan, nsz](%a: float, %b) => @llvm.minnum(%a, %b)
         refuted @llvm.minnum[nnan](%a: float, %b) => select(fcmp[olt](%a, %b), %a, %b)
         proved  @llvm.minnum(%a: float, %b) <=> @llvm.minnum(%b, %a)
         proved  @llvm.ceil(%x: float) => fneg(@llvm.floor(fneg(%x)))
         refuted @llvm.round(%x: float) => @llvm.rint(%x)
         proved  @llvm.sin: <_ x float> => lanewise
         unknown @llvm.sin(%x: float) => @llvm.cos(%x)
         unknown fadd(%x: x86_fp80, -0.0) => %x",
    );
}

#[test]
fn vectors_and_aggregates() {
    check(
        "proved  extractelement(insertelement(%v, %x, %i), %i) => %x
         refuted extractelement(insertelement(%v: <4 x i8>, %x, %i: i32), %j: i32) => %x
         refuted insertelement(%v: <2 x i8>, poison, 0) => poison
         proved  shufflevector[mask = (0, -1)](%v: <2 x i8>, _) => %v
         refuted shufflevector[mask = (1, 0)](%v: <2 x i8>, _) => %v
         proved  bitcast(bitcast(%v: <2 x i8>): i16): <2 x i8> => %v
         refuted bitcast(bitcast(%v: <2 x i8>): i16): <2 x i8> <=> %v
         proved  trunc(bitcast(%v: <2 x i8>): i16): i8 => extractelement(%v, 0)
         proved  udiv: <_ x _> => lanewise
         proved  @llvm.sincos(_: <2 x float>) => lanewise
         proved  @llvm.vector.reduce.xor(%v) => fold(xor, %v)
         refuted @llvm.vector.reduce.add(%v) => fold(add[nsw], %v)
         proved  select(_, _, _): T where aggregate(T) => fieldwise
         proved  extractvalue[indices = I](insertvalue[indices = I](_, %x)) => %x
         refuted extractvalue(insertvalue(_, %x: T)): T => %x
         proved  insertvalue[indices = I](%a, insertvalue[indices = J](extractvalue[indices = I](%a), %x)) => insertvalue[indices = (..I, ..J)](%a, %x)
         refuted insertvalue[indices = I](%a, insertvalue[indices = J](extractvalue[indices = I](%b), %x)) => insertvalue[indices = (..I, ..J)](%a, %x)
         unknown add(%x: <vscale x 2 x i8>, 0) => %x",
    );
}

#[test]
fn pointers() {
    check(
        "def byte(%p, %i) = getelementptr[type = i8](%p, %i)
         proved  byte(byte(%p: ptr, %i: i64), %j: i64) => byte(%p, add(%i, %j))
         refuted byte(byte(%p: ptr, %i: i32), %j: i32) => byte(%p, add(%i, %j))
         refuted getelementptr[inbounds, type = i8](byte(%p: ptr, %i: i64), %j: i64) => getelementptr[inbounds](%p, add(%i, %j))
         refuted getelementptr[nusw, type = i8](%p: ptr, %i: i64) => getelementptr[inbounds](%p, %i)
         proved  getelementptr[inbounds, type = i8](%p: ptr, %i: i64) => getelementptr[nusw](%p, %i)
         proved  getelementptr[type = i32](%p: ptr, %i: i64) => byte(%p, shl(%i, 2))
         refuted getelementptr[type = i32](%p: ptr, %i: i64) => byte(%p, shl(%i, 1))
         proved  getelementptr(%p: ptr, 0): ptr => %p
         proved  icmp[eq](byte(%p: ptr, %i: i64), %p) => icmp[eq](%i, 0)
         refuted icmp[eq](byte(%p: ptr addrspace(3), %i: i64), %p) => icmp[eq](%i, 0)
         refuted select(icmp[eq](%p: ptr, %q), %p, %q) => %q
         unknown inttoptr(ptrtoint(%p: ptr): i64): ptr => %p
         proved  ptrtoint(inttoptr(%i: i64): ptr): i64 => %i
         unknown icmp[eq](addrspacecast(%p: ptr addrspace(1)): ptr, null) => icmp[eq](%p, null)
         proved  getelementptr[type = { i8, i64 }](%p: ptr, 0: i64, 1: i32) => byte(%p, 8: i64)",
    );
}

#[test]
fn null_is_special_only_in_address_space_0() {
    check(
        "def step(%p, %i) = getelementptr[inbounds, type = i8](%p, %i)
         proved  step(null: ptr, 4: i64) => poison
         refuted step(null: ptr addrspace(1), 4: i64) => poison
         refuted step(nothing: <2 x ptr addrspace(3)>, 4: i64) => poison
         proved  step(null: ptr addrspace(1), -4: i64) => poison
         proved  icmp[eq](step(%p: ptr, 4: i64), null) => false
         proved  icmp[eq](step(%p: ptr, -4: i64), null) => false
         refuted icmp[eq](step(%p: ptr addrspace(1), -4: i64), null) => false
         refuted icmp[eq](getelementptr[type = i8](%p: ptr, -4: i64), null) => false
         proved  ptrtoint(null: ptr addrspace(3)): i32 => 0
         proved  select(%c: i1, null: ptr addrspace(3), null) => null",
    );
}

#[test]
fn pointer_masks() {
    check(
        "proved  ptrtoint(@llvm.ptrmask(%p: ptr, %m)): i64 <=> and(ptrtoint(%p): i64, %m)
         proved  @llvm.ptrmask(@llvm.ptrmask(%p, %m: T), %n: T) => @llvm.ptrmask(%p, and(%m, %n))
         proved  @llvm.ptrmask(%p: ptr, %m: i64) => getelementptr[type = i8](%p, sub(and(ptrtoint(%p), %m), ptrtoint(%p)))
         proved  @llvm.ptrmask: <2 x ptr> => lanewise
         refuted @llvm.ptrmask(%p: ptr, -2: i64) => %p
         refuted @llvm.ptrmask(%p: ptr, 0: i64) => null
         unknown @llvm.ptrmask(%p: ptr, 0: i32) => %p",
    );
}

#[test]
fn a_constant_is_no_nan_and_an_immediate_no_poison() {
    check(
        "proved  fcmp[uno](%x: half, C) => fcmp[uno](%x, %x)
         refuted fcmp[uno](%x: half, %c) where constant(%c) => fcmp[uno](%x, %x)
         refuted fcmp[oeq](C: half, inf) => false
         proved  @llvm.abs(%x: i8, %z) => select(%z, @llvm.abs(%x, true), @llvm.abs(%x, false))
         refuted @llvm.abs(%x: i8, %z) => @llvm.abs(%x, true)
         refuted select(%z, @llvm.abs(%x: i8, true), @llvm.abs(%x, false)) => @llvm.abs(%x, %z)",
    );
}

#[test]
fn every_suffix_counts() {
    assert_snapshot!(said(
        "@llvm.scmp.i8.i1(%a, %b) => sub(zext(%b), zext(%a))
@llvm.ucmp(%a: T, %b): i8 => @llvm.ucmp.i8.{like(T, i16)}(%a, %b)
@llvm.ucmp(%a: i8, %b: T): R where R == i16 => @llvm.ucmp.{T}.{R}(%a, %b)"
    ), @r"
    proved
    proved at i16
    unknown: none of the usual types fits it
    ");
}

#[test]
fn three_way_comparisons_and_classes() {
    check(
        "proved  @llvm.scmp(%a: i8, %b): i2 <=> sub(0, @llvm.scmp(%b, %a))
         refuted @llvm.scmp(%a: i8, %b): i2 => @llvm.ucmp(%a, %b)
         proved  @llvm.ucmp(_: <2 x i8>, _): <2 x i32> => lanewise
         unknown @llvm.ucmp(%a: i8, %b): i1 => false
         proved  @llvm.is.fpclass(%x: half, 516) <=> fcmp[oeq](@llvm.fabs(%x), inf)
         proved  @llvm.is.fpclass(%x: float, 28) <=> fcmp[olt](%x, 0.0)
         refuted @llvm.is.fpclass(%x: float, 60) => fcmp[olt](%x, 0.0)
         refuted @llvm.is.fpclass(%x: float, 2) => fcmp[uno](%x, %x)
         proved  @llvm.is.fpclass(%x: bfloat, M) <=> xor(@llvm.is.fpclass(%x, {1023 - M}), true)
         refuted fcmp[uno](%x: float, %x) => @llvm.is.fpclass(%x, 1027)",
    );
}

#[test]
fn fixed_point() {
    check(
        "def signed(%a, %b) = mul(sext(%a): i16, sext(%b))
         def unsigned_product(%a, %b) = mul(zext(%a): i16, zext(%b))
         proved  @llvm.smul.fix(%a: i8, %b, 3) => trunc(ashr(signed(%a, %b), 3))
         proved  @llvm.smul.fix.sat(%a: i8, 3, 3) => trunc(ashr(add(signed(%a, 3: i8), 7), 3))
         refuted @llvm.smul.fix(%a: i8, %b, 3) => trunc(ashr(add(signed(%a, %b), 8), 3))
         refuted @llvm.smul.fix.sat(%a: i8, %b, 3) => trunc(ashr(signed(%a, %b), 3))
         proved  @llvm.umul.fix(%a: i8, %b, 8) => trunc(lshr(unsigned_product(%a, %b), 8))
         refuted trunc(lshr(unsigned_product(%a: i8, %b: i8), 8)): i8 => @llvm.umul.fix(%a, %b, 8)
         proved  @llvm.umul.fix.sat(%a: i8, %b, 0) <=> trunc(@llvm.umin(unsigned_product(%a, %b), 255)): i8
         proved  @llvm.smul.fix.sat(%a: i8, 2, 0) <=> @llvm.sadd.sat(%a, %a)
         proved  @llvm.umul.fix(%a: i8, %b, 0) => mul[nuw](%a, %b)
         refuted mul[nuw](%a: i8, %b) => @llvm.umul.fix(%a, %b, 0)
         proved  @llvm.smul.fix(%a: i5, %b, S) => @llvm.smul.fix(%b, %a, S)
         refuted @llvm.umul.fix(%a: i8, 0, S) => @llvm.smul.fix(%a, 0, S)
         proved  @llvm.smul.fix: <2 x i8> => lanewise",
    );
}

#[test]
fn guards_and_computed_constants() {
    check(
        r#"fact wave = 32
         fact os: version = 14
         fact vendor = "a"
         proved  urem(%x: i16, %c) where power_of_two(unsigned(%c)) => and(%x, {unsigned(%c) - 1})
         proved  udiv(%x: i32, %c) where power_of_two(%c) => lshr(%x, {log2(%c)})
         refuted urem(%x: i16, %c) where %c > 0 => and(%x, {%c - 1})
         proved  mul(%x: i16, C) where power_of_two(C) => shl(%x, {log2(C)})
         proved  shl(%x: i16, C) where C >= 0 && C < 16 => mul(%x, {1 << C})
         refuted shl(%x: i16, C) where C >= 0 && C < 16 => mul(%x, {2 * C})
         proved  and(%x: i8, %c) where one_of(%c, (1, 3)) => and(and(%x, 3), %c)
         refuted add(%x: i8, %c) where !(%c != 0) => %x
         refuted and(%x: T, 0) => and(%x, {(1 << bits(T)) - 1})
         unknown and(%x: T, 0) => and(%x, {1 << bits(T)})
         refuted add(%x: i8, %c) where constant(%c) => %x
         proved  sub(%a: i8, %b) where %a == %b => 0
         refuted icmp[eq](%a: i8, %b) where %a != %b => false
         refuted urem(%x: i32, wave) => and(%x, {wave - 1})
         proved  urem(%x: i32, wave) where wave == 32 || wave == 64 => and(%x, {wave - 1})
         refuted add(%x: i8, 1) where os > 15.2 && vendor == "b" && can_throw => %x
         proved  add(%x: i8, 0) where os < 14 => add(%x, {if(os < 14.1, 0, 1)})
         refuted add(%x: i8, 0) where os < 14.2 => add(%x, {if(os < 14.1, 0, 1)})
         proved  add(%x: i8, 0) where users(%x) == 1 => %x
         proved  add(%x: i8, %y) where is(%y, 0) => %x
         unknown add(%x: i8, 0) => add(%x, {module_flag("bias")})
         unknown fmul(%x: float, %c) where %c == 1.0 => %x"#,
    );
}

#[test]
fn models_and_what_is_not_modelled() {
    check(
        "model @least.{T}(%a: T, %b: T) = @llvm.smin(%a, %b)
         model @ratio(%a: i8, %b: i8) = udiv(%a, %b)
         model @endless(%a: i8): i8 = @endless(%a)
         proved  @llvm.smin(%a: T, %b) => @least.{T}(%b, %a)
         refuted @llvm.umin(%a: T, %b) => @least.{T}(%a, %b)
         unknown @llvm.smin(%a, %b) => @least.i32(%a, %b)
         proved  @least.i32(%a, %a) => %a
         refuted add(%x: i8, 0) => %q = @ratio(1, %x); %x
         unknown add(%x: i8, 0) => @endless(%x)
         unknown add(%x: i8, 0) => @other(%x)
         refuted add(%x: i8, 0) => store(%x, null: ptr); %x
         proved  add(%x = load(_), 0) => %x
         unknown add(%x: i8, @zero()) => %x
         refuted load(%p): i8 => 0
         unknown add(%x = sub(_, _), %x = mul(_, _)) => %x",
    );
}

#[test]
fn messages() {
    assert_snapshot!(said(
        "add(%x: T, 0) where bits(T) == 8 => %x
mul(%x: i8, 2) => add(%x, %x)
add(%x: i8, 1) => add[nsw](%x, 1)
sub[nsw](0, %x: i8) <=> mul(%x, -1)
rule s for n in (1, 0): udiv(%x: i8, 1) where %x == 3 => udiv(%x, n)
freeze(%x) => %x assume \"the target has no poison\"
unreachable => ret undef
add(%x: i8, %y) where is(%y, 0) => %x
@llvm.sqrt(%x: float) => @llvm.sqrt[afn](%x)"
    ), @r"
    proved at i8, <2 x i8>
    proved; not for an undef %x
    refuted: with %x = i8 127, the left side gives i8 -128 but the right side i8 poison
    refuted from right to left: with %x = i8 -128, the right side gives i8 -128 but the left side i8 poison
    refuted for n = 0: with %x = i8 3, the left side gives i8 3 but the right side undefined behaviour
    assumed: the target has no poison
    proved
    proved
    unknown: it adds `afn` where not all of the old code had it
    ");
}

#[test]
fn a_question_past_the_limit_is_unknown() {
    let found = verdicts("fptrunc(@llvm.sqrt(fpext(%x: float): double)): float => @llvm.sqrt(%x)", 100_000);
    assert_snapshot!(found[0], @"unknown: z3 could not finish it");
}

/// The root of a `double` is not within this limit. The last rule is wrong after a case that is not.
#[test]
fn narrower_types_that_hold_are_named() {
    let rules = "def same(%x) = fcmp[oge](@llvm.sqrt(%x), 0.0)
same(%x: T) where !vector(T) => fcmp[oge](%x, 0.0)
rule rows for T in (half, double): same(%x: T) => fcmp[oge](%x, 0.0)
rule later for least in (0.0, 1.0): same(%x) => fcmp[oge](%x, least)";
    let found: Vec<_> = verdicts(rules, 100_000).iter().map(Verdict::to_string).collect();
    assert_snapshot!(found.join("\n"), @r"
    unknown: z3 could not finish it at double; it holds at half, bfloat, float
    unknown: z3 could not finish it for T = double; it holds for T = half
    refuted for least = 1.0: with %x = half 0.0078125, the left side gives i1 true but the right side i1 false
    ");
}

#[test]
fn sequences_and_branches() {
    check(
        "proved  mul(%a: i8, 4) => (%x = freeze(%a); %twice = add(%x, %x); add(%twice, %twice))
         refuted add(%a: i8, 0) => (udiv(%a, 0); %a)
         refuted select(%c: i1, %a: i8, %b) => if(%c, %a, %b)
         proved  select(%c: i1, %a: i8, %b) => if(freeze(%c), %a, %b)
         refuted select(%c: i1, %a: i8, %b) => if(freeze(%c), %b, %a)
         proved  select(%c: i1, %a: <2 x i8>, %b) => if(freeze(%c), %a, %b)
         proved  and(%a: i8, 0) => %x = freeze(%a); if(icmp[eq](%x, 0), 0, urem(0, %x))
         refuted and(%a: i8, 0) => %x = freeze(%a); if(icmp[eq](%x, 1), 0, urem(0, %x))
         refuted and(%a: i8, 0) => %x = freeze(%a); %r = urem(0, %x); if(icmp[eq](%x, 0), 0, %r)
         proved  and(%a: i8, 0) => %x = freeze(%a); if(icmp[ne](%x, 0), if(icmp[ult](%x, 9), urem(0, %x), 0), 0)
         proved  and(%a: i8, 0) => %x = freeze(%a); if(icmp[ne](%x, 0), urem(%x, %x)); 0
         refuted and(%a: i8, 0) => %x = freeze(%a); if(icmp[ne](%x, 0), urem(%x, %x)); urem(0, %x)
         refuted add(%a: i8, 0) => if(icmp[eq](%a, 0), add(%a, 1)); %a
         refuted add(%a: i8, %b) => if(false, @llvm.abs(%a, trunc(%b)), add(%a, %b))
         unknown add(%a: i8, 0) => if(trunc(undef: i8), %a, %a)
         refuted add(%a: i8, 0) => if(freeze(icmp[eq](%a, 0)), unreachable, %a)
         refuted add(%a: i8, 0) => if(freeze(icmp[eq](%a, 0)), store(%a, null: ptr)); %a",
    );
    assert_snapshot!(said(
        "udiv(%a: i8, %b) => if(icmp[eq](%b, 1), freeze(%a), udiv(%a, 1)); udiv(%a, freeze(%b))
add(%a: i8, 2) => (%next = add(%a, 1); add(%next, 1))"
    ), @r"
    proved; not for an undef %b
    proved
    ");
}

#[test]
fn lists_and_static_conditions_are_written_out_for_each_type() {
    check(
        "fact is_odd = false
         def lane(%v, K) = extractelement(%v, {K})
         proved  add(%a: T, %a) => if({bits(T) == 1}, 0, shl(%a, 1))
         refuted add(%a: T, %a) => if({bits(T) == 5}, 0, shl(%a, 1))
         refuted add(%a: T, 0) => if({bits(T) < 128}, %a, 0)
         proved  add(%a: T, 0) | sub(%a: T, 0) => %b = freeze(%a); if({vector(%b)}, %b, xor(%a, 0))
         refuted add(%a: T, 0) | mul(%a: T, 0) => if({vector(T)}, %a, xor(%a, 0))
         proved  sub(..): T => if({vector(T)}, sub(..), _(..))
         proved  add(%a: <N x _>, %b) => assemble(add(lane(%a, k), lane(%b, k)) for k in range(0, N))
         refuted add(%a: <N x _>, %b) => assemble(add(lane(%a, k), extractelement(%b, {k & 1})) for k in range(0, N))
         proved  @llvm.vector.reduce.or(%v: <N x _>) => fold(or, (lane(%v, k) for k in range(0, N)))
         refuted @llvm.vector.reduce.or(%v: <N x _>) => fold(or, (lane(%v, k) for k in range(0, 2)))
         refuted add(%a: i8, %b) => fold(sub, (%a, %b))
         proved  insertvalue[indices = 1](%s: { i8, i16 }, %x) => assemble(extractvalue[indices = 0](%s), %x)
         refuted add(%a: i8, 0) => if({is_odd}, 0, %a)
         refuted add(%a: i8, 0) => if({!is_odd}, %a, 0)
         refuted add(%a: i8, C) => if({C == 0}, 0, add(%a, C))
         unknown add(%a: i8, %b) => if({constant(%b)}, 0, add(%a, %b))
         refuted add(%a: T, 0) => if({size(T) == 1}, 0, %a)
         proved  add(..%rest): i8 => fold(add, ..%rest)",
    );
}

/// Each rule here would be proved or refuted if its new part were ignored.
#[test]
fn what_is_sampled_or_not_modelled() {
    check(
        r#"fact word: type = i32
         unknown @llvm.smax[!range](%a: i8, %b) => %a
         unknown @llvm.smax.{Suffix}(%a, %b) where Suffix == "i8" => %a
         proved  shufflevector[mask = K](%a: <2 x i8>, %b) => shufflevector[mask = (k for k in K)](%a, %b)
         unknown shl(%a: word, 8) => %a
         unknown add(%a: T, 1) where size(T) == 3 => %a
         refuted add(%a: T, 1) => add(%a, {alignment(T)})
         unknown add(%a: i8, 1) where length(frames) > 9 => %a
         proved  rule same once: add(%a: i8, %a) => mul(%a, 2)
         proved  add(%a: i8, %a) => if({1 > 0}, mul(%a, 2), %a)
         proved  add(%a: i8, %a) => %two = mul(%a, 2); add(%two, {bits(%two) - 8})
         refuted add(%a: i8, %a) => %two = mul(%a, 2); add(%two, {bits(%two)})"#,
    );
}

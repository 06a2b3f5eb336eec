//! Rules that end blocks, build loops, call unknown functions, or step across a phi or a call.

use insta::assert_snapshot;

use crate::{check, said};

#[test]
fn terminators() {
    check(
        "proved  unreachable => br exit; phi undef
         proved  unreachable => @anything(); ret poison
         refuted ret void => unreachable
         proved  ret add(%x: i8, 0) => ret %x
         refuted ret add(%x: i8, 1) => ret %x
         proved  ret %x: i8 => br exit; phi %x
         refuted ret %x: i8 => ret undef
         proved  br(_, ^a, ^a) => br ^a
         refuted br(_, ^a, ^b) => br ^a
         proved  br(true, ^a, _) => br ^a
         proved  br(%c, ^a, ^b) => br(freeze(%c), ^a, ^b)
         refuted br(freeze(%c), ^a, ^b) => br(%c, ^a, ^b)
         proved  br(icmp[ne](%x: i8, %y), ^a, ^b) => br(icmp[eq](%x, %y), ^b, ^a)
         proved  br(%c, ^a, ^b) => if(%c, br ^a); br ^b
         refuted br(%c, ^a, ^b) => if(%c, br ^b); br ^a
         unknown br(%c, ^a, ^b) where starts_with(^b, unreachable) => br ^a
         proved  switch(%x: i8) => switch(zext(%x): i32)
         refuted switch(%x: i8) => switch(sext(%x): i32)
         refuted switch(%x: i32) => switch(trunc(%x): i8)
         proved  switch(zext(%x: i8): i32) => switch(%x)
         proved  switch[cases = (5)](%x: i8) to ^a [^b] => br(icmp[eq](%x, 5), ^b, ^a)
         refuted switch[cases = (5)](%x: i8) to ^a [^b] => br(icmp[ule](%x, 5), ^b, ^a)
         refuted switch(%x: i8) to ^a [..] => br ^a
         proved  edge(^a, ^b) => split
         unknown invoke @f() to ^a unwind _ => @f(); br ^a",
    );
}

#[test]
fn traps_and_hints() {
    check(
        "refuted @llvm.trap() => unreachable
         refuted @llvm.trap() => erase
         proved  @llvm.trap() => @llvm.trap(); unreachable
         proved  @llvm.ubsantrap(_) => @llvm.trap()
         proved  udiv(%a: i8, %b) => if(icmp[eq](%b, 0), (@llvm.trap(); unreachable)); udiv(%a, %b)
         refuted add(%a: i8, 0) => if(freeze(icmp[eq](%a, 0)), @llvm.trap()); %a
         proved  @llvm.assume(%c) => if(xor(%c, true), unreachable); erase
         refuted @llvm.assume(%c) => @llvm.assume(xor(%c, true))
         proved  @llvm.expect(%x: i8, _) => %x
         refuted @llvm.expect(_, %y: i8) => %y
         proved  @llvm.lifetime.end(_: ptr) => erase
         unknown load(%p: ptr): i8 => %v = load(%p): i8; @llvm.lifetime.end(%p); %v",
    );
}

#[test]
fn unknown_calls() {
    check(
        "proved  @f(add(%x: i8, 0)): i8 => @f(%x)
         proved  @f(%x: i8): i8 => xor(@f(%x), 0)
         unknown @f(%x: i8): i8 => @f(0: i8)
         unknown @f(%x: i8): i8 => @g(%x)
         unknown @f(): i8 => erase
         unknown @f(): i8 => %first = @f(): i8; @f()
         unknown @f(%p: ptr): i8 => %v = @f(%p): i8; %w = load(%p): i8; %v
         unknown @f(): void => @f(); unreachable
         proved  @f[noreturn](): void => @f(); unreachable
         unknown load(%p: ptr): i8 => @f(); load(%p)
         unknown @f(%x: i8): i8 => @f[memory = none](%x)
         unknown @f(%x: i8): i8 => @f[result[noundef]](%x)
         proved  @f[result[noundef]](%x: i8): i8 => freeze(@f(%x))
         refuted @llvm.smax(%a: i8, %b) => @llvm.smax[result[noundef]](%a, %b)",
    );
}

#[test]
fn loops() {
    check(
        "def count(%x, start, step) = loop(%n = start, %rest = freeze(%x), if(icmp[eq](%rest, 0), %n, again(add(%n, 1), step(%rest, 1))))
         proved  @llvm.ctlz(%x: i8, false) => sub(8, count(%x, 0: i8, lshr))
         refuted @llvm.ctlz(%x: i8, false) => sub(8, count(%x, 1: i8, lshr))
         proved  @llvm.cttz(%x: i16, false) => sub(16, count(%x, 0: i16, shl))
         unknown @llvm.ctlz(%x: i8, false) => sub(8, count(%x, 0: i8, ashr))
         unknown add(%x: i32, 0) => count(%x, 0: i32, sub)
         refuted add(%x: i32, 1) => count(%x, 0: i32, sub)
         unknown add(%x: i8, 0) => loop(%n = 0: i8, if(icmp[eq](%n, 1), %x, again(%n)))
         proved  add(%x: i8, 4) => loop(%i = 0: i8, %a = %x, if(icmp[eq](%i, 2), %a, again(add(%i, 1), loop(%j = 0: i8, %b = %a, if(icmp[eq](%j, 2), %b, again(add(%j, 1), add(%b, 1)))))))
         proved  @llvm.memset(%p: ptr, %b, 3: i64, false) => loop(%i = 0: i64, if(icmp[ult](%i, 3), (store(%b, getelementptr[type = i8](%p, %i)); again(add(%i, 1))))); erase
         refuted @llvm.memset(%p: ptr, %b, 3: i64, false) => loop(%i = 0: i64, if(icmp[ule](%i, 3), (store(%b, getelementptr[type = i8](%p, %i)); again(add(%i, 1))))); erase",
    );
}

#[test]
fn phis_parameters_and_results() {
    check(
        "proved  phi(fneg(%v: half)) => fneg(phi(%v))
         refuted phi(%v): i24 => sext(phi(trunc(%v): i16))
         refuted phi(%v): half => phi[nnan](%v)
         proved  add(phi(0), %a: i8) => %a
         proved  phi: { i8, half } => fieldwise
         unknown phi(%a: i8, _, %b, _) => %a
         proved  param(%v): i16 => or(zext(param(trunc(%v): i8)), shl(zext(param(trunc(lshr(%v, 8)): i8)), 8))
         refuted param(%v): i16 => zext(param(trunc(%v): i8))
         proved  param(7): i8 => 7
         refuted param: i8 => 7
         proved  result(%v): i1 => trunc(result(zext(%v): i32))
         proved  result(%v): { i8, i16 } => %slot = alloca[type = { i8, i16 }](); result(store(%v, param(%slot))); load(%slot)
         unknown result(%v): i8 => load(result((%slot = alloca[type = i8](); store(%v, %slot); %slot)))
         unknown result(load(%p: ptr)): i8 => load(result(%p))
         unknown param: i8 in kernel => load(param: ptr)
         unknown param(%p): ptr => param[noalias](%p)
         unknown add(%a: i8, 1) => param(add(%a, 1))",
    );
}

#[test]
fn messages() {
    assert_snapshot!(said(
        "br(%c, ^a, ^b) => br(true, ^a, ^b)
ret 1: i8 => ret 2
add(%x: i32, 0) => loop(%n = 0, if(icmp[eq](%n, freeze(%x)), %n, again(add(%n, 1))))
param(%v): i8 => param(%v)
udiv => constant_fold
getelementptr[inbounds, type = i8](%p: ptr, ..): ptr => getelementptr(..)
shl(%x: i8, C) => if({C == 0}, %x, shl(%x, C))"
    ), @r"
    refuted: with %c = i1 false, the left side gives a branch to ^b but the right side a branch to ^a
    refuted: the left side gives a return with i8 1 but the right side a return with i8 2
    unknown: its loop may run for more than 65 rounds
    proved; for the round trip of a value
    proved; if LLVM does its part rightly
    proved at i1, i5, i8, i16, i32, i64, i128; for up to 2 operands in `..`
    proved; for C = -1, 0, 1, 2, 3
    ");
}

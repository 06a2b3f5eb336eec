//! Rules on symbols that keep the meaning of any generated module. One that another could undo says `once`.

use std::fmt::Write;

use super::super::choices::Choices;
use super::super::piece::Claims;

/// The name of each, and what follows that.
#[rustfmt::skip]
pub(crate) const SYMBOL_RULES: &[(&str, &str)] = &[
    ("widen", "once: param(%x): T where T == i1 || T == i8 || T == i16 => trunc(param(<?zext|sext?>(%x): i32))"),
    ("widen_result", "once: result(%v): T where T == i1 || T == i8 || T == i16 => trunc(result(<?zext|sext?>(%v): i32))"),
    ("extend", "once: param(%x): T where T == i8 || T == i1 => trunc(param[signext, zeroext = false](sext(%x): i16))"),
    ("split", ": param(%x): i64 =>
        or(zext(param(trunc(%x): i32)): i64, shl(zext(param(trunc(lshr(%x, 32)): i32)): i64, 32))"),
    ("bits", ": param(%x): T where T == float || T == <2 x i32> => bitcast(param(bitcast(%x): <{size(T)} x i8>))"),
    ("bits_result", ": result(%v): T where T == float || T == i64 => bitcast(result(bitcast(%v): <{size(T)} x i8>))"),
    ("masked", "once: param(%x): i32 => xor(param(xor(%x, 85)), 85)"),
    ("masked_result", "once: result(%v): i32 => xor(result(xor(%v, 85)), 85)"),
    ("branching", "once: param(%x): i32 =>
        %y = param(if(icmp[slt](%x, 0), xor(%x, 1), %x)); if(icmp[slt](%y, 0), xor(%y, 1), %y)"),
    ("branching_result", "once: result(%v): i32 =>
        %y = result(if(icmp[slt](%v, 0), xor(%v, 1), %v)); if(icmp[slt](%y, 0), xor(%y, 1), %y)"),
    ("fields", ": param: T <?in kernel |||?>where aggregate(T) => fieldwise"),
    ("lanes", ": param: T where vector(T) => lanewise"),
    ("narrow", ": param(addrspacecast(%p: ptr addrspace(_))): ptr => addrspacecast(param(%p))"),
    ("far", "once: param[byval = false, sret = false](%p): ptr => addrspacecast(param(addrspacecast(%p): ptr addrspace(1)))"),
    ("address", "once: param[byval = false](%p): ptr => inttoptr(param(ptrtoint(%p): i64))"),
    ("unextended", ": param(zext(%x)) => zext(param(%x))"),
    ("unextended_result", ": result(zext(%v)) => zext(result(%v))"),
    ("base", "once: param[byval = false](getelementptr[type = i8](%p, 4)) => getelementptr[type = i8](param(%p), 4)"),
    ("late_load", "once: param(load(%p)): i32 => load(param(%p))"),
    ("unused", ": param => erase"),
    ("unused_result", ": result => erase"),
    ("first", "once: param(%x): T where !pointer(T) => param[position = <?0|1|9?>](%x)"),
    ("from_byval", "once: param[byval = T](%p) => %slot = alloca[type = T](); store(param(load(%p): T), %slot); %slot"),
    ("own_copy", "once: param[byval = T](%p) =>
        %slot = alloca[type = T](); store(load(param[byval = false](%p)): T, %slot); %slot"),
    ("callers_copy", "once: param[byval = T](%p) => param[byval = false]((%slot = alloca[type = T](); store(load(%p): T, %slot); %slot))"),
    ("to_memory", "once: param(%x): T where <?aggregate(T)|!pointer(T)?> =>
        load(param[<?byval = T|noalias, readonly, captures = none|nonnull?>]((%slot = alloca[type = T](); store(%x, %slot); %slot)))"),
    ("to_sret", "once: result(%v): T where <?aggregate(T)|!pointer(T)?> =>
        %slot = alloca[type = T](); result(store(%v, param[sret = T, position = 0](%slot))); load(%slot)"),
    ("from_sret", "once: param[sret = T](%p) => %slot = alloca[type = T](); store(result(load(%slot): T), %p); %slot"),
    ("thread_call", ": @lane$() => param[name = \"lane\"<?, position = 0?>](@lane$())"),
    ("thread_pointer", ": @base$() => param[name = \"base\"](@base$())"),
    ("thread_variable", ": global[name = N] where N == \"<?counter|table|zeros?>$\" => param[name = N](global)"),
    ("extra", ": <?fn[declaration = false]|kernel[name = \"*other*\"]?> without param[name = \"extra\"] => param[name = \"extra\"<?, position = 0?>](5: i8)"),
    ("moved", ": global[<?constant|declaration = false?>]: ptr => addrspacecast(global: ptr addrspace(2))"),
    ("grown", ": global[type = [4 x i32], constant = false] => global[type = [8 x i32]]"),
    ("shifted", "once: global[type = [4 x i32], constant = false] => getelementptr[type = i8](global[type = [9 x i32]], 16)"),
    ("copied", "once: global[constant, type = [4 x i32]](%x) => global[constant, align = 4, linkage = internal](%x)"),
    ("aligned", ": global[constant = false] => global[align = 32<?, section = \"kept\"?>]"),
    ("renamed", "once: fn[name = N] where contains(N, \".\") => fn[name = {replace(N, \".\", \"_\")}]"),
    ("renamed_variable", "once: global[name = N] => global[name = {replace(N, \"e\", \"E\")}]"),
    ("internal", "once: fn[name = \"*direct*\" | \"*other*\"] => fn[linkage = <?internal|private|external?>]"),
    ("convention", "once: fn[name = \"*direct*\"] => fn[cc = <?fastcc|ccc|preserve_mostcc?>]"),
    ("inlined", "once: @direct*(..) in fn[name = \"case*\" | \"first*\"] => inline"),
    ("unaliased", ": alias(%target) => %target"),
    ("exported", ": alias[name = N, linkage = L](fn[linkage = internal | private]) => fn[name = N, linkage = L]"),
    // These meet what the others build.
    ("commuted", "once: xor(%x, %y): i32 => xor(%y, %x)"),
    ("remade", "once: @direct*(..%arguments) => _[nounwind](..%arguments)"),
];

/// With `links_late`, one more rule turns the call of `@mark$` into one of the library.
pub(super) fn choose(choices: &mut Choices<'_>, links_late: bool) -> (String, Vec<Claims>) {
    let (mut text, mut claims) = (String::from("stage start\n"), Vec::<Claims>::new());
    let count = 1 + choices.below(8);
    let mut stage = Vec::<&str>::new();
    let late = choices.below(count);
    for number in 0..count {
        let (family, template) = choices.pick(SYMBOL_RULES);
        // A parameter is reused by its name, so it must hold the same for as long as its stage lasts.
        let is_risky = |one: &str, other: &str| one.contains("param[name") && other.contains(": param");
        if choices.one_in(2) || stage.iter().any(|it| is_risky(it, template) || is_risky(template, it)) {
            writeln!(text, "stage s{number}").unwrap();
            stage.clear();
        }
        stage.push(template);
        if claims.iter().all(|it| it.family != family) {
            writeln!(text, "rule {family} {}", choices.fill(template).replace('\n', " ")).unwrap();
            claims.push(Claims { family, rule: family.into(), may_not_fire: true, ..Claims::default() });
        }
        if links_late && number == late {
            text += "rule late: @mark$(..%arguments) => @second$(..%arguments): i32; erase\n";
        }
    }
    (text, claims)
}

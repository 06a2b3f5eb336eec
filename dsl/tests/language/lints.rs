//! Which rules `check` warns of, and which it leaves alone.

use crate::{compile_with, headlines};

const TIE: &str = "warning: `b` ties with `a`: both can match one instruction";
const SHADOWED: &str = "warning: `b` can never fire: it is shadowed by `a`";
const CYCLE: &str = "warning: `a` and `b` undo each other, and never stop";

/// The warnings about two rules, other than that a fact is unused.
fn about(a: &str, b: &str) -> String {
    let mut found = headlines(&format!("fact sm = 75\nfact os: version = 14\nrule a: {a}\nrule b: {b}"));
    found.retain(|line| !line.contains("the fact"));
    found.join("\n")
}

#[track_caller]
fn matches_give(outcome: &str, pairs: &[(&str, &str)]) {
    for (a, b) in pairs {
        assert_eq!(about(&format!("{a} => erase"), &format!("{b} => erase")), outcome, "{a} and {b}");
    }
}

#[test]
fn ties() {
    matches_give(
        TIE,
        &[
            ("fadd[nsz]", "fadd[nnan]"),
            ("add(mul(_, _), _)", "add(sub(_, _), _)"),
            ("@f*", "@*g"),
            ("load(_)", "load[volatile = _](_)"),
            ("fneg | freeze", "freeze | trunc"),
            ("sub(%x, %x)", "sub"),
            ("@f(C, C)", "@f(A, B) where A + B > 0"),
            ("freeze where can_throw", "freeze"),
            ("freeze in kernel", "freeze"),
            ("freeze where sm < 71", "freeze where sm >= 70"),
            ("freeze where os > 14", "freeze where os < 15"),
            ("freeze: T where bits(T) < 8", "freeze: T where vector(T)"),
        ],
    );
}

#[test]
fn matches_that_never_meet() {
    matches_give(
        "",
        &[
            ("add(_, 0)", "add(_, 1)"),
            ("fadd(_, 0.0)", "fadd(_, -0.0)"),
            ("icmp[slt]", "icmp[ult]"),
            ("load[acquire]", "load[volatile]"),
            ("freeze(_: i32)", "freeze: i64"),
            ("freeze(undef)", "freeze(poison)"),
            ("@f(_)", "@f(_, _)"),
            ("@f_*", "@g_*"),
            ("@f(%x, %x, freeze(_))", "@f(%y, freeze(%y), _)"),
        ],
    );
}

#[test]
fn guards_that_exclude_each_other() {
    matches_give(
        "",
        &[
            ("freeze where can_throw", "freeze where !can_throw"),
            ("freeze where sm < 70", "freeze where 70 <= sm"),
            ("freeze where os < 14.9", "freeze where os > 14.10"),
            ("freeze where arch == \"a\"", "freeze where one_of(arch, (\"b\", \"c\"))"),
            ("freeze in fn with ret", "freeze in fn without ret"),
            ("freeze(_: T) where integer(T)", "freeze: U where floating(U)"),
            ("sub(_, C) where C > 0", "sub(_, D) where D <= 0"),
            ("sub(%a, %b) where %a < %b", "sub(%x, %y) where %y <= %x"),
            ("%a = load where users(%a) == 1", "%b = load where users(%b) > 1"),
            ("freeze(undef)", "freeze(%c: <_ x _>) where !is(%c, undef | poison)"),
        ],
    );
}

#[test]
fn a_literal_against_a_guard() {
    let pairs = |four: &'static str, eq: &'static str| {
        [
            (
                "@llvm.memcpy(_, _, 4, _)".to_string(),
                format!("@llvm.memcpy(_, _, N, false) where N >= {four}"),
            ),
            ("@f(4, _)".into(), format!("@f(%n, 1) where unsigned(%n) >= {four}")),
            ("@f(4, _)".into(), format!("@f(N, 1) where mod(N, {four}) == 0")),
            ("load[align = 4](_)".into(), format!("load[align = A](null) where A >= {four}")),
            ("icmp[eq | ne](_, _)".into(), format!("icmp[P](_, 0) where P == {eq}")),
        ]
    };
    for (outcome, pairs) in [("", pairs("8", "slt")), (TIE, pairs("4", "ne"))] {
        pairs.iter().for_each(|(a, b)| matches_give(outcome, &[(a, b)]));
    }
    matches_give("", &[("@f(1, 2, _, _)", "@f(C, C, 3, 4)"), ("@f(nothing, _)", "@f(N, 1) where N != 0")]);
}

#[test]
fn a_number_that_does_not_fit_builds_nothing() {
    let shift =
        |by| format!("rule a: shl(%x: T, 8) => mul(%x, {{1 << {by}}})\nrule b: mul(%x, _) => shl(%x, 8)");
    assert_eq!(headlines(&shift("bits(T)")), [""; 0]);
    assert_eq!(headlines(&shift("bits(T) - 1")), [CYCLE]);
}

#[test]
fn the_guard_of_an_import_counts() {
    let files = [("a.pat", "freeze => erase"), ("b.pat", "freeze => poison")];
    let warnings = |guard: &str| {
        let text = format!("stage one\nimport \"a.pat\" where can_throw\nimport \"b.pat\" where {guard}");
        gpufix_dsl::lint(&compile_with(&text, &files).unwrap()).len()
    };
    assert_eq!((warnings("!can_throw"), warnings("can_throw")), (0, 1));
}

#[test]
fn shadows() {
    matches_give(
        SHADOWED,
        &[
            ("freeze", "freeze(_)"),
            ("fneg | freeze", "freeze"),
            ("add(_, 0)", "add(0, _)"),
            ("icmp[slt]", "icmp[sgt]"),
            ("@llvm.sqrt", "@llvm.sqrt.f32"),
            ("sub", "sub(%x, %x)"),
            ("freeze", "freeze in kernel"),
            ("freeze where sm < 80", "freeze where sm < 70"),
            ("freeze: T where bits(T) < 32", "freeze: T where bits(T) < 8"),
        ],
    );
}

#[test]
fn a_later_stage_can_match_what_has_been_built_again() {
    let text = "stage one\nrule a: @f(%x) => %x\nstage two\n@g(%x) => @f(%x)\nrule b: @f(%x: i8) => %x";
    assert_eq!(headlines(text), [""; 0]);
}

#[test]
fn cycles() {
    for (a, b) in [
        ("@f => @g", "@g => @f"),
        ("mul(%x: i32, 2) => shl(%x, 1)", "shl(%x, C) => mul(%x, {1 << C})"),
        ("sub(%a, %b) => add(%a, sub(0, %b))", "add(%a, sub(0, %b)) => sub(%a, %b)"),
        ("@f(%x) where sm < 80 => freeze(@g(%x))", "@g(%x) where sm > 70 => @f(%x)"),
    ] {
        assert_eq!(about(a, b), CYCLE, "{a} and {b}");
    }
}

#[test]
fn rules_that_stop() {
    for (a, b) in [
        ("mul(%x: i32, 2) => shl(%x, 1)", "shl(%x: i64, 1) => mul(%x, 2)"),
        ("@f where can_throw => @g", "@g where !can_throw => @f"),
        ("add[nsw](%a, %b) => add(%a, %b)", "select(%c, %a, _) => select(%c, %a, %a)"),
        ("load(%p): i1 => trunc(load(%p): i8)", "icmp[slt](%a, %b) => icmp[sgt](%b, %a)"),
        ("@f(%x, N) where N > 0 => @f(%x, {N - 1})", "@g(_, %b, %c) => @g(%b, %c, 0)"),
    ] {
        assert_eq!(about(a, b), "", "{a} and {b}");
    }
}

#[test]
fn a_name_deeper_than_the_operands_of_an_op_must_be_used() {
    assert_eq!(headlines("throw(load(%p)) => erase"), ["warning: `%p` is unused"]);
}

#[test]
fn names_that_are_used() {
    for text in [
        "sub(%x, %x) => 0",
        "freeze(%_any) => erase",
        "throw(%x) where !can_throw => throw(nothing)",
        "throw(%x: ptr) => erase",
        "illegal %v: half \"no half\"",
        "rule a for T in (i8, i16), V in (<2 x T>, <4 x T>): freeze(_: V) => erase",
    ] {
        assert_eq!(headlines(text), [""; 0], "{text}");
    }
}

//! What text compiles to.

use gpufix_dsl::{ActionKind, Callee, Datum, Name, NodeKind, Rule, RuleKind, Variables};

use crate::compile;

/// The value of a guard that needs no match.
fn holds(guard: &str) -> bool {
    let set = compile(&format!("freeze where {guard} => erase"));
    set.rules[0].guard.as_ref().unwrap().holds(&mut Variables(Vec::new()))
}

fn operands(rule: &Rule) -> Vec<&NodeKind> {
    rule[rule.root.node].children().into_iter().map(|operand| &rule[operand].kind).collect()
}

#[test]
fn operators_bind_as_documented() {
    for guard in [
        "1 + 2 * 3 == 7",
        "10 - 2 - 3 == 5",
        "1 << 2 + 1 == 8",
        "6 & 1 == 0",
        "-7 / 2 == -3 && mod(-7, 2) == 1",
        "true || false && false",
        "!false && !(1 > 2)",
        "0xff == 255 && 1 << 100 > 0xffffffffffffffff",
    ] {
        assert!(holds(guard), "{guard}");
    }
}

#[test]
fn functions_of_types() {
    for guard in [
        "bits(<4 x half>) == 16 && lanes(<4 x half>) == 4",
        "like(<2 x i8>, float) == <2 x float>",
        "addrspace(ptr addrspace(3)) == 3",
        "contains([2 x [3 x i128]], i128) && !contains(i64, i128)",
        "contains(\"spirv64\", \"spir\") && !contains(\"spir\", \"spirv\")",
        "replace([2 x i128], i128, <2 x i64>) == [2 x <2 x i64>]",
        "field({i8, {half, i1}}, (1, 0)) == half && fields(<{i8, i8}>) == 2",
        "length(leaves({i8, [2 x {<2 x i8>, i8}]})) == 2 && one_of(<2 x i8>, leaves([2 x {<2 x i8>, i8}]))",
        "at(leaves(half), 0) == half",
        "!(bits(ptr) == 64) && !(bits(ptr) != 64)",
    ] {
        assert!(holds(guard), "{guard}");
    }
}

#[test]
fn a_version_keeps_its_trailing_zero() {
    let set = compile("fact os: version = 14.10\nfact mask = 0x10");
    let defaults: Vec<_> = set.facts[1..].iter().map(|fact| fact.default.clone()).collect();
    assert_eq!(defaults, [Datum::Version([14, 10].into()), Datum::int(16)]);
}

#[test]
fn the_last_for_changes_fastest() {
    let set = compile(
        "rule a for op in (sin, cos), (T, end) in ((float, f), (double, \"\")):\n @llvm.{op}(%x: T) => @{op}{end}.{T}(%x)",
    );
    let callee = |rule: &Rule| match &rule.nodes.last().unwrap().operation().unwrap().callee {
        Callee::Named(callee) => callee.name.outline(),
        other => panic!("{other:?}"),
    };
    assert_eq!(
        set.rules.iter().map(callee).collect::<Vec<_>>(),
        ["sinf.f32", "sin.f64", "cosf.f32", "cos.f64"]
    );
    assert_eq!(set.rules[1].instance, "op = sin, T = double, end = \"\"");
}

#[test]
fn a_row_with_a_false_guard_makes_no_rule() {
    assert_eq!(compile("rule a for T in (i8, float): add(%x: T, 0) where integer(T) => %x").rules.len(), 1);
}

#[test]
fn the_rows_of_an_op_do_not_see_the_rule() {
    let set = compile("op for n in (a, b): fail(%x) = @{n}_fail(%x)\nfail(%x) => %x");
    assert_eq!(set.rules[0].root.heads.len(), 2);
}

#[test]
fn the_argument_of_a_def_is_built_once() {
    let set = compile("def square(%x) = fmul(%x, %x)\n@f(%x) => square(fneg(%x))");
    let product = set.rules[0].nodes.last().unwrap().children();
    assert_eq!(product[0], product[1]);
}

#[test]
fn an_equality_has_each_direction_that_can_be_built() {
    let directions = |text| compile(text).rules.len();
    assert_eq!((directions("shl(%x, 1) <=> mul(%x, 2)"), directions("0 <=> mul(%x, 0)")), (2, 1));
}

#[test]
fn the_term_before_a_branch_replaces_the_root() {
    let set = compile("callbr @f(%k) to ^next [_] => %n = freeze(%k); @f(%n); br ^next");
    let RuleKind::Directed(actions) = &set.rules[0].kind else { panic!() };
    let kinds: Vec<_> = actions.iter().map(|action| action.kind).collect();
    assert!(matches!(kinds[..], [ActionKind::Build(_), ActionKind::Replace(_), ActionKind::Terminate(_)]));
}

#[test]
fn operations_count_before_details() {
    let set = compile("add => erase\nadd[nsw] => erase\nadd[nsw](_, 1) => erase\nadd(mul, _) => erase");
    assert!(set.rules.is_sorted_by(|a, b| a.specificity < b.specificity));
}

#[test]
fn a_physical_register_keeps_its_sigil() {
    let set = compile("level machine\nS_AND_B64($exec, _) => erase");
    assert!(matches!(operands(&set.rules[0])[0], NodeKind::Global(Name::Exact(name)) if &**name == "$exec"));
}

#[test]
fn an_opcode_before_a_type_is_not_the_name_of_an_illegal_item() {
    let set = compile("illegal load: i128 \"no\"\nillegal store: store \"no\"");
    assert_eq!(set.rules.iter().map(|rule| rule.header.named).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn other_spellings_compile() {
    for text in [
        "for T in (half, float): fneg(fneg(%x: T)) => %x",
        "rule a for N in (2, 4) for T in (half): fneg: <N x T> => lanewise",
        "rule for_each.lane-1: add [nsw,] (%x, MY_C,) => sub(%x, -MY_C)",
        "illegal load[atomic] | cmpxchg[seq_cst, monotonic] | @\"\\01odd name\" \"no\"",
        "illegal _: ({} | {i8,} | <{i8}> | <vscale x 2 x ptr addrspace(1)> | [N x i{N}]) \"no\"",
        "ret %x in kernel => @done(); ret %x",
        "br(xor(%c, true), ^a, ^b) => br(%c) to ^b else ^a",
        "op fail = @abort()\nfail => br exit; phi poison;",
        "fact os: version = \"14.10\"\nfreeze(%x) where os >= \"14.2\" => %x",
        "level machine\nillegal G_* | SI_KILL_*_TERMINATOR | ADD*(..) \"no\"",
    ] {
        assert!(!compile(text).rules.is_empty(), "{text}");
    }
}

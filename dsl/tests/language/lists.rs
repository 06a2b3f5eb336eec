//! Lists and static `if`s: what they unfold to at a match, and how they are refused.

use gpufix_dsl::{Datum, Expr, MAX_LIST, NodeKind, Sort, Type, Variables};
use insta::assert_snapshot;

use crate::mock::{Given, built, ty};
use crate::{assert_clean, assert_refused, compile};

fn with_n(text: &str, root: &str, n: u64) -> String {
    built(text, &Given { root: Some(root), variables: &[("N", Datum::int(n))], ..Given::default() })
}

fn with_rest(text: &str, root: &str, rest: &[&str]) -> String {
    built(text, &Given { root: Some(root), rest, ..Given::default() })
}

#[test]
fn only_rules_with_lists_are_unfolded() {
    let needs = |text| compile(text).rules.last().unwrap().needs_unfolding();
    assert!(!needs("@f(%c, %a: i8) => (@g(%a); if(%c, %a, 0))"));
    assert!(!needs("@f(%a): <2 x i8> => assemble(%a, %a)"));
    assert!(!needs("for T in (i8, float): @f(%a: T) => if({integer(T)}, shl(%a, 1), fadd(%a, %a))"));
    assert!(needs("@f(%a: T) => if({integer(T)}, shl(%a, 1), fadd(%a, %a))"));
    assert!(needs("@f(..%parts): <2 x i8> => assemble(..%parts)"));
}

#[test]
fn each_operand_is_typed_and_chosen_for_on_its_own() {
    let rule = "@f(..%r) => @g.{length(%r)}(..(if({floating(%a)}, fneg(%a), add(%a, k)) for (k, %a) in %r))";
    assert_snapshot!(with_rest(rule, "void", &["i8", "half", "i64"]), @r"
    #0 = add(rest0, i8 0): i8
    #1 = fneg(rest1): half
    #2 = add(rest2, i64 2): i64
    #3 = @g.3(#0, #1, #2): void
    ");
    assert_snapshot!(with_rest(rule, "void", &[]), @"#0 = @g.0(): void");
}

#[test]
fn a_variable_in_an_element_is_new_for_each_row() {
    let rule = "@f(..%r) => ..((%wide = zext(%a: i{W}): i{2 * W}; @put.{type(%wide)}(%wide)) for %a in %r)";
    assert_snapshot!(with_rest(rule, "void", &["i8", "i32"]), @r"
    #0 = zext(rest0): i16
    #1 = @put.i16(#0): void
    #2 = zext(rest1): i64
    #3 = @put.i64(#2): void
    ");
    assert_snapshot!(with_rest(rule, "void", &["i8", "ptr"]), @"`i{W}`: mismatched types: an operand in the list is `ptr`");
}

#[test]
fn attributes_stay_with_their_operands() {
    let rule = "@f(%n: i8, ..%r) => @g(..(%a[noundef] for %a in %r), %n[signext])";
    assert_snapshot!(with_rest(rule, "void", &["i8", "ptr"]), @"#0 = @g(rest0 noundef, rest1 noundef, %n signext): void");
    assert_snapshot!(with_rest(rule, "void", &[]), @"#0 = @g(%n signext): void");
}

#[test]
fn bounds_can_ask_for_the_type_of_a_term() {
    let rule =
        "@f(%a: <2 x i8>) => %b = add(%a, %a); ..(@g(extractelement(%b, k)) for k in range(0, lanes(%b)))";
    assert_snapshot!(built(rule, &Given::default()), @r"
    #0 = add(%a, %a): <2 x i8>
    #1 = extractelement(#0, i32 0): i8
    #2 = @g(#1): void
    #3 = extractelement(#0, i32 1): i8
    #4 = @g(#3): void
    ");
    let rule = "@f(%a: i8) => %b = @h(%a); ..(@g(extractelement(%b, k)) for k in range(0, lanes(%b)))";
    assert_snapshot!(built(rule, &Given::default()), @"`(@g(extractelement(%b, k)) for k in range(0, lanes(%b)))`: `type(%b)` is not known yet; write the type of its value after a colon");
}

#[test]
fn a_list_inside_a_loop_sees_its_variables() {
    let rule = "@f(%c: i1, %v: <2 x i8>) =>
      loop(%w = %v, if(%c, again(assemble(extractelement(%w, {1 - k}) for k in range(0, lanes(%w))))))";
    assert_snapshot!(built(rule, &Given::default()), @r"
    #0 = extractelement(variable, i32 1): i8
    #1 = extractelement(variable, i32 0): i8
    #2 = assemble(#0, #1): <2 x i8>
    #3 = again(#2): void
    #4 = if(%c, #3): void
    #5 = loop(%v, variable, #4): void
    ");
}

#[test]
fn rows_unpack_and_lists_flatten() {
    let rule = r#"@f() => ..((@{name}(k: T) for k in range(0, 2)) for (name, T) in ((a, i8), ("b", i16)))"#;
    assert_snapshot!(built(rule, &Given::default()), @r"
    #0 = @a(i8 0): void
    #1 = @a(i8 1): void
    #2 = @b(i16 0): void
    #3 = @b(i16 1): void
    ");
    let rule = "@f() => ..(@g(a: i8, b: i8) for (a, b) in ((1, 2), (3, 4, 5)))";
    assert_snapshot!(built(rule, &Given::default()), @"`(@g(a: i8, b: i8) for (a, b) in ((1, 2), (3, 4, 5)))`: the `for` has 2 names, but the row (3, 4, 5) has 3");
}

#[test]
fn the_argument_of_a_list_is_built_once_even_if_the_list_is_empty() {
    let rule =
        "def steps(%x, Count) = (add(%x, k) for k in range(0, Count))\n@f(N) => @g(..(steps(@h(): i8, N)))";
    assert_snapshot!(with_n(rule, "void", 2), @r"
    #0 = @h(): i8
    #1 = add(#0, i8 0): i8
    #2 = add(#0, i8 1): i8
    #3 = @g(#1, #2): void
    ");
    assert_snapshot!(with_n(rule, "void", 0), @r"
    #0 = @h(): i8
    #1 = @g(): void
    ");
}

#[test]
fn fold_goes_from_first_to_last() {
    assert_snapshot!(with_rest("@f(..%r) => fold(@join, ..%r)", "i8", &["i8", "ptr", "half"]), @r"
    #0 = @join(rest0, rest1): i8
    #1 = @join(#0, rest2): i8
    ");
    assert_snapshot!(with_rest("@f(..%r) => fold(sub, 9, ..%r)", "i8", &["i8"]), @"#0 = sub(i8 9, rest0): i8");
    assert_eq!(with_rest("@f(..%r) => fold(sub, 9, ..%r)", "i8", &[]), "");
    assert_snapshot!(with_rest("@f(..%r) => fold(sub, ..%r)", "i8", &[]), @"`fold(sub, ..%r)`: this list is empty; give `fold` a start, as in `fold(add, 0, LIST)`");
}

#[test]
fn parts_and_operands_are_counted() {
    let rule = "@f(N) => assemble(k for k in range(0, N))";
    assert_snapshot!(with_n(rule, "{i8, float}", 2), @"#0 = assemble(i8 0, float 1): { i8, float }");
    assert_snapshot!(with_n(rule, "[3 x i8]", 2), @"`[3 x i8]` has 3 parts, but `assemble` is given 2");
    assert_snapshot!(with_n(rule, "<vscale x 2 x i8>", 2), @"`<vscale x 2 x i8>` has no fixed number of lanes to assemble; `splat` fills them all");
    assert_snapshot!(with_n("@f(N) => add(k for k in range(0, N))", "i8", 3), @"`add(k for k in range(0, N))`: `add` takes 2 operands, not 3");
}

#[test]
fn a_chosen_arm_can_end_the_rule() {
    let rule = "@f(N) => if({N == 0}, unreachable); @g()";
    assert_snapshot!(with_n(rule, "void", 0), @"#0 = unreachable(): void");
    assert_snapshot!(with_n(rule, "void", 1), @"#0 = @g(): void");
}

#[test]
fn a_type_in_a_static_arm_does_not_narrow_the_match() {
    let set = compile("@f(%a: T) => if({T == float}, @g(%a: float), @h(%a))");
    let rule = set.rules.last().unwrap();
    let matched = &rule.nodes[..=rule.root.node.index()];
    assert!(matched.iter().flat_map(|node| &node.ascriptions).all(|(ty, _)| ty.constant().is_none()));
}

#[test]
fn the_longest_list_takes_its_type_from_its_end() {
    let rule = "@f(N) => fold(xor, (shl(1, {mod(k, 8)}) for k in range(0, N)))";
    let text = with_n(rule, "i8", MAX_LIST as u64);
    assert_eq!(text.lines().count(), 2 * MAX_LIST - 1);
    assert!(!text.contains('?'));
}

#[test]
fn lists_past_a_limit_are_refused() {
    let rule = "@f(N) => ..(@g() for _ in range(0, N))";
    assert_snapshot!(with_n(rule, "void", 4097), @"`(@g() for _ in range(0, N))`: this list has 4097 elements, and a list can have at most 4096");
    assert_snapshot!(with_n(rule, "void", u64::MAX), @"`(@g() for _ in range(0, N))`: this list has 18446744073709551615 elements, and a list can have at most 4096");
    let rule = "@f(N) => ..(((@g() for _ in range(0, 0)) for _ in range(0, N)) for _ in range(0, N))";
    assert_snapshot!(with_n(rule, "void", 4096), @"`((@g() for _ in range(0, 0)) for _ in range(0, N))`: with its lists written out, this rule has more than 65536 parts");
}

#[test]
fn expressions_have_lists_and_strings() {
    let value = |expression: &str| {
        let set = compile(&format!("@f() => {{{expression}}}: i32"));
        let rule = set.rules.last().unwrap();
        let NodeKind::Number(number): &NodeKind = &rule.terms()[0].kind else { panic!("{expression}") };
        Expr::evaluate(number, &mut Variables(vec![None; rule.variables.len()])).to_string()
    };
    assert_eq!(value("at((k * k for k in range(2, 6)), 3)"), "25");
    assert_eq!(value("at((a + b for (a, b) in ((1, 2), (3, 4))), 1)"), "7");
    assert_eq!(value("at((k for k in (1, 2)), 2)"), "absent");
    assert_eq!(value("length(k / 0 for k in (1, 2))"), "absent");
    assert_eq!(value(r#"if(replace("a.b.c", ".", "::") == "a::b::c", 1, 0)"#), "1");
    assert_eq!(value(r#"if(replace("a", "", "b") != "", 1, 0)"#), "0");
}

#[test]
fn a_fact_can_be_a_type() {
    let set = compile("fact state: type = {i8, <2 x ptr addrspace(3)>}\n@f(_: state) => {size(state)}");
    assert_eq!(set.facts.last().unwrap().default.to_string(), "{ i8, <2 x ptr addrspace(3)> }");
    for text in ["void", "[4 x [2 x half]]", "<vscale x 4 x i1>", "<{ i8, i32 }>", "ptr addrspace(5)"] {
        assert_eq!(Sort::Type.parse(text), Some(ty(text).into()));
        assert_eq!(ty(text).to_string(), text);
    }
    for text in ["", "i0", "i8 i8", "<0 x i8>", "<2 x void>", "[2 x i8", "{i8 i8}", &"{".repeat(100_000)] {
        assert_eq!(Type::parse(text), None);
    }
}

#[test]
fn lists_compile() {
    assert_clean(
        "@f(%p, %v: <N x T>) => ..(store(extractelement(%v, k), getelementptr[type = T](%p, k)) for k in range(0, N))
         @f(%p, ..%r): i8 => load(getelementptr[type = [4 x i8]](%p, ..(%a for %a in %r)))
         @f(%a: i8, %b, %c) => fold(@llvm.umax, (%a, %b, %c))
         @f(..%r) where !one_of(ptr, (type(%a) for %a in %r)) => @g(..%r)
         @f() where length(frames) > 1 => ..(@at.{name}(line: i32) for (name, _, line) in frames)
         @f(%a: T) => %z = zext(%a); if({bits(T) < 8}, add(%z, 1: i8), 0)
         level machine ¶ PACK(..%r) => (..(PUSH(%a) for %a in %r); DONE())",
    );
}

#[test]
fn mistakes_in_lists() {
    assert_refused(
        "@f() => ..(@g() for _ in «range(0, 4097)»)
         -> this list has 4097 elements, and a list can have at most 4096 / for more rounds, build a `loop(…)`
         @f() => ..(@g() for _ in «range(0, 1 << 40)»)
         -> this list has no value, or more than 4096 elements
         @f() => ..(@g(k: i8) for k in (1, 2)); @h(«k»: i8)
         -> `k` is used outside the parentheses that bind it
         @f(%v) => @g(%a for %a in «%v»)
         -> `%v` is not a list of matched operands / the lanes of a vector are
         @f(..%r) => @g(1: i8 for «a» in %r)
         -> a `for` over operands names a value, or its place and it / write `for %a in %rest`
         @f() => @g(%a for «%a» in (1, 2))
         -> only the operands of a `..%rest` are values
         @f(N) => @g(N: i8 for «N» in (1, 2))
         -> `N` is declared twice
         @f(«k for k in (1, 2)») => erase
         -> a list with `for` can be built but not matched
         @f(..%r) => if(«(%a for %a in %r)», @g())
         -> expected one value, found a list / make one of it with `assemble(…)`
         @f(..%r) => @g((%a for %a in %r): «i8»)
         -> a list of terms has no type
         @f(%a): [3 x i8] => «assemble(%a, %a)»
         -> mismatched types: `[3 x i8]` has 3 parts, but `assemble` is given 2
         @f(%a: i8) => @g(freeze(«assemble(%a, %a)»: i16))
         -> mismatched types: expected
         @f(K) where length(«((a + b + c for a in K) for b in K) for c in K») > 0 => erase
         -> the lists of an expression can be nested at most 2 deep
         fact state: type = «8»
         -> the default must be a type
         add(%a, 0) where «length(frames) > 0» <=> %a
         -> an equality has no source location",
    );
}

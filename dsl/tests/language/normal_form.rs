//! What is decided about a rule once, for the engine, `check` and the prover to read.

use gpufix_dsl::{Callee, Datum, Intrinsic, Likeness, NodeKind, Op, RootKind, Rule, Type, Variables};
use insta::assert_snapshot;

use crate::{check, compile, headlines};

fn last_term(rule: &Rule) -> &gpufix_dsl::Operation {
    rule[rule.last_action().unwrap().term().unwrap()].operation().unwrap()
}

#[test]
fn instances_share_their_item() {
    let set =
        compile("rule a for T in (i8, i16): freeze(%x: T) => %x\nshl(%x, 1) <=> mul(%x, 2)\nfneg => erase");
    assert_eq!(set.items().map(<[Rule]>::len).collect::<Vec<_>>(), [2, 2, 1]);
}

#[test]
fn the_root_and_the_terms() {
    let set = compile("add(mul(%a, _), _) | fneg(%a) where count(load) > 0 => freeze(%a)");
    let rule = &set.rules[0];
    assert_eq!(rule.root.kinds, [Op::Add, Op::FNeg].map(|op| RootKind::Instruction(Some(op))));
    assert_eq!(rule.root.depth, 2);
    assert_eq!(rule.terms().iter().map(|node| set.text(node.span)).collect::<Vec<_>>(), ["freeze(%a)"]);
}

#[test]
fn likeness() {
    for (text, likeness) in [
        ("load(%p) => load[volatile](%p)", Likeness::Always),
        ("load(%p) | freeze(%p) => load(%p)", Likeness::IfAlike),
        ("freeze(%p) => load(%p)", Likeness::Never),
        ("add(%x, 1) | sub(%x, 1) => _(%x, 2)", Likeness::Always),
        ("@f(%x) => @f(%x, 1: i8)", Likeness::Always),
        ("@f(%x) => @g(%x)", Likeness::Never),
        ("@f*(%x) => @fg(%x)", Likeness::IfAlike),
        ("@llvm.sqrt(%x) => @llvm.sqrt.f32(%x)", Likeness::IfAlike),
    ] {
        assert_eq!(last_term(&compile(text).rules[0]).likeness, likeness, "{text}");
    }
}

#[test]
fn a_call_is_like_an_invoke_of_its_callee() {
    let set = compile("invoke @f*(%x) to ^next unwind _ => @fg(%x); br ^next");
    let call = set.rules[0].terms().iter().find_map(|node| node.operation()).unwrap();
    assert!(call.is_like(Op::Invoke, || true));
    assert!(!call.is_like(Op::Invoke, || false));
}

/// What each `_` and `..` that some operation uses takes from a root with the operands 0 to 3.
fn picks(text: &str, root: Op) -> Vec<Option<Vec<u8>>> {
    let set = compile(text);
    let rule = &set.rules[0];
    let pick = |part| match &rule[part].kind {
        NodeKind::FromRoot(taken) => Some(taken.pick(Some(root), &[0, 1, 2, 3], &[10, 11]).map(Vec::from)),
        _ => None,
    };
    rule.terms().iter().flat_map(|node| node.children()).filter_map(pick).collect()
}

#[test]
fn what_a_term_takes_from_the_root() {
    let some = |lists: &[&[u8]]| lists.iter().map(|list| Some(list.to_vec())).collect::<Vec<_>>();
    assert_eq!(picks("@f => @g(_, 0, .., _)", Op::Call), some(&[&[0], &[2], &[3]]));
    assert_eq!(picks("@f => @g(0, 0, 0, 0, _)", Op::Call), [None]);
    assert_eq!(picks("frem => @fmodf", Op::FRem), some(&[&[0, 1, 2, 3]]));
    assert_eq!(picks("@f => alloca[type = i8]", Op::Call), some(&[&[]]));
    assert_eq!(picks("alloca => alloca[type = i8]", Op::Alloca), some(&[&[0, 1, 2, 3]]));
    assert_eq!(picks("br(_, ^a, _) => br(true, ^a, _)", Op::Br), some(&[&[11]]));
    assert_eq!(picks("def twice(%x) = @g(%x, %x)\n@f => twice(_)", Op::Call), some(&[&[0], &[0]]));
    let spellings = "op raise(%x) = @a(%x) | @b(0, %x)\nraise(_) => raise(_)";
    assert_eq!(picks(spellings, Op::Call), some(&[&[0], &[1]]));
}

#[test]
fn a_name_with_a_star_is_a_matched_callee() {
    for text in ["@air.*.{T}(%x: T) => @air.*.{T}(freeze(%x))", "fneg(@air.*(%x)) => @air.*(fneg(%x))"] {
        assert!(matches!(last_term(&compile(text).rules[0]).callee, Callee::Matched(_)), "{text}");
    }
    assert_eq!(
        headlines("fneg(@other(%x)) => @air.*(%x)"),
        ["error: this takes a part from the root, but the root is no `call`"]
    );
}

#[test]
fn a_name_can_have_a_star_and_a_computed_part() {
    let set = compile("@air.*.{T}(_: T) => erase");
    let rule = &set.rules[0];
    let Callee::Named(callee) = &rule[rule.root.node].operation().unwrap().callee else { panic!() };
    let mut world = Variables(vec![Some(Datum::Type(Type::int(8)))]);
    assert!(callee.name.fits("air.abs.s.i8", &mut world));
    assert!(!callee.name.fits("air.abs.s.i16", &mut world));
}

#[test]
fn the_base_name_of_an_intrinsic() {
    for (name, base) in [
        ("llvm.sqrt.nxv2bf16", "llvm.sqrt"),
        ("llvm.memcpy.p0.p1.i64", "llvm.memcpy"),
        ("llvm.exp2", "llvm.exp2"),
        ("air.fabs.f32", "air.fabs.f32"),
    ] {
        assert_eq!(Intrinsic::base_name(name), base);
    }
    assert!(Intrinsic::named("llvm.smin.v4i8").unwrap().commutative);
}

/// What the search in `load(%p): T in fn with PATTERN` depends on.
fn dependence(pattern: &str) -> String {
    let set = compile(&format!("load(%p): T in fn with {pattern} => erase"));
    let rule = &set.rules[0];
    let found = rule.dependence(rule.scope.as_ref().unwrap().contains[0].0);
    let mut words = vec![found.depth.to_string()];
    words.extend(found.values.iter().map(|&node| set.text(rule[node].span).into()));
    words.extend(found.variables.iter().map(|it| rule.variables[it.index()].name.to_string()));
    words.extend(found.enters_callees.then(|| "callees".into()));
    words.extend((!found.is_local).then(|| "far".into()));
    words.join(" ")
}

#[test]
fn what_a_search_depends_on() {
    for (pattern, wanted) in [
        ("ret", "0"),
        ("@f(%any, _): T", "0 T"),
        ("phi(_, _)", "1"),
        ("sub(%x, %x)", "1"),
        ("store(_: T, %p)", "1 %p T"),
        ("add(mul, C)", "1 C"),
        ("%sum = add(mul(_, 2), _)", "2"),
        ("call to fn with store(fneg(_: T), _)", "0 T callees"),
        ("add(_, {count(load(%p))})", "1 %p far"),
    ] {
        assert_eq!(dependence(pattern), wanted, "{pattern}");
    }
}

#[test]
fn kernels_and_conventions() {
    let set = compile("kernels !a.b | !c\nconvention fastcc\nconvention ptx_device where can_throw");
    let names: Vec<_> = set.kernel_lists.iter().map(|list| &*list.name).collect();
    assert_eq!(names, ["julia.kernel", "air.kernel", "a.b", "c"]);
    let conventions: Vec<_> = set.conventions.iter().map(|it| (it.number, it.guard.is_some())).collect();
    assert_eq!(conventions, [(75, true), (8, false), (72, true)]);
}

#[test]
fn links() {
    let set =
        compile("link \"a.bc\"\nlink \"b c.ll\" where can_throw\ndef link(%x) = freeze(%x)\nlink(%x) => %x");
    let links: Vec<_> = set.links.iter().map(|link| (&*link.path, link.guard.is_some())).collect();
    assert_eq!(links, [("a.bc", false), ("b c.ll", true)]);
    assert_eq!(set.rules.len(), 1);
    assert!(check("link \"a.bc\" where count(ret) > 0").contains("the guard of a `link` sees facts"));
}

#[test]
fn their_words_are_names_elsewhere() {
    let text = "def kernels(%x) = freeze(%x)\ndef convention = fence\nkernels(%x) => %x\nconvention where can_throw => erase";
    assert_eq!(compile(text).rules.len(), 2);
}

#[test]
fn mistakes_in_kernels_and_conventions() {
    let text = "kernels entries\nkernels !a !b\nconvention spir_fun\nconvention ccc where count(ret) > 0\n\
        convention ccc where contains(arch, i32)";
    assert_snapshot!(check(text), @r"
    error: expected the name of metadata, such as `!entry.points`, found `entries`
     --> test.pat:1:9
      |
    1 | kernels entries
      |         ^^^^^^^

    error: expected `|` or the end of the item, found `!`
     --> test.pat:2:12
      |
    2 | kernels !a !b
      |            ^

    error: unknown calling convention `spir_fun`
     --> test.pat:3:12
      |
    3 | convention spir_fun
      |            ^^^^^^^^
      |
      = help: did you mean `spir_func`?

    error: the guard of a `convention` sees facts, not instructions
     --> test.pat:4:28
      |
    4 | convention ccc where count(ret) > 0
      |                            ^^^

    error: expected a string, found a type
     --> test.pat:5:37
      |
    5 | convention ccc where contains(arch, i32)
      |                                     ^^^
    ");
}

#[test]
fn terms_that_are_ill_typed_at_every_root() {
    let rules = [
        "icmp(%a, 7) => _(%a, null: ptr)",
        "add(%a, _) | sub(%a, _) => _(%a)",
        "fadd(%a, _) | fsub(%a, _) => @llvm.ctpop(%a)",
        "@f(_: float) => @llvm.ctpop(_)",
        "fadd(_, _) => @llvm.sqrt(..)",
        "@f(%x) => @llvm.sqrt.f32(%x, %x)",
        "@f(%x: double) => @llvm.sqrt.f32(%x)",
        "@f(%p: ptr) => load[acquire](%p): i1",
        "@f(%p: ptr) => getelementptr[type = {i8, i8}](%p, 0, 2): ptr",
        "@f(%v: <2 x i8>) => shufflevector[mask = (0, 4)](%v, %v)",
    ];
    assert_snapshot!(rules.map(|rule| headlines(rule).join(" | ")).join("\n"), @r"
    error: mismatched types: expected an integer, found `ptr`
    error: mismatched types: `add` takes 2 operands, not 1
    error: mismatched types: expected an integer, found a floating-point value
    error: mismatched types: expected `float`, found an integer
    error: mismatched types: `@llvm.sqrt` takes 1 operand, not 2
    error: `@llvm.sqrt.f32` takes 1 operand, not 2
    error: mismatched types: expected `float`, found `double`
    error: mismatched types: `i1` cannot be atomic, since its size in bytes is no power of two
    error: mismatched types: `{ i8, i8 }` has no field 2
    error: mismatched types: two of `<2 x i8>` have no lane 4
    ");
}

#[test]
fn terms_that_fit_some_root() {
    for rule in [
        "add(%a, 1) | fadd(%a, 1) => _(%a, 2.5)",
        "fneg(%a) | fadd(%a, 1.0) => _(%a, 2.0)",
        "store(add(%v, 0), %p) => _(%v, %p)",
        "@f(_) => @g(@llvm.sqrt.f32(2.0))",
        "@f => @g(@llvm.sqrt.f32(..))",
        "@f(%x: T): I => @g(@llvm.lround.{I}.{T}(%x))",
        "@f(%s: float, _) => @llvm.vector.reduce.fadd.v4f32(%s, ..)",
        "@f(C) => @g(zext(C): i64)",
        "@f(C, D) => icmp[eq](C, D)",
    ] {
        assert_eq!(headlines(rule), [""; 0], "{rule}");
    }
}

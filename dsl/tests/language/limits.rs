//! What is just within a limit compiles, and what is past it is refused.

use gpufix_dsl::MAX_NESTING;

use crate::{compile, compile_with};

/// Unoptimised code needs a main thread's stack to reach the limits.
fn with_main_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(8 << 20).spawn(test).unwrap().join().unwrap();
}

fn refusal(text: &str) -> String {
    compile_with(text, &[]).expect_err("it is refused").diagnostics.remove(0).message
}

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    [open.repeat(depth), inner.into(), close.repeat(depth)].concat()
}

/// `def`s that each use the one before as `body` says.
fn tower(first: &str, body: &str, height: usize) -> String {
    let floor =
        |index: usize| format!("def d{}(%x) = {}\n", index + 1, body.replace('d', &format!("d{index}")));
    format!("def d0(%x) = {first}\n{}", (0..height).map(floor).collect::<String>())
}

#[test]
fn nesting() {
    with_main_stack(|| {
        let rule = |depth| nested("fneg(", "%x", ")", depth) + " => %x";
        assert_eq!(compile(&rule(MAX_NESTING)).rules[0].specificity.operations, 256);
        for depth in [MAX_NESTING + 1, 100_000] {
            assert_eq!(refusal(&rule(depth)), "this pattern is nested more than 256 deep");
        }
    });
}

#[test]
fn nesting_without_brackets() {
    with_main_stack(|| {
        for guard in
            [nested("!", "true", "", 5000), nested("", "1", " + 1", 5000), nested("%a = ", "%x", "", 5000)]
        {
            assert_eq!(
                refusal(&format!("freeze(%x) where {guard} => %x")),
                "this pattern is nested more than 256 deep"
            );
        }
    });
}

#[test]
fn nesting_through_defs() {
    with_main_stack(|| {
        let text = tower("%x", "fneg(d(%x))", 1000) + "d1000(%x) => %x";
        assert_eq!(refusal(&text), "with its `def`s expanded, this pattern is nested more than 256 deep");
    });
}

#[test]
fn a_long_chain_is_not_nesting() {
    assert_eq!(
        compile(&format!("freeze(%x) where {} => %x", nested("", "true", " && true", 5000))).rules.len(),
        1
    );
}

#[test]
fn a_mistake_deep_in_brackets_is_found_without_backtracking() {
    with_main_stack(|| {
        for open in [
            "f(",
            "(",
            "{",
            "<{",
            "f[",
            "[1 x ",
            "@f{",
            "ret -(",
            "callbr @f(",
            "ptr addrspace(",
            "..{",
            "%a = (",
            "(a; ",
            "(a; b; ",
            "(a, ",
            "(a for k in ",
            "f(a for k in ",
            "..(",
            "(br exit; phi ",
            "%a[",
            "f[k = ",
            "f[!m = ",
            "f[\"k\" = ",
        ] {
            assert!(refusal(&format!("{}?", open.repeat(100))).starts_with("expected"), "{open}");
        }
    });
}

#[test]
fn parts_of_a_rule() {
    let too_large = "with its `def`s expanded, this rule has more than 2048 parts";
    assert_eq!(
        compile(&(tower("fneg(%x)", "mul(d(%x), d(%x))", 8).replace("fneg", "freeze") + "d8(%x) => %x"))
            .rules
            .len(),
        1
    );
    assert_eq!(refusal(&(tower("freeze(%x)", "mul(d(%x), d(%x))", 40) + "d40(%x) => %x")), too_large);
    assert_eq!(
        refusal(&(tower("constant(%x)", "d(%x) && d(%x)", 40) + "freeze(%x) where d40(%x) => %x")),
        too_large
    );
}

#[test]
fn instances_of_a_for() {
    let rule = |names: &[&str]| {
        let loops: Vec<_> = names.iter().map(|name| format!("{name} in digits")).collect();
        format!("def digits = (0, 1, 2, 3, 4, 5, 6, 7, 8, 9)\nrule a for {}: ret => ret", loops.join(", "))
    };
    assert_eq!(compile(&rule(&["a", "b", "c", "d"])).rules.len(), 10_000);
    assert_eq!(
        refusal(&rule(&["a", "b", "c", "d", "e", "f", "g"])),
        "this `for` makes more than 10000 rules"
    );
}

#[test]
fn depth_of_imports() {
    with_main_stack(|| {
        let files: Vec<_> =
            (0..300).map(|it| (format!("{it}.pat"), format!("import \"{}.pat\"", it + 1))).collect();
        let files: Vec<_> = files.iter().map(|(name, text)| (&**name, &**text)).collect();
        let errors = compile_with("import \"0.pat\"", &files).unwrap_err();
        assert_eq!(errors.diagnostics[0].message, "imports are nested more than 256 deep");
    });
}

#[test]
fn a_huge_number_is_cut_short_in_a_message() {
    let message = refusal("add(%x: i8, {1 << 10000}) => %x");
    assert!(message.len() < 200 && message.ends_with("…` does not fit in `i8`"), "{message}");
}

#[test]
fn size_of_a_file() {
    assert_eq!(refusal(&" ".repeat((64 << 20) + 1)), "a pattern file can hold 64 MiB at most");
}

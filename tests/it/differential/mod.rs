//! Random functions compute the same before and after, and a second run changes nothing.

mod declarations;
mod generator;

use gpufix_rewrite::{Builder, Rewriter};
use proptest::test_runner::{RngAlgorithm, TestRng};

use self::declarations::{builtins, with_declarations};
use self::generator::Generator;
use crate::compared::{Compared, text};
use crate::execution::Program;

const FUNCTIONS: usize = 60;

const RING: &str = "
cost mul = 10
rule shift: shl(%x: i32, 1) <=> mul(%x, 2)
rule factor: add(mul(%x: T, %a), mul(%x, %b)) <=> mul(%x, add(%a, %b))
rule regroup for op in (add, mul): op(op(%a, %b), %c) <=> op(%a, op(%b, %c))
rule cancel: sub(add(%a, %b), %b) <=> %a
rule neutral: add(%x: i32, 0) <=> %x
";

const LEGALITY: &str = r#"
cost add = 3
cost xor = 4
illegal shl(_, 1) "no shifter"
illegal urem "no remainder"
rule shift: shl(%x: i32, 1) <=> add(%x, %x)
rule double: mul(%x: i32, 2) <=> add(%x, %x)
rule remainder: urem(%a, %b) <=> sub(%a, mul(udiv(%a, %b), %b))
rule exclusive: xor(%a, %b) <=> sub(or(%a, %b), and(%a, %b))
"#;

const FLAGS: &str = "
cost mul = 10
cost sub[nsw] = 5
rule double: mul[nsw](%x: i32, 2) <=> add[nsw](%x, %x)
rule plain_double: mul(%x: i32, 2) <=> add(%x, %x)
rule nothing_taken: sub[nsw](%x: i32, 0) <=> %x
rule factor: add(mul(%x: i32, %a), mul(%x, %b)) <=> mul(%x, add(%a, %b))
";

const PARTS: &str = "
rule lanes: add: <_ x _> | mul: <_ x _> | @llvm.smin: <_ x _> => lanewise
rule fields: (load | select): T where aggregate(T) => fieldwise
rule edges: edge(^a, ^b) where ends_with(^a, br(_, _, _)) && !starts_with(^b, br) => split
";

/// `GPUFIX_SEED` picks other functions. `fires` names rules that must fire, or the test proves little.
#[track_caller]
fn check(builder: Builder, fires: &[&str]) {
    let seed = std::env::var("GPUFIX_SEED").map_or(1, |seed| seed.parse::<u64>().unwrap());
    let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
    let functions: String =
        (0..FUNCTIONS).map(|number| Generator::function(&mut random, &format!("f{number}"))).collect();
    let (before, rewriter) = (with_declarations(&functions), Compared::build(&builder).unwrap());

    let once = rewriter.rewrite("random.ll", &before).unwrap();
    for rule in fires {
        assert!(once.fired().iter().any(|(name, _)| name == rule), "`{rule}` is not in {:?}", once.fired());
    }
    let twice = rewriter.rewrite("random.ll", once.bytes()).unwrap();
    assert_eq!(twice.fired(), []);

    let after = text(&once);
    let entries: Vec<_> = (0..FUNCTIONS).map(|number| format!("f{number}")).collect();
    let results = |module: &str, junk| {
        let program = Program::link(&[module, &builtins(module)], &entries);
        program.and_then(|program| program.run_sanitized(junk)).unwrap_or_else(|why| panic!("{why}"))
    };
    let (expected, found) = (results(&before, 0x11), results(after, 0x22));
    for (expected, found) in expected.iter().zip(&found) {
        let name = format!("@{}(", expected.split(' ').next().unwrap());
        let function = |text: &str| text.split("define ").find(|it| it.contains(&name)).unwrap().to_owned();
        assert_eq!(expected, found, "before:\n{}\nafter:\n{}", function(&before), function(after));
    }
}

fn rules(text: &str) -> Builder {
    Rewriter::builder().pattern_text("rules.pat", text)
}

#[test]
fn metal() {
    check(
        Rewriter::builder().patterns("metal.pat"),
        &["to_exit", "byte_gep", "split_load", "ordered", "three", "odd_bits"],
    );
}

#[test]
fn spirv() {
    check(
        Rewriter::builder().patterns("spirv.pat").set("has_mul_extended", "false"),
        &["to_exit", "thaw", "ordered"],
    );
}

#[test]
fn equalities_of_a_ring() {
    check(rules(RING), &["shift", "factor"]);
}

#[test]
fn equalities_for_legality() {
    check(rules(LEGALITY), &["shift", "remainder", "exclusive"]);
}

#[test]
fn equalities_with_flags() {
    check(rules(FLAGS), &["plain_double", "factor"]);
}

#[test]
fn parts_and_edges() {
    check(rules(PARTS), &["lanes", "fields", "edges"]);
}

//! The options that show what a run does leave its bytes alone.

use crate::sandbox::Sandbox;

/// Effects that appear between stages, new blocks, new declarations, and names that change hands.
const RULES: &str = "
stage first
rule traced: freeze(%x) => @trace(); %x
rule leave: unreachable in fn with ret => br exit; phi 0
stage second
rule zero: and(_, 0) => 0
cost mul = 9
rule double: mul(%x: i32, 2) <=> shl(%x, 1)
stage third
rule flat: @leaf => inline
";

const MODULE: &str = "
define internal i32 @leaf(i32 %x) nounwind willreturn memory(none) {
  %frozen = freeze i32 %x
  ret i32 %frozen
}
define i32 @f(i32 %x) memory(none) {
  %v = call i32 @leaf(i32 %x) memory(none)
  %zero = and i32 %v, 0
  %twice = mul i32 %x, 2
  switch i32 %x, label %good [ i32 1, label %bad i32 2, label %worse ]
bad:
  unreachable
worse:
  unreachable
good:
  %shifted = shl i32 %x, 1
  %sum = add i32 %twice, %zero
  %r = xor i32 %sum, %shifted
  ret i32 %r
}";

#[test]
fn text_and_bitcode_are_the_same_with_each() {
    let sandbox = Sandbox::new();
    sandbox.write("rules.pat", RULES).write("in.ll", MODULE);
    for output in ["out.ll", "out.bc"] {
        let bytes = |option: &str| {
            sandbox.succeed(&format!("gpufix-rewrite --patterns rules.pat in.ll -o {output} {option}"));
            std::fs::read(sandbox.path(output)).unwrap()
        };
        let plain = bytes("");
        for option in ["--verify-each", "--explain zero", "--print-after first", "--diff", "--report r.json"]
        {
            assert!(bytes(option) == plain, "`{option}` changes {output}");
        }
    }
    assert!(sandbox.read("out.ll").contains("call void @trace()"));
}

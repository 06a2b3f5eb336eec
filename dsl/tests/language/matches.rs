//! Messages about operations, their operands and their brackets.

use insta::assert_snapshot;

use crate::check;

#[test]
fn unknown_operation() {
    assert_snapshot!(check("freze(%x) => %x"), @r"
    error: unknown operation `freze`
     --> test.pat:1:1
      |
    1 | freze(%x) => %x
      | ^^^^^
      |
      = help: did you mean `freeze`?
    ");
}

#[test]
fn value_without_its_sigil() {
    assert_snapshot!(check("add(x, 0) => x"), @r"
    error: unknown operation `x`
     --> test.pat:1:5
      |
    1 | add(x, 0) => x
      |     ^
      |
      = help: a value is written `%x`
    ");
}

#[test]
fn call_without_its_sigil() {
    assert_snapshot!(check("my_sqrt(%x) => %x"), @r"
    error: unknown operation `my_sqrt`
     --> test.pat:1:1
      |
    1 | my_sqrt(%x) => %x
      | ^^^^^^^
      |
      = help: a call is written `@my_sqrt(…)`
    ");
}

#[test]
fn intrinsic_without_its_prefix() {
    assert_snapshot!(check("sqrt(%x) => %x"), @r"
    error: unknown operation `sqrt`
     --> test.pat:1:1
      |
    1 | sqrt(%x) => %x
      | ^^^^
      |
      = help: did you mean `@llvm.sqrt`?
    ");
}

#[test]
fn short_gep() {
    assert_snapshot!(check("gep(%p, 0) => %p"), @r"
    error: unknown operation `gep`
     --> test.pat:1:1
      |
    1 | gep(%p, 0) => %p
      | ^^^
      |
      = help: did you mean `getelementptr`?
    ");
}

#[test]
fn function_outside_braces() {
    assert_snapshot!(check("mul(%x, C) => shl(%x, log2(C))"), @r"
    error: unknown operation `log2`
     --> test.pat:1:23
      |
    1 | mul(%x, C) => shl(%x, log2(C))
      |                       ^^^^
      |
      = help: a computed constant is `{log2(…)}`, and the intrinsic `@llvm.log2(…)`
    ");
}

#[test]
fn predicate_as_an_operand() {
    assert_snapshot!(check("icmp(slt, %a, %b) => true"), @r"
    error: unknown operation `slt`
     --> test.pat:1:6
      |
    1 | icmp(slt, %a, %b) => true
      |      ^^^
      |
      = help: a property stands in brackets: `[slt]`
    ");
}

#[test]
fn type_as_an_alternative() {
    assert_snapshot!(check("illegal %x: half | double \"no\""), @r#"
    error: expected an operation, a value or a constant, found a type
     --> test.pat:1:20
      |
    1 | illegal %x: half | double "no"
      |                    ^^^^^^
      |
      = help: a type follows a colon, as in `%x: i32` or `%x: (half | float)`
    "#);
}

#[test]
fn operator_as_an_operation() {
    assert_snapshot!(check("freeze(%x) => %x + 1"), @r"
    error: an operator cannot stand here
     --> test.pat:1:15
      |
    1 | freeze(%x) => %x + 1
      |               ^^^^^^
      |
      = help: an instruction is written `add(%a, %b)`, and a computed constant `{sm * 10}`
    ");
}

#[test]
fn string_as_an_operand() {
    assert_snapshot!(check("freeze(%x) => \"a\""), @r#"
    error: expected an operation, a value or a constant
     --> test.pat:1:15
      |
    1 | freeze(%x) => "a"
      |               ^^^
    "#);
}

#[test]
fn type_as_a_constant() {
    assert_snapshot!(check("add(%x: T, T) => %x"), @r"
    error: expected a constant, found a type
     --> test.pat:1:12
      |
    1 | add(%x: T, T) => %x
      |            ^
    ");
}

#[test]
fn too_few_operands() {
    assert_snapshot!(check("add(%x) => %x"), @r"
    error: `add` takes 2 operands, not 1
     --> test.pat:1:1
      |
    1 | add(%x) => %x
      | ^^^^^^^
    ");
}

#[test]
fn property_as_an_operand() {
    assert_snapshot!(check("extractvalue(%a, 0) => %a"), @r"
    error: `extractvalue` takes 1 operand, not 2
     --> test.pat:1:1
      |
    1 | extractvalue(%a, 0) => %a
      | ^^^^^^^^^^^^^^^^^^^
      |
      = help: its `indices` stands in brackets: `extractvalue[indices = …]`
    ");
}

#[test]
fn unknown_flag() {
    assert_snapshot!(check("add[nws](%a, _) => %a"), @r"
    error: `add` has no flag or property `nws`
     --> test.pat:1:5
      |
    1 | add[nws](%a, _) => %a
      |     ^^^
      |
      = help: did you mean `nsw`?
    ");
}

#[test]
fn flag_of_another_opcode() {
    assert_snapshot!(check("add[exact](%a, _) => %a"), @r"
    error: `add` has no flag or property `exact`
     --> test.pat:1:5
      |
    1 | add[exact](%a, _) => %a
      |     ^^^^^
      |
      = help: it has `nuw`, `nsw`
    ");
}

#[test]
fn unknown_property() {
    assert_snapshot!(check("load[alignment = 4](_) => undef"), @r"
    error: `load` has no property `alignment`
     --> test.pat:1:6
      |
    1 | load[alignment = 4](_) => undef
      |      ^^^^^^^^^
      |
      = help: it has `ordering`, `scope`, `volatile`, `align`
    ");
}

#[test]
fn unknown_property_value() {
    assert_snapshot!(check("load[ordering = aquire](_) => undef"), @r"
    error: `aquire` is not a value of `ordering`
     --> test.pat:1:17
      |
    1 | load[ordering = aquire](_) => undef
      |                 ^^^^^^
      |
      = help: did you mean `acquire`?
    ");
}

#[test]
fn property_twice() {
    assert_snapshot!(check("icmp[slt, sgt](_, _) => true"), @r"
    error: `predicate` is given twice
     --> test.pat:1:11
      |
    1 | icmp[slt, sgt](_, _) => true
      |           ^^^
    ");
}

#[test]
fn property_without_a_name() {
    assert_snapshot!(check("extractvalue[0](_) => undef"), @r"
    error: expected a flag, a property or `name = value`
     --> test.pat:1:14
      |
    1 | extractvalue[0](_) => undef
      |              ^
      |
      = help: write its name, as in `[indices = …]`
    ");
}

#[test]
fn constant_as_the_root() {
    assert_snapshot!(check("0 => 1"), @r"
    error: the root of a match must be an instruction
     --> test.pat:1:1
      |
    1 | 0 => 1
      | ^
      |
      = help: to match any instruction with this operand, write `_(.., OPERAND, ..)`
    ");
}

#[test]
fn pseudo_operation_in_a_match() {
    assert_snapshot!(check("splat(%x) => %x"), @r"
    error: this can be built but not matched
     --> test.pat:1:1
      |
    1 | splat(%x) => %x
      | ^^^^^^^^^
    ");
}

#[test]
fn rest_with_a_word() {
    assert_snapshot!(check("@f(..rest) => erase"), @r"
    error: the other operands are `..`, or with a name `..%rest`
     --> test.pat:1:4
      |
    1 | @f(..rest) => erase
      |    ^^^^^^
    ");
}

#[test]
fn rest_as_one_value() {
    assert_snapshot!(check("@f(..%rest) => @g(%rest)"), @r"
    error: `%rest` is a list of operands
     --> test.pat:1:19
      |
    1 | @f(..%rest) => @g(%rest)
      |                   ^^^^^
      |
      = help: write `..%rest`
    ");
}

#[test]
fn value_as_a_rest() {
    assert_snapshot!(check("@f(%x) => @g(..%x)"), @r"
    error: `%x` is one value, not a list of operands
     --> test.pat:1:14
      |
    1 | @f(%x) => @g(..%x)
      |              ^^^^
    ");
}

#[test]
fn successors_of_a_call() {
    assert_snapshot!(check("@f() to ^next => erase"), @r"
    error: `call` has no successors
     --> test.pat:1:1
      |
    1 | @f() to ^next => erase
      | ^^^^^^^^^^^^^
      |
      = help: write `invoke` or `callbr` before a call that ends a block
    ");
}

#[test]
fn assembly_without_operands() {
    assert_snapshot!(check("illegal asm(\"exit;\", \"\") \"no\""), @r#"
    error: inline assembly is `asm("text", "constraints")(operands)`
     --> test.pat:1:9
      |
    1 | illegal asm("exit;", "") "no"
      |         ^^^^^^^^^^^^^^^^
    "#);
}

#[test]
fn two_lists_of_operands() {
    assert_snapshot!(check("@f(%x)(%y) => erase"), @r"
    error: only `asm` takes two lists in parentheses
     --> test.pat:1:1
      |
    1 | @f(%x)(%y) => erase
      | ^^^^^^^^^^
    ");
}

#[test]
fn address_of_a_value() {
    assert_snapshot!(check("@f(address(%x)) => erase"), @r"
    error: `address` takes one name, as in `address(@table)`
     --> test.pat:1:4
      |
    1 | @f(address(%x)) => erase
      |    ^^^^^^^^^^^
    ");
}

#[test]
fn block_as_an_operand() {
    assert_snapshot!(check("add(block(^b), 1) => erase"), @r"
    error: `block` and `edge` can only be the root of a match
     --> test.pat:1:5
      |
    1 | add(block(^b), 1) => erase
      |     ^^^^^^^^^
    ");
}

#[test]
fn unknown_edge() {
    assert_snapshot!(check("illegal edge[lots] \"no\""), @r#"
    error: unknown kind of edge
     --> test.pat:1:14
      |
    1 | illegal edge[lots] "no"
      |              ^^^^
      |
      = help: did you mean `lost`?
    "#);
}

#[test]
fn edge_with_one_block() {
    assert_snapshot!(check("illegal edge(^a) \"no\""), @r#"
    error: `edge` takes 2 operands, not 1
     --> test.pat:1:9
      |
    1 | illegal edge(^a) "no"
      |         ^^^^^^^^
    "#);
}

#[test]
fn machine_opcode_in_llvm() {
    assert_snapshot!(check("G_FREEZE(%x) => COPY(%x)"), @r"
    error: unknown operation `G_FREEZE`
     --> test.pat:1:1
      |
    1 | G_FREEZE(%x) => COPY(%x)
      | ^^^^^^^^
      |
      = help: a machine opcode needs `level machine` above the rule
    ");
}

#[test]
fn register_in_llvm() {
    assert_snapshot!(check("add($x, 0) => 0"), @r"
    error: `$x` is a register, but the rule is for LLVM IR
     --> test.pat:1:5
      |
    1 | add($x, 0) => 0
      |     ^^
      |
      = help: a value is written `%x`, and a machine rule stands below `level machine`
    ");
}

#[test]
fn llvm_opcode_in_machine() {
    assert_snapshot!(check("level machine\nfreeze(%x) => %x"), @r"
    error: this is LLVM IR, but the rule is at `level machine`
     --> test.pat:2:1
      |
    2 | freeze(%x) => %x
      | ^^^^^^
      |
      = help: put `level llvm` above the rule
    ");
}

#[test]
fn machine_opcode_without_parentheses() {
    assert_snapshot!(check("level machine\nillegal COPY \"no\""), @r#"
    error: the root of a match must be an instruction
     --> test.pat:2:9
      |
    2 | illegal COPY "no"
      |         ^^^^
      |
      = help: a machine opcode has parentheses, as in `COPY(..)`
    "#);
}

#[test]
fn successors_after_a_def() {
    let message = check("def jump(%c) = br(%c)\njump(%c) to ^a [^a] => br ^a");
    assert!(message.starts_with("error: `jump` takes no successors\n --> test.pat:2:13"), "{message}");
}

//! Messages about text that does not parse.

use insta::assert_snapshot;

use crate::check;

#[test]
fn missing_parenthesis() {
    assert_snapshot!(check("freeze(%x => %x"), @r"
    error: expected `,` or `)`, found `=>`
     --> test.pat:1:11
      |
    1 | freeze(%x => %x
      |           ^^
    ");
}

#[test]
fn missing_operand() {
    assert_snapshot!(check("add(%x,, 0) => %x"), @r"
    error: expected an operation, a value or a constant, found `,`
     --> test.pat:1:8
      |
    1 | add(%x,, 0) => %x
      |        ^
    ");
}

#[test]
fn missing_arrow() {
    assert_snapshot!(check("add(%x, 0)"), @r"
    error: expected `=>` or `<=>`, found the end of the item
     --> test.pat:1:11
      |
    1 | add(%x, 0)
      |           ^
      |
      = help: an item goes on over indented lines only
    ");
}

#[test]
fn missing_action() {
    assert_snapshot!(check("add(%x, 0) =>"), @r"
    error: expected an operation, a value or a constant, found the end of the item
     --> test.pat:1:14
      |
    1 | add(%x, 0) =>
      |              ^
      |
      = help: an item goes on over indented lines only
    ");
}

#[test]
fn missing_colon() {
    assert_snapshot!(check("rule thaw freeze(%x) => %x"), @r"
    error: expected `:`, found `freeze`
     --> test.pat:1:11
      |
    1 | rule thaw freeze(%x) => %x
      |           ^^^^^^
    ");
}

#[test]
fn missing_name() {
    assert_snapshot!(check("stage"), @r"
    error: expected a name, found the end of the item
     --> test.pat:1:6
      |
    1 | stage
      |      ^
      |
      = help: an item goes on over indented lines only
    ");
}

#[test]
fn missing_reason() {
    assert_snapshot!(check("illegal frem"), @r#"
    error: expected a reason in quotes, found the end of the item
     --> test.pat:1:13
      |
    1 | illegal frem
      |             ^
      |
      = help: say why, as in `illegal frem "no remainder"`
    "#);
}

#[test]
fn missing_lanes() {
    assert_snapshot!(check("freeze(%x: <%x x i8>) => %x"), @r"
    error: expected a number or a variable, found `%x`
     --> test.pat:1:13
      |
    1 | freeze(%x: <%x x i8>) => %x
      |             ^^
    ");
}

#[test]
fn missing_rows() {
    assert_snapshot!(check("rule a for T in [half, float]: fneg(%x: T) => %x"), @r"
    error: expected a list in parentheses, found `[`
     --> test.pat:1:17
      |
    1 | rule a for T in [half, float]: fneg(%x: T) => %x
      |                 ^
    ");
}

#[test]
fn other_arrow() {
    assert_snapshot!(check("add(%x, 0) -> %x"), @r"
    error: expected `=>` or `<=>`, found `->`
     --> test.pat:1:12
      |
    1 | add(%x, 0) -> %x
      |            ^^
      |
      = help: a rule's arrow is `=>`
    ");
}

#[test]
fn other_comment() {
    assert_snapshot!(check("// why"), @r"
    error: expected an operation, a value or a constant, found `//`
     --> test.pat:1:1
      |
    1 | // why
      | ^^
      |
      = help: a comment starts with `#`
    ");
}

#[test]
fn other_quotes() {
    assert_snapshot!(check("illegal frem “no”"), @r#"
    error: expected a reason in quotes, found `“`
     --> test.pat:1:14
      |
    1 | illegal frem “no”
      |              ^
      |
      = help: a string stands between two `"`
    "#);
}

#[test]
fn open_string() {
    assert_snapshot!(check("illegal frem \"no\n  more\""), @r#"
    error: expected a reason in quotes, found `"`
     --> test.pat:1:14
      |
    1 | illegal frem "no
      |              ^
      |
      = help: a string ends with `"` on the same line
    "#);
}

#[test]
fn misspelt_item() {
    assert_snapshot!(check("rul thaw: freeze(%x) => %x"), @r"
    error: expected `=>` or `<=>`, found `thaw`
     --> test.pat:1:5
      |
    1 | rul thaw: freeze(%x) => %x
      |     ^^^^
      |
      = help: did you mean `rule`?
    ");
}

#[test]
fn misspelt_keyword() {
    assert_snapshot!(check("freeze(%x) were can_throw => %x"), @r"
    error: expected `=>` or `<=>`, found `were`
     --> test.pat:1:12
      |
    1 | freeze(%x) were can_throw => %x
      |            ^^^^
      |
      = help: did you mean `where`?
    ");
}

#[test]
fn stray_words() {
    assert_snapshot!(check("please freeze(%x) => %x"), @r"
    error: expected `=>` or `<=>`, found `freeze`
     --> test.pat:1:8
      |
    1 | please freeze(%x) => %x
      |        ^^^^^^
      |
      = help: a rule is `MATCH => ACTION`, or with a name `rule NAME: MATCH => ACTION`
    ");
}

#[test]
fn name_without_rule() {
    assert_snapshot!(check("thaw: freeze(%x) => %x"), @r"
    error: unknown operation `thaw`
     --> test.pat:1:1
      |
    1 | thaw: freeze(%x) => %x
      | ^^^^
      |
      = help: to name a rule, write `rule thaw: …`
    ");
}

#[test]
fn indented_item() {
    assert_snapshot!(check("freeze(%x) => %x\n  fneg(%x) => %x"), @r"
    error: expected `;` or the end of the item, found `fneg`
     --> test.pat:2:3
      |
    2 |   fneg(%x) => %x
      |   ^^^^
      |
      = help: a new item starts in column 1, and the actions of a rule have `;` between them
    ");
}

#[test]
fn guard_with_if() {
    assert_snapshot!(check("freeze(%x) if can_throw => %x"), @r"
    error: expected `=>` or `<=>`, found `if`
     --> test.pat:1:12
      |
    1 | freeze(%x) if can_throw => %x
      |            ^^
      |
      = help: a guard starts with `where`
    ");
}

#[test]
fn guard_after_action() {
    assert_snapshot!(check("freeze(%x) => %x where can_throw"), @r"
    error: expected `;` or the end of the item, found `where`
     --> test.pat:1:18
      |
    1 | freeze(%x) => %x where can_throw
      |                  ^^^^^
      |
      = help: the order is `MATCH in SCOPE where GUARD => ACTION`
    ");
}

#[test]
fn guard_with_one_equals() {
    assert_snapshot!(check("freeze(%x) where can_throw = true => %x"), @r"
    error: expected `=>` or `<=>`, found `=`
     --> test.pat:1:28
      |
    1 | freeze(%x) where can_throw = true => %x
      |                            ^
      |
      = help: to compare, write `==`
    ");
}

#[test]
fn guard_in_words() {
    assert_snapshot!(check("freeze(%x) where can_throw and can_throw => %x"), @r"
    error: expected `=>` or `<=>`, found `and`
     --> test.pat:1:28
      |
    1 | freeze(%x) where can_throw and can_throw => %x
      |                            ^^^
      |
      = help: a guard is written with `&&`, `||` and `!`
    ");
}

#[test]
fn guard_with_remainder() {
    assert_snapshot!(check("freeze(%x: T) where bits(T) % 8 == 0 => %x"), @r"
    error: expected `=>` or `<=>`, found `%`
     --> test.pat:1:29
      |
    1 | freeze(%x: T) where bits(T) % 8 == 0 => %x
      |                             ^
      |
      = help: the remainder is `mod(a, b)`
    ");
}

#[test]
fn two_guards() {
    assert_snapshot!(check("freeze(%x) where can_throw where can_throw => %x"), @r"
    error: expected `=>` or `<=>`, found `where`
     --> test.pat:1:28
      |
    1 | freeze(%x) where can_throw where can_throw => %x
      |                            ^^^^^
      |
      = help: join two guards with `&&`
    ");
}

#[test]
fn guard_on_both_sides() {
    assert_snapshot!(check("add(%a, %b) where can_throw <=> add(%b, %a) where can_throw"), @r"
    error: a second `where`
     --> test.pat:1:45
      |
    1 | add(%a, %b) where can_throw <=> add(%b, %a) where can_throw
      |                                             ^^^^^^^^^^^^^^^
      |
      = help: join the two with `&&`
    ");
}

#[test]
fn llvm_instruction() {
    assert_snapshot!(check("add i32 %x, 0 => %x"), @r"
    error: expected `=>` or `<=>`, found `i32`
     --> test.pat:1:5
      |
    1 | add i32 %x, 0 => %x
      |     ^^^
      |
      = help: an instruction is written `opcode[flags](operands)`, as in `add[nsw](%x: i32, 1)`
    ");
}

#[test]
fn llvm_operand() {
    assert_snapshot!(check("add(i32 %x, 0) => %x"), @r"
    error: expected `,` or `)`, found `%x`
     --> test.pat:1:9
      |
    1 | add(i32 %x, 0) => %x
      |         ^^
      |
      = help: a type comes after its value, as in `%x: i32`
    ");
}

#[test]
fn llvm_call() {
    assert_snapshot!(check("call @f(%x) => %x"), @r"
    error: expected `=>` or `<=>`, found `@f`
     --> test.pat:1:6
      |
    1 | call @f(%x) => %x
      |      ^^
      |
      = help: a call is written `@name(operands)`, without `call`
    ");
}

#[test]
fn llvm_flags() {
    assert_snapshot!(check("add[nsw nuw](%x, 0) => %x"), @r"
    error: expected `]`, found `nuw`
     --> test.pat:1:9
      |
    1 | add[nsw nuw](%x, 0) => %x
      |         ^^^
      |
      = help: put `,` between flags
    ");
}

#[test]
fn llvm_pointer() {
    assert_snapshot!(check("load(%p: i8*) => undef"), @r"
    error: expected an operation, a value or a constant, found `)`
     --> test.pat:1:13
      |
    1 | load(%p: i8*) => undef
      |             ^
      |
      = help: a pointer type is `ptr` or `ptr addrspace(N)`
    ");
}

#[test]
fn branch_to_a_word() {
    assert_snapshot!(check("unreachable => br next"), @r"
    error: expected `;` or the end of the item, found `next`
     --> test.pat:1:19
      |
    1 | unreachable => br next
      |                   ^^^^
      |
      = help: a branch is `br ^next`, `br(%c, ^yes, ^no)` or `br exit`
    ");
}

#[test]
fn phi_alone() {
    assert_snapshot!(check("unreachable => phi undef"), @r"
    error: expected `;` or the end of the item, found `undef`
     --> test.pat:1:20
      |
    1 | unreachable => phi undef
      |                    ^^^^^
      |
      = help: `phi VALUE` follows `br exit;`
    ");
}

#[test]
fn vector_without_lanes() {
    assert_snapshot!(check("freeze(%x: <N>) => %x"), @r"
    error: a vector type is written `<4 x float>`
     --> test.pat:1:12
      |
    1 | freeze(%x: <N>) => %x
      |            ^^^
    ");
}

#[test]
fn list_in_a_name() {
    assert_snapshot!(check("@f.{1, 2}(%x) => %x"), @r"
    error: `{…}` in a name holds one expression
     --> test.pat:1:4
      |
    1 | @f.{1, 2}(%x) => %x
      |    ^^^^^^
    ");
}

#[test]
fn unknown_escape() {
    assert_snapshot!(check("illegal frem \"\\q\""), @r#"
    error: unknown escape `\q`
     --> test.pat:1:14
      |
    1 | illegal frem "\q"
      |              ^^^^
      |
      = help: a string can hold `\n`, `\t`, `\"`, `\\` and `\00` to `\7F`
    "#);
}

#[test]
fn list_among_operands() {
    assert_snapshot!(check("@f(..%r) => fold(or, %a for %a in %r)"), @r"
    error: expected `,` or `)`, found `for`
     --> test.pat:1:25
      |
    1 | @f(..%r) => fold(or, %a for %a in %r)
      |                         ^^^
      |
      = help: a list has one `for`, and beside other operands its own parentheses: `f(%a, (X for k in LIST))`
    ");
}

#[test]
fn sequence_among_operands() {
    assert_snapshot!(check("@f(%x) => freeze(@g(); %x)"), @r"
    error: expected `,` or `)`, found `;`
     --> test.pat:1:22
      |
    1 | @f(%x) => freeze(@g(); %x)
      |                      ^
      |
      = help: close the parenthesis, or give a sequence its own: `f(%a, (A; B))`
    ");
}

#[test]
fn once_after_for() {
    assert_snapshot!(check("rule a for T in (i8, i16) once: freeze(%x: T) => %x"), @r"
    error: expected `,` or `:`, found `once`
     --> test.pat:1:27
      |
    1 | rule a for T in (i8, i16) once: freeze(%x: T) => %x
      |                           ^^^^
      |
      = help: `once` follows the name of a rule: `rule NAME once for …:`
    ");
}

#[test]
fn once_is_an_ordinary_name() {
    let text = "def once(%x) = freeze(%x)\nrule once for T in (i8,): once(%x: T) => %x";
    assert_eq!(crate::compile(text).rules.last().unwrap().name(), "once");
}

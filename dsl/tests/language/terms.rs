//! Messages about the right side of a rule.

use insta::assert_snapshot;

use crate::check;

#[test]
fn unbound_value() {
    assert_snapshot!(check("freeze(%x) => %y"), @r"
    error: `%y` is not bound by the match
     --> test.pat:1:15
      |
    1 | freeze(%x) => %y
      |               ^^
      |
      = help: the match binds `%x`
    ");
}

#[test]
fn unbound_type() {
    assert_snapshot!(check("freeze(%x) => @f.{T}(%x)"), @r"
    error: `T` is not bound by the match
     --> test.pat:1:19
      |
    1 | freeze(%x) => @f.{T}(%x)
      |                   ^
      |
      = help: bind it in the match, as in `%x: T`
    ");
}

#[test]
fn unbound_flags() {
    assert_snapshot!(check("fneg(%x) => fsub[..f](-0.0, %x)"), @r"
    error: `f` is not bound by the match
     --> test.pat:1:20
      |
    1 | fneg(%x) => fsub[..f](-0.0, %x)
      |                    ^
      |
      = help: bind it in the match, as in `fadd[..f](%a, %b)`
    ");
}

#[test]
fn bound_by_one_alternative() {
    assert_snapshot!(check("add(%x, 0) | sub(%y, 0) => %x"), @r"
    error: `%x` is not bound by every alternative of the match
     --> test.pat:1:28
      |
    1 | add(%x, 0) | sub(%y, 0) => %x
      |                            ^^
    ");
}

#[test]
fn bound_twice() {
    assert_snapshot!(check("freeze(%x) => %x = @f(); %x"), @r"
    error: `%x` is already bound
     --> test.pat:1:15
      |
    1 | freeze(%x) => %x = @f(); %x
      |               ^^
      |
      = help: choose another name
    ");
}

#[test]
fn alternatives() {
    assert_snapshot!(check("freeze(%x) => %x | undef"), @r"
    error: alternatives can be matched but not built
     --> test.pat:1:15
      |
    1 | freeze(%x) => %x | undef
      |               ^^^^^^^^^^
    ");
}

#[test]
fn wildcard_alone() {
    assert_snapshot!(check("freeze(%x) => _"), @r"
    error: this stands for operands of the root, and so only among operands
     --> test.pat:1:15
      |
    1 | freeze(%x) => _
      |               ^
      |
      = help: name the value in the match, as in `%x`
    ");
}

#[test]
fn wildcard_without_a_root() {
    assert_snapshot!(check("freeze(%x) => add(%x, _)"), @r"
    error: this takes a part from the root, but the root is no `add`
     --> test.pat:1:15
      |
    1 | freeze(%x) => add(%x, _)
      |               ^^^^^^^^^^
      |
      = help: in a term, `_`, `..`, `*` and whatever is left out stand for the root's own
    ");
}

#[test]
fn name_as_an_operand() {
    assert_snapshot!(check("@f(%x) => @g(%x, @h)"), @r"
    error: a name alone cannot be an operand
     --> test.pat:1:18
      |
    1 | @f(%x) => @g(%x, @h)
      |                  ^^
      |
      = help: a call is `@f(operands)`, and an address `address(@f)`
    ");
}

#[test]
fn missing_predicate() {
    assert_snapshot!(check("@f(%a, %b) => icmp(%a, %b)"), @r"
    error: this `icmp` needs its `predicate`
     --> test.pat:1:15
      |
    1 | @f(%a, %b) => icmp(%a, %b)
      |               ^^^^^^^^^^^^
      |
      = help: write it in brackets, as in `icmp[ugt](…)`
    ");
}

#[test]
fn opaque_operation() {
    assert_snapshot!(check("@f() => landingpad"), @r"
    error: `landingpad` can be matched but not built
     --> test.pat:1:9
      |
    1 | @f() => landingpad
      |         ^^^^^^^^^^
    ");
}

#[test]
fn call_to_fn() {
    assert_snapshot!(check("@f() => call to fn with ret"), @r"
    error: `call to fn with` can be matched but not built
     --> test.pat:1:9
      |
    1 | @f() => call to fn with ret
      |         ^^^^^^^^^^^^^^^^^^^
    ");
}

#[test]
fn edge() {
    assert_snapshot!(check("@f() => edge(_, _)"), @r"
    error: `edge` can be matched but not built
     --> test.pat:1:9
      |
    1 | @f() => edge(_, _)
      |         ^^^^^^^^^^
    ");
}

#[test]
fn fold_without_a_vector() {
    assert_snapshot!(check("@f(%v) => fold(add)"), @r"
    error: `fold` builds a term: `fold(add, %v)` or `fold(fadd, %start, %v)`
     --> test.pat:1:11
      |
    1 | @f(%v) => fold(add)
      |           ^^^^^^^^^
    ");
}

#[test]
fn other_word_for_erase() {
    assert_snapshot!(check("freeze(_) => delete"), @r"
    error: unknown operation `delete`
     --> test.pat:1:14
      |
    1 | freeze(_) => delete
      |              ^^^^^^
      |
      = help: did you mean `erase`?
    ");
}

#[test]
fn action_as_an_operation() {
    assert_snapshot!(check("freeze(_) => erase()"), @r"
    error: `erase` is an action, and stands alone after `=>` or `;`
     --> test.pat:1:14
      |
    1 | freeze(_) => erase()
      |              ^^^^^
    ");
}

#[test]
fn action_after_the_last() {
    assert_snapshot!(check("freeze(%x) => erase; %x"), @r"
    error: nothing can follow this action
     --> test.pat:1:15
      |
    1 | freeze(%x) => erase; %x
      |               ^^^^^  -- but this does
    ");
}

#[test]
fn action_that_stands_alone() {
    assert_snapshot!(check("fneg(_) => @f(); lanewise"), @r"
    error: this action cannot be combined with others
     --> test.pat:1:18
      |
    1 | fneg(_) => @f(); lanewise
      |                  ^^^^^^^^
    ");
}

#[test]
fn action_that_does_nothing() {
    assert_snapshot!(check("freeze(%x) => %x; erase"), @r"
    error: this action does nothing
     --> test.pat:1:15
      |
    1 | freeze(%x) => %x; erase
      |               ^^
      |
      = help: a value replaces the root only if it comes last, or just before a branch
    ");
}

#[test]
fn split_of_an_instruction() {
    assert_snapshot!(check("freeze(_) => split"), @r"
    error: `split` needs an `edge` as the root
     --> test.pat:1:14
      |
    1 | freeze(_) => split
      |              ^^^^^
    ");
}

#[test]
fn inline_of_no_call() {
    assert_snapshot!(check("freeze(_) => inline"), @r"
    error: `inline` needs a call as the root
     --> test.pat:1:14
      |
    1 | freeze(_) => inline
      |              ^^^^^^
    ");
}

#[test]
fn lost_terminator() {
    assert_snapshot!(check("unreachable => erase"), @r"
    error: this leaves the block without a terminator
     --> test.pat:1:16
      |
    1 | unreachable => erase
      | -----------    ^^^^^
      | |
      | the root ends its block
      |
      = help: end the rule with `br ^next`, `br exit`, `ret` or `unreachable`
    ");
}

#[test]
fn erase_of_an_llvm_edge() {
    assert_snapshot!(check("edge(_, _) => erase"), @r"
    error: an edge of LLVM IR can only be given `split`
     --> test.pat:1:15
      |
    1 | edge(_, _) => erase
      |               ^^^^^
    ");
}

#[test]
fn erase_of_an_llvm_block() {
    assert_snapshot!(check("block(_) => erase"), @r"
    error: a block of LLVM IR can be matched by `illegal`, `warn` and guards, but not rewritten
     --> test.pat:1:13
      |
    1 | block(_) => erase
      |             ^^^^^
    ");
}

#[test]
fn llvm_action_in_machine() {
    assert_snapshot!(check("level machine\nCOPY(_) => lanewise"), @r"
    error: this action is for LLVM IR, but the rule is at `level machine`
     --> test.pat:2:12
      |
    2 | COPY(_) => lanewise
      |            ^^^^^^^^
    ");
}

#[test]
fn term_for_a_machine_block() {
    assert_snapshot!(check("level machine\nblock(_) => COPY(0)"), @r"
    error: a block or an edge of Machine IR can be given `erase` or `br ^next`
     --> test.pat:2:13
      |
    2 | block(_) => COPY(0)
      |             ^^^^^^^
    ");
}

#[test]
fn equality_with_a_scope() {
    assert_snapshot!(check("add(%x, 0) in kernel <=> %x"), @r"
    error: an equality holds everywhere, so it has no scope
     --> test.pat:1:12
      |
    1 | add(%x, 0) in kernel <=> %x
      |            ^^^^^^^^^
    ");
}

#[test]
fn equality_in_machine() {
    assert_snapshot!(check("level machine\nCOPY(%x) <=> %x"), @r"
    error: equalities are for LLVM IR
     --> test.pat:2:1
      |
    2 | COPY(%x) <=> %x
      | ^^^^^^^^^^^^^^^
      |
      = help: at `level machine`, write `=>`
    ");
}

#[test]
fn equality_of_values() {
    assert_snapshot!(check("%x <=> %x"), @r"
    error: one side of an equality must be an operation
     --> test.pat:1:1
      |
    1 | %x <=> %x
      | ^^
    ");
}

#[test]
fn equality_of_terminators() {
    assert_snapshot!(check("ret(%x) <=> ret(freeze(%x))"), @r"
    error: an equality cannot change control flow
     --> test.pat:1:1
      |
    1 | ret(%x) <=> ret(freeze(%x))
      | ^^^^^^^
      |
      = help: write a directed rule, with `=>`
    ");
}

#[test]
fn equality_that_counts() {
    assert_snapshot!(check("%s = add(%x, 0) where users(%s) == 1 <=> %x"), @r"
    error: the guard of an equality cannot look at other instructions
      --> prelude.pat:23:25
       |
    23 | def users(%v) = count(_(.., %v, ..))
       |                         ^^
       |
       = help: a value that is needed elsewhere is already counted as free
    ");
}

//! Sequences, branches, loops, `phi(M)`, `once` and `constant_fold`.

use gpufix_dsl::{ActionKind, NodeKind, Rule, RuleSet};
use insta::assert_snapshot;

use crate::{assert_clean, assert_refused, check, compile, headlines};

fn last(set: &RuleSet) -> &Rule {
    set.rules.last().unwrap()
}

/// The text of the steps of the sequence that a rule ends with, if it ends with one.
fn steps(text: &str) -> Option<Vec<String>> {
    let set = compile(text);
    let rule = last(&set);
    let NodeKind::Sequence(steps) = &rule[rule.last_action()?.term()?].kind else { return None };
    Some(steps.iter().map(|&step| set.text(rule[step].span).into()).collect())
}

#[test]
fn control_flow_compiles() {
    assert_clean(
        "@f(%a: i8) => mul((%t = add(%a, 1); xor(%t, %t)), (%t = sub(%a, 1); or(%t, %t)))
         @f(%c): i8 => if(%c, 1, 2)
         @f(%c) => @g(if(%c, 1, 2))
         @f(%c, %a) => if(%c, (@g(); unreachable), if(@h(), ret %a, %a))
         @f(%c, %a) => if(%c, (@g(); br exit; phi 0), %a)
         @f(%c) => if(%c, br exit)
         br(%c, ^a, ^b) => if(@g(%c), br ^a, br ^b)
         @f() => loop(if(@g(), again()))
         @f(%n: i8) => loop(%i = %n, if(@g(%i), again(loop(%j = %i, if(@h(%j), again(add(%j, 1)), %j))), %i))
         @f(%n: T) => loop(%i = %n, if({bits(T) > 8}, if(@g(%i), again(lshr(%i, 8)), %i), %i))
         phi(zext(%v: T)) | phi(sext(%v: T)) where bits(T) == 1 => select(phi(%v), 1, 0)
         rule watch once: %r = phi(%v) => phi(@g(%v)); %r
         illegal add(phi(0), _) \"a start of zero\"
         @f(%a) where is(%a, phi(null)) => erase
         switch | icmp => constant_fold",
    );
}

#[test]
fn the_new_words_can_be_defined() {
    assert_clean(
        "def if(%a) = add(%a, 1) ¶ @f(%a) => if(%a)
         def again = 3 ¶ def assemble(%a) = mul(%a, again) ¶ @f(%a) => assemble(%a)
         op loop(%a) = @spin(%a) ¶ loop(%a) => %a
         fact constant_fold = 1 ¶ @f() => constant_fold
         def constant_fold = 1 ¶ @f() => constant_fold
         def at(X) = X + 1 ¶ fact size = 1 ¶ fact offset = 2 ¶ @f() => {at(size) + offset}
         for word in (frames, size): @f.{word}() where word != \"size\" => erase
         level machine ¶ loop(%a) => COPY(%a)",
    );
    let set = compile("def constant_fold = 1\n@f() => constant_fold");
    assert!(matches!(last(&set).last_action(), Some(ActionKind::Replace(_))));
}

#[test]
fn arguments_come_first_only_where_there_is_control_flow() {
    let defs = "def pick(%c, %a, B) = if(%c, %a, B)\ndef back(%a, %b) = sub(%b, %a)\n";
    let steps_of = |term: &str| steps(&format!("{defs}@f(%c): i8 => {term}"));
    assert_eq!(steps_of("pick(%c, @g(), @h())").unwrap(), ["@g()", "if(%c, %a, B)"]);
    assert_eq!(steps_of("pick(%c, 1, @h())"), None);
    assert_eq!(steps_of("back(@g(), @h())"), None);
    assert_eq!(steps_of("back(%t = @g(), if(%c, %t, 0))").unwrap(), ["@g()", "if(%c, %t, 0)", "sub(%b, %a)"]);
}

#[test]
fn a_term_that_never_comes_back_ends_the_block() {
    let ends = |term: &str| {
        let set = compile(&format!("@f(%c) => {term}"));
        matches!(last(&set).last_action(), Some(ActionKind::Terminate(_)))
    };
    assert!(ends("(@g(); unreachable)") && ends("if(%c, br exit, unreachable)") && ends("loop(again())"));
    assert!(!ends("if(%c, unreachable)") && !ends("loop(if(%c, again()))"));
}

#[test]
fn shared_arms_are_looked_at_once() {
    let term = format!("{}unreachable{}", "both(%c, ".repeat(60), ")".repeat(60));
    let text = format!("def both(%c, %x) = if(%c, %x, %x)\n@f(%c) => {term}");
    assert_eq!(headlines(&text), ["error: nothing can follow this step"]);
}

#[test]
fn entries_own_what_they_name_first() {
    let set = compile("add(%x, phi(mul(%v, %x))) => %x");
    let rule = last(&set);
    let own = rule.nodes.iter().find_map(|node| match &node.kind {
        NodeKind::Entries(entries) => Some(&entries.own),
        _ => None,
    });
    let own: Vec<_> = own.unwrap().iter().map(|&node| set.text(rule[node].span)).collect();
    assert_eq!(own, ["%v", "mul(%v, %x)"]);
    assert!(!last(&compile("phi(..%all) => phi(..%all)")).nodes.iter().any(|node| node.is_compound()));
}

#[test]
fn mistakes_in_control_flow() {
    assert_refused(
        "@f() => «again()»
         -> `again` is outside any loop / it starts the next round
         @f(%c) => loop((if(%c, «again()»); @g()))
         -> `again` must be the last thing that the body of its loop does
         @f(%a) => loop(%i = %a, loop(%j = «again(%i)», %j))
         -> `again` must be the last thing that the body of its loop does
         @f(%a) => loop(%i = %a, «again(%i, %i)»)
         -> this `again` takes 1 value, not 2 / give one for each variable
         @f(%a) => loop(«%a», again(%a))
         -> expected a variable and its start
         @f(%a) => loop(«%a» = %a, again(%a))
         -> `%a` is declared twice / choose another name
         @f() => «loop()»
         -> this `loop` has no body
         @f(%c, %a: i64) => «loop(%i = 0: i8, if(%c, again(%a)))»
         -> mismatched types: a variable of the loop is both `i64` and `i8` / give its start
         @f(%c, %a: i8, %b: half) => «if(%c, %a, %b)»
         -> mismatched types: one arm of the `if` gives `i8` and the other `half` / give both one type
         @f(%c: i8) => «if(%c, @g())»
         -> mismatched types: the condition of an `if` is one `i1`, not `i8` / make one with a comparison
         @f(%c: <2 x i1>) => «if(%c, @g())»
         -> mismatched types: the condition of an `if` is one `i1`, not `<2 x i1>` / `select` chooses
         @f(N) => if(«N > 1», @g())
         -> an operator cannot stand here / a branch tests an `i1`
         @f(%c) => «if(%c, @a(), @b(), @c())»
         -> `if` takes a condition and one or two arms / several steps in one arm are a sequence
         @f(%c) => if(%c, «_», 0)
         -> this stands for operands of the root
         @f(%c) => if(%c, %t = @g(), 0); @h(«%t»)
         -> `%t` is used outside the parentheses that bind it / bind it before them
         def maybe(%c, X) = if(%c, X)
         @f(%c) => maybe(%c, %t = @g()); @h(«%t»)
         -> `%t` is used outside the parentheses that bind it
         @f(%a) => («%a»; @g())
         -> this step does nothing
         @f() => («unreachable»; @g())
         -> nothing can follow this step
         @f() => @g(«(@h(); unreachable)»)
         -> control never comes back from this, so it has no value
         «(@f(); @g())» => erase
         -> a sequence can be built but not matched
         @f(«if(_, _)») => erase
         -> `if` can be built but not matched
         @f() => «lop»(@g())
         -> unknown operation `lop` / did you mean `loop`?
         @f() => @g(«constant_fold»)
         -> `constant_fold` is an action
         add => @g(); «constant_fold»
         -> this action cannot be combined with others",
    );
}

#[test]
fn a_function_cannot_search_what_one_call_passes() {
    assert_refused(
        "param(«%v»): i32 => add(trunc(param(zext(%v): i64)): i32, {if(is(%v, add(_, 1)), 100, 0)})
         -> a term uses this where it is not at hand
         param(«%v»): i32 => add(trunc(param(zext(%v): i64)): i32, {count(add(%v, 1))})
         -> a term uses this where it is not at hand",
    );
}

#[test]
fn mistakes_with_entries() {
    assert_refused(
        "phi(fneg(%v)) => fneg(«%v»)
         -> `%v` has a value of its own for each entry of a phi / use it inside a term's `phi(…)`
         phi(%v) where constant(«%v») => erase
         -> `%v` has a value of its own for each entry of a phi / use it inside
         add(phi(%v), phi(«%v»)) => 0
         -> `%v` has a value of its own for each entry of a phi / only the entries of the root
         phi(add(phi(%v), _)) => phi(«%v»)
         -> `%v` has a value of its own for each entry of a phi / only the entries of the root
         phi(%v) => phi(if(«{constant(%v)}», 0, %v))
         -> this is decided once, so it cannot ask about one entry of a phi
         phi(phi(%v, ^b)) => phi(if(«{starts_with(^b, fence)}», 0, %v))
         -> this is decided once, so it cannot ask about one entry of a phi
         phi(%v) => phi(freeze(phi(«%v»)))
         -> a `phi(…)` cannot be built on an edge of another
         add(%a, _) => «phi(%a)»
         -> this takes a part from the root, but the root is no `phi`",
    );
}

#[test]
fn where_control_flow_has_no_meaning() {
    assert_refused(
        "level machine
         A(%c) => «if(%c, B())»
         -> `if` is for LLVM IR, but the rule is at `level machine` / put `level llvm` above the rule
         level machine
         A() => «loop(again())»
         -> `loop` is for LLVM IR
         level machine
         A() => (B(); «br exit»)
         -> `br exit` is for LLVM IR
         level machine
         A() => «constant_fold»
         -> this action is for LLVM IR
         select(%c, %a, %b) <=> «if(%c, %a, %b)»
         -> an equality cannot have a sequence, a branch, a loop or a list / choose with `select`
         model @f(%a) = «(%t = add(%a, 1); mul(%t, %t))»
         -> a model cannot have a sequence, a branch, a loop or a list
         rule swap «once»: add(%a, %b) <=> add(%b, %a)
         -> an equality does not fire, so it cannot do so `once`",
    );
}

#[test]
fn an_error_shows_where_a_name_ended() {
    assert_snapshot!(check("@f(%a) => (%half = lshr(%a, 1); @g(%half)); %half"), @r"
    error: `%half` is used outside the parentheses that bind it
     --> test.pat:1:45
      |
    1 | @f(%a) => (%half = lshr(%a, 1); @g(%half)); %half
      |            ----- bound here                 ^^^^^
      |
      = help: bind it before them, or make it their value, as in `%half = (…; VALUE)`
    ");
}

#[test]
fn check_follows_branches_and_knows_once() {
    let guarded = "udiv(%a, %b) => if(icmp[eq](%b, 0), 0, udiv(%a, %b))";
    assert_eq!(
        headlines(&format!("rule safe: {guarded}")),
        ["warning: `safe` matches its own result, and never stops"]
    );
    assert_clean(&format!(
        "rule safe once: {guarded}
         rule there once: @a(%x) => @b(%x) ¶ rule back: @b(%x) => @a(%x)
         stage first ¶ rule note once: %r = @a() => @b(); %r ¶ stage second ¶ rule drop: @a() => erase
         stage first ¶ rule known: udiv => constant_fold ¶ stage second ¶ rule other: udiv(%a, _) => %a"
    ));
}

#[test]
fn check_tells_phis_apart_by_their_entries() {
    let zero = "rule zero: phi(zext(%v)) => zext(phi(%v))";
    assert_clean(&format!(
        "{zero} ¶ rule sign: phi(sext(%v)) => sext(phi(%v))
         {zero} ¶ rule rest: phi => poison
         rule a: phi(0) => 0 ¶ rule b: phi(1) => 1"
    ));
    assert_eq!(
        headlines(&format!("{zero}\nrule same: phi(zext(_)) => 0")),
        ["warning: `same` can never fire: it is shadowed by `zero`"]
    );
}

#[test]
fn names_that_end_can_be_unused() {
    assert_eq!(headlines("@f() => (%t = @g(); @h())"), ["warning: `%t` is unused"]);
    assert_eq!(headlines("@f() => ..(@g() for k in (1, 2))"), ["warning: `k` is unused"]);
    assert_clean("for T in (i8,): @f(%a: T, %b) => if({integer(T)}, %a, %b)");
}

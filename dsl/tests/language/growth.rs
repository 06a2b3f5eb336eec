//! `check` finds the few rules that matter among many.

use crate::headlines;

/// Two hundred rules, each with its own number for `#`, and then `last`.
fn among_many(rule: &str, last: &str) -> Vec<String> {
    let rules: String =
        (1..=200).map(|it| format!("rule r{it}: {}\n", rule.replace('#', &it.to_string()))).collect();
    headlines(&format!("{rules}rule last: {last}"))
}

#[test]
fn a_shadow_is_found_whatever_tells_the_rules_apart() {
    for (rule, last) in [
        ("@f#(_)", "@f77(_)"),
        ("@f#_*(_)", "@f77_*(_)"),
        ("@*_#(_)", "@*_77(_)"),
        ("add(_, #)", "add(77, _)"),
        ("fmul(_, #.5)", "fmul(_, 77.5)"),
        ("@f(.., #)", "@f(.., 77)"),
        ("freeze(@f#())", "freeze(@f77())"),
        ("add(@f#(), @g#())", "add(@g77(), @f77())"),
        ("freeze(_: i#)", "freeze(_: i77)"),
        ("load(address(@g#))", "load(address(@g77))"),
        ("extractvalue[indices = #]", "extractvalue[indices = 77]"),
        ("@f(C) where C >= #0 && C <= #9", "@f(C) where 775 == C"),
        ("@f(%s) where string(%s) == \"#\"", "@f(%s) where string(%s) == \"77\""),
    ] {
        let found = among_many(&format!("{rule} => erase"), &format!("{last} => erase"));
        assert_eq!(found, ["warning: `last` can never fire: it is shadowed by `r77`"], "{rule}");
    }
}

#[test]
fn a_tie_is_with_the_first_rule_that_fits() {
    let found = among_many("@f(#, _) => erase", "@f(N, 0) where N > 76 => erase");
    assert_eq!(found, ["warning: `last` ties with `r77`: both can match one instruction"]);
}

#[test]
fn a_cycle_is_found_among_rules_that_stop() {
    let found = among_many("@f#(%x: i32) => @g#(%x)", "@g77(%x) => @f77(%x)");
    assert_eq!(found, ["warning: `r77` and `last` undo each other, and never stop"]);
}

#[test]
fn a_cycle_is_found_through_a_term_that_many_rules_may_match() {
    let found = among_many("add(%x: i32, #) => @f(%x, #)", "@f(%x, N) => add(%x, {N + 0})");
    assert_eq!(found.len(), 200);
}

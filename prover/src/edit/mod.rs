//! The verdict on an edit as the engine made it.

mod walk;

use std::collections::BTreeSet;
use std::io;

use dsl::{Expr, Rule, RuleId, RuleSet, Search};
use engine::fragment::{Destination, Fragment, Fragments, Names, PartKind};

use crate::question::Question;
use crate::refinement::Outcome;
use crate::solver::Solver;
use crate::verdict::{Gap, Proof, Verdict};

/// One pair of fragments to judge.
#[derive(Clone, Copy)]
pub struct Edit<'e> {
    pub set: &'e RuleSet,
    /// Those that made it.
    pub rules: &'e [RuleId],
    pub fragments: &'e Fragments,
    pub names: &'e [Names; 2],
}

pub(crate) fn verdict(edit: Edit<'_>, solver: &mut Solver) -> io::Result<Verdict> {
    let Edit { set, fragments: Fragments { narrow, wide }, names, .. } = edit;
    let mut caveats = BTreeSet::new();
    let mut ask = |fragment: &Fragment, names: &Names, checks_alignment| {
        let question = Question {
            encode: &|terms, rounds| walk::claim(terms, set, (fragment, names), rounds, checks_alignment),
            is_past_proving: false,
        };
        question.ask(solver, &mut caveats)
    };
    let mut outcome = ask(narrow, &names[0], true)?;
    // What makes an address can show that it is aligned, and is of no help with anything else.
    if let Some(wide) = wide.as_ref().filter(|_| matches!(outcome, Outcome::Fails(_) | Outcome::Open(_))) {
        outcome = match ask(narrow, &names[0], false)? {
            Outcome::Holds => ask(wide, &names[1], true)?,
            other => other,
        };
    }
    Ok(match outcome {
        Outcome::Holds => Verdict::Proved(Proof { caveats, ..Proof::default() }),
        Outcome::Fails(_) if edit.rules.iter().any(|&rule| looks_beyond(&set[rule], narrow)) => {
            Verdict::Unknown(Gap("it may rest on the code around it, which its rule looks at".into()))
        }
        Outcome::Fails(example) => Verdict::Refuted(example),
        Outcome::Open(gap) => Verdict::Unknown(gap),
        Outcome::Unfinished => Verdict::Unknown(Gap("z3 could not finish it".into())),
        Outcome::Impossible => {
            Verdict::Unknown(Gap("it has an instruction that is not modelled at its types".into()))
        }
    })
}

/// Whether a rule may know more than a fragment shows. What else a function has bears on memory and control, but
/// not on a value.
fn looks_beyond(rule: &Rule, fragment: &Fragment) -> bool {
    let accesses = |kind: &PartKind| matches!(kind, PartKind::Instruction(it) if !it.op.is(dsl::Traits::PURE) && dsl::Intrinsic::named(&it.name).is_none());
    let is_straight = |side: &Vec<engine::fragment::Block>| matches!(&side[..], [only] if only.jumps.iter().any(|it| it.to == Destination::Next));
    let is_plain =
        !fragment.parts.iter().any(|part| accesses(&part.kind)) && fragment.sides.iter().all(is_straight);
    let mut looks =
        !is_plain && (rule.has_symbols || rule.scope.as_ref().is_some_and(|it| !it.contains.is_empty()));
    let mut look_at = |expr: &Expr| {
        expr.walk(&mut |part| match part {
            Expr::Search(Search::Count { .. }, _) => looks |= !is_plain,
            Expr::Search(..) => looks = true,
            _ => {}
        })
    };
    rule.guard.iter().flat_map(|guard| &guard.clauses).for_each(|(clause, _)| look_at(clause));
    rule.terms().iter().for_each(|term| term.for_each_expression(&mut look_at));
    looks
}

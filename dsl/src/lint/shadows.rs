//! Rules whose every root another rule takes first, in their stage or in an earlier one.

use std::cell::OnceCell;

use super::condition::Condition;
use super::example::Example;
use super::index::{Index, Relation};
use super::rivals::{Groups, Rival, Rivals, stages};
use super::samples::Samples;
use super::sketch::Aspect;
use super::value::{Instruction, Kind, ValueId};
use super::{place, warning, with_instance};
use crate::diagnostic::Diagnostic;
use crate::expr::Expr;
use crate::op::Op;
use crate::property::Property;
use crate::rule::{ActionKind, Level, Node, NodeKind, Rule, RuleSet, StageId};
use crate::source::Span;

pub(super) struct Shadows<'a, 'r> {
    rivals: &'a Rivals<'r>,
    matches: Groups<'a, Level>,
    /// What rules build. It is needed only where a rule of an earlier stage covers a later one.
    built: OnceCell<Index<'a>>,
}

impl<'a, 'r> Shadows<'a, 'r> {
    pub(super) fn new(rivals: &'a Rivals<'r>) -> Self {
        Shadows {
            rivals,
            matches: Groups::new(rivals.directed(), |rule| rule.header.level),
            built: OnceCell::new(),
        }
    }

    /// The warning for a rule that is shadowed.
    pub(super) fn over(&self, rival: &Rival<'r>) -> Option<Diagnostic> {
        let (set, rule, examples) = (self.rivals.set, rival.rule, rival.examples.as_ref()?);
        rule.last_action()?;
        let sketches = examples[0].sketches(set, examples[0].root());
        let mut candidates = self.matches.find(rule, &sketches, Relation::Covers).map(|id| &self.rivals[id]);
        let other = candidates.find(|other| {
            goes_first(other, rival)
                && examples.iter().all(|example| always_fires(set, other.rule, example))
                && (other.rule.header.stage == rule.header.stage || self.leaves_none(other.rule, rival))
        })?;
        report(set, rule, other.rule)
    }

    /// Whether nothing that `earlier` removes in its stage can come back by the stage of `rival`.
    fn leaves_none(&self, earlier: &Rule, rival: &Rival<'r>) -> bool {
        let (Some(first), Some(last)) = (earlier.header.stage, rival.rule.header.stage) else { return false };
        if !depends_on_root_alone(earlier) || may_build(earlier, rival) {
            return false;
        }
        // A later rule can still change the operands, so only the root's own operation counts.
        let mut roots: Vec<_> =
            rival.examples.iter().flatten().map(|example| example.root_sketch()).collect();
        let between = stages(StageId::new(first.index() + 1), last);
        roots.iter_mut().for_each(|root| root.add(Aspect::STAGE, between.clone()));
        let built = self.built.get_or_init(|| {
            let entries =
                self.rivals.all().iter().flat_map(|it| it.built.iter().map(|sketch| (it.id, sketch)));
            Index::new(entries.collect())
        });
        !built.find(&roots, Relation::Meets).any(|id| may_build(&self.rivals.set[id], rival))
    }
}

fn goes_first(other: &Rival<'_>, rival: &Rival<'_>) -> bool {
    let (theirs, own) = (other.rule, rival.rule);
    // These actions pass over some of the roots that they match.
    let may_decline = matches!(
        theirs.last_action(),
        Some(ActionKind::Inline | ActionKind::Lanewise | ActionKind::Fieldwise | ActionKind::ConstantFold)
    );
    // A `once` rule leaves to the others what it has built or kept, and one that changes a symbol may be passed over.
    if theirs.header.once || theirs.changes_symbols() && !may_be_passed_over_alike(theirs, own) {
        return false;
    }
    let wins = theirs.header.stage == own.header.stage
        && (theirs.specificity, rival.id) > (own.specificity, other.id);
    (wins || theirs.header.stage < own.header.stage)
        && (!may_decline || theirs.last_action() == own.last_action())
}

/// Of two rules of a stage that give a parameter or a result another type, neither applies where the other cannot.
fn may_be_passed_over_alike(theirs: &Rule, own: &Rule) -> bool {
    let retypes = |rule: &Rule| {
        let root = rule[rule.root.heads[0]].ascriptions.first().and_then(|(ty, _)| ty.constant());
        let terms = rule.terms().iter().filter(|term| term.symbol() == rule.root.symbol());
        let operands = terms.clone().flat_map(Node::children).map(|operand| &rule[operand]);
        let mut types =
            terms.chain(operands).flat_map(|node| &node.ascriptions).filter_map(|(ty, _)| ty.constant());
        root.is_some_and(|root| types.any(|ty| ty != root))
    };
    let says_more = |switch| own.asks_for(switch, true) && !theirs.asks_for(switch, true);
    matches!(own.root.symbol(), Some(Op::Parameter | Op::Result))
        && retypes(theirs)
        && retypes(own)
        && ![Property::Kernel, Property::Declaration].into_iter().any(says_more)
}

fn report(set: &RuleSet, rule: &Rule, other: &Rule) -> Option<Diagnostic> {
    let stage = &set.stages[other.header.stage?.index()].name;
    let (label, help): (String, String) = match other.header.stage == rule.header.stage {
        true => (
            "this matches all that it does, and wins".into(),
            "make it more specific than the other, or remove one".into(),
        ),
        false => (
            format!("this runs first, in stage `{stage}`"),
            format!(
                "to go before it, put a more specific rule under `stage {stage}`, or load this file first"
            ),
        ),
    };
    let message = format!("`{}` can never fire: it is shadowed by `{}`", rule.name(), other.name());
    Some(warning(rule, message).label(place(other), with_instance(&label, other)).help(help))
}

/// Whether `other` fires on the example whenever the example's own rule would.
fn always_fires<'r>(set: &RuleSet, other: &'r Rule, example: &Example<'r>) -> bool {
    if example.sure_match(other, example.root()).is_none() {
        return false;
    }
    let samples = Samples::new(&[example.matches[0].rule, other]);
    let mut fires = false;
    let covered = samples.apply(example).all(|typed| {
        let own = typed.condition(set, &typed.matches[0]);
        let found = typed.sure_match(other, typed.root());
        let others = found.map_or(Condition::Known(false), |found| typed.condition(set, &found));
        fires |= own.can_hold();
        !Condition::All(vec![own, others.negated()]).can_hold()
    });
    covered && fires
}

fn depends_on_root_alone(rule: &Rule) -> bool {
    let looks_around = |(clause, _): &(Expr, Span)| {
        let mut found = false;
        clause.walk(&mut |part| {
            found |= matches!(
                part,
                Expr::Search(..) | Expr::Number(_) | Expr::Identical(..) | Expr::Query(_, Some(_), _)
            )
        });
        found
    };
    let has_constant =
        rule.nodes.iter().any(|node| matches!(node.kind, NodeKind::Number(_) | NodeKind::Special(_)));
    rule.specificity.operations == 1
        && rule.scope.is_none()
        && !has_constant
        && !rule.guard.iter().flat_map(|guard| &guard.clauses).any(looks_around)
}

/// Whether `builder` can make an instruction with the operation of a root of `rival`.
fn may_build(builder: &Rule, rival: &Rival<'_>) -> bool {
    let is_root = |made: Instruction| {
        let mut roots = rival.examples.iter().flatten().map(|example| &example[example.root()].kind);
        roots.any(|root| !matches!(root, Kind::Instruction(root) if root.meet(&made).is_none()))
    };
    let built = if builder.repeats_root() { &builder.nodes } else { builder.terms() };
    built.iter().filter_map(Node::operation).any(|it| is_root(Instruction::of(it, |_| ValueId::new(0))))
}

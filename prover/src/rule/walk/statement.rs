//! What a case asserts: that its new code refines its old code.

use dsl::{ActionKind, Expr, NodeId, NodeKind, Op, Property, Query, Sides};

use super::Walk;
use crate::claim::Claim;
use crate::rule::case::Case;
use crate::rule::spelling::MAX_OPEN_OPERANDS;
use crate::rule::variant::Replacement;
use crate::semantics::{Machine, Side, Target};
use crate::term::Terms;
use crate::verdict::{Caveat, Gap, Stop};

/// With `converse`, the claim is that the match refines the term.
pub(in crate::rule) fn claim<'t>(
    terms: &'t Terms,
    case: &Case<'_>,
    converse: bool,
    rounds: usize,
) -> Result<Claim<'t>, Stop> {
    let (variant, rule) = (case.variant, case.variant.rule);
    let mut machine = Machine::new(terms, case.known.layout.clone());
    let (old, new) = match variant.replacement {
        Replacement::Term(term) if converse => (term, Some(rule.root.node)),
        Replacement::Term(term) => (rule.root.node, Some(term)),
        _ => (rule.root.node, None),
    };
    let mut walk = Walk::new(case, &mut machine, old);
    walk.flow.rounds = rounds;
    // The match binds the numbers that terms read, so it comes first.
    for node in variant.active() {
        if variant.matched[node.index()] && matches!(variant.kind(node), NodeKind::Number(Expr::Var(_))) {
            walk.value(node)?;
        }
    }
    let uses = if walk.unsteady[new.unwrap_or(old).index()] { 2 } else { 1 };
    walk.machine.start(Side::Before);
    let values = walk.in_order(&vec![old; uses])?;
    walk.machine.leave(Target::Next, values);
    walk.machine.start(Side::After);
    if variant.has_effect(variant.root()) {
        walk.values[variant.root().index()] = None;
    }
    walk.new_code(new, uses)?;

    walk.machine.start(Side::Shared);
    walk.assume_guards()?;
    walk.note_reach();
    let Walk { context, inputs, flags, flag_variables, .. } = walk;
    let mut claim = Claim::new(machine, inputs);
    (claim.given, claim.splits) = (terms.all(context.conditions), context.splits);

    let repeats_root = matches!(variant.replacement, Replacement::Lanewise | Replacement::Fieldwise);
    let mut open: Vec<_> =
        flags.into_iter().filter(|(_, (side, _))| *side == Side::Shared || repeats_root).collect();
    open.sort_by_key(|it| it.0);
    let open =
        open.into_iter().map(|(node, (_, flags))| (format!("the flags of {}", variant.name(node)), flags));
    let bound =
        flag_variables.into_iter().map(|(it, flags)| (rule.variables[it.index()].name.to_string(), flags));
    claim.witness.flags = bound.chain(open).collect();
    let facts = context.facts.into_iter().map(|(fact, value)| (&variant.set.facts[fact.index()], value));
    claim.witness.facts = facts.map(|(fact, value)| (fact.name.to_string(), fact.sort, value)).collect();
    claim.witness.settled = case.settled();
    Ok(claim)
}

impl Walk<'_, '_> {
    /// Runs the actions, and hands on `new` once for each use.
    fn new_code(&mut self, new: Option<NodeId>, uses: usize) -> Result<(), Stop> {
        let variant = self.case.variant;
        if matches!(variant.rule.root.symbol(), Some(Op::Parameter | Op::Result)) {
            self.callers()?;
        }
        for action in variant.rule.actions() {
            match action.kind {
                ActionKind::Exit(value) => self.exit(value)?,
                kind if let Some(term) = kind.term().filter(|term| !self.unsteady[term.index()]) => {
                    _ = self.value(term)?
                }
                ActionKind::Build(term) => _ = self.value(term)?,
                _ => {}
            }
        }
        let values = match (new, variant.replacement) {
            (Some(new), _) => self.in_order(&vec![new; uses])?,
            (_, Replacement::Nothing) => Vec::new(),
            _ => (0..uses).map(|_| self.part_by_part()).collect::<Result<_, _>>()?,
        };
        self.machine.leave(Target::Next, values);
        Ok(())
    }

    /// Builds what a call passes, which comes before all else.
    fn callers(&mut self) -> Result<(), Stop> {
        let variant = self.case.variant;
        let sides = Sides::of(variant.rule).map_err(|error| Gap(error.message))?;
        self.in_order(&sides.before.terms)?;
        self.in_order(&sides.parameters)?;
        self.machine.caveats.insert(Caveat::RoundTrip);
        let is_of_kernel = self.machine.terms.bool(variant.rule.asks_for(Property::Kernel, true));
        self.machine.doubt(is_of_kernel, "it depends on what the host passes to a kernel");
        // The function's frame is gone behind a call, and its body may have written anything.
        let is_risky = |node: NodeId| match variant.op(node) {
            Some(Op::Alloca) => !sides.before.builds(node),
            _ => variant.matched[node.index()] && variant.has_effect(node),
        };
        let has_slot = variant
            .active()
            .into_iter()
            .any(|node| sides.before.builds(node) && variant.op(node) == Some(Op::Alloca));
        let is_blind = |node: NodeId| variant.has_effect(node) && !has_slot;
        if sides.result.is_some() && variant.active().into_iter().any(|node| is_risky(node) || is_blind(node))
        {
            self.machine.reserve(self.machine.reached, "it takes memory across a `ret`");
        }
        Ok(())
    }

    fn assume_guards(&mut self) -> Result<(), Stop> {
        let (case, always) = (self.case, self.machine.terms.bool(true));
        for (clause, span) in case.variant.rule.guard.iter().flat_map(|guard| &guard.clauses) {
            self.assume(clause, *span)?;
        }
        if !self.context.facts.is_empty() || !case.known.facts.is_empty() {
            self.assume_imported()?;
        }
        if let Some(node) = case.unenforced() {
            self.machine
                .doubt(always, format!("it depends on what is written on {}", case.variant.name(node)));
        }
        let has_effects = case.variant.active().into_iter().any(|node| case.variant.has_effect(node));
        if let Some(scope) =
            case.variant.rule.scope.as_ref().filter(|it| has_effects && !it.contains.is_empty())
        {
            self.machine
                .doubt(always, format!("it depends on the scope `{}`", case.variant.quote(scope.span)));
        }
        Ok(())
    }

    fn note_reach(&mut self) {
        let (variant, caveats) = (self.case.variant, &mut self.machine.caveats);
        if variant.is_cut_short {
            caveats.insert(Caveat::Operands(MAX_OPEN_OPERANDS));
        }
        let mut look_at = |expr: &Expr| {
            expr.walk(&mut |part| {
                if matches!(part, Expr::Query(Query::Size | Query::Alignment | Query::Offset, ..)) {
                    caveats.insert(Caveat::NaturalAlignments);
                }
            })
        };
        variant.rule.nodes.iter().for_each(|node| node.for_each_expression(&mut look_at));
        variant.rule.guard.iter().flat_map(|guard| &guard.clauses).for_each(|(clause, _)| look_at(clause));
    }
}

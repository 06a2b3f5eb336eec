//! What a case asserts: that its new code refines its old code.

use dsl::{ActionKind, Expr, NodeId, NodeKind, Op, Property, Query, Sides};

use super::case::Case;
use super::form::Replacement;
use super::spelling::MAX_OPEN_OPERANDS;
use super::walk::Walk;
use crate::claim::Claim;
use crate::semantics::{Machine, Side, Target};
use crate::term::Terms;
use crate::verdict::{Gap, Reach, Stop};

/// With `converse`, the claim is that the match refines the term.
pub(super) fn claim<'t>(
    terms: &'t Terms,
    case: &Case<'_>,
    converse: bool,
    rounds: usize,
) -> Result<Claim<'t>, Stop> {
    let (form, rule) = (case.form, case.form.rule);
    let mut machine = Machine::new(terms, case.known.layout.clone());
    let (old, new) = match form.replacement {
        Replacement::Term(term) if converse => (term, Some(rule.root.node)),
        Replacement::Term(term) => (rule.root.node, Some(term)),
        _ => (rule.root.node, None),
    };
    let mut walk = Walk::new(case, &mut machine, old);
    walk.flow.rounds = rounds;
    // The match binds the numbers that terms read, so it comes first.
    for node in form.active() {
        if form.matched[node.index()] && matches!(form.kind(node), NodeKind::Number(Expr::Var(_))) {
            walk.value(node)?;
        }
    }
    let uses = if walk.unsteady[new.unwrap_or(old).index()] { 2 } else { 1 };
    walk.machine.start(Side::Before);
    let values = walk.in_order(&vec![old; uses])?;
    walk.machine.leave(Target::Next, values);
    walk.machine.start(Side::After);
    if form.has_effect(form.root()) {
        walk.values[form.root().index()] = None;
    }
    walk.new_code(new, uses)?;

    walk.machine.start(Side::Shared);
    walk.assume_guards()?;
    walk.note_reach();
    let Walk { context, inputs, flags, flag_variables, .. } = walk;
    let mut claim = Claim::new(machine, inputs);
    (claim.given, claim.splits) = (terms.all(context.conditions), context.splits);

    let repeats_root = matches!(form.replacement, Replacement::Lanewise | Replacement::Fieldwise);
    let mut open: Vec<_> =
        flags.into_iter().filter(|(_, (side, _))| *side == Side::Shared || repeats_root).collect();
    open.sort_by_key(|it| it.0);
    let open =
        open.into_iter().map(|(node, (_, flags))| (format!("the flags of {}", form.name(node)), flags));
    let bound =
        flag_variables.into_iter().map(|(it, flags)| (rule.variables[it.index()].name.to_string(), flags));
    claim.witness.flags = bound.chain(open).collect();
    let facts = context.facts.into_iter().map(|(fact, value)| (&form.set.facts[fact.index()], value));
    claim.witness.facts = facts.map(|(fact, value)| (fact.name.to_string(), fact.sort, value)).collect();
    claim.witness.settled = case.settled();
    Ok(claim)
}

impl Walk<'_, '_> {
    /// Runs the actions, and hands on `new` once for each use.
    fn new_code(&mut self, new: Option<NodeId>, uses: usize) -> Result<(), Stop> {
        let form = self.case.form;
        if matches!(form.rule.root.symbol(), Some(Op::Parameter | Op::Result)) {
            self.callers()?;
        }
        for action in form.rule.actions() {
            match action.kind {
                ActionKind::Exit(value) => self.exit(value)?,
                kind if let Some(term) = kind.term().filter(|term| !self.unsteady[term.index()]) => {
                    _ = self.value(term)?
                }
                ActionKind::Build(term) => _ = self.value(term)?,
                _ => {}
            }
        }
        let values = match (new, form.replacement) {
            (Some(new), _) => self.in_order(&vec![new; uses])?,
            (_, Replacement::Nothing) => Vec::new(),
            _ => (0..uses).map(|_| self.part_by_part()).collect::<Result<_, _>>()?,
        };
        self.machine.leave(Target::Next, values);
        Ok(())
    }

    /// Builds what a call passes, which comes before all else.
    fn callers(&mut self) -> Result<(), Stop> {
        let form = self.case.form;
        let sides = Sides::of(form.rule).map_err(|error| Gap(error.message))?;
        self.in_order(&sides.before.terms)?;
        self.in_order(&sides.parameters)?;
        self.machine.reach.insert(Reach::RoundTrip);
        let is_of_kernel = self.machine.terms.bool(form.rule.asks_for(Property::Kernel, true));
        self.machine.doubt(is_of_kernel, "it depends on what the host passes to a kernel");
        // The function's frame is gone behind a call, and its body may have written anything.
        let is_risky = |node: NodeId| match form.op(node) {
            Some(Op::Alloca) => !sides.before.builds(node),
            _ => form.matched[node.index()] && form.has_effect(node),
        };
        let has_slot = form
            .active()
            .into_iter()
            .any(|node| sides.before.builds(node) && form.op(node) == Some(Op::Alloca));
        let is_blind = |node: NodeId| form.has_effect(node) && !has_slot;
        if sides.result.is_some() && form.active().into_iter().any(|node| is_risky(node) || is_blind(node)) {
            self.machine.reserve(self.machine.reached, "it takes memory across a `ret`");
        }
        Ok(())
    }

    fn assume_guards(&mut self) -> Result<(), Stop> {
        let (case, always) = (self.case, self.machine.terms.bool(true));
        for (clause, span) in case.form.rule.guard.iter().flat_map(|guard| &guard.clauses) {
            self.assume(clause, *span)?;
        }
        if !self.context.facts.is_empty() || !case.known.facts.is_empty() {
            self.assume_imported()?;
        }
        if let Some(node) = case.unenforced() {
            self.machine.doubt(always, format!("it depends on what is written on {}", case.form.name(node)));
        }
        let has_effects = case.form.active().into_iter().any(|node| case.form.has_effect(node));
        if let Some(scope) = case.form.rule.scope.as_ref().filter(|it| has_effects && !it.contains.is_empty())
        {
            self.machine.doubt(always, format!("it depends on the scope `{}`", case.form.quote(scope.span)));
        }
        Ok(())
    }

    fn note_reach(&mut self) {
        let (form, reach) = (self.case.form, &mut self.machine.reach);
        if form.is_cut_short {
            reach.insert(Reach::Operands(MAX_OPEN_OPERANDS));
        }
        let mut look_at = |expr: &Expr| {
            expr.walk(&mut |part| {
                if matches!(part, Expr::Query(Query::Size | Query::Alignment | Query::Offset, ..)) {
                    reach.insert(Reach::NaturalAlignments);
                }
            })
        };
        form.rule.nodes.iter().for_each(|node| node.for_each_expression(&mut look_at));
        form.rule.guard.iter().flat_map(|guard| &guard.clauses).for_each(|(clause, _)| look_at(clause));
    }
}

//! From a match to a plan: the terms are built, then the root is dealt with.

mod control;
mod cuts;
mod edges;
mod ending;
mod exit;
mod folding;
mod inline;
mod phis;
mod reach;
mod symbols;
mod terms;

use dsl::{Action, ActionKind, NodeId, Rule, RuleId, RuleKind, VarId};
use rustc_hash::FxHashSet;

pub(crate) use self::ending::conclude;
pub(crate) use self::symbols::{Handover, Reshaping, Restructuring, Stop, Task, Terms, is_unused, reshape};
use crate::build::{Builder, By, Ending, Site};
use crate::fault::{Fault, Obstacle, Planned, at};
use crate::ir::Module;
use crate::level::{self, Level};
use crate::matcher::{Bindings, Matcher};
use crate::plan::{Plan, Ref};

struct Planner<'a> {
    site: Site<'a>,
    level: &'static dyn Level,
    actions: &'a [Action],
    /// The nodes that the actions reach, operands first.
    active: Vec<NodeId>,
    /// Those that the entries of phis are made of.
    on_edges: FxHashSet<NodeId>,
    /// The variables that the inference of types has bound.
    inferred: Vec<VarId>,
    /// By node.
    built: Vec<Option<Ref>>,
}

pub(crate) enum Rewrite {
    Plan(Plan),
    Restructuring(Box<Restructuring>),
}

/// What a directed rule does at the root of `builder`.
pub(crate) fn plan(mut builder: Builder<'_>, id: RuleId, bindings: Bindings) -> Planned<Rewrite> {
    let program = builder.unit.program;
    let rule = &program.rules[id];
    builder.edge = bindings.edge;
    if rule.header.once && program.marks.has(builder.module(), rule.item(), builder.root, builder.edge) {
        let why = "it is a `once` rule, and this is what it built or kept, or what replaced that";
        return Err(Fault::new(rule.header.span, Obstacle::Pass(why)));
    }
    if rule.changes_symbols() {
        return symbols::decide(builder, id, bindings);
    }
    plan_in_function(builder, id, bindings).map(Rewrite::Plan)
}

fn plan_in_function(mut builder: Builder<'_>, id: RuleId, mut bindings: Bindings) -> Planned<Plan> {
    let rule = &builder.unit.program.rules[id];
    let last = &rule.actions()[rule.actions().len() - 1];
    let ending = match last.kind {
        ActionKind::Inline => return inline::plan(builder).map_err(at(last.span)),
        ActionKind::Split => return edges::plan_split(builder).map_err(at(last.span)),
        ActionKind::Lanewise => builder.by_parts(By::Lane).map_err(at(last.span))?,
        ActionKind::Fieldwise => builder.by_parts(By::Field).map_err(at(last.span))?,
        ActionKind::ConstantFold => folding::fold(&mut builder).map_err(at(last.span))?,
        _ => {
            let unfolded = unfold(&builder, id, &mut bindings)?;
            let rule = unfolded.as_ref().unwrap_or(rule);
            let actions = level::of(builder.module()).actions(rule, rule.actions());
            let mut planner = Planner::new(Site::new(builder.anew(), id, rule, bindings), &actions);
            let ending = planner.run()?;
            reach::check(&planner.site.builder, &ending).map_err(at(last.span))?;
            return conclude(planner.site.builder, ending).map_err(at(last.span));
        }
    };
    conclude(builder, ending).map_err(at(last.span))
}

/// The steps of one side of an equality, and its value.
pub(crate) fn other_side(
    mut builder: Builder<'_>,
    id: RuleId,
    mut bindings: Bindings,
    side: NodeId,
) -> Planned<(Plan, Option<Ref>)> {
    let unfolded = unfold(&builder, id, &mut bindings)?;
    let rule = unfolded.as_ref().unwrap_or(&builder.unit.program.rules[id]);
    let side = if let RuleKind::Equality { to, .. } = rule.kind { to } else { side };
    let actions = [Action { kind: ActionKind::Replace(side), span: rule[side].span }];
    let mut planner = Planner::new(Site::new(builder.anew(), id, rule, bindings), &actions);
    let ending = planner.run()?;
    let plan = planner.site.builder.plan;
    if plan.steps().any(|(_, step)| !step.written.is_empty()) {
        return Err(Fault::new(rule[side].span, "an equality cannot write attributes or metadata"));
    }
    Ok((plan, ending.result))
}

/// The rule with its lists written out for this match, if it has any.
fn unfold(builder: &Builder<'_>, id: RuleId, bindings: &mut Bindings) -> Planned<Option<Rule>> {
    let rule = &builder.unit.program.rules[id];
    if !rule.needs_unfolding() {
        return Ok(None);
    }
    let world = Matcher::resume(builder.context(), id, builder.function, builder.root, bindings.kept());
    let unfolded = rule.unfold(&mut world.in_view(builder.view, None));
    let unfolded = unfolded.map_err(|error| Fault::new(error.span, error.message))?;
    bindings.grow(&unfolded.rule);
    unfolded.operands.into_iter().for_each(|(operand, index)| bindings.bind_operand(operand, index));
    Ok(Some(unfolded.rule))
}

impl<'a> Planner<'a> {
    fn new(site: Site<'a>, actions: &'a [Action]) -> Self {
        let (level, built) = (level::of(site.builder.module()), vec![None; site.rule.nodes.len()]);
        Planner {
            site,
            level,
            actions,
            active: Vec::new(),
            on_edges: FxHashSet::default(),
            inferred: Vec::new(),
            built,
        }
    }

    fn run(&mut self) -> Planned<Ending> {
        self.prepare()?;
        self.build()
    }

    /// Finds the nodes to build, and their types.
    fn prepare(&mut self) -> Planned<()> {
        let returns_value = self.site.builder.return_type() != Module::VOID;
        let is_built = |action: &&Action| returns_value || !matches!(action.kind, ActionKind::Exit(_));
        let tops: Vec<_> =
            self.actions.iter().filter(is_built).filter_map(|action| action.kind.term()).collect();
        // The terms are typed as they are for the first entry of a phi.
        let entries = &self.site.bindings.entries;
        let first = self.root_entries().next().map(|number| entries[number].block);
        let first: Vec<_> =
            self.root_entries().filter(|&number| Some(entries[number].block) == first).collect();
        first.into_iter().for_each(|number| self.site.bindings.open_entry(number));
        self.active = self.site.term_nodes(&tops)?;
        let mark = self.site.bindings.mark();
        self.level.infer(&mut self.site, self.actions, &self.active)?;
        self.inferred = self.site.bindings.bound_since(mark);
        self.on_edges = self.entry_terms();
        Ok(())
    }

    fn build(&mut self) -> Planned<Ending> {
        let mut ending = Ending::default();
        for action in self.actions {
            match action.kind {
                ActionKind::Build(term) if self.on_edges.contains(&term) => {}
                ActionKind::Build(term) | ActionKind::Replace(term) | ActionKind::Terminate(term) => {
                    self.action(term, &mut ending)?;
                }
                ActionKind::Exit(value) => _ = self.exit(value, action.span)?,
                _ if self.site.builder.keeps_root => {
                    return Err(Fault::new(action.span, "a term uses the root, so it cannot be erased"));
                }
                _ => {}
            }
        }
        ending.terminator = self.site.builder.flow.end;
        Ok(ending)
    }

    fn action(&mut self, term: NodeId, ending: &mut Ending) -> Planned<()> {
        let value = self.term(term)?;
        let builder = &self.site.builder;
        if matches!(value, Ref::Old(it) if it != builder.root) && builder.type_id(value) == Module::VOID {
            return Ok(());
        }
        // A call that ends the block gives the root's value.
        let gives_value = builder.flow.end.is_some()
            && ending.result.is_none()
            && builder.root_type() != Module::VOID
            && builder.type_id(value) == builder.root_type();
        if self.site.replacement == Some(term) {
            ending.result =
                self.level.stand_in(&mut self.site, value).map_err(at(self.site.rule[term].span))?;
        } else if gives_value {
            ending.result = Some(value);
        }
        if ending.result != Some(value) {
            self.site.builder.discard(value);
        }
        Ok(())
    }
}

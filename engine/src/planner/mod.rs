//! From a match to a plan: the terms are built, then the root is dealt with.

mod edges;
mod ending;
mod exit;
mod inline;
mod phis;
mod reach;
mod terms;

use dsl::{Action, ActionKind, NodeId, RuleId};

pub(crate) use self::ending::conclude;
use crate::build::{Builder, Ending, Site};
use crate::fault::{Fault, Planned, at};
use crate::ir::Module;
use crate::level::{self, Level};
use crate::matcher::Bindings;
use crate::plan::{Edit, Plan, Ref};

struct Planner<'a> {
    site: Site<'a>,
    level: &'static dyn Level,
    /// By node.
    built: Vec<Option<Ref>>,
}

/// What a directed rule does at the root of `builder`.
pub(crate) fn plan(
    mut builder: Builder<'_>,
    rule: RuleId,
    bindings: Bindings,
    actions: &[Action],
) -> Planned<Plan> {
    let last = &actions[actions.len() - 1];
    builder.edge = bindings.edge;
    let ending = match last.kind {
        ActionKind::Inline => return inline::plan(builder).map_err(at(last.span)),
        ActionKind::Split => return edges::plan_split(builder).map_err(at(last.span)),
        ActionKind::Lanewise => builder.by_parts(true).map_err(at(last.span))?,
        ActionKind::Fieldwise => builder.by_parts(false).map_err(at(last.span))?,
        _ => {
            let mut planner = Planner::new(builder, rule, bindings);
            let ending = planner.actions(actions)?;
            builder = planner.site.builder;
            reach::check(&builder, &ending).map_err(at(last.span))?;
            ending
        }
    };
    conclude(builder, ending).map_err(at(last.span))
}

/// The steps of one side of an equality, and its value.
pub(crate) fn other_side(
    builder: Builder<'_>,
    rule: RuleId,
    bindings: Bindings,
    side: NodeId,
) -> Planned<(Plan, Option<Ref>)> {
    let mut planner = Planner::new(builder, rule, bindings);
    let span = planner.site.rule[side].span;
    let ending = planner.actions(&[Action { kind: ActionKind::Replace(side), span }])?;
    Ok((planner.site.builder.plan, ending.result))
}

impl<'a> Planner<'a> {
    fn new(builder: Builder<'a>, rule: RuleId, bindings: Bindings) -> Self {
        let (level, site) = (level::of(builder.module()), Site::new(builder, rule, bindings));
        Planner { built: vec![None; site.rule.nodes.len()], level, site }
    }

    fn actions(&mut self, actions: &[Action]) -> Planned<Ending> {
        let returns_value = self.site.builder.return_type() != Module::VOID;
        let is_built = |action: &&Action| returns_value || !matches!(action.kind, ActionKind::Exit(_));
        let tops: Vec<_> = actions.iter().filter(is_built).filter_map(|action| action.kind.term()).collect();
        let active = self.site.term_nodes(&tops)?;
        self.level.infer(&mut self.site, actions, &active)?;

        let (on_edges, mut ending) = (self.entry_terms(&active), Ending::default());
        for action in actions {
            match action.kind {
                ActionKind::Build(term) if on_edges.contains(&term) => {}
                ActionKind::Build(term) | ActionKind::Replace(term) | ActionKind::Terminate(term) => {
                    self.action(term, &mut ending)?;
                }
                ActionKind::Exit(value) => {
                    let value = value.filter(|_| returns_value).map(|value| self.term(value)).transpose()?;
                    exit::branch(&mut self.site.builder, &mut ending, value).map_err(at(action.span))?;
                }
                _ if self.site.builder.keeps_root => {
                    return Err(Fault::new(action.span, "a term uses the root, so it cannot be erased"));
                }
                _ => {}
            }
        }
        Ok(ending)
    }

    fn action(&mut self, term: NodeId, ending: &mut Ending) -> Planned<()> {
        let fail = at(self.site.rule[term].span);
        if ending.terminator.is_some() {
            return Err(fail("the block has ended before this".into()));
        }
        let value = self.term(term)?;
        let builder = &self.site.builder;
        if builder
            .plan
            .step(value)
            .is_some_and(|step| self.level.ends_block(&builder.module()[step.operation]))
        {
            ending.terminator = Some(value);
        }
        // A call that ends the block gives the root's value.
        let gives_value = ending.terminator.is_some()
            && ending.result.is_none()
            && builder.root_type() != Module::VOID
            && builder.type_id(value) == builder.root_type();
        if self.site.replacement == Some(term) {
            ending.result = self.level.stand_in(&mut self.site, value).map_err(fail)?;
        } else if gives_value {
            ending.result = Some(value);
        }
        if ending.result != Some(value) && matches!(value, Ref::New(_)) {
            self.site.builder.plan.push(Edit::Discard(value));
        }
        Ok(())
    }
}

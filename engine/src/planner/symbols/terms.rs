//! The typed terms of a restructuring, and the plan for those that are built at one placeholder.

use dsl::{Action, ActionKind, NodeId, Rule, RuleId, Side, Sides};
use rustc_hash::FxHashMap;

use super::Planner;
use crate::build::{Builder, Site};
use crate::fault::{Fault, Planned, at};
use crate::ir::{Module, TypeId, Value};
use crate::matcher::{Bindings, Bound};
use crate::plan::{Edit, Plan, Ref};
use crate::planner::{conclude, reach};
use crate::program::{Context, Program, Unit};
use crate::shape::Shape;
use crate::symbols;

pub(crate) struct Terms {
    id: RuleId,
    /// The rule with its lists written out, if it has any.
    pub(super) unfolded: Option<Rule>,
    pub(crate) sides: Sides,
    pub(crate) root: Value,
    /// With the terms for symbols, and with the names of `param(M)` or `result(M)` as they are at one call or `ret`.
    bindings: Bindings,
    /// Those names at each call or `ret`.
    entries: FxHashMap<Value, Vec<(NodeId, Bound)>>,
    types: Vec<Option<TypeId>>,
    spellings: Vec<(NodeId, NodeId)>,
    /// What the root says of its alignment.
    alignment: Option<u64>,
    /// What the accesses in `param(M)` or `result(M)` say of theirs. The other side cannot see them.
    handed_alignment: Option<u64>,
}

/// A placeholder, and what is to be built there.
pub(crate) struct Stop<'a> {
    pub(crate) placeholder: Value,
    pub(crate) side: &'a Side,
    /// The old call or `ret` that it stands at.
    pub(crate) beside: Option<Value>,
    /// The values of the terms that were built elsewhere.
    pub(crate) given: &'a [(NodeId, Value)],
    pub(crate) handovers: &'a [Handover],
}

/// A term whose value becomes an operand of a call or a `ret`, unless it has none.
pub(crate) struct Handover {
    pub(crate) term: NodeId,
    pub(crate) user: Value,
    pub(crate) index: usize,
}

impl Handover {
    fn claimed_alignment(&self, context: Context<'_>) -> Option<u64> {
        let claim = |it| context.annotations(it).operand(self.index).number("align");
        claim(self.user).max(context.module.callee(self.user).and_then(claim))
    }
}

/// What stands for a value now, after the earlier plans of a restructuring.
fn current(module: &mut Module, value: Value) -> Value {
    if module.is_removed(value) { module.replacement(value).unwrap_or(value) } else { value }
}

impl Terms {
    pub(super) fn new(site: Site<'_>, sides: Sides, handed_alignment: Option<u64>) -> Self {
        let (id, root) = (site.id, site.builder.root);
        let (mut bindings, mut entries) = (site.bindings.kept(), FxHashMap::default());
        if site.builder.module().symbol_kind(root).is_some() {
            let all = std::mem::take(&mut bindings.entries).into_iter();
            entries.extend(all.filter(|entry| entry.phi == root).map(|entry| (entry.block, entry.nodes)));
        }
        let alignment = symbols::alignment(site.builder.context(), root);
        let (types, spellings) = (site.types, site.spellings);
        Terms {
            id,
            unfolded: None,
            sides,
            root,
            bindings,
            entries,
            types,
            spellings,
            alignment,
            handed_alignment,
        }
    }

    fn rule<'r>(&'r self, program: &Program<'r>) -> &'r Rule {
        self.unfolded.as_ref().unwrap_or(&program.rules[self.id])
    }

    /// The plan for a root that is an instruction.
    pub(crate) fn at_root(&self, unit: &mut Unit<'_>, shape: &Shape) -> Planned<Plan> {
        let (rule, mut bindings) = (self.rule(unit.program), self.bindings.kept());
        bindings.map_values(|value| current(unit.module, value));
        shape.terms.iter().for_each(|&(term, argument)| bindings.bind(term, Bound::One(argument)));
        let actions = rule.actions();
        let mut planner = Planner::new(
            Site::new(Builder::new(unit.reborrow(), self.root), self.id, rule, bindings),
            actions,
        );
        let (ending, span) = (planner.run()?, planner.span());
        reach::check(&planner.site.builder, &ending).map_err(at(span))?;
        conclude(planner.site.builder, ending).map_err(at(span))
    }

    /// Also returns what the plan makes of each node.
    pub(crate) fn at_placeholder(
        &self,
        unit: &mut Unit<'_>,
        stop: &Stop<'_>,
    ) -> Planned<(Plan, Vec<Option<Ref>>)> {
        let rule = self.rule(unit.program);
        let replacement = stop.side.value.filter(|_| unit.module.type_id(stop.placeholder) != Module::VOID);
        let action = |&term: &NodeId| {
            let is_value = replacement == Some(term);
            let kind = if is_value { ActionKind::Replace(term) } else { ActionKind::Build(term) };
            Action { kind, span: rule[term].span }
        };
        let actions: Vec<_> = stop.side.terms.iter().map(action).collect();
        let mut planner = Planner::new(self.site(unit.reborrow(), stop), &actions);
        planner.site.replacement = replacement;
        let mut ending = planner.build()?;
        for &Handover { term, user, index } in stop.handovers {
            let value = planner.term(term)?;
            let builder = &mut planner.site.builder;
            if builder.type_id(value) != Module::VOID {
                ending.handed_on.push(value);
                ending.later.push(Edit::SetOperand { user, index, value });
            }
            builder.discard(value);
        }
        let (span, mut builder) = (rule.actions()[rule.actions().len() - 1].span, planner.site.builder);
        if builder.flow.end.is_some() {
            return Err(Fault::new(span, "a term cannot end its block while a symbol changes"));
        }
        ending.result.into_iter().for_each(|result| builder.discard(result));
        Ok((conclude(builder, ending).map_err(at(span))?, planner.built))
    }

    fn site<'r>(&'r self, unit: Unit<'r>, stop: &Stop<'_>) -> Site<'r> {
        let (rule, mut bindings) = (self.rule(unit.program), self.bindings.kept());
        let entry = stop.beside.and_then(|beside| self.entries.get(&beside));
        if let Some(entry) = entry {
            rule.own_nodes().into_iter().for_each(|node| bindings.unbind(node));
            entry.iter().for_each(|(node, bound)| bindings.bind(*node, bound.clone()));
        }
        bindings.map_values(|value| current(unit.module, value));
        let mut builder = Builder::new(unit, stop.placeholder);
        builder.is_placeholder = true;
        let own_alignment = self.alignment.filter(|_| stop.beside.is_some());
        builder.least_alignment = own_alignment.into_iter().chain(self.handed_alignment).min();
        let claims = stop.handovers.iter().filter_map(|it| it.claimed_alignment(builder.context()));
        builder.claimed_alignment = claims.max().unwrap_or(1);

        let mut site = Site::new(builder, self.id, rule, bindings);
        if entry.is_none() {
            site.builder.matched.clear();
        }
        for &(term, value) in stop.given {
            site.bindings.bind(term, Bound::One(current(site.builder.unit.module, value)));
        }
        (site.types, site.spellings) = (self.types.clone(), self.spellings.clone());
        site
    }
}

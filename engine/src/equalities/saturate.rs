//! Applies equalities to the e-graph of a region until it is saturated or its budget is spent.

use std::collections::hash_map;

use dsl::{Op, RuleId, RuleKind};
use egg::Id;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Equalities;
use super::graph::{Ancestry, Graph, Head, Node, as_class, as_value};
use super::region::{Entry, is_movable};
use super::search::{Match, Search, anchors, growth};
use super::sides::{self, OtherSide, OtherSides, Situation};
use crate::build::Builder;
use crate::ir::{Module, Value};
use crate::ledger::Failure;
use crate::matcher::{Bindings, Form};
use crate::outcome::Budget;
use crate::plan::{Plan, Ref};
use crate::planner;
use crate::program::Context;
use crate::rewriter::Rewriter;

/// Saturation is exponential under associativity, so a region gets so many nodes for each instruction
/// that it could replace, up to a limit. Past that, the directions that add no operation get one more
/// turn, and as many nodes again.
const NODES_EACH: usize = 50;
const MAX_NODES: usize = 250;
const MAX_ITERATIONS: usize = 16;

pub(super) fn saturate(
    Equalities { index, prices, only_rearranges, .. }: &mut Equalities,
    rewriter: &mut Rewriter<'_>,
    entries: &[Entry],
    root: Value,
) -> Graph {
    let (rules, function) = (rewriter.editor.unit.program.rules, rewriter.module().function_of(root));
    let owned = entries.iter().filter(|entry| matches!(entry, Entry::Instruction { owned: true, .. }));
    let owned = owned.count();
    let budget = MAX_NODES.min(entries.len() + NODES_EACH * owned);
    let Some(&Entry::Instruction { original, .. }) = entries.last() else {
        return Graph::new(rewriter.module(), entries);
    };
    let is_sparing = *only_rearranges && !prices.may_be_illegal(rewriter.context(), original);
    let mut graph = Graph::new(rewriter.module(), entries);
    // One legal instruction can then only give way to a value that is there already, which no other form of what it
    // is made of can show.
    let (iterations, idle) = match is_sparing && owned == 1 {
        true => (1, below_root(&graph, entries)),
        false => (MAX_ITERATIONS, Vec::new()),
    };
    let (mut applied, mut sides) = (FxHashSet::default(), OtherSides::default());
    for iteration in 1..=iterations {
        let is_full = graph.classes.total_size() >= budget;
        let most_nodes = if is_full { 2 * budget } else { budget };
        let (search, mut changed) = (Search::new(&graph, function), false);
        // How many more matches each direction may have in this iteration.
        let mut rooms = FxHashMap::<RuleId, usize>::default();
        for anchor in anchors(index, rewriter.context(), &graph, is_sparing) {
            if graph.classes.total_size() >= most_nodes || is_full && growth(&rules[anchor.rule]) > 0 {
                break;
            }
            let room = rooms.entry(anchor.rule).or_insert(budget);
            if *room == 0 || idle.contains(&anchor.class) {
                continue;
            }
            for found in search.matches(rewriter.context(), &anchor, &applied, room) {
                if graph.classes.total_size() < most_nodes && applied.insert(found.key) {
                    changed |= apply(&mut graph, &mut sides, rewriter, found, root);
                }
            }
        }
        graph.rebuild();
        if is_full {
            graph.exhausted = Some(Budget::Nodes);
        } else if changed && iteration == MAX_ITERATIONS {
            graph.exhausted = Some(Budget::Iterations);
        }
        if is_full || !changed && graph.classes.total_size() < budget {
            break;
        }
    }
    graph
}

/// The classes of the entries that the root is made of.
fn below_root(graph: &Graph, entries: &[Entry]) -> Vec<Id> {
    let mut below = Vec::new();
    for (index, entry) in entries.iter().enumerate().rev() {
        if let Entry::Instruction { operands, .. } = entry
            && (index == entries.len() - 1 || below.contains(&index))
        {
            below.extend_from_slice(operands);
        }
    }
    below.into_iter().map(|index| graph.entry(index).0).collect()
}

/// Returns whether the e-graph changed. A direction that cannot be built here is left out.
fn apply(
    graph: &mut Graph,
    sides: &mut OtherSides,
    rewriter: &mut Rewriter<'_>,
    found: Match,
    root: Value,
) -> bool {
    let Match { rule, class, form, bindings, ancestry, .. } = found;
    let (situation, classes) = Situation::new(graph, rule, as_value(class), &form, &bindings);
    let unshared;
    let side = match sides.entry(situation) {
        hash_map::Entry::Occupied(known) => known.into_mut(),
        hash_map::Entry::Vacant(place) => {
            let Some((plan, result)) = plan(graph, rewriter, rule, class, form, bindings, root) else {
                return false;
            };
            let side = OtherSide { plan, result, classes: classes.clone() };
            if sides::searches(&rewriter.editor.unit.program.rules[rule]) {
                unshared = side;
                &unshared
            } else {
                place.insert(side)
            }
        }
    };
    can_build(graph, rewriter.context(), &side.plan, class, root)
        && add(graph, rewriter.module(), side, &classes, class, ancestry)
}

fn plan(
    graph: &Graph,
    rewriter: &mut Rewriter<'_>,
    rule: RuleId,
    class: Id,
    form: Form,
    bindings: Bindings,
    root: Value,
) -> Option<(Plan, Ref)> {
    let RuleKind::Equality { to, .. } = rewriter.editor.unit.program.rules[rule].kind else { return None };
    let function = rewriter.module().function_of(root);
    let builder = Builder::in_view(rewriter.unit(), graph, function, as_value(class), form);
    match planner::other_side(builder, rule, bindings, to) {
        Ok((plan, result)) => Some((plan, result?)),
        Err(fault) => {
            let Rewriter { editor, ledger, .. } = rewriter;
            if ledger.options.explain.contains(&rule)
                && ledger.outcome.misses.iter().all(|it| it.span != fault.span)
            {
                let why = format!("it matches, but the other side cannot be built: {}", fault.obstacle);
                let failure = Failure { rule, progress: Failure::MATCHED, span: fault.span, why, part: None };
                ledger.record_miss(editor.context(), root, failure);
            }
            None
        }
    }
}

/// What has an effect is built only in the root's own place: a call, or an operation of the root's kind.
fn can_build(graph: &mut Graph, context: Context<'_>, plan: &Plan, class: Id, root: Value) -> bool {
    let (module, top) = (context.module, plan.steps().next_back().map(|(top, _)| top));
    plan.steps().all(|(value, step)| {
        let op = module[step.operation].op;
        if is_movable(context, step.operation) {
            return true;
        }
        let (is_top, is_root) = (Some(value) == top, graph.classes.find(class) == graph.root());
        graph.wants_root |= is_top && !is_root;
        is_top && is_root && (matches!(op, Op::Call | Op::Freeze) || module.op(root) == Some(op))
    })
}

/// `classes` take the places of the side's own.
fn add(
    graph: &mut Graph,
    module: &Module,
    side: &OtherSide,
    classes: &[Value],
    class: Id,
    ancestry: Ancestry,
) -> bool {
    let OtherSide { plan, result, .. } = side;
    let mut built = FxHashMap::default();
    let class_of = |graph: &mut Graph, built: &FxHashMap<Ref, Id>, value| match value {
        Ref::Class(planned, _) => {
            let place = side.classes.iter().position(|&it| it == planned);
            as_class(classes[place.expect("a plan has only the classes of its match")])
        }
        Ref::Old(value) => graph.add(Node::leaf(Head::Known(value), module.type_id(value)), &Ancestry::new()),
        Ref::New(_) => built[&value],
    };
    for (value, step) in plan.steps() {
        let children = step.operands.iter().map(|&operand| class_of(graph, &built, operand)).collect();
        built.insert(value, graph.add(Node::apply(module, step.operation, children), &ancestry));
    }
    let result = class_of(graph, &built, *result);
    let joined = graph.classes.union(class, result);
    if joined {
        graph.unions.push((class, ancestry));
    }
    joined
}

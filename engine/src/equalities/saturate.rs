//! Applies equalities to the e-graph of a region until it is saturated or its budget is spent.

use std::collections::hash_map;
use std::hash::{Hash, Hasher};

use dsl::{Op, Rule, RuleId, RuleKind};
use egg::Id;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};

use super::Equalities;
use super::graph::{Ancestry, Graph, Head, Node, Snapshot, as_class, as_value};
use super::region::{Entry, is_movable};
use super::sides::{self, Side, Sides, Situation};
use crate::build::Builder;
use crate::index::Index;
use crate::ir::{Module, Value};
use crate::ledger::Failure;
use crate::matcher::{Bindings, Bound, Form, Matcher};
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

struct Match {
    rule: RuleId,
    class: Id,
    form: Form,
    bindings: Bindings,
    ancestry: Ancestry,
    /// A hash of the rule and of what it bound.
    key: u64,
}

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
    // One legal instruction can then only give way to a value that is there already.
    let iterations = if is_sparing && owned == 1 { 1 } else { MAX_ITERATIONS };
    let mut graph = Graph::new(rewriter.module(), entries);
    let (mut applied, mut sides) = (FxHashSet::default(), Sides::default());
    for iteration in 1..=iterations {
        let is_full = graph.classes.total_size() >= budget;
        let room = |rule: &Rule| if is_full && growth(rule) > 0 { 0 } else { budget };
        let mut matches = search(index, rewriter.context(), function, &graph, &applied, is_sparing, room);
        matches.sort_by_cached_key(|found| growth(&rules[found.rule]));
        let most_nodes = if is_full { 2 * budget } else { budget };
        let mut changed = false;
        for found in matches {
            if graph.classes.total_size() < most_nodes && applied.insert(found.key) {
                changed |= apply(&mut graph, &mut sides, rewriter, found, root);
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

/// How many operations the new side has.
pub(super) fn size(rule: &Rule) -> usize {
    rule.terms().iter().filter(|node| node.operation().is_some()).count()
}

/// How many more operations the new side has than the matched one.
fn growth(rule: &Rule) -> i64 {
    size(rule) as i64 - i64::from(rule.specificity.operations)
}

/// The matches that have not been applied yet, at most `room` of each direction. A sparing search
/// seeks no other form of a value that is free anyway.
fn search(
    index: &mut Index,
    context: Context<'_>,
    function: Value,
    graph: &Graph,
    applied: &FxHashSet<u64>,
    is_sparing: bool,
    room: impl Fn(&Rule) -> usize,
) -> Vec<Match> {
    let (mut matches, view) = (Vec::new(), Snapshot::new(graph));
    let mut rooms = FxHashMap::<RuleId, usize>::default();
    let ancestries: FxHashMap<_, _> =
        graph.classes.classes().map(|class| (as_value(class.id), graph.class_ancestry(class.id))).collect();
    let classes = graph
        .classes
        .classes()
        .filter(|class| !is_sparing || class.iter().all(|it| matches!(it.head, Head::Apply(_))));
    for (class, node) in classes.flat_map(|class| class.iter().map(|node| (class.id, node))) {
        let Some(form) = node.form() else { continue };
        let own_ancestry = graph.ancestry(node);
        for rule in index.for_operation(context, form.operation) {
            let room = rooms.entry(rule).or_insert_with(|| room(&context.program.rules[rule]));
            if *room == 0 {
                continue;
            }
            let matcher = Matcher::new(context, rule, function, as_value(class));
            matcher.in_view(Some(&view), Some(form.clone())).each(&mut |matcher| {
                let bindings = &matcher.bindings;
                let key = key(rule, &form, bindings);
                if !applied.contains(&key) {
                    let bound = bindings.nodes().iter().filter_map(|bound| match bound {
                        Some(Bound::One(value)) => ancestries.get(value).copied(),
                        _ => None,
                    });
                    let mut ancestry = Ancestry::from_slice(own_ancestry);
                    for &earlier in bound.flatten().chain([&rule]) {
                        if !ancestry.contains(&earlier) {
                            ancestry.push(earlier);
                        }
                    }
                    matches.push(Match {
                        rule,
                        class,
                        form: form.clone(),
                        bindings: bindings.kept(),
                        ancestry,
                        key,
                    });
                    *room -= 1;
                }
                *room == 0
            });
        }
    }
    matches
}

fn key(rule: RuleId, form: &Form, bindings: &Bindings) -> u64 {
    let mut hasher = FxHasher::default();
    (rule, form.operation, bindings.variables()).hash(&mut hasher);
    for (node, bound) in bindings.nodes().iter().enumerate() {
        if let Some(bound) = bound {
            (node, bound).hash(&mut hasher);
        }
    }
    hasher.finish()
}

/// Returns whether the e-graph changed. A direction that cannot be built here is left out.
fn apply(
    graph: &mut Graph,
    sides: &mut Sides,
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
            let side = Side { plan, result, classes: classes.clone() };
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
    side: &Side,
    classes: &[Value],
    class: Id,
    ancestry: Ancestry,
) -> bool {
    let Side { plan, result, .. } = side;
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

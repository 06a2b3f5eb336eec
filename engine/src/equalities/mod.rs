//! Equalities: each root is replaced by the cheapest legal form of a small region above it.
//!
//! An equality holds both ways only between forms with exactly its flags. So a region is first
//! stripped to the flags that some equality states, which refines it, and an instruction that lost a
//! flag on the way never stands in for a class.

mod appraisal;
mod extract;
mod graph;
mod price;
mod region;
mod saturate;
mod search;
mod sides;

use std::rc::Rc;

use dsl::{Expr, Flags, NodeKind, Op, Query, Rule, RuleId, RuleKind, StageId};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::appraisal::Appraiser;
use self::extract::{Ingredient, Recipe};
use self::price::Prices;
use self::region::{Entry, Order, Region, Variant};
use crate::build::{Builder, Ending};
use crate::fault::Decided;
use crate::index::{Index, same_head};
use crate::ir::{OperationId, Value};
use crate::outcome::{Budget, Error};
use crate::plan::{Kinship, Plan, Ref};
use crate::planner;
use crate::planner::Rewrite;
use crate::program::{Context, Program};
use crate::rewriter::Rewriter;

/// How many sets of flags a region is tried with.
const MAX_FLAG_SETS: usize = 6;

/// What exploring a region found, and the budget that ended the search, if one did.
#[derive(Clone)]
struct Finding {
    advice: Advice,
    exhausted: Option<Budget>,
}

#[derive(Clone)]
enum Advice {
    Best,
    /// Something below the root can improve, and will when it is a root itself.
    Deeper,
    Replace(Rc<Recipe>),
}

#[derive(Default)]
pub(crate) struct Equalities {
    index: Index,
    prices: Prices,
    /// Those that equalities state, the empty set first.
    flag_sets: Vec<Flags>,
    has_more_flag_sets: bool,
    /// Whether any rule tells one number from another. If not, regions that differ only there are one.
    sees_numbers: bool,
    /// Whether the equalities only rearrange operations of one price: no side is a bare value, and no
    /// number can fold. Then there is less to gain, and less is explored.
    only_rearranges: bool,
    mentioned: FxHashMap<OperationId, bool>,
    /// Generated code repeats a few shapes many times.
    findings: FxHashMap<Vec<Entry>, Finding>,
}

impl Equalities {
    pub(crate) fn new(program: &Program<'_>, stage: StageId) -> Self {
        let rules = program.equalities(stage).iter().copied();
        Equalities { index: Index::new(program, rules), ..Equalities::default() }
    }

    /// Most modules have nothing that an equality concerns, so this waits for the first root.
    fn prepare(&mut self, program: &Program<'_>) {
        let (index, prices) = (std::mem::take(&mut self.index), Prices::new(program));
        let patterns =
            index.rules().iter().flat_map(|&id| &program.rules[id].nodes).filter_map(|it| it.operation());
        let stated = patterns.map(|it| if it.more_flags.is_empty() { it.flags } else { Flags::all() });
        let mut flag_sets: Vec<_> = stated.chain([Flags::empty()]).collect();
        flag_sets.sort_unstable();
        flag_sets.dedup();
        let has_more_flag_sets = flag_sets.len() > MAX_FLAG_SETS;
        flag_sets.truncate(MAX_FLAG_SETS);
        let sees_numbers =
            index.rules().iter().chain(prices.rules()).any(|&id| sees_numbers(&program.rules[id]));
        let collapses = index.rules().iter().any(|&id| search::size(&program.rules[id]) == 0);
        let only_rearranges = !collapses && !sees_numbers && prices.is_flat();
        let (mentioned, findings) = Default::default();
        *self = Equalities {
            index,
            prices,
            flag_sets,
            has_more_flag_sets,
            sees_numbers,
            only_rearranges,
            mentioned,
            findings,
        };
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.index.is_empty()
    }

    /// Tries each instruction of a function as a root, users first.
    pub(crate) fn improve(&mut self, rewriter: &mut Rewriter<'_>, function: Value) -> Result<(), Error> {
        let (context, module, is_empty) = (rewriter.context(), rewriter.module(), self.is_empty());
        let mut is_root = |value| {
            module.operation_id(value).is_some_and(|id| {
                self.index.concerns(context, id) && !module[id].is_terminator() && module[id].op != Op::Phi
            })
        };
        if is_empty || !module.instructions(function).any(&mut is_root) {
            return Ok(());
        }
        let order = Order::new(module, function);
        let roots: Vec<_> = order.instructions.iter().rev().copied().filter(|&it| is_root(it)).collect();
        if self.prices.has_scopes(context.program) {
            self.findings.clear();
        }
        let mut settled = FxHashSet::default();
        for root in roots {
            if rewriter.ledger.is_stopped() || rewriter.module().is_removed(root) || settled.contains(&root) {
                continue;
            }
            let found = self.explore(rewriter, &order, root);
            if let Some(budget) = self.exhausted(&found) {
                *rewriter.ledger.outcome.exhausted.entry(budget).or_default() += 1;
            }
            let recipes = found.iter().filter_map(|(region, finding)| match &finding.advice {
                Advice::Replace(recipe) => Some((region, recipe)),
                _ => None,
            });
            if let Some((region, recipe)) = recipes.rev().max_by_key(|(_, recipe)| recipe.gain) {
                // A form that cannot stand here is left out, like one that cannot be built.
                if let Ok(plan) = plan(Builder::new(rewriter.unit(), root), region, recipe) {
                    rewriter.commit(&recipe.rules, root, Rewrite::Plan(plan))?;
                }
            } else if found.iter().all(|(_, finding)| matches!(finding.advice, Advice::Best)) {
                settled.extend(found[0].0.well_covered.iter().copied());
            }
        }
        rewriter.settle(function);
        Ok(())
    }

    /// The region of a root with each set of flags that makes a difference to it.
    fn explore(&mut self, rewriter: &mut Rewriter<'_>, order: &Order, root: Value) -> Vec<(Region, Finding)> {
        if self.flag_sets.is_empty() {
            self.prepare(rewriter.context().program);
        }
        let mut found: Vec<(Region, Finding)> = Vec::new();
        for (set, strips) in (0..self.flag_sets.len()).flat_map(|set| [(set, false), (set, true)]) {
            let variant = Variant { flags: self.flag_sets[set], strips };
            let region = Region::gather(self, rewriter.unit(), order, root, variant);
            if found.iter().any(|(earlier, _)| earlier.entries == region.entries) {
                continue;
            }
            let finding = self.findings.get(&region.entries).cloned().unwrap_or_else(|| {
                let graph = saturate::saturate(self, rewriter, &region.entries, root);
                let finding =
                    extract::extract(&graph, &region.entries, &mut self.prices, rewriter.context(), root);
                self.findings.insert(region.entries.clone(), finding.clone());
                finding
            });
            let has_promises = region.has_promises;
            found.push((region, finding));
            if !has_promises {
                break;
            }
        }
        found
    }

    /// A budget that may have hidden a better form of a root.
    fn exhausted(&self, found: &[(Region, Finding)]) -> Option<Budget> {
        let of_region = |(region, finding): &(Region, Finding)| match finding.exhausted {
            None if region.is_cut_short => Some(Budget::Region),
            None if region.has_promises && self.has_more_flag_sets => Some(Budget::FlagSets),
            budget => budget,
        };
        found.iter().find_map(of_region)
    }

    /// Whether an operation occurs anywhere in an equality, or in a price that looks at operands.
    fn mentions(&mut self, context: Context<'_>, operation: OperationId) -> bool {
        *self.mentioned.entry(operation).or_insert_with(|| {
            let rule = |&id: &RuleId| &context.program.rules[id];
            let nested = self.prices.rules().map(rule).filter(|rule| rule.specificity.operations > 1);
            let nodes = self.index.rules().iter().map(rule).chain(nested).flat_map(|rule| &rule.nodes);
            let mut patterns = nodes.filter_map(|node| node.operation());
            patterns.any(|pattern| same_head(context.module, pattern, &context.module[operation]))
        })
    }
}

fn plan(mut builder: Builder<'_>, region: &Region, recipe: &Recipe) -> Decided<Plan> {
    let resolve = |&ingredient: &Ingredient| match ingredient {
        Ingredient::Entry(entry) => Ref::Old(region.values[entry]),
        Ingredient::Known(value) => Ref::Old(value),
        Ingredient::New(step) => Ref::New(step),
    };
    for (number, (operation, operands)) in recipe.steps.iter().enumerate() {
        let operation = builder.module()[*operation].clone();
        let is_alike = recipe.result == Ingredient::New(number)
            && builder
                .root_operation()
                .is_some_and(|root| root.op == operation.op && root.callee == operation.callee);
        let kinship = if is_alike { Kinship::Alike } else { Kinship::Unrelated };
        builder.step(&operation, operands.iter().map(resolve).collect(), kinship);
    }
    let plan =
        planner::conclude(builder, Ending { result: Some(resolve(&recipe.result)), ..Ending::default() })?;
    let values = region.values.iter().zip(&region.entries);
    let matched =
        values.filter(|(_, entry)| matches!(entry, region::Entry::Instruction { .. })).map(|it| *it.0);
    Ok(Plan { matched: matched.collect(), ..plan })
}

fn sees_numbers(rule: &Rule) -> bool {
    let mut asks = false;
    let clauses = rule.guard.iter().flat_map(|guard| &guard.clauses).map(|(clause, _)| clause);
    for expr in clauses.chain(if let RuleKind::Cost(price) = &rule.kind { Some(price) } else { None }) {
        expr.walk(&mut |part| {
            asks |= matches!(part, Expr::Number(_) | Expr::Query(Query::Constant | Query::Unsigned, ..));
        });
    }
    asks || rule.nodes.iter().any(|node| matches!(node.kind, NodeKind::Number(_) | NodeKind::Special(_)))
}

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

use std::rc::Rc;

use dsl::{Expr, Flags, NodeKind, Op, Query, Rule, RuleId, RuleKind};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use self::appraisal::Appraiser;
use self::extract::{Part, Recipe};
use self::price::Prices;
use self::region::{Entry, Layout, Region, Variant};
use crate::index::{Index, same_head};
use crate::ir::{OperationId, Value};
use crate::outcome::Error;
use crate::plan::{Plan, Ref, Step};
use crate::program::{Context, Program};
use crate::rewriter::Rewriter;

/// How many sets of flags a region is tried with.
const MAX_FLAG_SETS: usize = 6;

/// What exploring a region found.
#[derive(Clone)]
enum Verdict {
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
    /// Whether any rule tells one number from another. If not, regions that differ only there are one.
    sees_numbers: bool,
    /// Whether the equalities only rearrange operations of one price: no side is a bare value, and no
    /// number can fold. Then there is less to gain, and less is explored.
    only_rearranges: bool,
    mentioned: FxHashMap<OperationId, bool>,
    /// Generated code repeats a few shapes many times.
    verdicts: FxHashMap<Vec<Entry>, Verdict>,
}

impl Equalities {
    pub(crate) fn new(program: &Program<'_>, rules: impl Iterator<Item = RuleId>) -> Self {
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
        flag_sets.truncate(MAX_FLAG_SETS);
        let sees_numbers =
            index.rules().iter().chain(prices.rules()).any(|&id| sees_numbers(&program.rules[id]));
        let collapses = index.rules().iter().any(|&id| saturate::size(&program.rules[id]) == 0);
        let only_rearranges = !collapses && !sees_numbers && prices.is_flat();
        let (mentioned, verdicts) = Default::default();
        *self = Equalities { index, prices, flag_sets, sees_numbers, only_rearranges, mentioned, verdicts };
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.index.is_empty()
    }

    /// Tries each instruction of the present function as a root, users first.
    pub(crate) fn improve(&mut self, rewriter: &mut Rewriter<'_>) -> Result<(), Error> {
        let mut concerns = |rewriter: &Rewriter<'_>, value| {
            rewriter.module.operation_id(value).is_some_and(|id| {
                let operation = &rewriter.module[id];
                self.index.concerns(rewriter.context(), id)
                    && !operation.is_terminator()
                    && operation.op != Op::Phi
            })
        };
        if !rewriter.module.instructions(rewriter.function).any(|it| concerns(rewriter, it)) {
            return Ok(());
        }
        let layout = Layout::new(rewriter.module, rewriter.function);
        let roots: Vec<_> =
            layout.instructions.iter().rev().copied().filter(|&it| concerns(rewriter, it)).collect();
        if self.prices.has_scopes(rewriter.program) {
            self.verdicts.clear();
        }
        let mut settled = FxHashSet::default();
        for root in roots {
            if rewriter.is_stopped() || rewriter.module.is_removed(root) || settled.contains(&root) {
                continue;
            }
            let verdicts = self.explore(rewriter, &layout, root);
            let recipes = verdicts.iter().filter_map(|(region, verdict)| match verdict {
                Verdict::Replace(recipe) => Some((region, recipe)),
                _ => None,
            });
            if let Some((region, recipe)) = recipes.rev().max_by_key(|(_, recipe)| recipe.gain) {
                let plan = plan(rewriter, region, recipe, root);
                rewriter.rewrite(&recipe.rules, root, |rewriter| rewriter.apply(root, &plan))?;
            } else if verdicts.iter().all(|(_, verdict)| matches!(verdict, Verdict::Best)) {
                settled.extend(verdicts[0].0.well_covered.iter().copied());
            }
        }
        rewriter.settle();
        Ok(())
    }

    /// The region of a root with each set of flags that makes a difference to it.
    fn explore(
        &mut self,
        rewriter: &mut Rewriter<'_>,
        layout: &Layout,
        root: Value,
    ) -> Vec<(Region, Verdict)> {
        if self.flag_sets.is_empty() {
            self.prepare(rewriter.program);
        }
        let mut found: Vec<(Region, Verdict)> = Vec::new();
        for (set, strips) in (0..self.flag_sets.len()).flat_map(|set| [(set, false), (set, true)]) {
            let region =
                Region::gather(self, rewriter, layout, root, Variant { flags: self.flag_sets[set], strips });
            if found.iter().any(|(earlier, _)| earlier.entries == region.entries) {
                continue;
            }
            let verdict = self.verdicts.get(&region.entries).cloned().unwrap_or_else(|| {
                let graph = saturate::saturate(self, rewriter, &region.entries, root);
                let verdict = extract::extract(&graph, &region.entries, &mut self.prices, rewriter);
                self.verdicts.insert(region.entries.clone(), verdict.clone());
                verdict
            });
            let has_flags = region.has_flags;
            found.push((region, verdict));
            if !has_flags {
                break;
            }
        }
        found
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

fn plan(rewriter: &Rewriter<'_>, region: &Region, recipe: &Recipe, root: Value) -> Plan {
    let module = &*rewriter.module;
    let resolve = |&part: &Part| match part {
        Part::Entry(entry) => Ref::Old(region.values[entry]),
        Part::Known(value) => Ref::Old(value),
        Part::New(step) => Ref::New(step),
    };
    let step = |(operation, operands): &(OperationId, Vec<Part>)| {
        let new = &module[*operation];
        let inherits =
            module.operation(root).is_some_and(|old| (old.op, &old.callee) == (new.op, &new.callee));
        Step {
            operation: *operation,
            operands: operands.iter().map(resolve).collect(),
            inherits,
            before: root,
        }
    };
    let result = Some(resolve(&recipe.result)).filter(|_| !module.type_of(root).is_void());
    Plan { steps: recipe.steps.iter().map(step).collect(), result, ..Plan::default() }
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

//! Finds the cheapest form of the root, counting a shared value once.
//!
//! That is a search over one node for each class that is needed. It goes depth first, tries first the
//! nodes that would be cheapest if nothing were shared, and drops a choice that already costs too much.

use dsl::RuleId;
use egg::Id;
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Graph, Head, Node};
use super::price::{Price, Prices, Term, Terms};
use super::region::Entry;
use super::{Advice, Finding};
use crate::ir::{OperationId, Value};
use crate::matcher::{Form, View};
use crate::outcome::Budget;
use crate::program::Context;

/// How many nodes the search tries. The first complete choice is usually the best.
const MAX_STEPS: usize = 4000;

/// A value that a recipe uses or gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Ingredient {
    Entry(usize),
    Known(Value),
    New(usize),
}

/// A better form of the root of any region with the same entries.
pub(super) struct Recipe {
    pub(super) steps: Vec<(OperationId, Vec<Ingredient>)>,
    pub(super) result: Ingredient,
    pub(super) gain: Price,
    pub(super) rules: Vec<RuleId>,
}

type Choice<'g> = FxHashMap<Id, &'g Node>;

struct Search<'g> {
    graph: &'g Graph,
    entries: &'g [Entry],
    context: Context<'g>,
    function: Value,
    prices: &'g mut Prices,
    /// The entries as they stand.
    present: Terms,
    /// The nodes of each class, the most promising first, each with its own price.
    options: FxHashMap<Id, Vec<(&'g Node, Price)>>,
    chosen: Choice<'g>,
    /// The cheapest choice so far, and the price that another must beat.
    best: Option<Choice<'g>>,
    best_price: Price,
    steps: usize,
}

pub(super) fn extract(
    graph: &Graph,
    entries: &[Entry],
    prices: &mut Prices,
    context: Context<'_>,
    root: Value,
) -> Finding {
    let (mut search, price) = Search::new(graph, entries, prices, context, root);
    let root = entries.len() - 1;
    search.best_price = price;
    if !graph.unions.is_empty() {
        search.rank_options();
        search.choose(&mut vec![graph.root()], Price::default());
    }
    let advice = match search.best.take() {
        None if !graph.wants_root => Advice::Best,
        Some(choice) if *choice[&graph.root()] != graph.entry(root).1 => {
            let (recipe, new_price) = search.recipe(&choice);
            if new_price < price {
                Advice::Replace(Recipe { gain: price - new_price, ..recipe }.into())
            } else {
                Advice::Deeper
            }
        }
        _ => Advice::Deeper,
    };
    Finding { advice, exhausted: graph.exhausted.or((search.steps > MAX_STEPS).then_some(Budget::Search)) }
}

/// The price of the root as it stands, and that of the cheapest form that one of `rules` gave it.
pub(super) fn rival(
    graph: &Graph,
    entries: &[Entry],
    prices: &mut Prices,
    context: Context<'_>,
    root: Value,
    rules: &[RuleId],
) -> Option<[Price; 2]> {
    let (mut search, price) = Search::new(graph, entries, prices, context, root);
    search.best_price = Price { illegal: i64::MAX, cost: 0 };
    search.rank_options();
    let options = search.options.get_mut(&graph.root())?;
    options.retain(|(node, _)| graph.ancestry(node).iter().any(|rule| rules.contains(rule)));
    search.choose(&mut vec![graph.root()], Price::default());
    let choice = search.best.take()?;
    Some([price, search.recipe(&choice).1])
}

impl<'g> Search<'g> {
    /// Also returns the price of the root as it stands.
    fn new(
        graph: &'g Graph,
        entries: &'g [Entry],
        prices: &'g mut Prices,
        context: Context<'g>,
        root: Value,
    ) -> (Self, Price) {
        let mut search = Search {
            graph,
            entries,
            context,
            function: context.module.function_of(root),
            prices,
            present: Terms::default(),
            options: FxHashMap::default(),
            chosen: Choice::default(),
            best: None,
            best_price: Price::default(),
            steps: 0,
        };
        search.present = search.present_terms();
        let price = search.price_of(&search.present.clone(), Value::new(entries.len() - 1));
        (search, price)
    }

    fn present_terms(&self) -> Terms {
        let module = self.context.module;
        let term = |entry: &Entry| match *entry {
            Entry::Constant(value) => Term { ty: module.type_id(value), constant: Some(value), form: None },
            Entry::Input(ty) => Term { ty, constant: None, form: None },
            Entry::Instruction { original, ref operands, .. } => {
                let form = Form {
                    operation: original,
                    operands: operands.iter().map(|&it| Value::new(it)).collect(),
                };
                Term { ty: module[original].ty, constant: None, form: Some(form) }
            }
        };
        Terms(self.entries.iter().map(term).collect())
    }

    /// The price of all that is there only for `top`.
    fn price_of(&mut self, terms: &Terms, top: Value) -> Price {
        let (mut stack, mut seen, mut total) = (vec![top], FxHashSet::default(), Price::default());
        while let Some(term) = stack.pop() {
            let is_free =
                matches!(self.entries.get(term.index()), Some(Entry::Instruction { owned: false, .. }));
            if !is_free && seen.insert(term) {
                total = total + self.prices.of(self.context, self.function, terms, term);
                stack.extend(terms.form(term, 0).into_iter().flat_map(|form| form.operands));
            }
        }
        total
    }

    /// The price of a node whose operands are known by their type alone, or as constants.
    fn own_price(&mut self, node: &Node) -> Price {
        let Some(mut form) = node.form() else { return Price::default() };
        let (mut terms, classes) = (Terms::default(), form.operands.clone());
        for &class in &classes {
            terms.push(Term { ty: self.graph.type_id(class), constant: self.graph.value(class), form: None });
        }
        let first = |class: &Value| Value::new(classes.iter().position(|other| other == class).unwrap_or(0));
        form.operands = classes.iter().map(first).collect();
        let term = terms.push(Term { ty: node.ty, constant: None, form: Some(form) });
        self.prices.of(self.context, self.function, &terms, term)
    }

    fn rank_options(&mut self) {
        let graph = self.graph;
        for class in graph.classes.classes() {
            // Nothing beats a value that is already there.
            let leaf = class.iter().find(|node| node.form().is_none());
            let nodes = leaf.map_or(&class.nodes[..], std::slice::from_ref);
            let options = nodes.iter().map(|node| (node, self.own_price(node))).collect();
            self.options.insert(class.id, options);
        }
        let mut unshared = FxHashMap::<Id, (Price, usize)>::default();
        let as_tree = |unshared: &FxHashMap<Id, (Price, usize)>, &(node, own): &(&Node, Price)| {
            node.children.iter().try_fold((own, 1usize), |(price, size), child| {
                unshared.get(child).map(|&(more, larger)| (price + more, size.saturating_add(larger)))
            })
        };
        for _ in 0..self.options.len() {
            let mut changed = false;
            for class in graph.classes.classes().map(|class| class.id) {
                if let Some(least) = self.options[&class].iter().filter_map(|it| as_tree(&unshared, it)).min()
                {
                    changed |= unshared.insert(class, least) != Some(least);
                }
            }
            if !changed {
                break;
            }
        }
        for options in self.options.values_mut() {
            options.retain(|option| as_tree(&unshared, option).is_some());
            options.sort_by_cached_key(|option| {
                (
                    as_tree(&unshared, option).map(|it| it.0),
                    graph.ancestry(option.0).len(),
                    as_tree(&unshared, option),
                )
            });
        }
    }

    /// Tries the nodes of the last pending class. The classes chosen so far cost `price`.
    fn choose(&mut self, pending: &mut Vec<Id>, price: Price) {
        let Some(class) = pending.pop() else { return self.complete(price) };
        if self.chosen.contains_key(&class) {
            self.choose(pending, price);
        } else {
            for number in 0..self.options[&class].len() {
                let (node, own) = self.options[&class][number];
                self.steps += 1;
                let is_hopeless = !self.prices.is_nested && price + own >= self.best_price;
                if self.steps > MAX_STEPS || is_hopeless || self.leads_to(node, class) {
                    continue;
                }
                self.chosen.insert(class, node);
                pending.extend(&node.children);
                self.choose(pending, price + own);
                pending.truncate(pending.len() - node.children.len());
                self.chosen.remove(&class);
            }
        }
        pending.push(class);
    }

    /// Whether choosing `node` for `class` would make a value depend on itself.
    fn leads_to(&self, node: &Node, class: Id) -> bool {
        let (mut stack, mut seen) = (node.children.to_vec(), Vec::new());
        while let Some(next) = stack.pop() {
            if next == class {
                return true;
            } else if let Some(node) = self.chosen.get(&next).filter(|_| !seen.contains(&next)) {
                seen.push(next);
                stack.extend(&node.children);
            }
        }
        false
    }

    fn complete(&mut self, estimate: Price) {
        let choice = self.chosen.clone();
        let price = if self.prices.is_nested { self.recipe(&choice).1 } else { estimate };
        if price < self.best_price {
            self.best = Some(choice);
            self.best_price = price;
        }
    }

    /// How to build a choice, and what that really costs.
    fn recipe(&mut self, choice: &Choice<'g>) -> (Recipe, Price) {
        let mut ingredients = FxHashMap::default();
        // An instruction that is there already, and that lost no flag, is used as it is.
        for (index, entry) in self.entries.iter().enumerate() {
            let (class, node) = self.graph.entry(index);
            let is_same = |&operand: &usize| {
                ingredients.get(&self.graph.entry(operand).0) == Some(&Ingredient::Entry(operand))
            };
            let is_reusable = match entry {
                Entry::Instruction { owned: true, exact, operands, .. } => {
                    *exact && choice.get(&class) == Some(&&node) && operands.iter().all(is_same)
                }
                Entry::Instruction { .. } => {
                    choice.get(&class).is_some_and(|it| it.head == Head::Free(index))
                }
                _ => choice.get(&class) == Some(&&node),
            };
            if is_reusable {
                ingredients.entry(class).or_insert(Ingredient::Entry(index));
            }
        }
        let mut steps = Vec::new();
        let result = ingredient(self.graph.root(), choice, &mut ingredients, &mut steps);

        let (module, mut terms) = (self.context.module, self.present.clone());
        let mut built = Vec::new();
        let term = |terms: &mut Terms, built: &[Value], ingredient: Ingredient| match ingredient {
            Ingredient::Entry(entry) => Value::new(entry),
            Ingredient::Known(value) => {
                terms.push(Term { ty: module.type_id(value), constant: Some(value), form: None })
            }
            Ingredient::New(step) => built[step],
        };
        for (operation, operands) in &steps {
            let form = Form {
                operation: *operation,
                operands: operands.iter().map(|&it| term(&mut terms, &built, it)).collect(),
            };
            built.push(terms.push(Term { ty: module[*operation].ty, constant: None, form: Some(form) }));
        }
        let top = term(&mut terms, &built, result);
        (
            Recipe { steps, result, gain: Price::default(), rules: self.rules(choice) },
            self.price_of(&terms, top),
        )
    }

    /// The equalities behind the chosen nodes, or if those were all there, behind the root's class.
    fn rules(&self, choice: &Choice<'g>) -> Vec<RuleId> {
        let graph = self.graph;
        let mut rules: Vec<_> = choice.values().flat_map(|node| graph.ancestry(node)).copied().collect();
        if graph.ancestry(choice[&graph.root()]).is_empty() {
            let joined = graph.unions.iter().find(|(class, _)| graph.classes.find(*class) == graph.root());
            rules.extend(joined.or(graph.unions.first()).iter().flat_map(|(_, ancestry)| ancestry));
        }
        rules.sort_unstable();
        rules.dedup_by_key(|rule| self.context.program.rules[*rule].item());
        rules
    }
}

fn ingredient(
    class: Id,
    choice: &Choice<'_>,
    ingredients: &mut FxHashMap<Id, Ingredient>,
    steps: &mut Vec<(OperationId, Vec<Ingredient>)>,
) -> Ingredient {
    if let Some(&known) = ingredients.get(&class) {
        return known;
    }
    let built = match choice[&class].head {
        Head::Known(value) => Ingredient::Known(value),
        Head::Free(entry) => Ingredient::Entry(entry),
        Head::Apply(operation) => {
            let operands = choice[&class]
                .children
                .iter()
                .map(|&child| ingredient(child, choice, ingredients, steps))
                .collect();
            steps.push((operation, operands));
            Ingredient::New(steps.len() - 1)
        }
    };
    ingredients.insert(class, built);
    built
}

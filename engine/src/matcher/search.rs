//! Finding the matches of a pattern in a function, for `with`, `without`, `count` and `call to fn with`.
//!
//! A pattern that shares a value with the match is looked for among that value's users, and any other in the
//! whole function. Where that is more than a few places, the answer is [kept](crate::answers).

use dsl::{Callee, Dependence, Expr, NodeId, NodeKind, Op, RootKind};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Matcher;
use crate::answers::{Answer, Kept, Question};
use crate::index::same_head;
use crate::ir::{Module, Operation, Value};

/// So many places are tried for each root sooner than keep an answer.
const MAX_TRIED_ANEW: usize = 32;

/// A value that every match of a pattern uses, and how many operations lie between.
#[derive(Clone, Copy)]
struct Anchor {
    value: Value,
    depth: usize,
}

type Anchors = SmallVec<[Anchor; 2]>;

/// One search in one function.
struct Search {
    function: Value,
    pattern: NodeId,
    heads: SmallVec<[NodeId; 4]>,
    /// Whether it matches blocks or edges.
    is_of_places: bool,
    /// Whether each place that is tried is known to match.
    needs_no_test: bool,
}

impl<'a> Matcher<'a> {
    /// Whether a pattern matches at a value. It binds nothing, and is no part of an explanation.
    pub(super) fn test(&mut self, pattern: NodeId, value: Value, edge: Option<usize>) -> bool {
        // A full match would copy the operands, of which a phi has one pair for each edge that may ask.
        if let Some(bare) = self.bare_phi(pattern).filter(|_| self.view.is_none()) {
            let module = self.context.module;
            return module.operation(value).is_some_and(|found| same_head(module, bare, found));
        }
        self.aside(pattern, value, edge, |_| {})
    }

    /// The same, but the operations that match count as matched from now on.
    pub(super) fn inspect(&mut self, pattern: NodeId, value: Value) -> bool {
        self.aside(pattern, value, None, |this| {
            this.bindings.inspected = this.bindings.operations(this.rule).collect()
        })
    }

    fn aside(
        &mut self,
        pattern: NodeId,
        value: Value,
        edge: Option<usize>,
        on_match: impl FnOnce(&mut Self),
    ) -> bool {
        let (mark, deferred) = (self.bindings.mark(), self.deferred.len());
        let (swapped, nearest) = (self.bindings.swapped, self.nearest.take());
        let edge = std::mem::replace(&mut self.bindings.edge, edge);
        let (steps, was_searching) =
            (std::mem::take(&mut self.steps), std::mem::replace(&mut self.is_searching, true));
        // An answer must not depend on the root that asked first.
        let is_dead = self.view.is_none()
            && self.context.module.is_instruction(value)
            && !self.context.module.is_reachable(value);
        let shallow = std::mem::replace(&mut self.shallow, is_dead);
        let matched = self.node(pattern, value, true, &mut |this| this.settle(deferred));
        if matched {
            on_match(self);
        }
        self.bindings.undo(mark);
        self.deferred.truncate(deferred);
        (self.bindings.swapped, self.bindings.edge, self.nearest) = (swapped, edge, nearest);
        (self.is_searching, self.shallow) = (was_searching, shallow);
        if !self.gave_up() {
            self.steps = steps;
        }
        matched
    }

    /// The pattern, if it is `phi` and says nothing more.
    fn bare_phi(&self, pattern: NodeId) -> Option<&'a dsl::Operation> {
        let rule = self.rule;
        let is_free_rest =
            |node| matches!(rule[node].kind, NodeKind::Rest) && self.bindings.get(node).is_none();
        rule[pattern].operation().filter(|it| {
            it.op == Some(Op::Phi)
                && it.flags.is_empty()
                && it.annotations.is_empty()
                && rule[pattern].ascriptions.is_empty()
                && self.bindings.get(pattern).is_none()
                && matches!(it.operands[..], [only] if is_free_rest(only))
        })
    }

    /// Whether the pattern is `_(.., %v, ..)`, which every user of `%v` matches.
    fn is_any_use(&self, pattern: NodeId) -> bool {
        let node = &self.rule[pattern];
        let is_free_rest =
            |node| matches!(self.rule[node].kind, NodeKind::Rest) && self.bindings.get(node).is_none();
        node.ascriptions.is_empty()
            && node.operation().is_some_and(|it| {
                it.op.is_none()
                    && it.flags.is_empty()
                    && it.annotations.is_empty()
                    && it.successors.is_none()
                    && matches!(it.callee, Callee::Any)
                    && matches!(it.operands[..], [a, value, b]
                        if a != b && is_free_rest(a) && is_free_rest(b) && self.bindings.value(value).is_some())
            })
    }

    pub(super) fn callee_contains(&mut self, callee: Value, pattern: NodeId) -> bool {
        if self.is_searching {
            self.context.program.answers.watch(callee);
        }
        self.count(callee, pattern, 1) > 0
    }

    /// The number of matches in a function, up to `enough`.
    pub(super) fn count(&mut self, function: Value, pattern: NodeId, enough: usize) -> usize {
        // The classes of an e-graph are no values of the function.
        if self.view.is_some()
            && self.rule.dependence(pattern).values.iter().any(|&it| self.bindings.get(it).is_some())
        {
            return 0;
        }
        let heads = self.rule.heads(pattern);
        if heads.iter().any(|&head| self.rule[head].symbol().is_some()) {
            let module = self.context.module;
            let has_instructions = heads.iter().any(|&head| self.rule[head].symbol().is_none());
            let instructions = module.instructions(function).take_while(|_| has_instructions);
            let places = module.symbols_of(function).chain(instructions);
            return places.filter(|&place| self.test(pattern, place, None)).take(enough).count();
        }
        let is_of_places =
            heads.iter().all(|&head| !matches!(RootKind::of(&self.rule[head]), RootKind::Instruction(_)));
        let view = self.view.take();
        let count =
            self.count_in(Search { function, pattern, heads, is_of_places, needs_no_test: false }, enough);
        self.view = view;
        count.min(enough)
    }

    fn count_in(&mut self, mut search: Search, enough: usize) -> usize {
        let module = self.context.module;
        if let Some(edges) = self.edges_at_bound_block(&search) {
            return edges
                .filter(|&(block, edge)| self.test(search.pattern, block, Some(edge)))
                .take(enough)
                .count();
        }
        let anchors = self.all_anchors(&search);
        let near =
            || anchors.iter().flatten().flat_map(|anchor| users_at(module, anchor.value, anchor.depth));
        let is_few = anchors.is_some() && near().nth(MAX_TRIED_ANEW).is_none();
        let is_kept = !is_few && self.rule.dependence(search.pattern).is_local;
        let question = is_kept.then(|| self.question(search.pattern));
        let answers = &self.context.program.answers;
        let answer = match question.as_ref().and_then(|question| answers.take(search.function, question)) {
            Some(kept) => self.update(&search, kept),
            // A constant or a global may have more users than the function has instructions.
            None if is_few
                || anchors.is_some() && is_shorter(near(), module.instructions(search.function)) =>
            {
                search.needs_no_test = self.is_any_use(search.pattern);
                let mut seen = FxHashSet::default();
                self.answer(
                    &search,
                    near().filter(|&user| seen.insert(user)),
                    if is_kept { usize::MAX } else { enough },
                )
            }
            None if search.is_of_places => self.answer(&search, module.children(search.function), usize::MAX),
            None => self.answer(
                &search,
                module.instructions(search.function),
                if is_kept { usize::MAX } else { enough },
            ),
        };
        let total = answer.total;
        if let Some(question) = question {
            answers.keep(search.function, question, answer, self.rule.dependence(search.pattern).depth > 0);
        }
        total
    }

    fn question(&self, pattern: NodeId) -> Question {
        let dependence = self.rule.dependence(pattern);
        let values =
            dependence.values.iter().map(|&node| self.bindings.get(node).map(|it| it.values().into()));
        let variables =
            dependence.variables.iter().map(|&variable| self.bindings.variable(variable).cloned());
        Question { rule: self.id, pattern, values: values.collect(), variables: variables.collect() }
    }

    fn answer(&mut self, search: &Search, places: impl Iterator<Item = Value>, enough: usize) -> Answer {
        let mut answer = Answer::default();
        for place in places {
            answer.cost += 1;
            let count = self.matches_at(search, place);
            if count > 0 {
                answer.set(place, count);
            }
            if answer.total >= enough {
                break;
            }
        }
        answer
    }

    /// Tries again what edits have touched, and the users from which the pattern reaches that.
    fn update(&mut self, search: &Search, Kept { mut answer, touched }: Kept) -> Answer {
        let module = self.context.module;
        let (mut level, mut seen) = (touched, FxHashSet::default());
        level.retain(|&value| value != search.function);
        if search.is_of_places {
            level.iter_mut().for_each(|value| {
                *value = module.parent(*value).filter(|&it| it != search.function).unwrap_or(*value)
            });
        }
        for more in (0..self.rule.dependence(search.pattern).depth.max(1)).rev() {
            level.retain(|&value| seen.insert(value));
            level.iter().for_each(|&value| answer.set(value, self.matches_at(search, value)));
            let used = level.iter().filter(|&&value| more > 0 && module.is_instruction(value));
            level = used.flat_map(|&value| users_at(module, value, 1)).collect();
        }
        answer
    }

    fn matches_at(&mut self, search: &Search, place: Value) -> usize {
        let module = self.context.module;
        let found = module.operation(place).filter(|_| module.is_instruction(place));
        if !search.needs_no_test && found.is_some_and(|found| !self.has_head(search, found)) {
            return 0;
        }
        if module.is_removed(place) || module.home(place) != Some(search.function) {
            return 0;
        }
        if search.is_of_places {
            let edges = module.edge_numbers(place).map(Some);
            return [None]
                .into_iter()
                .chain(edges)
                .filter(|&edge| self.test(search.pattern, place, edge))
                .count();
        }
        let is_match = match found {
            _ if search.needs_no_test => true,
            Some(_) => self.test(search.pattern, place, None),
            None => self.is_anchor(search, place),
        };
        usize::from(is_match)
    }

    fn has_head(&self, search: &Search, found: &Operation) -> bool {
        let mut patterns = search.heads.iter().map(|&head| self.rule[head].operation());
        patterns.any(|pattern| pattern.is_none_or(|it| same_head(self.context.module, it, found)))
    }

    /// Whether the pattern is a name, and this is the parameter that it is bound to.
    fn is_anchor(&mut self, search: &Search, place: Value) -> bool {
        search.heads.iter().any(|&head| self.bound(head) == Some(place))
            && self.test(search.pattern, place, None)
    }

    /// The edges at which `edge(^from, ^to)` may match, if either block is bound. Between two blocks, the edges
    /// into the second are gone through unless the first has far fewer: there, those that were split come last.
    fn edges_at_bound_block(&self, search: &Search) -> Option<Box<dyn Iterator<Item = (Value, usize)> + 'a>> {
        let module = self.context.module;
        let &[head] = &search.heads[..] else { return None };
        let NodeKind::Edge { from, to, .. } = self.rule[head].kind else { return None };
        let edges = move |block| module.edge_numbers(block).map(move |edge| (block, edge));
        Some(match (self.bound(from), self.bound(to)) {
            (Some(from), Some(to)) if module.edge(from, module.use_count(to) / 2).is_none() => {
                Box::new(edges(from))
            }
            (_, Some(to)) => Box::new(module.incoming(to)),
            (from, None) => Box::new(edges(from?)),
        })
    }

    fn bound(&self, node: NodeId) -> Option<Value> {
        match &self.rule[node].kind {
            NodeKind::All(parts) => parts.iter().find_map(|&part| self.bound(part)),
            _ => self.bindings.value(node),
        }
    }

    /// `None` unless each head has some.
    fn all_anchors(&self, search: &Search) -> Option<Anchors> {
        let Dependence { values, variables, .. } = self.rule.dependence(search.pattern);
        if search.is_of_places || values.is_empty() && variables.is_empty() {
            return None;
        }
        let mut all = Anchors::new();
        for &head in &search.heads {
            all.extend(self.anchors(head)?);
        }
        Some(all)
    }

    /// The nearest value that the match has bound and that every match of `head` uses. Failing that, the
    /// constants that hold a number which it has bound.
    fn anchors(&self, head: NodeId) -> Option<Anchors> {
        let module = self.context.module;
        let (mut level, mut seen, mut number) = (vec![head], FxHashSet::default(), None);
        let mut depth = 0;
        while !level.is_empty() {
            let bound = level.iter().filter_map(|&node| self.bound(node));
            if let Some(value) = bound.min_by_key(|&value| module.use_count(value)) {
                return Some([Anchor { value, depth }][..].into());
            }
            let known = |&node: &NodeId| match self.rule[node].kind {
                NodeKind::Number(Expr::Var(variable)) => Some((self.bindings.variable(variable)?, depth)),
                _ => None,
            };
            number = number.or(level.iter().find_map(known));
            let certain = level.iter().filter_map(|&node| match self.rule.heads(node)[..] {
                [head] if self.rule[head].symbol().is_none() && seen.insert(head) => {
                    Some(self.rule[head].children())
                }
                _ => None,
            });
            // The `M` of `phi(M)` matches the phi's own operands.
            let operand = |node| {
                if let NodeKind::Entries(entries) = &self.rule[node].kind { entries.each } else { node }
            };
            (level, depth) = (certain.flatten().map(operand).collect(), depth + 1);
        }
        let (number, depth) = number?;
        Some(module.constants_of(number).map(|value| Anchor { value, depth }).collect())
    }
}

/// It takes as long as the shorter one.
fn is_shorter(mut first: impl Iterator, mut second: impl Iterator) -> bool {
    first.all(|_| second.next().is_some())
}

/// The instructions that use `value` by way of so many operations.
fn users_at(module: &Module, value: Value, depth: usize) -> Box<dyn Iterator<Item = Value> + '_> {
    match depth {
        0 => Box::new(std::iter::once(value)),
        _ => {
            let mut seen = FxHashSet::default();
            let nearer = users_at(module, value, depth - 1).filter(move |&user| seen.insert(user));
            Box::new(nearer.flat_map(|user| module.users(user)).flat_map(|user| {
                let is_part = module.is_subregister(user);
                module.users(user).take_while(move |_| is_part).chain((!is_part).then_some(user))
            }))
        }
    }
}

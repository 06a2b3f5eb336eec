//! Finding the matches of a pattern in a function, for `with`, `without` and `count`.
//!
//! A pattern that shares a value with the match is looked for among that value's users. Any other is
//! looked for in a list of the instructions with its opcode, which is made once and kept up to date.

use std::cell::RefCell;

use dsl::{Callee, NodeId, NodeKind, Op, RuleId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Matcher;
use crate::index::same_head;
use crate::ir::{Module, Value};

#[derive(Default)]
pub(crate) struct Searches(RefCell<FxHashMap<(Value, RuleId, NodeId), Candidates>>);

struct Candidates {
    /// The entry block, which changes when the body is imported afresh.
    body: Option<Value>,
    instructions: Vec<Value>,
    /// How many of the function's added instructions have been looked at.
    seen: usize,
}

impl<'a> Matcher<'a> {
    /// Whether a pattern matches at a value. It binds nothing, and is no part of an explanation.
    pub(super) fn test(&mut self, pattern: NodeId, value: Value, edge: Option<usize>) -> bool {
        // A full match would copy the operands, of which a phi has one pair for each edge that may ask.
        if let Some(bare) = self.bare_phi(pattern).filter(|_| self.view.is_none()) {
            let module = self.context.module;
            return module.operation(value).is_some_and(|found| same_head(module, bare, found));
        }
        let (mark, deferred) = (self.bindings.mark(), self.deferred.len());
        let saved = (self.bindings.swapped, self.bindings.edge, self.nearest.take(), self.steps);
        (self.bindings.edge, self.steps) = (edge, 0);
        let matched = self.node(pattern, value, true, &mut |this| this.settle(deferred));
        self.bindings.undo(mark);
        self.deferred.truncate(deferred);
        let steps = if self.gave_up() { self.steps } else { saved.3 };
        (self.bindings.swapped, self.bindings.edge, self.nearest, self.steps) =
            (saved.0, saved.1, saved.2, steps);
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
                && rule[pattern].ascriptions.is_empty()
                && self.bindings.get(pattern).is_none()
                && matches!(it.operands[..], [only] if is_free_rest(only))
        })
    }

    /// The number of matches in a function, up to `enough`.
    pub(super) fn count(&mut self, function: Value, pattern: NodeId, enough: usize) -> usize {
        let (module, heads) = (self.context.module, self.rule.heads(pattern));
        let is_place =
            |&head: &NodeId| matches!(self.rule[head].kind, NodeKind::Block(_) | NodeKind::Edge { .. });
        if self.view.is_none() && heads.iter().all(is_place) {
            let places = self.places(function, &heads);
            return places.filter(|&(block, edge)| self.test(pattern, block, edge)).take(enough).count();
        }
        // The function's own instructions are searched, even from an e-graph.
        let view = self.view.take();
        let anchors: Option<Vec<_>> = heads.iter().map(|&head| self.anchor(head)).collect();
        let count = match anchors {
            Some(anchors) if view.is_some() && !anchors.is_empty() => 0,
            Some(anchors) => {
                let (any_use, mut seen) = (self.is_any_use(pattern), FxHashSet::default());
                let near = anchors.into_iter().flat_map(|(value, depth)| users_at(module, value, depth));
                near.filter(|&user| module.home(user) == Some(function) && seen.insert(user))
                    .filter(|&user| any_use || self.test(pattern, user, None))
                    .take(enough)
                    .count()
            }
            None => self.count_by_head(function, pattern, &heads, enough),
        };
        self.view = view;
        count
    }

    /// The blocks and edges at which one of `heads` may match. Between two blocks, the edges into the second
    /// are gone through unless the first has far fewer: there, those that were split come last.
    fn places(
        &self,
        function: Value,
        heads: &[NodeId],
    ) -> Box<dyn Iterator<Item = (Value, Option<usize>)> + 'a> {
        let module = self.context.module;
        let edges = move |block| module.edge_numbers(block).map(move |edge| (block, Some(edge)));
        match &self.rule[heads[0]].kind {
            NodeKind::Block(_) => Box::new(module.children(function).map(|block| (block, None))),
            NodeKind::Edge { from, to, .. } if heads.len() == 1 => match (self.bound(*from), self.bound(*to))
            {
                (Some(from), Some(to)) if module.edge(from, module.use_count(to) / 2).is_none() => {
                    Box::new(edges(from))
                }
                (_, Some(to)) => Box::new(module.incoming(to).map(|(from, edge)| (from, Some(edge)))),
                (Some(from), _) => Box::new(edges(from)),
                _ => Box::new(module.children(function).flat_map(edges)),
            },
            _ => Box::new(module.children(function).flat_map(edges)),
        }
    }

    fn bound(&self, node: NodeId) -> Option<Value> {
        match &self.rule[node].kind {
            NodeKind::All(parts) => parts.iter().find_map(|&part| self.bound(part)),
            _ => self.bindings.value(node),
        }
    }

    /// The nearest value that the match has bound and that every match of `head` uses, and how many
    /// operations lie between.
    fn anchor(&self, head: NodeId) -> Option<(Value, usize)> {
        let (mut level, mut seen) = (vec![head], FxHashSet::default());
        for depth in 0.. {
            let bound = level.iter().filter_map(|&node| self.bound(node));
            if let Some(value) = bound.min_by_key(|&value| self.view.is_none().then(|| self.use_count(value)))
            {
                return Some((value, depth));
            }
            let certain = level.iter().filter_map(|&node| match self.rule.heads(node)[..] {
                [head] if seen.insert(head) => Some(self.rule[head].children()),
                _ => None,
            });
            level = certain.flatten().collect();
            if level.is_empty() {
                break;
            }
        }
        None
    }

    fn use_count(&self, value: Value) -> usize {
        let module = self.context.module;
        if value.index() < module.value_count() { module.use_count(value) } else { 0 }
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
                    && it.successors.is_none()
                    && matches!(it.callee, Callee::Any)
                    && matches!(it.operands[..], [a, value, b]
                        if a != b && is_free_rest(a) && is_free_rest(b) && self.bindings.value(value).is_some())
            })
    }

    fn count_by_head(&mut self, function: Value, pattern: NodeId, heads: &[NodeId], enough: usize) -> usize {
        let (module, searches) = (self.context.module, &self.context.program.searches.0);
        let rule = self.rule;
        let has_head = |&instruction: &Value| {
            let found = module.operation(instruction);
            let admits = |&head: &NodeId| match (rule[head].operation(), found) {
                (Some(pattern), Some(found)) => same_head(module, pattern, found),
                _ => true,
            };
            heads.iter().any(admits)
        };
        let (key, added) = ((function, self.id, pattern), &module.function(function).added);
        let known =
            searches.borrow_mut().remove(&key).filter(|known| known.body == module.first_child(function));
        let mut candidates = known.unwrap_or_else(|| Candidates {
            body: module.first_child(function),
            instructions: module.instructions(function).filter(has_head).collect(),
            seen: added.len(),
        });
        candidates.instructions.extend(added[candidates.seen..].iter().copied().filter(has_head));
        candidates.seen = added.len();

        let (instructions, mut count) = (&mut candidates.instructions, 0);
        for index in (0..instructions.len()).rev() {
            if count == enough {
                break;
            } else if module.is_removed(instructions[index]) {
                instructions.swap_remove(index);
            } else if self.test(pattern, instructions[index], None) {
                // The next search meets this match first.
                count += 1;
                let front = instructions.len() - count;
                instructions.swap(index, front);
            }
        }
        searches.borrow_mut().insert(key, candidates);
        count
    }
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

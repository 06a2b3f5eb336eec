//! Edges between blocks.

use std::cell::OnceCell;
use std::iter::successors;
use std::ops::Range;

use dsl::{EdgeKind, Op, Traits};
use petgraph::algo::dominators::{self, Dominators};
use petgraph::algo::{kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Kind, Module, Operation, Value};

/// The iterative dominator algorithm walks up the tree once for each predecessor. A block with more
/// than this many is taken to be entered from the entry, which can only lose dominators.
const MAX_PREDECESSORS: usize = 64;

/// How many blocks are walked to tell whether one dominates another.
const MAX_BLOCKS: usize = 4096;

impl Module {
    pub fn terminator(&self, block: Value) -> Option<Value> {
        self.last_child(block).filter(|&last| self.operation(last).is_some_and(|it| it.is_terminator()))
    }

    pub(crate) fn ends_in(&self, block: Value, op: Op) -> bool {
        self.terminator(block).is_some_and(|terminator| self.op(terminator) == Some(op))
    }

    /// The blocks that an instruction can go to, once for each edge.
    pub fn targets(&self, terminator: Value) -> impl Iterator<Item = Value> + '_ {
        let count = self.operand_count(terminator);
        let range = self.operation(terminator).map_or(0..0, |operation| operation.successor_range(count));
        range.map(move |index| self.operand(terminator, index))
    }

    pub fn successors(&self, block: Value) -> impl Iterator<Item = Value> + '_ {
        let terminator = self.terminator(block).filter(|_| !self.is_machine());
        terminator.into_iter().flat_map(|terminator| self.targets(terminator)).chain(self.operands(block))
    }

    /// The edge of a block that has this number.
    pub(crate) fn edge(&self, block: Value, number: usize) -> Option<(Value, EdgeKind)> {
        if self.is_machine() {
            let target = (number < self.operand_count(block)).then(|| self.operand(block, number))?;
            return Some((target, self.machine_edge(block, target)));
        }
        let terminator = self.terminator(block)?;
        let operation = self.operation(terminator)?;
        let index = operation.successor_range(self.operand_count(terminator)).nth(number)?;
        let kind = match operation.op {
            Op::Br | Op::Switch | Op::CatchRet => EdgeKind::Branch,
            Op::Invoke | Op::CallBr if number == 0 => EdgeKind::Branch,
            _ => EdgeKind::Indirect,
        };
        Some((self.operand(terminator, index), kind))
    }

    /// The numbers of a block's edges.
    pub(crate) fn edge_numbers(&self, block: Value) -> impl Iterator<Item = usize> + '_ {
        (0..).take_while(move |&number| self.edge(block, number).is_some())
    }

    /// The edges into a block, each as its source and its number there.
    pub(crate) fn incoming(&self, block: Value) -> impl Iterator<Item = (Value, usize)> + '_ {
        self.uses(block).filter_map(|(user, index)| {
            if self.kind(user) == Kind::Block {
                return Some((user, index));
            }
            let range = self.operation(user)?.successor_range(self.operand_count(user));
            range.contains(&index).then(|| (self.block_of(user), index - range.start))
        })
    }

    pub(crate) fn phis(&self, block: Value) -> impl Iterator<Item = Value> + '_ {
        self.children(block).take_while(|&instruction| self.is_phi(instruction))
    }

    pub(crate) fn is_phi(&self, value: Value) -> bool {
        self.operation(value).is_some_and(Operation::is_phi)
    }

    /// The first place after a phi where another kind of instruction can go.
    pub(crate) fn after_phis(&self, phi: Value) -> Option<Value> {
        let hint = self.last_phi.get().filter(|&hint| self.parent(hint) == self.parent(phi));
        let hint = successors(hint, |&hint| self.previous(hint)).find(|&hint| !self.is_removed(hint));
        let phis = successors(hint.or(Some(phi)), |&phi| self.next(phi));
        self.last_phi.set(phis.take_while(|&it| self.is_phi(it)).last());
        let next = self.next(self.last_phi.get()?)?;
        if self.is_pad(next) { self.next(next) } else { Some(next) }
    }

    /// Whether an instruction marks where control enters, so that only phis can come before it.
    pub(crate) fn is_pad(&self, value: Value) -> bool {
        matches!(self.op(value), Some(Op::LandingPad | Op::CatchPad | Op::CleanupPad))
            || self.traits(value).contains(Traits::LABEL)
    }

    /// A block comes once for each of its edges.
    pub(crate) fn predecessors(&self, block: Value) -> impl Iterator<Item = Value> + '_ {
        self.incoming(block).map(|(source, _)| source)
    }

    pub(crate) fn is_entry(&self, block: Value) -> bool {
        self.previous(block).is_none()
    }

    /// Which operand of a phi is its value on an edge from `block`.
    pub(crate) fn phi_entry(&self, phi: Value, block: Value) -> Option<usize> {
        let place = match self.operand_count(phi) <= self.use_count(block) {
            true => self.operands(phi).position(|operand| operand == block),
            false => self.uses(block).find(|&(user, _)| user == phi).map(|(_, index)| index),
        };
        Some(place? - 1)
    }

    /// Whether the entry reaches a block, or the block of an instruction.
    pub fn is_reachable(&self, value: Value) -> bool {
        self.slot(if self.is_instruction(value) { self.block_of(value) } else { value }).reachable
    }

    pub(crate) fn set_reachable(&mut self, block: Value, reachable: bool) {
        self.slot_mut(block).reachable = reachable;
    }

    /// Works out which blocks the entry reaches. A host calls it once it has imported a body.
    pub fn mark_reachable(&mut self, function: Value) {
        let mut next = self.first_child(function);
        while let Some(block) = next {
            self.set_reachable(block, false);
            next = self.next(block);
        }
        let mut stack: Vec<_> = self.first_child(function).into_iter().collect();
        while let Some(block) = stack.pop() {
            if !std::mem::replace(&mut self.slot_mut(block).reachable, true) {
                stack.extend(self.successors(block));
            }
        }
    }

    /// The blocks that the entry reaches, each before those that it dominates.
    pub(crate) fn reverse_postorder(&self, function: Value) -> Vec<Value> {
        let (mut order, mut stack, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        let mut next = self.first_child(function);
        loop {
            if let Some(block) = next {
                seen.insert(block);
                stack.push((block, self.successors(block)));
            }
            let Some((block, targets)) = stack.last_mut() else { break };
            next = targets.find(|it| self.is_reachable(*it) && !seen.contains(it));
            if next.is_none() {
                order.push(*block);
                stack.pop();
            }
        }
        order.reverse();
        order
    }

    /// Whether every path to the block `later` passes through `earlier`; `None` if that is too far to tell.
    pub(crate) fn dominates(&self, earlier: Value, later: Value) -> Option<bool> {
        if self.is_entry(earlier) {
            return Some(true);
        }
        let (mut stack, mut seen) = (vec![later], FxHashSet::from_iter([earlier]));
        while let Some(block) = stack.pop() {
            if seen.len() > MAX_BLOCKS {
                return None;
            }
            if seen.insert(block) {
                if self.is_entry(block) {
                    return Some(false);
                }
                stack.extend(self.predecessors(block));
            }
        }
        Some(true)
    }

    pub(crate) fn reached_from(&self, starts: impl IntoIterator<Item = Value>) -> FxHashSet<Value> {
        let (mut stack, mut reached) = (Vec::from_iter(starts), FxHashSet::default());
        while let Some(block) = stack.pop() {
            if reached.insert(block) {
                stack.extend(self.successors(block));
            }
        }
        reached
    }
}

/// The graph of the blocks that the entry reaches, as it was when this was made.
pub(crate) struct Cfg {
    graph: DiGraph<Value, ()>,
    nodes: FxHashMap<Value, NodeIndex>,
    /// For each block, the span of its subtree in a walk of the dominator tree.
    dominated: OnceCell<Vec<Range<u32>>>,
    cycles: OnceCell<Vec<Option<usize>>>,
}

impl Cfg {
    const ENTRY: usize = 0;

    pub(crate) fn new(module: &Module, function: Value) -> Self {
        let blocks: Vec<_> = module.children(function).filter(|&block| module.is_reachable(block)).collect();
        let mut graph = DiGraph::with_capacity(blocks.len(), 2 * blocks.len());
        let nodes: FxHashMap<_, _> = blocks.iter().map(|&block| (block, graph.add_node(block))).collect();
        for block in blocks {
            let targets = module.successors(block).filter_map(|target| nodes.get(&target));
            targets.for_each(|&target| _ = graph.add_edge(nodes[&block], target, ()));
        }
        Cfg { graph, nodes, dominated: OnceCell::new(), cycles: OnceCell::new() }
    }

    /// Each block before its successors; `None` if there is a loop.
    pub(crate) fn topological_order(&self) -> Option<Vec<Value>> {
        Some(toposort(&self.graph, None).ok()?.into_iter().map(|node| self.graph[node]).collect())
    }

    /// Which outermost loop a block is in.
    pub(crate) fn cycle(&self, block: Value) -> Option<usize> {
        let cycles = self.cycles.get_or_init(|| {
            let mut cycles = vec![None; self.graph.node_count()];
            for (number, members) in kosaraju_scc(&self.graph).into_iter().enumerate() {
                if members.len() > 1 || self.graph.contains_edge(members[0], members[0]) {
                    members.iter().for_each(|member| cycles[member.index()] = Some(number));
                }
            }
            cycles
        });
        cycles[self.nodes.get(&block)?.index()]
    }

    /// Whether every path to `later` is known to pass through `earlier`.
    pub(crate) fn dominates(&self, earlier: Value, later: Value) -> bool {
        let (Some(earlier), Some(later)) = (self.nodes.get(&earlier), self.nodes.get(&later)) else {
            return false;
        };
        let spans = self.dominated.get_or_init(|| self.dominator_spans());
        spans[earlier.index()].contains(&spans[later.index()].start)
    }

    fn dominators(&self) -> Dominators<NodeIndex> {
        let entry = NodeIndex::new(Self::ENTRY);
        let crowded: FxHashSet<_> = self
            .graph
            .node_indices()
            .filter(|&node| {
                self.graph.neighbors_directed(node, petgraph::Incoming).count() > MAX_PREDECESSORS
            })
            .collect();
        let enters_crowd =
            |edge| self.graph.edge_endpoints(edge).is_some_and(|(_, to)| crowded.contains(&to));
        let mut graph = self.graph.filter_map(|_, _| Some(()), |edge, _| (!enters_crowd(edge)).then_some(()));
        graph.extend_with_edges(crowded.iter().map(|&node| (entry, node)));
        dominators::simple_fast(&graph, entry)
    }

    fn dominator_spans(&self) -> Vec<Range<u32>> {
        let dominators = self.dominators();
        let mut children = vec![Vec::new(); self.graph.node_count()];
        for node in self.graph.node_indices() {
            if let Some(parent) = dominators.immediate_dominator(node) {
                children[parent.index()].push(node.index());
            }
        }
        let mut spans = vec![u32::MAX..u32::MAX; children.len()];
        let (mut stack, mut clock) = (vec![(Self::ENTRY, true)], 0);
        while let Some((node, entering)) = stack.pop() {
            if entering {
                spans[node].start = clock;
                clock += 1;
                stack.push((node, false));
                stack.extend(children[node].iter().map(|&child| (child, true)));
            } else {
                spans[node].end = clock;
            }
        }
        spans
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Cfg;
    use crate::ir::sketch::{Sketch, seeded};

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn the_walk_and_the_tree_agree_on_dominance(
            edges in prop::collection::vec(prop::collection::vec(1..7_usize, 0..3), 7),
        ) {
            let Sketch { module, function, blocks, .. } = Sketch::new(&Vec::from_iter(edges.iter().map(Vec::as_slice)));
            let cfg = Cfg::new(&module, function);
            let reachable = || blocks.iter().copied().filter(|&block| module.is_reachable(block));
            for (a, b) in reachable().flat_map(|a| reachable().map(move |b| (a, b))) {
                prop_assert_eq!(module.dominates(a, b), Some(cfg.dominates(a, b)));
            }
        }
    }

    #[test]
    fn two_edges_to_one_block_are_told_apart() {
        let Sketch { module, blocks, .. } = Sketch::new(&[&[1, 1], &[]]);
        let mut incoming: Vec<_> = module.incoming(blocks[1]).collect();
        incoming.sort_unstable();
        assert_eq!(incoming, [(blocks[0], 0), (blocks[0], 1)]);
    }

    #[test]
    fn nested_loops_are_one_cycle() {
        let Sketch { module, function, blocks, .. } = Sketch::new(&[&[1], &[2], &[2, 3], &[1, 4], &[]]);
        let cfg = Cfg::new(&module, function);
        let inner = cfg.cycle(blocks[2]);
        assert!(inner.is_some());
        assert_eq!(Vec::from_iter(blocks.iter().map(|&it| cfg.cycle(it))), [None, inner, inner, inner, None]);
    }
}

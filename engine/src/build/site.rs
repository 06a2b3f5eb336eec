//! A match whose terms are being built: what their names, `_`, `..` and `*` stand for there.

use dsl::{Callee, Datum, Expr, Flags, Name, NodeId, NodeKind, Op, Property, Rule, RuleId, Symbol};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::{Builder, Matched};
use crate::fault::{Fault, Planned};
use crate::index::same_head;
use crate::ir::{self, TypeId, Value};
use crate::matcher::{Bindings, Bound, Listed, Matcher, Operands};
use crate::plan::Forwarded;

pub(crate) struct Site<'a> {
    pub(crate) builder: Builder<'a>,
    pub(crate) id: RuleId,
    pub(crate) rule: &'a Rule,
    pub(crate) bindings: Bindings,
    /// For each source operation among the terms, the spelling that was chosen.
    pub(crate) spellings: Vec<(NodeId, NodeId)>,
    /// By node.
    pub(crate) types: Vec<Option<TypeId>>,
    /// The term that takes the root's place.
    pub(crate) replacement: Option<NodeId>,
}

/// The instructions below the root that a match looked at.
pub(crate) fn matched(builder: &Builder<'_>, rule: &Rule, bindings: &Bindings) -> Vec<Matched> {
    let mut found = IndexMap::<Value, Matched, FxBuildHasher>::default();
    for (node, instruction) in bindings.operations(rule) {
        let module = builder.module();
        let is_near =
            module.is_instruction(instruction) && module.home(instruction) == Some(builder.function);
        if instruction != builder.root && is_near {
            let pattern = rule[node].operation();
            let unlisted = Matched { instruction, listed: Flags::empty(), annotations: Vec::new() };
            found.entry(instruction).or_insert(unlisted).listed |=
                pattern.filter(|it| it.more_flags.is_empty()).map_or(Flags::all(), |it| it.flags);
        }
    }
    for Listed { instruction, place, name } in &bindings.listed {
        if let Some(matched) = found.get_mut(instruction) {
            matched.annotations.push((*place, name.clone()));
        }
    }
    found.into_values().collect()
}

impl<'a> Site<'a> {
    /// `rule` is the one that `id` names, or what that unfolds to.
    pub(crate) fn new(mut builder: Builder<'a>, id: RuleId, rule: &'a Rule, bindings: Bindings) -> Self {
        if builder.view.is_none() {
            builder.matched = matched(&builder, rule, &bindings);
        }
        let types = vec![None; rule.nodes.len()];
        Site { builder, id, rule, bindings, spellings: Vec::new(), types, replacement: None }
    }

    /// Lends the match to something that evaluates expressions.
    pub(crate) fn world<T>(&mut self, evaluate: impl FnOnce(&mut Matcher<'_>) -> T) -> T {
        let (builder, bindings) = (&self.builder, std::mem::take(&mut self.bindings));
        let matcher = Matcher::resume(builder.context(), self.id, builder.function, builder.root, bindings);
        let mut matcher = matcher.in_view(builder.view, None).unfolded(self.rule);
        let result = evaluate(&mut matcher);
        self.bindings = matcher.bindings;
        result
    }

    pub(crate) fn evaluate(&mut self, expr: &Expr) -> Datum {
        expr.constant().cloned().unwrap_or_else(|| self.world(|world| expr.evaluate(world)))
    }

    pub(crate) fn type_of(&self, id: NodeId) -> Planned<TypeId> {
        let why = "cannot infer the type of this; write it after a colon, as in `0: i32`";
        self.types[id.index()].ok_or_else(|| Fault::new(self.rule[id].span, why))
    }

    /// The spelling that was chosen for a source operation; any other node is its own.
    pub(crate) fn spelt(&self, id: NodeId) -> NodeId {
        self.spellings.iter().find(|pair| pair.0 == id).map_or(id, |pair| pair.1)
    }

    /// The nodes to build, operands first. On the way, this picks the spelling of each source
    /// operation, and binds each `_` and `..` to the root's own.
    pub(crate) fn term_nodes(&mut self, tops: &[NodeId]) -> Planned<Vec<NodeId>> {
        let (rule, mut stack, mut active) = (self.rule, tops.to_vec(), Vec::new());
        let mut seen = vec![false; rule.nodes.len()];
        while let Some(id) = stack.pop() {
            if self.bindings.get(id).is_some() || std::mem::replace(&mut seen[id.index()], true) {
                continue;
            }
            match &rule[id].kind {
                NodeKind::FromRoot(taken) => {
                    self.take_from_root(id, taken)?;
                    continue;
                }
                NodeKind::Either(choices) => {
                    let choice = self.spelling(choices);
                    self.spellings.push((id, choice));
                    stack.push(choice);
                }
                _ => rule[id].for_each_child(|child| stack.push(child)),
            }
            active.push(id);
        }
        active.sort_unstable();
        Ok(active)
    }

    /// The spelling that the root has, else one that the module declares, else the first.
    fn spelling(&self, choices: &[NodeId]) -> NodeId {
        let module = self.builder.module();
        let is_declared = |pattern: &dsl::Operation| match &pattern.callee {
            Callee::Named(callee) if let Name::Exact(name) = &callee.name => module.named(name).is_some(),
            _ => false,
        };
        let is_roots = |pattern: &dsl::Operation| {
            self.builder.root_operation().is_some_and(|root| same_head(module, pattern, root))
        };
        let find = |test: &dyn Fn(&dsl::Operation) -> bool| {
            choices.iter().copied().find(|&choice| self.rule[choice].operation().is_some_and(test))
        };
        find(&is_roots).or_else(|| find(&is_declared)).unwrap_or(choices[0])
    }

    /// The operands that the match saw, in the order in which it saw them.
    pub(crate) fn root_operands(&self) -> Operands {
        let Some(form) = &self.builder.form else { return Operands::new() };
        let mut visible = Operands::from_slice(form.visible(self.builder.module()));
        if self.bindings.swapped {
            visible.swap(0, 1);
        }
        visible
    }

    pub(crate) fn root_successors(&self) -> &[Value] {
        self.builder.form.as_ref().map_or(&[], |form| form.successors(self.builder.module()))
    }

    fn take_from_root(&mut self, id: NodeId, taken: &dsl::FromRoot) -> Planned<()> {
        let (op, operands) = (self.builder.root_operation().map(|root| root.op), self.root_operands());
        let bound = match taken.pick(op, &operands, self.root_successors()) {
            Some(values) if taken.is_list() => Bound::Many(values.into()),
            Some(&[value]) => Bound::One(value),
            _ => return Err(Fault::new(self.rule[id].span, "the root has no operand in this place")),
        };
        self.bindings.bind(id, bound);
        Ok(())
    }

    /// Which of the root's operands these operands of a term are. Their values cannot tell, since a call
    /// can pass one value in two ways.
    pub(crate) fn passed(&self, written: &[NodeId]) -> Vec<Forwarded> {
        let (mut passed, mut to) = (Vec::new(), 0);
        for &node in written {
            let length = self.bindings.length(&[node]);
            if let Some(from) = self.place_in_root(node) {
                passed.push(Forwarded { from, to, length, is_list: self.rule[node].is_list() });
            }
            to += length;
        }
        passed
    }

    fn place_in_root(&self, node: NodeId) -> Option<usize> {
        let root = self.builder.root_operation()?;
        self.bindings.get(node)?;
        if let NodeKind::FromRoot(taken) = &self.rule[node].kind {
            let places: Vec<_> = (0..self.root_operands().len()).collect();
            return Some(taken.pick(Some(root.op), &places, &[])?.first().copied().unwrap_or(places.len()));
        }
        let mut heads = self.rule.root.heads.iter().filter(|&&head| self.bindings.get(head).is_some());
        let pattern = heads.find_map(|&head| self.rule[head].operation())?;
        let number = pattern.operands.iter().position(|&operand| self.rule.is_named(operand, node))?;
        let place = self.bindings.length(&pattern.operands[..number]);
        Some(if self.bindings.swapped && place < 2 { 1 - place } else { place })
    }

    /// The function, variable or alias that a term changes: the root, or the first that the match or the scope found.
    /// A `fn` that found none is the function of the root.
    pub(crate) fn matched_symbol(&self, op: Op) -> Option<Value> {
        let module = self.builder.module();
        let nodes = self.bindings.operations(self.rule).filter(|(node, _)| !self.rule.is_term(*node));
        let found = nodes.filter(|(node, _)| self.rule[*node].symbol() == Some(op)).map(|(_, value)| value);
        let mut all = [self.builder.root].into_iter().chain(found).chain([self.builder.function]);
        all.find(|&value| module.symbol_kind(value) == Some(op))
    }

    /// The `name` that a term for a symbol writes.
    pub(crate) fn written_name(&mut self, term: &dsl::Operation) -> Option<Symbol> {
        self.evaluate(term.property(Property::Name)?).as_text().map(Symbol::from)
    }

    /// The matched call whose callee a name with `*` stands for.
    pub(crate) fn matched_call(&self, glob: &dsl::Glob) -> Option<&ir::Operation> {
        let module = self.builder.module();
        let below = self.builder.matched.iter().filter_map(|matched| module.operation(matched.instruction));
        let mut calls = self.builder.root_operation().into_iter().chain(below);
        calls.find(|call| module.callee_names(call).any(|name| glob.matches(name)))
    }

    /// The name of the function or machine opcode of a term, once it is known. A matched function
    /// may have none of its own.
    pub(crate) fn callee_name(&mut self, operation: &dsl::Operation) -> Option<Symbol> {
        match &operation.callee {
            Callee::Named(callee) => self.name(&callee.name),
            Callee::Matched(glob) => {
                self.builder.module().callee_names(self.matched_call(glob)?).last().cloned()
            }
            _ => None,
        }
    }

    pub(crate) fn name(&mut self, name: &Name) -> Option<Symbol> {
        match name {
            Name::Computed(spelling, _) => self.evaluate(spelling).as_text().map(Symbol::from),
            Name::Exact(name) => Some(name.clone()),
            Name::Glob(glob) => Some(glob.pattern().into()),
        }
    }

    /// Whether a term takes from the root what it leaves out. `name` is its [`Self::callee_name`].
    pub(crate) fn is_like_root(&self, operation: &dsl::Operation, name: Option<&Symbol>) -> bool {
        let Some(root) = self.builder.root_operation().filter(|it| !it.is_placeholder()) else {
            return false;
        };
        operation.is_like(root.op, || match &operation.callee {
            Callee::Value(callee) => {
                let own = self.builder.form.as_ref().and_then(|form| form.operands.last().copied());
                root.has_callee_operand() && self.bindings.value(*callee) == own
            }
            Callee::Matched(glob) => self.matched_call(glob).is_some_and(|call| call.callee == root.callee),
            _ => self.builder.module().callee_names(root).any(|own| Some(own) == name),
        })
    }
}

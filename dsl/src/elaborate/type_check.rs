//! What can be checked about a rule's types and terms before it fires.

use smallvec::{SmallVec, smallvec};

use super::{Elaborated, Elaborator};
use crate::datum::Datum;
use crate::diagnostic::Diagnostic;
use crate::expr::Variables;
use crate::inheritance::Likeness;
use crate::name::Name;
use crate::op::{Op, Signature, Traits};
use crate::property::Property;
use crate::root::{Root, RootKind};
use crate::rule::{Callee, Level, NodeId, NodeKind, Operation};
use crate::signature::{Operand, check_property, check_signature};
use crate::types::Class;
use crate::typing::{Conflict, Typing};

type Nodes = SmallVec<[NodeId; 32]>;

/// The terms of a rule.
#[derive(Default)]
pub(super) struct Terms {
    pub(super) all: Vec<NodeId>,
    /// The one that takes the root's place, if it must have the root's type.
    pub(super) replacement: Option<NodeId>,
    /// The first node that belongs to a term and not to the match.
    pub(super) first_node: usize,
}

impl Elaborator<'_, '_> {
    pub(super) fn check_types(&self, root: &Root, terms: &Terms) -> Elaborated<Typing<'_>> {
        let matched = self.reachable(&[root.node], 0, false);
        let built = self.reachable(&terms.all, terms.first_node, true);
        self.check_flow(&built)?;
        built.iter().try_for_each(|&node| self.check_buildable(node, root))?;

        let mut typing = Typing::new(&self.nodes, self.variables.len());
        if self.level == Level::Machine {
            return Ok(typing);
        }
        let mut world = Variables(vec![None; self.variables.len()]);
        let report = |Conflict { node, message }| {
            let (problem, advice) = message.split_once("; ").map_or((&*message, None), |(a, b)| (a, Some(b)));
            let error =
                Diagnostic::error(self.nodes[node.index()].span, format!("mismatched types: {problem}"));
            Diagnostic { help: advice.map(Into::into), ..error }
        };
        typing.solve(&matched, &mut world).map_err(report)?;
        (0..terms.first_node).for_each(|index| typing.promise(NodeId::new(index)));

        let built = self.without_static_arms(built, terms, &mut typing);

        // A term can write a type on a matched value, so those are visited again.
        let active: Nodes = matched.iter().chain(&built).copied().collect();
        if let Some(term) = terms.replacement
            && (typing.class_of(root.node) != Class::VOID || !self.has_effect(term))
        {
            typing.link(root.node, term);
        }
        let in_term = |conflict: Conflict| {
            let is_matched = conflict.node.index() < terms.first_node;
            let error = report(conflict);
            match terms.all.last().filter(|term| is_matched && term.index() >= terms.first_node) {
                Some(term) => error.label(self.nodes[term.index()].span, "needed by this term"),
                None => error,
            }
        };
        typing.solve(&active, &mut world).map_err(in_term)?;
        if !built.iter().all(|&node| typing.is_determined(node)) {
            typing.default_indices(&built).map_err(report)?;
            self.promise_what_a_match_tells(root, terms, &built, &mut typing);
            typing.solve(&active, &mut world).map_err(in_term)?;
        }
        if !terms.all.is_empty() {
            self.check_at_each_root(root, terms).map_err(in_term)?;
        }
        built.iter().try_for_each(|&node| self.check_instruction(node, &typing)).map_err(report)?;

        if let Some(bits) =
            self.hexadecimals.iter().find(|&&node| Class::FLOATS.contains(typing.class_of(node)))
        {
            return Err(Diagnostic::error(
                self.nodes[bits.index()].span,
                "a floating-point constant is written in decimal",
            )
            .help("to build one from its bits, write `bitcast(0x3F800000: i32)`"));
        }
        match built.iter().rfind(|&&node| !typing.is_determined(node)) {
            Some(node) => {
                Err(Diagnostic::error(self.nodes[node.index()].span, "cannot infer the type of this")
                    .help("write it after a colon, as in `zext(%x): i64`"))
            }
            None => Ok(typing),
        }
    }

    /// Notes every type that is unknown now, but will be known when the rule fires.
    fn promise_what_a_match_tells(
        &self,
        root: &Root,
        terms: &Terms,
        built: &[NodeId],
        typing: &mut Typing<'_>,
    ) {
        for index in (0..self.variables.len()).filter(|&index| self.promised_variables.contains(index)) {
            typing.promise_variable(index);
        }
        for variable in &self.row_variables {
            typing.promise_variable(variable.index());
        }
        for &node in built {
            self.promise_from_context(node, root, typing);
        }
        let in_any_alternative = self.reachable(&[root.node], 0, true);
        for &node in built {
            if !typing.constants_behind(node, &in_any_alternative).is_empty() {
                typing.promise(node);
            }
        }
        self.promise_from_use(&terms.all, typing);
    }

    fn promise_from_use(&self, terms: &[NodeId], typing: &mut Typing<'_>) {
        for &term in terms.iter().filter(|&&term| self.takes_type_from_use(term)) {
            typing.promise(term);
        }
    }

    /// The terms that are typed before a match. A static arm is typed only when it is chosen, and may then
    /// give a type to whatever it uses.
    fn without_static_arms(&self, mut built: Nodes, terms: &Terms, typing: &mut Typing<'_>) -> Nodes {
        let is_static = |node: NodeId| matches!(self.kind(node), NodeKind::StaticIf(_));
        if !built.iter().any(|&node| is_static(node)) {
            return built;
        }
        let mut is_typed = vec![false; self.nodes.len()];
        terms.all.iter().for_each(|top| is_typed[top.index()] = true);
        for &id in built.iter().rev() {
            let node = &self.nodes[id.index()];
            if is_typed[id.index()] && !is_static(id) {
                node.for_each_child(|child| is_typed[child.index()] = true);
            } else {
                node.for_each_child(|child| typing.promise(child));
                if let NodeKind::Again(next) = &node.kind {
                    next.iter().for_each(|next| typing.promise(next.variable));
                }
            }
        }
        built.retain(|node| is_typed[node.index()]);
        built
    }

    /// The nodes from `first` on that `tops` are made of, operands first. `choices` says whether to
    /// look into alternatives and static arms.
    pub(super) fn reachable(&self, tops: &[NodeId], first: usize, choices: bool) -> Nodes {
        let mut reached: SmallVec<[bool; 64]> = smallvec![false; self.nodes.len()];
        tops.iter().for_each(|top| reached[top.index()] = true);
        // A node comes after its operands.
        for (index, node) in self.nodes.iter().enumerate().skip(first).rev() {
            if reached[index]
                && (choices || !matches!(node.kind, NodeKind::Either(_) | NodeKind::StaticIf(_)))
            {
                node.for_each_child(|child| reached[child.index()] = true);
            }
        }
        (first..reached.len()).filter(|&index| reached[index]).map(NodeId::new).collect()
    }

    /// Checks a term as LLVM would, if nothing about it is left to the match.
    fn check_instruction(&self, id: NodeId, typing: &Typing<'_>) -> Result<(), Conflict> {
        let Some(term @ Operation { op: Some(op), likeness: Likeness::Never, .. }) =
            self.nodes[id.index()].operation()
        else {
            return Ok(());
        };
        if op.is(Traits::SYMBOL) {
            return Ok(());
        }
        let property = |wanted: Property| match term.property(wanted) {
            // A plain access is built without its scope.
            Some(value) if wanted != Property::Scope => value.evaluate(&mut Variables(Vec::new())),
            _ => wanted.default(),
        };
        let is_known = |&own: &Property| {
            term.property(own).is_none_or(|it| it.is_decided_by(|_| false))
                && check_property(*op, own, &property(own)).is_ok()
        };
        // The solver has said all that there is to say of the others.
        let asks_more = !op.info().properties.is_empty() && op.info().properties.iter().all(is_known);
        let operand = |(place, &node): (usize, &NodeId)| {
            let constant = match self.kind(node) {
                NodeKind::Number(number) => number.constant().and_then(Datum::to),
                _ => None,
            };
            let may_pick_field = *op == Op::GetElementPtr && place >= 2;
            if may_pick_field && constant.is_none() || self.nodes[node.index()].is_list() {
                return None;
            }
            Some(Operand { ty: typing.type_of(node)?, constant })
        };
        let operands: Option<SmallVec<[_; 4]>> = term.operands.iter().enumerate().map(operand).collect();
        match (operands, typing.type_of(id)) {
            (Some(operands), Some(result)) if asks_more && *op != Op::Alloca => {
                check_signature(*op, &property, result, &operands)
                    .map_err(|message| Conflict { node: id, message })
            }
            _ => Ok(()),
        }
    }

    fn is_literal(&self, node: NodeId) -> bool {
        matches!(self.kind(node), NodeKind::Number(_) | NodeKind::Special(_))
    }

    /// Whether a term can have no type but the one that its place gives it.
    fn takes_type_from_use(&self, node: NodeId) -> bool {
        self.is_literal(node) || self.nodes[node.index()].is_compound()
    }

    /// Whether a term does more than give a value, so that it can replace a root that gives none.
    fn has_effect(&self, term: NodeId) -> bool {
        match self.kind(term) {
            _ if self.nodes[term.index()].symbol().is_some() => false,
            NodeKind::Operation(operation) => operation.op.is_none_or(|op| !op.is(Traits::PURE)),
            NodeKind::Assemble(_) => false,
            kind => matches!(kind, NodeKind::Either(_)) || self.nodes[term.index()].is_compound(),
        }
    }

    /// Notes the types that will come from the root, a declaration or LLVM when the rule fires.
    fn promise_from_context(&self, node: NodeId, root: &Root, typing: &mut Typing<'_>) {
        let NodeKind::Operation(operation) = self.kind(node) else {
            match self.kind(node) {
                NodeKind::Exit(Some(returned)) => typing.promise(*returned),
                NodeKind::StaticIf(_) => typing.promise(node),
                NodeKind::Fold(_) => {}
                _ if self.takes_type_from_use(node) => {}
                _ => typing.promise(node),
            }
            return;
        };
        if let Some(op) = self.nodes[node.index()].symbol() {
            // It has the type of the symbol that it stands for or of the root, and an initialiser its variable's.
            if operation.operands.is_empty() || op.info().signature != Signature::Passed {
                typing.promise(node);
                operation.operands.iter().for_each(|&operand| typing.promise(operand));
            }
            return;
        }
        // Which operand is which is known only when the list is.
        if operation.operands.iter().any(|&it| matches!(self.kind(it), NodeKind::Comprehension(_))) {
            typing.promise(node);
            operation.operands.iter().for_each(|&operand| typing.promise(operand));
        }
        // A suffix gives types even where the operands are left to the root, or the suffix to the match.
        let known_callee = matches!(&operation.callee, Callee::Named(callee)
            if callee.intrinsic.is_some() && callee.types.is_none() && matches!(callee.name, Name::Exact(_)));
        // These have a second type, which a root that makes the same call can give.
        let known_callee =
            known_callee && !matches!(operation.signature(), Some(Signature::ThreeWay | Signature::Masked));
        let signature = operation.op.map_or(Signature::Call, |op| op.info().signature);
        let is_call = signature == Signature::Call && !known_callee;
        let inherits = root.kinds.contains(&RootKind::Instruction(operation.op)) && !known_callee;
        if is_call || signature == Signature::Alloca || inherits && !operation.op.is_some_and(Op::is_cast) {
            typing.promise(node);
        }
        if is_call || inherits || operation.op == Some(Op::Ret) {
            self.promise_from_use(&operation.operands, typing);
        }
    }
}

//! The types of a rule's terms at one match.

use dsl::{
    Action, ActionKind, Conflict, Datum, Expr, NodeId, NodeKind, Op, Property, Signature, Traits, Type,
    Typing,
};
use rustc_hash::FxHashSet;

use crate::build::Site;
use crate::fault::{Fault, Planned, at};
use crate::host::{NoOverload, Overload};
use crate::ir::{Module, TypeId};
use crate::matcher::{Bound, Operands};

/// Where a type can come from when the terms themselves do not settle it, the surest first.
#[derive(Clone, Copy)]
enum Evidence {
    Declaration,
    Root,
    /// LLVM's table of intrinsics, and a matched constant where that leaves the choice.
    Intrinsic,
    Constant,
    Default,
}

/// An operand of a term.
#[derive(Clone, Copy)]
enum Operand {
    Written(NodeId),
    /// One of those that a `..` stands for.
    Listed(TypeId),
}

struct Inference<'i, 'a> {
    site: &'i mut Site<'a>,
    actions: &'i [Action],
    active: &'i [NodeId],
    /// By node, whether a term or a `br exit` takes its value.
    used: Vec<bool>,
    typing: Typing<'a>,
}

/// Past this many terms, which only lists make, solving after each hint would take too long.
const MAX_SOLVED_SINGLY: usize = 256;

pub(super) fn infer(site: &mut Site<'_>, actions: &[Action], active: &[NodeId]) -> Planned<()> {
    let rule = site.rule;
    let exits = actions.iter().filter(|action| matches!(action.kind, ActionKind::Exit(_)));
    let used = dsl::used_values(&rule.nodes, active, &Vec::from_iter(exits.filter_map(|it| it.kind.term())));
    let mut inference =
        Inference { site, actions, active, used, typing: Typing::new(&rule.nodes, rule.variables.len()) };
    inference.drop_unwanted_operands();
    inference.constrain().map_err(|conflict| inference.fault(conflict))?;
    inference.solve()?;
    for source in
        [Evidence::Declaration, Evidence::Root, Evidence::Intrinsic, Evidence::Constant, Evidence::Default]
    {
        inference.draw_on(source)?;
    }
    let Inference { site, typing, .. } = inference;
    for &id in active {
        site.types[id.index()] = typing.type_of(id).map(|ty| site.builder.unit.module.intern_type(ty));
    }
    Ok(())
}

impl<'a> Inference<'_, 'a> {
    fn fault(&self, Conflict { node, message }: Conflict) -> Fault {
        Fault::new(self.site.rule[node].span, format!("mismatched types: {message}"))
    }

    fn solve(&mut self) -> Planned<()> {
        self.site
            .world(|world| self.typing.solve(self.active, world))
            .map_err(|conflict| self.fault(conflict))
    }

    fn operations(&self) -> impl Iterator<Item = (NodeId, &'a dsl::Operation)> + use<'a> {
        let rule = self.site.rule;
        Vec::from(self.active).into_iter().filter_map(move |id| Some((id, rule[id].operation()?)))
    }

    /// A callee without parentheses takes the root's operands, unless it is known to take none.
    fn drop_unwanted_operands(&mut self) {
        for (_, operation) in self.operations() {
            let &[only] = &operation.operands[..] else { continue };
            let is_bare = matches!(&self.site.rule[only].kind, NodeKind::FromRoot(taken) if taken.is_bare);
            let Some(name) = self.site.callee_name(operation).filter(|_| is_bare) else { continue };
            let builder = &mut self.site.builder;
            let signature = match builder.symbol(&name).filter(|&it| builder.module().is_function(it)) {
                Some(function) => Some(builder.module().function(function).signature.clone()),
                None if builder.unit.host.is_intrinsic(&name) => {
                    builder.overload(&name, &[None]).ok().map(|it| it.signature)
                }
                None => None,
            };
            if signature.is_some_and(|it| it.parameters.is_empty() && !it.variadic) {
                self.site.bindings.bind(only, Bound::Many(Operands::new()));
            }
        }
    }

    /// What is certain: the types of matched values, of the replacement, and of what is returned.
    fn constrain(&mut self) -> Result<(), Conflict> {
        for (id, phi) in self.operations() {
            let operands = if self.op(phi) == Op::Phi { self.operands(phi) } else { continue };
            for operand in operands.into_iter().step_by(2) {
                if let Operand::Written(entry) = operand {
                    self.typing.link(id, entry);
                }
            }
        }
        let (site, typing) = (&*self.site, &mut self.typing);
        let (builder, module) = (&site.builder, site.builder.module());
        for (index, bound) in site.bindings.nodes().iter().enumerate() {
            if let Some(Bound::One(value)) = bound {
                typing.assign(NodeId::new(index), builder.type_of(builder.bound(*value)))?;
            }
        }
        site.spellings.iter().for_each(|&(source, spelling)| typing.link(source, spelling));
        typing.inherited_indices =
            builder.root_operation().map(|root| root.property(Property::Indices)).into();
        let (root, returned) = (&module[builder.root_type()], &module[builder.return_type()]);
        for (number, action) in self.actions.iter().enumerate() {
            let is_last = number + 1 == self.actions.len();
            match action.kind {
                ActionKind::Replace(term) if !root.is_void() && (is_last || !has_effect(site, term)) => {
                    typing.assign(term, root)?;
                }
                ActionKind::Exit(Some(term)) if !returned.is_void() => typing.assign(term, returned)?,
                _ => {}
            }
        }
        for &id in self.active {
            let value = match &site.rule[id].kind {
                NodeKind::Exit(Some(value)) => *value,
                NodeKind::Operation(ret) if let (Some(Op::Ret), &[value]) = (ret.op, &ret.operands[..]) => {
                    value
                }
                _ => continue,
            };
            if !returned.is_void() && !site.rule[value].is_list() {
                typing.assign(value, returned)?;
            }
        }
        Ok(())
    }

    fn draw_on(&mut self, source: Evidence) -> Planned<()> {
        if self.active.iter().all(|&id| self.typing.type_of(id).is_some()) {
            return Ok(());
        }
        match source {
            Evidence::Constant => return self.type_constants(),
            Evidence::Default => {
                self.typing.default_indices(self.active).map_err(|conflict| self.fault(conflict))?;
                self.solve()?;
            }
            _ => {}
        }
        if self.active.len() > MAX_SOLVED_SINGLY {
            let hints = self.operations().flat_map(|(id, it)| self.hints(source, id, it).unwrap_or_default());
            let hints = hints.collect();
            self.adopt_if_consistent(hints);
        }
        for (id, operation) in self.operations() {
            let hints = self.hints(source, id, operation)?;
            self.adopt(hints)?;
        }
        Ok(())
    }

    fn hints(
        &mut self,
        source: Evidence,
        id: NodeId,
        operation: &dsl::Operation,
    ) -> Planned<Vec<(NodeId, Type)>> {
        let mut parts = operation.operands.iter().filter(|&&it| !self.site.rule[it].is_list()).chain([&id]);
        if parts.all(|&part| self.typing.type_of(part).is_some()) {
            return Ok(Vec::new());
        }
        Ok(match source {
            _ if let Some(op) = self.site.rule[id].symbol() => self.by_symbol(source, id, op, operation),
            Evidence::Declaration => self.by_declaration(id, operation),
            Evidence::Root => self.by_root(id, operation),
            Evidence::Intrinsic => self.by_intrinsic(id, operation).unwrap_or_default(),
            _ => self.by_default(id, operation)?,
        })
    }

    /// A term for a symbol has the type of the one that it changes or reuses, and an initialiser its variable's.
    fn by_symbol(
        &mut self,
        source: Evidence,
        id: NodeId,
        op: Op,
        term: &dsl::Operation,
    ) -> Vec<(NodeId, Type)> {
        let name = self.site.written_name(term).filter(|name| !name.is_empty());
        let contents = term.property(Property::Type).map(|ty| self.site.evaluate(ty));
        let (builder, module) = (&self.site.builder, self.site.builder.module());
        let known = match op {
            Op::Parameter if module.is_function(builder.function) => {
                let mut arguments = module.function(builder.function).arguments.iter().copied();
                let named = arguments.find(|&it| name.is_some() && module.argument_name(it) == name.as_ref());
                named.or(self.site.matched_symbol(op).filter(|&it| it == builder.root))
            }
            Op::Variable => self.site.matched_symbol(op).or_else(|| module.named(&name?)),
            _ => self.site.matched_symbol(op),
        };
        let mut hints = Vec::new();
        let contents = contents.or_else(|| Some(module.global(known?)?.description.property(Property::Type)));
        match (source, op, term.operands.first(), known) {
            (Evidence::Root, Op::Variable, Some(&initialiser), _) if let Some(Datum::Type(ty)) = contents => {
                hints.push((initialiser, ty));
            }
            (Evidence::Default, Op::Variable, _, None) => {
                hints.push((id, Type::ptr(builder.unit.host.variable_space())))
            }
            _ => {}
        }
        let is_passed = op.info().signature == Signature::Passed && !term.operands.is_empty();
        if matches!((source, is_passed), (Evidence::Root, false) | (Evidence::Default, true)) {
            hints.extend(known.map(|known| (id, module.type_of(known).clone())));
        }
        hints
    }

    /// Takes all the hints at once. If one of them should have given way to another, it takes none.
    fn adopt_if_consistent(&mut self, hints: Vec<(NodeId, Type)>) {
        let (typing, mark) = (self.typing.clone(), self.site.bindings.mark());
        if self.adopt(hints).is_err() {
            self.typing = typing;
            self.site.bindings.undo(mark);
        }
    }

    fn adopt(&mut self, mut hints: Vec<(NodeId, Type)>) -> Planned<()> {
        hints.retain(|(node, _)| self.typing.type_of(*node).is_none());
        if hints.is_empty() {
            return Ok(());
        }
        for (node, ty) in hints {
            if self.typing.type_of(node).is_none() {
                self.typing.assign(node, &ty).map_err(|conflict| self.fault(conflict))?;
            }
        }
        self.solve()
    }

    fn type_constants(&mut self) -> Planned<()> {
        // The fields of a struct are numbered in `i32`, whatever the number was before.
        let geps = self.operations().filter(|(_, operation)| operation.op == Some(Op::GetElementPtr));
        let inner: FxHashSet<_> = geps.flat_map(|(_, gep)| gep.operands.iter().skip(2)).collect();
        let numbers = self.active.iter().filter(|id| !inner.contains(id));
        if self.active.len() > MAX_SOLVED_SINGLY {
            self.adopt_if_consistent(numbers.clone().filter_map(|&id| self.by_constant(id)).collect());
        }
        for &id in numbers {
            self.adopt(Vec::from_iter(self.by_constant(id)))?;
        }
        Ok(())
    }

    fn by_constant(&self, id: NodeId) -> Option<(NodeId, Type)> {
        let ty = self.matched_type(id)?;
        self.typing.class_of(id).admits(&ty).then_some((id, ty))
    }

    /// The type that a number had where the match found it.
    fn matched_type(&self, id: NodeId) -> Option<Type> {
        let (site, rule) = (&*self.site, self.site.rule);
        let NodeKind::Number(wanted @ Expr::Var(_)) = &rule[id].kind else { return None };
        let is_same =
            |node: &NodeId| matches!(&rule[*node].kind, NodeKind::Number(number) if number == wanted);
        let matched = (0..rule.nodes.len()).map(NodeId::new).take_while(|&node| !rule.is_term(node));
        let constant = matched.filter(is_same).find_map(|it| site.bindings.value(it))?;
        Some(site.builder.type_of(site.builder.bound(constant)).clone())
    }

    fn operands(&self, operation: &dsl::Operation) -> Vec<Operand> {
        let builder = &self.site.builder;
        let expand = |&node: &NodeId| match self.site.bindings.get(node) {
            Some(Bound::Many(values)) => {
                values.iter().map(|&value| Operand::Listed(builder.type_id(builder.bound(value)))).collect()
            }
            _ => vec![Operand::Written(node)],
        };
        operation.operands.iter().flat_map(expand).collect()
    }

    /// Gives the written operands the types in their places.
    fn by_place(&self, operation: &dsl::Operation, types: &[TypeId]) -> Vec<(NodeId, Type)> {
        let typed = |(operand, &ty): (Operand, &TypeId)| match operand {
            Operand::Written(node) => Some((node, self.site.builder.module()[ty].clone())),
            Operand::Listed(_) => None,
        };
        self.operands(operation).into_iter().zip(types).filter_map(typed).collect()
    }

    fn by_signature(
        &self,
        id: NodeId,
        operation: &dsl::Operation,
        signature: &crate::ir::Signature,
    ) -> Vec<(NodeId, Type)> {
        let mut hints = self.by_place(operation, &signature.parameters);
        hints.push((id, self.site.builder.module()[signature.result].clone()));
        hints
    }

    fn by_declaration(&mut self, id: NodeId, operation: &dsl::Operation) -> Vec<(NodeId, Type)> {
        let named = self.site.callee_name(operation).and_then(|name| self.site.builder.symbol(&name));
        let module = self.site.builder.module();
        let function = match &operation.callee {
            dsl::Callee::Matched(glob) => self
                .site
                .matched_call(glob)
                .filter(|call| module.intrinsic(call).is_none())
                .and_then(|it| it.function()),
            _ => named.filter(|&it| module.is_function(it)),
        };
        function.map_or(Vec::new(), |it| self.by_signature(id, operation, &module.function(it).signature))
    }

    fn by_root(&mut self, id: NodeId, operation: &dsl::Operation) -> Vec<(NodeId, Type)> {
        let name = self.site.callee_name(operation);
        let (site, builder, op) = (&*self.site, &self.site.builder, self.op(operation));
        if !site.is_like_root(operation, name.as_ref()) || op.is_cast() {
            return Vec::new();
        }
        let own: Vec<_> =
            site.root_operands().into_iter().map(|it| builder.type_id(builder.bound(it))).collect();
        let mut hints = if op == Op::GetElementPtr { Vec::new() } else { self.by_place(operation, &own) };
        hints.retain(|(node, ty)| {
            site.rule[*node].operation().is_none() && self.typing.class_of(*node).admits(ty)
        });
        let follows_from_operands = op.is(Traits::PURE) && op != Op::Alloca;
        let is_open = operation.op.is_none()
            || self.operands(operation).iter().any(|it| matches!(it, Operand::Listed(_)));
        let root = &builder.module()[builder.root_type()];
        if (is_open || !follows_from_operands) && self.typing.class_of(id).admits(root) {
            hints.push((id, root.clone()));
        }
        hints
    }

    fn op(&self, operation: &dsl::Operation) -> Op {
        operation.op.or(self.site.builder.root_operation().map(|root| root.op)).unwrap_or(Op::Call)
    }

    /// The result's type and the operands', as far as they are known.
    fn known_types(&mut self, id: NodeId, operation: &dsl::Operation) -> Vec<Option<TypeId>> {
        let parts: Vec<_> = [Operand::Written(id)].into_iter().chain(self.operands(operation)).collect();
        let known = |part| match part {
            Operand::Written(node) => {
                self.typing.type_of(node).map(|ty| self.site.builder.unit.module.intern_type(ty))
            }
            Operand::Listed(ty) => Some(ty),
        };
        parts.into_iter().map(known).collect()
    }

    /// `None` if the term calls no intrinsic, or one whose overload cannot be told yet.
    fn by_intrinsic(&mut self, id: NodeId, operation: &dsl::Operation) -> Option<Vec<(NodeId, Type)>> {
        let name =
            self.site.callee_name(operation).filter(|name| self.site.builder.unit.host.is_intrinsic(name))?;
        let (mut known, operands) = (self.known_types(id, operation), self.operands(operation));
        loop {
            let unit = &mut self.site.builder.unit;
            let open = match unit.host.overload(unit.module, &name, &known) {
                Ok(Overload { signature, .. }) => return Some(self.by_signature(id, operation, &signature)),
                Err(NoOverload::Open(places)) => places,
                Err(NoOverload::Impossible(_)) => return None,
            };
            let matched_type = |place: usize| match operands[place.checked_sub(1)?] {
                Operand::Written(node) => Some((place, self.matched_type(node)?)),
                Operand::Listed(_) => None,
            };
            let (place, ty) = open.into_iter().find_map(matched_type)?;
            known[place] = Some(self.site.builder.unit.module.intern_type(&ty));
        }
    }

    fn by_default(&mut self, id: NodeId, operation: &dsl::Operation) -> Planned<Vec<(NodeId, Type)>> {
        let op = self.op(operation);
        if op == Op::Alloca {
            return Ok(vec![(id, Type::ptr(self.site.builder.unit.host.stack_space()))]);
        }
        if let Some(name) =
            self.site.callee_name(operation).filter(|name| self.site.builder.unit.host.is_intrinsic(name))
        {
            let known = self.known_types(id, operation);
            let overload = self.site.builder.overload(&name, &known).map_err(at(self.site.rule[id].span))?;
            return Ok(self.by_signature(id, operation, &overload.signature));
        }
        let is_call = op.info().signature == Signature::Call;
        let unused = self.unused_result(id).filter(|ty| is_call || self.typing.class_of(id).admits(ty));
        Ok(Vec::from_iter(unused.map(|ty| (id, ty))))
    }

    /// The type of a term that no other uses: the root's if it stands for a call that ends a block.
    fn unused_result(&self, id: NodeId) -> Option<Type> {
        let (site, builder) = (&*self.site, &self.site.builder);
        let id = site.spellings.iter().find(|pair| pair.1 == id).map_or(id, |pair| pair.0);
        if self.used[id.index()] {
            return None;
        }
        let action = self.actions.iter().find(|action| action.kind.term() == Some(id));
        let ends_block =
            site.rule[id].operation().and_then(|it| it.op).is_some_and(|op| op.is(Traits::TERMINATOR));
        let replaces = action.map_or(ends_block, |action| action.kind != ActionKind::Build(id))
            && builder.root_operation().is_some_and(|root| root.is_terminator());
        Some(builder.module()[if replaces { builder.root_type() } else { Module::VOID }].clone())
    }
}

/// Whether a term before a branch may be there for its effect, and not to give the root's value.
fn has_effect(site: &Site<'_>, term: NodeId) -> bool {
    match &site.rule[site.spelt(term)].kind {
        _ if !site.rule.is_term(term) => false,
        NodeKind::Operation(operation) => operation.op.is_none_or(|op| !op.is(Traits::PURE)),
        NodeKind::Sequence(steps) => steps.last().is_none_or(|&last| has_effect(site, last)),
        NodeKind::If(branch) => {
            branch.otherwise.is_none_or(|other| has_effect(site, branch.then) && has_effect(site, other))
        }
        NodeKind::Loop(repeated) => has_effect(site, repeated.body),
        NodeKind::Again(_) | NodeKind::Exit(_) => true,
        _ => false,
    }
}

//! The types of a rule's terms at one match.

use dsl::{Action, ActionKind, Callee, Conflict, Datum, Name, NodeId, NodeKind, Op, Property};
use dsl::{Signature, Symbol, Traits, Type, Typing};

use super::{Planned, Planner};
use crate::index::same_head;
use crate::ir::{self, Module, TypeId};
use crate::matcher::{Bound, Operands};
use crate::outcome::Fault;

/// Where a type can come from when the terms themselves do not settle it, the surest first.
#[derive(Clone, Copy)]
enum Source {
    Declaration,
    Root,
    Default,
}

impl<'a> Planner<'a> {
    pub(super) fn infer(&mut self, actions: &[Action]) -> Planned<()> {
        let is_used = |action: &&Action| {
            !matches!(action.kind, ActionKind::Exit(_)) || self.return_type() != Module::VOID
        };
        let tops: Vec<_> = actions.iter().filter(is_used).filter_map(|action| action.kind.term()).collect();
        let active = self.term_nodes(&tops)?;
        let mut typing = Typing::new(&self.rule.nodes, self.rule.variables.len());
        let rule = self.rule;
        let fault =
            |Conflict { node, message }| Fault::new(rule[node].span, format!("mismatched types: {message}"));
        self.constrain(actions, &active, &mut typing).map_err(fault)?;
        self.world(|world| typing.solve(&active, world)).map_err(fault)?;
        for source in [Source::Declaration, Source::Root, Source::Default] {
            if matches!(source, Source::Default) {
                typing.default_indices(&active).map_err(fault)?;
                self.world(|world| typing.solve(&active, world)).map_err(fault)?;
            }
            for &id in &active {
                let Some(operation) = rule[id].operation() else { continue };
                let mut parts = operation.operands.iter().filter(|&&it| !self.is_rest(it)).chain([&id]);
                if parts.all(|&part| typing.type_of(part).is_some()) {
                    continue;
                }
                for (node, ty) in self.hints(source, id, operation, &typing, actions)? {
                    if typing.type_of(node).is_none() {
                        typing.assign(node, &ty).map_err(fault)?;
                    }
                }
                self.world(|world| typing.solve(&active, world)).map_err(fault)?;
            }
        }
        for &id in &active {
            self.types[id.index()] = typing.type_of(id).map(|ty| self.builder.module.intern_type(ty));
        }
        Ok(())
    }

    /// The nodes to build, operands first. On the way, this picks the spelling of each source
    /// operation, and binds each `_` and `..` to the root's own.
    pub(super) fn term_nodes(&mut self, tops: &[NodeId]) -> Planned<Vec<NodeId>> {
        let (rule, mut stack, mut active) = (self.rule, tops.to_vec(), Vec::new());
        let mut seen = vec![false; rule.nodes.len()];
        while let Some(id) = stack.pop() {
            if self.site.bindings.get(id).is_some() || std::mem::replace(&mut seen[id.index()], true) {
                continue;
            }
            active.push(id);
            match &rule[id].kind {
                NodeKind::Either(choices) => {
                    let choice = self.spelling(choices);
                    self.spellings.push((id, choice));
                    stack.push(choice);
                    continue;
                }
                NodeKind::Fold(fold) => {
                    [fold.so_far, fold.lane].iter().for_each(|part| seen[part.index()] = true);
                    active.extend([fold.so_far, fold.lane]);
                }
                NodeKind::Operation(operation) => {
                    let (operands, successors) = self.root_operands();
                    self.take_from_root(&operation.operands, &operands, &seen)?;
                    self.take_from_root(
                        operation.successors.as_deref().unwrap_or_default(),
                        &successors,
                        &seen,
                    )?;
                }
                _ => {}
            }
            stack.extend(rule[id].children());
        }
        active.sort_unstable();
        Ok(active)
    }

    /// The spelling that the root has, else one that the module declares, else the first.
    fn spelling(&self, choices: &[NodeId]) -> NodeId {
        let module = &*self.builder.module;
        let rank = |&&choice: &&NodeId| match self.rule[choice].operation() {
            Some(pattern) if self.root_operation().is_some_and(|root| same_head(module, pattern, root)) => 0,
            Some(dsl::Operation { callee: Callee::Named(callee), .. }) if matches!(&callee.name, Name::Exact(name) if module.named(name).is_some()) => {
                1
            }
            _ => 2,
        };
        *choices.iter().min_by_key(rank).unwrap_or(&choices[0])
    }

    /// The operands that the match saw, in the order in which it saw them, and the successors.
    pub(super) fn root_operands(&self) -> (Operands, Operands) {
        let Some((form, operation)) = self.site.form.as_ref().zip(self.root_operation()) else {
            return Default::default();
        };
        let count = form.operands.len();
        let mut visible = Operands::from_slice(&form.operands[..operation.visible(count)]);
        if self.site.bindings.swapped {
            visible.swap(0, 1);
        }
        (visible, form.operands[operation.successor_range(count)].into())
    }

    fn take_from_root(&mut self, written: &[NodeId], own: &[ir::Value], seen: &[bool]) -> Planned<()> {
        let rest = written.iter().position(|&node| self.is_rest(node)).unwrap_or(written.len());
        for (place, &node) in written.iter().enumerate() {
            if self.site.bindings.get(node).is_some() || seen[node.index()] {
                continue;
            }
            let end = own.len().checked_sub(written.len() - place - 1);
            let bound = match self.rule[node].kind {
                NodeKind::Rest => {
                    Some(Bound::Many(end.and_then(|end| own.get(place..end)).unwrap_or(&[]).into()))
                }
                NodeKind::Any if place < rest => own.get(place).copied().map(Bound::One),
                NodeKind::Any => end.and_then(|end| own.get(end.checked_sub(1)?)).copied().map(Bound::One),
                _ => continue,
            };
            let lacking = || Fault::new(self.rule[node].span, "the root has no operand in this place");
            self.site.bindings.bind(node, bound.ok_or_else(lacking)?);
        }
        Ok(())
    }

    /// What is certain: the types of matched values, of the replacement, and of what is returned.
    fn constrain(
        &self,
        actions: &[Action],
        active: &[NodeId],
        typing: &mut Typing<'_>,
    ) -> Result<(), Conflict> {
        let module = &*self.builder.module;
        for (index, bound) in self.site.bindings.nodes().iter().enumerate() {
            if let Some(Bound::One(value)) = bound {
                typing.assign(NodeId::new(index), self.builder.type_of(self.builder.matched(*value)))?;
            }
        }
        self.spellings.iter().for_each(|&(source, spelling)| typing.link(source, spelling));
        typing.inherited_indices = self.root_operation().map(|root| root.property(Property::Indices)).into();
        let (root, returned) = (&module[self.root_type()], &module[self.return_type()]);
        for (action, is_last) in actions.iter().zip((1..).map(|count| count == actions.len())) {
            match action.kind {
                ActionKind::Replace(term) if !root.is_void() && (is_last || !self.has_effect(term)) => {
                    typing.assign(term, root)?;
                }
                ActionKind::Exit(Some(term)) if !returned.is_void() => typing.assign(term, returned)?,
                _ => {}
            }
        }
        for operation in active.iter().filter_map(|&id| self.rule[id].operation()) {
            if let (Some(Op::Ret), &[value], false) =
                (operation.op, &operation.operands[..], returned.is_void())
                && !self.is_rest(value)
            {
                typing.assign(value, returned)?;
            }
        }
        Ok(())
    }

    /// Whether a term before a branch may be there for its effect, and not to give the root's value.
    fn has_effect(&self, term: NodeId) -> bool {
        let spelt = self.spellings.iter().find(|pair| pair.0 == term).map_or(term, |pair| pair.1);
        let is_new = self.site.bindings.get(term).is_none();
        is_new && self.rule[spelt].operation().is_some_and(|it| it.op.is_none_or(|op| !op.is(Traits::PURE)))
    }

    fn hints(
        &mut self,
        source: Source,
        id: NodeId,
        operation: &'a dsl::Operation,
        typing: &Typing<'_>,
        actions: &[Action],
    ) -> Planned<Vec<(NodeId, Type)>> {
        let name = self.callee_name(operation);
        let nodes = self.operand_nodes(operation);
        let module = &*self.builder.module;
        let typed = |module: &Module, result: Option<TypeId>, parameters: &[TypeId]| {
            let operands = nodes.iter().zip(parameters).filter_map(|(node, &ty)| Some((node.ok()?, ty)));
            operands.chain(result.map(|ty| (id, ty))).map(|(node, ty)| (node, module[ty].clone())).collect()
        };
        let op = operation.op.or(self.root_operation().map(|root| root.op)).unwrap_or(Op::Call);
        Ok(match source {
            Source::Declaration => match name.and_then(|name| module.named(&name)) {
                Some(function) if module.is_function(function) => {
                    let signature = &module.function(function).signature;
                    typed(module, Some(signature.result), &signature.parameters)
                }
                _ => Vec::new(),
            },
            Source::Root if self.is_like_root(operation, name.as_ref()) && !op.is_cast() => {
                let own = self
                    .root_operands()
                    .0
                    .into_iter()
                    .map(|it| self.builder.type_id(self.builder.matched(it)));
                let mut hints: Vec<(NodeId, Type)> = typed(module, None, &own.collect::<Vec<_>>());
                let is_index = matches!(op.info().signature, Signature::Gep);
                hints.retain(|(node, ty)| {
                    !is_index && self.rule[*node].operation().is_none() && typing.class_of(*node).admits(ty)
                });
                let follows_from_operands = op.is(Traits::PURE) && op != Op::Alloca;
                let open = nodes.iter().any(Result::is_err) || operation.op.is_none();
                if (open || !follows_from_operands) && typing.class_of(id).admits(&module[self.root_type()]) {
                    hints.push((id, module[self.root_type()].clone()));
                }
                hints
            }
            Source::Root => Vec::new(),
            Source::Default if op == Op::Alloca => vec![(id, Type::ptr(self.builder.host.stack_space()))],
            Source::Default if op.info().signature == Signature::Call => {
                let mut known =
                    |node: NodeId| typing.type_of(node).map(|ty| self.builder.module.intern_type(ty));
                let parameters: Vec<_> =
                    nodes.iter().map(|node| node.map_or_else(Some, &mut known)).collect();
                let result = known(id);
                let (module, host) = (&mut *self.builder.module, &mut *self.builder.host);
                match name.and_then(|name| host.intrinsic(module, &name, result, &parameters)) {
                    Some(Ok((_, signature))) => typed(module, Some(signature.result), &signature.parameters),
                    Some(Err(why)) => return Err(Fault::new(self.rule[id].span, why)),
                    None => self.unused_result(id, actions).map(|ty| (id, ty)).into_iter().collect(),
                }
            }
            Source::Default => match self.unused_result(id, actions) {
                Some(ty) if typing.class_of(id).admits(&ty) => vec![(id, ty)],
                _ => Vec::new(),
            },
        })
    }

    /// The type of a term that no other uses: the root's if it stands for a call that ends a block.
    fn unused_result(&self, id: NodeId, actions: &[Action]) -> Option<Type> {
        let id = self.spellings.iter().find(|pair| pair.1 == id).map_or(id, |pair| pair.0);
        let action = actions.iter().find(|action| action.kind.term() == Some(id))?;
        let is_used = self.rule.nodes.iter().any(|node| node.children().contains(&id));
        let replaces = action.kind != ActionKind::Build(id) && self.root_operation()?.is_terminator();
        (!is_used)
            .then(|| if replaces { self.builder.module[self.root_type()].clone() } else { Type::void() })
    }

    /// Each operand as its node, or as its type if it comes from a `..`.
    fn operand_nodes(&self, operation: &dsl::Operation) -> Vec<Result<NodeId, TypeId>> {
        let expand = |&node: &NodeId| match self.site.bindings.get(node) {
            Some(Bound::Many(values)) => {
                values.iter().map(|&value| Err(self.builder.type_id(self.builder.matched(value)))).collect()
            }
            _ => vec![Ok(node)],
        };
        operation.operands.iter().flat_map(expand).collect()
    }

    /// The name of the function or machine opcode of a term, once it is known.
    pub(super) fn callee_name(&mut self, operation: &dsl::Operation) -> Option<Symbol> {
        let Callee::Named(callee) = &operation.callee else { return None };
        match &callee.name {
            Name::Exact(name) => Some(name.clone()),
            Name::Computed(spelling, _) if let Datum::Text(name) = self.evaluate(spelling) => Some(name),
            Name::Computed(..) => None,
            Name::Glob(glob) => {
                let mut names = self.builder.module.callee_names(self.root_operation()?);
                names.next().filter(|name| glob.matches(name)).cloned()
            }
        }
    }

    /// Whether a term has the root's opcode, and for a call its callee.
    pub(super) fn is_like_root(&self, operation: &dsl::Operation, name: Option<&Symbol>) -> bool {
        let Some(root) = self.root_operation() else { return false };
        match (&operation.callee, name) {
            (Callee::Named(_), Some(name)) => self.builder.module.callee_names(root).any(|own| own == name),
            (Callee::Named(_), None) => false,
            (Callee::Value(callee), _) => {
                let own = self.site.form.as_ref().and_then(|form| form.operands.last().copied());
                root.has_callee_operand() && self.site.bindings.value(*callee) == own
            }
            _ => operation.op.is_none_or(|op| op == root.op),
        }
    }
}

//! Plans for Machine IR, whose opcodes have no signatures and whose registers may change their values.

use dsl::{Action, ActionKind, Datum, Float, NodeId, NodeKind, Op, Traits, Type, TypeKind};

use super::{Ending, Plan, Planned, Planner, Ref, Refs, at};
use crate::ir::{Callee, Module, Operation, TypeId, Value};
use crate::machine::{Draft, Machine, Typing};
use crate::matcher::Bound;

/// The width of an immediate that has no type of its own.
const IMMEDIATE_BITS: u32 = 64;

impl<'a> Planner<'a> {
    /// # Panics
    /// If the host of a module of Machine IR offers no [`Machine`].
    pub(super) fn machine(&mut self) -> (&mut dyn Machine, &mut Module) {
        (self.builder.host.machine().expect("the host of Machine IR knows its opcodes"), self.builder.module)
    }

    pub(super) fn machine_actions(&mut self, actions: &[Action]) -> Planned<Plan> {
        let idle = Plan { ending: Ending::Keep, ..Plan::default() };
        let tops: Vec<_> = actions.iter().filter_map(|action| action.kind.term()).collect();
        let active = self.term_nodes(&tops)?;
        if self.carries_mutable_register(&tops) {
            return Ok(idle);
        }
        let (root, last) = (self.site.root, &actions[actions.len() - 1]);
        let replacement = self.replacement(actions);
        self.heir = replacement.filter(|&term| self.can_be_heir(term));
        self.machine_types(&active, &tops, replacement);

        let mut plan = Plan { edge: self.site.bindings.edge, ..Plan::default() };
        let mut heir = None;
        for &term in &tops {
            let built = self.term(term)?;
            if Some(term) != replacement {
                plan.statements.push(built);
                continue;
            }
            let is_heir = self.heir == Some(term) && !self.keeps_root;
            let built =
                if is_heir { built } else { self.stand_in(built).map_err(at(self.rule[term].span))? };
            if let (Ref::New(step), false) = (built, self.keeps_root) {
                heir = Some(step);
            }
            plan.result = (self.root_type() != Module::VOID).then_some(built);
        }
        let module = &*self.builder.module;
        let is_barrier = |step: &super::Step| module[step.operation].traits.contains(Traits::BARRIER);
        let keeps_root = self.keeps_root || plan.result == Some(Ref::Old(root));
        if self.builder.steps.last().is_some_and(is_barrier) {
            plan.ending = Ending::Terminate;
        } else if keeps_root && last.kind != ActionKind::Erase {
            plan.ending = Ending::Keep;
        }
        let draft = Draft {
            root,
            steps: self.builder.steps.iter().map(|step| step.operation).collect(),
            heir,
            stand_in: if let Some(Ref::Old(value)) = plan.result { Some(value) } else { None },
            is_deliberate: keeps_root || replacement.is_none(),
            keeps_root,
            matched: self.nested().map(|(_, instruction)| instruction).collect(),
        };
        let (machine, module) = self.machine();
        if !machine.allows(module, &draft).map_err(at(last.span))? {
            self.builder.steps.clear();
            return Ok(idle);
        }
        Ok(Plan { draft: Some(draft.into()), ..plan })
    }

    /// The instructions that matched below the root, each with its pattern.
    fn nested(&self) -> impl Iterator<Item = (&'a dsl::Operation, Value)> {
        let rule = self.rule;
        (0..=rule.root.index()).map(NodeId::new).filter_map(move |node| {
            let instruction = self.site.bindings.value(node).filter(|&it| it != self.site.root)?;
            Some((rule[node].operation()?, instruction))
        })
    }

    /// Whether the rule takes a register to be the same elsewhere as where a nested instruction read it.
    fn carries_mutable_register(&mut self, tops: &[NodeId]) -> bool {
        let rule = self.rule;
        let mut parts: Vec<_> = self.nested().flat_map(|(pattern, _)| pattern.operands.clone()).collect();
        while let Some(part) = parts.pop() {
            if let NodeKind::All(inner) | NodeKind::Either(inner) = &rule[part].kind {
                parts.extend(inner);
            }
            let values = match self.site.bindings.get(part) {
                Some(Bound::One(value)) => vec![*value],
                Some(Bound::Many(values)) => values.to_vec(),
                None => continue,
            };
            let mentions = rule.nodes.iter().flat_map(|node| node.children()).chain(tops.iter().copied());
            if values.into_iter().any(|value| self.machine().0.is_mutable(value))
                && mentions.filter(|&node| node == part).count() > 1
            {
                return true;
            }
        }
        false
    }

    /// The term that takes the root's place: the last, unless only an earlier one rebuilds the root.
    fn replacement(&mut self, actions: &[Action]) -> Option<NodeId> {
        let rule = self.rule;
        let last = actions.iter().find_map(|action| match action.kind {
            ActionKind::Replace(term) => Some(term),
            _ => None,
        })?;
        let is_used = |term| rule.nodes.iter().any(|node| node.children().contains(&term));
        let terms = actions.iter().rev().filter_map(|action| action.kind.term());
        let rebuilt = terms.filter(|&term| !is_used(term)).find(|&term| self.rebuilds_root(term));
        Some(rebuilt.filter(|_| self.is_new(last)).unwrap_or(last))
    }

    fn is_new(&self, term: NodeId) -> bool {
        self.site.bindings.get(term).is_none() && self.rule[term].operation().is_some()
    }

    fn rebuilds_root(&mut self, term: NodeId) -> bool {
        let Some(written) = self.rule[term].operation().filter(|_| self.is_new(term)) else { return false };
        let name = self.callee_name(written);
        self.is_like_root(written, name.as_ref())
    }

    /// A term of another register class defines a register of its own, which is then copied.
    fn can_be_heir(&mut self, term: NodeId) -> bool {
        self.is_new(term) && self.written_type(term).is_none_or(|ty| ty == self.root_type())
    }

    /// What the root's users can read in its place: the value, or else a copy of it.
    fn stand_in(&mut self, value: Ref) -> Result<Ref, String> {
        let (root, ty, keeps_root) = (self.site.root, self.root_type(), self.keeps_root);
        let (wanted, found) = (&self.builder.module[ty], self.builder.type_of(value));
        let is_class = |ty: &Type| matches!(ty.kind(), TypeKind::Other(_));
        let mismatch = (wanted != found && !is_class(wanted) && !is_class(found))
            .then(|| format!("mismatched types: the root is `{wanted}`, but this is `{found}`"));
        let (machine, module) = self.machine();
        match (value, mismatch) {
            (Ref::Old(old), _) if old == root => return Ok(value),
            (Ref::New(_), _) if ty == Module::VOID => return Ok(value),
            _ if ty == Module::VOID => return Err("the root has no result; `erase` removes it".into()),
            (Ref::Old(old), _) if !machine.is_register(old) => {
                return Err("only a register can replace the root, so build an instruction from this".into());
            }
            (_, Some(mismatch)) => return Err(mismatch),
            (Ref::Old(old), _) if machine.can_stand_in(module, root, old) => return Ok(value),
            _ if keeps_root && machine.is_mutable(root) => {
                return Err("the root stays, and its register cannot be replaced among its readers".into());
            }
            _ => {}
        }
        let mut operation = Operation::new(Op::Machine, ty);
        operation.callee = Callee::Opcode(machine.copy());
        if keeps_root && self.builder.type_id(value) == ty && matches!(value, Ref::New(_)) {
            return Ok(value);
        }
        Ok(self.emit(operation, [value][..].into(), !keeps_root))
    }

    pub(super) fn machine_operation(&mut self, id: NodeId, written: &'a dsl::Operation) -> Planned<Ref> {
        let (fail, function) = (at(self.rule[id].span), self.site.function);
        let mut operands = self.operands(&written.operands)?;
        let mut operation = Operation::new(Op::Machine, self.type_of(id)?);
        operation.callee = match (written.op, self.callee_name(written), self.root_operation()) {
            (Some(Op::Br), ..) => {
                operands = self.operands(written.successors.as_deref().unwrap_or(&written.operands))?;
                if !matches!(operands[..], [target] if self.builder.type_id(target) == Module::LABEL) {
                    return Err(fail("in Machine IR, `br` takes one block and no condition".into()));
                }
                let (machine, module) = self.machine();
                Callee::Opcode(machine.branch(module, function).map_err(&fail)?)
            }
            (_, Some(name), _) => Callee::Opcode(name),
            (None, _, Some(root)) => root.callee.clone(),
            _ => return Err(fail("this name has no value here".into())),
        };
        if operands.iter().any(|&operand| self.builder.type_id(operand) == Module::VOID) {
            return Err(fail("an operand of this has no result, or one whose type must be written".into()));
        }
        self.describe(&mut operation, written, None, &operands).map_err(&fail)?;
        let is_heir = self.heir == Some(id) && !self.keeps_root;
        Ok(self.emit(operation, operands, is_heir))
    }

    fn emit(&mut self, mut operation: Operation, mut operands: Refs, is_heir: bool) -> Ref {
        let replaced = is_heir.then_some(self.site.root);
        let (machine, module) = self.machine();
        let implicit = machine.complete(module, &mut operation, replaced);
        operation.hidden = implicit.len() as u32;
        operands.extend(implicit.into_iter().map(Ref::Old));
        self.builder.emit(operation, operands, is_heir)
    }

    fn written_type(&mut self, id: NodeId) -> Option<TypeId> {
        let (written, _) = self.rule[id].ascriptions.first()?;
        let Datum::Type(ty) = self.evaluate(written) else { return None };
        Some(self.builder.module.intern_type(&ty))
    }

    fn known_type(&self, id: NodeId) -> Option<TypeId> {
        let bound = match self.site.bindings.get(id) {
            Some(Bound::One(value)) => Some(*value),
            Some(Bound::Many(values)) => values.first().copied(),
            None => return self.types[id.index()],
        };
        bound.map(|value| self.builder.module.type_id(value))
    }

    fn typing(&mut self, written: &dsl::Operation) -> Typing {
        self.callee_name(written).map_or(Typing::Unknown, |opcode| self.machine().0.typing(&opcode))
    }

    /// A term has the type that is written on it. Else one that nothing uses has no result, and another
    /// has the type of its operand, of the root's operand in its place, or of the root.
    fn machine_types(&mut self, active: &[NodeId], tops: &[NodeId], replacement: Option<NodeId>) {
        let (rule, root) = (self.rule, self.root_type());
        let operations = || active.iter().filter_map(|&id| Some((id, rule[id].operation()?)));
        active.iter().for_each(|&id| self.types[id.index()] = self.written_type(id));
        for (id, written) in operations() {
            let is_used = operations().any(|(_, user)| user.operands.contains(&id));
            let first = written.operands.first().and_then(|&first| self.known_type(first));
            self.types[id.index()] = self.types[id.index()].or(match () {
                _ if Some(id) == replacement => Some(root),
                _ if tops.contains(&id) && !is_used => Some(Module::VOID),
                _ => first.filter(|_| self.typing(written) == Typing::LikeOperand),
            });
        }
        for &top in tops.iter().filter(|&&top| matches!(rule[top].kind, NodeKind::Number(_))) {
            self.types[top.index()] = self.immediate_type(Typing::Unknown, None);
        }
        for (id, written) in operations().rev() {
            let (own, typing) = (self.types[id.index()], self.typing(written));
            let before_rest = written.operands.iter().take_while(|&&it| !self.is_rest(it)).count();
            let same = if self.rebuilds_root(id) { self.root_operands().0 } else { Default::default() };
            for (place, &operand) in written.operands.iter().enumerate() {
                let old =
                    same.get(place).filter(|&&it| place < before_rest && self.machine().0.is_register(it));
                let ty = match rule[operand].kind {
                    NodeKind::Number(_) => self.immediate_type(typing, own),
                    _ if place == 0 && typing == Typing::LikeOperand => own,
                    _ => old.map(|&old| self.builder.module.type_id(old)).or(Some(root)),
                };
                self.types[operand.index()] =
                    self.types[operand.index()].or(ty.filter(|&ty| ty != Module::VOID));
            }
        }
    }

    fn immediate_type(&mut self, typing: Typing, result: Option<TypeId>) -> Option<TypeId> {
        let bits = result.and_then(|result| self.builder.module[result].bits());
        let ty = match typing {
            Typing::Integer => Type::int(bits.unwrap_or(IMMEDIATE_BITS)),
            Typing::Float => {
                TypeKind::Float(Float::ALL.into_iter().find(|it| Some(it.bits()) == bits)?).into()
            }
            _ => Type::int(IMMEDIATE_BITS),
        };
        Some(self.builder.module.intern_type(&ty))
    }
}

//! Builds the terms of a rule.

use dashu_int::ops::BitTest;
use dsl::{Datum, Fold, Name, NodeId, NodeKind, Op, Property, Special, Traits, swapped_predicate};

use super::{Planned, Planner, Ref, Refs, at, encode};
use crate::ir::{Callee, Constant, Module, Operation, TypeId, Value};
use crate::matcher::Bound;
use crate::outcome::Fault;

/// The greatest alignment that LLVM can hold.
const MAX_ALIGNMENT: u64 = 1 << 32;

impl<'a> Planner<'a> {
    pub(super) fn term(&mut self, id: NodeId) -> Planned<Ref> {
        if let Some(built) = self.built[id.index()] {
            return Ok(built);
        }
        let node = &self.rule[id];
        if let Some(value) = self.site.bindings.value(id) {
            if value == self.site.root && self.site.view.is_none() && self.names_root(self.rule.root, id) {
                self.keep_root().map_err(at(node.span))?;
            }
            return Ok(self.builder.matched(value));
        }
        let built = match &node.kind {
            NodeKind::Operation(operation) if self.builder.module.is_machine() => {
                self.machine_operation(id, operation)?
            }
            NodeKind::Operation(operation) => self.operation(id, operation)?,
            NodeKind::Fold(fold) => self.fold(id, *fold)?,
            NodeKind::Either(choices) => {
                self.term(self.spellings.iter().find(|pair| pair.0 == id).map_or(choices[0], |pair| pair.1))?
            }
            NodeKind::Number(written) => {
                let (number, ty) = (self.evaluate(written), self.type_of(id)?);
                let bits = encode(written, &number, &self.builder.module[ty]).ok_or_else(|| match number {
                    Datum::Absent => "this has no value here".into(),
                    _ => format!("`{number}` does not fit in `{}`", self.builder.module[ty]),
                });
                self.builder.constant(ty, Constant::Bits(bits.map_err(at(node.span))?))
            }
            NodeKind::Special(special) => {
                let constant = match special {
                    Special::Undef => Constant::Undef,
                    Special::Poison => Constant::Poison,
                    Special::Null | Special::Nothing => Constant::Zero,
                };
                self.builder.constant(self.type_of(id)?, constant)
            }
            NodeKind::Global(name) => {
                let name = match name {
                    Name::Computed(spelling, _) => {
                        self.evaluate(spelling).as_text().unwrap_or_default().into()
                    }
                    _ => name.outline(),
                };
                let missing = || Fault::new(node.span, format!("the module has nothing called `{name}`"));
                let (module, host) = (&mut *self.builder.module, &mut *self.builder.host);
                let found = module.named(&name).or_else(|| host.machine()?.operand(module, &name));
                Ref::Old(found.ok_or_else(missing)?)
            }
            _ => return Err(Fault::new(node.span, "this stands for no value here")),
        };
        self.built[id.index()] = Some(built);
        Ok(built)
    }

    pub(super) fn type_of(&self, id: NodeId) -> Planned<TypeId> {
        let why = "cannot infer the type of this; write it after a colon, as in `0: i32`";
        self.types[id.index()].ok_or_else(|| Fault::new(self.rule[id].span, why))
    }

    /// Whether `name` was bound to the root itself, and not to an operand that happens to be the root.
    fn names_root(&self, root: NodeId, name: NodeId) -> bool {
        match &self.rule[root].kind {
            _ if root == name => true,
            NodeKind::All(parts) | NodeKind::Either(parts) => {
                parts.iter().any(|&it| self.names_root(it, name))
            }
            _ => false,
        }
    }

    /// A term uses the root, so from here on everything is built after it.
    fn keep_root(&mut self) -> Result<(), String> {
        if !std::mem::replace(&mut self.keeps_root, true) && self.builder.before == self.site.root {
            let next = self.builder.module.next(self.site.root);
            // A block of Machine IR needs no terminator, and here it stands for its own end.
            let next = next.or(self
                .builder
                .module
                .parent(self.site.root)
                .filter(|_| self.builder.module.is_machine()));
            self.builder.before = next.ok_or("the root ends its block, so nothing can be built after it")?;
        }
        Ok(())
    }

    pub(super) fn operands(&mut self, written: &[NodeId]) -> Planned<Refs> {
        let mut operands = Refs::new();
        for &node in written {
            match self.site.bindings.get(node) {
                Some(Bound::Many(values)) => {
                    operands.extend(values.iter().map(|&it| self.builder.matched(it)))
                }
                _ => operands.push(self.term(node)?),
            }
        }
        Ok(operands)
    }

    /// The value of a phi for an edge is built at the end of that edge's block.
    fn phi_operands(&mut self, written: &[NodeId]) -> Planned<Refs> {
        let before = self.builder.before;
        for pair in written.windows(2).filter(|pair| self.rule[pair[0]].operation().is_some()) {
            if let Some(end) =
                self.site.bindings.value(pair[1]).and_then(|it| self.builder.module.terminator(it))
            {
                self.builder.before = end;
                self.term(pair[0])?;
            }
        }
        self.builder.before = before;
        self.operands(written)
    }

    fn fold(&mut self, id: NodeId, fold: Fold) -> Planned<Ref> {
        let vector = self.term(fold.vector)?;
        let mut so_far = fold.start.map(|start| self.term(start)).transpose()?;
        let scalable =
            || Fault::new(self.rule[id].span, "`fold` needs a vector with a fixed number of lanes");
        for index in 0..self.builder.type_of(vector).lanes().ok_or_else(scalable)? {
            let lane = self.builder.extract(vector, index.into());
            for (node, value) in [(fold.so_far, so_far), (fold.lane, Some(lane)), (fold.step, None)] {
                self.built[node.index()] = value;
            }
            so_far = Some(if so_far.is_some() { self.term(fold.step)? } else { lane });
        }
        Ok(so_far.unwrap_or(vector))
    }

    fn operation(&mut self, id: NodeId, written: &'a dsl::Operation) -> Planned<Ref> {
        let fail = at(self.rule[id].span);
        let name = self.callee_name(written);
        let root = self.root_operation().filter(|_| self.is_like_root(written, name.as_ref())).cloned();
        let op = written.op.or(root.as_ref().map(|root| root.op));
        let op = op.ok_or_else(|| fail("the root is no instruction, so `_` has no opcode".into()))?;
        let mut operands = match op {
            Op::Ret if self.return_type() == Module::VOID => self.void_return(written).map_err(&fail)?,
            Op::Phi => self.phi_operands(&written.operands)?,
            _ => self.operands(&written.operands)?,
        };
        let is_void = op.is(Traits::TERMINATOR) && !op.is(Traits::CALLS);
        let mut operation = Operation::new(op, if is_void { Module::VOID } else { self.type_of(id)? });
        self.describe(&mut operation, written, root.as_ref(), &operands).map_err(&fail)?;

        let successors = match &written.successors {
            Some(blocks) => self.operands(blocks)?,
            None if op.is(Traits::TERMINATOR) && !matches!(op, Op::Ret | Op::Unreachable) => {
                self.root_operands().1.into_iter().map(Ref::Old).collect()
            }
            None => Refs::new(),
        };
        operation.successors = successors.len() as u32;
        self.complete(&mut operation, &mut operands).map_err(&fail)?;

        let own = self.site.form.clone().map(|form| form.operands).unwrap_or_default();
        let callee = match (&written.callee, name, &root) {
            (dsl::Callee::Named(_), None, _) => return Err(fail("this name has no value here".into())),
            (_, Some(name), _) => {
                Some(Ref::Old(self.builder.callee(&name, operation.ty, &operands).map_err(&fail)?))
            }
            (dsl::Callee::Value(callee), ..) => Some(self.term(*callee)?),
            (_, _, Some(root)) if root.has_callee_operand() => own.last().map(|&it| self.builder.matched(it)),
            (_, _, Some(root)) => {
                operation.callee = root.callee.clone();
                None
            }
            _ => None,
        };
        if let Some(callee) = callee {
            operation.callee = self.kind_of_callee(callee, operation.ty, &operands);
        }
        let root = root.filter(|root| root.callee == operation.callee);
        if let Some(root) = &root {
            let hidden = &own[root.visible(own.len())..][..root.hidden as usize];
            operation.hidden = root.hidden;
            operands.extend(hidden.iter().map(|&it| self.builder.matched(it)));
            if root.op == op {
                operation.traits = root.traits;
            }
        }
        operands.extend(successors.into_iter().chain(callee));
        let before = self.place(op, &operands);
        Ok(self.builder.placed_before(before, |builder| builder.emit(operation, operands, root.is_some())))
    }

    /// The instruction before which a new one goes. A new stack slot of fixed size goes to the start of the
    /// function, or a loop would grow the stack on every turn.
    fn place(&self, op: Op, operands: &[Ref]) -> Value {
        let module = &*self.builder.module;
        let is_new_slot = op == Op::Alloca
            && module.op(self.site.root) != Some(Op::Alloca)
            && matches!(operands, [Ref::Old(count)] if module.is_constant(*count));
        match module.first_child(self.site.function).and_then(|entry| module.first_child(entry)) {
            _ if op == Op::Phi => self.site.root,
            Some(start) if is_new_slot => start,
            _ => self.builder.before,
        }
    }

    fn kind_of_callee(&self, callee: Ref, result: TypeId, operands: &[Ref]) -> Callee {
        let parameters: Vec<_> = operands.iter().map(|&operand| self.builder.type_id(operand)).collect();
        match callee {
            Ref::Old(function)
                if self.builder.module.is_function(function)
                    && self.builder.check_call(function, result, &parameters).is_ok() =>
            {
                Callee::Function(function)
            }
            _ => Callee::Indirect,
        }
    }

    /// `ret undef` is `ret void` in a function that returns nothing.
    fn void_return(&self, written: &dsl::Operation) -> Result<Refs, String> {
        let is_nothing =
            |&node: &NodeId| matches!(self.rule[node].kind, NodeKind::Special(_) | NodeKind::Rest);
        match written.operands.iter().all(is_nothing) {
            true => Ok(Refs::new()),
            false => Err("the function returns nothing; `ret undef` fits any function".into()),
        }
    }

    /// Sets the flags and properties: those written, then the properties of a root of the same kind.
    pub(super) fn describe(
        &mut self,
        operation: &mut Operation,
        written: &dsl::Operation,
        root: Option<&Operation>,
        operands: &[Ref],
    ) -> Result<(), String> {
        operation.flags = written.flags;
        for flags in &written.more_flags {
            if let Datum::Flags(flags) = self.evaluate(flags) {
                operation.flags |= flags;
            }
        }
        let own = if matches!(operation.op, Op::Invoke | Op::CallBr) { Op::Asm } else { operation.op };
        for &property in own.info().properties {
            let value = match (written.property(property), root) {
                (Some(value), _) => match self.evaluate(value) {
                    Datum::Absent => return Err(format!("the `{}` has no value here", property.name())),
                    value => value,
                },
                (None, Some(root)) if property.is_predicate() && self.site.bindings.swapped => {
                    swapped_predicate(&root.property(property))
                }
                (None, Some(_)) if property == Property::Align && self.is_offset(operation.op, operands) => {
                    Datum::int(1)
                }
                (None, Some(root)) => root.property(property),
                (None, None) => continue,
            };
            if !property.words().is_empty()
                && value.as_text().is_none_or(|it| !property.words().contains(&it))
            {
                return Err(format!("{value} is no `{}` of `{}`", property.name(), operation.op.name()));
            }
            operation.set(property, value);
        }
        Ok(())
    }

    /// Whether an access is at a new offset from the root's address, where its alignment does not hold.
    fn is_offset(&self, op: Op, operands: &[Ref]) -> bool {
        let Some(index) = op.pointer_operand() else { return false };
        let Some(&Ref::New(step)) = operands.get(index) else { return false };
        let step = &self.builder.steps[step];
        self.builder.module[step.operation].op == Op::GetElementPtr
            && Some(step.operands[0]) == self.root_operands().0.get(index).map(|&it| self.builder.matched(it))
    }

    /// Fills in what may be left out, and checks what the types do not.
    fn complete(&mut self, operation: &mut Operation, operands: &mut Refs) -> Result<(), String> {
        let op = operation.op;
        match op {
            Op::Br if operation.successors == 1 => operands.clear(),
            Op::Alloca if operands.is_empty() || self.root_operation().is_some_and(|root| root.op != op) => {
                operands.retain(|count| dsl::Class::INT.admits(self.builder.type_of(*count)));
                operands.extend(operands.is_empty().then(|| self.builder.integer(32, 1)));
            }
            Op::Ret if operands.is_empty() && self.return_type() != Module::VOID => {
                return Err("the function returns a value; `ret undef` fits any function".into());
            }
            _ => {}
        }
        let (least, most) = op.info().signature.arity();
        let branches = op != Op::Br || operation.successors as usize == operands.len() + 1;
        if !(least..=most).contains(&operands.len()) || !branches {
            return Err(format!("`{}` cannot have {} operands", op.name(), operands.len()));
        }
        if op == Op::Switch {
            let (cases, ty) = (operation.property(Property::Cases), self.builder.type_of(operands[0]));
            let fits = |case: &Datum| case.as_int().is_some_and(|it| Some(it.bit_len() as u32) <= ty.bits());
            if let Some(case) = cases.as_list().iter().find(|case| !fits(case)) {
                return Err(format!("the case {case} does not fit in `{ty}`"));
            } else if cases.as_list().len() + 1 != operation.successors as usize {
                return Err("a `switch` needs one successor for each case, and a default".into());
            }
        }
        if op.info().properties.contains(&Property::Align) {
            self.align(operation, operands)?;
        }
        Ok(())
    }

    fn align(&mut self, operation: &mut Operation, operands: &[Ref]) -> Result<(), String> {
        if let Some(stated) = operation.stated(Property::Align) {
            return match stated.to::<u64>() {
                Some(bytes @ ..=MAX_ALIGNMENT) if bytes.is_power_of_two() => Ok(()),
                _ => Err(format!("an alignment is a power of two up to 2^32, not {stated}")),
            };
        }
        let accessed = match (operation.op, operation.property(Property::Type)) {
            (_, Datum::Type(ty)) => self.builder.module.intern_type(&ty),
            (Op::Store, _) => self.builder.type_id(operands[0]),
            (Op::CmpXchg, _) => self.builder.type_id(operands[1]),
            _ => operation.ty,
        };
        let bytes = self.builder.host.alignment(self.builder.module, accessed);
        let bytes = bytes.ok_or_else(|| format!("`{}` has no size", self.builder.module[accessed]))?;
        operation.set(Property::Align, Datum::int(bytes));
        Ok(())
    }
}

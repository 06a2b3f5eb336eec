//! Builds the terms of a rule.

use dsl::{Datum, Fold, Name, NodeId, NodeKind, Op, Property, Special, Traits, literal, swapped_predicate};

use super::Planner;
use crate::fault::{Fault, Planned, at};
use crate::ir::{Constant, Module, Operation};
use crate::level::Term;
use crate::matcher::Bound;
use crate::plan::{Ref, Refs};

impl<'a> Planner<'a> {
    pub(super) fn term(&mut self, id: NodeId) -> Planned<Ref> {
        self.require_open(self.site.rule[id].span)?;
        if let Some(built) = self.built[id.index()] {
            return Ok(built);
        }
        let (node, site) = (&self.site.rule[id], &mut self.site);
        if let Some(value) = site.bindings.value(id) {
            // An operand that happens to be the root is replaced like any other use.
            if site.builder.form.is_some() && site.builder.view.is_none() && site.rule.names_root(id) {
                site.builder.keep_root();
            }
            return Ok(site.builder.bound(value));
        }
        let built = match &node.kind {
            NodeKind::Operation(_) if node.symbol().is_some() => {
                return Err(Fault::new(node.span, "this is not at hand here"));
            }
            NodeKind::Operation(operation) => self.operation(id, operation)?,
            NodeKind::Fold(fold) => self.fold(id, *fold)?,
            NodeKind::Sequence(steps) => self.sequence(steps)?,
            NodeKind::If(branch) => self.branch(id, branch)?,
            NodeKind::Loop(repeated) => self.repeat(id, repeated)?,
            NodeKind::Again(next) => self.again(next, node.span)?,
            NodeKind::Exit(value) => self.exit(*value, node.span)?,
            NodeKind::Assemble(parts) => {
                let (ty, parts) = (site.type_of(id)?, self.operands(parts)?);
                self.require_open(node.span)?;
                self.site.builder.assemble(ty, &parts).map_err(at(node.span))?
            }
            NodeKind::Either(_) => self.term(self.site.spelt(id))?,
            NodeKind::Number(written) => {
                let (number, ty) = (site.evaluate(written), site.type_of(id)?);
                let bits = literal::encode(&number, &site.builder.module()[ty]).ok_or_else(|| match number {
                    Datum::Absent => "this has no value here".into(),
                    _ => format!(
                        "`{}` does not fit in `{}`",
                        literal::abbreviate(&number),
                        site.builder.module()[ty]
                    ),
                });
                site.builder.constant(ty, Constant::Bits(bits.map_err(at(node.span))?))
            }
            NodeKind::Special(special) => {
                let constant = match special {
                    Special::Undef => Constant::Undef,
                    Special::Poison => Constant::Poison,
                    Special::Null | Special::Nothing => Constant::Zero,
                };
                site.builder.constant(site.type_of(id)?, constant)
            }
            NodeKind::Global(name) => self.global(name).map_err(at(node.span))?,
            _ => return Err(Fault::new(node.span, "this stands for no value here")),
        };
        self.built[id.index()] = Some(built);
        Ok(built)
    }

    fn global(&mut self, name: &Name) -> Result<Ref, String> {
        let name = self.site.name(name).unwrap_or_default();
        let unit = &mut self.site.builder.unit;
        let found = unit.symbol(&name).or_else(|| unit.host.machine()?.operand(unit.module, &name));
        found.map(Ref::Old).ok_or_else(|| format!("the module has nothing called `{name}`"))
    }

    pub(super) fn operands(&mut self, written: &[NodeId]) -> Planned<Refs> {
        let mut operands = Refs::new();
        for &node in written {
            match self.site.bindings.get(node) {
                Some(Bound::Many(values)) => {
                    operands.extend(values.iter().map(|&it| self.site.builder.bound(it)))
                }
                _ => operands.push(self.term(node)?),
            }
        }
        Ok(operands)
    }

    fn fold(&mut self, id: NodeId, fold: Fold) -> Planned<Ref> {
        let vector = self.term(fold.vector)?;
        let mut so_far = fold.start.map(|start| self.term(start)).transpose()?;
        let scalable =
            || Fault::new(self.site.rule[id].span, "`fold` needs a vector with a fixed number of lanes");
        for index in 0..self.site.builder.type_of(vector).lanes().ok_or_else(scalable)? {
            let lane = self.site.builder.extract(vector, index.into());
            for (node, value) in [(fold.so_far, so_far), (fold.lane, Some(lane)), (fold.step, None)] {
                self.built[node.index()] = value;
            }
            so_far = Some(if so_far.is_some() { self.term(fold.step)? } else { lane });
        }
        Ok(so_far.unwrap_or(vector))
    }

    fn operation(&mut self, id: NodeId, written: &'a dsl::Operation) -> Planned<Ref> {
        let span = self.site.rule[id].span;
        let name = self.site.callee_name(written);
        let is_like_root = self.site.is_like_root(written, name.as_ref());
        let root = self.site.builder.root_operation().filter(|_| is_like_root).cloned();
        let op = written.op.or(root.as_ref().map(|root| root.op));
        let op = op.ok_or_else(|| Fault::new(span, "the root is no instruction, so `_` has no opcode"))?;
        let callee =
            if let dsl::Callee::Value(callee) = written.callee { Some(self.term(callee)?) } else { None };
        let operands = match op {
            Op::Ret if self.site.builder.return_type() == Module::VOID => {
                self.void_return(written).map_err(at(span))?
            }
            Op::Phi => self.phi_operands(id, &written.operands)?,
            _ => self.operands(&written.operands)?,
        };
        self.require_open(span)?;
        if op == Op::Phi && operands.first().is_some_and(|&it| self.site.builder.type_id(it) == Module::VOID)
        {
            return Ok(self.site.builder.nothing());
        }
        let successors = match &written.successors {
            Some(blocks) => self.operands(blocks)?,
            None if op.is(Traits::TERMINATOR) && !matches!(op, Op::Ret | Op::Unreachable) => {
                self.site.root_successors().iter().copied().map(Ref::Old).collect()
            }
            None => Refs::new(),
        };
        let is_void = op.is(Traits::TERMINATOR) && !op.is(Traits::CALLS);
        let mut operation = Operation::new(op, if is_void { Module::VOID } else { self.site.type_of(id)? });
        self.describe(&mut operation, written, root.as_ref()).map_err(at(span))?;
        let term = Term { id, written, operation, operands, successors, callee, name, is_like_root };
        let value = self.level.build(&mut self.site, term).map_err(at(span))?;
        let builder = &mut self.site.builder;
        if builder
            .plan
            .step(value)
            .is_some_and(|step| self.level.ends_block(&builder.module()[step.operation]))
        {
            builder.flow.end = Some(value);
        }
        Ok(value)
    }

    /// `ret undef` is `ret void` in a function that returns nothing.
    fn void_return(&self, written: &dsl::Operation) -> Result<Refs, &'static str> {
        let rule = self.site.rule;
        if written
            .operands
            .iter()
            .all(|&it| rule[it].is_list() || matches!(rule[it].kind, NodeKind::Special(_)))
        {
            return Ok(Refs::new());
        }
        Err("the function returns nothing; `ret undef` fits any function")
    }

    /// Sets the flags and properties: those written, then the properties of a root of the same kind.
    pub(super) fn describe(
        &mut self,
        operation: &mut Operation,
        written: &dsl::Operation,
        root: Option<&Operation>,
    ) -> Result<(), String> {
        operation.flags = written.flags;
        for flags in &written.more_flags {
            if let Datum::Flags(flags) = self.site.evaluate(flags) {
                operation.flags |= flags;
            }
        }
        let own = if matches!(operation.op, Op::Invoke | Op::CallBr) { Op::Asm } else { operation.op };
        for &property in own.info().properties {
            let value = match (written.property(property), root) {
                (Some(value), _) => self.written_property(property, value, operation.op)?,
                (None, Some(root)) if property.is_predicate() && self.site.bindings.swapped => {
                    swapped_predicate(&root.property(property))
                }
                (None, Some(root)) => root.property(property),
                (None, None) => continue,
            };
            operation.set(property, value);
        }
        Ok(())
    }

    fn written_property(&mut self, property: Property, written: &dsl::Expr, op: Op) -> Result<Datum, String> {
        let (value, words) = (self.site.evaluate(written), property.words());
        if value == Datum::Absent {
            return Err(format!("the `{}` has no value here", property.name()));
        }
        if !words.is_empty() && value.as_text().is_none_or(|word| !words.contains(&word)) {
            return Err(format!("{value} is no `{}` of `{}`", property.name(), op.name()));
        }
        Ok(value)
    }
}

//! The shape that `param` and `result` terms give a function.

use dsl::{ActionKind, NodeId, Op, Property, Sides, Symbol};

use super::Planner;
use crate::build::MAX_PARTS;
use crate::fault::{Fault, Obstacle, Planned, at};
use crate::ir::{Kind, Label, Module, TypeId, Value};
use crate::level::evaluate_annotations;
use crate::shape::{Descent, Parameter, Passed, Shape, Slot};

/// A parameter that takes the root's place, before it has an argument.
struct Replacement {
    slot: Slot,
    /// Its term, or the names of a root that stays.
    terms: Vec<NodeId>,
    name: Option<Symbol>,
    position: Option<usize>,
}

impl Planner<'_> {
    pub(super) fn shape(&mut self, function: Value, sides: &Sides) -> Planned<Shape> {
        let mut shape = Shape::of(self.site.builder.context(), function);
        let is_active = |id: &NodeId| self.active.binary_search(id).is_ok();
        let terms: Vec<_> = sides.parameters.iter().copied().filter(is_active).collect();
        match self.site.builder.module().position(self.site.builder.root) {
            Some(position) => self.replace_parameter(&mut shape, position, &terms, sides)?,
            None => terms.into_iter().try_for_each(|term| self.add_parameter(&mut shape, term))?,
        }
        shape.result = self.result(function, sides)?;
        Ok(shape)
    }

    /// What a term says of itself. The old parameter or result was `before`, the operand with that number.
    fn slot(&mut self, id: NodeId, before: Option<(TypeId, usize)>, value: Option<NodeId>) -> Planned<Slot> {
        let (rule, ty) = (self.site.rule, self.site.type_of(id)?);
        let term = rule[id].operation().expect("a `param` or a `result` is an operation");
        let found = &self.site.builder.module()[ty];
        if !(dsl::Class::VALUE.admits(found) || found.is_void() && term.op == Some(Op::Result)) {
            return Err(Fault::new(
                rule[id].span,
                format!("mismatched types: nothing can be passed as `{found}`"),
            ));
        }
        let passed = match (term.operands.first(), before) {
            (Some(&operand), Some((_, number))) if rule.names_passed(operand) => Passed::Operand(number),
            (Some(&operand), _) => Passed::Term(operand),
            (None, Some((old, number))) if old == ty => Passed::Operand(number),
            (None, _) => Passed::Nothing,
        };
        let descent = match passed {
            _ if before.is_none() => Descent::Unrelated,
            Passed::Operand(_) if self.is_value(value, id) => Descent::Same,
            Passed::Operand(_) => Descent::Wrapped,
            _ => self.cast(value, id, passed),
        };
        let written = evaluate_annotations(&mut self.site, term).map_err(at(rule[id].span))?;
        Ok(Slot { ty, from: before.map(|(_, number)| number), descent, passed, written })
    }

    /// Whether the term that gives the old value is `id`, but for casts that are left out.
    fn is_value(&self, value: Option<NodeId>, id: NodeId) -> bool {
        let (rule, types) = (self.site.rule, &self.site.types);
        let inner = |&node: &NodeId| {
            let cast = rule[node].operation().filter(|it| it.op.is_some_and(Op::is_cast))?;
            cast.operands.first().copied().filter(|operand| types[operand.index()] == types[node.index()])
        };
        std::iter::successors(value, inner).any(|node| node == id)
    }

    fn cast(&self, value: Option<NodeId>, id: NodeId, passed: Passed) -> Descent {
        let op = |node: NodeId| self.site.rule[node].operation().and_then(|it| it.op);
        let loses_nothing =
            |node| matches!(op(node), Some(Op::BitCast | Op::AddrSpaceCast | Op::ZExt | Op::SExt));
        match value {
            _ if self.is_value(value, id) => Descent::Cast { keeps_bits: true },
            Some(cast) if op(cast).is_some_and(Op::is_cast) && self.site.rule[cast].children() == [id] => {
                let is_extended =
                    matches!(passed, Passed::Term(term) if matches!(op(term), Some(Op::ZExt | Op::SExt)));
                Descent::Cast {
                    keeps_bits: loses_nothing(cast) || is_extended && op(cast) == Some(Op::Trunc),
                }
            }
            _ => Descent::Unrelated,
        }
    }

    fn name_and_position(&mut self, id: NodeId) -> Planned<(Option<Symbol>, Option<usize>)> {
        let (node, mut description) =
            (&self.site.rule[id], crate::ir::Operation::new(Op::Parameter, Module::VOID));
        if let Some(term) = node.operation() {
            self.describe(&mut description, term, None).map_err(at(node.span))?;
        }
        let position = description.stated(Property::Position).map(|position| {
            position.to().ok_or_else(|| Fault::new(node.span, format!("{position} is no position")))
        });
        let name = description.stated(Property::Name).and_then(|name| name.as_text()).map(Symbol::from);
        if name.as_ref().is_some_and(|name| name.contains('\0')) {
            return Err(Fault::new(node.span, "the name of a parameter cannot hold a zero byte"));
        }
        Ok((name, position.transpose()?))
    }

    fn replace_parameter(
        &mut self,
        shape: &mut Shape,
        position: usize,
        terms: &[NodeId],
        sides: &Sides,
    ) -> Planned<()> {
        let root = shape.parameters.remove(position);
        let mut replacements = match self.site.rule.last_action() {
            Some(action @ (ActionKind::Fieldwise | ActionKind::Lanewise)) => self.parts(&root, action)?,
            _ => Vec::from_iter(self.kept_root(&root, sides)?),
        };
        for &id in terms {
            let slot = self.slot(id, Some((root.slot.ty, position)), sides.inside.value)?;
            let (name, position) = self.name_and_position(id)?;
            replacements.push(Replacement { slot, terms: vec![id], name, position });
        }
        let (count, span, mut next) = (replacements.len(), self.span(), position);
        let taken: rustc_hash::FxHashSet<_> =
            shape.parameters.iter().map(|it| it.label.name.clone()).collect();
        for (number, Replacement { slot, terms, name, position }) in replacements.into_iter().enumerate() {
            let name = match name {
                Some(name) if !name.is_empty() && shape.named(&name).is_some() => {
                    return Err(Fault::new(
                        span,
                        format!("the name `%{name}` is taken by another parameter"),
                    ));
                }
                Some(name) => name,
                None if count == 1 || slot.descent == Descent::Same || root.label.name.is_empty() => {
                    root.label.name.clone()
                }
                None => {
                    let numbered = Symbol::from(format!("{}.{number}", root.label.name));
                    if taken.contains(&numbered) { Symbol::default() } else { numbered }
                }
            };
            let argument =
                if slot.descent == Descent::Same { root.argument } else { self.argument(shape, slot.ty) };
            let label = Label { name, sorted_in: root.label.sorted_in.filter(|_| position.is_none()) };
            let place = position.unwrap_or(next).min(shape.parameters.len());
            next += usize::from(place <= next);
            shape.parameters.insert(place, Parameter { argument, label, slot });
            shape.terms.extend(terms.into_iter().map(|term| (term, argument)));
        }
        Ok(())
    }

    fn argument(&mut self, shape: &Shape, ty: TypeId) -> Value {
        self.site.builder.unit.module.add_unlisted(shape.function, Kind::Argument, ty)
    }

    /// A root that a term names stays, as if that had written a bare `param`.
    fn kept_root(&self, root: &Parameter, sides: &Sides) -> Planned<Option<Replacement>> {
        let inputs = sides.inside.inputs.iter().chain(&sides.returns.inputs);
        let terms: Vec<_> = inputs.copied().filter(|&node| self.site.rule.names_root(node)).collect();
        if self.erases() && !terms.is_empty() {
            return Err(Fault::new(self.span(), "a term uses the root, so it cannot be erased"));
        }
        if self.erases() && self.site.builder.module().use_count(root.argument) > 0 {
            return Err(Fault::new(self.span(), Obstacle::Pass("it is still used")));
        }
        let is_same = terms.iter().any(|&name| self.is_value(sides.inside.value, name));
        let slot =
            Slot { descent: if is_same { Descent::Same } else { Descent::Wrapped }, ..root.slot.clone() };
        Ok((!terms.is_empty()).then_some(Replacement { slot, terms, name: None, position: None }))
    }

    fn parts(&mut self, root: &Parameter, action: ActionKind) -> Planned<Vec<Replacement>> {
        let (span, builder) = (self.span(), &mut self.site.builder);
        let whole = &builder.module()[root.slot.ty];
        let count = match action {
            ActionKind::Lanewise => {
                whole.lanes().map(u64::from).ok_or("`lanewise` needs a vector of fixed length")
            }
            _ => whole.field_count().ok_or("`fieldwise` needs a struct or an array"),
        };
        let count = count.map_err(|needs| Fault::new(span, format!("{needs}, not `{whole}`")))?;
        if count > MAX_PARTS {
            return Err(Fault::new(span, format!("this has {count} parts, and the limit is {MAX_PARTS}")));
        }
        let part = |index| {
            let ty = builder.part_type(root.slot.ty, index);
            let slot =
                Slot { ty, descent: Descent::Unrelated, passed: Passed::Part(index), ..root.slot.clone() };
            Replacement { slot, terms: Vec::new(), name: None, position: None }
        };
        Ok((0..count).map(part).collect())
    }

    fn add_parameter(&mut self, shape: &mut Shape, id: NodeId) -> Planned<()> {
        let (slot, (name, position)) = (self.slot(id, None, None)?, self.name_and_position(id)?);
        let name = name.unwrap_or_default();
        if let Some(known) = shape.named(&name).filter(|_| !name.is_empty()) {
            let module = self.site.builder.module();
            if known.slot.ty != slot.ty {
                let (function, has) = (&module.function(shape.function).name, &module[known.slot.ty]);
                let why = format!(
                    "`@{function}` has `%{name}` as a `{has}`, but this needs a `{}`",
                    module[slot.ty]
                );
                return Err(Fault::new(self.site.rule[id].span, why));
            }
            shape.terms.push((id, known.argument));
            return Ok(());
        }
        let sorted_in = self.site.rule.header.stage.filter(|_| position.is_none() && !name.is_empty());
        let comes_later = |other: &Parameter| {
            sorted_in.is_some() && other.label.sorted_in == sorted_in && other.label.name > name
        };
        let place = position.or(shape.parameters.iter().position(comes_later)).unwrap_or(usize::MAX);
        let argument = self.argument(shape, slot.ty);
        let parameter = Parameter { argument, label: Label { name, sorted_in }, slot };
        shape.parameters.insert(place.min(shape.parameters.len()), parameter);
        shape.terms.push((id, argument));
        Ok(())
    }

    fn result(&mut self, function: Value, sides: &Sides) -> Planned<Option<Slot>> {
        let module = self.site.builder.module();
        let (old, is_root) =
            (module.function(function).signature.result, module.kind(self.site.builder.root) == Kind::Result);
        let passed_over = |why| Err(Fault::new(self.span(), Obstacle::Pass(why)));
        if is_root && self.erases() && module.calls_of(function).any(|call| module.use_count(call) > 0) {
            return passed_over("it is still used");
        }
        match sides.result {
            Some(_) if !is_root && old != Module::VOID => passed_over("the function already has a result"),
            Some(id) => self.slot(id, is_root.then_some((old, 0)), sides.after.value).map(Some),
            None if !is_root => Ok(None),
            None => Ok(Some(Slot {
                ty: Module::VOID,
                from: None,
                descent: Descent::Unrelated,
                passed: Passed::Nothing,
                written: Vec::new(),
            })),
        }
    }
}

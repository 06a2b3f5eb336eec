//! The values of a module as the parts of a fragment.

use std::rc::Rc;

use dsl::{Class, Datum, Op, Place, Property, Setting, Type, TypeKind};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Attribute, DataLayout, Input, Instruction, Part, PartId, PartKind, VALUE_PROMISES};
use crate::ir::{Annotations, Callee, Constant, Kind, Value};
use crate::plan::Written;
use crate::program::Context;

const MAX_PARTS: usize = 4096;

/// Why an edit has no fragment.
pub(super) type Captured<T> = Result<T, &'static str>;

/// What one side of an edit is made of.
#[derive(Default)]
pub(super) struct Code {
    /// The instructions that only this side has, and the root if it stays.
    pub(super) own: FxHashSet<Value>,
    /// The old values that the edit replaced, each with what this side has for it.
    pub(super) replaced: Vec<[Value; 2]>,
    pub(super) written: FxHashMap<Value, Vec<Written>>,
}

#[derive(Default)]
pub(super) struct Parts {
    /// A value is one part on both sides, unless the edit changed it or what it is made of.
    pub(super) all: IndexSet<(Value, Part), FxBuildHasher>,
    /// The old instructions that are shown, and those that the match looked at and that cannot be.
    pub(super) shown: FxHashSet<Value>,
    pub(super) opaque: FxHashSet<Value>,
    /// Whether inputs have the alignments that are stated of them.
    pub(super) has_alignments: bool,
    pub(super) code: Code,
    /// What the side at hand has for each value.
    pub(super) known: FxHashMap<Value, PartId>,
}

/// Reading them through the module would keep them there, and so change what a later export does.
fn annotations(context: Context<'_>, value: Value) -> Rc<Annotations> {
    context.module.known_annotations(value).unwrap_or_else(|| context.host.annotations(value))
}

impl Parts {
    pub(super) fn add(&mut self, value: Value, ty: &Type, kind: PartKind) -> Captured<PartId> {
        if self.all.len() == MAX_PARTS {
            return Err("it is too large");
        }
        // A token or a piece of metadata can only be passed on, so any number stands for it.
        let is_foreign = Class::OTHER.admits(ty) && matches!(kind, PartKind::Input(_));
        let ty = if is_foreign { Type::int(64) } else { ty.clone() };
        Ok(PartId::new(self.all.insert_full((value, Part { ty, kind })).0))
    }

    /// `is_earlier` says that the user runs before the root. If it then has a value that the edit replaced, it has
    /// that of the last turn of a loop, which is the same on both sides if the edit is right.
    pub(super) fn of(&mut self, context: Context<'_>, value: Value, is_earlier: bool) -> Captured<PartId> {
        let module = context.module;
        let is_own = self.code.own.contains(&value);
        if is_earlier
            && is_own
            && !self.known.contains_key(&value)
            && let Some(&[old, _]) = self.code.replaced.iter().find(|it| it[1] == value)
        {
            return self.input(context, old);
        } else if let Some(&known) = self.known.get(&value) {
            return Ok(known);
        }
        let kind = match module.constant(value) {
            Some(Constant::Bits(bits)) => PartKind::Bits(bits.clone()),
            Some(Constant::Zero) => PartKind::Zero,
            Some(Constant::Undef) => PartKind::Undef,
            Some(Constant::Poison) => PartKind::Poison,
            Some(Constant::Parts(parts)) => {
                PartKind::Parts(self.each(context, parts.iter().copied(), true)?)
            }
            None if is_own && (!module.traits(value).contains(dsl::Traits::PURE) || module.is_phi(value)) => {
                return Err("it builds code away from its root");
            }
            None if is_own => return self.instruction(context, value, is_earlier),
            None if self.shown.contains(&value) || matches!(module.kind(value), Kind::Expression(_)) => {
                return stacker::maybe_grow(64 << 10, 1 << 20, || self.instruction(context, value, true));
            }
            None => return self.input(context, value),
        };
        self.add(value, module.type_of(value), kind)
    }

    pub(super) fn each(
        &mut self,
        context: Context<'_>,
        values: impl Iterator<Item = Value>,
        is_earlier: bool,
    ) -> Captured<Vec<PartId>> {
        values.map(|value| self.of(context, value, is_earlier)).collect()
    }

    fn input(&mut self, context: Context<'_>, value: Value) -> Captured<PartId> {
        let module = context.module;
        let stated = match module.kind(value) {
            _ if !self.has_alignments
                || !Class::PTR.admits(module.type_of(value))
                || self.opaque.contains(&value) =>
            {
                None
            }
            Kind::Named(_) => annotations(context, value).result.number("align"),
            Kind::Instruction(_) if !self.code.replaced.iter().any(|it| it[0] == value) => {
                annotations(context, value).result.number("align")
            }
            Kind::Argument => {
                let function = module.function_of(value);
                let place = module.function(function).arguments.iter().position(|&it| it == value);
                place.and_then(|place| annotations(context, function).operand(place).number("align"))
            }
            _ => None,
        };
        let (is_constant, is_opaque) = (module.is_constant(value), self.opaque.contains(&value));
        self.add(
            value,
            module.type_of(value),
            PartKind::Input(Input { is_constant, is_opaque, alignment: stated.unwrap_or(1) }),
        )
    }

    pub(super) fn instruction(
        &mut self,
        context: Context<'_>,
        value: Value,
        is_earlier: bool,
    ) -> Captured<PartId> {
        let module = context.module;
        let operation = module.operation(value).ok_or("it is no instruction")?;
        let mut operands = self.each(context, module.visible_operands(value), is_earlier)?;
        let name = match &operation.callee {
            Callee::Function(function) => {
                module.intrinsic(operation).map_or(module.function(*function).name.clone(), Into::into)
            }
            Callee::Indirect if operation.op != Op::Asm => {
                operands.extend(self.each(context, module.operands(value).last().into_iter(), is_earlier)?);
                "*".into()
            }
            _ => operation.op.name().into(),
        };
        let properties =
            operation.op.info().properties.iter().map(|&it| (it, operation.property(it))).collect();
        let attributes =
            if module.is_instruction(value) { self.attributes(context, value) } else { Vec::new() };
        let (op, flags) = (operation.op, operation.flags);
        let kind = PartKind::Instruction(Instruction { op, name, flags, properties, attributes, operands });
        let part = self.add(value, module.type_of(value), kind)?;
        self.known.insert(value, part);
        Ok(part)
    }

    fn attributes(&self, context: Context<'_>, instruction: Value) -> Vec<Attribute> {
        let own = annotations(context, instruction);
        let operands = own.operands.iter().enumerate().map(|(index, it)| (Place::Operand(index), it));
        let mut found = Vec::new();
        for (place, attributes) in
            operands.chain([(Place::Result, &own.result), (Place::Metadata, &own.metadata)])
        {
            for (name, setting) in attributes.iter().filter(|(name, _)| VALUE_PROMISES.contains(name)) {
                let value = match setting {
                    Setting::Number(number) => Datum::int(*number),
                    Setting::Foreign(handle) => Datum::Opaque(*handle),
                    _ => Datum::Bool(true),
                };
                found.push(Attribute { place, name: name.into(), value });
            }
        }
        let callee = context.module.callee(instruction).map(|callee| annotations(context, callee));
        if callee.iter().chain([&own]).any(|it| it.function.has("noreturn")) {
            found.push(Attribute { place: Place::Function, name: "noreturn".into(), value: true.into() });
        }
        for Written { place, name, setting } in self.code.written.get(&instruction).into_iter().flatten() {
            if !found.iter().any(|it| it.place == *place && it.name == *name) {
                let value = if setting.is_some() { Datum::Absent } else { false.into() };
                found.push(Attribute { place: *place, name: name.clone(), value });
            }
        }
        found
    }

    /// What the module's data layout says of the types of these parts.
    pub(super) fn layout(&self, context: Context<'_>) -> Captured<DataLayout> {
        let mut types: Vec<_> = self.all.iter().map(|(_, part)| &part.ty).collect();
        let mut sees_bytes = false;
        for (_, part) in &self.all {
            let PartKind::Instruction(it) = &part.kind else { continue };
            types.extend(
                it.properties.iter().filter(|it| it.0 == Property::Type).filter_map(|it| it.1.as_type()),
            );
            sees_bytes |= it.op == Op::BitCast || !it.op.is(dsl::Traits::PURE) && it.op != Op::Call;
            sees_bytes |= it.name.starts_with("llvm.mem") || it.name.starts_with("llvm.masked.");
        }
        if sees_bytes && context.host.is_big_endian() {
            return Err("memory is big-endian");
        }
        let mut layout = DataLayout::default();
        while let Some(ty) = types.pop() {
            let Some(own) = context.host.layout(ty).filter(|_| !layout.alignments.contains_key(ty)) else {
                continue;
            };
            layout.alignments.insert(ty.clone(), own.alignment);
            match ty.kind() {
                TypeKind::Ptr(space) => {
                    let bits = context
                        .host
                        .index_bits(*space)
                        .filter(|&bits| Some(u64::from(bits) / 8) == own.stored);
                    layout.pointer_bits.insert(*space, bits.ok_or("a pointer is more than its address")?);
                }
                TypeKind::Vector { element, .. } | TypeKind::Array { element, .. } => types.push(element),
                TypeKind::Struct { fields, .. } => types.extend(fields),
                _ => {}
            }
        }
        Ok(layout)
    }
}

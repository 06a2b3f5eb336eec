//! The rules that restate a function, a variable, or the memory behind a parameter.

use dsl::{Datum, NodeId, NodeKind, Op, Operation, Property, Special, Type};

use super::Walk;
use crate::rule::case::POINTEES;
use crate::semantics::{Byte, Instruction, Side, Storage};
use crate::term::Sort;
use crate::value::Value;
use crate::verdict::{Stop, unmodelled};

impl<'t> Walk<'_, 't> {
    /// The root, or the term that takes its place. Its address stays what it is.
    pub(super) fn symbol(&mut self, node: NodeId, operation: &Operation) -> Result<Value<'t>, Stop> {
        let (case, root) = (self.case, self.case.variant.root());
        let mut it = self.instruction(node, operation)?;
        if case.variant.op(root) != Some(it.op) || case.type_of(root)? != &it.ty {
            return unmodelled(format!("this `{}` is about the whole module", it.op.name()));
        }
        let is_stored =
            |property| it.op == Op::Variable && matches!(property, Property::Type | Property::Align);
        if let Some((property, _)) = operation.properties.iter().find(|it| node != root && !is_stored(it.0)) {
            return unmodelled(format!("it sets `{}`, which the whole module can tell", property.name()));
        }
        if it.op == Op::Variable {
            let own = |property| case.stated(node, property);
            let ty = own(Property::Type).as_type().cloned().ok_or(Stop::Impossible)?;
            let mut storage = self.storage(&ty, &own(Property::Align))?;
            if let Some((&node, start)) = operation.operands.first().zip(it.operands.first()) {
                let is_undef = matches!(
                    case.variant.kind(case.variant.definition(node)),
                    NodeKind::Special(Special::Undef)
                );
                storage.bytes = self.machine.bytes_of(start, false)?;
                // Byte by byte, so that the old variable's choices can follow those of a new one of another type.
                for byte in storage.bytes.iter_mut().filter(|_| is_undef) {
                    let bits = self.machine.choose("undef byte", Sort::Bits(8));
                    *byte = Byte::plain(bits, byte.poison);
                }
            }
            self.machine.hold(storage);
        }
        if node == root {
            return self.machine.input(&it.ty);
        }
        it.attributes.retain(|own| !own.only_drops_a_promise());
        match it.attributes.first() {
            Some(added) => unmodelled(format!("it writes `{}`, which is not modelled", added.name)),
            None => self.value(root),
        }
    }

    /// Takes from a parameter the attributes that describe its memory, where the root has such memory too.
    pub(super) fn pointee(&mut self, node: NodeId, it: &mut Instruction<'t>) -> Result<(), Stop> {
        let (case, root) = (self.case, self.case.variant.root());
        let written = |node: NodeId, name: &str| {
            let annotations = &case.variant.nodes[node.index()].operation()?.annotations;
            case.known.evaluate(annotations.iter().find(|own| &*own.name == name)?.value.as_ref()?)
        };
        let ty_of = |node, name| written(node, name)?.as_type().cloned();
        let Some(name) = POINTEES.into_iter().find(|name| ty_of(root, name).and(ty_of(node, name)).is_some())
        else {
            return Ok(());
        };
        let (ty, alignment) = (ty_of(node, name), written(node, "align").or(written(root, "align")));
        let mut storage = self.storage(&ty.ok_or(Stop::Impossible)?, &alignment.into())?;
        if name == "sret" {
            // The caller's memory stays as it is, and the function may count on less.
            storage.alignment = 1;
        }
        self.machine.hold(storage);
        it.attributes.retain(|own| &*own.name != name && (name == "sret" || &*own.name != "align"));
        Ok(())
    }

    /// A match cannot tell an alignment of 1 from none, which is that of the type.
    fn storage(&mut self, ty: &Type, alignment: &Datum) -> Result<Storage<'t>, Stop> {
        let natural = self.machine.layout.alignment(ty).ok_or(Stop::Impossible)?;
        let stated = alignment.to().filter(|&bytes| bytes > 1 || self.machine.side == Side::After);
        Ok(Storage {
            size: self.machine.stride(ty)?,
            alignment: stated.unwrap_or(natural),
            bytes: Vec::new(),
        })
    }
}

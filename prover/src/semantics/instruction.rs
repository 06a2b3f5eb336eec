//! An instruction whose operands are terms.

use dsl::{Datum, Flags, Op, Place, Property, Type};
use engine::fragment::Attribute;

use super::{Machine, Promises};
use crate::value::Value;

#[derive(Clone)]
pub(crate) struct Instruction<'t> {
    pub(crate) op: Op,
    /// The opcode, or a callee. An intrinsic such as `llvm.sqrt` has no suffixes.
    pub(crate) name: String,
    pub(crate) flags: Promises<'t>,
    /// In the order of the opcode's.
    pub(crate) properties: Vec<(Property, Datum)>,
    pub(crate) attributes: Vec<Attribute>,
    pub(crate) operands: Vec<Value<'t>>,
    pub(crate) ty: Type,
}

impl Instruction<'_> {
    pub(crate) fn property(&self, wanted: Property) -> Datum {
        let stated = self.properties.iter().find(|(property, _)| *property == wanted);
        stated.map_or_else(|| wanted.default(), |(_, value)| value.clone())
    }

    /// The predicate, the indices, the mask or the type of an instruction that has one property.
    pub(super) fn first_property(&self) -> &Datum {
        self.properties.first().map_or(&Datum::Absent, |(_, value)| value)
    }

    pub(crate) fn with(&self, property: Property, value: Datum) -> Self {
        let others = self.properties.iter().filter(|it| it.0 != property).cloned();
        Instruction { properties: [(property, value)].into_iter().chain(others).collect(), ..self.clone() }
    }

    pub(super) fn alignment(&self) -> u64 {
        self.property(Property::Align).to().unwrap_or(1)
    }

    pub(super) fn alignment_of(&self, operand: Place) -> u64 {
        let stated = self.attributes.iter().find(|it| it.place == operand && &*it.name == "align");
        stated.and_then(|it| it.value.to()).unwrap_or(1)
    }
}

impl<'t> Machine<'t> {
    /// An opcode or an intrinsic that states nothing else.
    pub(crate) fn plain(&self, name: &str, operands: Vec<Value<'t>>, ty: &Type) -> Instruction<'t> {
        let (op, flags) =
            (Op::named(name).unwrap_or(Op::Call), Promises::exactly(self.terms, Flags::empty()));
        let (properties, attributes) = Default::default();
        Instruction { op, name: name.into(), flags, properties, attributes, operands, ty: ty.clone() }
    }
}

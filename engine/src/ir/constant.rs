//! Constants. Each has one form, so equal constants are one value.

use dashu_int::UBig;
use dsl::{Class, Datum, Type, TypeKind, literal};

use super::{Kind, Module, OperationId, TypeId, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    /// An integer or a float, or a vector with that in every lane.
    Bits(UBig),
    /// The null value of a type that is no number.
    Zero,
    Undef,
    Poison,
    /// The lanes of a vector, or the fields of an aggregate.
    Parts(Vec<Value>),
}

impl Module {
    pub fn add_constant(&mut self, ty: TypeId, constant: Constant) -> Value {
        let is_number = Class::NUMBERS.admits(&self[ty]);
        let constant = match constant {
            Constant::Zero if is_number => Constant::Bits(UBig::ZERO),
            Constant::Parts(parts) if is_number && parts.iter().all(|&part| part == parts[0]) => {
                self.constant(parts[0]).cloned().unwrap_or(Constant::Parts(parts))
            }
            other => other,
        };
        let index = self.constants.intern(&(ty, constant));
        if index == self.constant_values.len() {
            let value = self.add(Kind::Constant(index as u32), ty);
            self.constant_values.push(value);
            // A symbol must be able to find the constants that hold it.
            if let Constant::Parts(parts) = &self.constants.items[index].1
                && parts.iter().any(|&part| self.constant(part).is_none() || self.operand_count(part) > 0)
            {
                self.set_operands(value, &parts.clone());
            }
        }
        self.constant_values[index]
    }

    pub fn add_expression(&mut self, operation: OperationId, operands: &[Value]) -> Value {
        let value = self.add(Kind::Expression(operation), self[operation].ty);
        self.set_operands(value, operands);
        value
    }

    /// An array of the bytes of a text, and a zero.
    pub(crate) fn add_string(&mut self, text: &str) -> Value {
        let bytes: Vec<_> = text.bytes().chain([0]).map(|byte| self.add_integer(8, byte.into())).collect();
        let ty = self.intern_type(&TypeKind::Array { len: bytes.len() as u64, element: Type::int(8) }.into());
        self.add_constant(ty, if text.is_empty() { Constant::Zero } else { Constant::Parts(bytes) })
    }

    /// The constants that the module has of a number, in any type.
    pub(crate) fn constants_of(&self, number: &Datum) -> impl Iterator<Item = Value> {
        self.types.items.iter().enumerate().filter_map(move |(index, ty)| {
            let key = (TypeId::new(index), Constant::Bits(literal::encode(number, ty)?));
            Some(self.constant_values[*self.constants.indices.get(&key)?])
        })
    }

    pub(crate) fn add_integer(&mut self, bits: u32, value: u64) -> Value {
        let ty = self.intern_type(&Type::int(bits));
        self.add_constant(ty, Constant::Bits(value.into()))
    }

    pub fn constant(&self, value: Value) -> Option<&Constant> {
        let Kind::Constant(index) = self.kind(value) else { return None };
        Some(&self.constants.items[index as usize].1)
    }

    pub fn bits(&self, value: Value) -> Option<&UBig> {
        if let Some(Constant::Bits(bits)) = self.constant(value) { Some(bits) } else { None }
    }

    pub fn is_zero(&self, value: Value) -> bool {
        self.constant(value) == Some(&Constant::Zero) || self.bits(value).is_some_and(UBig::is_zero)
    }

    /// Whether it is known before the program runs.
    pub fn is_constant(&self, value: Value) -> bool {
        match self.kind(value) {
            Kind::Constant(_) | Kind::Expression(_) | Kind::Function(_) => true,
            Kind::Named(_) => self.level == dsl::Level::Llvm,
            Kind::Opaque { constant } => constant,
            Kind::Instruction(_) | Kind::Block | Kind::Argument | Kind::Result => false,
        }
    }

    /// Whether a constant is made from a symbol.
    pub(crate) fn constant_holds(&self, constant: Value, symbol: Value) -> bool {
        let (mut stack, mut seen) = (vec![constant], rustc_hash::FxHashSet::default());
        while let Some(value) = stack.pop() {
            stack.extend(self.operands(value).filter(|&operand| seen.insert(operand)));
        }
        seen.contains(&symbol)
    }

    /// Whether it is `undef` or `poison`, whole or in part.
    pub(crate) fn is_undefined(&self, value: Value) -> bool {
        match self.constant(value) {
            Some(Constant::Undef | Constant::Poison) => true,
            Some(Constant::Parts(parts)) => parts.iter().any(|&part| self.is_undefined(part)),
            _ => false,
        }
    }

    /// A lane or a field of a constant.
    pub(crate) fn constant_part(&mut self, value: Value, index: u64) -> Option<Value> {
        let whole = self.type_of(value);
        let ty = match whole.lanes() {
            Some(lanes) => (index < lanes.into()).then(|| whole.scalar())?.clone(),
            None => whole.field(index)?.clone(),
        };
        match self.constant(value)? {
            Constant::Parts(parts) => Some(parts[index as usize]),
            uniform => {
                let (uniform, ty) = (uniform.clone(), self.intern_type(&ty));
                Some(self.add_constant(ty, uniform))
            }
        }
    }
}

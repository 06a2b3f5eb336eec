//! What a rule says of an instruction's attributes, metadata and calling convention.

use dashu_int::UBig;
use serde::{Deserialize, Serialize};

use crate::attribute::AttributeKind;
use crate::datum::Datum;
use crate::expr::{Expr, Fit, World};
use crate::types::{Class, Type, is_alignment};
use crate::{Symbol, literal, memory};

/// One attribute or piece of metadata of an operation.
///
/// `@f[cold = false, !range = R](%p[align = 4])` has three: `cold` of the function, `range` among the
/// metadata, and `align` of operand 0.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Annotation {
    pub place: Place,
    /// LLVM's name. That of a string attribute has its quotes, and that of metadata has no `!`.
    pub name: Symbol,
    pub kind: AttributeKind,
    /// `None` if the name stands alone.
    pub value: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Place {
    Function,
    /// Of a call or a function, or the one place of a `param` or a `result`.
    Result,
    /// An index into [`crate::Operation::operands`]. Once the rule is unfolded that node is no list, but one
    /// before it may be.
    Operand(usize),
    Metadata,
    /// The setting is LLVM's number for the calling convention. A call always has one.
    Convention,
}

/// The value of an attribute, or the node of a piece of metadata.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setting {
    Present,
    Number(u64),
    Type(Type),
    /// Of a string attribute.
    Text(Symbol),
    /// Something that only the host can read, such as a range or a node.
    Foreign(usize),
    /// A node that a term writes out. The host is to make it.
    Node(Vec<MetadataOperand>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MetadataOperand {
    Text(Symbol),
    /// An integer or a float, by its bits.
    Constant(Type, UBig),
    Node(Vec<MetadataOperand>),
}

impl Annotation {
    /// In a match: compares it with what the instruction has under its name, and binds its variables.
    pub fn fits(&self, found: Option<&Setting>, world: &mut dyn World) -> Fit {
        let verdict = |holds: bool| if holds { Fit::Yes } else { Fit::No };
        let Some(pattern) = &self.value else { return verdict(found.is_some()) };
        if let Some(Datum::Bool(wanted)) = pattern.constant() {
            return verdict(found.is_some() == *wanted);
        }
        match (found.map(|setting| self.read(setting)).or_else(|| self.implied()), pattern) {
            (Some(datum), _) => pattern.unify(&datum, world),
            // A variable stands for a value, so it asks that there is one.
            (None, Expr::Var(_) | Expr::Any) => Fit::No,
            (None, _) => pattern.unify(&Datum::Bool(false), world),
        }
    }

    /// In a term: what to set under its name. `None` removes it.
    pub fn setting(&self, world: &mut dyn World) -> Result<Option<Setting>, String> {
        self.write(&self.value.as_ref().map_or(Datum::Bool(true), |value| value.evaluate(world)))
    }

    /// Its name as a rule writes it.
    pub fn title(&self) -> String {
        format!("{}{}", if self.place == Place::Metadata { "!" } else { "" }, self.name)
    }

    pub(crate) fn is_about_same(&self, other: &Annotation) -> bool {
        self.place == other.place && self.name == other.name
    }

    /// What it means for an instruction not to have it, where that is a value.
    pub(crate) fn implied(&self) -> Option<Datum> {
        match self.kind {
            AttributeKind::Flag => Some(Datum::Bool(false)),
            AttributeKind::Alignment if &*self.name == "align" => Some(Datum::int(1)),
            AttributeKind::Memory => Some(self.read(&Setting::Number(memory::ANY_ACCESS))),
            _ => None,
        }
    }

    pub fn read(&self, setting: &Setting) -> Datum {
        match setting {
            Setting::Present if self.kind == AttributeKind::Text => Datum::text(""),
            Setting::Present => Datum::Bool(true),
            Setting::Number(bits) if self.kind == AttributeKind::Memory => {
                Datum::text(&memory::decode(*bits))
            }
            Setting::Number(number) => match self.kind.words().iter().find(|row| u64::from(row.1) == *number)
            {
                Some((word, _)) => Datum::text(word),
                None => Datum::int(*number),
            },
            Setting::Type(ty) => ty.clone().into(),
            Setting::Text(text) => Datum::Text(text.clone()),
            Setting::Foreign(handle) => Datum::Opaque(*handle),
            Setting::Node(operands) => node_as_datum(operands),
        }
    }

    pub(crate) fn write(&self, value: &Datum) -> Result<Option<Setting>, String> {
        use AttributeKind as Kind;
        let number = value.to::<u64>();
        let setting = match (self.kind, value) {
            (_, Datum::Absent) => return Err(format!("`{}` has no value here", self.title())),
            (Kind::Convention, Datum::Bool(_)) => None,
            (_, Datum::Bool(false)) => return Ok(None),
            (Kind::Flag, Datum::Bool(true)) => Some(Setting::Present),
            (Kind::Text, Datum::Bool(true)) => Some(Setting::Text("".into())),
            (Kind::Metadata, Datum::Bool(true)) => Some(Setting::Node(Vec::new())),
            (Kind::Text, _) => {
                let mut text = String::new();
                value.spell(&mut text).map(|()| Setting::Text(text.into()))
            }
            (Kind::Metadata | Kind::Foreign, Datum::Opaque(handle)) => Some(Setting::Foreign(*handle)),
            (Kind::Metadata, Datum::List(operands)) => datum_as_node(operands).map(Setting::Node),
            (Kind::Type, Datum::Type(ty)) if ty.is_sized() => Some(Setting::Type(ty.clone())),
            (Kind::Memory, Datum::Text(text)) => memory::encode(text).map(Setting::Number),
            (Kind::Alignment, _) => number.filter(|&bytes| is_alignment(bytes)).map(Setting::Number),
            // LLVM has no `dereferenceable(0)`, which would say nothing.
            (Kind::Number, _) if number == Some(0) && &*self.name != "allocsize" => return Ok(None),
            (Kind::Number, _) => number.map(Setting::Number),
            (Kind::Captures, Datum::Int(_)) => number.filter(|&bits| bits < 1 << 8).map(Setting::Number),
            (Kind::Convention, Datum::Int(_)) => number.filter(|&id| id < 1 << 10).map(Setting::Number),
            (kind, Datum::Text(word)) => {
                kind.words().iter().find(|row| row.0 == &**word).map(|row| Setting::Number(row.1.into()))
            }
            _ => None,
        };
        match setting {
            Some(setting) => Ok(Some(setting)),
            None => Err(format!("{value} is not a value of `{}`", self.title())),
        }
    }
}

/// As a datum, a node is a list, and a constant in it is a list of its type and its number.
fn datum_as_node(operands: &[Datum]) -> Option<Vec<MetadataOperand>> {
    let operand = |datum: &Datum| match datum {
        Datum::Text(text) => Some(MetadataOperand::Text(text.clone())),
        Datum::List(parts) => match &parts[..] {
            [Datum::Type(ty), number] if (Class::INT | Class::FLOAT).admits(ty) => {
                Some(MetadataOperand::Constant(ty.clone(), literal::encode(number, ty)?))
            }
            inner => datum_as_node(inner).map(MetadataOperand::Node),
        },
        _ => None,
    };
    operands.iter().map(operand).collect()
}

fn node_as_datum(operands: &[MetadataOperand]) -> Datum {
    let operand = |operand: &MetadataOperand| match operand {
        MetadataOperand::Text(text) => Datum::Text(text.clone()),
        MetadataOperand::Constant(ty, bits) => {
            Datum::List([ty.clone().into(), literal::decode(bits, ty)].into())
        }
        MetadataOperand::Node(inner) => node_as_datum(inner),
    };
    Datum::List(operands.iter().map(operand).collect())
}

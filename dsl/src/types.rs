//! The types of IR values, shared by the checker, the engine and the prover.

use std::fmt::{self, Write};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::Symbol;

/// The widest integer type of LLVM.
pub(crate) const MAX_INT_BITS: u32 = 1 << 23;

/// Whether LLVM can hold this alignment.
pub(crate) fn is_alignment(bytes: u64) -> bool {
    bytes.is_power_of_two() && bytes <= 1 << 32
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Float {
    Half,
    BFloat,
    Single,
    Double,
    X87,
    Quad,
    DoubleDouble,
}

impl Float {
    pub const ALL: [Float; 7] =
        [Self::Half, Self::BFloat, Self::Single, Self::Double, Self::X87, Self::Quad, Self::DoubleDouble];

    fn format(self) -> FloatFormat {
        let (name, suffix, bits) = match self {
            Self::Half => ("half", "f16", 16),
            Self::BFloat => ("bfloat", "bf16", 16),
            Self::Single => ("float", "f32", 32),
            Self::Double => ("double", "f64", 64),
            Self::X87 => ("x86_fp80", "f80", 80),
            Self::Quad => ("fp128", "f128", 128),
            Self::DoubleDouble => ("ppc_fp128", "ppcf128", 128),
        };
        FloatFormat { name, suffix, bits }
    }

    pub fn name(self) -> &'static str {
        self.format().name
    }

    pub fn bits(self) -> u32 {
        self.format().bits
    }
}

struct FloatFormat {
    name: &'static str,
    /// What the name of an overloaded intrinsic calls it.
    suffix: &'static str,
    bits: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum TypeKind {
    Void,
    Int(u32),
    Float(Float),
    /// A pointer into an address space.
    Ptr(u32),
    Vector {
        lanes: u32,
        scalable: bool,
        element: Type,
    },
    Array {
        len: u64,
        element: Type,
    },
    /// Structs with different names are different types. A type pattern sees only the fields.
    Struct {
        name: Option<Symbol>,
        packed: bool,
        fields: Vec<Type>,
    },
    /// The type of a block.
    Label,
    /// A type that rules can only name or pass along: `token`, a target extension, a register class.
    Other(Symbol),
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Type(Arc<TypeKind>);

impl From<TypeKind> for Type {
    fn from(kind: TypeKind) -> Self {
        Type(Arc::new(kind))
    }
}

impl Type {
    pub fn void() -> Self {
        TypeKind::Void.into()
    }

    pub fn int(bits: u32) -> Self {
        TypeKind::Int(bits).into()
    }

    pub fn ptr(address_space: u32) -> Self {
        TypeKind::Ptr(address_space).into()
    }

    pub fn vector(lanes: u32, element: Type) -> Self {
        TypeKind::Vector { lanes, scalable: false, element }.into()
    }

    pub fn tuple(fields: Vec<Type>) -> Self {
        TypeKind::Struct { name: None, packed: false, fields }.into()
    }

    /// The type that one word spells, such as `i32` or `ptr`.
    pub fn named(word: &str) -> Option<Self> {
        let kind = match word {
            "void" => TypeKind::Void,
            "ptr" => TypeKind::Ptr(0),
            "label" => TypeKind::Label,
            "token" | "metadata" | "x86_amx" => TypeKind::Other(word.into()),
            _ => match Float::ALL.into_iter().find(|float| float.name() == word) {
                Some(float) => TypeKind::Float(float),
                None => {
                    let bits = word.strip_prefix('i')?.parse().ok()?;
                    if !(1..=MAX_INT_BITS).contains(&bits) {
                        return None;
                    }
                    TypeKind::Int(bits)
                }
            },
        };
        Some(kind.into())
    }

    /// The scalar or vector type that [`Self::mangle`] writes as `text`.
    pub fn demangle(text: &str) -> Option<Self> {
        let scalar = |text: &str| match text.split_at_checked(1)? {
            _ if let Some(float) = Float::ALL.into_iter().find(|float| float.format().suffix == text) => {
                Some(TypeKind::Float(float).into())
            }
            ("i", _) => Type::named(text),
            ("p", space) => space.parse().ok().map(Type::ptr),
            _ => None,
        };
        let Some(vector) = text.strip_prefix("nxv").or(text.strip_prefix('v')) else { return scalar(text) };
        let (lanes, element) = vector.split_at(vector.find(char::is_alphabetic)?);
        let (lanes, scalable) = (lanes.parse().ok()?, text.starts_with("nx"));
        Some(TypeKind::Vector { lanes, scalable, element: scalar(element)? }.into())
    }

    pub fn kind(&self) -> &TypeKind {
        &self.0
    }

    pub fn is_void(&self) -> bool {
        matches!(self.kind(), TypeKind::Void)
    }

    pub fn is_token(&self) -> bool {
        matches!(self.kind(), TypeKind::Other(name) if &**name == "token")
    }

    pub(crate) fn is_scalable(&self) -> bool {
        matches!(self.kind(), TypeKind::Vector { scalable: true, .. })
    }

    /// Whether it can be in memory. A target's own type is taken to.
    pub(crate) fn is_sized(&self) -> bool {
        match self.kind() {
            TypeKind::Void | TypeKind::Label => false,
            TypeKind::Other(name) => !matches!(&**name, "token" | "metadata"),
            _ => true,
        }
    }

    /// The type of a vector's lanes; any other type is its own.
    pub fn scalar(&self) -> &Type {
        match self.kind() {
            TypeKind::Vector { element, .. } => element,
            _ => self,
        }
    }

    /// `scalar` in the shape of this type: a vector of as many lanes, or itself.
    pub fn with_scalar(&self, scalar: Type) -> Type {
        match *self.kind() {
            TypeKind::Vector { lanes, scalable, .. } => {
                TypeKind::Vector { lanes, scalable, element: scalar }.into()
            }
            _ => scalar,
        }
    }

    /// The number of lanes of a fixed vector.
    pub fn lanes(&self) -> Option<u32> {
        match *self.kind() {
            TypeKind::Vector { lanes, scalable: false, .. } => Some(lanes),
            _ => None,
        }
    }

    /// The width of one lane of an integer or floating-point type.
    pub fn bits(&self) -> Option<u32> {
        match *self.scalar().kind() {
            TypeKind::Int(bits) => Some(bits),
            TypeKind::Float(float) => Some(float.bits()),
            _ => None,
        }
    }

    pub fn float(&self) -> Option<Float> {
        match *self.scalar().kind() {
            TypeKind::Float(float) => Some(float),
            _ => None,
        }
    }

    pub fn address_space(&self) -> Option<u32> {
        match *self.scalar().kind() {
            TypeKind::Ptr(space) => Some(space),
            _ => None,
        }
    }

    /// The number of fields of a struct or array.
    pub fn field_count(&self) -> Option<u64> {
        match self.kind() {
            TypeKind::Array { len, .. } => Some(*len),
            TypeKind::Struct { fields, .. } => Some(fields.len() as u64),
            _ => None,
        }
    }

    pub fn field(&self, index: u64) -> Option<&Type> {
        match self.kind() {
            TypeKind::Array { len, element } => (index < *len).then_some(element),
            TypeKind::Struct { fields, .. } => fields.get(usize::try_from(index).ok()?),
            _ => None,
        }
    }

    fn parts(&self) -> &[Type] {
        match self.kind() {
            TypeKind::Vector { element, .. } | TypeKind::Array { element, .. } => {
                std::slice::from_ref(element)
            }
            TypeKind::Struct { fields, .. } => fields,
            _ => &[],
        }
    }

    /// Whether `part` is this type or occurs in it at any depth.
    pub fn contains(&self, part: &Type) -> bool {
        if self.parts().is_empty() {
            return self == part;
        }
        // Types share their parts, so each is visited once.
        let (mut stack, mut seen) = (vec![self], FxHashSet::default());
        while let Some(ty) = stack.pop() {
            if ty == part {
                return true;
            }
            stack.extend(ty.parts().iter().filter(|inner| seen.insert(Arc::as_ptr(&inner.0))));
        }
        false
    }

    /// The types that are left when every struct and array is taken apart, each once.
    pub fn leaves(&self) -> Vec<&Type> {
        let (mut stack, mut seen, mut leaves) = (vec![self], FxHashSet::default(), Vec::new());
        while let Some(ty) = stack.pop() {
            if Class::AGGREGATE.admits(ty) {
                stack.extend(ty.parts().iter().rev().filter(|inner| seen.insert(Arc::as_ptr(&inner.0))));
            } else if !leaves.contains(&ty) {
                leaves.push(ty);
            }
        }
        leaves
    }

    /// This type with `new` for every `old` in it. A struct that changes loses its name. `None` if
    /// a vector would hold something that is no scalar.
    pub fn replace(&self, old: &Type, new: &Type) -> Option<Type> {
        self.replace_shared(old, new, &mut FxHashMap::default())
    }

    fn replace_shared(
        &self,
        old: &Type,
        new: &Type,
        done: &mut FxHashMap<*const TypeKind, Type>,
    ) -> Option<Type> {
        if self == old {
            return Some(new.clone());
        }
        if let Some(known) = done.get(&Arc::as_ptr(&self.0)) {
            return Some(known.clone());
        }
        let parts = self.parts().iter().map(|part| part.replace_shared(old, new, done));
        let mut parts: Vec<Type> = parts.collect::<Option<_>>()?;
        let result = match *self.kind() {
            _ if parts == self.parts() => self.clone(),
            TypeKind::Struct { packed, .. } => TypeKind::Struct { name: None, packed, fields: parts }.into(),
            TypeKind::Array { len, .. } => TypeKind::Array { len, element: parts.remove(0) }.into(),
            _ => self.with_scalar(parts.pop().filter(|element| Class::SCALAR.admits(element))?),
        };
        done.insert(Arc::as_ptr(&self.0), result.clone());
        Some(result)
    }

    /// Appends the type as LLVM writes it in the name of an overloaded intrinsic.
    pub fn mangle(&self, out: &mut String) {
        // Writing to a string cannot fail.
        let _ = match self.kind() {
            TypeKind::Void => write!(out, "isVoid"),
            // Formatting the usual ones would be much of the cost of matching a name.
            TypeKind::Int(32) => return out.push_str("i32"),
            TypeKind::Int(64) => return out.push_str("i64"),
            TypeKind::Int(bits) => write!(out, "i{bits}"),
            TypeKind::Float(float) => return out.push_str(float.format().suffix),
            TypeKind::Ptr(space) => write!(out, "p{space}"),
            TypeKind::Vector { lanes, scalable, .. } => {
                write!(out, "{}v{lanes}", if *scalable { "nx" } else { "" })
            }
            TypeKind::Array { len, .. } => write!(out, "a{len}"),
            TypeKind::Struct { name: Some(name), .. } => return out.extend(["s_", name, "s"]),
            TypeKind::Struct { .. } => write!(out, "sl_"),
            TypeKind::Label | TypeKind::Other(_) => write!(out, "{self}"),
        };
        self.parts().iter().for_each(|part| part.mangle(out));
        if matches!(self.kind(), TypeKind::Struct { .. }) {
            out.push('s');
        }
    }
}

/// Types share their parts, so a small one can unfold to any size. Only so many parts are hashed.
const MAX_HASHED_PARTS: usize = 256;

impl Type {
    fn hash_parts<H: Hasher>(&self, state: &mut H, budget: &mut usize) {
        match *self.kind() {
            TypeKind::Int(bits) => return (0_u8, bits).hash(state),
            TypeKind::Float(float) => return (1_u8, float).hash(state),
            TypeKind::Ptr(space) => return (2_u8, space).hash(state),
            _ => {}
        }
        (Class::of(self), self.bits(), self.lanes(), self.address_space(), self.field_count()).hash(state);
        if let TypeKind::Struct { name: Some(name), .. } | TypeKind::Other(name) = self.kind() {
            return name.hash(state);
        }
        for part in self.parts() {
            let Some(left) = budget.checked_sub(1) else { return };
            *budget = left;
            part.hash_parts(state, budget);
        }
    }
}

impl Hash for Type {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.hash_parts(state, &mut { MAX_HASHED_PARTS });
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            TypeKind::Void => write!(f, "void"),
            TypeKind::Int(bits) => write!(f, "i{bits}"),
            TypeKind::Float(float) => write!(f, "{}", float.name()),
            TypeKind::Ptr(0) => write!(f, "ptr"),
            TypeKind::Ptr(space) => write!(f, "ptr addrspace({space})"),
            TypeKind::Vector { lanes, scalable: false, element } => write!(f, "<{lanes} x {element}>"),
            TypeKind::Vector { lanes, element, .. } => write!(f, "<vscale x {lanes} x {element}>"),
            TypeKind::Array { len, element } => write!(f, "[{len} x {element}]"),
            TypeKind::Struct { name: Some(name), .. } => write!(f, "%{name}"),
            TypeKind::Struct { packed, fields, .. } => {
                let fields = fields.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
                if *packed { write!(f, "<{{ {fields} }}>") } else { write!(f, "{{ {fields} }}") }
            }
            TypeKind::Label => write!(f, "label"),
            TypeKind::Other(name) => write!(f, "{name}"),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

bitflags::bitflags! {
    /// A set of families of types: what is known of a type before it is known exactly.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub struct Class: u16 {
        const INT = 1;
        const FLOAT = 1 << 1;
        const PTR = 1 << 2;
        const INT_VECTOR = 1 << 3;
        const FLOAT_VECTOR = 1 << 4;
        const PTR_VECTOR = 1 << 5;
        const AGGREGATE = 1 << 6;
        const OTHER = 1 << 7;
        const VOID = 1 << 8;
        const LABEL = 1 << 9;

        const INTS = Self::INT.bits() | Self::INT_VECTOR.bits();
        const FLOATS = Self::FLOAT.bits() | Self::FLOAT_VECTOR.bits();
        const PTRS = Self::PTR.bits() | Self::PTR_VECTOR.bits();
        const NUMBERS = Self::INTS.bits() | Self::FLOATS.bits();
        const SCALAR = Self::INT.bits() | Self::FLOAT.bits() | Self::PTR.bits();
        const VECTOR = Self::INT_VECTOR.bits() | Self::FLOAT_VECTOR.bits() | Self::PTR_VECTOR.bits();
        const VALUE = Self::SCALAR.bits() | Self::VECTOR.bits() | Self::AGGREGATE.bits() | Self::OTHER.bits();
    }
}

impl Class {
    pub fn of(ty: &Type) -> Class {
        match ty.kind() {
            TypeKind::Void => Class::VOID,
            TypeKind::Int(_) => Class::INT,
            TypeKind::Float(_) => Class::FLOAT,
            TypeKind::Ptr(_) => Class::PTR,
            TypeKind::Vector { element, .. } => match element.kind() {
                TypeKind::Int(_) => Class::INT_VECTOR,
                TypeKind::Float(_) => Class::FLOAT_VECTOR,
                TypeKind::Ptr(_) => Class::PTR_VECTOR,
                _ => Class::OTHER,
            },
            TypeKind::Array { .. } | TypeKind::Struct { .. } => Class::AGGREGATE,
            TypeKind::Label => Class::LABEL,
            TypeKind::Other(_) => Class::OTHER,
        }
    }

    pub fn admits(self, ty: &Type) -> bool {
        self.intersects(Class::of(ty))
    }

    /// The class in words, for messages.
    pub fn describe(self) -> &'static str {
        let names = [
            (Class::VOID, "no value"),
            (Class::LABEL, "a block"),
            (Class::AGGREGATE, "a struct or array"),
            (Class::INT, "a scalar integer"),
            (Class::INT_VECTOR, "an integer vector"),
            (Class::FLOAT_VECTOR, "a floating-point vector"),
            (Class::VECTOR, "a vector"),
            (Class::INTS, "an integer"),
            (Class::FLOATS, "a floating-point value"),
            (Class::PTRS, "a pointer"),
            (Class::NUMBERS, "a number"),
            (Class::INTS.union(Class::PTRS), "an integer or a pointer"),
            (Class::SCALAR, "a scalar"),
            (Class::SCALAR.union(Class::VECTOR), "a scalar or a vector"),
        ];
        names.into_iter().find(|(class, _)| class.contains(self)).map_or("a value", |(_, name)| name)
    }
}

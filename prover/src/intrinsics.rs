//! The intrinsics that the prover models beyond those whose signatures every rule knows. They are LLVM 22's.

use dsl::{Class, Conflict, Intrinsic, NodeId, Type, Typing};

/// The type of an operand or a result. A place is an operand's number.
#[derive(Clone, Copy)]
enum Slot {
    Void,
    Int(u32),
    Double,
    Of(Class),
    /// The type at that place.
    As(usize),
    /// A boolean for each lane of the type at that place.
    MaskOf(usize),
    /// A pointer for each lane of it.
    PointersTo(usize),
    /// That type and an integer for each lane, usually an `i32`.
    WithExponent(usize),
}

#[derive(Clone, Copy)]
pub(crate) struct Signature {
    operands: &'static [Slot],
    result: Slot,
    /// Whether it only computes a value.
    pub(crate) is_pure: bool,
}

impl Signature {
    pub(crate) fn named(name: &str) -> Option<Self> {
        use Slot::*;
        const POINTER: Slot = Of(Class::PTR);
        const VECTOR: Slot = Of(Class::VECTOR);
        const INTEGER: Slot = Of(Class::INT);
        let pure = |operands, result| Signature { operands, result, is_pure: true };
        let effect = |operands, result| Signature { operands, result, is_pure: false };
        Some(match Intrinsic::base_name(name).strip_prefix("llvm.")? {
            "frexp" => pure(&[Of(Class::FLOATS)], WithExponent(0)),
            "stepvector" => pure(&[], Of(Class::INT_VECTOR)),
            "vector.reverse" => pure(&[VECTOR], As(0)),
            "vector.extract" => pure(&[VECTOR, Int(64)], VECTOR),
            "vector.insert" => pure(&[VECTOR, VECTOR, Int(64)], As(0)),
            "get.active.lane.mask" => pure(&[INTEGER, As(0)], Of(Class::INT_VECTOR)),
            "expect" => pure(&[Of(Class::INTS), As(0)], As(0)),
            "expect.with.probability" => pure(&[Of(Class::INTS), As(0), Double], As(0)),
            "launder.invariant.group" => pure(&[POINTER], As(0)),
            "is.constant" => pure(&[Of(Class::VALUE)], Int(1)),
            "objectsize" => pure(&[POINTER, Int(1), Int(1), Int(1)], INTEGER),
            "assume" => effect(&[Int(1)], Void),
            "trap" | "donothing" | "experimental.noalias.scope.decl" => effect(&[], Void),
            "ubsantrap" => effect(&[Int(8)], Void),
            "prefetch" => effect(&[POINTER, Int(32), Int(32), Int(32)], Void),
            "lifetime.start" | "lifetime.end" => effect(&[POINTER], Void),
            "memcpy" | "memcpy.inline" | "memmove" => effect(&[POINTER, POINTER, INTEGER, Int(1)], Void),
            "memset" | "memset.inline" => effect(&[POINTER, Int(8), INTEGER, Int(1)], Void),
            "masked.load" | "masked.expandload" => effect(&[POINTER, MaskOf(2), VECTOR], As(2)),
            "masked.gather" => effect(&[PointersTo(2), MaskOf(2), VECTOR], As(2)),
            "masked.store" | "masked.compressstore" => effect(&[VECTOR, POINTER, MaskOf(0)], Void),
            "masked.scatter" => effect(&[VECTOR, PointersTo(0), MaskOf(0)], Void),
            _ => return None,
        })
    }

    pub(crate) fn arity(self) -> usize {
        self.operands.len()
    }

    pub(crate) fn is_void(self) -> bool {
        matches!(self.result, Slot::Void)
    }

    /// Tells `typing` what follows from the types that it knows.
    pub(crate) fn constrain(
        self,
        typing: &mut Typing<'_>,
        call: NodeId,
        operands: &[NodeId],
    ) -> Result<(), Conflict> {
        for (&slot, &node) in self.operands.iter().zip(operands).chain([(&self.result, &call)]) {
            let each_lane = |place: usize, scalar| Some(typing.type_of(operands[place])?.with_scalar(scalar));
            let ty = match slot {
                Slot::Void => Some(Type::void()),
                Slot::Int(bits) => Some(Type::int(bits)),
                Slot::Double => Type::named("double"),
                Slot::MaskOf(place) => each_lane(place, Type::int(1)),
                Slot::PointersTo(_) | Slot::WithExponent(_) if typing.type_of(node).is_some() => None,
                Slot::PointersTo(place) => each_lane(place, Type::ptr(0)),
                Slot::WithExponent(place) => {
                    let fraction = typing.type_of(operands[place]).cloned();
                    fraction.zip(each_lane(place, Type::int(32))).map(|(a, b)| Type::tuple(vec![a, b]))
                }
                Slot::Of(class) => {
                    typing.restrict(node, class)?;
                    None
                }
                Slot::As(place) => {
                    typing.link(node, operands[place]);
                    None
                }
            };
            ty.iter().try_for_each(|ty| typing.assign(node, ty))?;
        }
        Ok(())
    }

    /// Whether the type of the operand at this place follows from another's.
    pub(crate) fn derives(self, place: usize) -> bool {
        matches!(self.operands.get(place), Some(Slot::MaskOf(_) | Slot::PointersTo(_)))
    }
}

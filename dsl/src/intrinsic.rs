//! The intrinsics whose signatures rules know without LLVM.

use serde::{Deserialize, Serialize};

use crate::op::{Signature, Width};
use crate::types::{Class, Type};

/// What the name of a callee says of the types of a call: its parameters, then its result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallTypes {
    /// For each, the first position that has the same type, and the type if it is fixed.
    pub(crate) positions: Vec<(usize, Option<Type>)>,
}

/// One of LLVM's target-independent intrinsics that only compute a value.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Intrinsic {
    pub signature: Signature,
    /// Whether its first two operands can change places.
    pub commutative: bool,
}

impl Intrinsic {
    /// Looks up a name such as `llvm.sqrt` or `llvm.sqrt.f32`. The signatures of the intrinsics that are
    /// not here come from LLVM when a rule fires.
    pub fn named(name: &str) -> Option<Intrinsic> {
        use Signature::*;
        let (ints, floats) = (Class::INTS, Class::FLOATS);
        let name = Self::base_name(name).strip_prefix("llvm.")?;
        let (signature, commutative) = match name {
            "smin" | "smax" | "umin" | "umax" | "sadd.sat" | "uadd.sat" => (Same(2, ints), true),
            "ssub.sat" | "usub.sat" | "sshl.sat" | "ushl.sat" => (Same(2, ints), false),
            "ctpop" | "bitreverse" | "bswap" => (Same(1, ints), false),
            "fshl" | "fshr" => (Same(3, ints), false),
            "scmp" | "ucmp" => (ThreeWay, false),
            "smul.fix" | "umul.fix" | "smul.fix.sat" | "umul.fix.sat" => (FixedPoint, false),
            "ptrmask" => (Masked, false),
            "is.fpclass" => (Classify, false),
            "abs" | "ctlz" | "cttz" => (Flagged(ints), false),
            "sadd.with.overflow" | "uadd.with.overflow" | "smul.with.overflow" | "umul.with.overflow" => {
                (Overflow, true)
            }
            "ssub.with.overflow" | "usub.with.overflow" => (Overflow, false),
            "minnum" | "maxnum" | "minimum" | "maximum" | "minimumnum" | "maximumnum" => {
                (Same(2, floats), true)
            }
            "copysign" | "pow" | "atan2" => (Same(2, floats), false),
            "fma" | "fmuladd" => (Same(3, floats), true),
            "fabs" | "sqrt" | "floor" | "ceil" | "trunc" | "rint" | "nearbyint" | "round" | "roundeven"
            | "canonicalize" | "sin" | "cos" | "tan" | "asin" | "acos" | "atan" | "sinh" | "cosh"
            | "tanh" | "exp" | "exp2" | "exp10" | "log" | "log2" | "log10" => (Same(1, floats), false),
            "powi" | "ldexp" => (Scaled, false),
            "sincos" | "sincospi" | "modf" => (Pair, false),
            "lround" | "llround" | "lrint" | "llrint" | "fptosi.sat" | "fptoui.sat" => {
                (Cast(floats, ints, Width::Any), false)
            }
            _ => match name.strip_prefix("vector.reduce.")? {
                "add" | "mul" | "and" | "or" | "xor" | "smin" | "smax" | "umin" | "umax" => {
                    (Reduce(Class::INT_VECTOR, false), false)
                }
                "fmin" | "fmax" | "fminimum" | "fmaximum" => (Reduce(Class::FLOAT_VECTOR, false), false),
                "fadd" | "fmul" => (Reduce(Class::FLOAT_VECTOR, true), false),
                _ => return None,
            },
        };
        Some(Intrinsic { signature, commutative })
    }

    /// `llvm.sqrt` for `llvm.sqrt.v2f32`. A name that is no intrinsic's is its own.
    pub fn base_name(mut name: &str) -> &str {
        while let Some((stem, suffix)) = name.rsplit_once('.')
            && stem.starts_with("llvm.")
            && Type::demangle(suffix).is_some()
        {
            name = stem;
        }
        name
    }

    /// Whether each suffix of its `name` is right for a call with these types: the operands', then the result's.
    pub fn has_suffixes_for(self, name: &str, types: &[&Type]) -> bool {
        let Some(CallTypes { positions }) = self.suffix_types(name) else { return true };
        positions
            .iter()
            .zip(types)
            .all(|((_, wanted), &ty)| wanted.as_ref().is_none_or(|wanted| wanted == ty))
    }

    /// The types that the suffixes of its `name` give to a call.
    pub(crate) fn suffix_types(self, name: &str) -> Option<CallTypes> {
        let suffixes = name[Self::base_name(name).len()..].strip_prefix('.')?;
        let result = self.signature.arity().0;
        let overloaded: &[usize] = match self.signature {
            Signature::Scaled | Signature::Masked => &[0, 1],
            Signature::Cast(..) | Signature::ThreeWay => &[result, 0],
            Signature::Reduce(..) => &[result - 1],
            _ => &[0],
        };
        let mut positions: Vec<_> = (0..=result).map(|position| (position, None)).collect();
        for (&position, suffix) in overloaded.iter().zip(suffixes.split('.')) {
            positions[position].1 = Type::demangle(suffix);
        }
        Some(CallTypes { positions })
    }
}

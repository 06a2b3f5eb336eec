//! Whether LLVM would accept one instruction.
//!
//! The type solver relates the operands to the result. What is checked here lies beyond types, or needs
//! all of them to be known.

use rustc_hash::FxHashSet;

use crate::datum::Datum;
use crate::literal;
use crate::op::{Op, Signature, Traits};
use crate::property::{NOT_ATOMIC, Property};
use crate::types::{Class, Type, TypeKind, is_alignment};
use crate::typing::Typing;

#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    pub ty: &'a Type,
    /// The number in an integer constant, or in each lane of a vector of them.
    pub constant: Option<u64>,
}

type Checked = Result<(), String>;

/// Checks an instruction against all that LLVM's constructors and its verifier demand of it alone.
///
/// The operands are those that a rule sees, and a phi's are a value and a block for each entry. A property
/// that is absent has its default, and the alignment may be left open. Of a call, only the kinds of its
/// operands are checked.
pub fn check_signature(
    op: Op,
    property: &dyn Fn(Property) -> Datum,
    result: &Type,
    operands: &[Operand<'_>],
) -> Result<(), String> {
    let property = |wanted: Property| match property(wanted) {
        Datum::Absent => wanted.default(),
        value => value,
    };
    let signature = op.info().signature;
    if op == Op::Machine || signature == Signature::Opaque {
        return Ok(());
    }
    if signature == Signature::Call {
        return match operands.iter().position(|operand| !Class::VALUE.admits(operand.ty)) {
            Some(index) => Err(format!("operand {} of a call cannot be `{}`", index + 1, operands[index].ty)),
            None => Ok(()),
        };
    }
    let (least, most) = signature.arity();
    if !(least..=most).contains(&operands.len()) || op == Op::Phi && !operands.len().is_multiple_of(2) {
        return Err(format!("`{}` cannot have {} operands", op.name(), operands.len()));
    }
    for &own in op.info().properties {
        check_property(op, own, &property(own))?;
    }
    if is_beyond_the_solver(op, result, operands) {
        return Ok(());
    }
    Typing::check_instruction(op, &property, result, operands)?;
    match op {
        Op::Alloca => check_sized(&property(Property::Type)),
        Op::GetElementPtr => check_indices(&property(Property::Type), result, operands),
        Op::Load | Op::AtomicRmw => check_access(op, &property, result),
        Op::Store => check_access(op, &property, operands[0].ty),
        Op::CmpXchg => check_access(op, &property, operands[1].ty),
        Op::ShuffleVector => check_mask(&property(Property::Mask), operands[0].ty),
        Op::Switch => check_cases(&property(Property::Cases), operands[0].ty),
        Op::Select | Op::Phi if result.is_token() => Err(format!("`{}` cannot give a `token`", op.name())),
        Op::BitCast => Ok(()),
        _ if op.is_cast() && !op.is(Traits::PSEUDO) && operands[0].ty == result => {
            Err(format!("`{}` cannot cast `{result}` to itself", op.name()))
        }
        _ => Ok(()),
    }
}

/// LLVM asks nothing of a `va_arg`'s list, and rules know neither the size of a target's own type nor
/// whether it can be a lane.
fn is_beyond_the_solver(op: Op, result: &Type, operands: &[Operand<'_>]) -> bool {
    let mut types = operands.iter().map(|operand| operand.ty).chain([result]);
    match op {
        Op::VaArg => types.all(|ty| Class::VALUE.admits(ty)),
        Op::BitCast => types.any(|ty| Class::OTHER.admits(ty) && ty.is_sized()),
        Op::ExtractElement | Op::InsertElement | Op::ShuffleVector => {
            types.any(|ty| Class::OTHER.admits(ty) && ty.scalar() != ty)
        }
        _ => false,
    }
}

/// Checks what a property can be whatever the types are.
pub(crate) fn check_property(op: Op, property: Property, value: &Datum) -> Checked {
    let (name, word) = (property.name(), value.as_text().unwrap_or_default());
    let is_possible = match property {
        Property::Align if *value == Datum::Absent => true,
        _ if *value == Datum::Absent => return Err(format!("this `{}` needs its `{name}`", op.name())),
        Property::Align => match value.to::<u64>() {
            Some(bytes) if is_alignment(bytes) => true,
            _ => return Err(format!("an alignment is a power of two up to 2^32, not {value}")),
        },
        Property::Ordering | Property::Failure if property.words().contains(&word) => {
            if !orderings(op, property).contains(&word) {
                return Err(format!("the `{name}` of `{}` cannot be `{word}`", op.name()));
            }
            true
        }
        Property::Indices | Property::Mask => !value.as_list().is_empty(),
        _ => property.words().is_empty() || property.words().contains(&word),
    };
    if is_possible { Ok(()) } else { Err(format!("{value} is no `{name}` of `{}`", op.name())) }
}

fn orderings(op: Op, property: Property) -> &'static [&'static str] {
    match op {
        _ if property == Property::Failure => &["monotonic", "acquire", "seq_cst"],
        Op::Load => &[NOT_ATOMIC, "unordered", "monotonic", "acquire", "seq_cst"],
        Op::Store => &[NOT_ATOMIC, "unordered", "monotonic", "release", "seq_cst"],
        Op::Fence => &["acquire", "release", "acq_rel", "seq_cst"],
        _ => &["monotonic", "acquire", "release", "acq_rel", "seq_cst"],
    }
}

fn check_sized(ty: &Datum) -> Checked {
    if ty.as_type().is_some_and(Type::is_sized) { Ok(()) } else { Err(format!("`{ty}` has no size")) }
}

/// Checks a memory access to a value of the type `accessed`.
fn check_access(op: Op, property: &dyn Fn(Property) -> Datum, accessed: &Type) -> Checked {
    check_sized(&accessed.clone().into())?;
    if property(Property::Ordering).as_text() == Some(NOT_ATOMIC) {
        if property(Property::Scope) != Property::Scope.default() {
            return Err(format!("a `{}` that is not atomic has no `scope`", op.name()));
        }
        return Ok(());
    }
    let class = match op {
        Op::CmpXchg => Class::INT | Class::PTR,
        Op::AtomicRmw => match property(Property::Operation).as_text().unwrap_or_default() {
            "xchg" => Class::SCALAR,
            operation if operation.starts_with('f') => Class::FLOATS,
            _ => Class::INT,
        },
        _ => Class::SCALAR | Class::VECTOR,
    };
    if !class.admits(accessed) || accessed.is_scalable() {
        return Err(format!("this atomic `{}` needs {}, not `{accessed}`", op.name(), class.describe()));
    }
    let bits = accessed.bits().map(|bits| u64::from(bits) * u64::from(accessed.lanes().unwrap_or(1)));
    if bits.is_some_and(|bits| bits < 8 || !bits.is_power_of_two()) {
        return Err(format!("`{accessed}` cannot be atomic, since its size in bytes is no power of two"));
    }
    Ok(())
}

/// Follows the indices of a `getelementptr` into the type that it steps over.
fn check_indices(stepped: &Datum, result: &Type, operands: &[Operand<'_>]) -> Checked {
    check_sized(stepped)?;
    let has_other_lanes =
        |ty: &&Type| Class::VECTOR.admits(ty) && ty.with_scalar(result.scalar().clone()) != *result;
    if let Some(odd) = operands.iter().map(|operand| operand.ty).find(has_other_lanes) {
        return Err(format!("`{odd}` and `{result}` differ in their lanes"));
    }
    let Some(mut ty) = stepped.as_type() else { return Ok(()) };
    if matches!(ty.kind(), TypeKind::Struct { fields, .. } if fields.iter().any(Type::is_scalable))
        && operands.len() > 2
    {
        return Err(format!("the fields of `{ty}` have no fixed offsets"));
    }
    for index in operands.iter().skip(2) {
        ty = match ty.kind() {
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => element,
            TypeKind::Struct { .. } => {
                let is_i32 = index.ty.bits() == Some(32) && !index.ty.is_scalable();
                let Some(number) = index.constant.filter(|_| is_i32) else {
                    return Err(format!("an index into `{ty}` must be a constant `i32`"));
                };
                ty.field(number).ok_or_else(|| format!("`{ty}` has no field {number}"))?
            }
            _ => return Err(format!("`{ty}` has no parts to index")),
        };
    }
    Ok(())
}

fn check_mask(mask: &Datum, vector: &Type) -> Checked {
    let picks = mask.as_list();
    let Some(lanes) = vector.lanes() else {
        let is_uniform =
            matches!(picks[0].to::<i64>(), Some(-1 | 0)) && picks.iter().all(|pick| *pick == picks[0]);
        return if is_uniform {
            Ok(())
        } else {
            Err(format!("the `mask` for `{vector}` must be all 0 or all -1"))
        };
    };
    let is_lane =
        |pick: &Datum| pick.to::<i64>().is_some_and(|pick| (-1..2 * i64::from(lanes)).contains(&pick));
    match picks.iter().find(|pick| !is_lane(pick)) {
        Some(pick) => Err(format!("two of `{vector}` have no lane {pick}")),
        None => Ok(()),
    }
}

fn check_cases(cases: &Datum, ty: &Type) -> Checked {
    let mut seen = FxHashSet::default();
    for case in cases.as_list() {
        let bits =
            literal::encode(case, ty).ok_or_else(|| format!("the case {case} does not fit in `{ty}`"))?;
        if !seen.insert(bits) {
            return Err(format!("the case {case} comes twice"));
        }
    }
    Ok(())
}

//! The types that are tried where a rule leaves one open.

use dsl::{Class, Datum, Expr, Float, Shape, Type, TypeKind, World};

use super::variant::Variant;

/// Wider integers that a rule mentions are not tried unless it spells the type.
const MAX_MENTIONED_WIDTH: u32 = 256;
const MAX_MENTIONED_LANES: u32 = 16;
const MAX_SHAPED: usize = 64;
/// At the least breadth, so many of the scalars near a bound are tried, and so many of the vectors.
const MAX_FEWEST_HINTS: usize = 5;

/// How many types are tried. A rule with several open types gets few for each.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Breadth {
    Full,
    Few,
    Fewest,
}

pub(super) struct Usual {
    scalars: Vec<Type>,
    all: Vec<Type>,
    /// Those that the rule spells.
    named: Vec<Type>,
    breadth: Breadth,
}

/// Sorts types as people list them: small and simple first.
pub(super) fn order(ty: &Type) -> (u16, Option<u32>, Type) {
    (Class::of(ty).bits(), ty.bits(), ty.clone())
}

fn float(float: Float) -> Type {
    TypeKind::Float(float).into()
}

fn array(len: u64, element: Type) -> Type {
    TypeKind::Array { len, element }.into()
}

impl Usual {
    /// The usual types, and those that the rule hints at: a guard such as `bits(T) < 8` adds the
    /// widths on either side of its bound.
    pub(super) fn new(variant: &Variant<'_>, breadth: Breadth) -> Self {
        let (int, single, half) = (Type::int, float(Float::Single), float(Float::Half));
        let mut scalars = vec![int(8), int(32), int(64), single.clone(), Type::ptr(0)];
        let mut others =
            vec![Type::vector(2, int(8)), Type::vector(2, int(1)), Type::vector(2, single.clone())];
        let inner = Type::tuple(vec![int(8), array(2, half.clone())]);
        others.push(Type::tuple(vec![int(8), inner]));
        if breadth != Breadth::Fewest {
            scalars.extend([int(1), half.clone(), Type::ptr(3)]);
            others.extend([Type::vector(2, Type::ptr(0)), Type::vector(2, int(64)), array(2, int(32))]);
        }
        if breadth == Breadth::Full {
            scalars.extend([int(5), int(16), int(128), float(Float::BFloat), float(Float::Double)]);
            others.extend([
                Type::vector(4, int(32)),
                Type::vector(3, half),
                Type::vector(2, float(Float::Double)),
            ]);
            others.extend([single, Type::ptr(0)].map(|second| Type::tuple(vec![int(32), second])));
        }
        let (mut named, mut near) = (Vec::new(), Vec::new());
        let written = variant.nodes.iter().flat_map(|node| &node.ascriptions);
        let clauses = variant.rule.guard.iter().flat_map(|guard| &guard.clauses);
        for (expr, _) in written.chain(clauses) {
            expr.walk(&mut |part| {
                if part.constant().is_some() { &mut named } else { &mut near }.extend(hints(part));
            });
        }
        // It takes whole pairs of bytes, so no other odd width fits it.
        let mut callees = variant.nodes.iter().filter_map(|node| node.operation()?.exact_callee());
        if callees.any(|name| &**name == "llvm.bswap") {
            near.push(int(48));
        }
        near.sort_by_key(order);
        near.dedup();
        let (near_scalars, near_others): (Vec<_>, _) =
            near.into_iter().partition(|ty| Class::SCALAR.admits(ty));
        let few = |types: Vec<Type>| {
            let step = if breadth == Breadth::Fewest { types.len().div_ceil(MAX_FEWEST_HINTS) } else { 1 };
            types.into_iter().step_by(step.max(1))
        };
        for hinted in named.iter().cloned().chain(few(near_scalars)).chain(few(near_others)) {
            if Class::SCALAR.admits(&hinted) { &mut scalars } else { &mut others }.push(hinted);
        }
        let mut all: Vec<_> = scalars.iter().cloned().chain(others).collect();
        for types in [&mut scalars, &mut all] {
            // `i8` goes first, because its counterexamples are the easiest to read.
            types.sort_by_key(|ty| (*ty != int(8), order(ty)));
            types.dedup();
        }
        named.sort();
        named.dedup();
        Usual { scalars, all, named, breadth }
    }

    /// Whether a value that only serves as an index is tried at a type.
    pub(super) fn has_index(&self, ty: &Type) -> bool {
        self.breadth == Breadth::Full || [8, 32, 64].map(Type::int).contains(ty)
    }

    /// What a `getelementptr` steps over or an `alloca` holds, if the rule does not say.
    pub(super) fn pointees(&self) -> Vec<Type> {
        let int = Type::int;
        let mut types = vec![int(8), int(24), int(32), array(3, int(16)), Type::tuple(vec![int(8), int(32)])];
        let more: Vec<_> = self.named.iter().filter(|ty| !types.contains(ty)).cloned().collect();
        types.extend(more);
        types
    }

    /// The types to try for a value on which these patterns are written. Some may not fit them.
    pub(super) fn candidates<'e>(
        &self,
        patterns: impl Iterator<Item = &'e Expr>,
        world: &mut dyn World,
    ) -> Vec<Type> {
        let mut found = self.all.clone();
        for ty in patterns.flat_map(|pattern| self.shaped(pattern, world)) {
            if !found.contains(&ty) {
                found.push(ty);
            }
        }
        found
    }

    /// Types made to fit a pattern such as `<_ x double>`.
    fn shaped(&self, pattern: &Expr, world: &mut dyn World) -> Vec<Type> {
        let (shape, parts) = match pattern {
            Expr::Make(shape, parts) => (shape, parts),
            Expr::OneOf(choices) => return choices.iter().flat_map(|it| self.shaped(it, world)).collect(),
            _ => return pattern.evaluate(world).as_type().cloned().into_iter().collect(),
        };
        let mut rows = vec![Vec::new()];
        for (place, part) in parts.iter().enumerate() {
            let choices: Vec<Datum> = match (part.evaluate(world), shape, place) {
                (Datum::Absent, Shape::Int | Shape::Ptr, _) => Vec::new(),
                (Datum::Absent, Shape::Vector { .. } | Shape::Array, 0) => vec![Datum::int(2)],
                (Datum::Absent, ..) => match self.shaped(part, world) {
                    none if none.is_empty() => self.scalars.iter().cloned().map(Datum::Type).collect(),
                    types => types.into_iter().map(Datum::Type).collect(),
                },
                (known, ..) => vec![known],
            };
            let longer =
                |row: &Vec<Expr>, choice: &Datum| [&row[..], &[Expr::Const(choice.clone())]].concat();
            let product = rows.iter().flat_map(|row| choices.iter().map(move |choice| longer(row, choice)));
            rows = product.take(MAX_SHAPED).collect();
        }
        rows.into_iter()
            .filter_map(|row| Expr::Make(*shape, row).evaluate(world).as_type().cloned())
            .collect()
    }
}

fn hints(expr: &Expr) -> Vec<Type> {
    use dsl::Builtin::{AddressSpace, Bits, Lanes};
    let measures = |wanted| {
        let mut found = false;
        for operand in expr.operands() {
            found |= matches!(operand, Expr::Builtin(builtin, _) if *builtin == wanted);
        }
        found
    };
    let constants = expr.operands().iter().filter_map(Expr::constant).flat_map(Datum::as_list);
    let near =
        constants.filter_map(Datum::to::<u32>).flat_map(|n| [n.saturating_sub(1), n, n.saturating_add(1)]);
    match expr {
        Expr::Const(datum) => datum.as_list().iter().filter_map(Datum::as_type).cloned().collect(),
        _ if measures(Bits) => {
            near.filter(|n| (1..=MAX_MENTIONED_WIDTH).contains(n)).map(Type::int).collect()
        }
        _ if measures(AddressSpace) => near.map(Type::ptr).collect(),
        _ if measures(Lanes) => near
            .filter(|n| (1..=MAX_MENTIONED_LANES).contains(n))
            .flat_map(|n| [Type::vector(n, Type::int(8)), Type::vector(n, float(Float::Single))])
            .collect(),
        _ => Vec::new(),
    }
}

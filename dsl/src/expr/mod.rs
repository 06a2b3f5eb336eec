//! Expressions over facts, types and matched values: guards, computed names and type patterns.

mod iteration;

use std::cmp::Ordering;

use dashu_int::IBig;
use dashu_int::ops::BitTest;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

pub(crate) use self::iteration::evaluate_rows;
pub use self::iteration::{Iteration, ListOperand, MAX_LIST};
use crate::builtin::{Builtin, MAX_TEXT, Query};
use crate::datum::Datum;
use crate::ids::{FactId, NodeId, VarId};
use crate::types::{Class, MAX_INT_BITS, Type, TypeKind};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Expr {
    Const(Datum),
    /// `_`, which unifies with anything.
    Any,
    /// Unifies with whatever one of these unifies with.
    OneOf(Vec<Expr>),
    Var(VarId),
    Fact(FactId),
    /// The number in a matched constant.
    Number(NodeId),
    /// Whether two names are bound to one value.
    Identical(NodeId, NodeId),
    Builtin(Builtin, Vec<Expr>),
    /// A question about the module, or about a matched value.
    Query(Query, Option<NodeId>, Vec<Expr>),
    Search(Search, NodeId),
    Make(Shape, Vec<Expr>),
    List(Vec<Expr>),
    /// `..I` in a list.
    Splice(Box<Expr>),
    /// The parts of a name, joined.
    Spell(Vec<Expr>),
    /// A part of a matched name that a variable takes, because nothing else binds it.
    Capture(VarId),
    /// `(X for k in LIST)`, with the list and then `X`.
    Each(Box<Iteration>, Box<[Expr; 2]>),
    Not(Box<Expr>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    Binary(Operator, Box<[Expr; 2]>),
}

/// Where a guard looks for a match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Search {
    /// Anywhere in the function. Counting can stop at `enough`, past which the answer is the same.
    Count { enough: usize },
    /// At the instruction before the root.
    Follows,
    /// At the instruction after the root.
    Precedes,
    /// At a matched value.
    Is(NodeId),
    /// At the first instruction of a matched block.
    StartsWith(NodeId),
    /// At the last instruction of a matched block.
    EndsWith(NodeId),
}

impl Search {
    /// The matched value or block that it looks at.
    pub(crate) fn subject(self) -> Option<NodeId> {
        match self {
            Search::Is(node) | Search::StartsWith(node) | Search::EndsWith(node) => Some(node),
            Search::Count { .. } | Search::Follows | Search::Precedes => None,
        }
    }
}

/// A way to make a type from parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Shape {
    Int,
    Ptr,
    Vector { scalable: bool },
    Array,
    Struct { packed: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Operator {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    Add,
    Sub,
    Mul,
    Div,
    Shl,
    Shr,
    And,
}

/// What an expression can see.
pub trait World {
    fn variable(&self, variable: VarId) -> Option<&Datum>;
    /// The variable of a `for` is bound again for each row.
    fn bind(&mut self, variable: VarId, value: Datum);
    /// Binds `operand.node`, perhaps again, to the value at `index` of `operand.list`. A world that answers
    /// [`Query::Length`] must do so.
    fn bind_operand(&mut self, _operand: ListOperand, _index: usize) {}
    /// Answers a fact, a query, a search or a question about matched values.
    fn ask(&mut self, question: &Expr) -> Datum;
}

/// A world of variables alone, in which every question is absent.
#[derive(Clone)]
pub struct Variables(pub Vec<Option<Datum>>);

impl World for Variables {
    fn variable(&self, variable: VarId) -> Option<&Datum> {
        self.0.get(variable.index())?.as_ref()
    }

    fn bind(&mut self, variable: VarId, value: Datum) {
        self.0[variable.index()] = Some(value);
    }

    fn ask(&mut self, _: &Expr) -> Datum {
        Datum::Absent
    }
}

/// The outcome of comparing a datum with a pattern, from worst to best.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    /// A computed part needs something that is not bound yet.
    Undecided,
    Yes,
}

impl Expr {
    pub fn constant(&self) -> Option<&Datum> {
        if let Expr::Const(datum) = self { Some(datum) } else { None }
    }

    /// Whether its value follows from the variables that are bound, with no question to the world.
    pub(crate) fn is_decided_by(&self, is_bound: impl Fn(VarId) -> bool) -> bool {
        let mut is_decided = true;
        self.walk(&mut |part| match part {
            Expr::Var(variable) | Expr::Capture(variable) => is_decided &= is_bound(*variable),
            Expr::Any | Expr::OneOf(_) | Expr::Each(..) => is_decided = false,
            Expr::Fact(_) | Expr::Number(_) | Expr::Identical(..) | Expr::Query(..) | Expr::Search(..) => {
                is_decided = false
            }
            _ => {}
        });
        is_decided
    }

    pub fn operands(&self) -> &[Expr] {
        match self {
            Expr::OneOf(parts)
            | Expr::Builtin(_, parts)
            | Expr::Query(_, _, parts)
            | Expr::Make(_, parts) => parts,
            Expr::List(parts) | Expr::Spell(parts) | Expr::And(parts) | Expr::Or(parts) => parts,
            Expr::Splice(inner) | Expr::Not(inner) => std::slice::from_ref(inner),
            Expr::Binary(_, sides) | Expr::Each(_, sides) => &sides[..],
            _ => &[],
        }
    }

    pub(crate) fn operands_mut(&mut self) -> &mut [Expr] {
        match self {
            Expr::OneOf(parts)
            | Expr::Builtin(_, parts)
            | Expr::Query(_, _, parts)
            | Expr::Make(_, parts) => parts,
            Expr::List(parts) | Expr::Spell(parts) | Expr::And(parts) | Expr::Or(parts) => parts,
            Expr::Splice(inner) | Expr::Not(inner) => std::slice::from_mut(inner),
            Expr::Binary(_, sides) | Expr::Each(_, sides) => &mut sides[..],
            _ => &mut [],
        }
    }

    /// Calls `visit` on this expression and everything in it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.operands().iter().for_each(|operand| operand.walk(visit));
    }

    /// Calls `visit` on each variable that unifying with this expression is sure to bind.
    pub fn binders(&self, visit: &mut impl FnMut(VarId)) {
        match self {
            Expr::Var(variable) => visit(*variable),
            Expr::Spell(parts) => parts.iter().for_each(|part| {
                if let Expr::Capture(variable) = part {
                    visit(*variable);
                }
            }),
            Expr::Make(..) | Expr::List(_) | Expr::Splice(_) => {
                self.operands().iter().for_each(|part| part.binders(visit));
            }
            _ => {}
        }
    }

    pub fn evaluate(&self, world: &mut dyn World) -> Datum {
        let mut all =
            |parts: &[Expr]| parts.iter().map(|part| part.evaluate(world)).collect::<SmallVec<[_; 4]>>();
        match self {
            Expr::Const(datum) => datum.clone(),
            Expr::Any | Expr::OneOf(_) => Datum::Absent,
            Expr::Var(variable) | Expr::Capture(variable) => world.variable(*variable).cloned().into(),
            Expr::Each(iteration, parts) => iteration.collect(&parts[0], &parts[1], world).into(),
            Expr::Builtin(builtin, parts) => builtin.apply(&all(parts)).into(),
            Expr::Make(shape, parts) => shape.make(&all(parts)).into(),
            Expr::Splice(inner) => inner.evaluate(world),
            Expr::List(parts) => {
                let values = all(parts);
                let elements = parts.iter().zip(&values).flat_map(|(part, value)| match part {
                    Expr::Splice(_) => value.as_list(),
                    _ => std::slice::from_ref(value),
                });
                (!values.contains(&Datum::Absent)).then(|| Datum::List(elements.cloned().collect())).into()
            }
            Expr::Spell(parts) => {
                let mut text = String::with_capacity(USUAL_NAME);
                spell(parts, world, &mut text).map(|()| Datum::Text(text.into())).into()
            }
            Expr::Not(inner) => Datum::Bool(!inner.holds(world)),
            Expr::And(parts) => Datum::Bool(parts.iter().all(|part| part.holds(world))),
            Expr::Or(parts) => Datum::Bool(parts.iter().any(|part| part.holds(world))),
            Expr::Binary(operator, sides) => {
                operator.apply(&sides[0].evaluate(world), &sides[1].evaluate(world))
            }
            Expr::Fact(_) | Expr::Number(_) | Expr::Identical(..) | Expr::Query(..) | Expr::Search(..) => {
                world.ask(self)
            }
        }
    }

    pub fn holds(&self, world: &mut dyn World) -> bool {
        self.evaluate(world).is_true()
    }

    /// Reads the expression as a pattern for `datum`, and binds the variables that are still free.
    pub fn unify(&self, datum: &Datum, world: &mut dyn World) -> Fit {
        let equal =
            |value: &Datum| if value.compare(datum) == Some(Ordering::Equal) { Fit::Yes } else { Fit::No };
        match self {
            Expr::Any => Fit::Yes,
            Expr::Const(value) => equal(value),
            Expr::Var(variable) => match world.variable(*variable) {
                Some(value) => equal(value),
                None => {
                    world.bind(*variable, datum.clone());
                    Fit::Yes
                }
            },
            Expr::OneOf(choices) => {
                choices.iter().map(|choice| choice.unify(datum, world)).max().unwrap_or(Fit::No)
            }
            Expr::Make(shape, parts) => match datum.as_type().and_then(|ty| shape.take_apart(ty)) {
                Some(found) => unify_list(parts, &found, world),
                None => Fit::No,
            },
            Expr::List(parts) => unify_list(parts, datum.as_list(), world),
            Expr::Splice(inner) => inner.unify(datum, world),
            _ => match self.evaluate(world) {
                Datum::Absent => Fit::Undecided,
                value => equal(&value),
            },
        }
    }
}

/// Room for most names.
const USUAL_NAME: usize = 48;

/// Writes the parts of a name. `None` if one has no spelling, or the whole is too long.
pub(crate) fn spell(parts: &[Expr], world: &mut dyn World, text: &mut String) -> Option<()> {
    for part in parts {
        match part {
            Expr::Const(fixed) => fixed.spell(text)?,
            Expr::Var(variable) => world.variable(*variable)?.spell(text)?,
            _ => part.evaluate(world).spell(text)?,
        }
    }
    (text.len() <= MAX_TEXT).then_some(())
}

fn unify_list(parts: &[Expr], mut elements: &[Datum], world: &mut dyn World) -> Fit {
    let mut fit = Fit::Yes;
    for (index, part) in parts.iter().enumerate() {
        let later = &parts[index + 1..];
        let last_splice = !later.iter().any(|part| matches!(part, Expr::Splice(_)));
        let length = match part {
            Expr::Splice(_) if last_splice => elements.len().saturating_sub(later.len()),
            Expr::Splice(inner) => match inner.evaluate(world) {
                Datum::Absent => return Fit::Undecided,
                known => known.as_list().len(),
            },
            _ => 1,
        };
        let Some((taken, rest)) = elements.split_at_checked(length) else { return Fit::No };
        elements = rest;
        fit = fit.min(match part {
            Expr::Splice(_) => part.unify(&Datum::List(taken.into()), world),
            _ => part.unify(&taken[0], world),
        });
        if fit == Fit::No {
            break;
        }
    }
    if elements.is_empty() { fit } else { Fit::No }
}

impl Shape {
    /// The types that the shape can make.
    pub fn class(self) -> Class {
        match self {
            Shape::Int => Class::INT,
            Shape::Ptr => Class::PTR,
            Shape::Vector { .. } => Class::VECTOR,
            Shape::Array | Shape::Struct { .. } => Class::AGGREGATE,
        }
    }

    pub(crate) fn make(self, parts: &[Datum]) -> Option<Type> {
        let member = |datum: &Datum, class: Class| {
            datum.as_type().filter(|ty| class.admits(ty) && ty.is_sized()).cloned()
        };
        let kind = match (self, parts) {
            (Shape::Int, [bits]) => {
                TypeKind::Int(bits.to().filter(|bits| (1..=MAX_INT_BITS).contains(bits))?)
            }
            (Shape::Ptr, [space]) => TypeKind::Ptr(space.to().filter(|&space: &u32| space < 1 << 24)?),
            (Shape::Vector { scalable }, [lanes, element]) => {
                let lanes = lanes.to().filter(|&lanes: &u32| lanes > 0)?;
                TypeKind::Vector { lanes, scalable, element: member(element, Class::SCALAR)? }
            }
            (Shape::Array, [len, element]) => {
                TypeKind::Array { len: len.to()?, element: member(element, Class::VALUE)? }
            }
            (Shape::Struct { packed }, _) => {
                let fields = parts.iter().flat_map(Datum::as_list).map(|field| member(field, Class::VALUE));
                TypeKind::Struct { name: None, packed, fields: fields.collect::<Option<_>>()? }
            }
            _ => return None,
        };
        Some(kind.into())
    }

    fn take_apart(self, ty: &Type) -> Option<Vec<Datum>> {
        Some(match (self, ty.kind()) {
            (Shape::Int, TypeKind::Int(number)) | (Shape::Ptr, TypeKind::Ptr(number)) => {
                vec![Datum::int(*number)]
            }
            (Shape::Vector { scalable: wanted }, TypeKind::Vector { lanes, scalable, element })
                if wanted == *scalable =>
            {
                vec![Datum::int(*lanes), element.clone().into()]
            }
            (Shape::Array, TypeKind::Array { len, element }) => {
                vec![Datum::int(*len), element.clone().into()]
            }
            (Shape::Struct { packed: wanted }, TypeKind::Struct { packed, fields, .. })
                if wanted == *packed =>
            {
                fields.iter().cloned().map(Datum::Type).collect()
            }
            _ => return None,
        })
    }
}

impl Operator {
    pub fn is_comparison(self) -> bool {
        matches!(self, Self::Eq | Self::Ne | Self::Lt | Self::Le | Self::Gt | Self::Ge)
    }

    /// The comparison that means the same when its sides change places.
    pub(crate) fn mirrored(self) -> Self {
        match self {
            Self::Lt => Self::Gt,
            Self::Le => Self::Ge,
            Self::Gt => Self::Lt,
            Self::Ge => Self::Le,
            other => other,
        }
    }

    pub fn apply(self, left: &Datum, right: &Datum) -> Datum {
        let test = |holds: fn(Ordering) -> bool| Datum::Bool(left.compare(right).is_some_and(holds));
        match (self, left, right) {
            (Self::Eq, ..) => test(Ordering::is_eq),
            (Self::Ne, ..) => test(Ordering::is_ne),
            (Self::Lt, ..) => test(Ordering::is_lt),
            (Self::Le, ..) => test(Ordering::is_le),
            (Self::Gt, ..) => test(Ordering::is_gt),
            (Self::Ge, ..) => test(Ordering::is_ge),
            (Self::Add, Datum::Text(a), Datum::Text(b)) if a.len() + b.len() > MAX_TEXT => Datum::Absent,
            (Self::Add, Datum::Text(a), Datum::Text(b)) => Datum::Text([&**a, b].concat().into()),
            (Self::And, Datum::Flags(a), Datum::Flags(b)) => Datum::Flags(*a & *b),
            (_, Datum::Int(a), Datum::Int(b)) => self.compute(a, b).map(Datum::Int).into(),
            _ => Datum::Absent,
        }
    }

    /// Exact arithmetic. A result wider than any integer type is absent, which bounds its cost.
    fn compute(self, a: &IBig, b: &IBig) -> Option<IBig> {
        let fits = |bits: usize| bits <= MAX_INT_BITS as usize + 2;
        let shift = || usize::try_from(b).ok().filter(|&shift| fits(shift));
        match self {
            Self::Add => Some(a + b),
            Self::Sub => Some(a - b),
            Self::Mul => fits(a.bit_len() + b.bit_len()).then(|| a * b),
            Self::Div => (!b.is_zero()).then(|| a / b),
            Self::Shl => shift().filter(|shift| fits(a.bit_len() + shift)).map(|shift| a << shift),
            Self::Shr => shift().map(|shift| a >> shift),
            Self::And => Some(a & b),
            _ => None,
        }
    }
}

//! SMT terms, shared and lightly simplified as they are built.
//!
//! Equal terms have one id, so two sides that compute the same thing cancel before z3 sees them.

use std::cell::RefCell;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Sub};
use std::rc::Rc;

use dashu_int::{IBig, UBig};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// The functions whose first two arguments can change places.
const COMMUTATIVE: [&str; 15] = [
    "and",
    "xor",
    "or",
    "=",
    "+",
    "*",
    "bvadd",
    "bvmul",
    "bvand",
    "bvor",
    "bvxor",
    "fp.eq",
    "fp.add RNE",
    "fp.mul RNE",
    "fp.fma RNE",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Sort {
    Bool,
    Int,
    Bits(u32),
    Float(Format),
}

/// The widths of the fields of an IEEE 754 float.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Format {
    pub(crate) exponent: u32,
    /// The stored bits, the quiet bit first.
    pub(crate) fraction: u32,
}

impl Format {
    pub(crate) fn width(self) -> u32 {
        1 + self.exponent + self.fraction
    }

    pub(crate) fn bias(self) -> i64 {
        (1 << (self.exponent - 1)) - 1
    }

    /// Whether this format has every number of the other.
    pub(crate) fn holds(self, other: Format) -> bool {
        self.exponent >= other.exponent && self.fraction >= other.fraction
    }

    /// SMT's conversion to this format, such as `(_ to_fp 8 24)`.
    pub(crate) fn conversion(self, name: &str) -> String {
        format!("(_ {name} {} {})", self.exponent, self.fraction + 1)
    }

    /// A conversion that rounds to even.
    pub(crate) fn rounding(self, name: &str) -> String {
        self.conversion(name) + " RNE"
    }
}

impl fmt::Display for Sort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Sort::Bool => write!(f, "Bool"),
            Sort::Int => write!(f, "Int"),
            Sort::Bits(width) => write!(f, "(_ BitVec {width})"),
            Sort::Float(format) => write!(f, "{}", format.conversion("FloatingPoint")),
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Head {
    Variable(usize),
    /// A bit-vector, or 0 or 1 for a boolean.
    Constant(UBig),
    /// A function of SMT-LIB, with its rounding mode if it takes one.
    Function(Rc<str>),
    /// A function of which nothing is known. Its name never reaches the solver.
    Uninterpreted(Rc<str>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Entry {
    head: Head,
    sort: Sort,
    arguments: Vec<usize>,
    /// A hash that takes all variables of a sort for the same. It orders the arguments of a commutative
    /// function, so that terms that differ only in their variables are written alike.
    shape: u64,
}

#[derive(Default)]
pub(crate) struct Terms {
    entries: RefCell<Vec<Entry>>,
    ids: RefCell<FxHashMap<Entry, usize>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Term<'t> {
    terms: &'t Terms,
    id: usize,
}

pub(crate) type Substitution<'t> = FxHashMap<Term<'t>, Term<'t>>;

impl Terms {
    pub(crate) fn len(&self) -> usize {
        self.entries.borrow().len()
    }

    fn intern(&self, head: Head, sort: Sort, arguments: &[Term<'_>]) -> Term<'_> {
        let kind = if matches!(head, Head::Variable(_)) { &Head::Variable(0) } else { &head };
        let shape = FxBuildHasher.hash_one((kind, sort));
        let shape = arguments.iter().fold(shape, |shape, it| FxBuildHasher.hash_one((shape, it.shape())));
        let entry = Entry { head, sort, arguments: arguments.iter().map(|term| term.id).collect(), shape };
        let id = *self.ids.borrow_mut().entry(entry).or_insert_with_key(|entry| {
            self.entries.borrow_mut().push(entry.clone());
            self.len() - 1
        });
        Term { terms: self, id }
    }

    pub(crate) fn variable(&self, sort: Sort) -> Term<'_> {
        self.intern(Head::Variable(self.len()), sort, &[])
    }

    pub(crate) fn constant(&self, value: UBig, sort: Sort) -> Term<'_> {
        self.intern(Head::Constant(value), sort, &[])
    }

    pub(crate) fn bool(&self, value: bool) -> Term<'_> {
        self.constant(value.into(), Sort::Bool)
    }

    /// The low `width` bits of `value`.
    pub(crate) fn bits(&self, value: impl Into<IBig>, width: u32) -> Term<'_> {
        self.constant(dsl::literal::wrap(&value.into(), width), Sort::Bits(width))
    }

    pub(crate) fn all<'t>(&'t self, parts: impl IntoIterator<Item = Term<'t>>) -> Term<'t> {
        parts.into_iter().fold(self.bool(true), BitAnd::bitand)
    }

    pub(crate) fn any<'t>(&'t self, parts: impl IntoIterator<Item = Term<'t>>) -> Term<'t> {
        parts.into_iter().fold(self.bool(false), BitOr::bitor)
    }

    pub(crate) fn uninterpreted<'t>(&'t self, name: &str, sort: Sort, arguments: &[Term<'t>]) -> Term<'t> {
        self.intern(Head::Uninterpreted(name.into()), sort, arguments)
    }

    pub(crate) fn apply<'t>(&'t self, function: &str, sort: Sort, arguments: &[Term<'t>]) -> Term<'t> {
        let mut arguments = arguments.to_vec();
        if COMMUTATIVE.contains(&function) {
            arguments[..2].sort_by_key(|term| (term.shape(), term.id));
        }
        self.simplify(function, &arguments)
            .unwrap_or_else(|| self.intern(Head::Function(function.into()), sort, &arguments))
    }

    fn simplify<'t>(&'t self, function: &str, arguments: &[Term<'t>]) -> Option<Term<'t>> {
        match (function, arguments) {
            ("not", &[a]) => a.truth().map(|truth| self.bool(!truth)).or(a.negated()),
            ("and" | "or", &[a, b]) => {
                let decisive = function == "or";
                let opposite = a.negated() == Some(b) || b.negated() == Some(a);
                match (a.truth(), b.truth()) {
                    (x, y) if opposite || [x, y].contains(&Some(decisive)) => Some(self.bool(decisive)),
                    (Some(_), _) => Some(b),
                    (_, Some(_)) => Some(a),
                    _ => (a == b).then_some(a),
                }
            }
            ("xor", &[a, b] | &[b, a]) if let Some(truth) = a.truth() => Some(if truth { !b } else { b }),
            ("bvxor", &[a, b] | &[b, a]) if a.value().is_some() && a == a.like(-1) => Some(!b),
            ("fp.flip_zero", &[x, flips]) => (flips.truth() == Some(false)).then_some(x),
            ("ite", &[_, yes, no]) if yes == no => Some(yes),
            ("ite", &[condition, yes, no]) => condition.truth().map(|truth| if truth { yes } else { no }),
            ("=", &[a, b]) if a == b || a.value().and(b.value()).is_some() => Some(self.bool(a == b)),
            ("=", &[a, b])
                if let Some([condition, yes, no]) = a.between_constants()
                    && (b.value().is_some() || b.between_constants().is_some()) =>
            {
                Some(condition & yes.equals(b) | !condition & no.equals(b))
            }
            ("=", &[a, b])
                if a.value().is_some()
                    && let Some([condition, yes, no]) = b.between_constants() =>
            {
                Some(condition & yes.equals(a) | !condition & no.equals(a))
            }
            ("=", &[a, b]) => {
                let ([a_high, a_low], [b_high, b_low]) = (a.halves()?, b.halves()?);
                (a_low.width() == b_low.width()).then(|| a_high.equals(b_high) & a_low.equals(b_low))
            }
            _ => None,
        }
    }
}

/// Every term in `roots`, each once and after its arguments, in an order that only their shape decides.
pub(crate) fn parts<'t>(roots: &[Term<'t>]) -> Vec<Term<'t>> {
    let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
    let mut stack: Vec<_> = roots.iter().rev().map(|&root| (root, false)).collect();
    while let Some((term, expanded)) = stack.pop() {
        if expanded {
            order.push(term);
        } else if seen.insert(term.id) {
            stack.push((term, true));
            stack.extend(term.arguments().into_iter().rev().map(|argument| (argument, false)));
        }
    }
    order
}

impl<'t> Term<'t> {
    pub(crate) fn terms(self) -> &'t Terms {
        self.terms
    }

    pub(crate) fn head(self) -> Head {
        self.terms.entries.borrow()[self.id].head.clone()
    }

    pub(crate) fn function(self) -> Option<Rc<str>> {
        if let Head::Function(name) = self.head() { Some(name) } else { None }
    }

    /// Whether this is an unknown that takes no arguments.
    pub(crate) fn is_variable(self) -> bool {
        matches!(self.head(), Head::Variable(_) | Head::Uninterpreted(_)) && self.arguments().is_empty()
    }

    fn shape(self) -> u64 {
        self.terms.entries.borrow()[self.id].shape
    }

    pub(crate) fn sort(self) -> Sort {
        self.terms.entries.borrow()[self.id].sort
    }

    pub(crate) fn arguments(self) -> Vec<Self> {
        self.terms.entries.borrow()[self.id].arguments.iter().map(|&id| Term { id, ..self }).collect()
    }

    pub(crate) fn width(self) -> u32 {
        match self.sort() {
            Sort::Bool | Sort::Int => 1,
            Sort::Bits(width) => width,
            Sort::Float(format) => format.width(),
        }
    }

    pub(crate) fn value(self) -> Option<UBig> {
        if let Head::Constant(value) = self.head() { Some(value) } else { None }
    }

    /// The value of a boolean constant.
    pub(crate) fn truth(self) -> Option<bool> {
        self.value().map(|value| !value.is_zero())
    }

    fn negated(self) -> Option<Self> {
        matches!(self.head(), Head::Function(name) if &*name == "not").then(|| self.arguments()[0])
    }

    /// The condition and the two constants that it chooses between, as in a boolean made a bit.
    fn between_constants(self) -> Option<[Self; 3]> {
        let parts @ [_, yes, no] = <[Self; 3]>::try_from(self.arguments()).ok()?;
        (self.head() == Head::Function("ite".into()) && yes.value().and(no.value()).is_some())
            .then_some(parts)
    }

    fn halves(self) -> Option<[Self; 2]> {
        matches!(self.head(), Head::Function(name) if &*name == "concat")
            .then(|| self.arguments().try_into().ok())?
    }

    pub(crate) fn substitute(self, substitution: &Substitution<'t>) -> Self {
        let mut done = substitution.clone();
        for part in parts(&[self]) {
            let arguments: Vec<_> = part.arguments().iter().map(|it| *done.get(it).unwrap_or(it)).collect();
            let rebuilt = part.with_arguments(&arguments);
            if rebuilt != part && !substitution.contains_key(&part) {
                done.insert(part, rebuilt);
            }
        }
        *done.get(&self).unwrap_or(&self)
    }

    pub(crate) fn with_arguments(self, arguments: &[Self]) -> Self {
        match self.head() {
            _ if arguments == self.arguments() => self,
            Head::Function(name) => self.terms.apply(&name, self.sort(), arguments),
            head => self.terms.intern(head, self.sort(), arguments),
        }
    }

    /// A constant of this term's sort.
    pub(crate) fn with_value(self, value: UBig) -> Self {
        self.terms.constant(value, self.sort())
    }

    /// A constant of this term's width.
    pub(crate) fn like(self, value: impl Into<IBig>) -> Self {
        self.terms.bits(value, self.width())
    }

    /// The constant of this term's width that has only its top bit set.
    pub(crate) fn top(self) -> Self {
        self.like(IBig::ONE << (self.width() as usize - 1))
    }

    pub(crate) fn unary(self, function: &str) -> Self {
        self.terms.apply(function, self.sort(), &[self])
    }

    pub(crate) fn binary(self, function: &str, other: Self) -> Self {
        self.terms.apply(function, self.sort(), &[self, other])
    }

    pub(crate) fn test(self, predicate: &str) -> Self {
        self.terms.apply(predicate, Sort::Bool, &[self])
    }

    pub(crate) fn compare(self, predicate: &str, other: Self) -> Self {
        self.terms.apply(predicate, Sort::Bool, &[self, other])
    }

    pub(crate) fn equals(self, other: Self) -> Self {
        self.compare("=", other)
    }

    pub(crate) fn is(self, value: impl Into<IBig>) -> Self {
        self.equals(self.like(value))
    }

    pub(crate) fn is_negative(self) -> Self {
        self.bit(self.width() - 1)
    }

    pub(crate) fn select(self, yes: Self, no: Self) -> Self {
        self.terms.apply("ite", yes.sort(), &[self, yes, no])
    }

    /// A boolean as one bit.
    pub(crate) fn to_bit(self) -> Self {
        self.select(self.terms.bits(1, 1), self.terms.bits(0, 1))
    }

    pub(crate) fn bit(self, index: u32) -> Self {
        self.slice(index, 1).is(1)
    }

    /// `width` bits, from bit `low` up.
    pub(crate) fn slice(self, low: u32, width: u32) -> Self {
        match self.value() {
            _ if width == self.width() => self,
            Some(value) => self.terms.bits(value >> low as usize, width),
            None if let Some([_, below]) = self.halves()
                && low + width <= below.width() =>
            {
                below.slice(low, width)
            }
            None if let Some([above, below]) = self.halves()
                && low >= below.width() =>
            {
                above.slice(low - below.width(), width)
            }
            None => {
                let function = format!("(_ extract {} {low})", low + width - 1);
                self.terms.apply(&function, Sort::Bits(width), &[self])
            }
        }
    }

    /// This term's bits above those of `low`.
    pub(crate) fn above(self, low: Self) -> Self {
        self.terms.apply("concat", Sort::Bits(self.width() + low.width()), &[self, low])
    }

    /// Extends or truncates.
    pub(crate) fn resize(self, width: u32, signed: bool) -> Self {
        if width <= self.width() {
            return self.slice(0, width);
        }
        let function =
            format!("(_ {}_extend {})", if signed { "sign" } else { "zero" }, width - self.width());
        self.terms.apply(&function, Sort::Bits(width), &[self])
    }

    /// The same integer, without the bits that extensions gave it.
    pub(crate) fn unextended(self, signed: bool) -> Self {
        let extension = if signed { "(_ sign_extend" } else { "(_ zero_extend" };
        match self.function() {
            Some(name) if name.starts_with(extension) => self.arguments()[0].unextended(signed),
            _ => self,
        }
    }

    /// The absolute value of a signed integer, as an unsigned one.
    pub(crate) fn magnitude(self) -> Self {
        self.negated_if(self.is_negative())
    }

    pub(crate) fn negated_if(self, condition: Self) -> Self {
        condition.select(self.unary("bvneg"), self)
    }

    /// Two signed integers at one width, with `spare` bits more than the wider has.
    pub(crate) fn aligned(self, other: Self, spare: u32) -> [Self; 2] {
        [self, other].map(|it| it.resize(self.width().max(other.width()) + spare, true))
    }

    /// A left shift by less than the width.
    pub(crate) fn shifted_up(self, amount: u32) -> Self {
        self.slice(0, self.width() - amount).above(self.terms.bits(0, amount))
    }

    /// The number of leading zeros, in as few bits as it needs, and the bits shifted up by it. Neither
    /// means anything for 0.
    pub(crate) fn normalised(self) -> (Self, Self) {
        let (width, mut bits) = (self.width(), self);
        let digit = |place: u32| {
            let empty = bits.slice(width - (1 << place), 1 << place).is(0);
            bits = empty.select(bits.shifted_up(1 << place), bits);
            empty.to_bit()
        };
        let zeros = (0..width.next_power_of_two().ilog2()).rev().map(digit).reduce(Term::above);
        (zeros.unwrap_or(self.terms.bits(0, 1)), bits)
    }

    /// Whether truncating to `width` keeps the value.
    pub(crate) fn fits(self, width: u32, signed: bool) -> Self {
        if width >= self.width() {
            return self.terms.bool(true);
        }
        let bound = IBig::ONE << (width - u32::from(signed)) as usize;
        if signed {
            self.compare("bvslt", self.like(bound.clone())) & self.compare("bvsge", self.like(-bound))
        } else {
            self.compare("bvult", self.like(bound))
        }
    }
}

impl PartialEq for Term<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Term<'_> {}

impl Hash for Term<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(if self.sort() == Sort::Bool { "not" } else { "bvnot" })
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $logical:literal $bitwise:literal;)*) => {$(
        impl $trait for Term<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.binary(if self.sort() == Sort::Bool { $logical } else { $bitwise }, other)
            }
        }
    )*};
}

operators! {
    BitAnd bitand "and" "bvand";
    BitOr bitor "or" "bvor";
    BitXor bitxor "xor" "bvxor";
    Add add "xor" "bvadd";
    Sub sub "xor" "bvsub";
    Mul mul "and" "bvmul";
}

//! Guards and computed constants, over every value of the facts and of the matched constants.
//!
//! What cannot be encoded becomes a free variable with a doubt. That can only admit more inputs, so
//! a proof stands, and a counterexample does not.

use dashu_int::IBig;
use dashu_int::ops::BitTest;
use dsl::{
    Builtin, Class, Datum, Expr, FactId, Import, NodeId, NodeKind, Operator, Query, Span, Type, VarId,
    literal,
};
use rustc_hash::FxHashMap;

use super::Walk;
use crate::term::{Sort, Term, Terms};
use crate::verdict::Stop;

const FACT_WIDTH: u32 = 65;
const VERSION_PARTS: usize = 4;
/// Integers grow as they need to, up to this width.
const MAX_WIDTH: u32 = 2048;
const MAX_SHIFT: u32 = 128;

/// What a rule sees besides its operands.
#[derive(Default)]
pub(super) struct Context<'t> {
    /// What holds whenever the rule fires.
    pub(super) conditions: Vec<Term<'t>>,
    pub(super) facts: Vec<(FactId, Term<'t>)>,
    /// Conditions of which one always holds, and under each of which a constant is known.
    pub(super) splits: Vec<Term<'t>>,
    /// The variables that matched constants bind, such as `C` in `shl(%x, C)`.
    numbers: FxHashMap<VarId, (Term<'t>, Type)>,
    /// Whether a value is a constant, and whether it is one number in all lanes.
    constants: FxHashMap<NodeId, [Term<'t>; 2]>,
    /// Strings are numbered by their place here.
    strings: Vec<Datum>,
    /// When the expression at hand is beyond its encoding.
    inexact: Vec<Term<'t>>,
}

impl Context<'_> {
    /// Whether nothing but types was looked at.
    pub(super) fn is_empty(&self) -> bool {
        self.conditions.is_empty() && self.facts.is_empty() && self.constants.is_empty()
    }
}

#[derive(Clone)]
enum Symbolic<'t> {
    Known(Datum),
    Bool(Term<'t>),
    Int(Int<'t>),
    Version(Term<'t>),
    Text(Term<'t>),
    Opaque,
}

/// A signed integer, which like any datum can be absent.
#[derive(Clone, Copy)]
struct Int<'t> {
    value: Term<'t>,
    present: Term<'t>,
}

impl<'t> Symbolic<'t> {
    fn int(&self, terms: &'t Terms) -> Option<Int<'t>> {
        let (value, present) = match self {
            Symbolic::Int(int) => return Some(*int).filter(|int| int.value.width() <= MAX_WIDTH),
            Symbolic::Known(Datum::Int(value)) if value.bit_len() < MAX_WIDTH as usize => {
                (value.clone(), true)
            }
            Symbolic::Known(Datum::Absent) => (IBig::ZERO, false),
            _ => return None,
        };
        let width = value.bit_len() as u32 + 2;
        Some(Int { value: terms.bits(value, width), present: terms.bool(present) })
    }

    fn version(&self, terms: &'t Terms) -> Option<Term<'t>> {
        match self {
            Symbolic::Version(packed) => Some(*packed),
            Symbolic::Known(datum) => {
                let parts = datum.to_version().filter(|parts| parts.len() < VERSION_PARTS)?;
                let append = |high: IBig, index| (high << 32) + *parts.get(index).unwrap_or(&0);
                Some(terms.bits((0..VERSION_PARTS).fold(IBig::ZERO, append), 32 * VERSION_PARTS as u32 + 1))
            }
            _ => None,
        }
    }
}

fn compare<'t>(operator: Operator, a: Term<'t>, b: Term<'t>) -> Term<'t> {
    let [a, b] = a.aligned(b, 0);
    match operator {
        Operator::Eq => a.equals(b),
        Operator::Ne => !a.equals(b),
        Operator::Lt => a.compare("bvslt", b),
        Operator::Le => a.compare("bvsle", b),
        Operator::Gt => a.compare("bvsgt", b),
        _ => a.compare("bvsge", b),
    }
}

/// Whether a signed integer fits in `width` bits, as signed or as unsigned.
fn fits(value: Term<'_>, width: u32) -> Term<'_> {
    if value.width() <= width {
        return value.terms().bool(true);
    }
    let survives = |signed| value.resize(width, true).resize(value.width(), signed).equals(value);
    survives(true) | survives(false)
}

impl<'t> Walk<'_, 't> {
    /// Takes a clause of the guard as given.
    pub(super) fn assume(&mut self, clause: &Expr, span: Span) -> Result<(), Stop> {
        let holds = self.condition(clause)?;
        let holds =
            self.or_anything(holds, format!("it depends on the guard `{}`", self.case.variant.quote(span)));
        self.context.conditions.push(holds);
        Ok(())
    }

    /// Takes as given that the rule's file is imported, which can narrow the facts that it reads.
    pub(super) fn assume_imported(&mut self) -> Result<(), Stop> {
        let mut file = self.case.variant.rule.header.span.file;
        let imports = &self.case.variant.set.imports;
        // A file that is reached in two ways is taken to hold always.
        for _ in imports {
            let ways: Vec<_> = imports.iter().filter(|import| import.file == file).collect();
            let [Import { by: Some(by), guard, .. }] = ways[..] else { break };
            guard
                .iter()
                .flat_map(|it| &it.clauses)
                .try_for_each(|(clause, span)| self.assume(clause, *span))?;
            file = *by;
        }
        Ok(())
    }

    /// The bits of one lane of a constant that is matched or built.
    pub(super) fn number(&mut self, node: NodeId, number: &Expr, ty: &Type) -> Result<Term<'t>, Stop> {
        let (variant, terms) = (self.case.variant, self.machine.terms);
        let (width, matched) = (ty.bits().ok_or(Stop::Impossible)?, variant.matched[node.index()]);
        if let Some(known) = self.case.known.evaluate(number) {
            // Where there is no such constant, the rule matches nothing or builds nothing.
            return Ok(terms.bits(literal::encode(&known, ty).ok_or(Stop::Impossible)?, width));
        }
        let free = terms.variable(Sort::Bits(width));
        if let Expr::Var(variable) = number {
            if matched && !self.context.numbers.contains_key(variable) {
                self.context.numbers.insert(*variable, (free, ty.scalar().clone()));
                // A NaN is no number, so a variable does not match it.
                self.context.conditions.extend(self.machine.is_nan(free, ty).map(|is_nan| !is_nan));
                let lanes = vec![crate::value::Lane { bits: free, poison: terms.bool(false) }];
                self.inputs.push((
                    variant.name(node).replace('`', ""),
                    crate::value::Value { ty: ty.scalar().clone(), lanes },
                ));
            }
            if let Some((bits, _)) = self.context.numbers.get(variable).filter(|it| it.1 == *ty.scalar()) {
                return Ok(*bits);
            }
        }
        let symbolic = if *number == Expr::Any && matched { return Ok(free) } else { self.symbolic(number)? };
        let (bits, present) = match (symbolic.int(terms), symbolic) {
            (Some(Int { value, present }), _) if Class::INTS.admits(ty) => {
                (value.resize(width, true), present & fits(value, width))
            }
            (_, Symbolic::Bool(holds)) if width == 1 => (holds.to_bit(), terms.bool(true)),
            _ => (self.opaque(free), terms.bool(true)),
        };
        let inexact = terms.any(self.context.inexact.iter().copied());
        self.context.conditions.push(present | inexact);
        Ok(self.or_anything(bits, format!("it depends on the value of {}", variant.name(node))))
    }

    /// `exact`, or any value where the expression just read is beyond its encoding.
    fn or_anything(&mut self, exact: Term<'t>, reason: String) -> Term<'t> {
        let terms = self.machine.terms;
        let inexact = terms.any(self.context.inexact.drain(..));
        self.machine.doubt(inexact, reason);
        inexact.select(terms.variable(exact.sort()), exact)
    }

    fn opaque(&mut self, stand_in: Term<'t>) -> Term<'t> {
        self.context.inexact.push(self.machine.terms.bool(true));
        stand_in
    }

    fn condition(&mut self, expr: &Expr) -> Result<Term<'t>, Stop> {
        let terms = self.machine.terms;
        Ok(match self.symbolic(expr)? {
            Symbolic::Known(datum) => terms.bool(datum.is_true()),
            Symbolic::Bool(holds) => holds,
            _ => self.opaque(terms.bool(true)),
        })
    }

    fn symbolic(&mut self, expr: &Expr) -> Result<Symbolic<'t>, Stop> {
        let terms = self.machine.terms;
        if let Some(known) = self.case.known.evaluate(expr) {
            return Ok(Symbolic::Known(known));
        }
        let mut conditions =
            |parts: &[Expr]| parts.iter().map(|part| self.condition(part)).collect::<Result<Vec<_>, _>>();
        let symbolic = match expr {
            Expr::Not(inner) => Some(Symbolic::Bool(!self.condition(inner)?)),
            Expr::And(parts) => Some(Symbolic::Bool(terms.all(conditions(parts)?))),
            Expr::Or(parts) => Some(Symbolic::Bool(terms.any(conditions(parts)?))),
            Expr::Fact(fact) => Some(self.fact(*fact)),
            Expr::Var(variable) => {
                let bound = self.context.numbers.get(variable).filter(|it| Class::INT.admits(&it.1));
                bound.map(|&(value, _)| Symbolic::Int(Int { value, present: terms.bool(true) }))
            }
            Expr::Number(node) => self.matched_number(*node, true)?,
            Expr::Query(Query::Unsigned, Some(node), _) => self.matched_number(*node, false)?,
            Expr::Query(Query::Constant, Some(node), _) => {
                self.constancy(*node)?.map(|it| Symbolic::Bool(it[0]))
            }
            Expr::Query(Query::Arch, ..) => {
                Some(Symbolic::Text(terms.uninterpreted("arch", Sort::Bits(FACT_WIDTH), &[])))
            }
            Expr::Search(dsl::Search::Is(_), pattern) if self.case.variant.absorbed.contains(pattern) => {
                Some(Symbolic::Known(true.into()))
            }
            Expr::Identical(a, b) => self.identical(*a, *b)?,
            Expr::Binary(operator, sides) => {
                let (left, right) = (self.symbolic(&sides[0])?, self.symbolic(&sides[1])?);
                if operator.is_comparison() {
                    self.comparison(*operator, &left, &right).map(Symbolic::Bool)
                } else {
                    left.int(terms).zip(right.int(terms)).map(|(a, b)| self.arithmetic(*operator, a, b))
                }
            }
            Expr::Builtin(builtin, arguments) => {
                let arguments =
                    arguments.iter().map(|it| self.symbolic(it)).collect::<Result<Vec<_>, _>>()?;
                self.function(*builtin, &arguments)
            }
            _ => None,
        };
        Ok(symbolic.unwrap_or(Symbolic::Opaque))
    }

    fn fact(&mut self, fact: FactId) -> Symbolic<'t> {
        let (terms, sort) = (self.machine.terms, self.case.variant.set.facts[fact.index()].sort);
        let known = self.context.facts.iter().find(|it| it.0 == fact).map(|it| it.1);
        let value = known.unwrap_or_else(|| {
            let value = terms.variable(match sort {
                dsl::Sort::Bool => Sort::Bool,
                dsl::Sort::Version => Sort::Bits(32 * VERSION_PARTS as u32),
                _ => Sort::Bits(FACT_WIDTH),
            });
            self.context.facts.push((fact, value));
            value
        });
        match sort {
            dsl::Sort::Bool => Symbolic::Bool(value),
            dsl::Sort::Int => Symbolic::Int(Int { value, present: terms.bool(true) }),
            dsl::Sort::Version => Symbolic::Version(value.resize(value.width() + 1, false)),
            _ => Symbolic::Text(value),
        }
    }

    /// Whether a value is a constant, and whether it is one number. `None` unless it is an input or a literal.
    fn constancy(&mut self, node: NodeId) -> Result<Option<[Term<'t>; 2]>, Stop> {
        let (variant, terms) = (self.case.variant, self.machine.terms);
        let node = variant.definition(node);
        match variant.kind(node) {
            NodeKind::Number(_) => return Ok(Some([terms.bool(true); 2])),
            NodeKind::Any if self.case.type_of(node).is_ok() => {}
            _ => return Ok(None),
        }
        if !self.context.constants.contains_key(&node) {
            let lanes = self.value(node)?.lanes;
            let is_splat = terms.all(lanes.iter().map(|lane| !lane.poison & lane.bits.equals(lanes[0].bits)));
            let constant = terms.variable(Sort::Bool);
            self.context.constants.insert(node, [constant, constant & terms.variable(Sort::Bool) & is_splat]);
        }
        Ok(self.context.constants.get(&node).copied())
    }

    fn matched_number(&mut self, node: NodeId, signed: bool) -> Result<Option<Symbolic<'t>>, Stop> {
        let Some([_, present]) = self.constancy(node)? else { return Ok(None) };
        let value = self.value(node)?;
        let bits = value.lanes.first().filter(|_| Class::INTS.admits(&value.ty)).map(|lane| lane.bits);
        Ok(bits.map(|bits| Symbolic::Int(Int { value: bits.resize(bits.width() + 1, signed), present })))
    }

    /// Two names of one value are equal. Names of two values differ only if both are numbers.
    fn identical(&mut self, a: NodeId, b: NodeId) -> Result<Option<Symbolic<'t>>, Stop> {
        let terms = self.machine.terms;
        let (Some([_, first]), Some([_, second])) = (self.constancy(a)?, self.constancy(b)?) else {
            return Ok(None);
        };
        let (a, b) = (self.value(a)?, self.value(b)?);
        let equal = (a.ty == b.ty).then(|| terms.all(a.terms().zip(b.terms()).map(|(a, b)| a.equals(b))));
        Ok(equal.map(|equal| Symbolic::Bool(equal & (terms.variable(Sort::Bool) | first & second))))
    }

    fn comparison(
        &mut self,
        operator: Operator,
        left: &Symbolic<'t>,
        right: &Symbolic<'t>,
    ) -> Option<Term<'t>> {
        let terms = self.machine.terms;
        let is_equality = matches!(operator, Operator::Eq | Operator::Ne);
        match (left, right) {
            (Symbolic::Version(_), _) | (_, Symbolic::Version(_)) => {
                Some(compare(operator, left.version(terms)?, right.version(terms)?))
            }
            (Symbolic::Text(fact), Symbolic::Known(text @ Datum::Text(_))) if is_equality => {
                let strings = &mut self.context.strings;
                let place = strings.iter().position(|known| known == text).unwrap_or(strings.len());
                strings.push(text.clone());
                Some(compare(operator, *fact, fact.like(place)))
            }
            _ => {
                let (a, b) = (left.int(terms)?, right.int(terms)?);
                Some(a.present & b.present & compare(operator, a.value, b.value))
            }
        }
    }

    fn arithmetic(&mut self, operator: Operator, left: Int<'t>, right: Int<'t>) -> Symbolic<'t> {
        let mut present = left.present & right.present;
        let extra = match operator {
            Operator::Mul => left.value.width().min(right.value.width()),
            Operator::Shl => MAX_SHIFT,
            _ => 1,
        };
        let [a, b] = left.value.aligned(right.value, extra);
        let value = match operator {
            Operator::Add => a + b,
            Operator::Sub => a - b,
            Operator::Mul => a * b,
            Operator::Div => {
                present = present & !b.is(0);
                a.binary("bvsdiv", b)
            }
            Operator::Shl | Operator::Shr => {
                present = present & !b.is_negative();
                self.context
                    .inexact
                    .push(present & compare(Operator::Gt, b, self.machine.terms.bits(MAX_SHIFT, 32)));
                a.binary(if operator == Operator::Shl { "bvshl" } else { "bvashr" }, b)
            }
            _ => a & b,
        };
        Symbolic::Int(Int { value, present })
    }

    fn function(&mut self, builtin: Builtin, arguments: &[Symbolic<'t>]) -> Option<Symbolic<'t>> {
        let terms = self.machine.terms;
        let positive = |int: Int<'t>| int.present & !int.value.is_negative() & !int.value.is(0);
        Some(match (builtin, arguments) {
            (Builtin::PowerOfTwo, [int]) => {
                let int = int.int(terms)?;
                let powers: Vec<_> =
                    (0..int.value.width() as usize - 1).map(|bit| int.value.is(IBig::ONE << bit)).collect();
                let is_power = terms.any(powers.iter().copied());
                self.context.splits = [powers, vec![!is_power]].concat();
                Symbolic::Bool(int.present & is_power)
            }
            (Builtin::Log2, [int]) => {
                let int = int.int(terms)?;
                let number = |bit: u32| terms.bits(bit, MAX_WIDTH.ilog2() + 2);
                let value = (1..int.value.width())
                    .fold(number(0), |low, bit| int.value.bit(bit).select(number(bit), low));
                Symbolic::Int(Int { value, present: positive(int) })
            }
            (Builtin::Mod, [dividend, divisor]) => {
                let (dividend, divisor) = (dividend.int(terms)?, divisor.int(terms)?);
                let [a, b] = dividend.value.aligned(divisor.value, 0);
                Symbolic::Int(Int {
                    value: a.binary("bvsmod", b),
                    present: dividend.present & positive(divisor),
                })
            }
            (Builtin::OneOf, [value, Symbolic::Known(choices)]) => {
                let is =
                    |choice: &Datum| self.comparison(Operator::Eq, value, &Symbolic::Known(choice.clone()));
                Symbolic::Bool(terms.any(choices.as_list().iter().map(is).collect::<Option<Vec<_>>>()?))
            }
            (Builtin::If, [Symbolic::Known(condition), yes, no]) => {
                if condition.is_true() { yes } else { no }.clone()
            }
            (Builtin::If, [Symbolic::Bool(condition), yes, no]) => {
                let (yes, no) = (yes.int(terms)?, no.int(terms)?);
                let [a, b] = yes.value.aligned(no.value, 0);
                Symbolic::Int(Int {
                    value: condition.select(a, b),
                    present: condition.select(yes.present, no.present),
                })
            }
            _ => return None,
        })
    }
}

//! What a form costs, by the `cost` and `illegal` items.

use std::ops::{Add, Sub};

use dsl::{Role, RuleId, RuleKind};

use crate::index::Index;
use crate::ir::{OperationId, TypeId, Value};
use crate::matcher::{Form, Matcher, View};
use crate::program::{Context, Program};

/// Legality comes before cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Price {
    pub(super) illegal: i64,
    pub(super) cost: i64,
}

impl Add for Price {
    type Output = Price;

    fn add(self, other: Price) -> Price {
        Price {
            illegal: self.illegal.saturating_add(other.illegal),
            cost: self.cost.saturating_add(other.cost),
        }
    }
}

impl Sub for Price {
    type Output = Price;

    fn sub(self, other: Price) -> Price {
        Price { illegal: self.illegal - other.illegal, cost: self.cost - other.cost }
    }
}

/// Values that each have one form at most, numbered from 0.
#[derive(Clone, Default)]
pub(super) struct Terms(pub(super) Vec<Term>);

#[derive(Clone)]
pub(super) struct Term {
    pub(super) ty: TypeId,
    pub(super) constant: Option<Value>,
    pub(super) form: Option<Form>,
}

impl Terms {
    pub(super) fn push(&mut self, term: Term) -> Value {
        self.0.push(term);
        Value::new(self.0.len() - 1)
    }
}

impl View for Terms {
    fn type_id(&self, term: Value) -> TypeId {
        self.0[term.index()].ty
    }

    fn value(&self, term: Value) -> Option<Value> {
        self.0[term.index()].constant
    }

    fn form(&self, term: Value, number: usize) -> Option<Form> {
        self.0[term.index()].form.clone().filter(|_| number == 0)
    }

    fn exact_flags(&self) -> bool {
        false
    }
}

#[derive(Default)]
pub(super) struct Prices {
    costs: Index,
    illegal: Index,
    /// Whether the price of an operation can depend on the operations among its operands.
    pub(super) is_nested: bool,
}

impl Prices {
    pub(super) fn new(program: &Program<'_>) -> Self {
        let of_kind = |role: Role| {
            let rules: Vec<_> =
                program.active().filter(|(_, rule)| rule.summary.role == role).map(|(id, _)| id).collect();
            // Of two costs that are as specific, the later wins, so a target file overrides a library.
            Index::new(program, rules.into_iter().rev())
        };
        let costs = of_kind(Role::Cost);
        let illegal = of_kind(Role::Illegal);
        let mut prices = Prices { costs, illegal, is_nested: false };
        let is_nested = prices.rules().any(|&rule| program.rules[rule].specificity.operations > 1);
        prices.is_nested = is_nested;
        prices
    }

    pub(super) fn rules(&self) -> impl Iterator<Item = &RuleId> {
        self.costs.rules().iter().chain(self.illegal.rules())
    }

    /// Whether a price can differ from one function to the next.
    pub(super) fn has_scopes(&self, program: &Program<'_>) -> bool {
        self.rules().any(|&rule| program.rules[rule].scope.is_some())
    }

    pub(super) fn is_flat(&self) -> bool {
        self.costs.is_empty()
    }

    pub(super) fn may_be_illegal(&mut self, context: Context<'_>, operation: OperationId) -> bool {
        self.illegal.concerns(context, operation)
    }

    /// The price of one term, without its operands.
    pub(super) fn of(&mut self, context: Context<'_>, function: Value, terms: &Terms, term: Value) -> Price {
        let Some(form) = &terms.0[term.index()].form else { return Price::default() };
        let matched = |&rule: &RuleId| {
            let mut matcher = Matcher::new(context, rule, function, term).in_view(Some(terms), None);
            if !matcher.matches() {
                return None;
            }
            match &context.program.rules[rule].kind {
                RuleKind::Cost(amount) => amount.evaluate(&mut matcher).to::<u32>(),
                _ => Some(1),
            }
        };
        let illegal =
            self.illegal.for_operation(context, form.operation).iter().find_map(matched).unwrap_or(0);
        let cost = self.costs.for_operation(context, form.operation).iter().find_map(matched).unwrap_or(1);
        Price { illegal: illegal.into(), cost: cost.into() }
    }
}

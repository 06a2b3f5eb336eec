//! What expressions can see of a case without knowing any value.

use dsl::{Datum, Expr, FactId, ListOperand, NodeId, Query, Search, Type, VarId, World};

use crate::layout::Layout;

#[derive(Clone)]
pub(super) struct Known {
    pub(super) variables: Vec<Option<Datum>>,
    pub(super) types: Vec<Option<Type>>,
    pub(super) layout: Layout,
    /// The facts that are settled.
    pub(super) facts: Vec<(FactId, Datum)>,
    /// The values that are settled: each as a number that is not negative, or as absent if it is no constant.
    pub(super) numbers: Vec<(NodeId, Datum)>,
    /// The patterns of searches that match any number.
    pub(super) any_numbers: Vec<NodeId>,
    /// The inputs of each matched `..`.
    pub(super) lists: Vec<(NodeId, Vec<NodeId>)>,
}

impl World for Known {
    fn variable(&self, variable: VarId) -> Option<&Datum> {
        self.variables[variable.index()].as_ref()
    }

    fn bind(&mut self, variable: VarId, value: Datum) {
        self.variables[variable.index()] = Some(value);
    }

    fn bind_operand(&mut self, operand: ListOperand, index: usize) {
        let input = self.list(operand.list).and_then(|inputs| inputs.get(index));
        self.types[operand.node.index()] = input.and_then(|input| self.types[input.index()].clone());
    }

    fn ask(&mut self, question: &Expr) -> Datum {
        self.answer(question).into()
    }
}

impl Known {
    pub(super) fn new(layout: Layout) -> Self {
        let (variables, types, facts, numbers, any_numbers, lists) = Default::default();
        Known { variables, types, layout, facts, numbers, any_numbers, lists }
    }

    fn list(&self, rest: NodeId) -> Option<&[NodeId]> {
        self.lists.iter().find(|it| it.0 == rest).map(|it| &it.1[..])
    }

    pub(super) fn number(&self, node: NodeId) -> Option<&Datum> {
        self.numbers.iter().find(|it| it.0 == node).map(|it| &it.1)
    }

    /// `None` if that depends on a value, a fact or the module.
    pub(super) fn answer(&mut self, question: &Expr) -> Option<Datum> {
        let arguments: Vec<_> = question.operands().iter().map(|it| it.evaluate(self)).collect();
        let (layout, ty) = (&self.layout, arguments.first().and_then(Datum::as_type));
        Some(match *question {
            Expr::Fact(fact) => self.facts.iter().find(|it| it.0 == fact)?.1.clone(),
            Expr::Query(Query::Type, Some(node), _) => self.types[node.index()].clone()?.into(),
            Expr::Query(Query::Length, Some(rest), _) => Datum::int(self.list(rest)?.len()),
            Expr::Query(Query::Unsigned, Some(node), _) => self.number(node)?.clone(),
            Expr::Number(node) => {
                let (number, ty) = (self.number(node)?, self.types[node.index()].as_ref()?);
                dsl::literal::encode(number, ty).map(|bits| dsl::literal::decode(&bits, ty)).into()
            }
            Expr::Query(Query::Constant, Some(node), _) => Datum::Bool(*self.number(node)? != Datum::Absent),
            Expr::Search(Search::Is(node), pattern) if self.any_numbers.contains(&pattern) => {
                Datum::Bool(*self.number(node)? != Datum::Absent)
            }
            Expr::Query(Query::Index, ..) => {
                ty.and_then(|ty| Some(ty.with_scalar(Type::int(layout.width(ty.address_space()?))))).into()
            }
            Expr::Query(Query::Size, ..) => ty.and_then(|ty| layout.size(ty)).map(Datum::int).into(),
            Expr::Query(Query::Alignment, ..) => {
                ty.and_then(|ty| layout.alignment(ty)).map(Datum::int).into()
            }
            Expr::Query(Query::Offset, ..) => {
                ty.and_then(|ty| offset(layout, ty, arguments[1].as_list())).into()
            }
            _ => return None,
        })
    }

    /// The value of an expression that depends on nothing that is open.
    pub(super) fn evaluate(&self, expr: &Expr) -> Option<Datum> {
        match expr {
            Expr::Const(value) => Some(value.clone()),
            _ => self.decides(expr, false).then(|| expr.evaluate(&mut self.clone())),
        }
    }

    /// Whether a guard holds, where what is known settles that.
    pub(super) fn truth(&self, expr: &Expr) -> Option<bool> {
        let (parts, decisive) = match expr {
            Expr::Not(inner) => return self.truth(inner).map(|truth| !truth),
            Expr::And(parts) => (parts, false),
            Expr::Or(parts) => (parts, true),
            _ => return self.evaluate(expr).map(|value| value.is_true()),
        };
        let truths: Vec<_> = parts.iter().map(|part| self.truth(part)).collect();
        if truths.contains(&Some(decisive)) {
            Some(decisive)
        } else {
            (!truths.contains(&None)).then_some(!decisive)
        }
    }

    /// With `pattern`, the expression may hold `_` and alternatives.
    pub(super) fn decides(&self, expr: &Expr, pattern: bool) -> bool {
        let (mut decided, mut of_rows) = (true, Vec::new());
        expr.walk(&mut |part| {
            decided &= match part {
                Expr::Any | Expr::OneOf(_) => pattern,
                Expr::Each(iteration, _) => {
                    of_rows.extend(iteration.variables.iter().flatten().copied());
                    iteration.operand.is_none()
                }
                Expr::Var(variable) => self.variable(*variable).is_some() || of_rows.contains(variable),
                Expr::Query(Query::Index | Query::Size | Query::Alignment | Query::Offset, ..) => true,
                Expr::Query(Query::Type, Some(node), _) => self.types[node.index()].is_some(),
                Expr::Query(Query::Length, Some(rest), _) => self.list(*rest).is_some(),
                Expr::Query(Query::Unsigned | Query::Constant, Some(node), _) | Expr::Number(node) => {
                    self.number(*node).is_some()
                }
                Expr::Search(Search::Is(node), pattern) => {
                    self.any_numbers.contains(pattern) && self.number(*node).is_some()
                }
                Expr::Fact(fact) => self.facts.iter().any(|it| it.0 == *fact),
                Expr::Query(..) | Expr::Identical(..) | Expr::Search(..) => false,
                _ => true,
            }
        });
        decided
    }
}

fn offset(layout: &Layout, whole: &Type, indices: &[Datum]) -> Option<Datum> {
    let step = |(sum, ty): (u64, Type), index: &Datum| {
        let index = index.to()?;
        let part = ty.field(index).or(ty.lanes().map(|_| ty.scalar()))?.clone();
        Some((sum.checked_add(layout.offset(&ty, index)?)?, part))
    };
    indices.iter().try_fold((0, whole.clone()), step).map(|(sum, _)| Datum::int(sum))
}

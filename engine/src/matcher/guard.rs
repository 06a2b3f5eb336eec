//! Scopes and guards: what a rule asks about the match and its surroundings.

use dsl::{Datum, Expr, NodeId, Op, Query, Search, VarId, World, literal};

use super::Matcher;
use crate::host::Frame;
use crate::ir::{Module, Value};

/// How many casts `string` looks through.
const MAX_CASTS: usize = 16;

impl Matcher<'_> {
    pub(super) fn in_scope(&mut self) -> bool {
        let Some(scope) = &self.rule.scope else { return true };
        if scope.kernel && !self.context.module.function(self.function).is_kernel {
            return self.miss(scope.span, |_| "the function is not a kernel".into());
        }
        let deferred = self.deferred.len();
        if scope
            .function
            .is_some_and(|it| !self.node(it, self.function, false, &mut |this| this.settle(deferred)))
        {
            return false;
        }
        scope.contains.iter().all(|&(pattern, wanted)| {
            let amount = if wanted { "no" } else { "a" };
            (self.count(self.function, pattern, 1) > 0) == wanted
                || self.miss(self.rule[pattern].span, |_| {
                    format!("the function contains {amount} match of this")
                })
        })
    }

    pub(super) fn guard_holds(&mut self) -> bool {
        self.bindings.inspected.clear();
        let mut clauses = self.rule.guard.iter().flat_map(|guard| &guard.clauses).zip(1..);
        clauses.all(|((clause, span), number)| {
            clause.holds(self)
                || self
                    .miss_after(number, *span, |this| format!("the guard is false{}", this.values_in(clause)))
        })
    }

    fn query(&mut self, query: Query, node: NodeId) -> Option<Datum> {
        let (module, bound) = (self.context.module, self.bindings.value(node)?);
        let value = self.concrete(bound);
        Some(match query {
            Query::Type => self.type_of(bound).clone().into(),
            Query::Constant => value.is_some_and(|value| module.is_constant(value)).into(),
            Query::Undefined => value.is_some_and(|value| module.is_undefined(value)).into(),
            Query::Unsigned if self.type_of(bound).float().is_none() => {
                Datum::int(module.bits(value?)?.clone())
            }
            Query::String => Datum::text(&self.context.string(without_casts(module, value?))?),
            Query::Reachable => value.is_none_or(|value| module.is_reachable(value)).into(),
            Query::FallsThrough => value.is_some_and(|value| module.falls_through(value)).into(),
            _ => return None,
        })
    }

    /// A class of an e-graph has no location.
    fn frames(&self) -> Option<Datum> {
        let module = self.context.module;
        if self.view.is_some() {
            return None;
        }
        let source = module.origin(self.root).map_or(self.root, |origin| origin.root);
        let mut frames =
            if module.is_instruction(source) { self.context.host.frames(source) } else { Vec::new() };
        // That is what a call without a location is given, once it is exported.
        if matches!(frames[..], [Frame { line: 0, .. }]) {
            frames.clear();
        }
        let row = |it: Frame| {
            Datum::List([Datum::Text(it.function), Datum::Text(it.file), Datum::int(it.line)].into())
        };
        Some(Datum::List(frames.into_iter().map(row).collect()))
    }

    /// Instructions around a class of an e-graph are not known, so there a search is absent.
    fn search(&mut self, search: Search, pattern: NodeId) -> Option<Datum> {
        let module = self.context.module;
        let at = match search {
            Search::Is(value) => {
                return Some(self.bindings.value(value).is_some_and(|it| self.inspect(pattern, it)).into());
            }
            _ if self.view.is_some() => return None,
            Search::Follows | Search::Precedes if module.symbol_kind(self.root).is_some() => None,
            Search::Count { enough } => return Some(Datum::int(self.count(self.function, pattern, enough))),
            Search::Follows => module.previous(self.root),
            Search::Precedes => module.next(self.root),
            Search::StartsWith(block) => module.first_child(self.bindings.value(block)?),
            Search::EndsWith(block) => module.last_child(self.bindings.value(block)?),
        };
        Some(at.is_some_and(|value| self.test(pattern, value, None)).into())
    }
}

fn without_casts(module: &Module, mut pointer: Value) -> Value {
    for _ in 0..MAX_CASTS {
        let same_address = match module.op(pointer) {
            Some(Op::AddrSpaceCast | Op::BitCast) => true,
            Some(Op::GetElementPtr) => module.operands(pointer).skip(1).all(|index| module.is_zero(index)),
            _ => false,
        };
        if !same_address {
            break;
        }
        pointer = module.operand(pointer, 0);
    }
    pointer
}

impl World for Matcher<'_> {
    fn variable(&self, variable: VarId) -> Option<&Datum> {
        self.bindings.variable(variable)
    }

    fn bind(&mut self, variable: VarId, value: Datum) {
        self.bindings.set(variable, value);
    }

    fn bind_operand(&mut self, operand: dsl::ListOperand, index: usize) {
        self.bindings.bind_operand(operand, index);
    }

    fn ask(&mut self, question: &Expr) -> Datum {
        let module = self.context.module;
        match question {
            Expr::Number(node) => {
                let value = self.bindings.value(*node).and_then(|bound| self.concrete(bound));
                value
                    .and_then(|value| Some(literal::decode(module.bits(value)?, module.type_of(value))))
                    .into()
            }
            Expr::Identical(a, b) => (self.bindings.get(*a) == self.bindings.get(*b)).into(),
            Expr::Query(Query::Selected, ..) => module.is_selected(self.function).into(),
            Expr::Query(Query::Frames, ..) => self.frames().into(),
            Expr::Query(Query::Length, Some(list), _) => {
                self.bindings.get(*list).map(|list| Datum::int(list.values().len())).into()
            }
            Expr::Query(query, Some(node), _) => self.query(*query, *node).into(),
            Expr::Search(search, pattern) => self.search(*search, *pattern).into(),
            _ => {
                let arguments: Vec<_> = question.operands().iter().map(|part| part.evaluate(self)).collect();
                self.context.answer(question, &arguments)
            }
        }
    }
}

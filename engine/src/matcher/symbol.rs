//! Matching a function, a parameter, a result, a variable or an alias.

use dsl::{Datum, Entries, Expr, Glob, NodeKind, Op, Place, Property, Span};

use super::{Bound, Matcher, Then, miss};
use crate::ir::{Linkage, Value};
use crate::symbols;

impl<'a> Matcher<'a> {
    pub(super) fn symbol(
        &mut self,
        pattern: &'a dsl::Operation,
        value: Value,
        span: Span,
        then: Then<'_, 'a>,
    ) -> bool {
        let module = self.context.module;
        if self.view.is_some() || module.symbol_kind(value) != pattern.op {
            return self.miss(span, |this| format!("found {}", this.show(value)));
        }
        let has_properties = pattern.properties.iter().all(|(property, written)| {
            let found = symbols::property(self.context, value, *property);
            match found.as_text() {
                Some(name) if *property == Property::Name && has_wildcard(written) => {
                    self.is_called(written, name) || self.miss(span, |_| format!("the name is `{name}`"))
                }
                _ if found == Datum::Absent => {
                    self.miss(span, |_| format!("it has no `{}`", property.name()))
                }
                _ => self.unify(written, found, span, property.name()),
            }
        });
        let has_annotations = |this: &mut Self| {
            pattern.annotations.iter().all(|written| {
                let place = module.position(value).map_or(written.place, Place::Operand);
                let found = this.context.annotations(module.owner(value)).get(place, &written.name);
                this.annotation(written, found, span)
            })
        };
        if !has_properties || !has_annotations(self) {
            return false;
        }
        let Some(&operand) = pattern.operands.first() else { return then(self) };
        match (&self.rule[operand].kind, module.global(value).and_then(|global| global.target)) {
            (NodeKind::Entries(each), _) if pattern.op == Some(Op::Parameter) => {
                self.passed(each, value, span, then)
            }
            (NodeKind::Entries(each), _) => self.returned(each, value, span, then),
            (_, Some(target)) => self.node(operand, target, false, then),
            (_, None) => self.miss(span, |_| "it has no initialiser".into()),
        }
    }

    fn is_called(&mut self, written: &Expr, name: &str) -> bool {
        match written {
            Expr::OneOf(choices) => choices.iter().any(|choice| self.is_called(choice, name)),
            _ => written.evaluate(self).as_text().is_some_and(|glob| Glob::new(glob).matches(name)),
        }
    }

    /// `param(M)`. That all the calls are known is the planner's to say of the root, and is needed at once of any other.
    fn passed(&mut self, pattern: &'a Entries, parameter: Value, span: Span, then: Then<'_, 'a>) -> bool {
        let module = self.context.module;
        let (function, position) = (module.function_of(parameter), module.position(parameter).unwrap_or(0));
        if module.function(function).is_kernel {
            return self.miss(span, |_| "the function is a kernel, so what is passed is not known".into());
        }
        let is_root = parameter == self.root && !self.is_searching;
        let is_local = module.function(function).linkage.contains(Linkage::INTERNAL);
        if !(is_root || is_local && module.is_only_called(function)) {
            return self.miss(span, |_| "not all the callers of the function are known".into());
        }
        let entries: Vec<_> =
            module.calls_of(function).flat_map(|call| [module.operand(call, position), call]).collect();
        if entries.is_empty() {
            return self.miss(span, |_| "nothing calls the function".into());
        }
        self.alike_entries(pattern, parameter, &entries, span, then)
    }

    /// `result(M)`. It holds where there is no `ret`, and a mere name then takes the type of the result.
    fn returned(&mut self, pattern: &'a Entries, result: Value, span: Span, then: Then<'_, 'a>) -> bool {
        let module = self.context.module;
        let returns = module.returns(module.function_of(result));
        let entries: Vec<_> = returns.flat_map(|ret| [module.operand(ret, 0), ret]).collect();
        if !entries.is_empty() {
            return self.alike_entries(pattern, result, &entries, span, then);
        }
        let is_name =
            self.rule.heads(pattern.each).iter().all(|&it| matches!(self.rule[it].kind, NodeKind::Any));
        let mut has_variables = false;
        for &node in &pattern.own {
            self.rule[node].for_each_expression(|expr| expr.binders(&mut |_| has_variables = true));
        }
        match (is_name, has_variables) {
            (true, _) => self.node(pattern.each, result, false, then),
            (false, false) => then(self),
            (false, true) => {
                self.miss(span, |_| "the function has no `ret` to give the variables their values".into())
            }
        }
    }

    /// One signature serves all the entries, so each name must have one type in all.
    fn alike_entries(
        &mut self,
        pattern: &'a Entries,
        symbol: Value,
        entries: &[Value],
        span: Span,
        then: Then<'_, 'a>,
    ) -> bool {
        let (module, earlier) = (self.context.module, self.bindings.entries.len());
        let types = |bound: &Bound| Vec::from_iter(bound.values().iter().map(|&it| module.type_id(it)));
        self.entries(pattern, symbol, entries, &mut |this| {
            let own = this.bindings.entries[earlier..].iter().filter(|entry| entry.phi == symbol);
            let (mut nodes, mut known) =
                (own.flat_map(|entry| &entry.nodes), rustc_hash::FxHashMap::default());
            match nodes
                .find(|(node, bound)| *known.entry(*node).or_insert_with(|| types(bound)) != types(bound))
            {
                Some((_, bound)) => {
                    let odd = bound.values().first().map(|&it| miss::show(module, it)).unwrap_or_default();
                    this.miss(span, |_| format!("the types differ from one place to another, at {odd}"))
                }
                None => then(this),
            }
        })
    }
}

/// A fact may hold a `*` as well.
fn has_wildcard(name: &Expr) -> bool {
    match name {
        Expr::Const(Datum::Text(text)) => text.contains('*'),
        Expr::OneOf(choices) => choices.iter().any(has_wildcard),
        _ => matches!(name, Expr::Fact(_)),
    }
}

//! Matching an operation: its opcode, callee, flags, properties and operands.

use dsl::{Callee, Datum, Expr, NodeId, NodeKind, Op, Property, Span, swapped_predicate};

use super::{Bound, Form, Matcher, Then};
use crate::index::same_head;
use crate::ir::{Operation, Value};

impl<'a> Matcher<'a> {
    pub(super) fn operation(
        &mut self,
        id: NodeId,
        pattern: &'a dsl::Operation,
        value: Value,
        top: bool,
        then: Then<'_, 'a>,
    ) -> bool {
        let (module, span) = (self.context.module, self.rule[id].span);
        let is_root = top && value == self.root;
        if let Some(view) = self.view {
            let has_head = |form: &Form| same_head(module, pattern, &module[form.operation]);
            if is_root && let Some(form) = self.root_form.clone() {
                return has_head(&form) && self.form(pattern, value, &form, span, true, then);
            }
            let mut forms = (0..).map_while(|number| view.form(value, number)).filter(has_head);
            return forms.any(|form| self.form(pattern, value, &form, span, false, then));
        }
        // Where the entry does not reach, an instruction may use itself.
        if self.shallow && !top && module.is_instruction(value) {
            return self.miss(span, |_| "the block is unreachable, so only one instruction can match".into());
        }
        match module.operation_id(value).filter(|&found| same_head(module, pattern, &module[found])) {
            Some(operation) => {
                let form = Form { operation, operands: module.operands(value).collect() };
                self.form(pattern, value, &form, span, is_root, then)
            }
            None => self.miss(span, |this| format!("found {}", this.show(value))),
        }
    }

    /// The form has the [head](same_head) of the pattern.
    fn form(
        &mut self,
        pattern: &'a dsl::Operation,
        value: Value,
        form: &Form,
        span: Span,
        is_root: bool,
        then: Then<'_, 'a>,
    ) -> bool {
        let found = &self.context.module[form.operation];
        let can_swap = !self.is_all(&pattern.operands)
            && found.visible(form.operands.len()) >= 2
            && self.context.is_commutative(found);
        [false, true][..1 + usize::from(can_swap)].iter().any(|&swapped| {
            self.attempt(&mut |this| {
                if is_root {
                    this.bindings.swapped = swapped;
                }
                if !this.flags(pattern, found, span) || !this.properties(pattern, found, swapped, span) {
                    return false;
                }
                if pattern.annotations.is_empty() {
                    return this.parts(pattern, value, form, swapped, span, then);
                }
                this.parts(pattern, value, form, swapped, span, &mut |this| {
                    this.attempt(&mut |this| this.annotations(pattern, value, swapped, span) && then(this))
                })
            })
        })
    }

    fn is_rest(&self, node: NodeId) -> bool {
        matches!(self.rule[node].kind, NodeKind::Rest)
    }

    fn is_all(&self, operands: &[NodeId]) -> bool {
        matches!(operands, [only] if self.is_rest(*only))
    }

    fn flags(&mut self, pattern: &'a dsl::Operation, found: &Operation, span: Span) -> bool {
        let lacking = pattern.flags - found.flags;
        if !lacking.is_empty() {
            return self.miss(span, |_| match found.flags.is_empty() {
                true => format!("it lacks `{lacking}`, and has no flags"),
                false => format!("it lacks `{lacking}`, and has `{}`", found.flags),
            });
        }
        for written in &pattern.more_flags {
            let Expr::Var(variable) = *written else { continue };
            let common = match self.bindings.variable(variable) {
                Some(Datum::Flags(earlier)) => *earlier & found.flags,
                _ => found.flags,
            };
            if self.bindings.variable(variable).is_some_and(|earlier| *earlier != Datum::Flags(found.flags))
                && self.view.is_some_and(|view| view.exact_flags())
            {
                return false;
            }
            self.bindings.set(variable, Datum::Flags(common));
        }
        found.flags == pattern.flags
            || !pattern.more_flags.is_empty()
            || !self.view.is_some_and(|view| view.exact_flags())
    }

    fn properties(
        &mut self,
        pattern: &'a dsl::Operation,
        found: &Operation,
        swapped: bool,
        span: Span,
    ) -> bool {
        if matches!(pattern.op, Some(Op::Load | Op::Store)) {
            let unsaid = |property| found.stated(property).is_some() && pattern.property(property).is_none();
            if unsaid(Property::Volatile) {
                return self.miss(span, |_| "the access is volatile; `volatile = _` takes either".into());
            }
            if unsaid(Property::Ordering) {
                return self.miss(span, |_| "the access is atomic; `ordering = _` takes any".into());
            }
        }
        pattern.properties.iter().all(|(property, written)| {
            let value = found.property(*property);
            let value = if swapped && property.is_predicate() { swapped_predicate(&value) } else { value };
            self.unify(written, value, span, property.name())
        })
    }

    /// The callee, the operands and the successors.
    fn parts(
        &mut self,
        pattern: &'a dsl::Operation,
        value: Value,
        form: &Form,
        swapped: bool,
        span: Span,
        then: Then<'_, 'a>,
    ) -> bool {
        if let [only] = pattern.operands[..]
            && let NodeKind::Entries(entries) = &self.rule[only].kind
        {
            return self.entries(entries, value, &form.operands, then);
        }
        let module = self.context.module;
        let (found, count) = (&module[form.operation], form.operands.len());
        let mut exchanged = super::Operands::new();
        if swapped {
            exchanged = super::Operands::from_slice(&form.operands);
            exchanged.swap(0, 1);
        }
        let operands = if swapped { &exchanged } else { &form.operands };
        // A search for `_(.., %v, ..)` finds any use of `%v`, so it also sees bundles, blocks and callees.
        let sees_all = self.is_searching
            && pattern.op.is_none()
            && pattern.operands.len() > 2
            && [0, pattern.operands.len() - 1].iter().all(|&end| self.is_rest(pattern.operands[end]));
        let visible = &operands[..if sees_all { count } else { found.visible(count) }];
        let mut rest = |this: &mut Self| {
            this.list(&pattern.operands, visible, span, &mut |this| match &pattern.successors {
                Some(blocks) => this.list(blocks, &operands[found.successor_range(count)], span, then),
                None => then(this),
            })
        };
        match &pattern.callee {
            Callee::Any | Callee::Matched(_) => rest(self),
            Callee::Value(callee) => self.node(*callee, operands[count - 1], false, &mut rest),
            Callee::Named(callee) => {
                let mut names = module.callee_names(found);
                let Some(own) = names.next() else { return false };
                self.defer_name(&callee.name, [own, names.next().unwrap_or(own)], span);
                rest(self)
            }
            Callee::Containing(inner) => match found.function() {
                Some(callee) if self.callee_contains(callee, *inner) => rest(self),
                _ => self.miss(self.rule[*inner].span, |_| "the callee contains no match of this".into()),
            },
        }
    }

    fn list(&mut self, patterns: &'a [NodeId], values: &[Value], span: Span, then: Then<'_, 'a>) -> bool {
        let fixed = patterns.iter().filter(|&&pattern| !self.is_rest(pattern)).count();
        let open = fixed < patterns.len();
        if values.len() < fixed || values.len() > fixed && !open {
            return self.miss(span, |_| format!("it has {} operands here", values.len()));
        }
        let Some((&first, later)) = patterns.split_first() else { return then(self) };
        if !self.is_rest(first) {
            return self
                .node(first, values[0], false, &mut |this| this.list(later, &values[1..], span, then));
        }
        let spare = values.len() - fixed;
        let least = if later.len() == fixed { spare } else { 0 };
        (least..=spare).any(|length| {
            let (taken, left) = values.split_at(length);
            match self.bindings.get(first) {
                Some(known) => {
                    known.values() == taken && self.attempt(&mut |this| this.list(later, left, span, then))
                }
                None => self.attempt(&mut |this| {
                    this.bindings.bind(first, Bound::Many(super::Operands::from_slice(taken)));
                    this.list(later, left, span, then)
                }),
            }
        })
    }
}

//! Matching attributes, metadata and calling conventions.

use dsl::{Annotation, Fit, Place, Setting, Span};

use super::{Deferred, Listed, Matcher};
use crate::ir::Value;

impl<'a> Matcher<'a> {
    /// The operands have been matched, so the length of each list among them is known.
    pub(super) fn annotations(
        &mut self,
        pattern: &'a dsl::Operation,
        instruction: Value,
        swapped: bool,
        span: Span,
    ) -> bool {
        pattern.annotations.iter().all(|written| {
            // The forms of an e-graph have none.
            if self.view.is_some() {
                return false;
            }
            let place = match written.place {
                Place::Operand(number) => {
                    let index = self.bindings.length(&pattern.operands[..number]);
                    Place::Operand(if swapped && index < 2 { 1 - index } else { index })
                }
                place => place,
            };
            let found = self.stated(instruction, place, &written.name);
            self.bindings.list(Listed { instruction, place, name: written.name.clone() });
            self.annotation(written, found, span)
        })
    }

    pub(super) fn annotation(&mut self, written: &'a Annotation, found: Option<Setting>, span: Span) -> bool {
        match written.fits(found.as_ref(), self) {
            Fit::Yes => true,
            Fit::Undecided => {
                self.deferred.push((Deferred::Annotation(written, found), span));
                true
            }
            Fit::No => self.miss(span, |_| complaint(written, found.as_ref())),
        }
    }

    /// A call has its own attributes and its callee's. Where both have one, the stronger claim holds.
    fn stated(&self, instruction: Value, place: Place, name: &str) -> Option<Setting> {
        let own = self.context.annotations(instruction).get(place, name);
        let callee = match (place, self.context.module.callee(instruction)) {
            (Place::Metadata | Place::Convention, _) | (_, None) => return own,
            (_, Some(callee)) => self.context.annotations(callee).get(place, name),
        };
        match (own, callee) {
            (Some(Setting::Number(own)), Some(Setting::Number(callee))) => {
                Some(Setting::Number(match name {
                    "memory" | "captures" => own & callee,
                    "nofpclass" => own | callee,
                    "align" | "dereferenceable" | "dereferenceable_or_null" => own.max(callee),
                    _ => own,
                }))
            }
            (own, callee) => own.or(callee),
        }
    }
}

pub(super) fn complaint(written: &Annotation, found: Option<&Setting>) -> String {
    let title = written.title();
    match found {
        None => format!("it has no `{title}`"),
        Some(Setting::Present | Setting::Foreign(_) | Setting::Node(_)) => format!("it has `{title}`"),
        Some(setting) => format!("its `{title}` is `{}`", super::miss::word(&written.read(setting))),
    }
}

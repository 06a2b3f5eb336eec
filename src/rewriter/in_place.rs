//! A run on a module that another compiler owns. There is one attempt, since the input is used up.

use dsl::Datum;
use engine::Outcome;
use lowering::{Document, LiveModule};

use super::Rewriter;
use crate::message::{Kind, Level, Message, Report};
use crate::render::Render;

impl Rewriter {
    pub(crate) fn run_in_place(&self, module: LiveModule<'_>, facts: &[Datum]) -> Report {
        let name = module.name();
        let render = Render { rules: &self.rules, input: if name.is_empty() { "<module>" } else { &name } };
        let report = self.with_parts(&self.options, |in_parts| {
            lowering::borrow(module, &self.links, in_parts, |module, document| {
                match self.apply_rules(facts, &self.options, module, document) {
                    Ok(outcome) => self.conclude(&render, &outcome, document),
                    Err(error) => {
                        let is_stale = matches!(error, engine::Error::Invalid { .. });
                        let error = render.error(&error);
                        failure(if is_stale { error.without_handles() } else { error }, document)
                    }
                }
            })
        });
        report.unwrap_or_else(|error| crate::Error::from(render.bad_input(&error)).into())
    }

    fn conclude(&self, render: &Render<'_>, outcome: &Outcome, document: &mut dyn Document) -> Report {
        let fired = self.fired(outcome);
        let Err(invalid) = document.check() else {
            let messages = self.remarks(render, outcome);
            return Report { messages, is_changed: outcome.is_changed(), bytes: None, fired };
        };
        let mut error =
            Message::new(Level::Error, format_args!("{}: {invalid}", render.input)).of(Kind::Rule);
        if !fired.is_empty() {
            let names: Vec<_> = fired.iter().map(|(name, _)| name.as_str()).collect();
            error = error.note(format_args!("these rules fired: `{}`", names.join("`, `")));
            error = error.help("`--verify-each` tells which of them is at fault");
        }
        Report { fired, ..failure(error, document) }
    }
}

/// Leaves the module valid, and says what that cost.
fn failure(mut error: Message, document: &mut dyn Document) -> Report {
    for loss in document.give_up_invalid() {
        error = error.without_handles();
        error = error.note(format_args!("to keep the module valid, {loss}"));
    }
    Report { messages: vec![error], is_changed: true, ..Report::default() }
}

//! What the C interface in `embed/` rests on. It is no part of the library's API.

use std::ffi::OsString;
use std::sync::Arc;

use dsl::Datum;
use lowering::{Input, LiveModule};

use crate::facts::set_fact;
pub use crate::message::{Kind, Level, Message, Report};
use crate::rewriter::Job;
use crate::{Error, Format, Rewriter, arguments};

/// Compiled patterns, which may be shared, and facts.
pub struct Rules {
    rewriter: Arc<Rewriter>,
    facts: Vec<Datum>,
}

impl Rules {
    /// Takes the options that the command lists under "Rules".
    pub fn load(options: Vec<OsString>) -> Result<Self, Error> {
        let rewriter = arguments::parse(options)?.build()?;
        Ok(Rules { facts: rewriter.facts.clone(), rewriter: rewriter.into() })
    }

    /// The same rules with some facts set anew, each as in `macos=15`.
    pub fn with_facts(&self, settings: &[String]) -> Result<Self, Error> {
        let mut facts = self.facts.clone();
        for setting in settings {
            let malformed = |_| Error::new(format_args!("a fact is set as in `macos=15`, not `{setting}`"));
            let (name, value) = arguments::fact(setting).map_err(malformed)?;
            set_fact(&self.rewriter.rules, &mut facts, &name, &value)?;
        }
        Ok(Rules { rewriter: self.rewriter.clone(), facts })
    }

    /// As [`Rewriter::rewrite`].
    pub fn rewrite(&self, name: &str, bytes: &[u8], format: Format) -> Report {
        let input = Input { name, bytes, is_last: false };
        match self.rewriter.run(Job { input, facts: &self.facts, format, keep_text: false }) {
            Ok(run) => Report {
                is_changed: run.outcome.is_changed(),
                fired: self.rewriter.fired(&run.outcome),
                // The module that they were about is gone.
                messages: run.messages.into_iter().map(Message::without_handles).collect(),
                bytes: run.bytes,
            },
            Err(error) => Error(error.0.into_iter().map(Message::without_handles).collect()).into(),
        }
    }

    /// Rewrites a module in place.
    pub fn run(&self, module: LiveModule<'_>) -> Report {
        self.rewriter.run_in_place(module, &self.facts)
    }
}

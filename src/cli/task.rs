//! One input of the command, from its file to its output.

use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use lowering::Input;

use super::args::Rewrite;
use super::validate::{Tally, Validator};
use super::{Status, blame, inspect, output};
use crate::message::Message;
use crate::render::Render;
use crate::rewriter::Job;
use crate::{Error, Format, Rewriter};

/// One input and where it goes.
pub(super) struct Task<'a> {
    pub(super) input: &'a Path,
    /// `None` is standard output.
    pub(super) output: Option<PathBuf>,
}

/// Whether an input was written, and all that there is to say about it.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Receipt {
    pub(super) is_written: bool,
    pub(super) tally: Tally,
    /// In colour.
    pub(super) messages: Vec<String>,
}

pub(super) fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

impl Task<'_> {
    /// What messages call the input.
    pub(super) fn name(&self) -> String {
        if is_standard(self.input) { "<stdin>".into() } else { self.input.display().to_string() }
    }

    pub(super) fn perform(
        &self,
        rewriter: &Rewriter,
        args: &Rewrite,
        validator: Option<&mut Validator>,
    ) -> Receipt {
        blame::working_on(&self.name());
        let mut receipt = Receipt::default();
        match self.rewrite(rewriter, args, validator, &mut receipt) {
            Ok(is_written) => receipt.is_written = is_written,
            Err(error) => receipt.messages.extend(error.0.iter().map(Message::coloured)),
        }
        receipt
    }

    fn rewrite(
        &self,
        rewriter: &Rewriter,
        args: &Rewrite,
        validator: Option<&mut Validator>,
        Receipt { messages, tally, .. }: &mut Receipt,
    ) -> Status {
        let name = self.name();
        let bytes = self.read().map_err(|error| Error::new(format_args!("cannot read `{name}`: {error}")))?;
        let is_last = args.out_dir.is_none();
        let run = rewriter.run(Job {
            input: Input { name: &name, bytes: &bytes, is_last },
            facts: &rewriter.facts,
            format: if args.text || self.implies_text() { Format::Text } else { Format::Bitcode },
            keep_text: inspect::needs_text(&args.inspection),
        })?;

        messages.extend(inspect::messages(rewriter, &args.inspection, &name, &run));
        messages.extend(run.messages.iter().map(Message::coloured));
        inspect::write_report(rewriter, &args.inspection, &name, &run)?;
        if let Some(validator) = validator {
            let (own, verdicts) =
                validator.judge(&Render { rules: &rewriter.rules, input: &name }, &run.outcome)?;
            messages.extend(verdicts.iter().map(Message::coloured));
            *tally = own;
        }
        let Some(bytes) = run.bytes.as_ref().filter(|_| tally.refuted == 0) else { return Ok(false) };
        output::write(self.output.as_deref(), bytes)?;
        Ok(true)
    }

    fn read(&self) -> io::Result<Vec<u8>> {
        if !is_standard(self.input) {
            return std::fs::read(self.input);
        }
        let mut bytes = Vec::new();
        io::stdin().read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn implies_text(&self) -> bool {
        match &self.output {
            Some(path) => path.extension().is_some_and(|extension| extension == "ll"),
            None => io::stdout().is_terminal(),
        }
    }
}

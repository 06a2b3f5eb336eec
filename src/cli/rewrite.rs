//! The command without a subcommand: one module in, one out.

use std::io::{IsTerminal, Read};
use std::path::Path;

use clap::CommandFactory;
use clap::error::ErrorKind;
use lowering::Input;

use super::args::{Args, Rewrite};
use super::{Status, inspect, output, say};
use crate::rewriter::Job;
use crate::{Error, Format};

pub(super) fn run(args: &Rewrite) -> Status {
    let usage = |why: &str| Args::command().error(ErrorKind::MissingRequiredArgument, why).exit();
    if args.rules.patterns.is_empty() && args.rules.target.is_none() {
        usage("there are no rules: give `--patterns FILE` or `--target FILE`");
    } else if args.input == Path::new("-") && std::io::stdin().is_terminal() {
        usage("there is no input: name a file, or pipe a module in");
    }
    let mut rewriter = args.rules.builder().build()?;
    inspect::prepare(&mut rewriter, &args.inspection)?;

    let destination = args.output.as_deref().filter(|path| *path != Path::new("-"));
    let is_text = match destination {
        Some(path) => path.extension().is_some_and(|extension| extension == "ll"),
        None => std::io::stdout().is_terminal(),
    };
    let format = if args.text || is_text { Format::Text } else { Format::Bitcode };
    let (name, bytes) = read(&args.input)?;
    lowering::blame_crashes(format!(
        "error: {name}: LLVM crashed on this input, which is most likely damaged\n"
    ));
    let input = Input { name: &name, bytes: &bytes, is_last: true };
    let run = rewriter.run(Job { input, format, keep_text: inspect::needs_text(&args.inspection) })?;

    say(&inspect::messages(&rewriter, &args.inspection, &name, &run));
    say(&run.messages);
    inspect::write_report(&rewriter, &args.inspection, &name, &run)?;
    run.bytes.as_ref().map(|bytes| output::write(destination, bytes)).transpose()?;
    std::mem::forget(rewriter);
    Ok(run.bytes.is_some())
}

/// The name of an input in messages, and its bytes.
fn read(path: &Path) -> Result<(String, Vec<u8>), Error> {
    let mut piped = Vec::new();
    let (name, bytes) = match path == Path::new("-") {
        true => ("<stdin>".into(), std::io::stdin().read_to_end(&mut piped).map(|_| piped)),
        false => (path.display().to_string(), std::fs::read(path)),
    };
    let bytes = bytes.map_err(|error| Error::new(format_args!("cannot read `{name}`: {error}")))?;
    Ok((name, bytes))
}

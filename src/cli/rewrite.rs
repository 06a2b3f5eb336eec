//! The command without a subcommand: modules in, modules out.

use std::io::{IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::CommandFactory;
use clap::error::ErrorKind;
use lowering::Input;

use super::args::{Args, Rewrite};
use super::{Status, batch, depfile, generate, inspect, output, say};
use crate::message::Message;
use crate::rewriter::{Job, Phase};
use crate::{Error, Format, Rewriter};

/// One input and where it goes.
pub(super) struct Task<'a> {
    pub(super) input: &'a Path,
    /// `None` is standard output.
    pub(super) output: Option<PathBuf>,
}

/// Whether an input was written, and all that there is to say about it.
pub(super) struct Verdict {
    pub(super) is_written: bool,
    pub(super) messages: Vec<Message>,
}

pub(super) fn is_standard(path: &Path) -> bool {
    path == Path::new("-")
}

/// Ends the process with status 2.
pub(super) fn usage(why: impl std::fmt::Display) -> ! {
    Args::command().error(ErrorKind::ArgumentConflict, why).exit()
}

pub(super) fn run(args: &Rewrite) -> Status {
    if let Some(product) = args.generate {
        return generate::run(product);
    }
    let tasks = tasks(args)?;
    let start = Instant::now();
    let mut rewriter = args.rules.builder().build()?;
    inspect::prepare(&mut rewriter, &args.inspection)?;
    if args.inspection.timings {
        say(&[timings(&[Phase { name: "compile rules", time: start.elapsed() }])]);
    }
    let dependencies = args.depfile.as_ref().map(|_| depfile::text(&tasks, &rewriter.files)).transpose()?;
    let succeeded = match &args.out_dir {
        Some(folder) => batch::run(&rewriter, args, folder, &tasks)?,
        None => {
            lowering::process::blame_crashes(format!("{}\n", crashed(&tasks[0]).plain()));
            let verdict = perform(&rewriter, args, &tasks[0], true);
            say(&verdict.messages);
            verdict.is_written
        }
    };
    if let Some(text) = dependencies.filter(|_| succeeded) {
        output::write(args.depfile.as_deref(), &text)?;
    }
    // The process is about to end, and freeing the rules takes time.
    std::mem::forget(rewriter);
    Ok(succeeded)
}

fn tasks(args: &Rewrite) -> Result<Vec<Task<'_>>, Error> {
    let output = args.output.clone().filter(|path| !is_standard(path));
    match (&args.inputs[..], &args.out_dir) {
        _ if args.rules.patterns.is_empty() && args.rules.target.is_none() => {
            usage("there are no rules: give `--patterns FILE` or `--target FILE`")
        }
        (inputs, Some(folder)) => batch::tasks(inputs, folder, args.text),
        ([_], None) if args.depfile.is_some() && output.is_none() => {
            usage("`--depfile` needs `-o` or `--out-dir`")
        }
        ([input], None) if is_standard(input) && std::io::stdin().is_terminal() => {
            usage("there is no input: name a file, or pipe a module in")
        }
        ([input], None) => Ok(vec![Task { input, output }]),
        (inputs, None)
            if let Some(rules) = inputs.iter().find(|it| it.extension().is_some_and(|it| it == "pat")) =>
        {
            usage(format_args!("each pattern file needs its own option: `--patterns {}`", rules.display()))
        }
        _ => usage("several inputs need `--out-dir DIR`"),
    }
}

fn name(input: &Path) -> String {
    if is_standard(input) { "<stdin>".into() } else { input.display().to_string() }
}

pub(super) fn crashed(task: &Task<'_>) -> Message {
    let why = "LLVM crashed on this input; it is most likely damaged, or nested too deeply";
    Message::new(crate::message::Level::Error, format_args!("{}: {why}", name(task.input)))
}

/// `is_last` says that the process ends after this task.
pub(super) fn perform(rewriter: &Rewriter, args: &Rewrite, task: &Task<'_>, is_last: bool) -> Verdict {
    let mut messages = Vec::new();
    let is_written = attempt(rewriter, args, task, is_last, &mut messages).unwrap_or_else(|error| {
        messages.extend(error.0);
        false
    });
    Verdict { is_written, messages }
}

fn attempt(
    rewriter: &Rewriter,
    args: &Rewrite,
    task: &Task<'_>,
    is_last: bool,
    messages: &mut Vec<Message>,
) -> Status {
    let is_text = match &task.output {
        Some(path) => path.extension().is_some_and(|extension| extension == "ll"),
        None => std::io::stdout().is_terminal(),
    };
    let format = if args.text || is_text { Format::Text } else { Format::Bitcode };
    let (name, mut piped) = (name(task.input), Vec::new());
    let bytes = match is_standard(task.input) {
        true => std::io::stdin().read_to_end(&mut piped).map(|_| piped),
        false => std::fs::read(task.input),
    };
    let bytes = bytes.map_err(|error| Error::new(format_args!("cannot read `{name}`: {error}")))?;
    if is_last {
        lowering::process::expect_input(bytes.len());
    }
    let input = Input { name: &name, bytes: &bytes, is_last };
    let run = rewriter.run(Job { input, format, keep_text: inspect::needs_text(&args.inspection) })?;

    messages.extend(inspect::messages(rewriter, &args.inspection, &name, &run));
    messages.extend(args.inspection.timings.then(|| timings(&run.phases)));
    messages.extend(run.messages.iter().cloned());
    inspect::write_report(rewriter, &args.inspection, &name, &run)?;
    run.bytes.as_ref().map(|bytes| output::write(task.output.as_deref(), bytes)).transpose()?;
    Ok(run.bytes.is_some())
}

fn timings(phases: &[Phase]) -> Message {
    let rows =
        phases.iter().map(|Phase { name, time }| format!("{:>10.3} ms  {name}", time.as_secs_f64() * 1e3));
    Message(rows.collect::<Vec<_>>().join("\n"))
}

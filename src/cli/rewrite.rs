//! The command without a subcommand: modules in, modules out.

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::time::Instant;

use super::args::Rewrite;
use super::command_line::usage;
use super::depfile::Depfile;
use super::task::{Task, is_standard};
use super::validate::Validator;
use super::{Status, batch, clashes, generate, inspect, output, say, show};
use crate::rewriter::Phase;

pub(super) fn run(args: &Rewrite) -> Status {
    if let Some(product) = args.generate {
        return generate::run(product);
    }
    lowering::process::map_heap();
    let tasks = tasks(args);
    let start = Instant::now();
    let mut rewriter = args.rules.builder().build()?;
    inspect::prepare(&mut rewriter, &args.inspection)?;
    if args.inspection.timings {
        show(&[inspect::timings(&[Phase { name: "compile rules", time: start.elapsed() }])]);
    }
    clashes::refuse(args, &tasks, &rewriter)?;
    let depfile = match args.depfile {
        Some(_) => Some(Depfile::new(&tasks, &rewriter.files)?),
        None => None,
    };
    // The workers of a batch have the cores already.
    let jobs = if tasks.len() > 1 { Some(NonZeroUsize::MIN) } else { args.jobs };
    let mut validator = args.inspection.validate.then(|| Validator::new(jobs)).transpose()?;
    let receipt = match &args.out_dir {
        Some(folder) => batch::run(&rewriter, args, folder, &tasks, validator)?,
        None => tasks[0].perform(&rewriter, args, validator.as_mut()),
    };
    show(&receipt.messages);
    let succeeded = receipt.is_written;
    if succeeded && let Some(Depfile { text, warning }) = depfile {
        say(warning.as_slice());
        output::write(args.depfile.as_deref(), &text)?;
    }
    if args.inspection.validate {
        show(&[receipt.tally.to_string()]);
    }
    // The process is about to end, and freeing the rules takes time.
    std::mem::forget(rewriter);
    Ok(succeeded)
}

fn tasks(args: &Rewrite) -> Vec<Task<'_>> {
    let output = args.output.clone().filter(|path| !is_standard(path));
    match (&args.inputs[..], &args.out_dir) {
        _ if args.rules.is_empty() => usage(crate::arguments::NO_RULES),
        (inputs, Some(folder)) => batch::tasks(inputs, folder, args.text),
        ([_], None) if args.depfile.is_some() && output.is_none() => {
            usage("`--depfile` needs `-o` or `--out-dir`")
        }
        ([input], None) if is_standard(input) && std::io::stdin().is_terminal() => {
            usage("there is no input: name a file, or pipe a module in")
        }
        ([input], None) => vec![Task { input, output }],
        (inputs, None)
            if let Some(rules) = inputs.iter().find(|it| it.extension().is_some_and(|it| it == "pat")) =>
        {
            usage(format_args!("each pattern file needs its own option: `--patterns {}`", rules.display()))
        }
        _ => usage("several inputs need `--out-dir DIR`"),
    }
}

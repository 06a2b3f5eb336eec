//! `test`: snapshot tests of pattern files.

mod beside;
mod case;
mod coverage;
mod portable;
mod snapshot;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use self::case::{Case, Validation};
use self::coverage::Coverage;
use self::snapshot::Comparison;
use super::validate::Validator;
use super::{Status, blame, output, say, show, walk};
use crate::Error;
use crate::message::{Level, Message};

const EXAMPLE: &str = "\
A test is a `.ll` or `.mir` file with a comment line for each run, such as

  ; TEST: --patterns mine.pat --set macos=15

Pattern files are looked for beside the test, then in each folder above it, then built in.
The snapshot of `kernel.ll` is `kernel.ll.snap`.";

/// Run the snapshot tests of pattern files
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub(super) struct Test {
    /// A test, a folder of tests and pattern files, or a pattern file whose tests are under its folder
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    /// Accept what the tests give now as their snapshots
    #[arg(long)]
    bless: bool,

    /// Ask z3 whether each edit is right as it was made; a refuted one fails its test
    #[arg(long)]
    validate: bool,
}

pub(super) fn run(args: &Test) -> Status {
    let (mut cases, mut coverage) = (Vec::new(), Coverage::default());
    for path in &args.paths {
        gather(path, &mut cases, &mut coverage)?;
    }
    let mut seen = BTreeSet::new();
    cases.retain(|case| seen.insert(case.path.clone()));

    let validator = args.validate.then(|| Validator::new(None)).transpose()?;
    let mut validation = validator.map(|validator| Validation { validator, tally: Default::default() });
    let (mut passed, mut blessed, mut failed, mut pending) = (0, 0, 0, false);
    for case in &cases {
        match case
            .run(&mut coverage, validation.as_mut())
            .and_then(|actual| snapshot::check(case, &actual, args.bless))
        {
            Ok(Comparison::Same) => passed += 1,
            Ok(Comparison::Blessed) => {
                output::write(None, format!("blessed {}.snap\n", case.name).as_bytes())?;
                blessed += 1;
            }
            Ok(Comparison::Different(message)) => {
                show(&[message + "\n"]);
                (failed, pending) = (failed + 1, true);
            }
            Err(error) => {
                let note = |message: Message| message.note(format_args!("in the test `{}`\n", case.name));
                say(&error.0.into_iter().map(note).collect::<Vec<_>>());
                failed += 1;
            }
        }
    }
    blame::without_input();
    let (fired, rules) = coverage.report();
    if pending {
        let advice =
            "if the new results are right, run this again with `--bless`, or run `cargo insta review`";
        say(&[Message::new(Level::Note, advice)]);
    }
    let blessed = if blessed > 0 { format!(", {blessed} blessed") } else { String::new() };
    let fired = if rules > 0 { format!("; {fired} of {rules} rules fired") } else { String::new() };
    output::write(None, format!("{passed} passed{blessed}, {failed} failed{fired}\n").as_bytes())?;
    if let Some(Validation { tally, .. }) = validation {
        output::write(None, format!("{tally}\n").as_bytes())?;
    }
    Ok(failed == 0)
}

/// Finds the tests that a path stands for, and the pattern files whose rules they should fire.
fn gather(path: &Path, cases: &mut Vec<Case>, coverage: &mut Coverage) -> Result<(), Error> {
    let has = |path: &Path, extension: &str| path.extension().is_some_and(|it| it == extension);
    let is_patterns = has(path, "pat") && path.is_file();
    let root = if is_patterns { Path::new(".").join(path).with_file_name("") } else { path.into() };
    let mut found = Vec::new();
    for file in walk::files(&root) {
        let file = file?;
        let file = file.strip_prefix(".").unwrap_or(&file);
        if has(file, "ll") || has(file, "mir") {
            found.extend(Case::read(file)?);
        } else if has(file, "pat") && !is_patterns {
            coverage.watch(file)?;
        }
    }
    if is_patterns {
        let file = coverage.watch(path)?;
        // A test whose patterns do not compile may be one of this file's, so it runs and fails.
        found.retain(|case| case.reads(&file).unwrap_or(true));
    }
    if found.is_empty() {
        return Err(Error::new(format_args!(
            "`{}` has no test\n\
             help: a test is a `.ll` or `.mir` file with a line such as `; TEST: --patterns {}`",
            path.display(),
            path.file_name().filter(|_| is_patterns).unwrap_or("mine.pat".as_ref()).display()
        )));
    }
    cases.extend(found);
    Ok(())
}

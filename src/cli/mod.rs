//! The command. It is no part of the library's API.

mod args;
mod batch;
mod blame;
mod check;
mod clashes;
mod command_line;
mod depfile;
mod destination;
mod format;
mod generate;
mod inspect;
mod list;
mod lsp;
mod output;
mod prove;
mod rewrite;
mod task;
mod test;
mod validate;
mod walk;
mod workers;

use std::io::Write;
use std::process::ExitCode;

#[cfg(test)]
pub(crate) use self::args::Rules;
use self::command_line::{Args, Command};
use crate::Error;
use crate::message::Message;

/// Whether a command that has said all it has to say succeeded.
type Status = Result<bool, Error>;

/// Exits with 0 on success, 1 for bad input and 2 for bad usage.
pub fn main() -> ExitCode {
    let args = Args::read();
    lowering::claim_llvm();
    lowering::process::catch_crashes();
    blame::without_input();
    let status = match &args.command {
        Some(Command::Check(args)) => check::run(args),
        Some(Command::Fmt(args)) => format::run(args),
        Some(Command::List(args)) => list::run(args),
        Some(Command::Lsp(args)) => lsp::run(args),
        Some(Command::Prove(args)) => prove::run(args),
        Some(Command::Test(args)) => test::run(args),
        None => rewrite::run(&args.rewrite),
    };
    match status {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            say(&error.0);
            ExitCode::FAILURE
        }
    }
}

fn say(messages: &[Message]) {
    show(&Vec::from_iter(messages.iter().map(Message::coloured)));
}

/// Prints paragraphs on standard error, in colour if that is wanted. There is nowhere to report a failure of that.
fn show(paragraphs: &[String]) {
    let text: Vec<_> = paragraphs.iter().map(|paragraph| format!("{paragraph}\n")).collect();
    if !text.is_empty() {
        // Stripping the colours would otherwise write each piece between them on its own.
        let mut stream =
            anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(&std::io::stderr()));
        let _ = stream.write_all(text.join("\n").as_bytes());
        let _ = std::io::stderr().write_all(&stream.into_inner());
    }
}

//! Who is at fault when a process ends early: the input or a file to link only while LLVM reads it.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use lowering::process::{Blame, blame_crashes};

use crate::message::{Level, Message};

const BUG: &str = "this is a bug of the tool, so please report it";

/// Sets what a crash prints while no input is being worked on.
pub(super) fn without_input() {
    let message = Message::new(Level::Error, format_args!("gpufix-rewrite crashed; {BUG}"));
    blame_crashes(Blame { input: line(&message), linked: linked(), tool: line(&message) });
}

/// Sets what a crash prints while the input of this name is being worked on.
pub(super) fn working_on(input: &str) {
    let why = "LLVM crashed on this input; it is most likely damaged, or nested too deeply";
    let damaged = Message::new(Level::Error, format_args!("{input}: {why}"));
    blame_crashes(Blame { input: line(&damaged), linked: linked(), tool: line(&tool_crashed(input)) });
}

/// For a worker that ended without a word.
pub(super) fn lost_worker(input: &str, status: ExitStatus) -> Message {
    if status.signal().is_none() {
        return tool_crashed(input).note(format_args!("its worker ended with {status}"));
    }
    Message::new(Level::Error, format_args!("{input}: its worker was killed by {status}"))
        .help("if the system ran out of memory, try fewer workers with `-j`")
}

/// What stands before and after the name of a file to link.
fn linked() -> [String; 2] {
    let after = "`: LLVM crashed on this file; it is most likely damaged, or nested too deeply\n";
    [Message::new(Level::Error, "cannot link `").plain(), after.into()]
}

fn tool_crashed(input: &str) -> Message {
    Message::new(Level::Error, format_args!("{input}: gpufix-rewrite crashed on this input; {BUG}"))
}

fn line(message: &Message) -> String {
    message.plain() + "\n"
}

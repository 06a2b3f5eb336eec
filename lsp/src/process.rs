//! A worker, as the server sees it.

use std::io::{self, BufReader};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use lsp_server::Message;

/// It ends when it is dropped.
pub(crate) struct Process {
    child: Child,
    input: ChildStdin,
}

pub(crate) type Output = BufReader<ChildStdout>;

impl Process {
    pub(crate) fn start(command: &mut Command) -> io::Result<(Process, Output)> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        Ok((Process { child, input }, BufReader::new(output)))
    }

    pub(crate) fn send(&mut self, message: &Message) -> io::Result<()> {
        message.write(&mut self.input)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // These fail only if it has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

//! A process that does the jobs of the server.

use std::io;

use lsp_server::{Message, Notification, Request, Response};

use crate::job::{ERRORS, Job, Report, WARNINGS};
use crate::workspace::Workspace;
use crate::{Host, answers, diagnostics};

/// Does the jobs on standard input, until that ends.
///
/// # Errors
/// If the server has gone.
pub fn work(host: &mut dyn Host) -> io::Result<()> {
    let mut workspace = Workspace::new(host);
    while let Some(message) = Message::read(&mut io::stdin().lock())? {
        match message {
            Message::Request(Request { id, method, params }) => {
                let Job { editor, params } = serde_json::from_value(params)?;
                workspace.update(editor);
                send(Response { id, response_result: answers::answer(&mut workspace, &method, params) })?;
            }
            Message::Notification(notification) => {
                let Job { editor, params } = serde_json::from_value(notification.params)?;
                workspace.update(editor);
                check(&mut workspace, params.as_str().unwrap_or_default())?;
            }
            Message::Response(_) => {}
        }
    }
    Ok(())
}

fn check(workspace: &mut Workspace<'_>, uri: &str) -> io::Result<()> {
    let source = workspace.source(uri)?;
    let (analysis, reads) = (workspace.analysis(&source), workspace.reads(&source));
    let errors = [analysis.errors.clone(), workspace.host.missing_links(&analysis.rules)].concat();
    let report = |method: &str, found: &[dsl::Diagnostic]| {
        let diagnostics = diagnostics::in_file(workspace, &analysis, found);
        send(Notification::new(method.into(), Report { diagnostics, reads: reads.clone() }))
    };
    report(ERRORS, &errors)?;
    report(WARNINGS, &analysis.warnings())
}

fn send(message: impl Into<Message>) -> io::Result<()> {
    message.into().write(&mut io::stdout().lock())
}

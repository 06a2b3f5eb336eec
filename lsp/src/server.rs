//! The process that an editor talks to.

use std::io::{self, ErrorKind, Write};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Instant;

use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use serde_json::{Value, json};

use crate::answers;
use crate::checks::Checks;
use crate::job::Editor;
use crate::process::{Output, Process};

/// A message, or `None` at the end of its stream.
enum Event {
    Editor(Option<Message>),
    Check(u64, Option<Message>),
}

#[derive(PartialEq)]
enum Phase {
    Starting,
    Serving,
    ShutDown,
}

struct Server {
    phase: Phase,
    editor: Editor,
    can_watch_files: bool,
    worker: Command,
    answerer: Option<(Process, Output)>,
    checks: Checks,
    events: Sender<Event>,
}

/// Talks to an editor on standard input and output, and says whether that asked for the end.
/// `worker` must start a process that runs [`work`](crate::work).
///
/// # Errors
/// If standard output cannot be written to.
pub fn serve(worker: Command) -> io::Result<bool> {
    let (events, inbox) = mpsc::channel();
    let from_editor = events.clone();
    thread::spawn(move || listen_to_editor(&from_editor));
    let (editor, checks) = Default::default();
    let mut server = Server {
        phase: Phase::Starting,
        editor,
        can_watch_files: false,
        worker,
        answerer: None,
        checks,
        events,
    };
    loop {
        match server.next_event(&inbox)? {
            Event::Editor(None) => break,
            Event::Editor(Some(Message::Notification(it))) if it.method == "exit" => break,
            Event::Editor(Some(Message::Notification(it))) => server.notice(it)?,
            Event::Editor(Some(Message::Request(request))) => send(Some(server.respond(request)))?,
            Event::Editor(Some(Message::Response(_))) => {}
            Event::Check(number, message) => send(server.checks.receive(number, message))?,
        }
    }
    Ok(server.phase == Phase::ShutDown)
}

/// lsp-server's own reader ends at the first message that it cannot read.
fn listen_to_editor(events: &Sender<Event>) {
    let mut input = io::stdin().lock();
    loop {
        match Message::read(&mut input) {
            Ok(Some(message)) => _ = events.send(Event::Editor(Some(message))),
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                _ = writeln!(io::stderr(), "warning: a message is passed over: {:.200}", error.to_string());
            }
            Ok(None) | Err(_) => break,
        }
    }
    _ = events.send(Event::Editor(None));
}

fn send(message: Option<impl Into<Message>>) -> io::Result<()> {
    message.map_or(Ok(()), |message| message.into().write(&mut io::stdout().lock()))
}

impl Server {
    /// Checks start only when nothing else waits, so a burst of edits costs one.
    fn next_event(&mut self, inbox: &Receiver<Event>) -> io::Result<Event> {
        if let Ok(event) = inbox.try_recv() {
            return Ok(event);
        }
        self.start_check()?;
        if let Some(deadline) = self.checks.deadline() {
            match inbox.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(event) => return Ok(event),
                Err(_) => send(self.checks.publish_errors())?,
            }
        }
        Ok(inbox.recv().expect("the server itself can still send"))
    }

    fn start_check(&mut self) -> io::Result<()> {
        let (number, mut output) = loop {
            match self.checks.start(&mut self.worker, &self.editor) {
                Ok(Some(started)) => break started,
                Ok(None) => return Ok(()),
                Err(error) => {
                    send(Some(self.checks.fail(&format!("cannot start the check of this file: {error}"))))?
                }
            }
        };
        let events = self.events.clone();
        thread::spawn(move || {
            while let Ok(Some(message)) = Message::read(&mut output) {
                _ = events.send(Event::Check(number, Some(message)));
            }
            _ = events.send(Event::Check(number, None));
        });
        Ok(())
    }

    fn respond(&mut self, Request { id, method, params }: Request) -> Response {
        let refuse = |code: ErrorCode, why: &str| Response::new_err(id.clone(), code as i32, why.into());
        match (&self.phase, &*method) {
            (Phase::Starting, "initialize") => Response::new_ok(id, self.initialize(&params)),
            (Phase::Starting, _) => refuse(ErrorCode::ServerNotInitialized, "`initialize` must come first"),
            (Phase::Serving, "initialize") => refuse(ErrorCode::InvalidRequest, "`initialize` came already"),
            (Phase::ShutDown, _) => refuse(ErrorCode::InvalidRequest, "the server is shut down"),
            (Phase::Serving, "shutdown") => {
                (self.phase, self.checks) = (Phase::ShutDown, Checks::default());
                Response::new_ok(id, ())
            }
            (Phase::Serving, _) => {
                let job = Request { id: id.clone(), method, params: self.editor.job(params) }.into();
                // The worker may have been killed while it was idle.
                self.ask(&job).or_else(|_| self.ask(&job)).unwrap_or_else(|error| {
                    refuse(ErrorCode::InternalError, &format!("the request failed: {error}"))
                })
            }
        }
    }

    fn ask(&mut self, job: &Message) -> io::Result<Response> {
        let (mut worker, mut output) = match self.answerer.take() {
            Some(running) => running,
            None => Process::start(&mut self.worker)?,
        };
        worker.send(job)?;
        let Some(Message::Response(response)) = Message::read(&mut output)? else {
            return Err(io::Error::other(
                "its worker crashed; this is a bug of the tool, so please report it",
            ));
        };
        self.answerer = Some((worker, output));
        Ok(response)
    }

    fn initialize(&mut self, params: &Value) -> Value {
        self.phase = Phase::Serving;
        self.editor.folders = uris(&params["workspaceFolders"]);
        if self.editor.folders.is_empty() {
            self.editor.folders.extend(params["rootUri"].as_str().map(Into::into));
        }
        self.can_watch_files =
            params["capabilities"]["workspace"]["didChangeWatchedFiles"]["dynamicRegistration"] == true;
        let mut capabilities = answers::capabilities();
        // Each change brings the whole text, which is small.
        capabilities["textDocumentSync"] = json!({"openClose": true, "change": 1});
        capabilities["workspace"] =
            json!({"workspaceFolders": {"supported": true, "changeNotifications": true}});
        json!({
            "capabilities": capabilities,
            "serverInfo": {"name": "gpufix-rewrite", "version": env!("CARGO_PKG_VERSION")},
        })
    }

    /// A notification that is unknown or malformed has no answer in which to say so.
    fn notice(&mut self, Notification { method, params }: Notification) -> io::Result<()> {
        let document = &params["textDocument"];
        match (&*method, document["uri"].as_str()) {
            _ if self.phase != Phase::Serving => {}
            ("initialized", _) if self.can_watch_files => send(Some(request_to_watch_files()))?,
            ("textDocument/didOpen" | "textDocument/didChange", Some(uri)) => {
                let last_change = params["contentChanges"].as_array().and_then(|changes| changes.last());
                if let Some(text) = last_change.unwrap_or(document)["text"].as_str() {
                    self.editor.documents.insert(uri.into(), text.into());
                    self.checks.edited(uri, document["version"].clone());
                }
            }
            ("textDocument/didClose", Some(uri)) => {
                self.editor.documents.remove(uri);
                send(Some(self.checks.closed(uri)))?;
            }
            ("workspace/didChangeWatchedFiles", _) => {
                let unopened =
                    uris(&params["changes"]).into_iter().filter(|it| !self.editor.documents.contains_key(it));
                unopened.for_each(|uri| self.checks.changed(&uri));
            }
            ("workspace/didChangeWorkspaceFolders", _) => {
                let removed = uris(&params["event"]["removed"]);
                self.editor.folders.retain(|folder| !removed.contains(folder));
                self.editor.folders.extend(uris(&params["event"]["added"]));
            }
            _ => {}
        }
        Ok(())
    }
}

/// The `uri` of each element.
fn uris(list: &Value) -> Vec<String> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(|element| element["uri"].as_str())
        .map(Into::into)
        .collect()
}

fn request_to_watch_files() -> Request {
    let watch = json!({
        "id": "patterns",
        "method": "workspace/didChangeWatchedFiles",
        "registerOptions": {"watchers": [{"globPattern": "**/*.pat"}]},
    });
    Request::new(
        "watch".to_owned().into(),
        "client/registerCapability".into(),
        json!({"registrations": [watch]}),
    )
}

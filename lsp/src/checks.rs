//! When each document is checked, and when its diagnostics are published. One is checked at a time.

use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use lsp_server::{Message, Notification};
use serde_json::{Value, json};

use crate::job::{CHECK, ERRORS, Editor, Report};
use crate::process::{Output, Process};
use crate::uri;

/// How long errors wait for the warnings. Most files have both by then, and so their warnings do not flicker.
const PATIENCE: Duration = Duration::from_millis(40);

#[derive(Default)]
pub(crate) struct Checks {
    documents: BTreeMap<String, Checked>,
    /// The URIs of the documents whose diagnostics are out of date. The first is being checked, if any is.
    queue: VecDeque<String>,
    running: Option<Running>,
    /// How many checks were started. Each is known by its number.
    started: u64,
}

#[derive(Default)]
struct Checked {
    version: Value,
    /// `None` until it is known what the present text imports.
    reads: Option<Vec<String>>,
    was_published: bool,
}

struct Running {
    _worker: Process,
    errors: Option<Vec<Value>>,
    /// When the errors are published alone.
    deadline: Option<Instant>,
    errors_are_published: bool,
}

impl Checks {
    pub(crate) fn edited(&mut self, uri: &str, version: Value) {
        let document = self.documents.entry(uri.into()).or_default();
        (document.version, document.reads) = (version, None);
        self.changed(uri);
        self.running = None;
        self.queue.retain(|queued| queued != uri);
        self.queue.push_front(uri.into());
    }

    pub(crate) fn closed(&mut self, uri: &str) -> Notification {
        self.documents.remove(uri);
        if self.queue.front().is_some_and(|first| first == uri) {
            self.running = None;
        }
        self.queue.retain(|queued| queued != uri);
        self.changed(uri);
        publication(json!({"uri": uri, "diagnostics": []}))
    }

    /// Has the documents checked again that import a file.
    pub(crate) fn changed(&mut self, file: &str) {
        let identity = uri::identity(file);
        for (uri, document) in &self.documents {
            if uri == file || document.reads.as_ref().is_some_and(|reads| !reads.contains(&identity)) {
                continue;
            }
            match self.queue.iter().position(|queued| queued == uri) {
                Some(0) => self.running = None,
                Some(_) => {}
                None => self.queue.push_back(uri.clone()),
            }
        }
    }

    /// Starts a check if one is due and none runs. Gives its number, and where its messages come from.
    pub(crate) fn start(
        &mut self,
        worker: &mut Command,
        editor: &Editor,
    ) -> io::Result<Option<(u64, Output)>> {
        let (Some(uri), None) = (self.queue.front(), &self.running) else { return Ok(None) };
        let (mut worker, output) = Process::start(worker)?;
        // If it has died, its output says so.
        let _ = worker.send(&Notification { method: CHECK.into(), params: editor.job(json!(uri)) }.into());
        self.running =
            Some(Running { _worker: worker, errors: None, deadline: None, errors_are_published: false });
        self.started += 1;
        Ok(Some((self.started, output)))
    }

    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.running.as_ref()?.deadline
    }

    /// For when the deadline has passed.
    pub(crate) fn publish_errors(&mut self) -> Option<Notification> {
        let running = self.running.as_mut()?;
        (running.deadline, running.errors_are_published) = (None, true);
        let errors = running.errors.clone()?;
        Some(self.publish(errors))
    }

    /// Takes a message from the worker of a check, or `None` if that has ended.
    pub(crate) fn receive(&mut self, number: u64, message: Option<Message>) -> Option<Notification> {
        let running = self.running.as_mut().filter(|_| number == self.started)?;
        let Some(Message::Notification(Notification { method, params })) = message else {
            return Some(
                self.fail("the check of this file crashed; this is a bug of the tool, so please report it"),
            );
        };
        let Report { diagnostics, reads } = serde_json::from_value(params).ok()?;
        let document = self.documents.get_mut(&self.queue[0])?;
        document.reads = Some(reads);
        if method == ERRORS {
            // A document that was just opened has nothing to take back.
            if document.was_published || !diagnostics.is_empty() {
                running.deadline = Some(Instant::now() + PATIENCE);
            }
            running.errors = Some(diagnostics);
            return None;
        }
        if running.errors_are_published && diagnostics.is_empty() {
            self.finish();
            return None;
        }
        Some(self.finish_with(diagnostics))
    }

    /// Gives up on the first document of the queue, and says why at its start.
    pub(crate) fn fail(&mut self, why: &str) -> Notification {
        let start = json!({"line": 0, "character": 0});
        self.finish_with(vec![
            json!({"range": {"start": start, "end": start}, "severity": 2, "message": why}),
        ])
    }

    fn finish_with(&mut self, more: Vec<Value>) -> Notification {
        let errors = self.running.as_mut().and_then(|running| running.errors.take()).unwrap_or_default();
        let notification = self.publish([errors, more].concat());
        self.finish();
        notification
    }

    fn finish(&mut self) {
        self.running = None;
        self.queue.pop_front();
    }

    fn publish(&mut self, diagnostics: Vec<Value>) -> Notification {
        let uri = &self.queue[0];
        let document = self.documents.entry(uri.clone()).or_default();
        document.was_published = true;
        publication(json!({"uri": uri, "version": document.version, "diagnostics": diagnostics}))
    }
}

fn publication(params: Value) -> Notification {
    Notification { method: "textDocument/publishDiagnostics".into(), params }
}

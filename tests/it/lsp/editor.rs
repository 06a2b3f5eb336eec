//! An editor that talks to a real server. In the text of a document, `‸` marks the cursor.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::sandbox::{BINARY, Sandbox};

pub(super) struct Editor {
    pub(super) sandbox: Sandbox,
    pub(super) server: Child,
    output: BufReader<ChildStdout>,
    /// What came while something else was awaited.
    unread: Vec<Value>,
    /// The text and the version of each open document.
    documents: BTreeMap<String, (String, u64)>,
    cursor: Value,
}

impl Editor {
    /// Before `initialize`.
    pub(super) fn start(files: &[(&str, &str)]) -> Self {
        let sandbox = Sandbox::new();
        files.iter().for_each(|(name, text)| _ = sandbox.write(name, text));
        let mut command = Command::new(BINARY);
        command
            .args(["lsp", "-I", "include"])
            .current_dir(sandbox.path(""))
            .env("XDG_CACHE_HOME", sandbox.path(".cache"));
        let mut server =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        Editor {
            sandbox,
            server,
            output,
            unread: Vec::new(),
            documents: BTreeMap::new(),
            cursor: Value::Null,
        }
    }

    pub(super) fn new(files: &[(&str, &str)]) -> Self {
        let mut editor = Self::start(files);
        editor.ask("initialize", json!({"rootUri": editor.uri(""), "capabilities": {}})).unwrap();
        editor.tell("initialized", json!({}));
        editor
    }

    pub(super) fn uri(&self, name: &str) -> String {
        let escaped = name.replace('%', "%25").replace(' ', "%20").replace('é', "%C3%A9");
        if name.contains(':') {
            name.into()
        } else {
            format!("file://{}", self.sandbox.path(&escaped).display())
        }
    }

    pub(super) fn name(&self, uri: &Value) -> String {
        let escaped = uri.as_str().unwrap().trim_start_matches(&self.uri(""));
        escaped.replace("%20", " ").replace("%C3%A9", "é").replace("%25", "%")
    }

    pub(super) fn send(&mut self, body: &str) {
        write!(self.server.stdin.as_ref().unwrap(), "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    pub(super) fn tell(&mut self, method: &str, params: Value) {
        self.send(&json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    pub(super) fn wait(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(at) = self.unread.iter().position(&is_wanted) {
                return self.unread.remove(at);
            }
            let header: Vec<_> = (&mut self.output).lines().take(2).map(Result::unwrap).collect();
            let length = header.first().expect("the server has ended").trim_start_matches("Content-Length: ");
            let body = (&mut self.output).take(length.parse().unwrap());
            self.unread.push(serde_json::from_reader(body).unwrap());
        }
    }

    /// An error is its code and its message.
    pub(super) fn ask(&mut self, method: &str, params: Value) -> Result<Value, String> {
        self.send(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string());
        match self.wait(|message| message["id"] == 1) {
            answer if answer["error"].is_null() => Ok(answer["result"].clone()),
            answer => {
                Err(format!("{} {}", answer["error"]["code"], answer["error"]["message"].as_str().unwrap()))
            }
        }
    }

    /// Opens or changes a document.
    pub(super) fn edit(&mut self, name: &str, marked: &str) -> &mut Self {
        let (uri, text) = (self.uri(name), marked.replace('‸', ""));
        let before = marked.split('‸').next().unwrap();
        let character = before.rsplit('\n').next().unwrap().encode_utf16().count();
        let position = json!({"line": before.matches('\n').count(), "character": character});
        self.cursor = json!({"textDocument": {"uri": uri}, "position": position});
        let version = self.documents.get(name).map_or(1, |it| it.1 + 1);
        match self.documents.insert(name.into(), (text.clone(), version)) {
            None => self.tell(
                "textDocument/didOpen",
                json!({"textDocument": {"uri": uri, "version": 1, "text": text}}),
            ),
            Some(_) => {
                let params = json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": [{"text": text}]});
                self.tell("textDocument/didChange", params);
            }
        }
        self
    }

    pub(super) fn close(&mut self, name: &str) {
        self.documents.remove(name);
        self.tell("textDocument/didClose", json!({"textDocument": {"uri": self.uri(name)}}));
    }

    /// Asks about the last cursor.
    pub(super) fn at_cursor(&mut self, request: &str, mut more: Value) -> Result<Value, String> {
        more.as_object_mut().unwrap().extend(self.cursor.as_object().unwrap().clone());
        self.ask(&format!("textDocument/{request}"), more)
    }

    pub(super) fn list(&mut self, request: &str) -> Vec<Value> {
        self.at_cursor(request, json!({})).unwrap().as_array().cloned().unwrap_or_default()
    }

    /// The next diagnostics of the present text that are this many. The errors may come first by themselves.
    pub(super) fn diagnostics(&mut self, name: &str, count: usize) -> Vec<Value> {
        let (uri, version) = (self.uri(name), json!(self.documents.get(name).map(|it| it.1)));
        let published = self.wait(|message| {
            let params = &message["params"];
            params["uri"] == uri
                && params["version"] == version
                && params["diagnostics"].as_array().unwrap().len() == count
        });
        published["params"]["diagnostics"].as_array().unwrap().clone()
    }

    pub(super) fn text(&self, name: &str) -> String {
        self.documents.get(name).map_or_else(|| self.sandbox.read(name), |it| it.0.clone())
    }

    /// The text of a file after some edits.
    pub(super) fn applied(&self, name: &str, edits: &[Value]) -> String {
        let mut text = self.text(name);
        for edit in edits.iter().rev() {
            let [start, end] = ["start", "end"].map(|end| offset(&text, &edit["range"][end]));
            text.replace_range(start..end, edit["newText"].as_str().unwrap());
        }
        text
    }

    /// The line on which a range starts, with `«…»` around that range.
    pub(super) fn marked(&self, name: &str, range: &Value) -> String {
        let (text, line) = (self.text(name), range["start"]["line"].as_u64().unwrap() as usize);
        let [start, end] = ["start", "end"].map(|end| offset(&text, &range[end]));
        format!("{}«{}»{}", &text[..start], &text[start..end], &text[end..]).lines().nth(line).unwrap().into()
    }

    pub(super) fn location(&self, location: &Value) -> String {
        let name = self.name(&location["uri"]);
        format!("{}: {}", name.rsplit('/').next().unwrap(), self.marked(&name, &location["range"]))
    }
}

fn offset(text: &str, position: &Value) -> usize {
    let [line, character] = ["line", "character"].map(|key| position[key].as_u64().unwrap() as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    start
        + String::from_utf16(&text[start..].encode_utf16().take(character).collect::<Vec<_>>()).unwrap().len()
}

impl Drop for Editor {
    fn drop(&mut self) {
        // This closes its input first.
        self.server.wait().unwrap();
    }
}

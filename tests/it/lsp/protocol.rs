//! The server's life, and the requests about a whole document.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::editor::Editor;

#[test]
fn it_starts_and_ends_as_the_protocol_says() {
    let mut editor = Editor::start(&[]);
    assert!(editor.ask("textDocument/hover", json!({})).unwrap_err().starts_with("-32002"));
    let capabilities = json!({"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": true}}});
    let answer = editor.ask("initialize", json!({"capabilities": capabilities})).unwrap();
    assert_eq!(answer["capabilities"]["hoverProvider"], true);
    editor.tell("initialized", json!({}));
    assert!(editor.wait(|it| it["method"] == "client/registerCapability").to_string().contains("**/*.pat"));
    assert_eq!(editor.ask("shutdown", Value::Null), Ok(Value::Null));
    assert!(editor.ask("textDocument/hover", json!({})).unwrap_err().starts_with("-32600"));
    editor.tell("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));

    assert_eq!(Editor::new(&[]).server.wait().unwrap().code(), Some(1));
}

#[test]
fn a_bad_message_costs_only_its_answer() {
    let mut editor = Editor::new(&[]);
    editor.edit("a.pat", "fneg(%x: half) => ‸%x");
    editor.send("{not json");
    editor.send("[]");
    editor.tell(
        "textDocument/didChange",
        json!({"textDocument": {"uri": editor.uri("a.pat")}, "contentChanges": 1}),
    );
    editor.tell("textDocument/didClose", json!({"textDocument": {"uri": "never:opened"}}));
    editor.tell("$/unheard_of", Value::Null);
    let hover = |uri: &str, line: i64| json!({"textDocument": {"uri": uri}, "position": {"line": line, "character": 99}});
    let requests = [
        ("unheard/of", Value::Null),
        ("textDocument/hover", json!(7)),
        ("textDocument/hover", hover(&editor.uri("a.pat"), -1)),
        ("textDocument/hover", hover("never:opened", 0)),
        ("textDocument/rename", hover(&editor.uri("a.pat"), 99)),
    ];
    assert_snapshot!(requests.map(|(method, params)| editor.ask(method, params).unwrap_err()).join("\n"), @r"
    -32601 unknown request `unheard/of`
    -32602 bad `position`: invalid type: null, expected struct Position
    -32602 bad `position`: invalid value: integer `-1`, expected usize
    -32803 cannot read `never:opened`: it is not open
    -32602 bad `newName`: invalid type: null, expected a borrowed string
    ");
    assert!(editor.at_cursor("hover", json!({})).unwrap().to_string().contains("%x: half"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_worker_that_dies_is_replaced() {
    let mut editor = Editor::new(&[]);
    editor.edit("a.pat", "fneg(%x: half) => ‸%x").diagnostics("a.pat", 0);
    let before = editor.at_cursor("hover", json!({})).unwrap();
    // The check is over, so the server's only child is the one that answered.
    editor.sandbox.succeed(&format!("kill -KILL $(cat /proc/{0}/task/{0}/children)", editor.server.id()));
    assert_eq!(editor.at_cursor("hover", json!({})).unwrap(), before);
}

#[test]
fn symbols() {
    let mut editor = Editor::new(&[]);
    editor.edit("a.pat", "fact f = 1\r\nstage late\r\n# Why.\r\nrule a-b for T in (i8,):\r\n  _: T => erase\r\nfneg(%x) => %x\r\ndef half_done(");
    let symbols = editor.list("documentSymbol");
    let lines = symbols.iter().map(|it| {
        format!("{} {}: {}", it["detail"], it["name"], editor.marked("a.pat", &it["selectionRange"]))
    });
    assert_snapshot!(lines.collect::<Vec<_>>().join("\n"), @r#"
    "fact" "f": fact «f» = 1
    "stage" "late": stage «late»
    "rule" "a-b": rule «a-b» for T in (i8,):
    "" "fneg(%x) => %x": «fneg(%x) => %x»
    "def" "half_done": def «half_done»(
    "#);
}

#[test]
fn formatting_is_that_of_fmt() {
    let mut editor = Editor::new(&[]);
    let edits = editor.edit("a.pat", "\u{feff}fneg( %x )\r\n=>%x #😀 ").list("formatting");
    assert_eq!(editor.applied("a.pat", &edits), "\u{feff}fneg(%x)\r\n  => %x #😀\r\n");
    for unchanged in ["fneg(%x) => %x\n", "fneg( %x =>"] {
        assert_eq!(editor.edit("a.pat", unchanged).list("formatting"), [Value::Null; 0]);
    }
}

//! Errors and warnings as one types.

use insta::assert_snapshot;
use serde_json::json;

use super::editor::Editor;

fn shown(editor: &mut Editor, name: &str, count: usize) -> String {
    let mut lines = Vec::new();
    for found in editor.diagnostics(name, count) {
        let message =
            found["message"].as_str().unwrap().replace(editor.sandbox.path("").to_str().unwrap(), "");
        let level = if found["severity"] == 1 { "error" } else { "warning" };
        lines.push(format!(
            "{}\n  {level}: {}",
            editor.marked(name, &found["range"]),
            message.replace('\n', "\n  ")
        ));
        for related in found["relatedInformation"].as_array().unwrap() {
            lines.push(format!(
                "  {}: {}",
                related["message"].as_str().unwrap(),
                editor.location(&related["location"])
            ));
        }
    }
    lines.join("\n")
}

#[test]
fn no_mistake_hides_another() {
    let mut editor = Editor::new(&[]);
    let text = "\u{feff}rule a: @\"é😀\"(%x) => %y\r\nfact read_by_b = true\r\nrule b: freeze(%x where read_by_b => %x\r\n\
        rule c: fneg(%x) => frezee(%x)\r\nrule d: sub(%x, %y) => %x\r\nlink \"gone.bc\"";
    assert_snapshot!(shown(editor.edit("my é%.pat", text), "my é%.pat", 5).replace('\u{feff}', ""), @r#"
    rule a: @"é😀"(%x) => «%y»
      error: `%y` is not bound by the match
      help: the match binds `%x`
    rule b: freeze(%x «where» read_by_b => %x
      error: expected `,` or `)`, found `where`
      help: the order is `MATCH in SCOPE where GUARD => ACTION`
    rule c: fneg(%x) => «frezee»(%x)
      error: unknown operation `frezee`
      help: did you mean `freeze`?
    link «"gone.bc"»
      error: cannot find `gone.bc` to link
      help: `-I DIR` adds a folder to look in
    rule d: sub(%x, «%y») => %x
      warning: `%y` is unused
      help: if it is meant to be anything, write `_` or leave it out
    "#);
}

#[test]
fn they_follow_the_text_and_end_with_the_document() {
    let mut editor = Editor::new(&[]);
    let name = "untitled:1";
    assert_snapshot!(shown(editor.edit(name, "rule a: fneg(%x) => %x\nrule b: fneg(%x) => freeze(%x)"), name, 1), @r"
    rule b: «fneg(%x)» => freeze(%x)
      warning: `b` can never fire: it is shadowed by `a`
      help: make it more specific than the other, or remove one
      this matches all that it does, and wins: untitled:1: rule a: «fneg(%x)» => %x
    ");
    for typed in ["f", "fneg(", "fneg(%x) =>"] {
        editor.edit(name, typed);
    }
    assert!(shown(&mut editor, name, 1).contains("found the end of the item"));
    editor.edit(name, "fneg(%x) => %x").diagnostics(name, 0);
    editor.edit(name, "fneg").diagnostics(name, 1);
    editor.close(name);
    editor.diagnostics(name, 0);
}

#[test]
fn an_error_in_an_import_is_shown_where_the_file_leads_to_it() {
    let inner = "def bad(%x) = frezee(%x)\nfneg(%x) => %y\nsub(%x, %unused) => %x";
    let mut editor = Editor::new(&[("outer.pat", "import \"inner.pat\""), ("include/inner.pat", inner)]);
    assert_snapshot!(shown(editor.edit("a.pat", "import \"outer.pat\"\nfreeze(%x) => bad(%x)"), "a.pat", 2), @r#"
    freeze(%x) => «bad(%x)»
      error: include/inner.pat:1: unknown operation `frezee`
      in this use
      help: did you mean `freeze`?
      here: inner.pat: def bad(%x) = «frezee»(%x)
    import «"outer.pat"»
      error: include/inner.pat:2: `%y` is not bound by the match
      help: the match binds `%x`
      here: inner.pat: fneg(%x) => «%y»
    "#);
}

#[test]
fn an_import_sees_the_document_and_else_the_disk() {
    let mut editor = Editor::new(&[]);
    editor.edit("a.pat", "import \"new.pat\"\nfreeze(%x) => same(%x)").diagnostics("a.pat", 2);
    editor.edit("new.pat", "def same(%x) = %x").diagnostics("a.pat", 0);
    editor.sandbox.write("new.pat", "def other(%x) = %x");
    editor.close("new.pat");
    assert!(shown(&mut editor, "a.pat", 1).contains("unknown operation `same`"));
    editor.sandbox.write("new.pat", "def same(%x) = %x");
    editor.tell(
        "workspace/didChangeWatchedFiles",
        json!({"changes": [{"uri": editor.uri("new.pat"), "type": 2}]}),
    );
    editor.diagnostics("a.pat", 0);
}

//! Hover, definition, references and rename.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::SHARED;
use super::editor::Editor;

/// Runs `ask` with the cursor at each `‸` of `marked` in turn.
fn at_each(editor: &mut Editor, marked: &str, ask: impl Fn(&mut Editor) -> String) -> String {
    let answers = marked.match_indices('‸').map(|(at, _)| {
        ask(editor.edit("a.pat", &format!("{}{}", marked[..at].replace('‸', ""), &marked[at..])))
    });
    answers.collect::<Vec<_>>().join("\n--\n")
}

fn hover(editor: &mut Editor) -> String {
    let answer = editor.at_cursor("hover", json!({})).unwrap();
    let text = answer["contents"]["value"].as_str().unwrap_or("nothing");
    text.trim_start_matches("```pat\n").trim_end_matches("\n```").into()
}

fn locations(request: &str) -> impl Fn(&mut Editor) -> String {
    move |editor| editor.list(request).iter().map(|it| editor.location(it)).collect::<Vec<_>>().join("\n")
}

/// Each changed file, or the refusal.
fn rename(editor: &mut Editor, marked: &str, new: &str) -> String {
    let answer = match editor.edit("a.pat", marked).at_cursor("rename", json!({"newName": new})) {
        Ok(answer) => answer,
        Err(error) => return error.replace(editor.sandbox.path("").to_str().unwrap(), ""),
    };
    let files = answer["changes"].as_object().unwrap().iter().map(|(uri, edits)| {
        let name = editor.name(&Value::from(&**uri));
        format!("[{name}] {}", editor.applied(&name, edits.as_array().unwrap()).trim_end())
    });
    files.collect::<Vec<_>>().join("\n")
}

#[test]
fn hover_gives_the_types_that_the_solver_finds() {
    let text = "import \"shared.pat\"
rule a: @llvm.maximum(%a: half, %b) where ‸driver < 550 => select(‸is_nan(%b), %‸b, ‸@llvm.maxnum(%a, %b))
rule b for U in (i8, i16): add(%a: ‸U, %b) => ‸%b
rule c: mul[..‸f](%a: ‸T, %b) where ‸bits(T) > 8 => %b‸
rule d: @f(..‸%rest) ‸=> erase
rule wrong: fadd(%a: float, ‸%b) => frezee(%b)";
    assert_snapshot!(at_each(&mut Editor::new(&[SHARED]), text, hover), @r"
    # The driver's version.
    fact driver = 535
    --
    # Whether it is not a number.
    def is_nan(%x) = fcmp[uno](%x, %x)

    is_nan: i1
    --
    %b: half
    --
    @llvm.maxnum: half
    --
    U = i8 | i16
    --
    %b: i8 | i16
    --
    f # a set of flags
    --
    T # a type
    --
    bits(a type) # an integer
    --
    %b: T # an integer, or a vector of them
    --
    %rest # any number of operands
    --
    nothing
    --
    %b: float
    ");
}

#[test]
fn a_comment_stays_text() {
    let said = hover(Editor::new(&[]).edit("a.pat", "# ```\n# <b>[x](y)</b>\ndef ‸f = 1"));
    assert_eq!(said, "````pat\n# ```\n# <b>[x](y)</b>\ndef f = 1\n````");
}

#[test]
fn definitions() {
    let text = "import \"sha‸red.pat\"
def is_odd(%x) = and(‸%x, 1)
rule a: fneg(%x) where (‸driver) < 550 => select(‸is_nan(‸%x), %x, %x)
rule b for m in (freeze(%v), fneg(%v)): ‸m => ‸%v
rule c: @f(..%r) => @g(..(zext(%a): i64 for %a in %r), ..(zext(‸%a): i32 for %a in %r))
rule d: ‸fneg(%x) => ‸is_odd(";
    assert_snapshot!(at_each(&mut Editor::new(&[SHARED]), text, locations("definition")), @r"
    shared.pat: «»# The driver's version.
    --
    a.pat: def is_odd(«%x») = and(%x, 1)
    --
    shared.pat: fact «driver» = 535
    --
    shared.pat: def «is_nan»(%x) = fcmp[uno](%x, %x)
    --
    a.pat: rule a: fneg(«%x») where (driver) < 550 => select(is_nan(%x), %x, %x)
    --
    a.pat: rule b for «m» in (freeze(%v), fneg(%v)): m => %v
    --
    a.pat: rule b for m in (freeze(«%v»), fneg(%v)): m => %v
    a.pat: rule b for m in (freeze(%v), fneg(«%v»)): m => %v
    --
    a.pat: rule c: @f(..%r) => @g(..(zext(%a): i64 for %a in %r), ..(zext(%a): i32 for «%a» in %r))
    --

    --
    a.pat: def «is_odd»(%x) = and(%x, 1)
    ");
}

#[test]
fn a_built_in_library_is_a_file_that_can_be_opened() {
    let mut editor = Editor::new(&[]);
    let found =
        editor.edit("a.pat", "import \"minimum.pat\"\nfreeze(%x) where ‸can_throw => %x").list("definition");
    assert!(editor.location(&found[0]).starts_with("prelude.pat: fact «can_throw»"));
    let name = editor.name(&found[0]["uri"]);
    assert!(editor.sandbox.path(&name).metadata().unwrap().permissions().readonly());

    let text = editor.text(&name).replacen("fact can_throw", "fact ‸can_throw", 1);
    editor.edit(&name, &text).diagnostics(&name, 0);
    assert_eq!(editor.list("definition"), found);
    assert!(editor.at_cursor("prepareRename", json!({})).unwrap_err().contains("built-in"));
}

#[test]
fn references_are_found_in_importers_too() {
    let user = "import \"../shared.pat\"\nfneg(%x) => select(is_nan(%x), %x, %x)";
    let stranger = "def is_nan(%x) = %x\nfneg(%x) => is_nan(%x)";
    let mut editor = Editor::new(&[SHARED, ("deep/user.pat", user), ("stranger.pat", stranger)]);
    editor.edit("a.pat", "import \"shared.pat\"\n# is_nan\ndef unused(%x) = ‸is_nan(@is_nan(%x))");
    assert_snapshot!(locations("references")(&mut editor), @r"
    a.pat: def unused(%x) = «is_nan»(@is_nan(%x))
    user.pat: fneg(%x) => select(«is_nan»(%x), %x, %x)
    shared.pat: def «is_nan»(%x) = fcmp[uno](%x, %x)
    ");
    let uses = editor.at_cursor("references", json!({"context": {"includeDeclaration": false}})).unwrap();
    assert_eq!((uses.as_array().unwrap().len(), editor.list("documentHighlight").len()), (2, 1));
}

#[test]
fn a_name_of_a_rule_is_renamed_as_far_as_it_reaches() {
    let mut editor = Editor::new(&[]);
    let cases = [
        ("%r = add(‸%x, (%x)) where users(%r) > 0 => shl(%x, 1)\nfneg(%x) => %x", "y"),
        ("@f(%p[align = A], ..‸%rest) => @g(%p, ..%rest)", "%others"),
        ("shl(‸%x, 1) <=> mul(%x, 2)", "%v.1"),
        ("fneg(%x: ‸T) where bits(T) > 8 => @f.{T}(%x): (T)", "Float"),
        ("for (‸op, _) in ((add, 1), (sub, 2)): op(%x, 0) => @{op}(%x)", "o"),
        ("for m in (freeze(‸%v), fneg(%v)): m => %v", "%w"),
        ("br(_, ‸^a, ^a) => br ^a", "next"),
        ("add(%x, 1) where count(mul(%x, ‸%y)) > count(sub(%y, %y)) => %x", "%z"),
        ("def f(‸%x, T) = zext(%x): T\ndef g(%x) = %x", "%v"),
        ("fneg(‸%x) => frezee(fneg(%x))", "%v"),
        ("fneg(‸%x) => fadd(%x, ", "%v"),
    ];
    assert_snapshot!(cases.map(|(text, new)| rename(&mut editor, text, new)).join("\n"), @r"
    [a.pat] %r = add(%y, (%y)) where users(%r) > 0 => shl(%y, 1)
    fneg(%x) => %x
    [a.pat] @f(%p[align = A], ..%others) => @g(%p, ..%others)
    [a.pat] shl(%v.1, 1) <=> mul(%v.1, 2)
    [a.pat] fneg(%x: Float) where bits(Float) > 8 => @f.{Float}(%x): (Float)
    [a.pat] for (o, _) in ((add, 1), (sub, 2)): o(%x, 0) => @{o}(%x)
    [a.pat] for m in (freeze(%w), fneg(%w)): m => %w
    [a.pat] br(_, ^next, ^next) => br ^next
    [a.pat] add(%x, 1) where count(mul(%x, %z)) > count(sub(%y, %y)) => %x
    [a.pat] def f(%v, T) = zext(%v): T
    def g(%x) = %x
    [a.pat] fneg(%v) => frezee(fneg(%v))
    [a.pat] fneg(%v) => fadd(%v,
    ");
}

#[test]
fn a_declared_name_is_renamed_in_every_file() {
    let again = "import \"shared.pat\"\r\nfact driver = 1\r\nfneg(%x) where driver > 0 => %x # driver\r\n";
    let files = [
        SHARED,
        ("again.pat", again),
        ("reader.pat", "freeze(%x) where driver > 1 => %x"),
        ("both.pat", "import \"shared.pat\"\nimport \"reader.pat\""),
        ("stranger.pat", "fact driver = 2"),
    ];
    let text = "import \"shared.pat\"\ndef old = ‸driver < 500\nfor driver in (1, 2): add(%x, driver) => %x\nsub(%x where driver";
    assert_snapshot!(rename(&mut Editor::new(&files), text, "version").replace('\r', "␍"), @r#"
    [a.pat] import "shared.pat"
    def old = version < 500
    for driver in (1, 2): add(%x, driver) => %x
    sub(%x where version
    [again.pat] import "shared.pat"␍
    fact version = 1␍
    fneg(%x) where version > 0 => %x # driver
    [reader.pat] freeze(%x) where version > 1 => %x
    [shared.pat] # The driver's version.
    fact version = 535

    # Whether it is not a number.
    def is_nan(%x) = fcmp[uno](%x, %x)
    "#);
}

#[test]
fn a_rename_that_would_change_the_meaning_is_refused() {
    let mut editor = Editor::new(&[SHARED]);
    let cases = [
        ("add(‸%a, %b) => sub(%b, %a)", "%b"),
        ("add(‸%a, %b) => sub(%b, %a)", "a b"),
        ("fneg(%x: ‸T) => @f.{T}(%x)", "t"),
        ("fneg(%x: ‸T) => @f.{T}(%x)", "half"),
        ("fact n = 1\nfor ‸k in (1, 2): add(%x, k) where n > 0 => %x", "n"),
        ("import \"shared.pat\"\ndef ‸f(%x) = %x", "is_nan"),
        ("def ‸f(%x) = %x", "bits"),
        ("def ‸f(%x) = %x", "i8"),
        ("def ‸f(%x) = %x", "1st"),
        ("def ‸f(%x) = %x\nfor op in (f,): @{op}(%x) => op(%x)", "g"),
        ("fact ‸can_throw = false", "throws"),
        ("‸fneg(%x) => %x", "negate"),
    ];
    assert_snapshot!(cases.map(|(text, new)| rename(&mut editor, text, new)).join("\n"), @r"
    -32803 `%b` already means something else, near a.pat:1
    -32803 `a b` is not a valid name for `%a`
    -32803 with `t`, a.pat:1 would be wrong: unknown type `t`
    -32803 `half` already means something else, near a.pat:1
    -32803 `n` already means something else, near a.pat:2
    -32803 `is_nan` is already declared, at shared.pat:5
    -32803 `bits` is a word of the language
    -32803 with `i8`, a.pat:1 would be wrong: `i8` is already a type
    -32803 `1st` is not a valid name for `f`
    -32803 `f` at a.pat:2 is also spelt into a name, which would change too
    -32803 `can_throw` belongs to the built-in `prelude.pat`, which cannot be changed
    -32803 only a `def`, an `op`, a fact, a value or a variable can be renamed
    ");
}

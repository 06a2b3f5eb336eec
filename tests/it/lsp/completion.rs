//! Completion, in items that are half written.

use serde_json::json;

use super::SHARED;
use super::editor::Editor;

/// Each row is a text with a cursor, the words that must be offered, and with `-` those that must not.
#[test]
fn what_is_offered_fits_the_place() {
    let table = [
        ("ru‸", "rule fact fadd -bits"),
        ("rule a: fa‸", "fadd is_nan throw -rule"),
        ("fneg(%x) => sel‸", "select erase is_nan poison -bits"),
        ("fneg(%x) => @llvm.sq‸", "llvm.sqrt -llvm.sin -select"),
        ("@llvm.‸", "llvm.sqrt llvm.nvvm. -llvm.nvvm.barrier.n"),
        ("@llvm.amdgcn.rc‸(%x) => %x", "llvm.amdgcn.rcp"),
        ("effects @my.alloc = allocates\n@my‸", "my.alloc -my"),
        ("fneg(%x: T) where dri‸", "driver can_throw bits is is_nan T -fadd"),
        ("fneg(%x) where is(%x, f‸", "fadd -bits"),
        ("fneg(%x) where driver > 1\n  => fadd(%x, {‸", "driver log2 -fadd"),
        ("fneg(%x: ‸", "half i32 ptr -fadd"),
        ("fneg(%x: <4 x ‸", "half -fadd"),
        ("load[‸", "volatile align ordering acquire atomic -nsw -predicate -fadd"),
        ("add[nuw, n‸](%a, %b) => %a", "nsw -nnan"),
        ("icmp[predicate = ‸", "slt -oeq -predicate"),
        ("alloca[type = ‸", "i8 -align"),
        ("@f[‸", "convergent nnan -nonnull"),
        ("@f(%p[‸", "nonnull -convergent"),
        ("fn[‸", "linkage internal noreturn"),
        ("sub(%z, 0) => %z\nadd(%first, %second) => sub(%‸", "%first %second -%z"),
        ("add(%first, %second) => %s‸", "%second -%s"),
        ("def f(Width, %x) = {W‸", "Width"),
        ("import \"‸", "shared.pat metal.pat -a.pat"),
        ("stage early\nstage ‸", "early"),
        ("fact f: ‸", "version -half"),
        ("effects @f = ‸", "pure"),
        ("fneg(%x) # fa‸", "-fadd"),
        ("illegal fneg \"fa‸", "-fadd"),
    ];
    let mut editor = Editor::new(&[SHARED]);
    for (text, words) in table {
        editor.edit("a.pat", &format!("import \"shared.pat\"\n{text}\nfreeze(%other) => %other"));
        let answer = editor.at_cursor("completion", json!({})).unwrap();
        let is_offered =
            |word: &str| answer["items"].as_array().unwrap().iter().any(|item| item["label"] == word);
        for word in words.split(' ') {
            assert_eq!(is_offered(word.trim_start_matches('-')), !word.starts_with('-'), "{word} in {text}");
        }
    }
}

#[test]
fn a_candidate_replaces_what_was_typed_and_has_its_comment() {
    let mut editor = Editor::new(&[SHARED]);
    let mut choose = |text: &str, word: &str| {
        let answer = editor.edit("a.pat", text).at_cursor("completion", json!({})).unwrap();
        let item = answer["items"].as_array().unwrap().iter().find(|item| item["label"] == word).unwrap();
        (editor.applied("a.pat", &[item["textEdit"].clone()]), item["documentation"].to_string())
    };
    assert_eq!(choose("@\"😀\"(%x) => @llvm.sq‸(%x)", "llvm.sqrt").0, "@\"😀\"(%x) => @llvm.sqrt(%x)");
    assert_eq!(choose("@f(..%rest) => @g(..%r‸", "%rest").0, "@f(..%rest) => @g(..%rest");
    assert!(choose("import \"shared.pat\"\nis_‸", "is_nan").1.contains("Whether it is not a number."));
}

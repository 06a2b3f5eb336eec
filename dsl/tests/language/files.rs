//! Whole files: how they are saved, how they import each other, and all their errors in one run.

use gpufix_dsl::{Datum, RuleSet};
use regex::Regex;

use crate::{check, compile, compile_with, headlines};

const CLEAN: &str = "fact wave = 32\n# Why.\nrule thaw for T in (i8, i16): # rows\n  freeze(%x: T)\n  where wave == 64\n  => %x\n";

const SAVED_AS: [fn(&str) -> String; 7] = [
    |text| text.replace('\n', "\r\n"),
    |text| text.replace('\n', "\r"),
    |text| format!("\u{feff}{text}"),
    |text| text.replace("  ", "\t"),
    |text| text.replace(' ', "\u{a0}").replace("#\u{a0}", "# "),
    |text| text.trim_end().into(),
    |text| text.replace('\n', "  \n"),
];

fn without_places(set: &RuleSet) -> String {
    Regex::new(r"Span \{[^}]*\}").unwrap().replace_all(&format!("{:?}", set.rules), "").into()
}

#[test]
fn a_file_means_the_same_however_it_is_saved() {
    for save in SAVED_AS {
        assert_eq!(
            without_places(&compile(&save(CLEAN))),
            without_places(&compile(CLEAN)),
            "{:?}",
            save(CLEAN)
        );
    }
}

#[test]
fn an_error_has_the_same_place_however_the_file_is_saved() {
    for save in SAVED_AS {
        let message = check(&save("# Why.\nrule a:\nrule b: freeze(%x) => %y\n"));
        assert!(message.contains("test.pat:2:8") && message.contains("test.pat:3:23"), "{message}");
    }
}

#[test]
fn an_item_goes_on_over_blank_lines_comments_and_lines_that_cannot_start_one() {
    let set = compile("freeze(\n\n# the operand\n  %x\n)\nwhere can_throw\n=> %x\nassume \"why\"");
    assert_eq!(set.rules[0].header.assume.as_deref(), Some("why"));
}

#[test]
fn a_string_keeps_what_would_be_a_comment_or_a_blank() {
    let set = compile("freeze(%x) => %x assume \"a #\t( \\\" \\\\\" # b");
    assert_eq!(set.rules[0].header.assume.as_deref(), Some("a #\t( \" \\"));
}

#[test]
fn the_reason_is_the_comment_right_above() {
    let set = compile("# A title.\n\n# One.\n# Two.\nfreeze(%x) => %x");
    assert_eq!((set.rules[0].name(), &*set.rules[0].header.reason), ("test.pat:5", "One.\nTwo."));
}

#[test]
fn one_run_reports_every_error_in_file_order() {
    let text = "freze(%x) => %x\nadd(%x => %x\nfreeze(%x) => %x\nimport \"absent.pat\"\nfneg(%x) where nope => fadd(%y, %z)";
    assert_eq!(
        headlines(text),
        [
            "error: unknown operation `freze`",
            "error: expected `,` or `)`, found `=>`",
            "error: cannot find `absent.pat`",
            "error: unknown fact `nope`",
            "error: `%y` is not bound by the match",
            "error: `%z` is not bound by the match",
        ]
    );
}

#[test]
fn an_error_in_an_import_names_that_file() {
    let errors = compile_with("import \"a.pat\"", &[("a.pat", "\nfreeze(%x) => %y")]).unwrap_err();
    assert!(errors.render(false).contains("a.pat:2:15"));
}

#[test]
fn a_file_is_imported_once() {
    let others = [("a.pat", "import \"test.pat\"\nimport \"a.pat\"\nfreeze(%x) => %x"), ("test.pat", "")];
    assert_eq!(compile_with("import \"a.pat\"\nimport \"a.pat\"", &others).unwrap().rules.len(), 1);
}

#[test]
fn a_stage_and_a_level_end_with_their_file() {
    let others = [("a.pat", "stage theirs\nlevel machine\nCOPY(_) => erase")];
    let set = compile_with("stage mine\nimport \"a.pat\"\nfreeze(%x) => %x", &others).unwrap();
    let stages: Vec<_> =
        set.rules.iter().map(|rule| &set.stages[rule.header.stage.unwrap().index()].name).collect();
    assert_eq!(stages, ["theirs", "mine"]);
}

#[test]
fn a_later_file_can_change_the_default_of_a_fact() {
    assert_eq!(compile("fact can_throw = true").facts[0].default, Datum::Bool(true));
}

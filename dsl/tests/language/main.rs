//! The pattern language from the outside: what compiles, to what, and every message.

mod analysis;
mod attributes;
mod control;
mod documentation;
mod editors;
mod files;
mod format;
mod growth;
mod items;
mod libraries;
mod limits;
mod lints;
mod lists;
mod matches;
mod meaning;
mod mock;
mod models;
mod normal_form;
mod signatures;
mod syntax;
mod terms;
mod tree;
mod types;
mod warnings;

use std::fs;
use std::path::PathBuf;

use gpufix_dsl::{Errors, LoadError, Loader, RuleSet, Source, lint};

fn in_project(path: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "..", path].iter().collect()
}

fn library(name: &str) -> Option<Source> {
    Some(Source::new(name, fs::read_to_string(in_project("patterns").join(name)).ok()?))
}

/// Finds a test's own files, then the libraries.
struct Files<'a>(&'a [(&'a str, &'a str)]);

impl Loader for Files<'_> {
    fn load(&mut self, path: &str, _: &Source) -> Result<Source, LoadError> {
        let own = self.0.iter().find(|file| file.0 == path).map(|file| Source::new(path, file.1));
        own.or_else(|| library(path))
            .ok_or(LoadError { message: format!("cannot find `{path}`"), help: None })
    }
}

fn compile_with(text: &str, others: &[(&str, &str)]) -> Result<RuleSet, Errors> {
    gpufix_dsl::compile(
        vec![library("prelude.pat").unwrap(), Source::new("test.pat", text)],
        &mut Files(others),
    )
}

#[track_caller]
fn compile(text: &str) -> RuleSet {
    compile_with(text, &[]).unwrap_or_else(|errors| panic!("{}", errors.render(false)))
}

/// What `check` prints for a file: its errors, or else its warnings.
fn check(text: &str) -> String {
    match compile_with(text, &[]) {
        Ok(set) => {
            lint(&set).iter().map(|it| it.render(&set.sources, false)).collect::<Vec<_>>().join("\n\n")
        }
        Err(errors) => errors.render(false),
    }
}

/// The first line of each message.
fn headlines(text: &str) -> Vec<String> {
    let is_headline = |line: &&str| line.starts_with("error") || line.starts_with("warning");
    check(text).lines().filter(is_headline).map(Into::into).collect()
}

/// Checks a table whose rows are a file and, after `->` on a line of its own, the start of its only
/// message, with any help after a `/`. Where the message points is written `«…»` in the file.
#[track_caller]
fn assert_refused(table: &str) {
    let mut marked = String::new();
    for line in table.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let Some(wanted) = line.strip_prefix("-> ") else {
            marked += &format!("{line}\n");
            continue;
        };
        let text = marked.replace(['«', '»'], "");
        let Err(errors) = compile_with(&text, &[]) else { panic!("this compiles: {text}") };
        let [error] = &errors.diagnostics[..] else { panic!("{}", errors.render(false)) };
        let (before, after) = (&text[..error.span().range().start], &text[error.span().range().end..]);
        assert_eq!(format!("{before}«{}»{after}", &text[error.span().range()]), marked);
        let help = error.help.as_ref().map_or(String::new(), |help| format!(" / {help}"));
        let said = format!("{}{help}", error.message);
        assert!(said.starts_with(wanted), "{text}says: {said}");
        marked.clear();
    }
    assert_eq!(marked, "");
}

/// Checks that each line is a file with no error and no warning. A `¶` separates its items.
#[track_caller]
fn assert_clean(lines: &str) {
    for line in lines.lines() {
        assert_eq!(check(&line.trim().replace(" ¶ ", "\n")), "", "{line}");
    }
}

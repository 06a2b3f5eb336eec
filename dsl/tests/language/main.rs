//! The pattern language from the outside: what compiles, to what, and every message.

mod documentation;
mod editors;
mod files;
mod growth;
mod items;
mod libraries;
mod limits;
mod lints;
mod matches;
mod meaning;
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

//! Any text is compiled and checked, or refused with messages that can be drawn. Formatting loses none of it,
//! changes no verdict, and leaves nothing for a second run. An editor can ask about any place in it.

#![no_main]

use dsl::analysis::Analysis;
use dsl::{NoImports, Source};

const PRELUDE: &str = include_str!("../../patterns/prelude.pat");

fn files(text: &str) -> Vec<Source> {
    vec![Source::new("prelude.pat", PRELUDE), Source::new("fuzz.pat", text)]
}

/// The number of rules, if the text compiles.
fn check(text: &str) -> Option<usize> {
    match dsl::compile(files(text), &mut NoImports) {
        Ok(set) => {
            dsl::lint(&set).iter().for_each(|warning| drop(warning.render(&set.sources, false)));
            Some(set.rules.len())
        }
        Err(errors) => {
            assert!(errors.render(false).starts_with("error"));
            None
        }
    }
}

fn format(text: &str) -> Option<String> {
    let tidy = dsl::format(&Source::new("fuzz.pat", text));
    tidy.inspect_err(|errors| assert!(errors.render(false).starts_with("error"))).ok()
}

fn ask_about(text: &str) {
    let analysis = Analysis::new(files(text), &mut NoImports);
    if !analysis.errors.is_empty() {
        analysis.warnings();
    }
    let text = &analysis.source().text;
    for offset in [text.len() / 3, text.len() / 2, text.len()].map(|it| text.floor_char_boundary(it) as u32) {
        analysis.describe(offset);
        assert_eq!(analysis.complete(offset).span.end, offset);
    }
}

fn without_blanks(text: &str) -> String {
    text.replace(|it: char| it.is_whitespace() || it == '\u{feff}', "")
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let rules = check(text);
    ask_about(text);
    if let Some(tidy) = format(text) {
        assert_eq!(without_blanks(&tidy), without_blanks(text));
        assert_eq!(format(&tidy).as_ref(), Some(&tidy));
        assert_eq!(dsl::compile(files(&tidy), &mut NoImports).ok().map(|set| set.rules.len()), rules);
    }
});

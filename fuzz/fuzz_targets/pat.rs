//! Any text is compiled and checked, or refused with messages that can be drawn.

#![no_main]

use dsl::{NoImports, Source};

const PRELUDE: &str = include_str!("../../patterns/prelude.pat");

libfuzzer_sys::fuzz_target!(|text: &str| {
    let files = vec![Source::new("prelude.pat", PRELUDE), Source::new("fuzz.pat", text)];
    match dsl::compile(files, &mut NoImports) {
        Ok(set) => dsl::lint(&set).iter().for_each(|warning| drop(warning.render(&set.sources, false))),
        Err(errors) => assert!(errors.render(false).starts_with("error")),
    }
});

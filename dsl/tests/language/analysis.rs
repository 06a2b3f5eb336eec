//! What an editor is told, on the libraries. The single answers are tested with the server.

use std::fs;

use gpufix_dsl::Source;
use gpufix_dsl::analysis::Analysis;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed};

use crate::tree::{excerpt, noise};
use crate::{Files, in_project, library};

fn analyze(source: Source) -> Analysis {
    Analysis::new(vec![library("prelude.pat").unwrap(), source], &mut Files(&[]))
}

/// A use that is missed keeps its old name, and one that is taken for another's gets the wrong one.
#[test]
fn a_library_means_the_same_with_a_new_name_for_every_symbol() {
    for entry in fs::read_dir(in_project("patterns")).unwrap() {
        let Some(source) = library(entry.unwrap().file_name().to_str().unwrap()) else { continue };
        let before = analyze(source);
        let mut texts: Vec<_> = before.rules.sources.iter().map(|it| it.text.to_string()).collect();
        for name in before.names().iter().rev() {
            texts[name.span.file.index()].insert_str(name.span.range().end, &format!("_{}", name.symbol));
        }
        let files: Vec<_> =
            before.rules.sources.iter().zip(&texts).map(|(it, text)| (&*it.name, &**text)).collect();
        let roots =
            [files[0], files[before.file.index()]].map(|(name, text)| Source::new(name, text.to_owned()));
        let after = Analysis::new(roots.into(), &mut Files(&files));

        let errors = after.errors.iter().map(|it| it.render(&after.rules.sources, false));
        assert_eq!(errors.collect::<String>(), "");
        let shape = |it: &Analysis| {
            let symbols: Vec<_> = it.names().iter().map(|name| name.symbol).collect();
            let sizes: Vec<_> =
                it.rules.rules.iter().map(|rule| (rule.nodes.len(), rule.variables.len())).collect();
            (symbols, sizes, Vec::from_iter(it.rules.built_names().map(String::from)))
        };
        assert!(shape(&before) == shape(&after), "{}", before.source().name);
    }
}

proptest! {
    #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_place_in_a_damaged_library_can_be_asked_about(
        mut text in excerpt(),
        edits in prop::collection::vec((any::<Index>(), noise()), 0..4),
        cursors in prop::collection::vec(any::<Index>(), 20),
    ) {
        for (at, piece) in edits {
            text.insert_str(text.floor_char_boundary(at.index(text.len() + 1)), &piece);
        }
        let analysis = Analysis::new(vec![Source::new("test.pat", text)], &mut gpufix_dsl::NoImports);
        let text = &analysis.source().text;
        for name in analysis.names() {
            assert_eq!(&text[name.span.range()], &text[analysis.names()[name.symbol].span.range()]);
        }
        for cursor in cursors {
            let offset = text.floor_char_boundary(cursor.index(text.len() + 1)) as u32;
            assert!(analysis.describe(offset).is_none_or(|(span, _)| span.covers(analysis.cursor(offset))));
            assert!(!text[analysis.complete(offset).span.range()].contains('\n'));
        }
    }
}

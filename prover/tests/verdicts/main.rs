//! Rules whose verdicts are known. Each group pairs right rules with their nearest wrong ones.

mod control;
mod memory;
mod values;

use dsl::{NoImports, Source};
use gpufix_prover::{DEFAULT_LIMIT, Prover, Verdict, items};

fn verdicts(text: &str, limit: u32) -> Vec<Verdict> {
    let sources = vec![
        Source::new("prelude.pat", include_str!("../../../patterns/prelude.pat")),
        Source::new("test.pat", text),
    ];
    let set =
        dsl::compile(sources, &mut NoImports).unwrap_or_else(|errors| panic!("{}", errors.render(false)));
    let (items, mut found): (Vec<_>, _) = (items(&set).collect(), Vec::new());
    Prover::new(limit).unwrap().prove(&items, |_, verdict| verdict.map(|it| found.push(it))).unwrap();
    found
}

/// A line is a verdict and a rule, or a declaration.
#[track_caller]
fn check(table: &str) {
    let (mut text, mut rows) = (String::new(), Vec::new());
    for line in table.lines().map(str::trim) {
        match line.split_once(' ') {
            Some((verdict @ ("proved" | "refuted" | "unknown"), rule)) => {
                text += rule.trim();
                rows.push((verdict, rule));
            }
            _ => text += line,
        }
        text.push('\n');
    }
    let found = verdicts(&text, DEFAULT_LIMIT);
    assert_eq!(found.len(), rows.len());
    let wrong = rows.iter().zip(found).filter(|((wanted, _), found)| !found.to_string().starts_with(wanted));
    let wrong: Vec<_> =
        wrong.map(|((wanted, rule), found)| format!("{rule}\n  is not {wanted} but {found}")).collect();
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

fn said(text: &str) -> String {
    verdicts(text, DEFAULT_LIMIT).iter().map(|verdict| format!("{verdict}\n")).collect()
}

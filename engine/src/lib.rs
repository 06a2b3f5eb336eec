//! The rewrite engine: an IR, a matcher, a worklist driver and an e-graph. It knows no LLVM and does
//! no I/O; a [`Host`] imports the module and exports what changed.

#![forbid(unsafe_code)]

mod calls;
mod cleanup;
mod driver;
mod effects;
mod equalities;
mod explain;
mod host;
mod index;
pub mod ir;
mod legality;
pub mod machine;
mod matcher;
mod names;
mod outcome;
mod plan;
mod program;
mod rewriter;
mod worklist;

use dsl::{Datum, RuleSet, StageId};

use explain::Moment;
pub use host::{Behaviour, Host, Place};
pub use index::Cache;
pub use names::BuiltNames;
pub use outcome::{Edit, Error, Miss, Options, Outcome, Violation};

/// Runs every stage on a module, exports it, and checks that it is legal. `facts` has a value for
/// each fact of `rules`, and `cache` has served no other rules.
pub fn run(
    rules: &RuleSet,
    facts: &[Datum],
    cache: &Cache,
    options: &Options,
    module: &mut ir::Module,
    host: &mut dyn Host,
) -> Result<Outcome, Error> {
    let program = program::Program::new(rules, facts, cache, &options.disabled, module, host);
    let mut rewriter = rewriter::Rewriter::new(&program, module, host, options);
    explain::survey(&mut rewriter, Moment::Start);
    let mut stages = (0..rules.stages.len()).map(StageId::new);
    for stage in stages.clone().filter(|&stage| options.runs(stage)) {
        driver::Stage::new(&mut rewriter, stage).run()?;
        if options.print_after.contains(&stage) {
            rewriter.export()?;
            rewriter.outcome.printed.push((stage, rewriter.host.print(rewriter.module)));
        }
        if options.explain.iter().any(|&rule| rules[rule].header.stage == Some(stage)) {
            rewriter.export()?;
            explain::survey(&mut rewriter, Moment::After(stage));
        }
    }
    rewriter.remove_functions(true);
    rewriter.export()?;

    let is_final = stages.next_back().is_none_or(|last| options.runs(last));
    let violations = if is_final { legality::check(rewriter.context()) } else { Vec::new() };
    explain::survey(&mut rewriter, Moment::End);
    let mut outcome = Outcome { violations, ..rewriter.outcome };
    outcome.misses.sort_by_key(|miss| std::cmp::Reverse(miss.progress));
    Ok(outcome)
}

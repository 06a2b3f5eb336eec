//! The rewrite engine: an IR, a matcher, a worklist driver and an e-graph. It knows no LLVM and does
//! no I/O; a [`Host`] imports the module and exports what changed.

#![forbid(unsafe_code)]

mod answers;
mod build;
mod cleanup;
mod driver;
mod editor;
mod effects;
mod equalities;
mod explain;
mod fault;
pub mod fragment;
mod heads;
mod host;
mod index;
pub mod ir;
mod kernels;
mod ledger;
mod legality;
mod level;
mod link;
mod linker;
pub mod machine;
mod matcher;
mod names;
mod once;
mod outcome;
mod plan;
mod planner;
mod program;
mod promises;
mod recursion;
mod restructure;
mod rewriter;
mod shape;
mod symbols;

use dsl::{Datum, RuleSet, StageId};

use explain::Moment;
pub use heads::Cache;
pub use host::{
    Declaration, Frame, Host, Inlining, Layout, NoOverload, Overload, Place, Trial, TrialOperand,
};
pub use linker::Linker;
pub use names::BuiltNames;
pub use outcome::{
    Budget, EqualEdits, Error, Miss, MissingLink, Options, OutOfFuel, Outcome, Record, Violation,
};
use program::{Program, Unit};
pub use symbols::needs_whole_module;

/// Runs the stages on a module, exports it, and checks that it is legal. `facts` has a value for
/// each fact of `rules`, and `cache` has served no other rules.
pub fn run(
    rules: &RuleSet,
    facts: &[Datum],
    cache: &Cache,
    options: &Options,
    module: &mut ir::Module,
    host: &mut dyn Host,
) -> Result<Outcome, Error> {
    let program = &Program::new(rules, facts, cache, &options.disabled, module, host);
    let mut rewriter = rewriter::Rewriter::new(Unit { program, module, host }, options);
    link::start(&mut rewriter)?;
    kernels::mark(rewriter.unit(), &options.kernels);
    symbols::import(rewriter.unit());
    explain::survey(&mut rewriter, Moment::Start);
    for stage in (0..rules.stages.len()).map(StageId::new).filter(|&stage| options.runs(stage)) {
        link::run_stage(&mut rewriter, stage, ir::Wave::INPUT)?;
        symbols::import(rewriter.unit());
        debug_assert_eq!(
            rewriter.module().check(),
            Ok(()),
            "after stage {}",
            rules.stages[stage.index()].name
        );
        if options.print_after.contains(&stage) {
            rewriter.export()?;
            let text = rewriter.context().host.print(rewriter.module());
            rewriter.ledger.outcome.printed.push((stage, text));
        }
        if options.explain.iter().any(|&rule| rules[rule].header.stage == Some(stage)) {
            rewriter.export()?;
            explain::survey(&mut rewriter, Moment::After(stage));
        }
    }
    rewriter.remove_functions(true);
    link::prune(&mut rewriter)?;

    let is_final = options.stages.is_empty()
        || program.last_stage(rewriter.module()).is_none_or(|last| options.runs(last));
    if is_final {
        rewriter.ledger.legality.check(rewriter.editor.context());
    }
    rewriter.export()?;
    link::finish(rewriter.unit())?;
    let violations = rewriter.ledger.legality.violations(rewriter.editor.context());
    explain::survey(&mut rewriter, Moment::End);
    let mut outcome = Outcome { violations, ..rewriter.ledger.outcome };
    outcome.misses.sort_by_key(|miss| std::cmp::Reverse(miss.progress));
    Ok(outcome)
}

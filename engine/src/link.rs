//! Brings in definitions from other modules as they come to be used, and takes them through the stages.
//!
//! What the input uses is linked before the first stage, and what a stage's rules use when those have run dry.
//! Suppose that stage 3 builds a call of `@rem`. Then `@rem` is linked, goes through stages 1 and 2 alone, and
//! stage 3 runs again on the whole module, where `inline` now finds a body.

use dsl::StageId;

use crate::ir::{Linkage, Wave};
use crate::names::BuiltNames;
use crate::outcome::Error;
use crate::program::Unit;
use crate::rewriter::Rewriter;
use crate::{driver, explain, kernels, promises, recursion};

/// Rules that still need more after this many waves never stop.
const MAX_WAVES: u32 = 1000;

/// Chooses the files, and links what the input uses.
pub(crate) fn start(rewriter: &mut Rewriter<'_>) -> Result<(), Error> {
    let (program, missing) = (rewriter.editor.unit.program, &rewriter.ledger.options.missing_links);
    for (item, link) in program.rules.links.iter().enumerate() {
        let applies = program.includes(link.span.file) && rewriter.context().holds(link.guard.as_ref());
        if applies && let Some(missing) = missing.iter().find(|missing| missing.item == item) {
            return Err(Error::MissingLink(missing.diagnostic.clone().into()));
        }
        if !applies && let Some(linker) = rewriter.unit().host.linker() {
            linker.leave_out(item);
        }
    }
    link_wave(rewriter).map(drop)
}

/// Runs a stage on the wave `first` and on later ones, until it needs nothing more.
pub(crate) fn run_stage(rewriter: &mut Rewriter<'_>, stage: StageId, first: Wave) -> Result<(), Error> {
    let options = rewriter.ledger.options;
    loop {
        driver::Stage::new(rewriter, stage).run(first)?;
        let Some(wave) = link_wave(rewriter)? else { return Ok(()) };
        for earlier in (0..stage.index()).map(StageId::new).filter(|&earlier| options.runs(earlier)) {
            run_stage(rewriter, earlier, wave)?;
            if !options.explain.is_empty() {
                rewriter.export()?;
                explain::survey_linked(rewriter, earlier, wave);
            }
        }
    }
}

/// `None` if nothing was needed.
fn link_wave(rewriter: &mut Rewriter<'_>) -> Result<Option<Wave>, Error> {
    // An export forgets what each new instruction stems from, which makes for worse messages.
    let Unit { module, host, .. } = rewriter.unit();
    let Some(linker) = host.linker() else { return Ok(None) };
    if !module.unlinked().any(|(symbol, name)| linker.offers(symbol, name)) {
        return Ok(None);
    }
    rewriter.export()?;
    let Unit { program, module, host } = rewriter.editor.unit.reborrow();
    let Some(linker) = host.linker() else { return Ok(None) };
    let built = std::cell::LazyCell::new(|| BuiltNames::new(program.rules));
    let start = module.value_count();
    let symbols = linker.link(module, &|name| built.admits(name)).map_err(Error::Link)?;
    if symbols.is_empty() {
        return Ok(None);
    }
    rewriter.ledger.outcome.has_linked = true;
    let wave = module.add_wave(&symbols, start);
    if wave.0 > MAX_WAVES {
        return Err(rewriter.ledger.endless(rewriter.module().name(symbols[0]).map_or("", |name| name)));
    }
    let functions = Vec::from_iter(symbols.into_iter().filter(|&symbol| module.is_function(symbol)));
    let named = &rewriter.ledger.options.kernels;
    for &function in &functions {
        recursion::check_linked(module, function)?;
        let it = module.function_mut(function);
        it.is_kernel =
            it.linkage.contains(Linkage::KERNEL) && (named.is_empty() || kernels::is_named(it, named));
        module.calls_of(function).for_each(|call| program.answers.touch(module, call));
    }
    functions.iter().for_each(|&function| rewriter.editor.forget_body(function));
    let plan = promises::admit_linked(rewriter.unit(), &functions, wave);
    rewriter.editor.apply(plan);
    rewriter.export()?;
    Ok(Some(wave))
}

/// Drops the linked code that the rules have left unused, so that nothing in it is called illegal.
pub(crate) fn prune(rewriter: &mut Rewriter<'_>) -> Result<(), Error> {
    if rewriter.module().linked().next().is_none() {
        return Ok(());
    }
    rewriter.export()?;
    let Unit { module, host, .. } = rewriter.unit();
    if let Some(linker) = host.linker() {
        linker.prune(module);
    }
    Ok(())
}

/// The module must have been exported.
pub(crate) fn finish(unit: Unit<'_>) -> Result<(), Error> {
    unit.host.linker().map_or(Ok(()), |linker| linker.finish(unit.module)).map_err(Error::Link)
}

//! Brings in definitions from other modules as they come to be used, and takes them through the stages.
//!
//! What the input uses is linked before the first stage, and what a stage's rules use when those have run dry.
//! Suppose that stage 3 builds a call of `@rem`. Then `@rem` is linked, goes through stages 1 and 2 alone, and
//! stage 3 runs again on the whole module, where `inline` now finds a body.

use dsl::StageId;
use rustc_hash::FxHashSet;

use crate::build::Builder;
use crate::fault::{Decided, Obstacle};
use crate::ir::{Linkage, Module, Value, Wave};
use crate::names::BuiltNames;
use crate::outcome::Error;
use crate::program::Unit;
use crate::rewriter::Rewriter;
use crate::{driver, explain, kernels, promises};

/// Rules that still need more after this many waves never stop.
const MAX_WAVES: u32 = 1000;

/// The files of a host that has any to link.
pub trait Linker {
    /// Leaves out the file of one of [`dsl::RuleSet::links`].
    fn leave_out(&mut self, item: usize);

    /// Whether a symbol was declared from a file, or a file defines one of its name for other modules to use.
    fn offers(&self, symbol: Value, name: &str) -> bool;

    /// What a file defines under a name, with the file's type and attributes. It is declared unless the module has a
    /// copy that is not [`Module::tailored`].
    fn declare(&mut self, module: &mut Module, name: &str) -> Option<Value>;

    /// Defines what the exported module uses and only declares, and what that needs. Returns those functions and
    /// variables. A file's local symbol gets no name that `is_built` by a rule.
    fn link(&mut self, module: &mut Module, is_built: &dyn Fn(&str) -> bool) -> Result<Vec<Value>, String>;

    /// Removes from the exported module what was linked or declared here and is not needed.
    fn prune(&mut self, module: &mut Module);

    /// Prunes. It is an error if what stays uses a declaration that its definition does not fit.
    fn finish(&mut self, module: &mut Module) -> Result<(), String>;
}

impl Unit<'_> {
    /// The function or variable that a term means by a name, if the module or a file to link has one.
    pub(crate) fn symbol(&mut self, name: &str) -> Option<Value> {
        let named = self.module.named(name);
        if named.is_some_and(|it| self.module.wave(it) == Wave::INPUT || !self.module.is_tailored(it)) {
            return named;
        }
        self.host.linker().and_then(|linker| linker.declare(self.module, name)).or(named)
    }
}

impl Builder<'_> {
    /// The same, but a function that the match calls is meant as it now is.
    pub(crate) fn symbol(&mut self, name: &str) -> Option<Value> {
        let module = self.module();
        let is_matched = |&function: &Value| {
            module.is_tailored(function) && self.whole_match().any(|it| module.callee(it) == Some(function))
        };
        module.named(name).filter(is_matched).or_else(|| self.unit.symbol(name))
    }
}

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
    if !host
        .linker()
        .is_some_and(|linker| module.unlinked().any(|(symbol, name)| linker.offers(symbol, name)))
    {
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
        check_late_recursion(module, function)?;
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

/// A linked function often does its work with the very operation that a rule turns into a call of it, and its
/// author never saw the rule.
pub(crate) fn check_recursion(builder: &Builder<'_>) -> Decided<()> {
    let module = builder.module();
    if module.wave(builder.function) == Wave::INPUT {
        return Ok(());
    }
    let called_before = Vec::from_iter(builder.whole_match().filter_map(|it| module.callee(it)));
    let callees = builder.plan.steps().filter_map(|(_, step)| module[step.operation].function());
    if reaches(module, callees.filter(|callee| !called_before.contains(callee)), builder.function) {
        return Err(Obstacle::Pass("it would make this linked function call itself"));
    }
    Ok(())
}

/// The same for a callee that had no body yet when the rule fired. Linked code comes with all that it calls, so
/// a call from an earlier wave is one that a rule built.
fn check_late_recursion(module: &Module, callee: Value) -> Result<(), Error> {
    for caller in module.calls_of(callee).map(|call| module.function_of(call)) {
        let is_earlier = module.wave(caller) != Wave::INPUT && module.wave(caller) < module.wave(callee);
        if is_earlier && reaches(module, [callee], caller) {
            let [caller, callee] = [caller, callee].map(|it| &module.function(it).name);
            return Err(Error::Link(format!(
                "a rule makes the linked `@{caller}` call `@{callee}`, which calls it back\n\
                 help: narrow the rule, so that it leaves `@{caller}` alone"
            )));
        }
    }
    Ok(())
}

/// Whether direct calls lead from one of some functions to another. The copies of a definition count as one.
fn reaches(module: &Module, from: impl IntoIterator<Item = Value>, to: Value) -> bool {
    let (mut stack, mut seen) = (Vec::from_iter(from), FxHashSet::default());
    while let Some(function) = stack.pop() {
        if module.first_copy(function) == module.first_copy(to) {
            return true;
        }
        if seen.insert(function) {
            stack.extend(module.instructions(function).filter_map(|it| module.callee(it)));
            stack.push(module.first_copy(function));
        }
    }
    false
}

//! Gathers patterns, targets and facts, and compiles them.

use std::path::PathBuf;

use dsl::{Glob, RuleId, RuleSet, Source, StageId};

use crate::facts::set_fact;
use crate::library::{self, Library};
use crate::target::Target;
use crate::{Error, Rewriter};

#[derive(Clone, Debug)]
enum Patterns {
    File(PathBuf),
    Text(Source),
}

/// The settings of a [`Rewriter`]. Each method does what the command's option of the same name does.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    patterns: Vec<Patterns>,
    links: Vec<PathBuf>,
    includes: Vec<PathBuf>,
    target: Option<PathBuf>,
    facts: Vec<(String, String)>,
    disabled: Vec<String>,
    stages: Vec<String>,
    kernels: Vec<String>,
    allow_illegal: bool,
    fuel: Option<u64>,
    verify_each: bool,
}

impl Rewriter {
    /// A builder with no patterns but the prelude.
    pub fn builder() -> Builder {
        Builder::default()
    }
}

impl Builder {
    /// Adds a pattern file: a path, a name under an include folder, or a built-in library.
    pub fn patterns(mut self, file: impl Into<PathBuf>) -> Self {
        self.patterns.push(Patterns::File(file.into()));
        self
    }

    /// Adds patterns that are in no file. Messages call them `name`.
    pub fn pattern_text(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.patterns.push(Patterns::Text(Source::new(name, text)));
        self
    }

    /// Adds an LLVM module, a path or a name under an include folder, that defines functions and variables
    /// which the output would only declare. It comes before those that a target or a pattern file links.
    pub fn link(mut self, file: impl Into<PathBuf>) -> Self {
        self.links.push(file.into());
        self
    }

    /// Adds a folder in which to look for pattern files, targets and modules to link.
    pub fn include(mut self, folder: impl Into<PathBuf>) -> Self {
        self.includes.push(folder.into());
        self
    }

    /// Takes patterns, facts and costs from a YAML file or a built-in target. Its patterns come first.
    pub fn target(mut self, file: impl Into<PathBuf>) -> Self {
        self.target = Some(file.into());
        self
    }

    /// Overrides a fact, whatever the target says.
    pub fn set(mut self, fact: impl Into<String>, value: impl Into<String>) -> Self {
        self.facts.push((fact.into(), value.into()));
        self
    }

    /// Leaves a rule out.
    pub fn disable(mut self, rule: impl Into<String>) -> Self {
        self.disabled.push(rule.into());
        self
    }

    /// Adds a stage to run. Once one is named the others are left out, and `illegal` and `warn` are
    /// checked only if the last stage of all runs. Stages keep their usual order.
    pub fn stage(mut self, name: impl Into<String>) -> Self {
        self.stages.push(name.into());
        self
    }

    /// Names an entry point, with `*` for any text. Once one is named no other function is a kernel.
    /// An empty name matches nothing.
    pub fn kernel(mut self, name: impl Into<String>) -> Self {
        self.kernels.push(name.into());
        self
    }

    /// Reports illegal operations as warnings.
    pub fn allow_illegal(self, allow_illegal: bool) -> Self {
        Builder { allow_illegal, ..self }
    }

    /// Stops after so many rewrites in each module.
    pub fn fuel(self, rewrites: u64) -> Self {
        Builder { fuel: Some(rewrites), ..self }
    }

    /// Verifies the function after each rewrite, and not only the result.
    pub fn verify_each(self, verify_each: bool) -> Self {
        Builder { verify_each, ..self }
    }

    /// Compiles the patterns.
    ///
    /// # Errors
    /// If a file cannot be read, has mistakes, or lacks a fact, a rule or a stage that was named.
    pub fn build(&self) -> Result<Rewriter, Error> {
        let mut library = Library { includes: self.includes.clone(), ..Library::default() };
        let mut files: Vec<_> = library::built_in("prelude.pat").into_iter().collect();
        let target = match &self.target {
            Some(path) => Target::parse(library.find(path, None, "targets/")?)?,
            None => Target::none(),
        };
        files.extend(target.patterns(&mut library)?);
        for patterns in &self.patterns {
            files.push(match patterns {
                Patterns::File(file) => library.find(file, None, "")?,
                Patterns::Text(source) => source.clone(),
            });
        }
        files.extend(target.costs()?);
        let rules = library.compile(files).map_err(|errors| target.with_costs_in_place(errors))?;

        let mut facts: Vec<_> = rules.facts.iter().map(|fact| fact.default.clone()).collect();
        target.set_facts(&rules, &mut facts)?;
        self.facts.iter().try_for_each(|(name, value)| set_fact(&rules, &mut facts, name, value))?;
        let mut options = engine::Options {
            disabled: rules_named(&rules, &self.disabled)?,
            stages: stages_named(&rules, &self.stages)?,
            kernels: self.kernels.iter().map(|name| Glob::new(name)).collect(),
            fuel: self.fuel,
            verify_from: self.verify_each.then_some(1),
            ..Default::default()
        };
        let mut tables = library.tables()?;
        tables.chosen = target.table(&mut library, &tables)?;
        let mut links = library.modules(&self.links)?;
        links.extend(target.links(&mut library)?);
        links.extend(library.modules_of_items(&rules, &mut options.missing_links)?);
        Ok(Rewriter {
            cache: Default::default(),
            rules,
            facts,
            options,
            tables,
            links,
            allow_illegal: self.allow_illegal,
            files: library.read,
        })
    }
}

/// Every instance of the rules that have these names. `file:line` names a rule too.
pub(crate) fn rules_named(rules: &RuleSet, names: &[String]) -> Result<Vec<RuleId>, Error> {
    let mut found = Vec::new();
    for name in names {
        let is_named = |rule: &dsl::Rule| {
            rule.name() == name || name.contains(':') && rules.place(rule.header.span) == *name
        };
        let before = found.len();
        found.extend(rules.iter().filter(|(_, rule)| is_named(rule)).map(|(id, _)| id));
        if found.len() == before {
            let known = rules.rules.iter().filter(|rule| rule.header.named || rule.rewrites());
            return Err(Error::unknown("rule", name, known.map(dsl::Rule::name)));
        }
    }
    Ok(found)
}

/// The stages that have these names.
pub(crate) fn stages_named(rules: &RuleSet, names: &[String]) -> Result<Vec<StageId>, Error> {
    let known = || rules.stages.iter().map(|stage| &stage.name);
    let find = |name: &String| match known().position(|known| known == name) {
        Some(index) => Ok(StageId::new(index)),
        None => Err(Error::unknown("stage", name, known())),
    };
    names.iter().map(find).collect()
}

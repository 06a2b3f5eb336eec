//! The occurrences of a name in the whole workspace. An analysis sees what a file imports, but not who imports it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::rc::Rc;

use dsl::Source;
use dsl::analysis::{Analysis, Occurrence};

use crate::workspace::Workspace;

pub(super) struct Uses {
    /// Those that have an occurrence.
    pub(super) analyses: Vec<Rc<Analysis>>,
    /// By the identity of the file and the offset, with the place in `analyses` of one that has it.
    found: BTreeMap<(String, u32), (usize, Occurrence)>,
}

impl Uses {
    pub(super) fn find(workspace: &mut Workspace<'_>, analysis: &Rc<Analysis>, name: Occurrence) -> Self {
        let mut uses = Uses { analyses: Vec::new(), found: BTreeMap::new() };
        uses.add(analysis, name);
        if analysis.declarations(name).next().is_none() {
            return uses;
        }
        let text = analysis.rules.text(name.span);
        let mut others = analyses_that_may_use(workspace, text);
        others.retain(|other| !Rc::ptr_eq(other, analysis));
        // A file that declares a fact again leads on to those that know only this declaration.
        while let Some((at, name)) =
            others.iter().enumerate().find_map(|(at, it)| Some((at, uses.known_in(it, text)?)))
        {
            uses.add(&others.swap_remove(at), name);
        }
        uses
    }

    /// Each file with its occurrences in order.
    pub(super) fn by_file(&self) -> Vec<(&Source, Vec<Occurrence>)> {
        let mut files: Vec<(&Source, Vec<_>)> = Vec::new();
        for &(analysis, name) in self.found.values() {
            let source = &self.analyses[analysis].rules.sources[name.span.file.index()];
            match files.last_mut() {
                Some((last, names)) if last.identity == source.identity => names.push(name),
                _ => files.push((source, vec![name])),
            }
        }
        files
    }

    fn add(&mut self, analysis: &Rc<Analysis>, name: Occurrence) {
        for name in analysis.occurrences(name) {
            self.found.entry(key(analysis, name)).or_insert((self.analyses.len(), name));
        }
        self.analyses.push(analysis.clone());
    }

    /// A declaration that `analysis` shares with those that were added.
    fn known_in(&self, analysis: &Analysis, text: &str) -> Option<Occurrence> {
        let mut declarations =
            analysis.names().iter().filter(|it| it.declares && analysis.rules.text(it.span) == text);
        declarations.find(|&&name| self.found.contains_key(&key(analysis, name))).copied()
    }
}

fn key(analysis: &Analysis, name: Occurrence) -> (String, u32) {
    (analysis.rules.sources[name.span.file.index()].identity.clone(), name.span.start)
}

/// Between them, they have each file in which `text` occurs.
fn analyses_that_may_use(workspace: &mut Workspace<'_>, text: &str) -> Vec<Rc<Analysis>> {
    let mut sources = workspace.sources();
    // What one file imports needs no analysis of its own.
    sources.sort_by_cached_key(|source| Reverse(source.text.matches("import").count()));
    let mut analyses = Vec::<Rc<Analysis>>::new();
    let mut add = |analyses: &mut Vec<Rc<Analysis>>, source: &Source| {
        if !analyses.iter().flat_map(|it| &it.rules.sources).any(|known| known.identity == source.identity) {
            analyses.push(workspace.analysis(source));
        }
    };
    sources.iter().filter(|source| source.text.contains(text)).for_each(|source| add(&mut analyses, source));
    // A file can read a fact or an `op` of one that it does not import, and is then right only within a third.
    if analyses.iter().any(|it| it.errors.iter().any(|error| it.rules.text(error.span()).contains(text))) {
        sources
            .iter()
            .filter(|source| source.text.contains("import"))
            .for_each(|source| add(&mut analyses, source));
    }
    analyses
}

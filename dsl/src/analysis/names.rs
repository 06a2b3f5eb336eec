//! Which names mean the same.
//!
//! A use need not have one declaration. The `%a` of `for m in (fneg(%a), freeze(%a)): m => %a` is bound by each
//! row in turn, and each side of an equality binds the other's names. So a symbol is all that links connect.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Entry;
use crate::elaborate::Notes;
use crate::parse::Kind;
use crate::rule::RuleSet;
use crate::source::{FileId, Span};

/// A name where it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occurrence {
    pub span: Span,
    /// The place, among all names in order, of the first that means the same.
    pub symbol: usize,
    pub declares: bool,
}

/// Pairs of a name and a declaration of it. A declaration is paired with itself too.
pub(super) type Links = FxHashSet<(Span, Span)>;

/// The `def`, `op` and `fact` items, by name.
pub(super) struct Globals<'a> {
    by_name: FxHashMap<&'a str, Vec<&'a Entry>>,
    rules: &'a RuleSet,
    pub(super) notes: &'a Notes,
}

pub(super) fn is_visible(entry: &Entry, from: FileId, notes: &Notes) -> bool {
    match (entry.kind, entry.name) {
        (Kind::Def, Some(name)) => notes.visible_defs[from.index()].contains(&name),
        (kind, _) => matches!(kind, Kind::Op | Kind::Fact),
    }
}

impl<'a> Globals<'a> {
    pub(super) fn new(rules: &'a RuleSet, entries: &'a [Entry], notes: &'a Notes) -> Self {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for entry in entries {
            if let (Kind::Def | Kind::Op | Kind::Fact, Some(name)) = (entry.kind, entry.name) {
                by_name.entry(rules.text(name)).or_default().push(entry);
            }
        }
        Globals { by_name, rules, notes }
    }

    /// The name in the first item of this kind that `name` can refer to.
    pub(super) fn find(&self, name: Span, kind: Kind) -> Option<Span> {
        let entries = self.by_name.get(self.rules.text(name))?;
        entries.iter().find(|entry| entry.kind == kind && is_visible(entry, name.file, self.notes))?.name
    }

    /// The elaborator's links, and those between the items that declare one fact or one `op`.
    pub(super) fn links(&self) -> Links {
        let mut links = self.notes.links.clone();
        for &name in &self.notes.uses_of_facts {
            links.extend(self.find(name, Kind::Fact).map(|fact| (name, fact)));
        }
        for entry in self.by_name.values().flatten() {
            let Some(name) = entry.name else { continue };
            links.insert((name, name));
            if entry.kind != Kind::Def {
                links.extend(self.find(name, entry.kind).map(|first| (name, first)));
            }
        }
        links
    }
}

/// In order.
pub(super) fn connect(links: &Links) -> Vec<Occurrence> {
    let mut spans: Vec<_> = links.iter().flat_map(|&(name, declaration)| [name, declaration]).collect();
    spans.sort_unstable();
    spans.dedup();
    let index = |span: Span| spans.partition_point(|&other| other < span);
    let alone = |(symbol, &span)| Occurrence { span, symbol, declares: false };
    let mut names: Vec<_> = spans.iter().enumerate().map(alone).collect();
    // Until the last loop, `symbol` is some earlier name that means the same.
    let first = |names: &[Occurrence], mut at: usize| {
        while names[at].symbol != at {
            at = names[at].symbol;
        }
        at
    };
    for &(name, declaration) in links {
        let ends = [index(name), index(declaration)];
        names[ends[1]].declares = true;
        let [a, b] = ends.map(|end| first(&names, end));
        for at in [a, b, ends[0], ends[1]] {
            names[at].symbol = a.min(b);
        }
    }
    for at in 0..names.len() {
        names[at].symbol = names[names[at].symbol].symbol;
    }
    names
}

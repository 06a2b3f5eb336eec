//! Compiles pattern files, and writes what each of their items gave.

use crate::elaborate::{Product, elaborate_apart};
use crate::load::{self, Loader};
use crate::name::fixed_start;
use crate::placed::{Outline, Placed};
use crate::rule::RuleSet;
use crate::source::{FileId, Source};
use crate::store::{Offset, Offsets, encode};
use crate::stored::{Compiled, Declares, File, Precompiled, Record, StoredFact, StoredRule};
use crate::syntax::ItemKind;

/// The bytes of a [`Precompiled`] that holds `files`, of which the first is the prelude. `None` if they have a mistake.
pub fn precompile(files: Vec<Source>, loader: &mut dyn Loader) -> Option<Vec<u8>> {
    let (texts, originals) = (typed_arena::Arena::new(), files.clone());
    let (mut set, mut errors) = (RuleSet::default(), Vec::new());
    let program = load::load(files, loader, None, &texts, &mut set, &mut errors);
    let products = elaborate_apart(&program, &mut set, &mut errors);
    if !errors.is_empty() {
        return None;
    }

    let mut writer = Writer { store: Vec::new(), products: &products };
    let mut lists = Vec::new();
    for file in (0..set.sources.len()).map(FileId::new) {
        let mut own: Vec<_> = products.iter().filter(|it| it.placed.item.span.file == file).collect();
        own.sort_by_key(|product| product.placed.item.span);
        let rests: Vec<_> = own.iter().map(|product| writer.rest(product)).collect();
        let records = own.iter().zip(&rests).map(|(product, rest)| record(product, rest));
        lists.push(Vec::from_iter(records.flat_map(|record| encode(&record))));
    }
    let preconditions = set.preconditions.iter().map(|it| Offset::append(&mut writer.store, it));
    let preconditions: Vec<u8> = preconditions.flat_map(Offset::to_bytes).collect();

    let mut files = Vec::new();
    for (source, items) in set.sources.iter().zip(&lists) {
        let is_verbatim = originals.iter().any(|it| it.identity == source.identity && it.text == source.text);
        files.push(File { identity: &source.identity, items: is_verbatim.then_some(items) });
    }
    let facts = set.facts.iter().map(|fact| (fact.name.as_str(), fact.sort)).collect();
    Some(encode(&Precompiled { files, facts, preconditions: Offsets(&preconditions), store: &writer.store }))
}

fn record<'b>(product: &Product<'b, '_>, rest: &'b [u8]) -> Record<'b> {
    let (item, rules) = (&product.placed.item, product.set.rules.len() as u32);
    let declares = match (&item.kind, item.name) {
        (ItemKind::Fact { .. }, _) => Declares::Fact,
        (ItemKind::Def { source: false, .. }, Some(name)) => Declares::Def(name.text),
        (ItemKind::Def { source: true, .. }, Some(name)) => Declares::Op(name.text),
        (ItemKind::Model { .. }, _) => Declares::Model,
        _ => Declares::Nothing,
    };
    let (range, line) = ([item.span.start, item.span.end], item.line as u32);
    Record { range, line, rules, outline: Outline::of(item), declares, reason: item.reason.as_bytes(), rest }
}

struct Writer<'a, 's> {
    store: Vec<u8>,
    products: &'a [Product<'a, 's>],
}

impl Writer<'_, '_> {
    fn append(&mut self, value: &impl serde::Serialize) -> Offset {
        Offset::append(&mut self.store, value)
    }

    /// [`Record::rest`].
    fn rest(&mut self, product: &Product<'_, '_>) -> Vec<u8> {
        let Product { placed: Placed { item, .. }, set, models, asked } = product;
        if let Some(fact) = set.facts.first() {
            let (name, range) = (&fact.name, [fact.span.start, fact.span.end]);
            return encode(&StoredFact { name, range, sort: fact.sort, default: fact.default.clone() });
        }
        if !item.is_elaborated() {
            return Vec::new();
        }
        let header = set.rules.first().map(|rule| &rule.header).or(set.without_instances.first());
        let start = common_start(product);
        let has_others = encode(set) != encode(&RuleSet::default());
        let mut bytes = encode(&Compiled {
            stands_alone: self.stands_alone(product),
            facts: asked.facts.iter().map(|fact| fact.index() as u32).collect(),
            names: self.append(&asked.names),
            name: header.map_or("", |header| &header.name),
            named: item.name.is_some(),
            once: item.once.is_some(),
            assume: item.assume.clone(),
            is_without_instances: !set.without_instances.is_empty(),
            built_names: set.built_names.first().map(|names| &**names),
            models: start.as_deref().map(|start| (start, self.append(models))),
            others: has_others.then(|| self.append(set)),
        });
        for rule in &set.rules {
            let (specificity, has_symbols, summary) =
                (rule.specificity, rule.has_symbols, rule.summary.clone());
            let body = self.append(rule.body.get());
            bytes.extend(encode(&StoredRule { specificity, has_symbols, summary, body }));
        }
        bytes
    }

    /// Whether the `op`s and models that an item could have found are all in its own file or the prelude.
    fn stands_alone(&self, product: &Product<'_, '_>) -> bool {
        let (names, always) = (&product.asked.names, [FileId::new(0), product.placed.item.span.file]);
        let could_find = |other: &Product<'_, '_>| match (&other.placed.item.kind, other.placed.item.name) {
            (ItemKind::Def { source: true, .. }, Some(name)) => names.contains(name.text),
            _ => other.models.iter().any(|(model, _)| {
                let outline = model.outline();
                names.iter().any(|name| name.starts_with(fixed_start(&outline)))
            }),
        };
        !self.products.iter().any(|other| !always.contains(&other.placed.item.span.file) && could_find(other))
    }
}

/// How the names of an item's models all start. `None` if it has no models.
fn common_start(product: &Product<'_, '_>) -> Option<String> {
    let starts = product.models.iter().map(|(model, _)| fixed_start(&model.outline()).to_owned());
    starts.reduce(|a, b| a.chars().zip(b.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a).collect())
}

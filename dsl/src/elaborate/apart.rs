//! Elaborates each item into a rule set of its own, so that it can be stored.

use std::mem::take;

use super::declarations::{Asked, Declarations};
use super::item;
use crate::diagnostic::Diagnostic;
use crate::load::{Entry, Program};
use crate::model::Signatures;
use crate::placed::Placed;
use crate::rule::{ItemId, RuleSet};

/// All that came of one item.
pub(crate) struct Product<'a, 's> {
    pub(crate) placed: &'a Placed<'s>,
    pub(crate) set: RuleSet,
    pub(crate) models: Signatures,
    pub(crate) asked: Asked,
}

/// `rules` gets the facts and the preconditions, which the items share.
pub(crate) fn elaborate_apart<'a, 's>(
    program: &'a Program<'s>,
    rules: &mut RuleSet,
    errors: &mut Vec<Diagnostic>,
) -> Vec<Product<'a, 's>> {
    let mut declarations = Declarations::collect(program, rules, errors);
    let mut products = Vec::new();
    for (index, entry) in program.models_first().enumerate() {
        let Entry::Written(placed) = entry else { continue };
        let (sources, preconditions) = (take(&mut rules.sources), take(&mut rules.preconditions));
        let mut set = RuleSet { sources, preconditions, ..RuleSet::default() };
        set.facts.extend(Declarations::fact_alone(&placed.item, &set));
        declarations.asked = Some(Default::default());
        let models = item::elaborate(ItemId::new(index), placed, &declarations, None, &mut set);
        let models = models.map_err(|found| errors.extend(found)).unwrap_or_default();
        declarations.models.extend(&models);
        (rules.sources, rules.preconditions) = (take(&mut set.sources), take(&mut set.preconditions));
        let asked = declarations.asked.take().unwrap_or_default().into_inner();
        products.push(Product { placed, set, models, asked });
    }
    rules.facts = declarations.into_facts();
    products
}

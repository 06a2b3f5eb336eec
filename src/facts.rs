//! Sets a fact by its name, from the text of its value.

use dsl::{Datum, RuleSet, Sort};

use crate::Error;

pub(crate) fn set_fact(rules: &RuleSet, facts: &mut [Datum], name: &str, value: &str) -> Result<(), Error> {
    let Some(index) = rules.facts.iter().position(|fact| fact.name == name) else {
        return Err(Error::unknown("fact", name, rules.facts.iter().map(|fact| &fact.name)));
    };
    let fact = &rules.facts[index];
    facts[index] = fact.sort.parse(value).ok_or_else(|| {
        let (wanted, default) = (fact.sort.describe(), &fact.default);
        let help = dsl::did_you_mean(value, ["true", "false"]).filter(|_| fact.sort == Sort::Bool);
        let help = help.unwrap_or(format!("its default is {default}, at {}", rules.place(fact.span)));
        Error::new(format_args!("the fact `{name}` is {wanted}, not `{value}`\nhelp: {help}"))
    })?;
    Ok(())
}

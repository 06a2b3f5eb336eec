//! A target file: the patterns, facts, costs and opcodes of one device, in YAML.

use std::path::PathBuf;

use dsl::Source;
use indexmap::IndexMap;
use serde::Deserialize;

use crate::Error;

#[derive(Default, Deserialize)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "a map with `patterns`, `link`, `facts`, `costs` or `opcodes`"
)]
pub(crate) struct Target {
    pub(crate) description: String,
    pub(crate) patterns: Vec<String>,
    pub(crate) link: Vec<PathBuf>,
    /// Each as it is written, because `14.10` may be a version.
    pub(crate) facts: IndexMap<String, String>,
    /// The opcode table for Machine IR, in place of the one that the triple chooses.
    pub(crate) opcodes: Option<String>,
    /// By a match, such as `mul` or `@f`.
    costs: IndexMap<String, u32>,
}

impl Target {
    pub(crate) fn parse(source: &Source) -> Result<Self, Error> {
        let text = source.text.trim_start_matches('\u{feff}');
        // Only the untyped reading refuses a key that is given twice.
        let parsed = serde_yaml::from_str::<serde_yaml::Value>(text).and_then(|_| serde_yaml::from_str(text));
        match parsed.map_err(|error| Error::new(format_args!("{}: {error}", source.name)))? {
            Some(target) => Ok(target),
            None => Err(Error::new(format_args!("{}: the file is empty", source.name))),
        }
    }

    /// The costs as a pattern file, which is loaded last and so overrides the libraries.
    pub(crate) fn costs(&self, name: &str) -> Result<Option<Source>, Error> {
        if let Some(pattern) = self.costs.keys().find(|pattern| pattern.contains(['\n', '\r', '#'])) {
            return Err(Error::new(format_args!("{name}: the key {pattern:?} under `costs` is no match")));
        }
        let text: String =
            self.costs.iter().map(|(pattern, cost)| format!("cost {pattern} = {cost}\n")).collect();
        Ok((!text.is_empty()).then(|| Source::new(format!("{name} (costs)"), text)))
    }
}

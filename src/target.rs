//! A target file: the patterns, facts, costs and opcodes of one device, in YAML.

use dsl::{Datum, Diagnostic, RuleSet, Source, Span};
use lowering::yaml::{self, Map, Part};
use lowering::{LinkFile, TableFile, Tables};
use serde::Deserialize;

use crate::Error;
use crate::facts::set_fact;
use crate::library::Library;

/// What precedes a key of `costs` in the pattern file that is made of them.
const COST: &str = "cost ";

#[derive(Default, Deserialize)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "a map with `patterns`, `link`, `facts`, `costs` or `opcodes`"
)]
struct Fields {
    description: String,
    patterns: Vec<String>,
    link: Vec<String>,
    /// Each as it is written, because `14.10` may be a version.
    facts: Map<String>,
    /// The opcode table for Machine IR, in place of the one that the triple chooses.
    opcodes: Option<String>,
    /// By a match, such as `mul` or `@f`.
    costs: Map<u32>,
}

/// Every error that its methods give points into the file.
pub(crate) struct Target {
    source: Source,
    fields: Fields,
}

impl Target {
    pub(crate) fn parse(source: Source) -> Result<Self, Error> {
        let fields = yaml::File::new(&source.name, &source.text).read()?;
        Ok(Target { source, fields })
    }

    /// A target that says nothing.
    pub(crate) fn none() -> Self {
        Target { source: Source::new("", ""), fields: Fields::default() }
    }

    pub(crate) fn description(&self) -> &str {
        &self.fields.description
    }

    pub(crate) fn patterns(&self, library: &mut Library) -> Result<Vec<Source>, Error> {
        let find = |(index, path): (usize, &String)| {
            let found = library.find(path.as_ref(), Some(&self.source), "");
            found.map_err(|error| self.blame(error.into(), "patterns", Part::Item(index), path))
        };
        self.fields.patterns.iter().enumerate().map(find).collect()
    }

    pub(crate) fn links(&self, library: &mut Library) -> Result<Vec<LinkFile>, Error> {
        let find = |(index, path): (usize, &String)| {
            let found = library.module(path.as_ref(), Some(&self.source));
            found.map_err(|error| self.blame(error.into(), "link", Part::Item(index), path))
        };
        self.fields.link.iter().enumerate().map(find).collect()
    }

    pub(crate) fn table(&self, library: &mut Library, known: &Tables) -> Result<Option<TableFile>, Error> {
        let Some(name) = &self.fields.opcodes else { return Ok(None) };
        let found = library.table(name, &self.source, known);
        found.map(Some).map_err(|error| self.blame(error.into(), "opcodes", Part::Whole, name))
    }

    pub(crate) fn set_facts(&self, rules: &RuleSet, facts: &mut [Datum]) -> Result<(), Error> {
        for (index, (name, value)) in self.fields.facts.0.iter().enumerate() {
            set_fact(rules, facts, name, value).map_err(|error| {
                if rules.facts.iter().any(|fact| fact.name == *name) {
                    self.blame(error, "facts", Part::Value(index), value)
                } else {
                    self.blame(error, "facts", Part::Key(index), name)
                }
            })?;
        }
        Ok(())
    }

    /// The costs as a pattern file, one to a line, which is loaded last and so overrides the libraries.
    pub(crate) fn costs(&self) -> Result<Option<Source>, Error> {
        let mut text = String::new();
        for (index, (key, cost)) in self.fields.costs.0.iter().enumerate() {
            if key.contains(['\n', '\r', '#']) {
                let error = Error::new("a key under `costs` is a match on one line, with no comment");
                return Err(self.blame(error, "costs", Part::Key(index), key));
            }
            text += &format!("{COST}{key} = {cost}\n");
        }
        Ok((!text.is_empty()).then(|| Source::new(self.name_of_costs(), text)))
    }

    fn name_of_costs(&self) -> String {
        format!("{} (costs)", self.source.name)
    }

    /// The errors of a compilation, with those in [`Self::costs`] moved to where the costs are written.
    pub(crate) fn with_costs_in_place(&self, errors: dsl::Errors) -> Error {
        let dsl::Errors { sources, diagnostics } = errors;
        let is_a_cost = |it: &Diagnostic| sources[it.span().file.index()].name == self.name_of_costs();
        let (in_costs, diagnostics): (Vec<_>, Vec<_>) = diagnostics.into_iter().partition(is_a_cost);
        let mut moved = Vec::new();
        for diagnostic in in_costs {
            let span = self.span_in_costs(diagnostic.span(), &sources[diagnostic.span().file.index()]);
            let labels = vec![(span, diagnostic.labels[0].1.clone())];
            moved.extend(Error::from(self.file().mistake(Diagnostic { labels, ..diagnostic })).0);
        }
        let mut error = Error::from(dsl::Errors { sources, diagnostics });
        error.0.extend(moved);
        error
    }

    /// The part of a key that `span` marks in `costs`, or else the whole key.
    fn span_in_costs(&self, span: Span, costs: &Source) -> Span {
        let keys = &self.fields.costs.0;
        let index = (costs.line_of(span.start) - 1).min(keys.len() - 1);
        let key = keys.keys().nth(index).map_or("", String::as_str);
        let written = self.file().span_of("costs", Part::Key(index), key);
        let line_start: usize = costs.text.split_inclusive('\n').take(index).map(str::len).sum();
        let key_start = (line_start + COST.len()) as u32;
        let is_within_key = span.start >= key_start && span.end <= key_start + key.len() as u32;
        if !is_within_key || self.file().text_of(written) != key {
            return written;
        }
        let moved = |offset: u32| written.start + (offset - key_start);
        Span { start: moved(span.start), end: moved(span.end), ..written }
    }

    fn file(&self) -> yaml::File<'_> {
        yaml::File::new(&self.source.name, &self.source.text)
    }

    /// Points `error` at the `scalar` that is this part of `field`.
    fn blame(&self, error: Error, field: &str, part: Part, scalar: &str) -> Error {
        let span = self.file().span_of(field, part, scalar);
        self.file().mistake(error.diagnostic_at(span)).into()
    }
}

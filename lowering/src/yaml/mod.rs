//! Reads the YAML files that users write, targets and opcode tables, and points at their mistakes.

mod blanks;
mod locate;
mod wording;

use std::fmt::{self, Display};
use std::marker::PhantomData;
use std::ops::Range;

use dsl::{Diagnostic, FileId, Source, Span};
use indexmap::IndexMap;
use serde::de::{self, DeserializeOwned, DeserializeSeed, IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

pub use locate::Part;

/// What is wrong with a file.
#[derive(Clone, Debug)]
pub struct Mistake {
    pub diagnostic: Diagnostic,
    /// The file as it is shown, which the spans of the diagnostic count in.
    pub shown: Source,
}

impl Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.diagnostic.render(std::slice::from_ref(&self.shown), false))
    }
}

#[derive(Clone, Copy)]
pub struct File<'a> {
    name: &'a str,
    text: &'a str,
}

impl<'a> File<'a> {
    pub fn new(name: &'a str, text: &'a str) -> Self {
        File { name, text: text.trim_start_matches('\u{feff}') }
    }

    pub fn read<T: DeserializeOwned>(self) -> Result<T, Box<Mistake>> {
        let diagnostic = match parse(self.text) {
            Ok(Some(read)) => return Ok(read),
            Ok(None) => Diagnostic::error(span(0..0), "the file is empty"),
            Err(error) => {
                let diagnostic = wording::diagnostic(&error, self.text);
                let error_in = |text: &str| parse::<T>(text).err().map(|error| error.to_string());
                blanks::cause(self.text, diagnostic.span(), error_in).unwrap_or(diagnostic)
            }
        };
        Err(self.mistake(diagnostic))
    }

    /// Where a part of the top-level `field` is written. `scalar` is what it was read as.
    pub fn span_of(self, field: &str, part: Part, scalar: &str) -> Span {
        let start = locate::start_of(self.text, field, part).unwrap_or(0);
        let rest = &self.text[start..];
        let quote = usize::from(rest.starts_with(['"', '\'']));
        if rest[quote..].starts_with(scalar) {
            span(start + quote..start + quote + scalar.len())
        } else {
            locate::token_at(self.text, start)
        }
    }

    pub fn text_of(self, span: Span) -> &'a str {
        &self.text[span.range()]
    }

    /// Shows `diagnostic`, whose spans are in this file.
    pub fn mistake(self, diagnostic: Diagnostic) -> Box<Mistake> {
        let (text, diagnostic) = blanks::reveal(self.text, diagnostic);
        Box::new(Mistake { diagnostic, shown: Source::new(self.name, text) })
    }
}

fn span(range: Range<usize>) -> Span {
    Span { file: FileId::new(0), start: range.start as u32, end: range.end as u32 }
}

/// `None` for a file with nothing in it.
fn parse<T: DeserializeOwned>(text: &str) -> Result<Option<T>, serde_yaml::Error> {
    serde_yaml::from_str(text).map_err(|error| {
        // Bad syntax further down is the likelier cause, and serde puts a repeated field at the top of its map.
        let syntax = serde_yaml::from_str::<IgnoredAny>(text).err();
        let repeated = serde_yaml::from_str::<Map<IgnoredAny>>(text).err();
        let repeated = repeated.filter(|_| error.to_string().starts_with("duplicate field"));
        syntax.or(repeated).unwrap_or(error)
    })
}

/// Reads a scalar with `parse`, so that its error points at the scalar.
pub(crate) fn scalar<'de, D: Deserializer<'de>, T>(
    deserializer: D,
    parse: impl FnOnce(&str) -> Result<T, String>,
) -> Result<T, D::Error> {
    Scalar(parse).deserialize(deserializer)
}

struct Scalar<F>(F);

impl<'de, T, F: FnOnce(&str) -> Result<T, String>> DeserializeSeed<'de> for Scalar<F> {
    type Value = T;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<T, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl<T, F: FnOnce(&str) -> Result<T, String>> Visitor<'_> for Scalar<F> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        self.0(text).map_err(E::custom)
    }
}

/// A map in its written order, which refuses a key that is given twice.
#[derive(Default)]
pub struct Map<V>(pub IndexMap<String, V>);

impl<'de, V: Deserialize<'de>> Deserialize<'de> for Map<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(MapVisitor(PhantomData))
    }
}

struct MapVisitor<V>(PhantomData<Map<V>>);

impl<'de, V: Deserialize<'de>> Visitor<'de> for MapVisitor<V> {
    type Value = Map<V>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let mut map = IndexMap::new();
        loop {
            let new_key = |text: &str| match map.contains_key(text) {
                true => Err(format!("`{text}` is given twice")),
                false => Ok(text.to_owned()),
            };
            match entries.next_key_seed(Scalar(new_key))? {
                Some(key) => map.insert(key, entries.next_value()?),
                None => return Ok(Map(map)),
            };
        }
    }
}

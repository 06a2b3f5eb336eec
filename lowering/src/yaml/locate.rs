//! Finds where something is written. The parser tells a position only in an error, so the file is
//! read again, up to the wanted part, by a reader that then accepts nothing.

use std::fmt;

use dsl::Span;
use serde::Deserializer;
use serde::de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};

/// A part of a top-level field's value. Items and entries count from 0.
#[derive(Clone, Copy)]
pub enum Part {
    Whole,
    Item(usize),
    Key(usize),
    Value(usize),
}

pub(super) fn start_of(text: &str, field: &str, part: Part) -> Option<usize> {
    let seek = Seek { field: Some(field), part };
    let error = seek.deserialize(serde_yaml::Deserializer::from_str(text)).err()?;
    error.location().map(|location| text.floor_char_boundary(location.index()))
}

/// The scalar or the bracket that starts at `start`, as far as its line goes.
pub(super) fn token_at(text: &str, start: usize) -> Span {
    let line = text[start..].split(['\r', '\n']).next().unwrap_or_default();
    let length = match line.chars().next() {
        None => 0,
        Some(quote @ ('"' | '\'')) => line[1..].find(quote).map_or(line.len(), |inside| inside + 2),
        Some(first) if first.is_whitespace() || ",:[]{}".contains(first) => first.len_utf8(),
        Some(_) => {
            let ends = [": ", " #", ",", "]", "}"].into_iter().filter_map(|end| line.find(end));
            line[..ends.min().unwrap_or(line.len())].trim_end_matches([' ', ':']).len()
        }
    };
    super::span(start..start + length)
}

/// What is left of the way.
#[derive(Clone, Copy)]
struct Seek<'a> {
    field: Option<&'a str>,
    part: Part,
}

const HERE: Seek<'static> = Seek { field: None, part: Part::Whole };

impl<'de> DeserializeSeed<'de> for Seek<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

/// Every scalar is an error, by the trait's defaults.
impl<'de> Visitor<'de> for Seek<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("nothing")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        if let Part::Item(index) = self.part {
            for _ in 0..index {
                items.next_element::<IgnoredAny>()?;
            }
        }
        items.next_element_seed(HERE).map(drop)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        if let Some(field) = self.field {
            while let Some(key) = entries.next_key::<String>()? {
                if key == field {
                    return entries.next_value_seed(Seek { field: None, ..self });
                }
                entries.next_value::<IgnoredAny>()?;
            }
            return Ok(());
        }
        if let Part::Key(index) | Part::Value(index) = self.part {
            for _ in 0..index {
                entries.next_entry::<IgnoredAny, IgnoredAny>()?;
            }
        }
        if let Part::Value(_) = self.part {
            entries.next_key::<IgnoredAny>()?;
            return entries.next_value_seed(HERE);
        }
        entries.next_key_seed(HERE).map(drop)
    }
}

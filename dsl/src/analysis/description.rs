//! What there is to say of a name, written as pattern text with comments.

use super::{Analysis, Entry};
use crate::builtin::Prototype;
use crate::datum::Sort;
use crate::elaborate::Finding;
use crate::parse::is_word;
use crate::source::Span;
use crate::types::Class;

/// Of the types or the cells of one name, and of the items that declare one.
const MAX_SHOWN: usize = 8;

impl Analysis {
    /// The name under a cursor, and its declaration with the comment above that, its types and what it stands for.
    pub fn describe(&self, offset: u32) -> Option<(Span, String)> {
        let name = self.name_at(offset);
        let heads = self.notes.findings.keys().copied().filter(|head| head.covers(self.cursor(offset)));
        let Some(span) = name.map(|name| name.span).or(heads.min_by_key(|head| head.range().len())) else {
            return self.describe_function(offset);
        };
        let declarations = name.into_iter().flat_map(|name| self.declarations(name));
        let mut paragraphs: Vec<_> =
            declarations.take(MAX_SHOWN).map(|it| self.with_comment(it).to_owned()).collect();
        let findings = self.notes.findings.get(&span).map_or(&[][..], Vec::as_slice);
        let lines = self.describe_findings(self.rules.text(span), findings);
        if !lines.is_empty() {
            paragraphs.push(lines.join("\n"));
        }
        if paragraphs.is_empty() { None } else { Some((span, paragraphs.join("\n\n"))) }
    }

    /// An item with the comment right above it.
    pub(super) fn with_comment(&self, entry: &Entry) -> &str {
        let text = &self.rules.sources[entry.span.file.index()].text;
        let above = text[..entry.span.start as usize].split_inclusive('\n').rev();
        let length: usize = above.take_while(|line| line.trim_start().starts_with('#')).map(str::len).sum();
        &text[entry.span.start as usize - length..entry.span.end as usize]
    }

    fn describe_findings(&self, name: &str, findings: &[Finding]) -> Vec<String> {
        let (mut cells, mut types, mut remarks) = (Vec::new(), Vec::new(), Vec::new());
        for finding in findings {
            match finding {
                Finding::Syntax(cell) => cells.push(self.rules.text(*cell).to_owned()),
                Finding::Value(ty) => types.push(ty.to_string()),
                Finding::OpenValue(written, class) => {
                    types.push(written.map_or("_", |ty| self.rules.text(ty)).into());
                    remarks.push(describe_class(*class));
                }
                Finding::Operands => remarks.push("any number of operands".into()),
                Finding::Variable(Sort::Any) => remarks.push("a variable".into()),
                Finding::Variable(sort) => remarks.push(sort.describe().into()),
            }
        }
        let mut lines = Vec::new();
        if !cells.is_empty() {
            lines.push(format!("{name} = {}", each_once(cells, " | ")));
        }
        let typed =
            if types.is_empty() { name.into() } else { format!("{name}: {}", each_once(types, " | ")) };
        if !remarks.is_empty() {
            lines.push(format!("{typed} # {}", each_once(remarks, "; ")));
        } else if typed != name {
            lines.push(typed);
        }
        lines
    }

    /// A function of the language, where it is called.
    fn describe_function(&self, offset: u32) -> Option<(Span, String)> {
        let (before, after) = self.text().split_at(offset as usize);
        let start = before.trim_end_matches(is_word).len();
        let rest = after.trim_start_matches(is_word);
        let span =
            Span { file: self.file, start: start as u32, end: (self.text().len() - rest.len()) as u32 };
        self.entry_around(span).filter(|_| rest.starts_with('('))?;
        Some((span, signature(self.rules.text(span))?))
    }
}

/// `bits(a type) # an integer`.
pub(super) fn signature(function: &str) -> Option<String> {
    let Prototype { name, parameters, result, .. } = Prototype::named(function)?;
    let parameters: Vec<_> = parameters.iter().map(|sort| sort.describe()).collect();
    Some(format!("{name}({}) # {}", parameters.join(", "), result.describe()))
}

/// The messages of the solver say "an integer" of a vector too.
fn describe_class(class: Class) -> String {
    let is_lanewise =
        [Class::INTS, Class::FLOATS, Class::PTRS, Class::NUMBERS, Class::INTS | Class::PTRS].contains(&class);
    format!("{}{}", class.describe(), if is_lanewise { ", or a vector of them" } else { "" })
}

fn each_once(all: Vec<String>, separator: &str) -> String {
    let mut shown = Vec::new();
    for one in all {
        if !shown.contains(&one) {
            shown.push(one);
        }
    }
    if shown.len() > MAX_SHOWN {
        shown.splice(MAX_SHOWN.., ["…".into()]);
    }
    shown.join(separator)
}

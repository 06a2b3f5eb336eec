//! The words that can stand at a cursor.

use super::context::{self, Context};
use super::description::signature;
use super::{Analysis, Entry};
use crate::attribute::{Places, attribute_names, find_attribute};
use crate::builtin::{FUNCTIONS, SEARCHES};
use crate::convention::CONVENTIONS;
use crate::elaborate::{
    ACTIONS, COMPOUND_TERMS, CONSTANT_FOLD, CONSTANTS, EFFECTS, FACT_SORTS, flags_and_properties,
    takes_attributes,
};
use crate::flags::FLAG_WORDS;
use crate::memory::ACCESSES;
use crate::op::Op;
use crate::parse::{KEYWORDS, Kind, is_word};
use crate::property::Property;
use crate::rule::EdgeKind;
use crate::source::Span;
use crate::types::Float;
use crate::vocabulary::{CLAUSES, FORMS};

/// What can take the place of `span`, which ends at the cursor. It is for the editor to filter them.
pub struct Completion {
    pub span: Span,
    pub candidates: Vec<Candidate>,
    /// The kind of which only the caller has the names: LLVM's intrinsics, or files.
    pub lacks: Option<CandidateKind>,
}

pub struct Candidate {
    pub word: String,
    pub kind: CandidateKind,
    /// Pattern text that explains it, or nothing.
    pub description: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CandidateKind {
    /// A name of the rule itself.
    Local,
    Fact,
    /// A `def` or an `op`.
    Def,
    /// Also a flag or an attribute.
    Property,
    Opcode,
    /// Of guards.
    Function,
    Callee,
    Type,
    Constant,
    Keyword,
    File,
}

impl Analysis {
    pub fn complete(&self, offset: u32) -> Completion {
        let cursor = self.cursor(offset);
        let item = self.entries.iter().rfind(|it| it.span.file == self.file && it.span.start < offset);
        let start = item.map_or(0, |item| item.span.start);
        let (word, context) = context::at_end(&self.text()[start as usize..offset as usize]);
        let span = Span { start: start + word as u32, ..cursor };
        let mut list = List { analysis: self, item, word: span, candidates: Vec::new() };
        let lacks = match context {
            Context::Callee => Some(CandidateKind::Callee),
            Context::Path => Some(CandidateKind::File),
            _ => None,
        };
        list.fill(context);
        let mut candidates = list.candidates;
        // A `def` hides the function of its name.
        candidates.sort_by(|a, b| (&a.word, a.kind).cmp(&(&b.word, b.kind)));
        candidates.dedup_by(|a, b| a.word == b.word);
        Completion { span, candidates, lacks }
    }
}

struct List<'a> {
    analysis: &'a Analysis,
    item: Option<&'a Entry>,
    word: Span,
    candidates: Vec<Candidate>,
}

impl List<'_> {
    fn fill(&mut self, context: Context<'_>) {
        use CandidateKind::*;
        match context {
            Context::Nothing | Context::Path => {}
            Context::Callee => self.callees(),
            Context::Value(sigil) => self.locals(|name| name.starts_with(sigil)),
            Context::Item => {
                self.item = None;
                self.add(Keyword, KEYWORDS.map(|row| row.0));
                self.operations();
            }
            Context::After("level") => self.add(Constant, ["llvm", "machine"]),
            Context::After("convention") => self.add(Constant, CONVENTIONS.iter().map(|row| row.0)),
            Context::After("fact") => self.add(Type, FACT_SORTS.map(|row| row.0)),
            Context::After("effects") => self.add(Property, EFFECTS),
            Context::After(_) => {
                let stages = self
                    .analysis
                    .entries
                    .iter()
                    .filter(|it| it.kind == Kind::Stage && Some(*it) != self.item);
                let names: Vec<_> =
                    stages.filter_map(|it| it.name).map(|it| self.analysis.rules.text(it)).collect();
                self.add(Constant, names);
            }
            Context::Brackets { head, key: None } => self.brackets(head),
            Context::Brackets { head, key: Some(key) } => self.values(head, key),
            Context::Type => self.types(),
            Context::Expression => {
                self.expressions();
                self.add(Keyword, ["assume", "for", "in"]);
            }
            Context::Operation => self.operations(),
            Context::Any => {
                self.expressions();
                self.operations();
            }
        }
    }

    fn add<'w>(&mut self, kind: CandidateKind, words: impl IntoIterator<Item = &'w str>) {
        let plain = |word: &str| Candidate { word: word.into(), kind, description: String::new() };
        self.candidates.extend(words.into_iter().map(plain));
    }

    fn operations(&mut self) {
        self.add(CandidateKind::Opcode, Op::ALL.iter().filter(|&&op| op != Op::Machine).map(|op| op.name()));
        self.add(
            CandidateKind::Keyword,
            [&CLAUSES[..], &FORMS, &COMPOUND_TERMS, &ACTIONS, &[CONSTANT_FOLD]].concat(),
        );
        self.add(CandidateKind::Constant, CONSTANTS);
        self.declared(&[Kind::Def, Kind::Op, Kind::Fact]);
    }

    fn expressions(&mut self) {
        for name in FUNCTIONS.iter().map(|row| row.name) {
            let description = signature(name).unwrap_or_default();
            self.candidates.push(Candidate { word: name.into(), kind: CandidateKind::Function, description });
        }
        self.add(CandidateKind::Function, SEARCHES);
        self.add(CandidateKind::Constant, ["true", "false"]);
        self.types();
    }

    fn types(&mut self) {
        self.add(CandidateKind::Type, ["i1", "i8", "i16", "i32", "i64", "i128", "ptr", "void"]);
        self.add(CandidateKind::Type, Float::ALL.map(Float::name));
        self.declared(&[Kind::Def, Kind::Fact]);
    }

    /// The items of these kinds, and the rule's own words.
    fn declared(&mut self, kinds: &[Kind]) {
        for entry in self.analysis.visible().filter(|entry| kinds.contains(&entry.kind)) {
            self.candidates.extend(entry.name.map(|name| Candidate {
                word: self.analysis.rules.text(name).into(),
                kind: if entry.kind == Kind::Fact { CandidateKind::Fact } else { CandidateKind::Def },
                description: self.analysis.with_comment(entry).into(),
            }));
        }
        self.locals(|name| name.starts_with(is_word));
    }

    fn locals(&mut self, is_wanted: impl Fn(&str) -> bool) {
        let (analysis, word) = (self.analysis, self.word);
        let Some(item) = self.item else { return };
        let own = analysis.names.iter().filter(|name| name.declares && item.span.covers(name.span));
        let others = own.filter(|name| name.span.start != word.start && Some(name.span) != item.name);
        self.add(
            CandidateKind::Local,
            others.map(|name| analysis.rules.text(name.span)).filter(|it| is_wanted(it)),
        );
    }

    fn brackets(&mut self, head: &str) {
        match head {
            "%" => return self.add(CandidateKind::Property, attribute_names(Places::OPERAND)),
            "edge" => return self.add(CandidateKind::Property, EdgeKind::WORDS.map(|row| row.0)),
            "param" => self.add(CandidateKind::Property, attribute_names(Places::OPERAND)),
            "result" => self.add(CandidateKind::Property, attribute_names(Places::RESULT)),
            _ => {}
        }
        let (flags, _) = flags_and_properties(opcode(head));
        self.add(
            CandidateKind::Property,
            FLAG_WORDS.iter().filter(|row| flags.contains(row.1)).map(|row| row.0),
        );
        for property in properties(head) {
            self.add(CandidateKind::Property, [property.name()]);
            self.add(CandidateKind::Constant, property.words().iter().copied());
            if property == Property::Ordering {
                self.add(CandidateKind::Constant, ["atomic"]);
            }
        }
        if takes_attributes(opcode(head)) {
            self.add(CandidateKind::Property, attribute_names(Places::FUNCTION).chain(["result"]));
        }
        self.locals(|name| name.starts_with(is_word));
    }

    fn values(&mut self, head: &str, key: &str) {
        let mut words: Vec<_> =
            properties(head).filter(|it| it.name() == key).flat_map(|it| it.words()).copied().collect();
        words.extend(find_attribute(key).iter().flat_map(|(kind, _)| kind.words()).map(|row| row.0));
        if key == "memory" {
            words.extend(ACCESSES);
        }
        if words.is_empty() {
            return self.expressions();
        }
        self.add(CandidateKind::Constant, words);
        self.locals(|name| name.starts_with(is_word));
    }

    /// The functions that the files name, as far as their names are fixed.
    fn callees(&mut self) {
        let rules = &self.analysis.rules;
        let mut names: Vec<_> = rules.built_names().filter(|it| !it.contains('*')).collect();
        for entry in self.analysis.entries.iter().filter(|entry| !entry.span.covers(self.word)) {
            for after in rules.text(entry.span).split('@').skip(1) {
                let rest = after.trim_start_matches(|it| is_word(it) || it == '.');
                if !rest.starts_with(['*', '{', '"']) {
                    names.push(&after[..after.len() - rest.len()]);
                }
            }
        }
        self.add(CandidateKind::Callee, names.into_iter().filter(|name| !name.is_empty()));
    }
}

/// `None` for a head that can be any, such as a name from a table.
fn opcode(head: &str) -> Option<Op> {
    if head == "@" { Some(Op::Call) } else { Op::named(head).or(Op::symbol_named(head)) }
}

/// `text` is not written in brackets.
fn properties(head: &str) -> impl Iterator<Item = Property> {
    flags_and_properties(opcode(head)).1.iter().copied().filter(|&property| property != Property::Text)
}

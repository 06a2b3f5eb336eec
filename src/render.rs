//! What the engine reports, as messages that name the file, the function and the source line.

use dsl::{Diagnostic, FileId, RuleId, RuleKind, RuleSet, Span};
use engine::{Miss, Place, Violation};
use indexmap::IndexSet;

use crate::drawing::cut;
use crate::message::{Kind, Level, Message, Part};

pub(crate) struct Render<'a> {
    pub(crate) rules: &'a RuleSet,
    /// The name of the input.
    pub(crate) input: &'a str,
}

impl Render<'_> {
    fn place(&self, message: Message, place: &Place) -> Message {
        message.with(Part::Place { input: self.input.into(), place: place.clone() })
    }

    fn about(&self, rules: &[RuleId], message: Message) -> Message {
        let Some(&rule) = rules.last() else { return message };
        let rule = &self.rules[rule];
        Message { rule: Some(rule.name().into()), ..message }.at(rule.header.span, &self.rules.sources)
    }

    /// "rule `thaw` (a.pat:3)".
    pub(crate) fn rule(&self, rule: RuleId) -> String {
        let header = &self.rules[rule].header;
        match header.named {
            true => format!("rule `{}` ({})", header.name, self.rules.place(header.span)),
            false => format!("the rule at {}", header.name),
        }
    }

    pub(crate) fn rule_list(&self, rules: &[RuleId]) -> String {
        let names: IndexSet<_> = rules.iter().map(|&rule| self.rule(rule)).collect();
        Vec::from_iter(names).join(", ")
    }

    /// Adds the lines of a pattern file, with one part marked.
    fn snippet(&self, message: Message, span: Span, label: &str) -> Message {
        let source = self.rules.sources[span.file.index()].clone();
        let span = Span { file: FileId::new(0), ..span };
        let marks = Diagnostic { labels: vec![(span, label.into())], ..Diagnostic::warning(span, "") };
        message.excerpt(marks, [source].into())
    }

    pub(crate) fn bad_input(&self, error: &lowering::Error) -> Message {
        match error {
            lowering::Error::Table(mistake) => Message::from(&**mistake),
            lowering::Error::Header(mistake) => Message::from(&**mistake).of(Kind::Input),
            _ => Message::new(Level::Error, format_args!("{}: {error}", self.input)).of(Kind::Input),
        }
    }

    pub(crate) fn out_of_fuel(&self, last: Option<RuleId>) -> Message {
        let by = last.map_or(String::new(), |rule| format!("; the last rewrite was by {}", self.rule(rule)));
        let warning = Message::new(Level::Warning, format_args!("{}: the fuel ran out{by}", self.input));
        self.about(last.as_slice(), warning.of(Kind::Rule))
    }

    pub(crate) fn error(&self, error: &engine::Error) -> Message {
        let headline =
            |rules: &[RuleId], text| self.about(rules, Message::new(Level::Error, text).of(Kind::Rule));
        match error {
            engine::Error::Rewrite { rule, span, why, place } => {
                let header = &self.rules[*rule].header;
                let name = if header.named { format!("rule `{}`", header.name) } else { self.rule(*rule) };
                let message = headline(&[*rule], format!("{name} cannot be applied: {why}"));
                self.place(self.snippet(message, *span, ""), place)
            }
            engine::Error::Invalid { rules, why, place } => self
                .place(headline(rules, format!("{} made invalid IR\n{why}", self.rule_list(rules))), place),
            engine::Error::Endless { rules, function } => headline(
                rules,
                format!("{}: the rules never stop rewriting {function}", self.input),
            )
            .note(format_args!("the last to fire: {}", self.rule_list(rules)))
            .help("a rule must not match what it builds; put rules that undo each other in different stages"),
            engine::Error::Explosion { rule, .. } => headline(&[*rule], format!("{}: {error}", self.input))
                .note(format_args!("the calls are inlined by {}", self.rule(*rule))),
            engine::Error::MissingLink(marks) => Message::new(Level::Error, &marks.message)
                .excerpt(Diagnostic::clone(marks), self.rules.sources.as_slice().into()),
            engine::Error::Link(why) => {
                Message::new(Level::Error, format_args!("{}: {why}", self.input)).of(Kind::Input)
            }
            engine::Error::Host(why) => headline(&[], format!("{}: {why}", self.input)),
        }
    }

    #[cfg(feature = "command")]
    pub(crate) fn refuted(&self, rules: &[RuleId], place: &Place) -> Message {
        let headline = format_args!("an edit by {} is refuted", self.rule_list(rules));
        self.place(self.about(rules, Message::new(Level::Error, headline).of(Kind::Rule)), place)
    }

    pub(crate) fn violation(&self, violation: &Violation, level: Level) -> Message {
        let rule = &self.rules[violation.rule];
        let why = if let RuleKind::Illegal { why, .. } = &rule.kind { why.as_str() } else { rule.name() };
        let message = self.about(&[violation.rule], Message::new(level, why).of(Kind::Illegal));
        let message = violation.places.iter().fold(message, |message, place| self.place(message, place));
        let message = match violation.count - violation.places.len() {
            0 => message,
            more => message.line("=", format_args!("and {more} more")),
        };
        let reporter = self.rule(violation.rule);
        match &violation.rewritten_by[..] {
            [] => message.note(format_args!("reported by {reporter}")),
            rules => message.note(format_args!("reported by {reporter}, after {}", self.rule_list(rules))),
        }
    }

    pub(crate) fn miss(&self, miss: &Miss) -> Message {
        let rule = &self.rules[miss.rule];
        let headline = Message::new(Level::Note, format_args!("`{}` missed: {}", rule.name(), miss.why));
        let message = match miss.count - 1 {
            0 => self.place(headline, &miss.place),
            more => self.place(headline, &miss.place).line("=", format_args!("and {more} more like it")),
        };
        let mut label = miss.part.as_ref().map_or(String::new(), |part| format!("this is `{}`", cut(part)));
        if !rule.instance.is_empty() {
            label += &format!("{}nearest with {}", if label.is_empty() { "" } else { "; " }, rule.instance);
        }
        self.snippet(message, miss.span, &label)
    }
}

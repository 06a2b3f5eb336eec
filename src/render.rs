//! What the engine reports, as messages that name the file, the function and the source line.

use dsl::{Diagnostic, RuleId, RuleKind, RuleSet, Span};
use engine::{Miss, Place, Violation};
use indexmap::IndexSet;

use crate::message::{Level, Message};

/// An instruction can hold a constant of any size.
const MAX_COLUMNS: usize = 200;
/// How many of the calls that an instruction was inlined through are shown.
const MAX_FRAMES: usize = 6;

pub(crate) struct Render<'a> {
    pub(crate) rules: &'a RuleSet,
    /// The name of the input.
    pub(crate) input: &'a str,
}

fn cut(instruction: &str) -> String {
    let mut text: String = instruction.chars().take(MAX_COLUMNS).collect();
    text.extend((text.len() < instruction.len()).then_some('…'));
    text
}

impl Render<'_> {
    fn place(&self, message: Message, place: &Place) -> Message {
        let block = if place.block.is_empty() { String::new() } else { format!(", block {}", place.block) };
        let text = cut(&place.text);
        let message =
            message.line("-->", format_args!("{}: {}{block}", self.input, place.function)).line("|", text);
        let message = match &place.linked_from {
            Some(file) => message.line("=", format_args!("linked from `{file}`")),
            None => message,
        };
        let skipped = place.source.len().saturating_sub(MAX_FRAMES);
        let frames = place.source.iter().enumerate().filter(|(depth, _)| *depth == 0 || *depth > skipped);
        frames.fold(message, |message, (depth, frame)| {
            let word = if depth == 0 { "at" } else { "inlined at" };
            match &*frame.function {
                "" => message.line("=", format_args!("{word} {frame}")),
                function => message.line("=", format_args!("{word} {frame}, in `{}`", cut(function))),
            }
        })
    }

    /// "rule `thaw` (a.pat:3)".
    pub(crate) fn rule(&self, rule: RuleId) -> String {
        let header = &self.rules[rule].header;
        match header.named {
            true => format!("rule `{}` ({})", header.name, self.rules.place(header.span)),
            false => format!("the rule at {}", header.name),
        }
    }

    fn rule_list(&self, rules: &[RuleId]) -> String {
        let names: IndexSet<_> = rules.iter().map(|&rule| self.rule(rule)).collect();
        Vec::from_iter(names).join(", ")
    }

    /// The lines of a pattern file with one part marked, without a headline.
    fn snippet(&self, mut message: Message, span: Span, label: &str) -> Message {
        let diagnostic = Diagnostic { labels: vec![(span, label.into())], ..Diagnostic::warning(span, "") };
        let rendered = diagnostic.render(&self.rules.sources, true);
        message.0.extend(rendered.find('\n').map(|headline| &rendered[headline..]));
        message
    }

    pub(crate) fn error(&self, error: &engine::Error) -> Message {
        let headline = |text: String| Message::new(Level::Error, text);
        match error {
            engine::Error::Rewrite { rule, span, why, place } => {
                let header = &self.rules[*rule].header;
                let name = if header.named { format!("rule `{}`", header.name) } else { self.rule(*rule) };
                self.place(
                    self.snippet(headline(format!("{name} cannot be applied: {why}")), *span, ""),
                    place,
                )
            }
            engine::Error::Invalid { rules, why, place } => {
                self.place(headline(format!("{} made invalid IR\n{why}", self.rule_list(rules))), place)
            }
            engine::Error::Endless { rules, function } => headline(format!(
                "{}: the rules never stop rewriting {function}",
                self.input
            ))
            .note(format_args!("the last to fire: {}", self.rule_list(rules)))
            .help("a rule must not match what it builds; put rules that undo each other in different stages"),
            engine::Error::Explosion { rule, .. } => headline(format!("{}: {error}", self.input))
                .note(format_args!("the calls are inlined by {}", self.rule(*rule))),
            engine::Error::MissingLink(diagnostic) => Message(diagnostic.render(&self.rules.sources, true)),
            engine::Error::Link(why) | engine::Error::Host(why) => headline(format!("{}: {why}", self.input)),
        }
    }

    pub(crate) fn violation(&self, violation: &Violation, level: Level) -> Message {
        let rule = &self.rules[violation.rule];
        let why = if let RuleKind::Illegal { why, .. } = &rule.kind { why.as_str() } else { rule.name() };
        let message = violation
            .places
            .iter()
            .fold(Message::new(level, why), |message, place| self.place(message, place));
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

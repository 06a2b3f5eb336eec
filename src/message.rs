//! Messages for the user, as data. `drawing.rs` makes text of them.

use std::fmt;
use std::sync::Arc;

use dsl::{Diagnostic, Severity, Source, Span};
use engine::{Frame, Place};
use lowering::yaml::Mistake;

/// How serious a message is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Error,
    Warning,
    Note,
}

/// What a message finds fault with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An option, a pattern file or a target.
    Setup,
    /// The module as it came.
    Input,
    /// What an `illegal` or a `warn` item matches.
    Illegal,
    /// What a rule does.
    Rule,
    /// The tool itself.
    Bug,
}

#[derive(Clone, Debug)]
pub struct Message {
    pub level: Level,
    pub kind: Kind,
    pub headline: String,
    /// The name of the rule that it is about.
    pub rule: Option<String>,
    /// The place in a pattern file or a YAML file that it is about.
    pub pattern: Option<Frame>,
    pub(crate) parts: Vec<Part>,
}

/// What follows the headline.
#[derive(Clone, Debug)]
pub(crate) enum Part {
    Line {
        margin: &'static str,
        text: String,
    },
    Note(String),
    Help(String),
    /// A value of the module that has the name `input`.
    Place {
        input: String,
        place: Place,
    },
    /// Lines of pattern files, with parts of them marked.
    Excerpt {
        marks: Diagnostic,
        sources: Arc<[Source]>,
    },
}

impl Message {
    /// Only the first line of `text` is the headline.
    pub fn new(level: Level, text: impl fmt::Display) -> Self {
        let text = text.to_string();
        let mut lines = text.lines();
        let headline = lines.next().unwrap_or_default().into();
        let message =
            Message { level, kind: Kind::Setup, headline, rule: None, pattern: None, parts: Vec::new() };
        lines.fold(message, |message, line| match line.strip_prefix("help: ") {
            Some(help) => message.help(help),
            None => message.line("|", line),
        })
    }

    pub(crate) fn of_diagnostic(marks: Diagnostic, sources: Arc<[Source]>) -> Self {
        let level = if marks.severity == Severity::Error { Level::Error } else { Level::Warning };
        Message::new(level, marks.message.lines().next().unwrap_or_default()).excerpt(marks, sources)
    }

    pub fn of(self, kind: Kind) -> Self {
        Message { kind, ..self }
    }

    pub(crate) fn with(mut self, part: Part) -> Self {
        self.parts.push(part);
        self
    }

    pub(crate) fn line(self, margin: &'static str, text: impl fmt::Display) -> Self {
        self.with(Part::Line { margin, text: text.to_string() })
    }

    pub(crate) fn note(self, text: impl fmt::Display) -> Self {
        self.with(Part::Note(text.to_string()))
    }

    pub(crate) fn help(self, text: impl fmt::Display) -> Self {
        self.with(Part::Help(text.to_string()))
    }

    pub(crate) fn at(self, span: Span, sources: &[Source]) -> Self {
        let source = &sources[span.file.index()];
        let before = source.text[..span.start as usize].rsplit('\n').next().unwrap_or_default();
        let (line, column) = (source.line_of(span.start) as u32, before.chars().count() as u32 + 1);
        let pattern = Frame { function: "".into(), file: source.name.as_str().into(), line, column };
        Message { pattern: Some(pattern), ..self }
    }

    pub(crate) fn excerpt(self, marks: Diagnostic, sources: Arc<[Source]>) -> Self {
        self.at(marks.span(), &sources).with(Part::Excerpt { marks, sources })
    }

    /// The values that it is about.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.parts.iter().filter_map(|part| match part {
            Part::Place { place, .. } => Some(place),
            _ => None,
        })
    }

    /// The message once for each of its places, or once if it has none. The last counts those that are not shown.
    pub fn by_place(&self) -> Vec<Message> {
        let is_place = |part: &Part| matches!(part, Part::Place { .. });
        let (Some(first), Some(last)) =
            (self.parts.iter().position(is_place), self.parts.iter().rposition(is_place))
        else {
            return vec![self.clone()];
        };
        let alone = |index: usize| {
            let is_kept = |part: &&Part| index == last || matches!(part, Part::Note(_) | Part::Help(_));
            let before = self.parts[..first].iter().chain([&self.parts[index]]);
            let parts = before.chain(self.parts[last + 1..].iter().filter(is_kept)).cloned().collect();
            Message { parts, ..self.clone() }
        };
        (first..=last).map(alone).collect()
    }

    /// For when the values that it is about may be gone.
    pub(crate) fn without_handles(mut self) -> Self {
        for part in &mut self.parts {
            if let Part::Place { place, .. } = part {
                place.handle = 0;
            }
        }
        self
    }
}

/// Why patterns could not be compiled, or a module could not be rewritten. It displays as the command
/// prints it, which is for people to read and may change between releases.
#[derive(Clone)]
pub struct Error(pub(crate) Vec<Message>);

impl Error {
    pub(crate) fn new(text: impl fmt::Display) -> Self {
        Message::new(Level::Error, text).into()
    }

    /// An unknown name, with the nearest known one or else all of them.
    pub(crate) fn unknown<S: AsRef<str>>(what: &str, name: &str, known: impl IntoIterator<Item = S>) -> Self {
        let mut known: Vec<_> = known.into_iter().map(|known| known.as_ref().to_owned()).collect();
        known.dedup();
        let help = dsl::did_you_mean(name, &known).unwrap_or_else(|| match known.len() {
            0 => format!("the patterns have no {what}"),
            1..=20 => format!("the known ones are `{}`", known.join("`, `")),
            _ => "`gpufix-rewrite list FILE` shows what a file has".into(),
        });
        Message::new(Level::Error, format_args!("unknown {what} `{name}`")).help(help).into()
    }

    /// Its first headline and help, as said of a place in a file.
    pub(crate) fn diagnostic_at(&self, span: Span) -> Diagnostic {
        let message = &self.0[0];
        let help = message.parts.iter().find_map(|part| match part {
            Part::Help(help) => Some(help.clone()),
            _ => None,
        });
        Diagnostic { help, ..Diagnostic::error(span, &message.headline) }
    }
}

impl From<&Mistake> for Message {
    fn from(mistake: &Mistake) -> Self {
        Message::of_diagnostic(mistake.diagnostic.clone(), [mistake.shown.clone()].into())
    }
}

impl From<Box<Mistake>> for Error {
    fn from(mistake: Box<Mistake>) -> Self {
        Message::from(&*mistake).into()
    }
}

impl From<Message> for Error {
    fn from(message: Message) -> Self {
        Error(vec![message])
    }
}

impl From<dsl::Errors> for Error {
    fn from(errors: dsl::Errors) -> Self {
        let sources = Arc::<[Source]>::from(errors.sources);
        let message = |marks| Message::of_diagnostic(marks, sources.clone());
        Error(errors.diagnostics.into_iter().map(message).collect())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Message::plain).collect::<Vec<_>>().join("\n\n"))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// All that came of a call by an embedder.
#[derive(Default)]
pub struct Report {
    /// The call has failed if one of them is an error.
    pub messages: Vec<Message>,
    /// False only if the module is as it was.
    pub is_changed: bool,
    /// The rewritten module, if it came as bytes.
    pub bytes: Option<Vec<u8>>,
    /// The name of each rule that fired, and how often it did.
    pub fired: Vec<(String, u64)>,
}

impl From<Error> for Report {
    fn from(error: Error) -> Self {
        Report { messages: error.0, ..Report::default() }
    }
}

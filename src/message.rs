//! Messages for the user. They are kept in colour, which is stripped wherever it is not wanted.

use std::fmt;

use anstyle::{AnsiColor, Style};

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const MARGIN: Style = AnsiColor::BrightBlue.on_default().bold();

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Level {
    Error,
    Warning,
    Note,
}

/// Text in the manner of rustc: a headline, then lines that explain it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Message(pub(crate) String);

impl Message {
    /// Only the first line of `text` is the headline.
    pub(crate) fn new(level: Level, text: impl fmt::Display) -> Self {
        let (word, colour) = match level {
            Level::Error => ("error", AnsiColor::BrightRed),
            Level::Warning => ("warning", AnsiColor::Yellow),
            Level::Note => ("note", AnsiColor::BrightGreen),
        };
        let (style, text) = (colour.on_default().bold(), text.to_string());
        let mut lines = text.lines();
        let headline =
            Message(format!("{style}{word}{style:#}{BOLD}: {}{BOLD:#}", lines.next().unwrap_or_default()));
        lines.fold(headline, |message, line| match line.strip_prefix("help: ") {
            Some(help) => message.help(help),
            None => message.line("|", line),
        })
    }

    pub(crate) fn line(mut self, margin: &str, text: impl fmt::Display) -> Self {
        self.0 += &format!("\n{MARGIN}{margin:>4}{MARGIN:#} {text}");
        self
    }

    pub(crate) fn note(self, text: impl fmt::Display) -> Self {
        self.line("=", format_args!("{BOLD}note{BOLD:#}: {text}"))
    }

    pub(crate) fn help(self, text: impl fmt::Display) -> Self {
        self.line("=", format_args!("{BOLD}help{BOLD:#}: {text}"))
    }

    pub(crate) fn plain(&self) -> String {
        anstream::adapter::strip_str(&self.0).to_string()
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
}

impl From<Message> for Error {
    fn from(message: Message) -> Self {
        Error(vec![message])
    }
}

impl From<dsl::Errors> for Error {
    fn from(errors: dsl::Errors) -> Self {
        Error(errors.diagnostics.iter().map(|error| Message(error.render(&errors.sources, true))).collect())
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

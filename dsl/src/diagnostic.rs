//! Messages about pattern files, drawn as rustc draws its own.

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use crate::source::{FileId, Source, Span};

/// Labels that lie further apart get an excerpt each, since the renderer reads all the lines between two.
const MAX_EXCERPT_BYTES: u32 = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// The first is the place of the problem; the others explain it.
    pub labels: Vec<(Span, String)>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn error(span: Span, message: impl Into<String>) -> Self {
        let labels = vec![(span, String::new())];
        Self { severity: Severity::Error, message: message.into(), labels, help: None }
    }

    pub fn warning(span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(span, message) }
    }

    pub fn span(&self) -> Span {
        self.labels[0].0
    }

    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push((span, text.into()));
        self
    }

    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.help = Some(text.into());
        self
    }

    /// Offers the known name nearest to `name` as the help, if one is near.
    pub fn suggest<S: AsRef<str>>(mut self, name: &str, known: impl IntoIterator<Item = S>) -> Self {
        self.help = did_you_mean(name, known).or(self.help);
        self
    }

    /// The message with its source lines. `sources` is indexed by [`FileId`].
    pub fn render(&self, sources: &[Source], colour: bool) -> String {
        self.render_with(sources, colour, &|file, offset| sources[file.index()].line_of(offset))
    }

    /// [`Self::render`] for many messages, which counts the lines of each file only once.
    pub fn render_each(messages: &[Diagnostic], sources: &[Source], colour: bool) -> Vec<String> {
        let line_ends =
            |source: &Source| source.text.match_indices('\n').map(|(end, _)| end as u32).collect();
        let ends: Vec<Vec<u32>> = sources.iter().map(line_ends).collect();
        let line_of = |file: FileId, offset| 1 + ends[file.index()].partition_point(|&end| end < offset);
        messages.iter().map(|message| message.render_with(sources, colour, &line_of)).collect()
    }

    fn render_with(
        &self,
        sources: &[Source],
        colour: bool,
        line_of: &dyn Fn(FileId, u32) -> usize,
    ) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut group = Group::with_title(level.primary_title(&self.message));
        let are_near = |a: Span, b: Span| a.file == b.file && a.start.abs_diff(b.start) <= MAX_EXCERPT_BYTES;
        for labels in self.labels.chunk_by(|a, b| are_near(a.0, b.0)) {
            let source = &sources[labels[0].0.file.index()];
            // The renderer reads all that it is given, so it is given only the lines with labels.
            let (start, end) = labels.iter().fold((usize::MAX, 0), |(start, end), (span, _)| {
                (start.min(span.start as usize), end.max(span.end as usize))
            });
            let start = source.text[..start].rfind('\n').map_or(0, |newline| newline + 1);
            let end = source.text[end..].find('\n').map_or(source.text.len(), |newline| end + newline);
            let annotations = labels.iter().map(|label| {
                let primary = std::ptr::eq(label, &self.labels[0]);
                let kind = if primary { AnnotationKind::Primary } else { AnnotationKind::Context };
                kind.span(label.0.range().start - start..label.0.range().end - start)
                    .label((!label.1.is_empty()).then_some(label.1.as_str()))
            });
            let lines =
                Snippet::source(&source.text[start..end]).line_start(line_of(labels[0].0.file, start as u32));
            group = group.element(lines.path(&source.name).annotations(annotations));
        }
        let group = group.elements(self.help.iter().map(|help| Level::HELP.message(help)));
        if colour { Renderer::styled() } else { Renderer::plain() }.render(&[group])
    }
}

/// "did you mean `x`?" for the known name nearest to `name`, if one is near enough to be a slip.
pub fn did_you_mean<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> Option<String> {
    let reach = name.len().div_ceil(3);
    let name = name.to_lowercase();
    known
        .into_iter()
        .filter(|candidate| candidate.as_ref().len().abs_diff(name.len()) <= reach)
        .map(|candidate| (strsim::damerau_levenshtein(&name, &candidate.as_ref().to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= reach)
        .min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, nearest)| format!("did you mean `{}`?", nearest.as_ref()))
}

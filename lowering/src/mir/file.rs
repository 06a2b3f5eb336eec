//! The YAML around Machine IR: an LLVM module, then one document for each function.

use std::ops::Range;

use serde::Deserialize;

use crate::{Error, yaml};

/// The YAML parser takes time quadratic in the depth of brackets.
const MAX_DEPTH: usize = 64;

/// The keys of [`Header`].
const KEYS: [&str; 6] = ["name", "tracksRegLiveness", "selected", "regBankSelected", "noVRegs", "registers"];

pub(super) struct File<'a> {
    name: &'a str,
    /// Each with its line break. The byte-order mark is in none.
    pub(super) lines: Vec<&'a str>,
    pub(super) mark: &'a str,
    /// The lines of the LLVM module.
    pub(super) module: Range<usize>,
}

/// One function's document.
pub(super) struct Document {
    pub(super) lines: Range<usize>,
    pub(super) body: Range<usize>,
    pub(super) header: Header,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a machine function")]
pub(super) struct Header {
    pub(super) name: String,
    #[serde(default)]
    pub(super) tracks_reg_liveness: bool,
    #[serde(default)]
    pub(super) selected: bool,
    #[serde(default)]
    pub(super) reg_bank_selected: bool,
    #[serde(default, rename = "noVRegs")]
    pub(super) is_allocated: bool,
    pub(super) registers: Option<Vec<Declaration>>,
}

#[derive(Deserialize)]
pub(super) struct Declaration {
    pub(super) id: u32,
    pub(super) class: String,
}

fn is_blank(line: &str) -> bool {
    matches!(line.trim_start().bytes().next(), None | Some(b'#'))
}

fn is_marker(line: &str, marker: &str) -> bool {
    line.strip_prefix(marker).is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace))
}

/// LLVM IR has no `#` comments, and starts with neither of these.
pub(crate) fn is_machine_ir(bytes: &[u8]) -> bool {
    let mut lines = bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(b"#"));
    first.is_some_and(|line| line.starts_with(b"---") || line.starts_with(b"name:"))
}

impl<'a> File<'a> {
    pub(super) fn read(name: &'a str, bytes: &'a [u8]) -> Result<(Self, Vec<Document>), Error> {
        let whole = str::from_utf8(bytes).map_err(|error| Error::Malformed {
            line: 1 + bytes[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count(),
            why: "the text is not UTF-8".into(),
        })?;
        let text = whole.strip_prefix('\u{feff}').unwrap_or(whole);
        let (lines, mark) = (text.split_inclusive('\n').collect(), &whole[..whole.len() - text.len()]);
        let (mut file, mut documents, mut start) = (File { name, lines, mark, module: 0..0 }, Vec::new(), 0);
        if let Some(line) = file.lines.iter().position(|line| line.trim_end().contains('\r')) {
            return Err(Error::Malformed {
                line: line + 1,
                why: "a line ends in CR alone; use LF or CRLF".into(),
            });
        }
        while start < file.lines.len() {
            let is_bound = |&line: &usize| ["---", "..."].iter().any(|it| is_marker(file.lines[line], it));
            let end = (start + 1..file.lines.len()).find(is_bound).unwrap_or(file.lines.len());
            let (first, opener) =
                if is_bound(&start) { (start + 1, &file.lines[start][3..]) } else { (start, "") };
            if opener.trim_start().starts_with('|') && file.module.is_empty() && documents.is_empty() {
                file.module = first..end;
            } else if !is_blank(opener) {
                return Err(file.error(
                    start,
                    "only the first document can be an LLVM module, and nothing else can follow `---`",
                ));
            } else if !file.lines[first..end].iter().all(|line| is_blank(line)) {
                documents.push(file.document(first..end)?);
            }
            start = end;
        }
        Ok((file, documents))
    }

    /// `line` counts from 0.
    pub(super) fn error(&self, line: usize, why: impl std::fmt::Display) -> Error {
        let text: String = self.lines.get(line).map_or("", |text| text.trim()).chars().take(200).collect();
        Error::Malformed { line: line + 1, why: format!("{why}\n{text}") }
    }

    fn document(&self, lines: Range<usize>) -> Result<Document, Error> {
        let mut body = lines.end..lines.end;
        if let Some(key) = lines.clone().find(|&line| self.lines[line].starts_with("body:")) {
            let value = self.lines[key]["body:".len()..].trim();
            if !value.starts_with('|') && !matches!(value, "''" | "\"\"") {
                return Err(self.error(key, "expected `|` after `body:`"));
            }
            let is_outside = |&line: &usize| !self.lines[line].starts_with([' ', '\t', '\r', '\n']);
            body = key + 1..(key + 1..lines.end).find(is_outside).unwrap_or(lines.end);
        }
        // Not all that LLVM writes is valid YAML, so other keys are left blank, which keeps the line numbers.
        let (mut header, mut depth, mut is_wanted) = (String::new(), 0usize, true);
        for line in lines.clone() {
            if self.lines[line].starts_with(|it: char| !it.is_whitespace() && !"#-]}".contains(it)) {
                let key = self.lines[line].split_once(':').map(|it| it.0.trim_end());
                let key =
                    key.filter(|key| key.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it)));
                is_wanted = KEYS.contains(
                    &key.ok_or_else(|| self.error(line, "expected a key, or else more indentation"))?,
                );
            }
            let text = if is_wanted { self.lines[line] } else { "\n" };
            header += text;
            for byte in text.bytes().filter(|_| !is_blank(text)) {
                depth = (depth + usize::from(b"[{".contains(&byte)))
                    .saturating_sub(usize::from(b"]}".contains(&byte)));
                if depth > MAX_DEPTH {
                    return Err(
                        self.error(line, format_args!("brackets are nested more than {MAX_DEPTH} deep"))
                    );
                }
            }
        }
        if header.lines().all(is_blank) {
            return Err(self.error(lines.start, "this function has no `name`"));
        }
        let header = serde_yaml::from_str(&header).or_else(|_| {
            // Only a mistake is worth the blank lines that put it in its place.
            let placed = "\n".repeat(lines.start) + &header;
            yaml::File::new(self.name, &placed).read().map_err(Error::Header)
        })?;
        Ok(Document { lines, body, header })
    }

    pub(super) fn module_lines(&self) -> impl Iterator<Item = &'a str> {
        self.lines[self.module.clone()].iter().map(|line| line.trim())
    }

    /// The first part of the module's triple; empty if it has none.
    pub(super) fn architecture(&self) -> &'a str {
        let triple = self
            .module_lines()
            .find_map(|line| line.strip_prefix("target")?.trim_start().strip_prefix("triple"));
        triple.and_then(|rest| rest.split(['"', '-']).nth(1)).unwrap_or_default()
    }

    /// The names of the functions that have a kernel calling convention.
    pub(super) fn kernels(&self) -> impl Iterator<Item = &'a str> {
        let definitions =
            self.module_lines().filter_map(|line| line.strip_prefix("define ")?.split_once('@'));
        let kernels =
            definitions.filter(|(before, _)| before.split(' ').any(|word| word.ends_with("_kernel")));
        kernels.filter_map(|(_, name)| {
            name.strip_prefix('"').map_or(name.split('(').next(), |it| it.split('"').next())
        })
    }
}

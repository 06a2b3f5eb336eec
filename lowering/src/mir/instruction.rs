//! The syntax of one instruction: `RESULTS = FLAGS OPCODE OPERANDS, NOTES :: MEMORY`.

use std::borrow::Cow;
use std::fmt;

bitflags::bitflags! {
    /// The words before a register.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Roles: u16 {
        const IMPLICIT = 1;
        const DEF = 1 << 1;
        const INTERNAL = 1 << 2;
        const DEAD = 1 << 3;
        const KILLED = 1 << 4;
        const UNDEF = 1 << 5;
        const EARLY_CLOBBER = 1 << 6;
        const RENAMABLE = 1 << 7;
        const DEBUG = 1 << 8;
    }
}

/// In the order in which LLVM prints them.
const ROLES: [(&str, Roles); 10] = [
    ("implicit-def", Roles::IMPLICIT.union(Roles::DEF)),
    ("implicit", Roles::IMPLICIT),
    ("def", Roles::DEF),
    ("internal", Roles::INTERNAL),
    ("dead", Roles::DEAD),
    ("killed", Roles::KILLED),
    ("undef", Roles::UNDEF),
    ("early-clobber", Roles::EARLY_CLOBBER),
    ("renamable", Roles::RENAMABLE),
    ("debug-use", Roles::DEBUG),
];

/// The words before an opcode that are no [`dsl::Flags`], and whether one suits any other opcode too.
pub(super) const MARKS: [(&str, bool); 7] = [
    ("frame-setup", true),
    ("frame-destroy", true),
    ("nofpexcept", true),
    ("nomerge", false),
    ("unpredictable", false),
    ("noconvergent", false),
    ("lr-split", false),
];

/// What can follow the operands.
const NOTES: [&str; 9] = [
    "pre-instr-symbol",
    "post-instr-symbol",
    "heap-alloc-marker",
    "pcsections",
    "mmra",
    "cfi-type",
    "deactivation-symbol",
    "debug-instr-number",
    "debug-location",
];

/// What starts with `%` and is no register.
const NAMESPACES: [&str; 8] =
    ["bb", "stack", "fixed-stack", "const", "jump-table", "ir", "ir-block", "subreg"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Operand<'a> {
    pub(super) roles: Roles,
    /// A register with its subregister index, or all of any other operand.
    pub(super) name: Cow<'a, str>,
    /// After a register: its class and type, as in `:gpr(s32)`, or `(tied-def 0)`.
    pub(super) suffix: Cow<'a, str>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Instruction<'a> {
    pub(super) results: Vec<Operand<'a>>,
    pub(super) flags: Vec<&'a str>,
    pub(super) opcode: Cow<'a, str>,
    pub(super) operands: Vec<Operand<'a>>,
    pub(super) notes: Vec<&'a str>,
    pub(super) memory: &'a str,
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-' | '.' | '$')
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_at(text.find(|it| !is_name_character(it)).unwrap_or(text.len()));
    (word, rest.trim_start())
}

/// The places of the characters outside of strings, comments and parentheses, up to a `;` comment.
fn outermost(text: &str, mut visit: impl FnMut(usize, u8)) -> Result<usize, String> {
    let (bytes, mut depth, mut at) = (text.as_bytes(), 0usize, 0);
    while at < bytes.len() && bytes[at] != b';' {
        let skip = |start: usize, closer: &str| {
            text[start..]
                .find(closer)
                .map(|length| start + length + closer.len() - 1)
                .ok_or(format!("a `{closer}` is missing"))
        };
        match bytes[at] {
            b'"' => at = skip(at + 1, "\"")?,
            b'`' => at = skip(at + 1, "`")?,
            b'/' if bytes.get(at + 1) == Some(&b'*') => at = skip(at + 2, "*/")?,
            b'(' => depth += 1,
            b')' => depth = depth.checked_sub(1).ok_or("a `)` closes nothing")?,
            byte if depth == 0 => visit(at, byte),
            _ => {}
        }
        at += 1;
    }
    if depth == 0 { Ok(at) } else { Err("a `)` is missing".into()) }
}

/// A line without its comment and the space around it.
pub(super) fn code(line: &str) -> Result<&str, String> {
    Ok(line[..outermost(line, |_, _| {})?].trim())
}

/// The items of a list with commas.
pub(super) fn items(text: &str) -> Result<Vec<&str>, String> {
    let (mut items, mut start) = (Vec::new(), 0);
    outermost(text, |at, byte| {
        if byte == b',' {
            items.push(text[std::mem::replace(&mut start, at + 1)..at].trim());
        }
    })?;
    let last = text[start..].trim();
    if start > 0 || !last.is_empty() {
        items.push(last);
    }
    if items.contains(&"") { Err("a `,` has nothing beside it".into()) } else { Ok(items) }
}

/// The number in `bb.3` or `bb.3.name`.
pub(super) fn block_number(text: &str) -> Option<u32> {
    first_word(text.strip_prefix("bb.")?).0.split('.').next()?.parse().ok()
}

impl<'a> Operand<'a> {
    pub(super) fn new(name: impl Into<Cow<'a, str>>) -> Self {
        Operand { name: name.into(), ..Operand::default() }
    }

    pub(super) fn parse(mut text: &'a str) -> Result<Self, String> {
        let mut roles = Roles::empty();
        while let (word, rest) = first_word(text)
            && let Some((_, role)) = ROLES.iter().find(|row| row.0 == word)
        {
            (roles, text) = (roles | *role, rest);
        }
        let whole = Operand::new(text);
        if !whole.is_physical() && !whole.is_virtual() {
            return if roles.is_empty() {
                Ok(whole)
            } else {
                Err(format!("expected a register, found `{text}`"))
            };
        }
        let (name, suffix) = text.split_at(1 + first_word(&text[1..]).0.len());
        match suffix.trim_start().bytes().next() {
            _ if name.len() == 1 => Err(format!("`{text}` is no register")),
            None | Some(b':' | b'(' | b'/') => {
                Ok(Operand { roles, name: name.into(), suffix: suffix.into() })
            }
            _ => Err(format!("expected a `,` after `{name}`")),
        }
    }

    pub(super) fn is_physical(&self) -> bool {
        self.name.starts_with('$')
    }

    pub(super) fn is_virtual(&self) -> bool {
        self.name
            .strip_prefix('%')
            .is_some_and(|name| !name.split_once('.').is_some_and(|it| NAMESPACES.contains(&it.0)))
    }

    /// A register without its subregister index.
    pub(super) fn register(&self) -> &str {
        self.name.split('.').next().unwrap_or_default()
    }

    /// The text from `bb.` on, if the operand is a block.
    pub(super) fn block(&self) -> Option<&str> {
        let flagged = self.name.strip_prefix("target-flags(").and_then(|rest| rest.split_once(')'));
        flagged
            .map_or(&*self.name, |it| it.1.trim_start())
            .strip_prefix('%')
            .filter(|it| it.starts_with("bb."))
    }

    pub(super) fn class(&self) -> Option<&str> {
        Some(first_word(self.suffix.trim_start().strip_prefix(':')?.trim_start()).0)
    }

    pub(super) fn ty(&self) -> Option<&str> {
        let groups = self.suffix.split('(').skip(1).filter_map(|group| Some(group.split_once(')')?.0.trim()));
        groups.into_iter().find(|group| !group.starts_with("tied-def"))
    }
}

impl<'a> Instruction<'a> {
    /// `text` has no comment and no brace of a bundle.
    pub(super) fn parse(text: &'a str) -> Result<Self, String> {
        let (mut equals, mut colons) = (None, None);
        outermost(text, |at, byte| match byte {
            b'=' => equals = equals.or(Some(at)),
            b':' if text[at..].starts_with("::") => colons = colons.or(Some(at)),
            _ => {}
        })?;
        let mut instruction = Instruction::default();
        let mut rest = &text[..colons.unwrap_or(text.len())];
        instruction.memory = colons.map_or("", |at| text[at + 2..].trim());
        if text.starts_with(['%', '$']) || ROLES.iter().any(|row| row.0 == first_word(text).0) {
            let equals = equals.filter(|&at| at < rest.len()).ok_or("expected `=` after the results")?;
            instruction.results =
                items(&rest[..equals])?.into_iter().map(Operand::parse).collect::<Result<_, _>>()?;
            rest = rest[equals + 1..].trim_start();
        }
        if let Some(other) = instruction.results.iter().find(|it| !it.is_physical() && !it.is_virtual()) {
            return Err(format!("expected a register, found `{}`", other.name));
        }
        while let (word, after) = first_word(rest)
            && (dsl::Flags::from_word(word).is_some() || MARKS.iter().any(|row| row.0 == word))
        {
            instruction.flags.push(word);
            rest = after;
        }
        let (opcode, rest) = first_word(rest);
        let is_opcode =
            opcode.starts_with(|it: char| it.is_ascii_alphabetic()) && !opcode.contains(['.', '-', '$']);
        if !is_opcode || rest.starts_with([':', '=']) {
            return Err("expected an instruction, a label, `successors:` or `liveins:`".into());
        }
        instruction.opcode = opcode.into();
        for item in items(rest)? {
            if !instruction.notes.is_empty() || NOTES.contains(&first_word(item).0) {
                instruction.notes.push(item);
            } else {
                instruction.operands.push(Operand::parse(item)?);
            }
        }
        Ok(instruction)
    }

    /// The implicit operands at the end. In inline assembly, others stand among the explicit ones.
    pub(super) fn implicit(&self) -> &[Operand<'a>] {
        let explicit = self.operands.iter().rposition(|it| !it.roles.contains(Roles::IMPLICIT));
        &self.operands[explicit.map_or(0, |last| last + 1)..]
    }

    /// Every register that it writes.
    pub(super) fn definitions(&self) -> impl Iterator<Item = &Operand<'a>> {
        self.results.iter().chain(self.operands.iter().filter(|it| it.roles.contains(Roles::DEF)))
    }

    /// Whether it has memory operands, and each is a load that is neither volatile nor atomic.
    pub(super) fn only_loads(&self) -> bool {
        let is_plain = |access: &&str| {
            let words = access.trim_start_matches('(').split('(').next().unwrap_or_default();
            words.trim_end().ends_with("load") && !words.contains("volatile")
        };
        items(self.memory).is_ok_and(|accesses| !accesses.is_empty() && accesses.iter().all(is_plain))
    }
}

impl fmt::Display for Operand<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut left = self.roles;
        for (word, role) in ROLES {
            if left.contains(role) {
                left -= role;
                write!(f, "{word} ")?;
            }
        }
        write!(f, "{}{}", self.name, self.suffix)
    }
}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (place, result) in (1..).zip(&self.results) {
            write!(f, "{result}{}", if place == self.results.len() { " = " } else { ", " })?;
        }
        self.flags.iter().try_for_each(|flag| write!(f, "{flag} "))?;
        f.write_str(&self.opcode)?;
        let operands = self.operands.iter().map(|operand| operand as &dyn fmt::Display);
        for (place, item) in operands.chain(self.notes.iter().map(|note| note as _)).enumerate() {
            write!(f, "{}{item}", if place == 0 { " " } else { ", " })?;
        }
        if self.memory.is_empty() { Ok(()) } else { write!(f, " :: {}", self.memory) }
    }
}

//! The names of functions, variables and machine opcodes in a rule.

use serde::{Deserialize, Serialize};
use wildmatch::WildMatchPattern;

use crate::Symbol;
use crate::datum::Datum;
use crate::expr::{Expr, World, spell};
use crate::ids::VarId;
use crate::intrinsic::Intrinsic;

/// A name in which `*` stands for any text.
pub type Glob = WildMatchPattern<'*', '\0'>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Name {
    Exact(Symbol),
    Glob(Glob),
    /// A name with parts that are known only after the match, and a glob of all that it can be.
    Computed(Expr, Glob),
}

impl Name {
    /// Whether some match could give this name.
    pub fn admits(&self, name: &str) -> bool {
        match self {
            Name::Exact(exact) => **exact == *name,
            Name::Glob(glob) | Name::Computed(_, glob) => glob.matches(name),
        }
    }

    /// The name with `*` for whatever is not fixed.
    pub fn outline(&self) -> String {
        match self {
            Name::Exact(exact) => exact.to_string(),
            Name::Glob(glob) | Name::Computed(_, glob) => glob.pattern(),
        }
    }

    /// Whether it is written with a `*`.
    pub fn has_wildcard(&self) -> bool {
        let is_wild = |part: &Expr| {
            part.constant().and_then(Datum::as_text).is_some_and(|text| text.bytes().any(|it| it == b'*'))
        };
        match self {
            Name::Exact(_) => false,
            Name::Glob(_) => true,
            Name::Computed(spelling, _) => spelling.operands().iter().any(is_wild),
        }
    }

    /// Whether [`Self::fits`] binds variables.
    pub fn captures(&self) -> bool {
        let Name::Computed(spelling, _) = self else { return false };
        spelling.operands().iter().any(|part| matches!(part, Expr::Capture(_)))
    }

    /// Whether this is the name `found`, once the variables of the match are bound. If it is, each
    /// [`Expr::Capture`] is bound to its part.
    pub fn fits(&self, found: &str, world: &mut dyn World) -> bool {
        let Name::Computed(spelling, _) = self else { return self.admits(found) };
        if self.captures() {
            return capture(spelling.operands(), found, world).is_some();
        }
        if self.has_wildcard() {
            return spelling.evaluate(world).as_text().is_some_and(|spelt| Glob::new(spelt).matches(found));
        }
        let Expr::Spell(parts) = spelling else { return spelling.evaluate(world).as_text() == Some(found) };
        let mut spelt = String::with_capacity(found.len());
        spell(parts, world, &mut spelt).is_some() && spelt == found
    }

    /// Whether one function may answer to both names. An intrinsic answers to its name with and without
    /// its suffixes, and only LLVM knows them all.
    pub(crate) fn can_meet(&self, other: &Name) -> bool {
        let (own, other) = (self.outline(), other.outline());
        let is_base = |base: &str, full: &str| {
            full.starts_with("llvm.") && (base.contains('*') || full.starts_with(&format!("{base}.")))
        };
        meet_names(&own, &other).is_some() || is_base(&own, &other) || is_base(&other, &own)
    }
}

/// A stretch of a name that can be any text, and the fixed text after it.
struct Gap {
    variable: Option<VarId>,
    followed_by: String,
}

/// Binds the captures among `parts` so that they spell `found`. Each takes the shortest text that it can.
fn capture(parts: &[Expr], found: &str, world: &mut dyn World) -> Option<()> {
    let (mut start, mut gaps) = (String::new(), Vec::<Gap>::new());
    for part in parts {
        if let Expr::Capture(variable) = *part
            && world.variable(variable).is_none()
        {
            gaps.push(Gap { variable: Some(variable), followed_by: String::new() });
            continue;
        }
        let mut text = String::new();
        part.evaluate(world).spell(&mut text)?;
        for character in text.chars() {
            if character == '*' && part.constant().is_some() {
                gaps.push(Gap { variable: None, followed_by: String::new() });
            } else {
                gaps.last_mut().map_or(&mut start, |gap| &mut gap.followed_by).push(character);
            }
        }
    }
    let (mut rest, mut taken) = (found.strip_prefix(&start)?, Vec::<(VarId, &str)>::new());
    for (index, gap) in gaps.iter().enumerate() {
        let is_last = index + 1 == gaps.len();
        let (text, after) = if is_last {
            (rest.strip_suffix(&gap.followed_by)?, "")
        } else {
            rest.split_once(&gap.followed_by)?
        };
        if taken.iter().any(|&(variable, earlier)| Some(variable) == gap.variable && earlier != text) {
            return None;
        }
        taken.extend(gap.variable.map(|variable| (variable, text)));
        rest = after;
    }
    if !rest.is_empty() {
        return None;
    }
    taken.into_iter().for_each(|(variable, text)| world.bind(variable, Datum::text(text)));
    Some(())
}

/// The text before the first `*`.
pub(crate) fn fixed_start(outline: &str) -> &str {
    outline.split('*').next().unwrap_or(outline)
}

/// Whether every name that `name` stands for is one that `pattern` does.
pub(crate) fn covers_name(pattern: &str, name: &str) -> bool {
    pattern == name
        || pattern == Intrinsic::base_name(name)
        || pattern.contains('*') && Glob::new(pattern).matches(name)
}

/// The more exact of two names, if they can be one.
pub(crate) fn meet_names<'n>(a: &'n str, b: &'n str) -> Option<&'n str> {
    if covers_name(a, b) {
        Some(b)
    } else if covers_name(b, a) || fixed_ends_agree(a, b) {
        Some(a)
    } else {
        None
    }
}

/// Whether two names with a `*` can start alike and end alike.
fn fixed_ends_agree(a: &str, b: &str) -> bool {
    let (Some((_, a_end)), Some((_, b_end))) = (a.rsplit_once('*'), b.rsplit_once('*')) else { return false };
    let (a_start, b_start) = (fixed_start(a), fixed_start(b));
    (a_start.starts_with(b_start) || b_start.starts_with(a_start))
        && (a_end.ends_with(b_end) || b_end.ends_with(a_end))
}

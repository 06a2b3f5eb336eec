//! The `memory` attribute, between LLVM's text for it and its number.
//!
//! The number has two bits for each location: `argmem` lowest, then `inaccessiblemem`. All the higher pairs
//! of a `u32` are other memory.

pub(crate) const ACCESSES: [&str; 4] = ["none", "read", "write", "readwrite"];
pub(crate) const LOCATIONS: [&str; 2] = ["argmem", "inaccessiblemem"];

/// What a function without the attribute may do.
pub(crate) const ANY_ACCESS: u64 = u32::MAX as u64;

/// The low bit of every pair.
const EACH_LOCATION: u64 = 0x5555_5555;

/// Reads text such as `read, argmem: readwrite`.
pub(crate) fn encode(text: &str) -> Option<u64> {
    let access = |word: &str| ACCESSES.iter().position(|known| *known == word.trim()).map(|it| it as u64);
    let mut bits = 0;
    for (index, part) in text.split(',').enumerate() {
        match part.split_once(':') {
            None if index == 0 => bits = access(part)? * EACH_LOCATION,
            None => return None,
            Some((location, word)) => {
                let shift = 2 * LOCATIONS.iter().position(|known| *known == location.trim())?;
                bits = bits & !(3 << shift) | access(word)? << shift;
            }
        }
    }
    Some(bits)
}

/// The shortest text for a number, as LLVM prints it.
pub(crate) fn decode(bits: u64) -> String {
    let access = |location: usize| (bits >> (2 * location) & 3) as usize;
    let other = (LOCATIONS.len()..16).fold(0, |all, location| all | access(location));
    let mut parts = Vec::new();
    for (location, name) in LOCATIONS.iter().enumerate() {
        if access(location) != other {
            parts.push(format!("{name}: {}", ACCESSES[access(location)]));
        }
    }
    if other != 0 || parts.is_empty() {
        parts.insert(0, ACCESSES[other].into());
    }
    parts.join(", ")
}

//! Flags: the promises that an instruction can make.

use std::fmt;

use serde::{Deserialize, Serialize};

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
    pub struct Flags: u32 {
        // The fast-math flags have the bits that LLVM gives them.
        const REASSOC = 1;
        const NNAN = 1 << 1;
        const NINF = 1 << 2;
        const NSZ = 1 << 3;
        const ARCP = 1 << 4;
        const CONTRACT = 1 << 5;
        const AFN = 1 << 6;
        const FAST = 0x7f;

        const NUW = 1 << 7;
        const NSW = 1 << 8;
        const EXACT = 1 << 9;
        const DISJOINT = 1 << 10;
        const NNEG = 1 << 11;
        const SAMESIGN = 1 << 12;
        const NUSW = 1 << 13;
        /// `inbounds` implies `nusw`.
        const INBOUNDS = 1 << 14 | Self::NUSW.bits();
    }
}

/// Each flag's word. A flag comes before those that it implies.
pub(crate) const FLAG_WORDS: [(&str, Flags); 16] = [
    ("fast", Flags::FAST),
    ("reassoc", Flags::REASSOC),
    ("nnan", Flags::NNAN),
    ("ninf", Flags::NINF),
    ("nsz", Flags::NSZ),
    ("arcp", Flags::ARCP),
    ("contract", Flags::CONTRACT),
    ("afn", Flags::AFN),
    ("inbounds", Flags::INBOUNDS),
    ("nusw", Flags::NUSW),
    ("nuw", Flags::NUW),
    ("nsw", Flags::NSW),
    ("exact", Flags::EXACT),
    ("disjoint", Flags::DISJOINT),
    ("nneg", Flags::NNEG),
    ("samesign", Flags::SAMESIGN),
];

impl Flags {
    pub fn from_word(word: &str) -> Option<Flags> {
        FLAG_WORDS.iter().find(|row| row.0 == word).map(|row| row.1)
    }

    /// The fewest words that spell the set.
    pub fn words(self) -> impl Iterator<Item = &'static str> {
        let mut left = self;
        FLAG_WORDS.into_iter().filter_map(move |(word, flag)| {
            let present = left.contains(flag);
            left.remove(if present { flag } else { Flags::empty() });
            present.then_some(word)
        })
    }
}

impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words().collect::<Vec<_>>().join(", "))
    }
}

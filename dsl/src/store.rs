//! The parts of stored files that are read only when they are needed.

use std::cell::RefCell;
use std::fmt;
use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

use crate::ids::FactId;
use crate::source::FileId;

/// Those parts, and what the stored files and facts are in one rule set.
pub(crate) struct Store {
    pub(crate) bytes: &'static [u8],
    /// `None` for a file that is not loaded.
    pub(crate) files: Vec<Option<FileId>>,
    /// `None` for a fact that is not declared, or has another sort.
    pub(crate) facts: Vec<Option<FactId>>,
}

/// Where a value starts in a [`Store`].
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Offset(u32);

/// A list of them that is used without being read.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Offsets<'b>(pub(crate) &'b [u8]);

thread_local! {
    /// The store that is being read. serde passes no context down to the ids inside a value.
    static READING: RefCell<Option<Arc<Store>>> = const { RefCell::new(None) };
}

impl Store {
    /// The value has the ids of the rule set, not those that were stored.
    pub(crate) fn read<T: Deserialize<'static>>(self: &Arc<Self>, offset: Offset) -> T {
        READING.set(Some(self.clone()));
        let value = decode(&self.bytes[offset.0 as usize..]);
        READING.set(None);
        value
    }
}

impl<'de> Deserialize<'de> for FileId {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let stored = u32::deserialize(from)? as usize;
        let id = READING.with_borrow(|store| store.as_ref()?.files[stored]);
        Ok(id.expect("a stored item refers only to files that its own imports"))
    }
}

impl<'de> Deserialize<'de> for FactId {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let stored = u32::deserialize(from)? as usize;
        let id = READING.with_borrow(|store| store.as_ref()?.facts[stored]);
        Ok(id.expect("a stored item is used only if its facts are declared"))
    }
}

impl Offset {
    /// Adds a value to the bytes of a store.
    pub(crate) fn append(bytes: &mut Vec<u8>, value: &impl Serialize) -> Offset {
        let offset = Offset(bytes.len() as u32);
        bytes.extend(encode(value));
        offset
    }

    /// As an element of [`Offsets`].
    pub(crate) fn to_bytes(self) -> [u8; 4] {
        self.0.to_le_bytes()
    }
}

impl Offsets<'_> {
    pub(crate) fn len(self) -> usize {
        self.0.len() / size_of::<Offset>()
    }

    pub(crate) fn get(self, index: usize) -> Offset {
        Offset(u32::from_le_bytes(self.0.as_chunks().0[index]))
    }
}

/// A value that may still be in a store.
pub(crate) struct Lazy<T> {
    stored: Option<(Arc<Store>, Offset)>,
    read: OnceLock<Box<T>>,
}

impl<T: DeserializeOwned> Lazy<T> {
    pub(crate) fn new(store: &Arc<Store>, offset: Offset) -> Self {
        Lazy { stored: Some((store.clone(), offset)), read: OnceLock::new() }
    }

    #[inline]
    pub(crate) fn get(&self) -> &T {
        self.read.get_or_init(|| {
            let (store, offset) = self.stored.as_ref().expect("only a stored value is unread");
            store.read(*offset)
        })
    }
}

impl<T> From<T> for Lazy<T> {
    fn from(value: T) -> Self {
        Lazy { stored: None, read: Box::new(value).into() }
    }
}

impl<T: DeserializeOwned + fmt::Debug> fmt::Debug for Lazy<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("every part of a rule set has a known length")
}

/// The value that `bytes` start with.
pub(crate) fn decode<'b, T: Deserialize<'b>>(bytes: &'b [u8]) -> T {
    postcard::from_bytes(bytes).expect("this very version of the crate wrote the bytes")
}

/// The values that `bytes` are made of.
pub(crate) fn decode_each<'b, T: Deserialize<'b>>(mut bytes: &'b [u8]) -> impl Iterator<Item = T> {
    std::iter::from_fn(move || {
        if bytes.is_empty() {
            return None;
        }
        let (value, rest) = postcard::take_from_bytes(bytes).expect("this crate wrote the bytes");
        bytes = rest;
        Some(value)
    })
}

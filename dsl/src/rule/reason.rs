//! The comment right above an item.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

/// Few runs show one, so a stored one is taken for text only when it is read.
#[derive(Clone)]
pub struct Reason(Cow<'static, [u8]>);

impl Reason {
    pub(crate) fn new(text: &str) -> Self {
        Reason(Vec::from(text).into())
    }

    pub(crate) fn stored(text: &'static [u8]) -> Self {
        Reason(text.into())
    }
}

impl Deref for Reason {
    type Target = str;

    fn deref(&self) -> &str {
        str::from_utf8(&self.0).expect("it was made from a string")
    }
}

impl fmt::Debug for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}

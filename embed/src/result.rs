//! A result, and the functions that read it.

use std::ffi::{c_char, c_void};
use std::ptr::null;

use gpufix_rewrite::embedded::{Level, Report};

use crate::message::Arena;
use crate::{gpufix_firing, gpufix_message};

/// What came of a call. It owns all that is read from it. A NULL result reads as a failure.
pub struct gpufix_result {
    is_ok: bool,
    is_changed: bool,
    /// With a zero after them.
    bytes: Option<Vec<u8>>,
    text: *const c_char,
    messages: *const gpufix_message,
    firings: *const gpufix_firing,
    _arena: Arena,
}

impl gpufix_result {
    pub(crate) fn new(Report { messages, is_changed, mut bytes, fired }: Report) -> Box<Self> {
        let mut arena = Arena::default();
        let paragraphs: Vec<_> = messages.iter().map(|message| message.plain() + "\n").collect();
        if let Some(bytes) = &mut bytes {
            bytes.push(0);
        }
        Box::new(gpufix_result {
            is_ok: messages.iter().all(|message| message.level != Level::Error),
            is_changed,
            bytes,
            text: arena.text(&paragraphs.join("\n")),
            messages: arena.messages(&messages),
            firings: arena.firings(&fired),
            _arena: arena,
        })
    }
}

/// Whether the call succeeded. There may be warnings all the same.
#[unsafe(no_mangle)]
pub extern "C" fn gpufix_ok(result: Option<&gpufix_result>) -> bool {
    result.is_some_and(|result| result.is_ok)
}

/// False only if the module is as it was. That holds after a failure of `gpufix_run` too.
#[unsafe(no_mangle)]
pub extern "C" fn gpufix_changed(result: Option<&gpufix_result>) -> bool {
    result.is_some_and(|result| result.is_changed)
}

/// The module that `gpufix_rewrite` wrote, or NULL. A zero follows it, which `*size` does not count. `size` may
/// be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpufix_bytes(result: Option<&gpufix_result>, size: *mut usize) -> *const c_void {
    let bytes = result.and_then(|result| result.bytes.as_ref());
    if !size.is_null() {
        // SAFETY: the caller gives a place for a number.
        unsafe { size.write(bytes.map_or(0, |bytes| bytes.len() - 1)) };
    }
    bytes.map_or(null(), |bytes| bytes.as_ptr().cast())
}

/// All messages as the command prints them, without colour. Their wording may change between releases.
#[unsafe(no_mangle)]
pub extern "C" fn gpufix_messages(result: Option<&gpufix_result>) -> *const c_char {
    result.map_or(c"error: `result` is a null pointer\n".as_ptr(), |result| result.text)
}

/// The same as data, or NULL if there are none.
#[unsafe(no_mangle)]
pub extern "C" fn gpufix_first_message(result: Option<&gpufix_result>) -> *const gpufix_message {
    result.map_or(null(), |result| result.messages)
}

/// The rules that fired, or NULL if none did or a rule stopped the run.
#[unsafe(no_mangle)]
pub extern "C" fn gpufix_first_firing(result: Option<&gpufix_result>) -> *const gpufix_firing {
    result.map_or(null(), |result| result.firings)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpufix_result_free(result: *mut gpufix_result) {
    if !result.is_null() {
        // SAFETY: it came from a box, and the caller is done with it.
        drop(unsafe { Box::from_raw(result) });
    }
}

//! What a result says, as structures that C can read.

use std::any::Any;
use std::ffi::{CString, c_char, c_void};
use std::ptr::null;
use std::rc::Rc;

use engine::Frame;
use gpufix_rewrite::embedded::{Kind, Level, Message};

pub type LLVMValueRef = *mut c_void;

/// A result has failed exactly if it has an error.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum gpufix_level {
    GPUFIX_ERROR,
    GPUFIX_WARNING,
    GPUFIX_NOTE,
}

/// What a message finds fault with. A later release may add kinds.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum gpufix_kind {
    /// An argument, an option, a pattern file or a target.
    GPUFIX_SETUP,
    /// The module as it came.
    GPUFIX_INPUT,
    /// Code that an `illegal` or a `warn` item matches.
    GPUFIX_ILLEGAL,
    /// A rule: it cannot be applied, makes invalid IR, never stops, or ran out of fuel.
    GPUFIX_RULE,
    /// This library.
    GPUFIX_BUG,
}

/// A place in a file.
#[repr(C)]
pub struct gpufix_frame {
    /// The call that this code was inlined at, or NULL.
    pub next: *const gpufix_frame,
    /// As the source spells it.
    pub function: *const c_char,
    pub file: *const c_char,
    /// From 1, like `column`. Either is 0 if it is not known.
    pub line: u32,
    pub column: u32,
}

/// What the command shows as one message with several places comes once for each.
#[repr(C)]
pub struct gpufix_message {
    /// The next message of the result, or NULL.
    pub next: *const gpufix_message,
    pub level: gpufix_level,
    pub kind: gpufix_kind,
    /// One line, such as the reason that an `illegal` item gives.
    pub text: *const c_char,
    /// The lines that the command prints below that.
    pub detail: *const c_char,
    /// The name of the rule that it is about.
    pub rule: *const c_char,
    /// The place in a pattern file, a target or an opcode table that it is about, or NULL.
    pub pattern: *const gpufix_frame,
    /// The function, variable or alias that it is about, as the IR spells it: "@kernel".
    pub function: *const c_char,
    /// The instruction, block, argument or symbol that it is about, as the IR spells it.
    pub code: *const c_char,
    /// That value, or what rules have made of it, as `gpufix_run` left the module. NULL if there is none.
    pub value: LLVMValueRef,
    /// Its place in the source program, or NULL without debug information.
    pub frames: *const gpufix_frame,
}

/// A rule that fired, and how often it did.
#[repr(C)]
pub struct gpufix_firing {
    /// The next, in the order of the pattern files, or NULL.
    pub next: *const gpufix_firing,
    pub rule: *const c_char,
    pub count: u64,
}

/// Owns all that a result points at. Moving a `Box` would void the pointers into it, and moving an `Rc` does not.
#[derive(Default)]
pub(crate) struct Arena(Vec<Rc<dyn Any>>);

impl Arena {
    fn keep<T: Any>(&mut self, value: T) -> *const T {
        let value = Rc::new(value);
        self.0.push(value.clone());
        Rc::as_ptr(&value)
    }

    pub(crate) fn text(&mut self, text: &str) -> *const c_char {
        let text = Rc::new(CString::new(text.replace('\0', "\\00")).unwrap_or_default());
        self.0.push(text.clone());
        text.as_ptr()
    }

    fn frames(&mut self, frames: &[Frame]) -> *const gpufix_frame {
        frames.iter().rfold(null(), |next, frame| {
            let (function, file) = (self.text(&frame.function), self.text(&frame.file));
            self.keep(gpufix_frame { next, function, file, line: frame.line, column: frame.column })
        })
    }

    pub(crate) fn firings(&mut self, fired: &[(String, u64)]) -> *const gpufix_firing {
        fired.iter().rfold(null(), |next, (rule, count)| {
            let rule = self.text(rule);
            self.keep(gpufix_firing { next, rule, count: *count })
        })
    }

    pub(crate) fn messages(&mut self, messages: &[Message]) -> *const gpufix_message {
        messages
            .iter()
            .flat_map(Message::by_place)
            .rfold(null(), |next, message| self.message(&message, next))
    }

    fn message(&mut self, message: &Message, next: *const gpufix_message) -> *const gpufix_message {
        let place = message.places().next().cloned().unwrap_or_default();
        let data = gpufix_message {
            next,
            level: match message.level {
                Level::Error => gpufix_level::GPUFIX_ERROR,
                Level::Warning => gpufix_level::GPUFIX_WARNING,
                Level::Note => gpufix_level::GPUFIX_NOTE,
            },
            kind: match message.kind {
                Kind::Setup => gpufix_kind::GPUFIX_SETUP,
                Kind::Input => gpufix_kind::GPUFIX_INPUT,
                Kind::Illegal => gpufix_kind::GPUFIX_ILLEGAL,
                Kind::Rule => gpufix_kind::GPUFIX_RULE,
                Kind::Bug => gpufix_kind::GPUFIX_BUG,
            },
            text: self.text(&message.headline),
            detail: self.text(message.plain().split_once('\n').map_or("", |(_, detail)| detail)),
            rule: self.text(message.rule.as_deref().unwrap_or_default()),
            pattern: self.frames(message.pattern.as_slice()),
            function: self.text(&place.function),
            code: self.text(&place.text),
            value: std::ptr::with_exposed_provenance_mut(place.handle),
            frames: self.frames(&place.source),
        };
        self.keep(data)
    }
}

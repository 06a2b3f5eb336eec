//! The functions that do work, behind a guard against null pointers and panics.

use std::ffi::{CStr, OsStr, c_char, c_int, c_void};
use std::fmt::Display;
use std::os::unix::ffi::OsStrExt;
use std::panic::{self, AssertUnwindSafe};
use std::ptr::null_mut;
use std::sync::Once;

use gpufix_rewrite::embedded::{Kind, Level, Message, Report, Rules};
use gpufix_rewrite::{Error, Format};
use lowering::LiveModule;

use crate::{gpufix_llvm_version, gpufix_result};

pub type LLVMModuleRef = *mut c_void;

/// Compiled patterns and facts. They never change, so any number of threads may share them.
pub struct gpufix_rules(Rules);

/// Compiles rules from the options that `gpufix-rewrite --help` lists under "Rules". `argv` has no name of a
/// program. The result is NULL on failure. Unless `failure` is NULL, `*failure` becomes a result to be freed in
/// that case, and NULL in any other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpufix_load(
    argc: c_int,
    argv: *const *const c_char,
    failure: *mut *mut gpufix_result,
) -> *mut gpufix_rules {
    let load = || {
        let (built_for, (found, ..)) = (gpufix_llvm_version(), lowering::llvm_version());
        if found != built_for {
            return Err(misuse(format_args!(
                "this library was built for LLVM {built_for}, and the program has LLVM {found}"
            )));
        }
        // SAFETY: the caller gives so many strings.
        let options = unsafe { strings(argc, argv, "argv") }?;
        Rules::load(options.iter().map(|option| OsStr::from_bytes(option.to_bytes()).into()).collect())
    };
    // SAFETY: the caller gives null or a place for a pointer.
    hand_over(load, unsafe { failure.as_mut() })
}

/// Gives the same rules with some facts set anew, each as in "macos=15". Nothing is compiled again, so this is
/// cheap enough for each run. Either of the two may be freed first. Failure is as for `gpufix_load`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpufix_with_facts(
    rules: *const gpufix_rules,
    count: c_int,
    facts: *const *const c_char,
    failure: *mut *mut gpufix_result,
) -> *mut gpufix_rules {
    let derive = || {
        // SAFETY: the caller gives null or live rules, and so many strings.
        let (rules, facts) = unsafe { (required(rules, "rules")?, strings(count, facts, "facts")?) };
        rules.0.with_facts(&Vec::from_iter(facts.iter().map(|fact| fact.to_string_lossy().into_owned())))
    };
    // SAFETY: the caller gives null or a place for a pointer.
    hand_over(derive, unsafe { failure.as_mut() })
}

/// Results outlive their rules.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpufix_rules_free(rules: *mut gpufix_rules) {
    if !rules.is_null() {
        // SAFETY: they came from `hand_over`, and the caller is done with them.
        drop(unsafe { Box::from_raw(rules) });
    }
}

/// Rewrites bitcode, LLVM's text or Machine IR, which messages call `name`. An LLVM module comes back as
/// bitcode unless `text` is set. Damaged bitcode can crash LLVM's reader, and the process with it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpufix_rewrite(
    rules: *const gpufix_rules,
    name: *const c_char,
    bytes: *const c_void,
    size: usize,
    text: bool,
) -> *mut gpufix_result {
    Box::into_raw(guarded(|| {
        // SAFETY: the caller gives null, or live rules, a string and so many bytes.
        let (rules, name, bytes) = unsafe {
            (required(rules, "rules")?, string(name, "name")?, array(bytes.cast::<u8>(), size, "bytes")?)
        };
        Ok(rules.0.rewrite(&name.to_string_lossy(), bytes, if text { Format::Text } else { Format::Bitcode }))
    }))
}

/// Rewrites a module in place. Only libgpufix_llvm has this function. No other thread may use the module's
/// context meanwhile.
///
/// The handles of values that no rule touched, and of functions whose type did not change, stay good. Find any
/// other function again by its name. A module that came in valid is valid after a failure too, but is not fit to
/// be compiled: it may be partly rewritten, and a function that a rule made invalid is left with only a trap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpufix_run(rules: *const gpufix_rules, module: LLVMModuleRef) -> *mut gpufix_result {
    Box::into_raw(guarded(|| {
        // SAFETY: the caller gives null or live rules, and null or a module that is ours until we return.
        let (rules, module) = unsafe { (required(rules, "rules")?, LiveModule::new(module)) };
        Ok(rules.0.run(module.ok_or_else(|| null("module"))?))
    }))
}

/// Turns a panic into a failed result, also one that comes while the messages are drawn.
pub(crate) fn guarded(work: impl FnOnce() -> Result<Report, Error>) -> Box<gpufix_result> {
    // The library has a copy of Rust's runtime to itself, so this silences no panic of a host.
    static SILENCE: Once = Once::new();
    if !cfg!(test) {
        SILENCE.call_once(|| panic::set_hook(Box::new(|_| {})));
    }
    let work = || gpufix_result::new(work().unwrap_or_else(Report::from));
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let why = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        let text =
            format!("gpufix panicked; this is a bug, so please report it\n{}", why.unwrap_or_default());
        let messages = vec![Message::new(Level::Error, text).of(Kind::Bug)];
        gpufix_result::new(Report { messages, is_changed: true, ..Report::default() })
    })
}

fn hand_over(
    make: impl FnOnce() -> Result<Rules, Error>,
    failure: Option<&mut *mut gpufix_result>,
) -> *mut gpufix_rules {
    let mut rules = null_mut();
    let result = guarded(|| {
        rules = Box::into_raw(Box::new(gpufix_rules(make()?)));
        Ok(Report::default())
    });
    if let Some(failure) = failure {
        *failure = if rules.is_null() { Box::into_raw(result) } else { null_mut() };
    }
    rules
}

fn misuse(why: impl Display) -> Error {
    Message::new(Level::Error, why).into()
}

fn null(parameter: &str) -> Error {
    misuse(format_args!("`{parameter}` is a null pointer"))
}

/// The pointer must be null or good for `'a`. So must those of the functions below.
unsafe fn required<'a, T>(pointer: *const T, parameter: &str) -> Result<&'a T, Error> {
    // SAFETY: as stated.
    unsafe { pointer.as_ref() }.ok_or_else(|| null(parameter))
}

unsafe fn array<'a, T>(start: *const T, length: usize, parameter: &str) -> Result<&'a [T], Error> {
    match length {
        0 => Ok(&[]),
        _ if start.is_null() => Err(null(parameter)),
        // SAFETY: as stated.
        _ => Ok(unsafe { std::slice::from_raw_parts(start, length) }),
    }
}

unsafe fn string<'a>(start: *const c_char, parameter: &str) -> Result<&'a CStr, Error> {
    if start.is_null() {
        return Err(null(parameter));
    }
    // SAFETY: as stated.
    Ok(unsafe { CStr::from_ptr(start) })
}

unsafe fn strings<'a>(
    count: c_int,
    list: *const *const c_char,
    parameter: &str,
) -> Result<Vec<&'a CStr>, Error> {
    let count =
        count.try_into().map_err(|_| misuse(format_args!("the length of `{parameter}` is {count}")))?;
    // SAFETY: as stated.
    let list = unsafe { array(list, count, parameter) }?.iter().enumerate();
    // SAFETY: as stated.
    list.map(|(index, &start)| unsafe { string(start, &format!("{parameter}[{index}]")) }).collect()
}

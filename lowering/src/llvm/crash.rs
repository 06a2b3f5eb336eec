//! Turns a crash inside LLVM into a message. Its bitcode reader crashes on some damaged files, and a
//! signal handler costs less than reading in a child process.

use std::ffi::{CStr, c_char, c_int};
use std::sync::atomic::{AtomicPtr, Ordering};

static MESSAGE: AtomicPtr<String> = AtomicPtr::new(std::ptr::null_mut());

/// From now on, a crash prints the message of [`blame_crashes`] and ends the process with status 1.
pub fn catch_crashes() {
    unsafe {
        inkwell::support::error_handling::install_fatal_error_handler(on_fatal_error);
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_signal as *const () as usize;
        // Rust has set up the stack on which a stack overflow can be handled.
        action.sa_flags = libc::SA_ONSTACK;
        for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGABRT, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP]
        {
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

/// Sets what a crash prints. Only one thread of the process may be at work.
pub fn blame_crashes(message: String) {
    let earlier = MESSAGE.swap(Box::into_raw(Box::new(message)), Ordering::SeqCst);
    if !earlier.is_null() {
        drop(unsafe { Box::from_raw(earlier) });
    }
}

extern "C" fn on_signal(_: c_int) {
    exit(&[]);
}

extern "C" fn on_fatal_error(reason: *const c_char) {
    exit(&[b"LLVM says: ", unsafe { CStr::from_ptr(reason) }.to_bytes(), b"\n"]);
}

/// Allocates nothing, because the heap may be what is broken.
fn exit(more: &[&[u8]]) -> ! {
    unsafe {
        let message = MESSAGE.load(Ordering::SeqCst).as_ref().map(String::as_bytes);
        for part in message.iter().chain(more) {
            libc::write(libc::STDERR_FILENO, part.as_ptr().cast(), part.len());
        }
        libc::_exit(1)
    }
}

//! What the command does to its own process, which must have one thread.
//!
//! LLVM's bitcode reader crashes on some damaged files. A signal handler turns that into a message, and
//! a batch reads in child processes, so that a crash costs one input.

use std::ffi::{CStr, c_char, c_int};
use std::sync::atomic::{AtomicPtr, Ordering};

static MESSAGE: AtomicPtr<String> = AtomicPtr::new(std::ptr::null_mut());

/// From now on, a crash prints the message of [`blame_crashes`] and ends the process with status 1.
pub fn catch_crashes() {
    unsafe {
        inkwell::support::error_handling::install_fatal_error_handler(on_fatal_error);
        // Then a write past the limit on a file's size fails like any other.
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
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

/// Sets what a crash prints.
pub fn blame_crashes(message: String) {
    let earlier = MESSAGE.swap(Box::into_raw(Box::new(message)), Ordering::SeqCst);
    if !earlier.is_null() {
        drop(unsafe { Box::from_raw(earlier) });
    }
}

/// Puts the heap that a large input will need on huge pages. LLVM walks its module several times, and
/// this spares it most of its page faults and many misses of the TLB.
pub fn expect_input(bytes: usize) {
    /// A module in memory is some twenty times its bitcode.
    const GROWTH: usize = 24;
    const LARGE: std::ops::Range<usize> = 1 << 20..1 << 25;
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if LARGE.contains(&bytes) {
        unsafe {
            // The heap grows by the padding when it is next too small, and stays that size.
            libc::mallopt(libc::M_TOP_PAD, (bytes * GROWTH) as c_int);
            libc::mallopt(libc::M_MMAP_THRESHOLD, LARGE.end as c_int);
            let start = libc::sbrk(0);
            libc::free(std::hint::black_box(libc::malloc(LARGE.start * 4)));
            libc::madvise(start, libc::sbrk(0).addr() - start.addr(), libc::MADV_HUGEPAGE);
        }
    }
}

/// A copy of this process. Dropping it waits for it to end.
pub struct Child(libc::pid_t);

/// Returns `None` in the copy.
pub fn fork() -> std::io::Result<Option<Child>> {
    match unsafe { libc::fork() } {
        -1 => Err(std::io::Error::last_os_error()),
        0 => Ok(None),
        child => Ok(Some(Child(child))),
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        unsafe { libc::waitpid(self.0, std::ptr::null_mut(), 0) };
    }
}

/// Holds back an interrupt until `work` is done.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    unsafe {
        let (mut held, mut before) = std::mem::zeroed();
        libc::sigemptyset(&mut held);
        for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT] {
            libc::sigaddset(&mut held, signal);
        }
        libc::sigprocmask(libc::SIG_BLOCK, &held, &mut before);
        let result = work();
        libc::sigprocmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        result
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

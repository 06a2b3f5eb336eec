//! What the command does to its own process, which must have one thread.
//!
//! LLVM's bitcode reader crashes on some damaged files. A signal handler turns that into a message, and
//! a batch reads in child processes, so that a crash costs one input.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int};
use std::fs::File;
use std::hint::black_box;
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, RawFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicI32, AtomicPtr, Ordering};

/// What a child is sent when its parent ends. `SIGTERM` will not do, because the user may ignore that.
const ORPHANED: c_int = libc::SIGUSR2;

static BLAME: AtomicPtr<Blame> = AtomicPtr::new(null_mut());
static CRASH_LOG: AtomicI32 = AtomicI32::new(libc::STDERR_FILENO);

thread_local! {
    static IS_READING: Cell<bool> = const { Cell::new(false) };
    /// The name of the file to link that LLVM is reading.
    static LINKING: Cell<Option<*const str>> = const { Cell::new(None) };
}

/// What a crash prints.
pub struct Blame {
    /// While LLVM reads and verifies an input.
    pub input: String,
    /// Before and after the name of a file to link, while LLVM reads and verifies a part of that.
    pub linked: [String; 2],
    /// At any other time.
    pub tool: String,
}

/// From now on, a crash prints what [`blame_crashes`] was given and ends the process with status 1.
pub fn catch_crashes() {
    // SAFETY: both handlers only write and exit, and a zeroed `sigaction` is valid.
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
            libc::sigaction(signal, &action, null_mut());
        }
    }
}

/// Has Linux map the heap that a usual kernel needs in one call, which costs half as much as a fault for each page.
pub fn map_heap() {
    const USUAL_HEAP: usize = 640 << 10;
    // glibc maps a block this large apart, and keeps smaller ones in its heap only once it has freed one.
    drop(black_box(Vec::<u8>::with_capacity(2 * USUAL_HEAP)));
    #[cfg(target_os = "linux")]
    {
        let mut block = Vec::<u8>::with_capacity(USUAL_HEAP);
        let skipped = block.as_ptr().align_offset(4096);
        // SAFETY: the range is inside the block, and what it holds does not change. A refusal costs only time.
        unsafe {
            libc::madvise(
                block.as_mut_ptr().add(skipped).cast(),
                USUAL_HEAP - skipped,
                libc::MADV_POPULATE_WRITE,
            )
        };
    }
}

/// Sets what a crash prints.
pub fn blame_crashes(blame: Blame) {
    let earlier = BLAME.swap(Box::into_raw(Box::new(blame)), Ordering::SeqCst);
    if !earlier.is_null() {
        // SAFETY: it came from a box, and a handler that has loaded it never returns to this thread.
        drop(unsafe { Box::from_raw(earlier) });
    }
}

/// Has a crash print to `log`, which must stay open, instead of standard error.
pub fn log_crashes(log: BorrowedFd<'_>) {
    CRASH_LOG.store(log.as_raw_fd(), Ordering::SeqCst);
}

/// Blames the input for a crash in `read`.
pub(super) fn while_reading<T>(read: impl FnOnce() -> T) -> T {
    IS_READING.set(true);
    let result = read();
    IS_READING.set(false);
    result
}

/// Blames a file to link for a crash in `read`.
pub(super) fn while_linking<T>(file: &str, read: impl FnOnce() -> T) -> T {
    /// Takes the name away even in a panic.
    struct Named;
    impl Drop for Named {
        fn drop(&mut self) {
            LINKING.set(None);
        }
    }
    LINKING.set(Some(file));
    let _named = Named;
    read()
}

extern "C" fn on_signal(_: c_int) {
    exit(&[]);
}

extern "C" fn on_fatal_error(reason: *const c_char) {
    // SAFETY: LLVM passes a C string that outlives the call.
    exit(&[b"LLVM says: ", unsafe { CStr::from_ptr(reason) }.to_bytes(), b"\n"]);
}

/// Allocates nothing, because the heap may be what is broken.
fn exit(more: &[&[u8]]) -> ! {
    // SAFETY: the pointer is null or a box, which is freed only after another has taken its place.
    let blame = unsafe { BLAME.load(Ordering::SeqCst).as_ref() };
    let message = match (blame, LINKING.get()) {
        (None, _) => ["", "", ""],
        // SAFETY: the name is borrowed for as long as it is set.
        (Some(Blame { linked: [before, after], .. }), Some(file)) => {
            [before.as_str(), unsafe { &*file }, after]
        }
        (Some(blame), None) if IS_READING.get() => [blame.input.as_str(), "", ""],
        (Some(blame), None) => [blame.tool.as_str(), "", ""],
    };
    for part in message.map(str::as_bytes).iter().chain(more) {
        // SAFETY: the pointer and the length are those of a slice.
        unsafe { libc::write(CRASH_LOG.load(Ordering::SeqCst), part.as_ptr().cast(), part.len()) };
    }
    // SAFETY: it may be called at any time, also in a signal handler.
    unsafe { libc::_exit(1) }
}

/// A copy of this process. Dropping it waits for it to end.
pub struct Child(libc::pid_t);

/// Returns `None` in the copy, which on Linux ends when this process does, however that happens.
pub fn fork() -> io::Result<Option<Child>> {
    let parent = std::process::id();
    // SAFETY: the process has one thread, so the copy finds no lock held.
    let child = unsafe {
        // If this were ignored, as it may be by inheritance, a child would leave no status.
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        libc::fork()
    };
    match child {
        -1 => Err(io::Error::last_os_error()),
        0 => {
            end_with(parent);
            Ok(None)
        }
        child => Ok(Some(Child(child))),
    }
}

fn end_with(parent: u32) {
    // SAFETY: the default action runs none of our code, and `prctl` is given numbers only.
    unsafe {
        libc::signal(ORPHANED, libc::SIG_DFL);
        libc::sigprocmask(libc::SIG_UNBLOCK, &signal_set(&[ORPHANED]), null_mut());
        #[cfg(target_os = "linux")]
        libc::prctl(libc::PR_SET_PDEATHSIG, ORPHANED as libc::c_ulong);
    }
    // The parent may have ended before the signal was asked for.
    if std::os::unix::process::parent_id() != parent {
        std::process::exit(1);
    }
}

impl Child {
    /// Waits for it to end.
    pub fn wait(self) -> io::Result<ExitStatus> {
        std::mem::ManuallyDrop::new(self).reap()
    }

    fn reap(&self) -> io::Result<ExitStatus> {
        let mut status = 0;
        // SAFETY: it writes to `status` only.
        match unsafe { libc::waitpid(self.0, &mut status, 0) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(ExitStatus::from_raw(status)),
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _ = self.reap();
    }
}

/// Holds back an interrupt until `work` is done.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let held = signal_set(&[libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT, ORPHANED]);
    let mut before = signal_set(&[]);
    // SAFETY: both sets are initialised.
    unsafe { libc::sigprocmask(libc::SIG_BLOCK, &held, &mut before) };
    let result = work();
    // SAFETY: as above.
    unsafe { libc::sigprocmask(libc::SIG_SETMASK, &before, null_mut()) };
    result
}

fn signal_set(signals: &[c_int]) -> libc::sigset_t {
    // SAFETY: a set is plain numbers, and is emptied before it is read.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        for &signal in signals {
            libc::sigaddset(&mut set, signal);
        }
        set
    }
}

/// A copy of a descriptor that the process was started with. The two share their place in the file,
/// which opening `/dev/fd/N` would not.
pub fn inherited(descriptor: RawFd) -> io::Result<File> {
    // SAFETY: `fcntl` refuses a number that is not open, and leaves one that is as it was.
    match unsafe { libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 0) } {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the copy is new, so nothing else owns it.
        copy => Ok(unsafe { File::from_raw_fd(copy) }),
    }
}

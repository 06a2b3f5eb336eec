//! Publishes a value with a releasing store, which the back end rejects below sm_70.

#![no_std]

use core::sync::atomic::{AtomicU32, Ordering};

#[unsafe(no_mangle)]
pub extern "C" fn publish(data: &mut u32, ready: &AtomicU32, value: u32) {
    *data = value;
    ready.store(1, Ordering::Release);
}

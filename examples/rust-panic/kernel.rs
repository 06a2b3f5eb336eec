#![no_std]

/// Formatting the message takes stack slots, and the addresses of code that a GPU cannot call.
#[unsafe(no_mangle)]
pub fn checked_share(total: u32, parts: u32, failures: &mut u32) -> u32 {
    if parts == 0 || total % parts != 0 {
        *failures += 1;
        panic!("{total} does not divide into {parts} parts");
    }
    total / parts
}

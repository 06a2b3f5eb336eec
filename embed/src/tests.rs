//! What a program in C cannot test. The rest is in `../tests`.

use std::ffi::CStr;
use std::path::Path;

use super::*;

#[test]
fn the_header_is_that_of_the_source() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let header = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs")).generate();
    let was_stale = header.unwrap().write_to_file(folder.join("include/gpufix.h"));
    assert!(!was_stale, "include/gpufix.h has been written anew; read the change, and commit it");
}

#[test]
fn a_panic_is_a_failed_result() {
    let result = calls::guarded(|| panic!("at {}", std::hint::black_box(3)));
    let result = Some(&*result);
    assert!(!gpufix_ok(result));
    // SAFETY: the result is live, and has a message.
    let (kind, text) =
        unsafe { ((*gpufix_first_message(result)).kind, CStr::from_ptr(gpufix_messages(result))) };
    assert_eq!(kind, gpufix_kind::GPUFIX_BUG);
    assert_eq!(text, c"error: gpufix panicked; this is a bug, so please report it\n   | at 3\n");
}

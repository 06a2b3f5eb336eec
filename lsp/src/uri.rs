//! Between the URIs of an editor and paths.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// `None` for a buffer that has no file, such as `untitled:1`.
pub(crate) fn to_path(uri: &str) -> Option<PathBuf> {
    let rest = uri.strip_prefix("file:")?;
    let path = rest.strip_prefix("//localhost").or(rest.strip_prefix("//")).unwrap_or(rest);
    if !path.starts_with('/') {
        return None;
    }
    Some(OsString::from_vec(percent_decode_str(path).collect()).into())
}

/// The path must be absolute.
pub(crate) fn from_path(path: &Path) -> String {
    format!("file://{}", percent_encode(path.as_os_str().as_bytes(), ESCAPED))
}

/// What [`dsl::Source::identity`] is for the file of a URI, or will be once that is saved.
pub(crate) fn identity(uri: &str) -> String {
    to_path(uri).map_or(uri.into(), |path| identity_of_path(&path))
}

pub(crate) fn identity_of_path(path: &Path) -> String {
    let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_real_folder).unwrap_or(path.into()).display().to_string()
}

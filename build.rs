//! Lists the libraries and targets that are built into the binary. Their tests are not.

use std::path::Path;
use std::{env, fs, io};

const FOLDERS: [&str; 2] = ["", "targets/"];

fn main() -> io::Result<()> {
    let patterns = Path::new(env!("CARGO_MANIFEST_DIR")).join("patterns");
    let mut rows = Vec::new();
    for folder in FOLDERS {
        for entry in fs::read_dir(patterns.join(folder))? {
            let name = format!("{folder}{}", entry?.file_name().display());
            if name.ends_with(".pat") || name.ends_with(".yaml") {
                rows.push(format!("({name:?}, include_str!({:?})),", patterns.join(&name)));
            }
        }
    }
    rows.sort();
    println!("cargo::rerun-if-changed=patterns");
    let table = format!("static BUILT_IN: &[(&str, &str)] = &[{}];", rows.concat());
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join("built_in.rs"), table)
}

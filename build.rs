//! Lists the libraries, opcode tables and targets that are built into the binary, and compiles the libraries.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use dsl::{LoadError, Loader, Source};

const FOLDERS: [&str; 3] = ["", "opcodes/", "targets/"];

/// The text of each built-in file.
struct Files(BTreeMap<String, String>);

impl Loader for &Files {
    fn load(&mut self, name: &str, _: &Source) -> Result<Source, LoadError> {
        self.source(name).ok_or(LoadError { message: String::new(), help: None })
    }
}

impl Files {
    fn source(&self, name: &str) -> Option<Source> {
        Some(Source {
            name: name.into(),
            identity: format!("built-in:{name}"),
            text: self.0.get(name)?.clone().into(),
        })
    }

    /// If a library has a mistake, none is precompiled, and the command reports it when it is used.
    fn precompile(mut self: &Self) -> Option<Vec<u8>> {
        let libraries = self.0.keys().map(String::as_str).filter(|name| name.ends_with(".pat"));
        let files = ["prelude.pat"].into_iter().chain(libraries).map(|name| self.source(name));
        dsl::precompile(files.collect::<Option<_>>()?, &mut self)
    }
}

fn main() -> io::Result<()> {
    let patterns = Path::new(env!("CARGO_MANIFEST_DIR")).join("patterns");
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let mut files = Files(BTreeMap::new());
    for folder in FOLDERS {
        for entry in fs::read_dir(patterns.join(folder))? {
            let name = format!("{folder}{}", entry?.file_name().display());
            if name.ends_with(".pat") || name.ends_with(".yaml") {
                files.0.insert(name.clone(), fs::read_to_string(patterns.join(name))?);
            }
        }
    }
    let mut texts = String::new();
    for name in files.0.keys() {
        texts += &format!("({name:?}, include_str!({:?})),", patterns.join(name));
    }
    println!("cargo::rerun-if-changed=patterns");
    fs::write(out.join("precompiled"), files.precompile().unwrap_or_default())?;
    fs::write(out.join("built_in.rs"), format!("static BUILT_IN: &[(&str, &str)] = &[{texts}];"))
}

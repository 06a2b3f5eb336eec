//! Lists the libraries, opcode tables and targets that are built into the binary, and compiles each library.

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
            text: self.0.get(name)?.clone(),
        })
    }

    /// `None` for a library with a mistake, which the command reports when it is used.
    fn compile(mut self: &Self, name: &str) -> Option<Vec<u8>> {
        let files = vec![self.source("prelude.pat")?, self.source(name)?];
        Some(dsl::compile(files, &mut self).ok()?.to_bytes())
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
    let (mut texts, mut compiled) = (String::new(), String::new());
    for name in files.0.keys() {
        texts += &format!("({name:?}, include_str!({:?})),", patterns.join(name));
        if let Some(bytes) = name.ends_with(".pat").then(|| files.compile(name)).flatten() {
            let path = out.join(format!("{name}.compiled"));
            fs::write(&path, bytes)?;
            compiled += &format!("({name:?}, include_bytes!({path:?})),");
        }
    }
    println!("cargo::rerun-if-changed=patterns");
    let tables = format!(
        "static BUILT_IN: &[(&str, &str)] = &[{texts}];\nstatic COMPILED: &[(&str, &[u8])] = &[{compiled}];"
    );
    fs::write(out.join("built_in.rs"), tables)
}

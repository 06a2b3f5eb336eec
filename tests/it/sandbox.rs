//! A temporary folder in which to run the command and LLVM's tools.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_gpufix-rewrite");

/// A file of the repository.
pub(crate) fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// One of LLVM's tools, such as `llc`.
pub(crate) fn llvm(tool: &str) -> PathBuf {
    Path::new(&std::env::var_os("LLVM_BIN").unwrap_or("/usr/lib/llvm-22/bin".into())).join(tool)
}

pub(crate) struct Sandbox(tempfile::TempDir);

pub(crate) struct Done {
    /// `None` if a signal ended it.
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        Sandbox(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub(crate) fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&std::fs::read(self.path(name)).unwrap()).into()
    }

    /// Runs a line of bash, in which `gpufix-rewrite` and LLVM's tools are on the path.
    pub(crate) fn shell(&self, line: &str) -> Done {
        let folders = [BINARY.into(), llvm("llc")].map(|tool: PathBuf| tool.parent().unwrap().to_owned());
        let inherited = std::env::var_os("PATH").unwrap();
        let path =
            std::env::join_paths(folders.into_iter().chain(std::env::split_paths(&inherited))).unwrap();
        let mut command = Command::new("bash");
        command.args(["-o", "pipefail", "-ec", line]).env("PATH", path).env("NO_COLOR", "1");
        let output = command.current_dir(&self.0).output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into();
        Done { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// Runs the command on a module. With `--verify-each` it must end in the same way, and write the same
    /// to standard output and to `out.ll`.
    #[track_caller]
    pub(crate) fn rewrite(&self, arguments: &str) -> Done {
        let written = || std::fs::read(self.path("out.ll")).ok();
        let plain = self.shell(&format!("gpufix-rewrite {arguments}"));
        let plain_file = written();
        let verified = self.shell(&format!("gpufix-rewrite --verify-each {arguments}"));
        assert_eq!(plain.status, verified.status, "without `--verify-each`:\n{plain}\nwith it:\n{verified}");
        assert_eq!(plain.stdout, verified.stdout, "`--verify-each` changes the output");
        assert!(plain_file == written(), "`--verify-each` changes out.ll");
        plain
    }

    /// Runs a line that must succeed, and returns its standard output.
    #[track_caller]
    pub(crate) fn succeed(&self, line: &str) -> String {
        let done = self.shell(line);
        assert_eq!(done.status, Some(0), "`{line}` failed:\n{done}");
        done.stdout
    }
}

impl fmt::Display for Done {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.stdout, self.stderr)?;
        match self.status {
            Some(0) => Ok(()),
            Some(status) => write!(f, "[exit {status}]"),
            None => write!(f, "[killed by a signal]"),
        }
    }
}

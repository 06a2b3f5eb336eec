//! How long each phase of a run takes, for `--timings`.

use std::time::{Duration, Instant};

use lowering::Timings;

#[derive(Clone, Copy)]
pub(crate) struct Phase {
    pub(crate) name: &'static str,
    pub(crate) time: Duration,
}

/// Notes when a run gets from one step to the next.
pub(crate) struct Stopwatch {
    start: Instant,
    opened: Duration,
    rewritten: Duration,
}

impl Stopwatch {
    pub(crate) fn start() -> Self {
        Stopwatch { start: Instant::now(), opened: Duration::ZERO, rewritten: Duration::ZERO }
    }

    /// The module has been read, and its first part imported.
    pub(crate) fn opened(&mut self, so_far: Timings) {
        self.opened = self.start.elapsed().saturating_sub(so_far.import);
    }

    pub(crate) fn rewritten(&mut self) {
        self.rewritten = self.start.elapsed();
    }

    /// The module has been written. The rules take turns with import, export and the verifier, whose
    /// times are taken out of theirs.
    pub(crate) fn stop(&self, Timings { import, export, verify }: Timings) -> Vec<Phase> {
        let rules = self.rewritten.saturating_sub(self.opened + import + export + verify);
        vec![
            Phase { name: "read and verify", time: self.opened },
            Phase { name: "import", time: import },
            Phase { name: "rules", time: rules },
            Phase { name: "export", time: export },
            Phase { name: "verify and write", time: self.start.elapsed() - self.rewritten + verify },
        ]
    }
}

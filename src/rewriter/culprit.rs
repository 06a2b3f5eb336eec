//! Finds the rewrite that made a module invalid.

use engine::Options;

use super::attempt::Failure;
use super::{Job, Rewriter};

impl Rewriter {
    /// Verifying after each rewrite would take quadratic time, so this bisects on fuel.
    pub(super) fn culprit(&self, job: Job<'_>) -> Option<engine::Error> {
        let job = job.for_diagnosis();
        let options = Options { trace: false, ..self.plain_options() };
        let is_valid_after = |rewrites| {
            let attempt = self.attempt(job, &Options { fuel: Some(rewrites), ..options.clone() });
            attempt.is_ok_and(|attempt| attempt.written.is_ok() && attempt.outcome.out_of_fuel.is_some())
        };
        let mut invalid = (0..u64::BITS).map(|power| 1 << power).find(|&fuel| !is_valid_after(fuel))?;
        let mut valid = invalid / 2;
        while invalid - valid > 1 {
            let middle = valid.midpoint(invalid);
            if is_valid_after(middle) {
                valid = middle;
            } else {
                invalid = middle;
            }
        }
        match self.attempt(job, &Options { verify_from: Some(invalid), ..options }) {
            Err(Failure::Rules(error @ engine::Error::Invalid { .. })) => Some(error),
            _ => None,
        }
    }
}

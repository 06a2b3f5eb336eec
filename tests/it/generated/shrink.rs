//! Turns a failing input into a small one. A choice of 0 is the simplest, so shrinking clears bytes.

use super::case::Case;

/// An attempt may run `opt` and `lli`, so there cannot be thousands.
const MAX_ATTEMPTS: usize = 120;

/// Fails the test with the smallest case found for which `property` fails.
pub(super) fn report(
    input: &[u8],
    mut why: String,
    generate: impl Fn(&[u8]) -> Case,
    property: impl Fn(Case) -> Result<(), String>,
) -> ! {
    let mut smallest = input.to_vec();
    let mut attempts = 0;
    for width in [64, 16, 4, 1] {
        for start in (0..input.len()).step_by(width) {
            let mut candidate = smallest.clone();
            candidate[start..input.len().min(start + width)].fill(0);
            let (case, known) = (generate(&candidate), generate(&smallest).to_string());
            let text = case.to_string();
            if text == known || text.len() > known.len() || attempts == MAX_ATTEMPTS {
                continue;
            }
            attempts += 1;
            if let Err(still) = property(case) {
                (smallest, why) = (candidate, still);
            }
        }
    }
    panic!("{}\n--- failure\n{why}", generate(&smallest));
}

//! From two pieces of code to an outcome: loops are unrolled, the claim is decided, and its reservations are tried.

use std::collections::BTreeSet;
use std::io;

use crate::claim::Claim;
use crate::refinement::{self, Outcome};
use crate::solver::{Answer, Effort, Solver};
use crate::term::Terms;
use crate::verdict::{Caveat, Counterexample, Gap, Stop};

/// How many rounds of each loop are run, until it must have ended. A loop over the bits of a value takes one
/// round more than there are bits.
const ROUNDS: [usize; 5] = [2, 9, 17, 33, 65];
/// A loop that may run on is searched for a counterexample within so many rounds.
const SEARCHED_ROUNDS: usize = 9;
const LOW_ADDRESS_BITS: u32 = 8;

/// Makes the claim, with each loop run for at most so many rounds.
pub(crate) type Encode<'e> = &'e dyn for<'t> Fn(&'t Terms, usize) -> Result<Claim<'t>, Stop>;

pub(crate) struct Question<'e> {
    pub(crate) encode: Encode<'e>,
    /// Whether a proof is of no use any more, so that only a counterexample is worth the solver's time.
    pub(crate) is_past_proving: bool,
}

impl Question<'_> {
    /// If the claim holds, adds its conditions to `caveats`.
    pub(crate) fn ask(&self, solver: &mut Solver, caveats: &mut BTreeSet<Caveat>) -> io::Result<Outcome> {
        let mut unrolled = 0;
        for rounds in ROUNDS {
            let terms = Terms::default();
            let mut claim = match (self.encode)(&terms, rounds) {
                Ok(claim) => claim,
                Err(Stop::Impossible) => return Ok(Outcome::Impossible),
                Err(Stop::Gap(_)) if unrolled > 0 => break,
                Err(Stop::Gap(gap)) => return Ok(Outcome::Open(gap)),
            };
            let doubt = claim.machine.certain_doubt();
            if let Some(reason) = doubt.filter(|_| self.is_past_proving) {
                return Ok(Outcome::Open(Gap(reason.into())));
            }
            let is_irrefutable = doubt.is_some();
            let runs_on = claim.given & !claim.machine.undefined[0] & claim.machine.runs_on;
            let answer = solver.find(runs_on, &[], Effort::Full)?;
            if matches!(answer, Answer::Never) {
                return self.decide(&mut claim, solver, caveats);
            }
            let is_last = matches!(answer, Answer::GaveUp)
                || rounds >= SEARCHED_ROUNDS && (self.is_past_proving || is_irrefutable);
            if (rounds == SEARCHED_ROUNDS || is_last && rounds < SEARCHED_ROUNDS)
                && !is_irrefutable
                && let refuted @ Outcome::Fails(_) = refinement::check(&claim, solver)?
            {
                return Ok(refuted);
            }
            unrolled = rounds;
            if is_last {
                break;
            }
        }
        Ok(Outcome::Open(Gap(format!("its loop may run for more than {unrolled} rounds"))))
    }

    fn decide(
        &self,
        claim: &mut Claim<'_>,
        solver: &mut Solver,
        caveats: &mut BTreeSet<Caveat>,
    ) -> io::Result<Outcome> {
        match refinement::check(claim, solver)? {
            Outcome::Holds => {}
            Outcome::Fails(example) => {
                return Ok(Outcome::Fails(at_low_addresses(claim, solver)?.unwrap_or(example)));
            }
            other => return Ok(other),
        }
        // The old code's choices must suit the rest of the claim too, which the solver remembers.
        for reservation in std::mem::take(&mut claim.machine.reservations) {
            if self.is_past_proving {
                return Ok(Outcome::Open(Gap(reservation.reason)));
            }
            claim.demand(!reservation.applies);
            match refinement::check(claim, solver)? {
                Outcome::Holds => {}
                Outcome::Unfinished => return Ok(Outcome::Unfinished),
                _ => return Ok(Outcome::Open(Gap(reservation.reason))),
            }
        }
        caveats.append(&mut claim.machine.caveats);
        Ok(Outcome::Holds)
    }
}

/// A counterexample that is easier to read, if the claim has pointers and there is one.
fn at_low_addresses(claim: &mut Claim<'_>, solver: &mut Solver) -> io::Result<Option<Counterexample>> {
    let pointers = claim.inputs.iter().filter(|(_, value)| value.ty.address_space().is_some());
    let parts = pointers.flat_map(|(_, value)| &value.lanes).flat_map(|lane| {
        let width = lane.bits.width() / 3;
        (0..3).map(move |part| lane.bits.slice(part * width, width))
    });
    let is_low = claim.machine.terms.all(parts.map(|part| part.fits(LOW_ADDRESS_BITS, false)));
    if is_low.truth() == Some(true) {
        return Ok(None);
    }
    claim.given = claim.given & is_low;
    Ok(if let Outcome::Fails(example) = refinement::check(claim, solver)? { Some(example) } else { None })
}

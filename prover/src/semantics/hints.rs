//! The intrinsics that advise the optimiser or stop the thread.

use super::control::Target;
use super::{Instruction, Machine, Side};
use crate::term::Sort;
use crate::value::Lane;
use crate::verdict::{Caveat, Stop};

impl<'t> Machine<'t> {
    /// `None` for another intrinsic.
    pub(super) fn hint(&mut self, it: &Instruction<'t>, name: &str) -> Result<Option<Vec<Lane<'t>>>, Stop> {
        let lane = |index: usize| {
            it.operands.get(index).and_then(|it| it.lanes.first().copied()).ok_or(Stop::Impossible)
        };
        let never = self.terms.bool(false);
        Ok(Some(match name {
            "expect" | "expect.with.probability" | "launder.invariant.group" => it.operands[0].lanes.clone(),
            "is.constant" => vec![Lane { bits: self.choose(name, Sort::Bits(1)), poison: never }],
            // It may always say that it does not know.
            "objectsize" => {
                let (least, width) = (lane(1)?, it.ty.bits().ok_or(Stop::Impossible)?);
                self.invalid_if(least.poison);
                let arguments = it.operands.iter().map(|it| it.lanes[0].bits).collect::<Vec<_>>();
                let known = self.unspecified(&it.name, width, &arguments);
                let unknown = least.bits.is(1).select(known.like(0), known.like(-1));
                vec![Lane { bits: self.choose(name, Sort::Bool).select(known, unknown), poison: never }]
            }
            "assume" => {
                self.undefined_by(lane(0)?.poison | lane(0)?.bits.is(0), "a false assumption");
                Vec::new()
            }
            "donothing" | "prefetch" => Vec::new(),
            // Without these, code has fewer ways to go wrong, unless a slot that has ended never starts again.
            "lifetime.start" | "lifetime.end" | "experimental.noalias.scope.decl" => {
                if self.side == Side::After {
                    self.reserve(self.reached, format!("it builds `@{}`, which is not modelled", it.name));
                } else if name == "lifetime.start" {
                    self.caveats.insert(Caveat::AllMarkers);
                }
                Vec::new()
            }
            "trap" | "ubsantrap" => {
                self.leave(Target::Nowhere, Vec::new());
                Vec::new()
            }
            _ => return Ok(None),
        }))
    }
}

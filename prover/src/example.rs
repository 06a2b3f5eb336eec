//! A model of the solver's, told as a counterexample.

use dsl::{Datum, literal};

use crate::claim::{Claim, FinalByte};
use crate::semantics::{Address, Byte, Target};
use crate::solver::Model;
use crate::term::Term;
use crate::value::Value;
use crate::verdict::Counterexample;

/// So many reads of memory are shown among the inputs.
const MAX_READS: usize = 4;

impl<'t> Claim<'t> {
    /// The places that were read, with what they held at first.
    fn reads(&self) -> Vec<(Address<'t>, Vec<Byte<'t>>)> {
        let mut places = self.machine.looked_at.clone();
        places.dedup();
        let bytes = |from: Address<'t>, count| {
            (0..count).map(move |offset| self.machine.first_byte(from.plus(offset)))
        };
        places.into_iter().take(MAX_READS).map(|(from, count)| (from, bytes(from, count).collect())).collect()
    }

    /// The terms whose values make a counterexample.
    pub(crate) fn shown(&self) -> Vec<Term<'t>> {
        let (witness, machine) = (&self.witness, &self.machine);
        let exits = machine.traces.iter().flat_map(|trace| &trace.exits);
        let values = self.inputs.iter().map(|it| &it.1).chain(exits.clone().flat_map(|exit| &exit.values));
        let mut shown: Vec<_> = values.flat_map(Value::terms).chain(exits.map(|exit| exit.when)).collect();
        shown.extend(witness.flags.iter().flat_map(|it| it.1.0).chain(witness.facts.iter().map(|it| it.2)));
        shown.extend(machine.causes.iter().map(|it| it.applies).chain(machine.undefined));
        shown.extend(witness.memory.iter().map(FinalByte::refines));
        let finals = witness.memory.iter().map(|it| (it.address, it.bytes.to_vec()));
        for (address, bytes) in finals.chain(self.reads()) {
            shown.extend(bytes.iter().flat_map(|byte| [byte.bits, byte.poison]).chain([address.at]));
        }
        shown
    }

    pub(crate) fn counterexample(&self, model: &Model<'t>) -> Counterexample {
        let values = self.inputs.iter().map(|(name, value)| format!("{name} = {}", value.show(model)));
        let mut reads: Vec<_> =
            self.reads().iter().map(|(from, bytes)| show_bytes(bytes, *from, model)).collect();
        reads.dedup();
        let flags = self.witness.flags.iter().filter_map(|(name, flags)| {
            let set = flags.those(|it| !model[&it].is_zero());
            (!set.is_empty()).then(|| format!("{name} = [{set}]"))
        });
        let facts = self.witness.facts.iter().filter_map(|(name, sort, term)| {
            let value = match sort {
                dsl::Sort::Bool => Datum::Bool(!model[term].is_zero()),
                dsl::Sort::Int => Datum::Int(literal::signed(&model[term], term.width())),
                _ => return None,
            };
            Some(format!("{name} = {value}"))
        });
        let settled = self.witness.settled.iter().cloned();
        let inputs = values.chain(reads).chain(settled).chain(flags).chain(facts).collect();
        let holds = |term| !model[&term].is_zero();
        let after = match self.machine.causes.iter().find(|cause| holds(cause.applies)) {
            Some(cause) => format!("undefined behaviour: {}", cause.reason),
            None if holds(self.machine.undefined[1]) => "undefined behaviour".into(),
            None => self.show_side(1, model),
        };
        Counterexample {
            instance: String::new(),
            backward: false,
            inputs,
            before: self.show_side(0, model),
            after,
        }
    }

    fn show_side(&self, side: usize, model: &Model<'t>) -> String {
        let mut parts = Vec::new();
        if let Some(exit) = self.machine.traces[side].exits.iter().find(|exit| !model[&exit.when].is_zero()) {
            let values = exit.values.iter().filter(|value| !value.lanes.is_empty());
            let mut values: Vec<_> = values.map(|value| value.show(model)).collect();
            values.dedup();
            let with = if values.is_empty() { String::new() } else { format!(" with {}", values.join(", ")) };
            match &exit.target {
                Target::Next if values.is_empty() => {}
                Target::Next => parts.push(values.join(" and at another use ")),
                Target::Return => parts.push(format!("a return{with}")),
                Target::Nowhere => parts.push("a trap".into()),
                Target::Block { name, .. } => parts.push(format!("a branch to {name}{with}")),
            }
        }
        let is_defined = model[&self.machine.undefined[1]].is_zero();
        let wrong = self.witness.memory.iter().find(|byte| is_defined && model[&byte.refines()].is_zero());
        parts.extend(wrong.map(|byte| show_bytes(&[byte.bytes[side]], byte.address, model)));
        if parts.is_empty() { "no value".into() } else { parts.join(" and ") }
    }
}

fn show_bytes<'t>(bytes: &[Byte<'t>], from: Address<'t>, model: &Model<'t>) -> String {
    let show = |byte: &Byte<'t>| match model[&byte.poison].is_zero() {
        true => format!("{:02x}", model[&byte.bits]),
        false => "poison".into(),
    };
    format!("[{}] at {:#x}", bytes.iter().map(show).collect::<Vec<_>>().join(" "), model[&from.at])
}

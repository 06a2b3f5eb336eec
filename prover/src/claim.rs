//! What a proof must show once both sides have run: that the new code does only what the old code could.

use crate::semantics::{Address, Byte, Machine, Promises, Target, Write, Written};
use crate::term::{Sort, Term};
use crate::value::{Lane, Value, scalars};

pub(crate) struct Claim<'t> {
    pub(crate) machine: Machine<'t>,
    /// What holds whenever the rewrite is made.
    pub(crate) given: Term<'t>,
    /// One of these always holds, if there are any. A hard claim can be easy under each.
    pub(crate) splits: Vec<Term<'t>>,
    /// All of these must hold, with one set of the old code's choices.
    pub(crate) obligations: Vec<Term<'t>>,
    /// What each side hands on. There are two of each if a second use can see another value.
    pub(crate) results: Vec<[Value<'t>; 2]>,
    pub(crate) inputs: Vec<(String, Value<'t>)>,
    pub(crate) witness: Witness<'t>,
}

/// What a counterexample shows besides the inputs and the results.
#[derive(Default)]
pub(crate) struct Witness<'t> {
    /// What was settled before the solver was asked, such as `predicate = slt`.
    pub(crate) settled: Vec<String>,
    pub(crate) flags: Vec<(String, Promises<'t>)>,
    pub(crate) facts: Vec<(String, dsl::Sort, Term<'t>)>,
    pub(crate) memory: Vec<FinalByte<'t>>,
}

/// A byte that either side may have written, and what each leaves there.
pub(crate) struct FinalByte<'t> {
    pub(crate) address: Address<'t>,
    pub(crate) bytes: [Byte<'t>; 2],
}

/// A pointer to a larger object at the same place can do all that the old one could.
fn refines<'t>(old: &Value<'t>, new: &Value<'t>) -> Vec<Term<'t>> {
    let lane = |((old, new), ty): ((&Lane<'t>, &Lane<'t>), dsl::Type)| {
        let is_same = match ty.address_space() {
            Some(_) if old.bits != new.bits => {
                let third = old.bits.width() / 3;
                let part = |index| [old, new].map(|it| it.bits.slice(index * third, third));
                let [at, start, end] = [0, 1, 2].map(part);
                let is_as_long = end[0].equals(end[1]) | end[0].compare("bvule", end[1]);
                at[0].equals(at[1]) & start[0].equals(start[1]) & is_as_long
            }
            _ => old.bits.equals(new.bits),
        };
        old.poison | !new.poison & is_same
    };
    old.lanes.iter().zip(&new.lanes).zip(scalars(&old.ty).unwrap_or_default()).map(lane).collect()
}

impl<'t> FinalByte<'t> {
    /// The bytes of an integer serve for those of a pointer, as `inttoptr` finds its object again.
    pub(crate) fn refines(&self) -> Term<'t> {
        let [old, new] = self.bytes;
        old.poison
            | !new.poison & old.bits.equals(new.bits) & (new.object.is(0) | new.object.equals(old.object))
    }
}

impl<'t> Claim<'t> {
    pub(crate) fn new(mut machine: Machine<'t>, inputs: Vec<(String, Value<'t>)>) -> Self {
        machine.compare_order();
        machine.compare_licences();
        let (given, obligations) = (machine.terms.bool(true), Vec::new());
        let (splits, results, witness) = Default::default();
        let mut claim = Claim { machine, given, splits, obligations, results, inputs, witness };
        claim.demand(!claim.machine.undefined[1]);
        claim.compare_exits();
        claim.compare_calls();
        let ends = claim.machine.traces.each_ref().map(|trace| trace.writes.len());
        claim.witness.memory = claim.compare_memory(ends, claim.given);
        claim.compare_storage();
        claim
    }

    /// Nothing is demanded where the old code has undefined behaviour, or past the rounds of a loop that were run.
    pub(crate) fn demand(&mut self, holds: Term<'t>) {
        self.obligations.push(self.machine.undefined[0] | self.machine.runs_on | holds);
    }

    fn compare_values(&mut self, when: Term<'t>, old: &[Value<'t>], new: &[Value<'t>]) {
        for (old, new) in old.iter().zip(new).filter(|(old, new)| old.ty == new.ty) {
            refines(old, new).into_iter().for_each(|holds| self.demand(!when | holds));
            self.results.push([old.clone(), new.clone()]);
        }
    }

    fn compare_exits(&mut self) {
        let ([old, new], terms) =
            (self.machine.traces.each_ref().map(|it| it.exits.clone()), self.machine.terms);
        for exit in new {
            let is_same =
                |target: &Target<'t>| target.is(&exit.target).unwrap_or(terms.bool(*target == exit.target));
            self.demand(!exit.when | terms.any(old.iter().map(|it| it.when & is_same(&it.target))));
            if let Some(twin) = old.iter().find(|it| it.target == exit.target) {
                self.compare_values(exit.when, &twin.values, &exit.values);
            }
        }
    }

    /// The sides make the same unknown calls in the same order, and each finds the same memory.
    fn compare_calls(&mut self) {
        let [mut old, mut new] =
            self.machine.traces.each_mut().map(|it| std::mem::take(&mut it.calls).into_iter());
        loop {
            match (old.next(), new.next()) {
                (None, None) => return,
                (Some(old), Some(new)) if old.label == new.label => {
                    self.demand(old.when.equals(new.when));
                    self.compare_values(new.when, &old.operands, &new.operands);
                    self.compare_memory([old.writes, new.writes], new.when);
                }
                (old, new) => old.into_iter().chain(new).for_each(|call| self.demand(!call.when)),
            }
        }
    }

    /// After so many writes of each side. Their own stack slots do not count.
    fn compare_memory(&mut self, counts: [usize; 2], when: Term<'t>) -> Vec<FinalByte<'t>> {
        let logs = [0, 1].map(|side| self.machine.traces[side].writes[..counts[side]].to_vec());
        let mut finals = Vec::new();
        for address in self.written(&logs.concat()) {
            let byte_left = FinalByte {
                address,
                bytes: logs.each_ref().map(|log| self.machine.byte_after(log, address)),
            };
            let [old, new] = byte_left.bytes.map(|byte| byte.object.is(0));
            self.machine.doubt(old & !new, "it depends on the object behind a pointer in memory");
            self.demand(!when | self.machine.locality(address.object) | byte_left.refines());
            finals.push(byte_left);
        }
        finals
    }

    /// Other code may count on all that it can tell of a variable, but it may not, so a difference refutes nothing.
    fn compare_storage(&mut self) {
        let [Some(old), Some(new)] = self.machine.traces.each_mut().map(|trace| trace.storage.take()) else {
            return;
        };
        let terms = self.machine.terms;
        let is_alike = old.size == new.size
            && old.alignment <= new.alignment
            && old.bytes.is_empty() == new.bytes.is_empty();
        self.machine
            .reserve(terms.bool(!is_alike), "it changes the size of some memory, or lowers its alignment");
        for (offset, bytes) in old.bytes.into_iter().zip(new.bytes).enumerate() {
            let address = Address { space: 0, object: terms.bits(0, 64), at: terms.bits(offset, 64) };
            let first = FinalByte { address, bytes: bytes.into() };
            self.demand(first.refines());
            self.witness.memory.push(first);
        }
    }

    /// Each byte of a store, and any one byte of a range.
    fn written(&self, writes: &[Write<'t>]) -> Vec<Address<'t>> {
        let mut addresses = Vec::new();
        for write in writes {
            let more = match &write.kind {
                Written::Bytes { to, bytes } => (0..bytes.len()).map(|offset| to.plus(offset)).collect(),
                Written::Fill { to, .. } | Written::Copy { to, .. } => {
                    vec![Address { at: self.machine.terms.variable(Sort::Bits(to.at.width())), ..*to }]
                }
                Written::Anything(_) => Vec::new(),
            };
            for address in more {
                if self.machine.locality(address.object).truth() != Some(true)
                    && !addresses.contains(&address)
                {
                    addresses.push(address);
                }
            }
        }
        addresses
    }
}

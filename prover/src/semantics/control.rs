//! Where control goes: the terminators, and calls of which nothing is known.

use super::memory::Written;
use super::{Instruction, Machine};
use crate::term::{Sort, Term};
use crate::value::{Lane, Value, either};
use crate::verdict::Stop;

/// Where control leaves the code that a rewrite replaces.
#[derive(Clone, PartialEq)]
pub(crate) enum Target<'t> {
    /// What came after the root. It is given the root's value.
    Next,
    Return,
    /// A trap, or a call that does not return.
    Nowhere,
    /// Two blocks with different names may be one.
    Block {
        identity: Term<'t>,
        name: String,
    },
}

#[derive(Clone)]
pub(crate) struct Exit<'t> {
    pub(crate) when: Term<'t>,
    pub(crate) target: Target<'t>,
    pub(crate) values: Vec<Value<'t>>,
}

/// A call that may do anything.
pub(crate) struct Call<'t> {
    pub(crate) when: Term<'t>,
    /// Calls with one label have one callee and the same types.
    pub(crate) label: String,
    pub(crate) operands: Vec<Value<'t>>,
    /// How many writes came before it.
    pub(crate) writes: usize,
}

impl<'t> Target<'t> {
    pub(crate) fn is(&self, other: &Self) -> Option<Term<'t>> {
        match (self, other) {
            (Target::Block { identity, .. }, Target::Block { identity: other, .. }) => {
                Some(identity.equals(*other))
            }
            _ => None,
        }
    }
}

impl<'t> Exit<'t> {
    /// Takes in another way to the same target.
    pub(crate) fn join(&mut self, when: Term<'t>, values: &[Value<'t>]) {
        for (own, other) in self.values.iter_mut().zip(values) {
            own.lanes.iter_mut().zip(&other.lanes).for_each(|(own, &other)| *own = either(when, other, *own));
        }
        self.when = self.when | when;
    }
}

impl<'t> Machine<'t> {
    /// Runs code that control reaches only under a condition, and that it comes back from.
    pub(crate) fn when<T>(&mut self, condition: Term<'t>, run: impl FnOnce(&mut Self) -> T) -> T {
        let reached = self.reached;
        self.reached = reached & condition;
        let result = run(self);
        self.reached = reached;
        result
    }

    /// Control leaves here, and so reaches nothing after it.
    pub(crate) fn leave(&mut self, target: Target<'t>, values: Vec<Value<'t>>) {
        let when = std::mem::replace(&mut self.reached, self.terms.bool(false));
        let exits = &mut self.trace_mut().exits;
        match exits.iter_mut().find(|exit| exit.target == target) {
            _ if when.truth() == Some(false) => {}
            Some(exit) => exit.join(when, &values),
            None => exits.push(Exit { when, target, values }),
        }
    }

    pub(crate) fn unreachable(&mut self) {
        self.undefined_by(self.terms.bool(true), "an `unreachable`");
        self.reached = self.terms.bool(false);
    }

    /// When a `br` takes each of its successors. A branch on poison is undefined behaviour.
    pub(crate) fn branch(&mut self, condition: Lane<'t>) -> [Term<'t>; 2] {
        self.undefined_if(condition.poison);
        [condition.bits.is(1), !condition.bits.is(1)]
    }

    /// The same for a `switch`, with the default first.
    pub(crate) fn switch(&mut self, value: Lane<'t>, cases: &[Term<'t>]) -> Vec<Term<'t>> {
        self.undefined_if(value.poison);
        let taken: Vec<_> = cases.iter().map(|&case| value.bits.equals(case)).collect();
        [vec![!self.terms.any(taken.iter().copied())], taken].concat()
    }

    /// The nth such call of either side gives the same, and does the same to memory. The claim demands that it
    /// is the same call.
    pub(crate) fn unknown_call(&mut self, it: &Instruction<'t>, title: &str) -> Result<Value<'t>, Stop> {
        self.doubt(self.terms.bool(true), format!("{title} has no `model` at these types"));
        let types: Vec<_> = it.operands.iter().map(|operand| &operand.ty).chain([&it.ty]).collect();
        let label = format!("{:?} {:?} {types:?}", it.name, it.properties);
        let (terms, number, when) = (self.terms, self.trace().calls.len(), self.reached);
        let part =
            |what: &str, sort| terms.uninterpreted(&format!("{what} of call {number}, {label}"), sort, &[]);
        let mut index = 0;
        let result = self.fill(&it.ty, |this, scalar| {
            index += 1;
            let bits = part(&format!("lane {index}"), Sort::Bits(this.layout.lane_width(scalar)));
            Lane { bits, poison: part(&format!("poison {index}"), Sort::Bool) }
        })?;
        let returns = part("the return", Sort::Bool);
        let call = Call { when, label, operands: it.operands.clone(), writes: self.writes().len() };
        self.trace_mut().calls.push(call);
        self.write(Written::Anything(number));
        self.when(!returns, |this| this.leave(Target::Nowhere, Vec::new()));
        self.reached = when & returns;
        self.promised(result, &it.flags)
    }
}

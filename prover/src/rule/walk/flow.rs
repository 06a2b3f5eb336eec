//! The terms that branch, loop or end a block.

use dsl::{Assignment, If, Loop, NodeId, Op, Operation, Property};
use rustc_hash::FxHashMap;

use super::Walk;
use crate::semantics::Target;
use crate::term::{Sort, Term};
use crate::value::{Lane, Value, either};
use crate::verdict::{Stop, unmodelled};

#[derive(Default)]
pub(super) struct Flow<'t> {
    /// How often a loop is run.
    pub(super) rounds: usize,
    /// For each loop that is running, the ways into its next round.
    agains: Vec<Paths<'t>>,
    /// What each matched block is.
    blocks: FxHashMap<NodeId, Term<'t>>,
    /// The cases of the matched `switch`.
    cases: Vec<Term<'t>>,
}

/// Paths that meet, and the lanes that they bring.
#[derive(Default)]
struct Paths<'t> {
    conditions: Vec<Term<'t>>,
    lanes: Vec<Lane<'t>>,
}

impl<'t> Paths<'t> {
    fn add(&mut self, when: Term<'t>, lanes: Vec<Lane<'t>>) {
        if when.truth() == Some(false) {
            return;
        }
        self.lanes = match self.conditions.is_empty() {
            true => lanes,
            false => lanes.into_iter().zip(&self.lanes).map(|(new, &old)| either(when, new, old)).collect(),
        };
        self.conditions.push(when);
    }
}

impl<'t> Walk<'_, 't> {
    fn condition_of(&mut self, node: NodeId) -> Result<Lane<'t>, Stop> {
        if self.unsteady[node.index()] {
            return unmodelled("it branches on a value that is made from `undef`");
        }
        Ok(self.value(node)?.lanes[0])
    }

    /// What `build` builds is forgotten after it, because other paths have not run it.
    fn apart<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let values = self.values.clone();
        let built = build(self);
        for (index, earlier) in values.into_iter().enumerate() {
            let node = NodeId::new(index);
            if !self.case.variant.matched[index] || node == self.case.variant.root() {
                self.values[index] = earlier;
            }
        }
        built
    }

    pub(super) fn branch(&mut self, branch: &If<NodeId>) -> Result<Vec<Lane<'t>>, Stop> {
        let condition = self.condition_of(branch.condition)?;
        let (reached, mut joined, mut all_return) = (self.machine.reached, Paths::default(), true);
        let mut ends = Vec::new();
        for (arm, taken) in
            [Some(branch.then), branch.otherwise].into_iter().zip(self.machine.branch(condition))
        {
            self.machine.reached = reached & taken;
            let value = self.apart(|this| arm.map(|arm| this.value(arm)).transpose())?;
            all_return &= self.machine.reached == reached & taken;
            ends.push(self.machine.reached);
            if self.machine.reached.truth() != Some(false) {
                joined.add(taken, value.map_or(Vec::new(), |it| it.lanes));
            }
        }
        self.machine.reached = if all_return { reached } else { self.machine.terms.any(ends) };
        Ok(joined.lanes)
    }

    fn assigned(&mut self, assignments: &[Assignment]) -> Result<Vec<Lane<'t>>, Stop> {
        let values: Vec<_> = assignments.iter().map(|it| it.value).collect();
        if values.iter().any(|value| self.unsteady[value.index()]) {
            return unmodelled("a variable of its loop is made from `undef`");
        }
        Ok(self.in_order(&values)?.into_iter().flat_map(|value| value.lanes).collect())
    }

    pub(super) fn repeat(&mut self, repeated: &Loop) -> Result<Vec<Lane<'t>>, Stop> {
        let (mut lanes, mut ends) = (self.assigned(&repeated.variables)?, Paths::default());
        for _ in 0..self.flow.rounds {
            if self.machine.reached.truth() == Some(false) {
                break;
            }
            self.flow.agains.push(Paths::default());
            let value = self.apart(|this| {
                for Assignment { variable, .. } in &repeated.variables {
                    let whole = Value { ty: this.case.type_of(*variable)?.clone(), lanes: lanes.clone() };
                    let own = whole.part(0, &whole.ty)?;
                    lanes.drain(..own.lanes.len());
                    this.values[variable.index()] = Some(own);
                }
                this.value(repeated.body)
            })?;
            ends.add(self.machine.reached, value.lanes);
            let next = self.flow.agains.pop().unwrap_or_default();
            (self.machine.reached, lanes) = (self.machine.terms.any(next.conditions), next.lanes);
        }
        self.machine.runs_on = self.machine.runs_on | self.machine.reached;
        self.machine.reached = self.machine.terms.any(ends.conditions);
        Ok(ends.lanes)
    }

    pub(super) fn again(&mut self, next: &[Assignment]) -> Result<(), Stop> {
        let lanes = self.assigned(next)?;
        let when = std::mem::replace(&mut self.machine.reached, self.machine.terms.bool(false));
        self.flow.agains.last_mut().ok_or(Stop::Impossible)?.add(when, lanes);
        Ok(())
    }

    /// `br exit`, which comes to a `ret`.
    pub(super) fn exit(&mut self, value: Option<NodeId>) -> Result<(), Stop> {
        self.hand_over(value.as_slice());
        let values = self.in_order(value.as_slice())?;
        self.machine.leave(Target::Return, values);
        Ok(())
    }

    pub(super) fn terminator(&mut self, node: NodeId, operation: &Operation) -> Result<(), Stop> {
        let blocks = operation.successors.as_deref().unwrap_or_default();
        let taken = match (operation.op, &operation.operands[..]) {
            (Some(Op::Ret), value) => return self.exit(value.first().copied()),
            (Some(Op::Br), []) => vec![self.machine.terms.bool(true)],
            (Some(Op::Br), &[condition]) => {
                let condition = self.condition_of(condition)?;
                self.machine.branch(condition).into()
            }
            (Some(Op::Switch), &[value]) => {
                let value = self.condition_of(value)?;
                let cases = self.cases(node, operation, value.bits.width())?;
                self.machine.switch(value, &cases)
            }
            _ => {
                self.machine.unreachable();
                Vec::new()
            }
        };
        if taken.len() != blocks.len() {
            return Err(Stop::Impossible);
        }
        for (&block, taken) in blocks.iter().zip(taken) {
            let (block, terms) = (self.case.variant.definition(block), self.machine.terms);
            let identity = *self.flow.blocks.entry(block).or_insert_with(|| terms.variable(Sort::Bits(8)));
            let target = Target::Block { identity, name: self.case.variant.name(block) };
            self.machine.when(taken, |machine| machine.leave(target, Vec::new()));
        }
        self.machine.reached = self.machine.terms.bool(false);
        Ok(())
    }

    /// A term that leaves its cases out has the root's, read as unsigned. The run fails if one does not fit.
    fn cases(&mut self, node: NodeId, operation: &Operation, width: u32) -> Result<Vec<Term<'t>>, Stop> {
        let terms = self.machine.terms;
        let cases: Vec<_> = match operation.property(Property::Cases).map(|it| self.case.known.evaluate(it)) {
            Some(None) => return unmodelled("its `cases` depend on a fact or a value"),
            Some(Some(list)) => {
                let ty = dsl::Type::int(width);
                let case = |case| Some(terms.bits(dsl::literal::encode(case, &ty)?, width));
                list.as_list().iter().map(case).collect::<Option<_>>().ok_or(Stop::Impossible)?
            }
            None if self.case.variant.matched[node.index()] => {
                let count = operation.successors.as_ref().map_or(0, |blocks| blocks.len().saturating_sub(1));
                (0..count).map(|_| self.open_case(width)).collect()
            }
            None => {
                self.context.conditions.extend(self.flow.cases.iter().map(|case| case.fits(width, false)));
                self.flow.cases.iter().map(|case| case.resize(width, false)).collect()
            }
        };
        for (place, &case) in cases.iter().enumerate() {
            self.context.conditions.extend(cases[..place].iter().map(|&other| !other.equals(case)));
        }
        if self.case.variant.matched[node.index()] {
            self.flow.cases.clone_from(&cases);
        }
        Ok(cases)
    }

    fn open_case(&mut self, width: u32) -> Term<'t> {
        let (bits, poison) = (self.machine.terms.variable(Sort::Bits(width)), self.machine.terms.bool(false));
        self.inputs
            .push(("a case".into(), Value { ty: dsl::Type::int(width), lanes: vec![Lane { bits, poison }] }));
        bits
    }
}

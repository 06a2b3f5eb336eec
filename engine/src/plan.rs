//! What a rewrite will do, as a list of edits. Making a plan changes nothing that a rule can see.
//!
//! `mul(%x, 2) => @twice(%x)`, at `%m = mul i32 %a, 2` in a function that was `memory(none)`, gives:
//!
//! ```text
//! 0  Build(call @twice(%a), before %m)
//! 1  Declare(@twice)
//! 2  Annotate(the function, without its `memory`)
//! 3  ReplaceUses(%m, New(0))
//! 4  Remove(%m)
//! ```

use std::rc::Rc;

use dsl::{Flags, Place, Setting, Symbol, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{Annotations, Global, Label, Module, Note, Operation, OperationId, TypeId, Value};
use crate::machine::Draft;

/// A value, as a plan names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ref {
    Old(Value),
    /// A class of an e-graph, and its type.
    Class(Value, TypeId),
    /// The instruction or block that the edit with this number makes. It may be a later one.
    New(usize),
}

impl Ref {
    /// The value, if the module has it.
    pub(crate) fn old(self) -> Option<Value> {
        match self {
            Ref::Old(value) => Some(value),
            _ => None,
        }
    }
}

pub(crate) type Refs = SmallVec<[Ref; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Position {
    Before(Value),
    /// The same, but ahead of all other steps there.
    Ahead(Value),
    /// Last in a block.
    End(Ref),
    /// Right before the terminator of a block, and after all other steps there.
    Leaving(Value),
}

impl Position {
    /// Steps are placed in the order of these numbers, and within one in the order of the plan.
    pub(crate) fn turn(self) -> u8 {
        match self {
            Position::Ahead(_) => 0,
            Position::Before(_) | Position::End(_) => 1,
            Position::Leaving(_) => 2,
        }
    }
}

/// How a new instruction is related to the root.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kinship {
    Unrelated,
    /// It has the root's opcode and callee.
    Alike,
    /// It does the root's work for one lane or field.
    Part,
}

/// A run of the root's operands that a new call passes on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Forwarded {
    /// Where it starts among the root's operands, and among the call's.
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) length: usize,
    /// It is a `..`, which at another root has another length.
    pub(crate) is_list: bool,
}

/// An attribute, a piece of metadata or a convention that a term writes.
#[derive(Clone, Debug)]
pub(crate) struct Written {
    /// An operand is counted among the instruction's.
    pub(crate) place: Place,
    pub(crate) name: Symbol,
    /// `None` removes it.
    pub(crate) setting: Option<Setting>,
}

/// One new instruction.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub(crate) operation: OperationId,
    pub(crate) operands: Refs,
    pub(crate) at: Position,
    /// The instruction whose source location it takes.
    pub(crate) source: Value,
    pub(crate) annotations: Option<Rc<Annotations>>,
    pub(crate) kinship: Kinship,
    pub(crate) passed: Vec<Forwarded>,
    /// These win over all that it inherits.
    pub(crate) written: Vec<Written>,
}

impl Step {
    pub(crate) fn successors(&self, module: &Module) -> &[Ref] {
        &self.operands[module[self.operation].successor_range(self.operands.len())]
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Edit {
    /// Makes an empty block. Blocks are made first, then instructions, and the other edits follow in order.
    Block {
        after: Ref,
    },
    Build(Step),
    /// Makes a proposed function a part of the module.
    Declare(Value, Rc<Annotations>),
    Annotate(Value, Rc<Annotations>),
    SetFlags(Value, Flags),
    ReplaceUses(Value, Ref),
    SetOperand {
        user: Value,
        index: usize,
        value: Ref,
    },
    /// Gives a phi its value for the edge from a block.
    SetEntry {
        phi: Ref,
        from: Ref,
        value: Ref,
    },
    /// In the phis of a block, one entry for an edge from `old` becomes that for the edge from `new`.
    MoveEntry {
        block: Value,
        old: Value,
        new: Ref,
    },
    /// Moves what follows a new terminator in its block to the end of a new block. The edges out of the block go
    /// along, and so do their entries in phis.
    MoveRest {
        after: Ref,
        into: Ref,
    },
    Remove(Value),
    /// Leaves to cleanup a value that is there only for its effect, if it has any.
    Discard(Ref),
    /// Removes the instructions after this one; without one, all of the block's.
    Truncate {
        block: Ref,
        after: Option<Ref>,
    },
    /// A block has one more edge to another. A phi there repeats the entry that it has for the block.
    GainEdge {
        from: Ref,
        to: Ref,
    },
    /// A block no longer has the edge that had this number, and the phis lose an entry.
    LoseEdge {
        from: Value,
        number: usize,
        to: Value,
    },
    /// Tells the host of Machine IR about the instructions that were built.
    Adopt(Box<Draft>),
    /// Inlines a call, later, with the others of its function.
    Inline(Value),
    Note(Note<Ref>),
    /// Gives a function, a variable or an alias other properties, or makes a proposed variable a part of the module.
    Revise(Value, Box<Global>),
    /// Removes a symbol, and gives all its uses to a constant.
    Retire(Value, Option<Value>),
    /// Gives a function these arguments and a result of this type. Other edits mend its body and its calls.
    Reshape(Value, Vec<(Value, Label)>, TypeId),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    pub(crate) edits: Vec<Edit>,
    /// The instructions below the root on which it rests.
    pub(crate) matched: Vec<Value>,
}

impl Plan {
    pub(crate) const fn of(edits: Vec<Edit>) -> Self {
        Plan { edits, matched: Vec::new() }
    }

    /// Returns what the edit makes, if it makes anything.
    pub(crate) fn push(&mut self, edit: Edit) -> Ref {
        self.edits.push(edit);
        Ref::New(self.edits.len() - 1)
    }

    pub(crate) fn step(&self, value: Ref) -> Option<&Step> {
        match value {
            Ref::New(number) if let Edit::Build(step) = &self.edits[number] => Some(step),
            _ => None,
        }
    }

    /// # Panics
    /// If the value is no new instruction.
    pub(crate) fn step_mut(&mut self, value: Ref) -> &mut Step {
        match value {
            Ref::New(number) if let Edit::Build(step) = &mut self.edits[number] => step,
            _ => panic!("{value:?} is no step"),
        }
    }

    pub(crate) fn steps(&self) -> impl DoubleEndedIterator<Item = (Ref, &Step)> {
        (0..self.edits.len()).map(Ref::New).filter_map(|value| Some((value, self.step(value)?)))
    }

    /// Whether the steps would only rebuild `root` and what it is made of. `has` says whether an instruction is
    /// already as a term writes it.
    pub(crate) fn rebuilds(
        &self,
        module: &Module,
        root: Value,
        has: impl Fn(Value, &Written) -> bool,
    ) -> bool {
        let Some((top, _)) = self.steps().next_back() else { return false };
        // Each step must stand for the value that is in its place below the root.
        let mut twins = FxHashMap::from_iter([(top, root)]);
        self.steps().rev().all(|(value, step)| {
            let Some(&twin) = twins.get(&value) else { return false };
            let mut pairs = step.operands.iter().copied().zip(module.operands(twin));
            module.operation_id(twin) == Some(step.operation)
                && module.operand_count(twin) == step.operands.len()
                && step.written.iter().all(|written| has(twin, written))
                && pairs.all(|(planned, found)| match planned {
                    Ref::New(_) => *twins.entry(planned).or_insert(found) == found,
                    _ => planned == Ref::Old(found),
                })
        })
    }
}

/// The module as it would be with the instructions of a plan.
#[derive(Clone, Copy)]
pub(crate) struct Preview<'a> {
    pub(crate) module: &'a Module,
    pub(crate) plan: &'a Plan,
}

impl<'a> Preview<'a> {
    /// The module as it is.
    pub(crate) fn of(module: &'a Module) -> Self {
        Preview { module, plan: const { &Plan::of(Vec::new()) } }
    }

    pub(crate) fn operation(self, value: Ref) -> Option<&'a Operation> {
        match value {
            Ref::Old(value) => self.module.operation(value),
            _ => self.plan.step(value).map(|step| &self.module[step.operation]),
        }
    }

    /// The operands that rules see.
    pub(crate) fn operands(self, value: Ref) -> Refs {
        match (value, self.plan.step(value)) {
            (Ref::Old(value), _) => self.module.visible_operands(value).map(Ref::Old).collect(),
            (_, Some(step)) => {
                step.operands[..self.module[step.operation].visible(step.operands.len())].into()
            }
            _ => Refs::new(),
        }
    }

    pub(crate) fn type_id(self, value: Ref) -> TypeId {
        match value {
            Ref::Old(value) => self.module.type_id(value),
            Ref::Class(_, ty) => ty,
            Ref::New(_) => self.operation(value).map_or(Module::LABEL, |operation| operation.ty),
        }
    }

    pub(crate) fn type_of(self, value: Ref) -> &'a Type {
        &self.module[self.type_id(value)]
    }

    /// The low 64 bits of an integer constant, read as signed.
    pub(crate) fn integer(self, value: Ref) -> Option<i64> {
        let Ref::Old(value) = value else { return None };
        let number = dsl::literal::decode(self.module.bits(value)?, self.module.type_of(value));
        u64::try_from(dsl::literal::wrap(number.as_int()?, u64::BITS)).ok().map(u64::cast_signed)
    }
}

#[cfg(test)]
mod tests {
    use dsl::Op;

    use super::*;
    use crate::ir::sketch::Sketch;

    /// A step with the operation of an instruction.
    fn like(module: &Module, source: Value, operands: &[Ref]) -> Edit {
        Edit::Build(Step {
            operation: module.operation_id(source).unwrap(),
            operands: operands.into(),
            at: Position::Before(source),
            source,
            annotations: None,
            kinship: Kinship::Unrelated,
            passed: Vec::new(),
            written: Vec::new(),
        })
    }

    #[test]
    fn only_the_very_same_tree_is_a_rebuilding() {
        let mut sketch = Sketch::new(&[&[]]);
        let product = sketch.add(0, Op::Mul, &[sketch.x, sketch.x]);
        let root = sketch.add(0, Op::Sub, &[product, sketch.x]);
        let (module, x, first) = (&sketch.module, Ref::Old(sketch.x), Ref::New(0));
        let rebuilds = |inner, operands: [Ref; 2]| {
            Plan::of(vec![like(module, inner, &[x, x]), like(module, root, &operands)]).rebuilds(
                module,
                root,
                |_, _| false,
            )
        };
        assert!(rebuilds(product, [first, x]));
        assert!(!rebuilds(product, [x, first]));
        assert!(!rebuilds(root, [first, x]));
        assert!(!rebuilds(product, [Ref::Old(product), x]), "a step is left over");
    }
}

//! What lies between the instructions of a match. On paper they stand next to each other.

use rustc_hash::FxHashSet;

use crate::build::{Builder, Matched};
use crate::fault::{Decided, Obstacle};
use crate::ir::{Module, Value};

/// How many instructions and blocks are looked at for one root.
const MAX_STEPS: usize = 1024;

pub(super) struct Walk<'a> {
    module: &'a Module,
    root: Value,
    matched: &'a [Matched],
    steps: usize,
}

impl<'a> Walk<'a> {
    pub(super) fn new(builder: &'a Builder<'_>) -> Self {
        Walk { module: builder.module(), root: builder.root, matched: &builder.matched, steps: 0 }
    }

    /// Passes the rule over if anything that `interferes` can run between a matched instruction and the root.
    pub(super) fn require_clear(
        &mut self,
        instruction: Value,
        interferes: &dyn Fn(Value) -> bool,
    ) -> Decided<()> {
        let Walk { module, root, matched, .. } = *self;
        let matched = || matched.iter().map(|it| it.instruction).chain([root]);
        let (mut stack, mut seen) = (vec![instruction], FxHashSet::default());
        while let Some(value) = stack.pop() {
            for user in matched().filter(|&user| module.operands(user).any(|operand| operand == value)) {
                self.between(module, value, user, interferes)?;
                if user != root && seen.insert(user) {
                    if interferes(user) {
                        return Err(INTERFERENCE);
                    }
                    stack.push(user);
                }
            }
        }
        Ok(())
    }

    /// Walks back from a use to its value, along every path.
    fn between(
        &mut self,
        module: &Module,
        value: Value,
        user: Value,
        interferes: &dyn Fn(Value) -> bool,
    ) -> Decided<()> {
        // Each is a block, and the last of its instructions that is still to be looked at.
        let whole = |block: Value| (block, module.last_child(block));
        let mut stack = vec![(module.block_of(user), module.previous(user))];
        if module.is_phi(user) {
            let operands: Vec<_> = module.operands(user).collect();
            stack = operands
                .chunks_exact(2)
                .filter(|entry| entry[0] == value)
                .map(|entry| whole(entry[1]))
                .collect();
        }
        let mut seen = FxHashSet::default();
        'blocks: while let Some((block, last)) = stack.pop() {
            for instruction in std::iter::successors(last, |&it| module.previous(it)) {
                self.count()?;
                if instruction == value {
                    continue 'blocks;
                }
                if interferes(instruction) {
                    return Err(INTERFERENCE);
                }
            }
            for source in module.predecessors(block).filter(|&source| module.is_reachable(source)) {
                self.count()?;
                if seen.insert(source) {
                    stack.push(whole(source));
                }
            }
        }
        Ok(())
    }

    fn count(&mut self) -> Decided<()> {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return Err(Obstacle::Pass(
                "an instruction that it looks through is too far from the root to tell what interferes",
            ));
        }
        Ok(())
    }
}

const INTERFERENCE: Obstacle =
    Obstacle::Pass("something may interfere between the root and an instruction that it looks through");

pub(super) const REPEATED_EFFECT: Obstacle = Obstacle::Pass(
    "an instruction that it looks through has an effect and must stay, so that could happen twice",
);

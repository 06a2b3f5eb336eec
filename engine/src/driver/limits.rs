//! Tells when rules never stop, or inlining grows a module without bound.

use rustc_hash::FxHashMap;

use crate::editor::{Event, Listener};
use crate::ir::{Kind, Module, Value};

/// Rules never stop if one rewrite has led to the next this many times more than the function has instructions,
const MAX_GENERATIONS: u32 = 1000;
/// or if they have made this many values in a stage, and so many more for each that the module had,
const MAX_CREATED: usize = 1_000_000;
const MAX_CREATED_EACH: usize = 64;
/// or if equalities or inlining have sent one function back to the directed rules this many times,
const MAX_ROUNDS: u32 = 100;
/// or if they have changed the signature of a function this many times, and so many more for each parameter that it had,
const MAX_SHAPES: usize = 4096;
const MAX_SHAPES_EACH: usize = 16;
/// or if rules that name symbols have needed this many passes over the module.
const MAX_PASSES: u32 = 200;

/// How many instructions inlining may add in a stage, and how many more for each value that the module had.
const MAX_INLINED: usize = 500_000;
const MAX_INLINED_EACH: usize = 10;

pub(super) struct Limits {
    /// For each new instruction, how many rewrites in a row led to it.
    generations: FxHashMap<Value, u32>,
    /// That of the rewrite whose events come next.
    generation: u32,
    /// By the entry block of a body, the size that it had before any rule could inflate it.
    sizes: FxHashMap<Option<Value>, u32>,
    rounds: FxHashMap<Value, u32>,
    /// How many more shapes each function may take.
    shapes: FxHashMap<Value, usize>,
    passes: u32,
    /// A rule may follow a variable up through each of them.
    functions: u32,
    max_values: usize,
    inlined: usize,
    pub(super) max_inlined: usize,
}

impl Limits {
    pub(super) fn new(module: &Module) -> Self {
        let ((generations, sizes, rounds, shapes, passes), values) =
            (Default::default(), module.value_count());
        let max_values = values + MAX_CREATED + MAX_CREATED_EACH * values;
        let max_inlined = MAX_INLINED + MAX_INLINED_EACH * values;
        let functions = module.functions().count() as u32;
        Limits {
            generations,
            generation: 0,
            sizes,
            rounds,
            shapes,
            passes,
            functions,
            max_values,
            inlined: 0,
            max_inlined,
        }
    }

    pub(super) fn note_size(&mut self, module: &Module, function: Value, instructions: u32) {
        self.sizes.entry(module.first_child(function)).or_insert(instructions);
    }

    /// Counts a rewrite whose events have not been heard yet. A root that `stays` is a step further on too, or
    /// a rule that only adds to it would never be caught.
    pub(super) fn allows_rewrite(&mut self, module: &Module, root: Value, stays: bool) -> bool {
        self.generation = self.generations.get(&root).map_or(1, |parent| parent + 1);
        if stays {
            self.generations.insert(root, self.generation);
        }
        let size = match module.kind(root) {
            Kind::Named(_) => &self.functions,
            _ => self.sizes.get(&module.first_child(module.owner(root))).unwrap_or(&0),
        };
        self.generation <= MAX_GENERATIONS + size && module.value_count() <= self.max_values
    }

    pub(super) fn allows_round(&mut self, function: Value) -> bool {
        let count = self.rounds.entry(function).or_default();
        *count += 1;
        *count <= MAX_ROUNDS
    }

    pub(super) fn allows_shape(&mut self, module: &Module, function: Value) -> bool {
        let allowed = MAX_SHAPES + MAX_SHAPES_EACH * module.function(function).arguments.len();
        let left = self.shapes.entry(function).or_insert(allowed);
        *left -= 1;
        *left > 0
    }

    pub(super) fn allows_pass(&mut self) -> bool {
        self.passes += 1;
        self.passes <= MAX_PASSES
    }

    pub(super) fn allows_inlining(&mut self, module: &Module, callee: Value) -> bool {
        self.inlined += module.instructions(callee).count();
        self.inlined <= self.max_inlined
    }

    /// For values that inlining made.
    pub(super) fn make_room(&mut self, values: usize) {
        self.max_values += MAX_CREATED_EACH * values;
    }
}

impl Listener for Limits {
    fn notice(&mut self, module: &Module, event: Event) {
        match event {
            Event::Created(value) => _ = self.generations.insert(value, self.generation),
            Event::Changed(block) if module.kind(block) == Kind::Block => {
                self.generations.insert(block, self.generation);
            }
            _ => {}
        }
    }
}

//! Small functions for tests, made without a host.

use dsl::{Level, Op, Type};
use proptest::test_runner::{Config, RngSeed};

use super::{Function, Kind, Linkage, Module, Operation, Signature, Value};

/// The settings of a property test.
pub(crate) fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// `void @f(i32 %x, i1 %c)`.
pub(crate) struct Sketch {
    pub(crate) module: Module,
    pub(crate) function: Value,
    pub(crate) x: Value,
    pub(crate) blocks: Vec<Value>,
}

impl Sketch {
    /// Each block has nothing but a terminator, with up to two successors.
    pub(crate) fn new(successors: &[&[usize]]) -> Self {
        let mut module = Module::new(Level::Llvm, "");
        let [int, truth, ptr] = [Type::int(32), Type::int(1), Type::ptr(0)].map(|it| module.intern_type(&it));
        let signature = Signature { result: Module::VOID, parameters: vec![int, truth], variadic: false };
        let function = module.add_function(Function::new("f".into(), signature, Linkage::empty()), ptr);
        let [x, condition] = [int, truth].map(|ty| module.add_argument(function, ty));
        let blocks: Vec<_> = successors.iter().map(|_| module.add(Kind::Block, Module::LABEL)).collect();
        let mut sketch = Sketch { module, function, x, blocks: blocks.clone() };
        for (&block, targets) in blocks.iter().zip(successors) {
            sketch.module.append(function, block);
            let op = if targets.is_empty() { Op::Ret } else { Op::Br };
            let mut operation = Operation::new(op, Module::VOID);
            operation.successors = targets.len() as u32;
            let mut operands = Vec::from_iter((targets.len() == 2).then_some(condition));
            operands.extend(targets.iter().map(|&target| blocks[target]));
            sketch.place(block, &operation, &operands);
        }
        sketch.module.mark_reachable(function);
        sketch
    }

    /// Adds an `i32` instruction before the terminator of a block.
    pub(crate) fn add(&mut self, block: usize, op: Op, operands: &[Value]) -> Value {
        self.place(self.blocks[block], &Operation::new(op, self.module.type_id(self.x)), operands)
    }

    fn place(&mut self, block: Value, operation: &Operation, operands: &[Value]) -> Value {
        let operation = self.module.intern_operation(operation);
        let value = self.module.add_instruction(operation);
        self.module.set_operands(value, operands);
        self.module.insert(block, value, self.module.terminator(block));
        value
    }
}

//! Whether a physical register is read again before it is written.

use engine::ir::{Module, Value};
use rustc_hash::FxHashMap;

use super::Mir;
use super::instruction::{Instruction, Roles};

/// For each family of registers, the instructions that were read and that mention one, in order.
pub(super) type Mentions = FxHashMap<String, Vec<Value>>;

/// What the names of a register and of its halves, such as `$r` and `$r_lo`, have in common.
pub(super) fn family(register: &str) -> &str {
    register.split('_').next().unwrap_or_default()
}

/// Whether an instruction needs the value that a register has before it; `None` if it leaves that alone.
pub(super) fn needs(instruction: &Instruction<'_>, register: &str) -> Option<bool> {
    let mut reads = instruction.operands.iter().filter(|it| !it.roles.intersects(Roles::DEF | Roles::UNDEF));
    if reads.any(|it| family(&it.name) == family(register)) {
        Some(true)
    } else if instruction.definitions().any(|it| it.name == register) {
        Some(false)
    } else {
        None
    }
}

impl Mir<'_> {
    /// What one line has become is looked at as it is now, and the later lines as they were read. That
    /// holds because no rewrite loses or overwrites a live register.
    pub(super) fn is_live_after(&self, module: &Module, instruction: Value, register: &str) -> bool {
        let (block, line) = (module.block_of(instruction), self.records[&instruction].line);
        let following = std::iter::successors(module.next(instruction), |&it| module.next(it));
        let same_line = following.map(|it| &self.records[&it]).take_while(|record| record.line == line);

        let mentions =
            module.home(instruction).and_then(|function| self.mentions(function).get(family(register)));
        let mentions = mentions.map_or(&[][..], Vec::as_slice);
        let later = mentions[mentions.partition_point(|it| self.records[it].line <= line)..].iter();
        let later = later.take_while(|&&it| module.parent(it) == Some(block)).map(|it| &self.records[it]);

        same_line.chain(later).find_map(|record| needs(&record.syntax, register)).unwrap_or_else(|| {
            if module.home(block).is_some_and(|function| !self.functions[&function].tracks_liveness) {
                return module.successors(block).next().is_some();
            }
            let live = module.successors(block).flat_map(|it| &self.blocks[&it].written.live_in);
            self.blocks[&block]
                .live_out
                .get_or_init(|| live.map(|it| family(it)).collect())
                .contains(family(register))
        })
    }

    fn mentions(&self, function: Value) -> &Mentions {
        let function = &self.functions[&function];
        function.mentions.get_or_init(|| {
            let mut mentions = Mentions::default();
            for instruction in &function.originals {
                let syntax = &self.records[instruction].syntax;
                for register in syntax.results.iter().chain(&syntax.operands).filter(|it| it.is_physical()) {
                    mentions.entry(family(&register.name).into()).or_default().push(*instruction);
                }
            }
            mentions
        })
    }
}

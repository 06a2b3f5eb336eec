//! The text of the instructions that rules build.

use std::borrow::Cow;
use std::rc::Rc;

use dsl::{Symbol, Traits};
use engine::ir::{Callee, Module, Operation, Value};
use engine::machine::{Draft, Machine, Typing};
use rustc_hash::FxHashMap;

use super::instruction::{Instruction, MARKS, Operand, Roles};
use super::literal::{print_number, print_type};
use super::liveness::{family, needs};
use super::table::Opcode;
use super::{Mir, Record, Register};

/// An implicit operand, and its value if the root has it too.
type Implicit<'a> = (Operand<'a>, Option<Value>);

fn is_same_implicit(a: &Operand<'_>, b: &Operand<'_>) -> bool {
    family(&a.name) == family(&b.name) && (a.roles & Roles::DEF) == (b.roles & Roles::DEF)
}

impl Machine for Mir<'_> {
    fn branch(&self, module: &Module, function: Value) -> Result<Symbol, String> {
        let branch = self.table.branch(module.is_selected(function));
        branch.map(Symbol::from).ok_or_else(|| "the opcode table names no `branch`".into())
    }

    fn copy(&self) -> Symbol {
        self.table.copy().into()
    }

    fn typing(&self, opcode: &str) -> Typing {
        self.table.opcode(opcode).typing
    }

    fn accesses_memory(&self, opcode: &str) -> bool {
        self.table.opcode(opcode).accesses_memory
    }

    fn operand(&mut self, module: &mut Module, spelling: &str) -> Option<Value> {
        let operand = Operand::parse(spelling).ok().filter(|it| it.name == spelling && !it.is_virtual())?;
        let is_one = super::instruction::items(spelling).is_ok_and(|items| items == [spelling]);
        let is_global = !spelling.contains(['$', '%', '&', '(', '<']);
        if !is_one || is_global || operand.block().is_some() || spelling.contains(char::is_control) {
            return None;
        }
        Some(self.symbol(module, spelling.to_owned().into()))
    }

    fn is_register(&self, value: Value) -> bool {
        self.registers.contains_key(&value)
            || self.spellings.get(&value).is_some_and(|it| it.starts_with('$'))
    }

    fn is_mutable(&self, value: Value) -> bool {
        match self.registers.get(&value) {
            Some(register) => register.is_mutable,
            None => self.is_register(value) && self.spellings[&value] != "$noreg",
        }
    }

    fn can_stand_in(&self, module: &Module, instruction: Value, value: Value) -> bool {
        let [old, new] = [instruction, value].map(|it| self.registers.get(&it).filter(|it| !it.is_mutable));
        old.zip(new).is_some_and(|(old, new)| old.class == new.class)
            && module.type_id(instruction) == module.type_id(value)
    }

    fn complete(
        &mut self,
        module: &mut Module,
        operation: &mut Operation,
        replaced: Option<Value>,
    ) -> Vec<Value> {
        let opcode = self.opcode_of(operation);
        let implicit = self.implicit(module, &opcode, replaced);
        operation.traits = opcode.traits;
        if let Some(root) = replaced.filter(|root| self.records[root].syntax.opcode == *opcode.name) {
            operation.traits = module.traits(root);
        } else if implicit
            .iter()
            .any(|(it, _)| it.roles.contains(Roles::DEF) && !it.roles.contains(Roles::DEAD))
            || replaced.is_some_and(|root| self.is_mutable(root) || self.records[&root].is_bundled)
        {
            operation.traits -= Traits::PURE;
        }
        implicit
            .into_iter()
            .map(|(it, value)| value.unwrap_or_else(|| self.symbol(module, it.name)))
            .collect()
    }

    fn allows(&self, module: &Module, draft: &Draft) -> Result<bool, String> {
        self.admits(module, draft)
    }

    fn adopt(&mut self, module: &mut Module, draft: &Draft, new: &[Value]) {
        for (step, &instruction) in new.iter().enumerate() {
            let record = self.record(module, draft, step, instruction);
            self.records.insert(instruction, record);
        }
        for (step, &instruction) in new.iter().enumerate().rev() {
            let end = self.blocks[&module.block_of(instruction)].written.lines.end;
            let next = module.next(instruction).map(|next| &self.records[&next]);
            let (line, is_bundled) = next.map_or((end, false), |next| (next.line, next.is_bundled));
            self.records.entry(instruction).and_modify(|it| (it.line, it.is_bundled) = (line, is_bundled));
            self.mark_dead(module, draft, &new[step..]);
        }
        if let Some(replacing) = draft.replacing.map(|step| new[step]) {
            let count = self.records[&replacing].syntax.results.len().saturating_sub(1);
            let others = module.other_results(draft.root)[..count].to_vec();
            if !others.is_empty() {
                module.set_other_results(replacing, others);
            }
        }
        self.prolong(module, draft, new);
        if new.iter().chain([&draft.root]).any(|&it| module.traits(it).contains(Traits::TERMINATOR)) {
            let block = module.block_of(*new.first().unwrap_or(&draft.root));
            self.blocks.entry(block).and_modify(|block| drop(block.live_out.take()));
        }
    }
}

impl<'a> Mir<'a> {
    pub(super) fn opcode_of(&self, operation: &Operation) -> Rc<Opcode> {
        self.table.opcode(if let Callee::Opcode(name) = &operation.callee { name } else { "" })
    }

    pub(super) fn result_count(
        &self,
        opcode: &Opcode,
        replaced: Option<&Record<'a>>,
        is_void: bool,
    ) -> usize {
        match replaced {
            Some(root) if root.syntax.opcode == *opcode.name => root.syntax.results.len(),
            _ if is_void => 0,
            _ => opcode.results.unwrap_or(1),
        }
    }

    /// Those that the opcode always has, then those of the root that its own opcode does not explain.
    pub(super) fn implicit(
        &self,
        module: &Module,
        opcode: &Opcode,
        replaced: Option<Value>,
    ) -> Vec<Implicit<'a>> {
        let fresh = opcode.implicit.iter().map(|operand| (operand.clone(), None));
        let Some(root) = replaced else { return fresh.collect() };
        let syntax = self.updated(module, root).unwrap_or_else(|| self.records[&root].syntax.clone());
        let values = module.operands(root).skip(syntax.operands.len() - syntax.implicit().len());
        let mut old: Vec<Implicit<'a>> = syntax.implicit().iter().cloned().zip(values.map(Some)).collect();
        if syntax.opcode == *opcode.name {
            return old;
        }
        let mut take = |wanted: &Operand<'_>| {
            Some(old.remove(old.iter().position(|it| is_same_implicit(&it.0, wanted))?))
        };
        let mut all: Vec<_> = fresh.map(|fresh| take(&fresh.0).unwrap_or(fresh)).collect();
        for explained in &self.table.opcode(&syntax.opcode).implicit {
            if !opcode.implicit.contains(explained) {
                take(explained);
            }
        }
        all.extend(old);
        all
    }

    /// The memory operands of the root, or else of another instruction of the match.
    pub(super) fn memory(&self, draft: &Draft) -> &'a str {
        let matched = [&draft.root].into_iter().chain(&draft.matched).filter_map(|it| self.records.get(it));
        matched.map(|record| record.syntax.memory).find(|memory| !memory.is_empty()).unwrap_or_default()
    }

    fn record(&mut self, module: &Module, draft: &Draft, step: usize, instruction: Value) -> Record<'a> {
        let operation = &module[draft.steps[step]];
        let (opcode, replaces) = (self.opcode_of(operation), draft.replacing == Some(step));
        let root = self
            .records
            .get(&draft.root)
            .map(|root| self.updated(module, draft.root).unwrap_or(root.syntax.clone()));
        let root = root.unwrap_or_default();
        let is_same = root.opcode == *opcode.name;
        let count = self.result_count(
            &opcode,
            self.records.get(&draft.root).filter(|_| replaces),
            operation.ty == Module::VOID,
        );
        let results = match count {
            0 => Vec::new(),
            _ if replaces => {
                self.registers.insert(instruction, self.registers[&draft.root].clone());
                root.results[..count].to_vec()
            }
            _ => vec![self.new_register(module, draft.root, instruction)],
        };
        let keeps =
            |word: &&str| MARKS.iter().any(|&(mark, suits_any)| mark == *word && (is_same || suits_any));
        let flags = operation.flags.words().flat_map(|word| match word {
            "fast" => vec!["nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"],
            "inbounds" => vec!["nusw", "inbounds"],
            _ => vec![word],
        });
        let mut operands = self.explicit(module, draft, &root, instruction, replaces && is_same);
        operands.extend(
            self.implicit(module, &opcode, replaces.then_some(draft.root)).into_iter().map(|it| it.0),
        );
        // An operand that was a last use still is only in the last instruction.
        if step + 1 < draft.steps.len() || draft.keeps_root {
            operands.iter_mut().for_each(|operand| operand.roles -= Roles::KILLED);
        }
        let is_kept = |note: &&str| match note.split(' ').next() {
            Some("debug-location") => true,
            Some("debug-instr-number") => replaces && count == root.results.len(),
            _ => replaces,
        };
        let syntax = Instruction {
            results,
            flags: root.flags.iter().copied().filter(keeps).chain(flags).collect(),
            opcode: opcode.name.to_string().into(),
            operands,
            notes: root.notes.iter().copied().filter(is_kept).collect(),
            memory: if is_same {
                root.memory
            } else if opcode.accesses_memory {
                self.memory(draft)
            } else {
                ""
            },
        };
        let values = module.operands(instruction).collect();
        let identity =
            self.records.get(&draft.root).filter(|_| replaces && is_same).and_then(|root| root.identity);
        Record { syntax, values, line: 0, identity, is_new: true, is_edited: true, is_bundled: false }
    }

    /// An operand that the root has too is written as it is there.
    fn explicit(
        &self,
        module: &Module,
        draft: &Draft,
        root: &Instruction<'a>,
        instruction: Value,
        is_rebuilt: bool,
    ) -> Vec<Operand<'a>> {
        let typing = module.operation(instruction).map_or(Typing::Unknown, |it| self.opcode_of(it).typing);
        let old: Vec<_> = module.operands(draft.root).zip(&root.operands).collect();
        let reads = old.iter().rev().filter(|(_, it)| !it.roles.intersects(Roles::DEF | Roles::IMPLICIT));
        let reads: FxHashMap<_, _> = reads.copied().collect();
        let is_typed = typing == Typing::Integer && module.type_id(instruction) != module.type_id(draft.root);
        let spell =
            |(place, value): (usize, Value)| match (old.get(place), reads.get(&value), module.bits(value)) {
                (Some(&(same, operand)), ..) if same == value && is_rebuilt && !is_typed => operand.clone(),
                (.., Some(bits)) => Operand::new(print_number(
                    bits,
                    module.type_of(value),
                    typing,
                    module.type_of(instruction),
                )),
                (_, Some(&operand), _) if operand.suffix.contains("tied-def") => {
                    Operand { suffix: "".into(), ..operand.clone() }
                }
                (_, Some(&operand), _) => operand.clone(),
                _ => Operand::new(self.spelling(module, value)),
            };
        module.visible_operands(instruction).enumerate().map(spell).collect()
    }

    /// Declares a register where it is defined. It is in the bank of the root, or of an operand of the root.
    fn new_register(&mut self, module: &Module, root: Value, instruction: Value) -> Operand<'a> {
        let Some(function) = module.home(instruction).and_then(|it| self.functions.get_mut(&it)) else {
            return Operand::default();
        };
        let name: Cow<'_, str> = format!("%{}", function.next_register).into();
        function.next_register += 1;
        let neighbours = [root].into_iter().chain(module.operands(instruction)).chain(module.operands(root));
        let mut banked =
            neighbours.filter(|&it| function.has_banks && print_type(module.type_of(it)).is_some());
        let bank = banked.find_map(|it| self.registers.get(&it)).map_or("_".into(), |it| it.class.clone());
        let (class, suffix) = match (print_type(module.type_of(instruction)), module.type_of(instruction)) {
            (Some(ty), _) => (bank.clone(), format!(":{bank}({ty})")),
            (None, class) => (class.to_string().into(), format!(":{class}")),
        };
        self.registers.insert(instruction, Register { name: name.clone(), class, is_mutable: false });
        Operand { roles: Roles::empty(), name, suffix: suffix.into() }
    }

    /// Sets `dead` on the implicit definitions of the first of `new` as the instructions after it demand.
    fn mark_dead(&mut self, module: &Module, draft: &Draft, new: &[Value]) {
        let Some(mut record) = self.records.remove(&new[0]) else { return };
        let (first, has_result) = (
            record.syntax.operands.len() - record.syntax.implicit().len(),
            !record.syntax.results.is_empty(),
        );
        for operand in record.syntax.operands[first..]
            .iter_mut()
            .filter(|it| it.roles.contains(Roles::DEF) && it.is_physical())
        {
            let own = self
                .records
                .get(&draft.root)
                .map(|root| root.syntax.definitions().any(|it| it.name == operand.name));
            match new[1..].iter().find_map(|later| needs(&self.records[later].syntax, &operand.name)) {
                Some(true) => operand.roles -= Roles::DEAD,
                _ if has_result
                    && own == Some(false)
                    && !self.is_live_after(module, draft.root, &operand.name) =>
                {
                    operand.roles |= Roles::DEAD
                }
                _ => {}
            }
        }
        self.records.insert(new[0], record);
    }

    /// Notes the registers whose `killed` and `dead` may no longer be true.
    fn prolong(&mut self, module: &Module, draft: &Draft, new: &[Value]) {
        let own = rustc_hash::FxHashSet::from_iter(module.operands(draft.root));
        let is_late = draft.keeps_root || module.traits(draft.root).contains(Traits::PHI);
        let read = new.iter().flat_map(|&it| module.operands(it)).filter(|it| is_late || !own.contains(it));
        for value in read.chain(draft.stand_in).collect::<Vec<_>>() {
            if self.registers.contains_key(&value) {
                self.prolonged.insert(self.whole(module, value));
            } else if let Some(root) = self.records.get_mut(&draft.root).filter(|_| draft.keeps_root) {
                let reads = root.syntax.operands.iter_mut().zip(&root.values).filter(|it| *it.1 == value);
                reads.for_each(|(operand, _)| operand.roles -= Roles::KILLED | Roles::DEAD);
                root.is_edited = true;
            }
        }
        if let Some(step) = draft.replacing
            && self.prolonged.contains(&draft.root)
        {
            self.prolonged.insert(new[step]);
        }
    }
}

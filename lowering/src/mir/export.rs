//! From the engine's IR back to text. A line that no rewrite has touched is copied.

use std::borrow::Cow;

use dsl::Traits;
use engine::ir::{Kind, Module, Value};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::Mir;
use super::import::inferred_successors;
use super::instruction::{self, Instruction, Operand, Roles, block_number};
use super::literal::print_type;

/// What LLVM writes where a debug instruction has lost its register.
const NO_REGISTER: &str = "$noreg";

/// Changes to the lines of one function.
#[derive(Default)]
pub(super) struct Patch {
    /// What goes before a line.
    inserted: FxHashMap<usize, Vec<String>>,
    /// What a line becomes; `None` if it goes.
    pub(super) replaced: FxHashMap<usize, Option<String>>,
}

fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

impl<'a> Mir<'a> {
    /// The register that a value is a part of, or else the value.
    pub(super) fn whole(&self, module: &Module, value: Value) -> Value {
        let is_part = self.registers.get(&value).is_some_and(|it| it.name.starts_with('.'));
        module.operands(value).next().filter(|_| is_part).unwrap_or(value)
    }

    /// An operand that is no number, without flags or a type.
    pub(super) fn spelling(&self, module: &Module, value: Value) -> Cow<'a, str> {
        match (self.registers.get(&value), self.blocks.get(&value), self.whole(module, value)) {
            (Some(part), _, whole) if whole != value => {
                format!("{}{}", self.spelling(module, whole), part.name).into()
            }
            (Some(register), ..) => register.name.clone(),
            (_, Some(block), _) => format!("%bb.{}", block.written.number).into(),
            _ => self.spellings.get(&value).cloned().unwrap_or_default(),
        }
    }

    /// An instruction with the operands that it has now; `None` if those are as its record says.
    pub(super) fn updated(&self, module: &Module, instruction: Value) -> Option<Instruction<'a>> {
        let record = &self.records[&instruction];
        let is_aligned = record.values.len() == module.operand_count(instruction);
        let moved: FxHashMap<_, _> =
            record.values.iter().zip(&record.syntax.operands).take_while(|_| !is_aligned).collect();
        let operand = |(place, value): (usize, Value)| {
            let old =
                if is_aligned { Some(&record.syntax.operands[place]) } else { moved.get(&value).copied() };
            let mut operand = old.cloned().unwrap_or_default();
            if self.registers.contains_key(&value) || old.is_none() {
                operand.name = self.spelling(module, value);
            }
            if self.prolonged.contains(&self.whole(module, value)) {
                operand.roles -= Roles::KILLED;
            }
            operand
        };
        let operands: Vec<_> = module.operands(instruction).enumerate().map(operand).collect();
        let mut results = record.syntax.results.clone();
        for (result, value) in
            results.iter_mut().zip([&instruction].into_iter().chain(module.other_results(instruction)))
        {
            if self.prolonged.contains(value) {
                result.roles -= Roles::DEAD;
            }
        }
        if operands == record.syntax.operands && results == record.syntax.results {
            return None;
        }
        Some(Instruction { operands, results, ..record.syntax.clone() })
    }

    pub(super) fn export_function(&mut self, module: &mut Module, function: Value) -> String {
        let mut patch = Patch::default();
        for block in module.children(function).collect::<Vec<_>>() {
            self.follow_debug_operands(module, block);
            self.patch_successors(module, block, &mut patch);
            self.patch_instructions(module, block, &mut patch);
        }
        let added = self.define_orphans(module, function, &mut patch);
        self.patch_calls(module, function, added, &mut patch);
        let function = &self.functions[&function];
        let mut text = String::new();
        for line in function.lines.start..=function.lines.end {
            for new in patch.inserted.remove(&line).unwrap_or_default() {
                let missing = if text.ends_with('\n') { "" } else { function.newline };
                text.extend([missing, &new, function.newline]);
            }
            match patch.replaced.remove(&line) {
                Some(new) => text.extend(new.iter().flat_map(|new| [new, function.newline])),
                None if line < function.lines.end => text += self.file.lines[line],
                None => {}
            }
        }
        text
    }

    /// What goes before an instruction of a block.
    fn margin(&self, block: Value) -> String {
        format!("{}  ", indentation(self.file.lines[self.blocks[&block].written.lines.start]))
    }

    /// A line with another instruction in it, and its own indentation, brace and comment.
    fn rewritten(&self, line: usize, syntax: &Instruction<'_>) -> String {
        let old = self.file.lines[line].trim_end();
        let code = instruction::code(old).unwrap_or_default().trim_end_matches('{').trim_end();
        let start = old.len() - old.trim_start().len();
        format!("{}{syntax}{}", &old[..start], &old[start + code.len()..])
    }

    fn patch_instructions(&self, module: &Module, block: Value, patch: &mut Patch) {
        let (written, margin) = (&self.blocks[&block], self.margin(block));
        let mut kept = rustc_hash::FxHashSet::default();
        for instruction in module.children(block) {
            let (record, updated) = (&self.records[&instruction], self.updated(module, instruction));
            let syntax = updated.as_ref().unwrap_or(&record.syntax);
            if record.is_new {
                let deeper = if record.is_bundled { "  " } else { "" };
                patch.inserted.entry(record.line).or_default().push(format!("{margin}{deeper}{syntax}"));
                continue;
            } else if record.is_edited || updated.is_some() {
                patch.replaced.insert(record.line, Some(self.rewritten(record.line, syntax)));
            }
            kept.insert(record.line);
        }
        // Nothing stays after a new terminator, or in a block that has been emptied.
        let first = module.terminators(block).last().map(|it| &self.records[&it]).filter(|it| it.is_new);
        let is_emptied = module.first_child(block).is_none()
            && module.operand_count(block) == 0
            && (!written.successors.is_empty() || !written.instructions.is_empty());
        let end = if is_emptied { 0 } else { first.map_or(usize::MAX, |first| first.line) };
        for record in &written.debug {
            if record.line >= end {
                patch.replaced.insert(record.line, None);
            } else if record.is_edited {
                patch.replaced.insert(record.line, Some(self.rewritten(record.line, &record.syntax)));
            }
        }
        let gone = written.instructions.iter().filter(|line| !kept.contains(line));
        let braces =
            written.written.bundles.iter().filter(|it| !kept.contains(&it.opening)).map(|it| &it.closing);
        patch.replaced.extend(gone.chain(braces).map(|&line| (line, None)));
    }

    /// A debug instruction reads what took the place of its register, or else nothing.
    fn follow_debug_operands(&mut self, module: &mut Module, block: Value) {
        let mut debug =
            self.blocks.get_mut(&block).map(|it| std::mem::take(&mut it.debug)).unwrap_or_default();
        for record in &mut debug {
            for (operand, value) in record.syntax.operands.iter_mut().zip(&mut record.values) {
                if !operand.is_virtual() || !module.is_removed(module.definer(*value)) {
                    continue;
                }
                let new =
                    match module.replacement(*value).filter(|&it| !module.is_removed(module.definer(it))) {
                        Some(replacement) => {
                            *value = replacement;
                            let index = &operand.name[operand.register().len()..];
                            Operand {
                                name: format!("{}{index}", self.spelling(module, replacement)).into(),
                                ..operand.clone()
                            }
                        }
                        None => Operand::new(NO_REGISTER),
                    };
                record.is_edited |= new != *operand;
                *operand = new;
            }
        }
        self.blocks.entry(block).and_modify(|it| it.debug = debug);
    }

    fn patch_successors(&self, module: &Module, block: Value, patch: &mut Patch) {
        let (written, now) =
            (&self.blocks[&block].written, IndexSet::<_>::from_iter(module.successors(block)));
        let before = match written.successor_lines.is_empty() {
            true => inferred_successors(module, block),
            false => self.blocks[&block].successors.iter().copied().collect(),
        };
        if now == before {
            return;
        }
        let mut left: IndexSet<_> = now.iter().map(|it| self.blocks[it].written.number).collect();
        let mut kept: Vec<_> = written.successors.iter().map(|it| it.1).collect();
        kept.retain(|item| block_number(&item[1..]).is_some_and(|number| left.swap_remove(&number)));
        // LLVM scales probabilities to a sum of one, but a new edge has none to scale.
        let plain = |item: &str| {
            if left.is_empty() { item } else { item.split('(').next().unwrap_or(item) }.to_owned()
        };
        let all = kept.into_iter().map(plain).chain(left.iter().map(|number| format!("%bb.{number}")));
        let text = format!("{}successors: {}", self.margin(block), all.collect::<Vec<_>>().join(", "));
        patch.replaced.extend(written.successor_lines.iter().map(|&line| (line, None)));
        let line = written.successor_lines.first().map_or(written.lines.start + 1, |&first| first);
        patch.inserted.entry(line).or_default().push(text.trim_end().into());
    }

    /// Code that can no longer run may still read a register whose definition is gone. It gets a new
    /// one at the start of the function. Returns how many there are.
    fn define_orphans(&self, module: &Module, function: Value, patch: &mut Patch) -> usize {
        let read =
            module.instructions(function).flat_map(|it| module.operands(it)).map(|it| self.whole(module, it));
        let is_orphan =
            |&value: &Value| module.kind(value) != Kind::Block && module.is_removed(module.definer(value));
        let Some(entry) = module.first_child(function) else { return 0 };
        let first = module.children(entry).find(|&it| !module.traits(it).contains(Traits::PHI));
        let line = first.map_or(self.blocks[&entry].written.lines.end, |first| self.records[&first].line);
        let opcode = self.table.undefined(module.is_selected(function));
        let definitions = IndexSet::<_>::from_iter(read.filter(is_orphan)).into_iter().map(|value| {
            let (register, ty) = (&self.registers[&value], print_type(module.type_of(value)));
            let opcode = if ty.is_some() { opcode } else { self.table.undefined(true) };
            let ty = ty.map(|ty| format!("({ty})")).unwrap_or_default();
            format!("{}{}:{}{ty} = {opcode}", self.margin(entry), register.name, register.class)
        });
        let count = definitions.len();
        patch.inserted.entry(line).or_default().splice(0..0, definitions);
        count
    }
}

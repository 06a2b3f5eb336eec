//! From the text of Machine IR to the engine's IR.

use std::borrow::Cow;

use dsl::{Flags, Op, Traits, Type, TypeKind};
use engine::ir::{self, Callee, Constant, Kind, Linkage, Module, Operation, Signature, TypeId, Value};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::body::{self, Line};
use super::file::Document;
use super::instruction::{Instruction, Operand, Roles, block_number};
use super::literal::{parse_number, parse_type};
use super::{Block, Function, Mir, Record, Register};
use crate::Error;

/// What a function's text says of one virtual register.
#[derive(Default)]
struct Declared {
    class: Option<String>,
    ty: Option<Type>,
    definitions: usize,
    /// It is written in part, or by an operand that is no result.
    is_irregular: bool,
}

/// The names of one function.
#[derive(Default)]
struct Scope {
    declared: FxHashMap<String, Declared>,
    registers: FxHashMap<String, Value>,
    blocks: FxHashMap<u32, Value>,
}

impl Declared {
    fn is_mutable(&self) -> bool {
        self.definitions > 1 || self.is_irregular
    }
}

impl Scope {
    fn is_mutable(&self, register: &Operand<'_>) -> bool {
        self.declared.get(register.register()).is_none_or(Declared::is_mutable)
    }

    fn block(&self, reference: &str) -> Result<Value, String> {
        let number = block_number(reference).ok_or_else(|| format!("`%{reference}` is no block"))?;
        self.blocks.get(&number).copied().ok_or_else(|| format!("the function has no block `bb.{number}`"))
    }
}

fn other_type(module: &mut Module, name: &str) -> TypeId {
    module.intern_type(&TypeKind::Other(name.into()).into())
}

impl<'a> Mir<'a> {
    pub(super) fn import(&mut self, module: &mut Module, documents: Vec<Document>) -> Result<(), Error> {
        let (kernels, ty) = (FxHashSet::from_iter(self.file.kernels()), other_type(module, "operand"));
        let mut functions = Vec::new();
        for Document { header, lines, .. } in &documents {
            if module.named(&header.name).is_some() {
                return Err(self
                    .file
                    .error(lines.start, format_args!("there is already a function `{}`", header.name)));
            }
            let mut linkage = Linkage::PINNED;
            linkage.set(Linkage::KERNEL, kernels.contains(header.name.as_str()));
            let signature = Signature { result: Module::VOID, parameters: Vec::new(), variadic: false };
            let function =
                module.add_function(ir::Function::new(header.name.as_str().into(), signature, linkage), ty);
            self.spellings.insert(function, format!("@{}", header.name).into());
            functions.push(function);
        }
        functions
            .into_iter()
            .zip(documents)
            .try_for_each(|(function, it)| self.import_function(module, function, it))
    }

    fn import_function(
        &mut self,
        module: &mut Module,
        function: Value,
        document: Document,
    ) -> Result<(), Error> {
        let written = body::read(&self.file, document.body.clone())?;
        let mut scope = Scope { declared: self.declarations(&document, &written)?, ..Scope::default() };
        let mut lines = written.iter().flat_map(|block| &block.instructions);
        if document.header.selected || !lines.any(|it| self.table.opcode(&it.syntax.opcode).is_generic) {
            module.mark_selected(function);
        }
        let mut originals = Vec::new();
        for mut written in written {
            let block = module.add(Kind::Block, Module::LABEL);
            module.append(function, block);
            scope.blocks.insert(written.number, block);
            let (mut debug, mut bundle) = (Vec::new(), Traits::empty());
            for Line { line, syntax, is_bundled } in std::mem::take(&mut written.instructions) {
                let record = Record {
                    syntax,
                    values: Vec::new(),
                    line,
                    identity: Some(line),
                    is_new: false,
                    is_edited: false,
                    is_bundled,
                };
                let opens = written.opens_bundle(line);
                if self.table.opcode(&record.syntax.opcode).is_debug && !opens {
                    debug.push(record);
                    continue;
                }
                let mut traits = self.traits(&record.syntax, |register| scope.is_mutable(register));
                // A bundle is one instruction to the CFG, and its first instruction sums up the others.
                if is_bundled {
                    traits |= bundle;
                }
                if is_bundled || opens {
                    traits -= Traits::PURE;
                }
                bundle = traits & (Traits::TERMINATOR | Traits::BARRIER);
                let instruction = self.add_instruction(module, &mut scope, &record.syntax, traits);
                module.append(block, instruction);
                self.records.insert(instruction, record);
                originals.push(instruction);
            }
            let instructions = module.children(block).map(|it| self.records[&it].line).collect();
            self.blocks.insert(
                block,
                Block { written, instructions, successors: Vec::new(), live_out: Default::default(), debug },
            );
        }
        for &instruction in &originals {
            let Some(mut record) = self.records.remove(&instruction) else { continue };
            self.resolve(module, &mut scope, &mut record)?;
            module.set_operands(instruction, &record.values);
            self.records.insert(instruction, record);
        }
        for block in module.children(function).collect::<Vec<_>>() {
            self.connect(module, &mut scope, block)?;
        }
        module.mark_reachable(function);

        let Document { lines, header, .. } = document;
        let numbers = scope.declared.keys().filter_map(|name| name[1..].parse::<u32>().ok());
        let imported = Function {
            newline: if self.file.lines[lines.start].ends_with("\r\n") { "\r\n" } else { "\n" },
            lines,
            tracks_liveness: header.tracks_reg_liveness,
            has_banks: header.reg_bank_selected,
            is_allocated: header.is_allocated,
            next_register: numbers.max().map_or(0, |last| u64::from(last) + 1),
            originals,
            mentions: Default::default(),
        };
        self.functions.insert(function, imported);
        Ok(())
    }

    /// A class or a type can stand in `registers:` or at any mention.
    fn declarations(
        &self,
        document: &Document,
        blocks: &[body::Block<'a>],
    ) -> Result<FxHashMap<String, Declared>, Error> {
        let listed = document.header.registers.iter().flatten();
        let mut all: FxHashMap<_, _> = listed
            .map(|it| {
                (format!("%{}", it.id), Declared { class: Some(it.class.clone()), ..Declared::default() })
            })
            .collect();
        for Line { line, syntax, .. } in blocks.iter().flat_map(|block| &block.instructions) {
            let results = syntax.results.iter().map(|result| (result, true));
            for (operand, is_result) in results.chain(syntax.operands.iter().map(|operand| (operand, false)))
            {
                if !operand.is_virtual() {
                    continue;
                }
                let declared = all.entry(operand.register().into()).or_default();
                declared.definitions += usize::from(is_result);
                declared.is_irregular |= if is_result {
                    operand.register() != operand.name
                } else {
                    operand.roles.contains(Roles::DEF)
                };
                declared.class = declared.class.take().or_else(|| operand.class().map(String::from));
                if let Some(ty) = operand.ty() {
                    // LLVM has scalars of no width, for tokens.
                    let parsed = if ty == "s0" {
                        Some(TypeKind::Other("token".into()).into())
                    } else {
                        parse_type(ty)
                    };
                    let unknown = || self.file.error(*line, format_args!("`{ty}` is no type"));
                    declared.ty = Some(parsed.ok_or_else(unknown)?);
                }
            }
        }
        Ok(all)
    }

    /// An instruction is pure only if all that it writes is dead once its values have no uses.
    fn traits(&self, syntax: &Instruction<'a>, is_mutable: impl Fn(&Operand<'a>) -> bool) -> Traits {
        let opcode = self.table.opcode(&syntax.opcode);
        let is_harmless = opcode.traits.contains(Traits::PURE)
            || opcode.may_raise && syntax.flags.contains(&"nofpexcept")
            || opcode.accesses_memory && syntax.only_loads();
        let is_pure = is_harmless
            && syntax.definitions().all(|it| it.roles.contains(Roles::DEAD) || !is_mutable(it))
            && !syntax.notes.iter().any(|note| note.contains("-instr-symbol"));
        // A phi that lacks a block for some value cannot be mended edge by edge.
        let is_paired = syntax
            .operands
            .chunks(2)
            .all(|it| matches!(it, [value, block] if value.is_virtual() && block.block().is_some()));
        let mut traits = opcode.traits;
        traits.set(Traits::PURE, is_pure);
        traits.set(Traits::PHI, traits.contains(Traits::PHI) && is_paired);
        traits
    }

    fn add_instruction(
        &mut self,
        module: &mut Module,
        scope: &mut Scope,
        syntax: &Instruction<'a>,
        traits: Traits,
    ) -> Value {
        let ty = syntax.results.first().map_or(Module::VOID, |first| register_type(module, scope, first));
        let mut operation = Operation::new(Op::Machine, ty);
        operation.callee = Callee::Opcode(self.table.opcode(&syntax.opcode).name.clone());
        operation.flags = syntax.flags.iter().filter_map(|word| Flags::from_word(word)).collect();
        (operation.traits, operation.hidden) = (traits, syntax.implicit().len() as u32);
        let operation = module.intern_operation(&operation);
        let (instruction, mut others) = (module.add_instruction(operation), Vec::new());
        for (place, result) in syntax.results.iter().enumerate() {
            let ty = register_type(module, scope, result);
            let mut value = instruction;
            if place > 0 {
                value = module.add(Kind::Opaque { constant: false }, ty);
                others.push(value);
            }
            self.add_register(scope, value, result.name.clone(), result);
            if !scope.is_mutable(result) {
                scope.registers.insert(result.name.to_string(), value);
            }
        }
        if !others.is_empty() {
            module.set_other_results(instruction, others);
        }
        instruction
    }

    fn add_register(&mut self, scope: &Scope, value: Value, name: Cow<'a, str>, operand: &Operand<'_>) {
        let class = scope.declared.get(operand.register()).and_then(|declared| declared.class.clone());
        let class = class.filter(|class| class != "_").map_or("_".into(), Cow::Owned);
        self.registers.insert(value, Register { name, class, is_mutable: scope.is_mutable(operand) });
    }

    fn resolve(
        &mut self,
        module: &mut Module,
        scope: &mut Scope,
        record: &mut Record<'a>,
    ) -> Result<(), Error> {
        for operand in &record.syntax.operands {
            let value = match operand.block() {
                Some(block) => scope.block(block).map_err(|why| self.file.error(record.line, why))?,
                None if operand.is_virtual() => self.virtual_register(module, scope, operand),
                None if let Some((ty, bits)) = parse_number(&operand.name) => {
                    let ty = module.intern_type(&ty);
                    module.add_constant(ty, Constant::Bits(bits))
                }
                None => self.symbol(module, operand.name.clone()),
            };
            record.values.push(value);
        }
        Ok(())
    }

    fn virtual_register(&mut self, module: &mut Module, scope: &mut Scope, operand: &Operand<'a>) -> Value {
        if let Some(&known) = scope.registers.get(&*operand.name) {
            return known;
        }
        let (register, ty) = (operand.register(), register_type(module, scope, operand));
        let value = module.add(Kind::Opaque { constant: false }, ty);
        let name = if register == operand.name {
            operand.name.clone()
        } else {
            let whole = self.virtual_register(module, scope, &Operand::new(register.to_owned()));
            module.set_operands(value, &[whole]);
            operand.name[register.len()..].to_owned().into()
        };
        self.add_register(scope, value, name, operand);
        scope.registers.insert(operand.name.to_string(), value);
        value
    }

    /// A physical register, or an operand that is only text. Rules name `@global` without its sigil.
    pub(super) fn symbol(&mut self, module: &mut Module, text: Cow<'a, str>) -> Value {
        if let Some(&known) = self.symbols.get(&text) {
            return known;
        }
        let name = text.strip_prefix('@').map_or(&*text, |name| name.trim_matches('"'));
        let ty = other_type(module, if text.starts_with('$') { "physical" } else { "operand" });
        let function = module.named(name).filter(|&it| module.is_function(it) && text.starts_with('@'));
        let value = function.unwrap_or_else(|| module.add_named(name, ty));
        self.symbols.insert(text.clone(), value);
        self.spellings.insert(value, text);
        value
    }

    /// Gives a block its successors, and its debug instructions their operands.
    fn connect(&mut self, module: &mut Module, scope: &mut Scope, block: Value) -> Result<(), Error> {
        let mut debug =
            self.blocks.get_mut(&block).map(|it| std::mem::take(&mut it.debug)).unwrap_or_default();
        for record in &mut debug {
            // A part of a register would count as a use of it.
            let mut whole = Record { syntax: record.syntax.clone(), values: Vec::new(), ..*record };
            for operand in whole.syntax.operands.iter_mut().filter(|it| it.is_virtual()) {
                operand.name = operand.register().to_owned().into();
            }
            self.resolve(module, scope, &mut whole)?;
            record.values = whole.values;
        }
        let written = &self.blocks[&block].written;
        let mut successors = IndexSet::new();
        for &(line, item) in &written.successors {
            let reference = item.strip_prefix('%').ok_or(format!("`{item}` is no block"));
            successors
                .insert(reference.and_then(|it| scope.block(it)).map_err(|why| self.file.error(line, why))?);
        }
        if written.successor_lines.is_empty() {
            successors = inferred_successors(module, block);
        }
        // A branch is taken whether its target is listed or not.
        let terminators = IndexSet::<_>::from_iter(module.terminators(block));
        successors.extend(named_blocks(module, terminators.iter().copied()));

        let others = module.children(block).filter(|it| !terminators.contains(it));
        let mut indirect: Vec<_> = named_blocks(module, others).collect();
        indirect.extend(successors.iter().filter(|&it| self.blocks[it].written.is_indirect_target));
        indirect.into_iter().for_each(|target| module.mark_indirect(block, target));
        let successors = Vec::from_iter(successors);
        module.set_operands(block, &successors);
        self.blocks.entry(block).and_modify(|it| (it.successors, it.debug) = (successors, debug));
        Ok(())
    }
}

/// A register's type, or else its class.
fn register_type(module: &mut Module, scope: &Scope, operand: &Operand<'_>) -> TypeId {
    match scope.declared.get(&*operand.name) {
        Some(Declared { ty: Some(ty), .. }) => module.intern_type(ty),
        Some(Declared { class, .. }) => other_type(module, class.as_deref().unwrap_or("_")),
        None => other_type(module, if operand.is_physical() { "physical" } else { "subregister" }),
    }
}

/// The blocks that instructions name. A phi names predecessors, which do not count.
fn named_blocks(module: &Module, instructions: impl Iterator<Item = Value>) -> impl Iterator<Item = Value> {
    let others = instructions.filter(|&it| !module.traits(it).contains(Traits::PHI));
    others.flat_map(|it| module.operands(it)).filter(|&operand| module.kind(operand) == Kind::Block)
}

/// What LLVM takes the successors of a block with no `successors:` line to be.
pub(super) fn inferred_successors(module: &Module, block: Value) -> IndexSet<Value> {
    let next = module.next(block).filter(|_| module.falls_through(block));
    named_blocks(module, module.children(block)).chain(next).collect()
}

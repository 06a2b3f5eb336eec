//! `head[attributes](operands) to successors` as an operation.

use std::borrow::Cow;
use std::sync::Arc;

use super::annotation::takes_attributes;
use super::mistakes::{misplaced_type, only_in_terms};
use super::names::{Closure, Closures, Usage};
use super::words::{ACTIONS, COMPOUND_TERMS, CONSTANT_FOLD, CONSTANTS};
use super::{Elaborated, Elaborator, Mode};
use crate::Symbol;
use crate::annotation::Place;
use crate::builtin::Prototype;
use crate::datum::Datum;
use crate::diagnostic::Diagnostic;
use crate::expr::Expr;
use crate::intrinsic::Intrinsic;
use crate::list::Reduction;
use crate::name::{Glob, Name};
use crate::op::{Op, Signature, Traits, wrong_count};
use crate::property::Property;
use crate::rule::{Callee, EdgeKind, Fold, Level, NamedCallee, NodeId, NodeKind, Operation};
use crate::source::Span;
use crate::syntax::{Form, Part, Word};
use crate::types::Type;

/// An application with the names in its head followed. A `for` can put `fadd[nsz]` or `@f` there.
pub(super) struct Application<'a, 's> {
    opcode: Option<Word<'s>>,
    pub(super) head: Closure<'a, 's>,
    pub(super) attributes: Vec<(Option<Word<'s>>, Closure<'a, 's>)>,
    pub(super) template: Vec<Closure<'a, 's>>,
    pub(super) arguments: Option<Closures<'a, 's>>,
    pub(super) successors: Vec<Closure<'a, 's>>,
    pub(super) span: Span,
}

impl<'a, 's> Elaborator<'a, 's> {
    pub(super) fn operation(&mut self, at: Closure<'a, 's>, mode: Mode) -> Elaborated<NodeId> {
        let application = self.application(at);
        self.apply(&application, mode, None).inspect(|&node| self.note_operation(at, node))
    }

    pub(super) fn application(&mut self, at: Closure<'a, 's>) -> Application<'a, 's> {
        let mut found = Application {
            opcode: None,
            head: self.resolve(at).0,
            attributes: Vec::new(),
            template: Vec::new(),
            arguments: None,
            successors: Vec::new(),
            span: at.span(),
        };
        while let Form::Apply(apply) = found.head.form() {
            let outer = found.head;
            found.opcode = found.opcode.or(apply.opcode);
            found.attributes.extend(
                apply.attributes.iter().map(|attribute| (attribute.key, outer.with(&attribute.value))),
            );
            found.template.extend(apply.template.iter().flatten().map(|part| outer.with(part)));
            if let (None, Some(arguments)) = (&found.arguments, &apply.arguments) {
                found.arguments = Some(outer.with_each(arguments));
            }
            found.successors.extend(apply.successors.iter().map(|part| outer.with(part)));
            found.head = self.resolve(outer.with(&apply.head)).0;
        }
        found
    }

    /// `given` takes the place of written operands.
    fn apply(
        &mut self,
        it: &Application<'a, 's>,
        mode: Mode,
        given: Option<Vec<NodeId>>,
    ) -> Elaborated<NodeId> {
        let (op, callee) = match it.head.form() {
            Form::Callee(parts) => {
                let op = it.opcode.and_then(|opcode| Op::named(opcode.text)).unwrap_or(Op::Call);
                (Some(op), self.callee(parts, it.head)?)
            }
            Form::CallTo(_) if mode == Mode::Term => {
                return Err(Diagnostic::error(it.span, "`call to fn with` can be matched but not built"));
            }
            Form::CallTo(pattern) => {
                (Some(Op::Call), Callee::Containing(self.search_pattern(it.head.with(pattern))?))
            }
            Form::Word(word) if let Some(node) = self.named_form(word, it, mode)? => return Ok(node),
            Form::Word(word @ ("intpred" | "floatpred" | "intrinsic")) if self.level == Level::Machine => {
                return self.machine_operand(word, it);
            }
            Form::Word(word) if let (Some(op), Level::Llvm) = (Op::symbol_named(word), self.level) => {
                return self.symbol(op, it, mode);
            }
            Form::Word("_") => (None, Callee::Any),
            _ => self.opcode(it)?,
        };
        if self.level == Level::Machine && !matches!(op, None | Some(Op::Machine | Op::Br)) {
            return Err(Diagnostic::error(
                it.head.span(),
                "this is LLVM IR, but the rule is at `level machine`",
            )
            .help("put `level llvm` above the rule"));
        }
        if self.level == Level::Machine && op == Some(Op::Br) && mode == Mode::Match {
            return Err(Diagnostic::error(it.span, "in Machine IR, `br` can be built but not matched")
                .help("match the opcode of the branch, or `edge[branch](^from, ^to)`"));
        }
        let callee = match callee {
            Callee::Named(callee) if mode == Mode::Term && callee.name.has_wildcard() => {
                Callee::Matched(Glob::new(&callee.name.outline()))
            }
            callee => callee,
        };
        let mut operation = Operation::new(op, callee);
        it.attributes
            .iter()
            .try_for_each(|&(key, value)| self.attribute(&mut operation, key, value, mode))?;

        let arguments = self.assembly(&mut operation, it, mode)?;
        operation.operands = match (given, arguments) {
            (Some(given), _) => given,
            (None, Some(&[only])) if op == Some(Op::Phi) => vec![self.sole_operand_of_phi(only, mode)?],
            (None, Some(arguments)) if takes_attributes(op) => {
                self.call_operands(&mut operation, arguments, mode)?
            }
            (None, Some(arguments)) => self.operands(arguments, mode)?,
            (None, None) if op.is_some_and(|op| op.info().signature.arity().1 == 0) => Vec::new(),
            (None, None) => vec![self.any_values(mode, true, it.span)],
        };
        for (&written, &node) in arguments.unwrap_or_default().iter().zip(&operation.operands) {
            self.check_operand(written, node, mode)?;
        }
        if !it.successors.is_empty() {
            operation.successors = Some(self.operands(&it.successors, mode)?);
        }
        self.arrange(&mut operation, it)?;
        if mode == Mode::Term {
            self.place_from_root(&mut operation);
        }
        Ok(self.push(NodeKind::Operation(Box::new(operation)), it.span))
    }

    /// `intpred(eq)`, `floatpred(olt)` or `intrinsic(@llvm.trap)`: an operand that is known by its text.
    fn machine_operand(&mut self, kind: &str, it: &Application<'a, 's>) -> Elaborated<NodeId> {
        let inner = match it.arguments.as_deref() {
            Some(&[only]) => match (self.resolve(only).0, kind == "intrinsic") {
                (at, true) if let Form::Callee(parts) = at.form() => match self.name(parts, at)? {
                    Name::Computed(..) => None,
                    name => Some(format!("@{}", name.outline())),
                },
                (at, false) => at.syntax.word().filter(|&word| word != "_").map(String::from),
                _ => None,
            },
            _ => None,
        };
        let usage = "this takes one name, as in `intpred(eq)`, `floatpred(olt)` or `intrinsic(@llvm.trap)`";
        let inner = inner.ok_or_else(|| Diagnostic::error(it.span, usage).help("`_` matches any operand"))?;
        Ok(self.push(NodeKind::Global(glob_or_exact(format!("{kind}({inner})").into())), it.span))
    }

    /// The heads that are no instruction: a `def`, an `op`, or one of the language's own forms.
    fn named_form(
        &mut self,
        word: &'s str,
        it: &Application<'a, 's>,
        mode: Mode,
    ) -> Elaborated<Option<NodeId>> {
        let declarations = self.declarations;
        let (def, source_op) =
            (declarations.def(word, self.file(it.head.frame)), declarations.source_op(word));
        let source_op = source_op.as_deref();
        // A machine opcode that is matched can have any name.
        let is_compound = COMPOUND_TERMS.contains(&word) && (mode == Mode::Term || self.level == Level::Llvm);
        let own = is_compound || matches!(word, "block" | "edge" | "fold" | "address");
        if def.is_none() && source_op.is_none() && !own {
            return Ok(None);
        }
        if let Some(def) = def.or(source_op.map(|items| items[0])) {
            self.note_def(word, def);
        }
        if let Some((_, attribute)) = it.attributes.first().filter(|_| word != "edge") {
            return Err(Diagnostic::error(
                attribute.span(),
                format!("`{word}` takes no flags or properties"),
            ));
        }
        if let Some(successor) = it.successors.first() {
            return Err(Diagnostic::error(successor.span(), format!("`{word}` takes no successors"))
                .help("`to` follows an instruction; a `def` can take a block as an argument"));
        }
        let arguments = it.arguments.as_deref();
        Ok(Some(match (def, source_op, word, arguments) {
            (Some(def), ..) => {
                let (usage, first_node) = (Usage::Node(mode), self.nodes.len());
                let values = self.arguments(def, arguments, usage, it.span)?;
                let body = self.instantiate(def, &values, (usage, it.span), &[], |this, body, _| {
                    this.node(body, mode)
                })?;
                if mode == Mode::Term {
                    self.after_arguments(first_node, &values, body, it.span)
                } else {
                    body
                }
            }
            (_, Some(items), ..) => self.source_op(items, arguments, mode, it.span)?,
            (.., "address", Some(&[name])) if let Form::Callee(parts) = self.resolve(name).0.form() => {
                let name = self.name(parts, name)?;
                self.push(NodeKind::Global(name), it.span)
            }
            (.., "address", _) => {
                return Err(Diagnostic::error(it.span, "`address` takes one name, as in `address(@table)`"));
            }
            _ if is_compound && mode == Mode::Match => {
                return Err(only_in_terms(&format!("`{word}`"), it.span));
            }
            _ if is_compound => self.compound_term(word, arguments.unwrap_or_default(), it.span)?,
            (.., "fold", _) => self.fold(it, mode)?,
            _ => self.place(word, it, mode)?,
        }))
    }

    /// `block(^b)` or `edge[KIND](^a, ^b)`.
    fn place(&mut self, word: &str, it: &Application<'a, 's>, mode: Mode) -> Elaborated<NodeId> {
        if mode == Mode::Term {
            return Err(Diagnostic::error(it.span, format!("`{word}` can be matched but not built")));
        }
        let count = if word == "edge" { 2 } else { 1 };
        let blocks = match &it.arguments {
            None => (0..count).map(|_| self.push(NodeKind::Any, it.span)).collect(),
            Some(given) if given.len() == count => self.operands(given, mode)?,
            Some(given) => return Err(Diagnostic::error(it.span, wrong_count(word, count, given.len()))),
        };
        let kind = it.attributes.first().map(|&(_, kind)| {
            let word = self.resolve(kind).0.syntax.word().unwrap_or_default();
            EdgeKind::WORDS.iter().find(|row| row.0 == word).map(|row| row.1).ok_or_else(|| {
                Diagnostic::error(kind.span(), "unknown kind of edge")
                    .help("the kinds are `branch`, `indirect`, `fallthrough` and `lost`")
                    .suggest(word, EdgeKind::WORDS.map(|row| row.0))
            })
        });
        let node = match blocks[..] {
            [from, to] => NodeKind::Edge { kind: kind.transpose()?, from, to },
            _ => NodeKind::Block(blocks[0]),
        };
        Ok(self.push(node, it.span))
    }

    /// `fold(OP, [START,] VECTOR)` or `fold(OP, [START,] LIST)`.
    fn fold(&mut self, it: &Application<'a, 's>, mode: Mode) -> Elaborated<NodeId> {
        let usage = || {
            Diagnostic::error(it.span, "`fold` builds a term: `fold(add, %v)` or `fold(fadd, %start, %v)`")
        };
        let Some([step, values @ ..]) = it.arguments.as_deref().filter(|_| mode == Mode::Term) else {
            return Err(usage());
        };
        let (start, source) = match *values {
            [source] => (None, source),
            [start, source] => (Some(self.operand(start, mode)?), source),
            _ => return Err(usage()),
        };
        let (source, _) = self.resolve(source);
        let items = match source.form() {
            Form::List(items) => {
                items.iter().map(|it| self.outside_operands(source.with(it))).collect::<Elaborated<_>>()?
            }
            _ => vec![self.operand(source, mode)?],
        };
        let is_list = |item: &NodeId| matches!(self.kind(*item), NodeKind::Comprehension(_) | NodeKind::Rest);
        let is_over_list = matches!(source.form(), Form::List(_)) || items.iter().any(is_list);
        let (so_far, lane) = (self.push(NodeKind::Any, it.span), self.push(NodeKind::Any, it.span));
        let application = self.application(*step);
        let step = self.apply(&application, mode, Some(vec![so_far, lane]))?;
        if application.arguments.is_some()
            || self.nodes[step.index()].operation().is_none_or(|step| step.operands != [so_far, lane])
        {
            return Err(usage());
        }
        let kind = if is_over_list {
            let items = start.into_iter().chain(items).collect();
            NodeKind::Reduction(Box::new(Reduction { step, so_far, next: lane, items }))
        } else {
            NodeKind::Fold(Fold { step, so_far, lane, start, vector: items[0] })
        };
        Ok(self.push(kind, it.span))
    }

    fn opcode(&mut self, it: &Application<'a, 's>) -> Elaborated<(Option<Op>, Callee)> {
        let head = it.head;
        let name = match head.form() {
            Form::Word(word) if let Some(op) = Op::named(word) => {
                return Ok((
                    Some(it.opcode.and_then(|opcode| Op::named(opcode.text)).unwrap_or(op)),
                    Callee::Any,
                ));
            }
            Form::Word(word) => glob_or_exact((*word).into()),
            Form::Template(parts) => self.name(parts, head)?,
            _ => return Err(Diagnostic::error(head.span(), "expected the name of an operation")),
        };
        let outline = name.outline();
        match Op::named(&outline) {
            Some(op) => Ok((Some(op), Callee::Any)),
            None if ACTIONS.contains(&&*outline) || outline == CONSTANT_FOLD && self.level == Level::Llvm => {
                Err(Diagnostic::error(
                    head.span(),
                    format!("`{outline}` is an action, and stands alone after `=>` or `;`"),
                ))
            }
            None if self.level == Level::Machine && (it.arguments.is_some() || outline.contains('*')) => {
                Ok((
                    Some(Op::Machine),
                    Callee::Named(Box::new(NamedCallee { name, intrinsic: None, types: None })),
                ))
            }
            None => Err(self.unknown_operation(&outline, it)),
        }
    }

    fn unknown_operation(&self, name: &str, it: &Application<'a, 's>) -> Diagnostic {
        if let Some(error) = self.used_after_end(name, it.head.span(), it.head.frame) {
            return error;
        }
        let error = Diagnostic::error(it.head.span(), format!("unknown operation `{name}`"));
        let known = self
            .declarations
            .operation_names(self.file(it.head.frame))
            .chain(ACTIONS)
            .chain(CONSTANTS)
            .chain(COMPOUND_TERMS)
            .chain([CONSTANT_FOLD]);
        let is_intrinsic = Intrinsic::named(&format!("llvm.{name}")).is_some();
        let is_function = Prototype::named(name).is_some();
        match name {
            _ if Type::named(name).is_some() => misplaced_type(it.head.span()),
            _ if self.level == Level::Machine => {
                error.help(format!("a machine opcode has parentheses, as in `{name}(..)`"))
            }
            _ if is_function && is_intrinsic => error
                .help(format!("a computed constant is `{{{name}(…)}}`, and the intrinsic `@llvm.{name}(…)`")),
            _ if is_function => error.help(format!("a computed constant stands in braces: `{{{name}(…)}}`")),
            _ if is_intrinsic => error.help(format!("did you mean `@llvm.{name}`?")),
            "gep" => error.help("did you mean `getelementptr`?"),
            "delete" | "remove" | "drop" => error.help("did you mean `erase`?"),
            _ if Property::is_word(name) => error.help(format!("a property stands in brackets: `[{name}]`")),
            _ if name.starts_with(char::is_uppercase) && name.len() > 2 => {
                error.help("a machine opcode needs `level machine` above the rule")
            }
            _ if it.arguments.is_none() => {
                error.help(format!("a value is written `%{name}`")).suggest(name, known)
            }
            _ => error.help(format!("a call is written `@{name}(…)`")).suggest(name, known),
        }
    }

    /// Refuses an operand that is no value, and one that reads like an address but would be a call.
    pub(super) fn check_operand(
        &mut self,
        written: Closure<'a, 's>,
        node: NodeId,
        mode: Mode,
    ) -> Elaborated<()> {
        let is_name = mode == Mode::Term && matches!(self.resolve(written).0.form(), Form::Callee(_));
        match self.kind(node) {
            NodeKind::Block(_) | NodeKind::Edge { .. } => {
                Err(Diagnostic::error(written.span(), "`block` and `edge` can only be the root of a match"))
            }
            _ if is_name => Err(Diagnostic::error(written.span(), "a name alone cannot be an operand")
                .help("a call is `@f(operands)`, and an address `address(@f)`")),
            _ => Ok(()),
        }
    }

    fn callee(&mut self, parts: &'a [Part<'s>], at: Closure<'a, 's>) -> Elaborated<Callee> {
        let name = self.name(parts, at)?;
        let outline = match &name {
            Name::Exact(exact) => Cow::Borrowed(&**exact),
            _ => Cow::Owned(name.outline()),
        };
        // Computed parts at the end of a known intrinsic's name can only be its suffixes.
        let stem = if name.has_wildcard() { &outline } else { outline.trim_end_matches(".*") };
        let intrinsic = Intrinsic::named(stem);
        let types = match intrinsic {
            Some(known) => known.suffix_types(stem).map(Arc::new),
            None if outline.starts_with("llvm.") || name.has_wildcard() => None,
            None => self.declarations.call_types(&outline),
        };
        Ok(Callee::Named(Box::new(NamedCallee { name, intrinsic, types })))
    }

    pub(super) fn name(&mut self, parts: &'a [Part<'s>], at: Closure<'a, 's>) -> Elaborated<Name> {
        Ok(match self.spelling(parts, at)? {
            Expr::Const(Datum::Text(text)) => glob_or_exact(text),
            computed => {
                let parts = computed.operands().iter().map(|part| part.constant().and_then(Datum::as_text));
                let glob = Glob::new(&parts.map(|fixed| fixed.unwrap_or("*")).collect::<String>());
                Name::Computed(computed, glob)
            }
        })
    }

    /// Takes the text and constraints of `asm`, and returns the operands.
    fn assembly<'i>(
        &mut self,
        operation: &mut Operation,
        it: &'i Application<'a, 's>,
        mode: Mode,
    ) -> Elaborated<Option<&'i [Closure<'a, 's>]>> {
        let is_asm = it.head.syntax.word() == Some("asm");
        match (&it.template[..], &it.arguments) {
            ([], None) => Ok(None),
            ([], Some(arguments)) if !is_asm => Ok(Some(arguments)),
            (&[text, constraints], arguments) if is_asm => {
                for (property, value) in [(Property::Template, text), (Property::Constraints, constraints)] {
                    operation.properties.push((property, self.property_value(property, value, mode)?));
                }
                Ok(arguments.as_deref())
            }
            _ if is_asm => Err(Diagnostic::error(
                it.span,
                r#"inline assembly is `asm("text", "constraints")(operands)`"#,
            )),
            _ => Err(Diagnostic::error(it.span, "only `asm` takes two lists in parentheses")),
        }
    }

    /// Moves operands that are a callee or successors to their places, and counts the others.
    fn arrange(&mut self, operation: &mut Operation, it: &Application<'a, 's>) -> Elaborated<()> {
        let Some(op) = operation.op else { return Ok(()) };
        let is_rest = |node: &NodeId| self.nodes[node.index()].is_list();
        let open = operation.operands.iter().any(is_rest);
        let written_first = operation.operands.first().filter(|first| !is_rest(first));
        if op.is(Traits::CALLS)
            && matches!(operation.callee, Callee::Any)
            && operation.properties.is_empty()
            && written_first.is_some()
        {
            operation.callee = Callee::Value(operation.operands.remove(0));
            for annotation in &mut operation.annotations {
                if let Place::Operand(index) = &mut annotation.place {
                    *index = index.checked_sub(1).ok_or_else(|| {
                        Diagnostic::error(it.span, "the callee is no operand, so it has no attributes of one")
                            .help("those of the function follow `call`, as in `call[cold](%f)`")
                    })?;
                }
            }
        }
        if op == Op::Br && operation.successors.is_none() && !open {
            let is_block =
                |at: &Closure<'_, '_>| matches!(at.form(), Form::Value(name) if name.starts_with('^'));
            match it.arguments.as_deref() {
                Some([_, _, _]) => operation.successors = Some(operation.operands.split_off(1)),
                Some([only]) if is_block(only) => {
                    operation.successors = Some(operation.operands.split_off(0))
                }
                _ => {}
            }
        }
        if operation.successors.is_some() && !op.is(Traits::TERMINATOR) {
            return Err(Diagnostic::error(it.span, format!("`{}` has no successors", op.name()))
                .help("write `invoke` or `callbr` before a call that ends a block"));
        }
        let signature = operation.signature().unwrap_or(Signature::Call);
        let ((least, most), given) =
            (signature.arity(), operation.operands.iter().filter(|node| !is_rest(node)).count());
        if given > most || given < least && !open && signature != Signature::Alloca {
            let name = operation.title();
            let error = Diagnostic::error(it.span, wrong_count(&name, given.clamp(least, most), given));
            return Err(match op.info().properties {
                [property] if given > most => {
                    error.help(format!("its `{0}` stands in brackets: `{name}[{0} = …]`", property.name()))
                }
                _ => error,
            });
        }
        Ok(())
    }
}

fn glob_or_exact(name: Symbol) -> Name {
    if name.contains('*') { Name::Glob(Glob::new(&name)) } else { Name::Exact(name) }
}

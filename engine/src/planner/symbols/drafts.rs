//! `fn`, `global` and `alias` terms: which symbol each stands for, and what becomes of that.

use std::rc::Rc;

use dsl::{Datum, NodeId, NodeKind, Op, Place, Property, Setting, Sides, Span, Symbol, Traits};
use rustc_hash::FxHashSet;

use super::Planner;
use super::callers::has_must_tail;
use crate::fault::{Decided, Fault, Obstacle, Planned, at};
use crate::ir::{Annotations, Constant, Global, Operation, TypeId, Value};
use crate::level::evaluate_annotations;
use crate::matcher::Bound;
use crate::plan::{Edit, Written};
use crate::{promises, symbols};

/// The greatest alignment that LLVM's C API can give a variable.
const MAX_ALIGNMENT: u64 = 1 << 31;

/// A symbol as the terms of a rule leave it.
pub(super) struct Draft {
    value: Value,
    pub(super) global: Global,
    written: Vec<Written>,
    span: Span,
}

/// One term, with its initialiser built.
struct SymbolTerm<'a> {
    op: Op,
    written: &'a dsl::Operation,
    address: TypeId,
    target: Option<Value>,
    span: Span,
}

impl Draft {
    /// The symbol that it is a draft of.
    fn source(&self) -> Value {
        self.global.original.unwrap_or(self.value)
    }
}

fn is_declaration(global: &Global) -> bool {
    global.description.stated(Property::Declaration).is_some()
}

impl Planner<'_> {
    /// Binds each term to its symbol. With `moves_root`, the root becomes a new variable even in its own space.
    pub(super) fn draft_symbols(&mut self, sides: &Sides, moves_root: bool) -> Planned<Vec<Draft>> {
        self.built.fill(None);
        let (rule, mut drafts) = (self.site.rule, Vec::new());
        for &id in &sides.symbols {
            let Some((op, written)) = rule[id].symbol().zip(rule[id].operation()) else { continue };
            if self.active.binary_search(&id).is_err() {
                continue;
            }
            let (address, span) = (self.site.type_of(id)?, rule[id].span);
            let term = SymbolTerm { op, written, address, target: self.target(written, span)?, span };
            let value = self.draft(&term, moves_root, &mut drafts).map_err(at(span))?;
            self.site.bindings.bind(id, Bound::One(value));
        }
        Ok(drafts)
    }

    fn target(&mut self, term: &dsl::Operation, span: Span) -> Planned<Option<Value>> {
        if let Some(text) = term.property(Property::Text) {
            return match self.site.evaluate(text) {
                Datum::Text(text) => Ok(Some(self.site.builder.unit.module.add_string(&text))),
                Datum::Absent => Err(Fault::new(span, "the initialiser has no value here")),
                other => Err(Fault::new(span, format!("{other} is no string; write its type after a colon"))),
            };
        }
        let Some(&operand) = term.operands.first() else { return Ok(None) };
        match self.constant_term(operand)? {
            Some(constant) => Ok(Some(constant)),
            None => Err(Fault::new(self.site.rule[operand].span, "this must be a constant")),
        }
    }

    /// The constant that takes the place of a variable or an alias; `None` if the terms need instructions.
    pub(super) fn constant_replacement(&mut self, sides: &Sides) -> Planned<Option<Value>> {
        let mut terms = sides.inside.terms.iter();
        match sides.inside.value {
            Some(value) if terms.all(|&term| self.is_pure(term)) => self.constant_term(value),
            _ => Ok(None),
        }
    }

    fn constant_term(&mut self, term: NodeId) -> Planned<Option<Value>> {
        if !self.is_pure(term) {
            return Ok(None);
        }
        self.site.builder.makes_constants = true;
        let value = self.term(term);
        let builder = &mut self.site.builder;
        builder.makes_constants = false;
        builder.plan.edits.clear();
        Ok(builder.constants(&[value?]).map(|constants| constants[0]))
    }

    /// Whether a term only computes a value from those that are bound.
    pub(super) fn is_pure(&self, term: NodeId) -> bool {
        let (mut stack, mut seen) = (vec![term], FxHashSet::default());
        while let Some(id) = stack.pop() {
            if self.site.bindings.get(id).is_some() || !seen.insert(id) {
                continue;
            }
            match &self.site.rule[id].kind {
                NodeKind::Operation(operation) => match operation.op {
                    Some(op) if op.is(Traits::PURE) && !matches!(op, Op::Phi | Op::Alloca) => {}
                    _ => return false,
                },
                NodeKind::Number(_) | NodeKind::Special(_) | NodeKind::Global(_) | NodeKind::Assemble(_) => {}
                _ => return false,
            }
            self.site.rule[id].for_each_child(|child| stack.push(child));
        }
        true
    }

    fn draft(&mut self, term: &SymbolTerm<'_>, moves_root: bool, drafts: &mut Vec<Draft>) -> Decided<Value> {
        let found = match self.site.matched_symbol(term.op) {
            Some(found) => found,
            None if term.op == Op::Variable => return self.unmatched_variable(term, drafts),
            None => return Err("the match finds no function for this to change".into()),
        };
        let number = self.number_of(found, term.span, drafts);
        let draft = &mut drafts[number];
        let is_root = found == self.site.builder.root && term.op == Op::Variable;
        let has_other_space = term.address != draft.global.description.ty;
        if has_other_space && (!is_root || draft.value != found) {
            return Err("only a `global` that is the root can move to another address space".into());
        }
        if is_root && draft.value == found && (has_other_space || moves_root) {
            let annotations = self.site.builder.context().annotations(found);
            draft.value = self.propose(term.address, annotations);
            draft.global.original = Some(found);
        }
        self.revise(draft, term).map(|()| draft.value)
    }

    /// The place among the drafts of a symbol that the module has.
    fn number_of(&self, symbol: Value, span: Span, drafts: &mut Vec<Draft>) -> usize {
        drafts.iter().position(|draft| draft.source() == symbol).unwrap_or_else(|| {
            let global = symbols::global(self.site.builder.module(), symbol);
            drafts.push(Draft { value: symbol, global, written: Vec::new(), span });
            drafts.len() - 1
        })
    }

    fn propose(&mut self, address: TypeId, annotations: Rc<Annotations>) -> Value {
        let module = &mut *self.site.builder.unit.module;
        let variable = module.propose_variable(address);
        module.keep_annotations(variable, annotations);
        variable
    }

    /// The variable of that name, or an equal constant, or else a new one.
    fn unmatched_variable(&mut self, term: &SymbolTerm<'_>, drafts: &mut Vec<Draft>) -> Decided<Value> {
        let name = self.site.written_name(term.written);
        let namesake = name.as_ref().and_then(|name| {
            let drafted = drafts.iter().find(|draft| draft.global.word(Property::Name) == *name);
            drafted.map(Draft::source).or(self.site.builder.module().named(name))
        });
        if let Some((name, namesake)) = name.as_ref().zip(namesake) {
            return self.namesake(term, name, namesake, drafts);
        }
        let mut global = Global::new(Op::Variable, term.address);
        global.description.set(Property::Declaration, true.into());
        if term.target.is_some() {
            global.description.set(Property::Linkage, Datum::text("private"));
        } else if name.is_none() {
            return Err("a new variable needs an initialiser or a `name`".into());
        }
        let mut draft = Draft { value: self.site.builder.root, global, written: Vec::new(), span: term.span };
        self.revise(&mut draft, term)?;
        if let Some(equal) = self.equal_constant(&draft, drafts).filter(|_| name.is_none()) {
            return Ok(equal);
        }
        draft.value = self.propose(term.address, Rc::default());
        drafts.push(draft);
        Ok(drafts[drafts.len() - 1].value)
    }

    /// A term defines the variable of its name if that is only declared, and otherwise leaves it as it is.
    fn namesake(
        &mut self,
        term: &SymbolTerm<'_>,
        name: &Symbol,
        symbol: Value,
        drafts: &mut Vec<Draft>,
    ) -> Decided<Value> {
        let module = self.site.builder.module();
        let is_drafted = drafts.iter().any(|draft| draft.source() == symbol);
        if !is_drafted && module.symbol_kind(symbol) != Some(Op::Variable) {
            return Err(format!("the module has `@{name}`, but not as a variable").into());
        }
        let number = self.number_of(symbol, term.span, drafts);
        let draft = &mut drafts[number];
        let contents = match term.target {
            Some(target) => Some(Datum::from(module.type_of(target).clone())),
            None => term.written.property(Property::Type).map(|ty| self.site.evaluate(ty)),
        };
        let (module, has) = (self.site.builder.module(), &draft.global.description);
        if has.ty != term.address {
            let (has, needed) = (&module[has.ty], &module[term.address]);
            return Err(format!("the module has `@{name}` as a `{has}`, but this needs a `{needed}`").into());
        }
        if let Some(needed) = contents.filter(|needed| *needed != has.property(Property::Type)) {
            let has = has.property(Property::Type);
            return Err(format!("the module's `@{name}` holds `{has}`, but this needs `{needed}`").into());
        }
        if is_declaration(&draft.global) && term.target.is_some() {
            self.revise(draft, term)?;
        }
        Ok(draft.value)
    }

    fn equal_constant(&self, new: &Draft, drafts: &[Draft]) -> Option<Value> {
        let (wanted, target) = (&new.global.description, new.global.target?);
        wanted.stated(Property::Constant)?;
        if new.written.iter().any(|written| written.place != Place::Result) {
            return None;
        }
        let is_equal = |(_, global): &(Value, &Global)| {
            let has = &global.description;
            let agrees = |property| has.property(property) == wanted.property(property);
            global.target == Some(target)
                && has.ty == wanted.ty
                && [Property::Constant, Property::Linkage, Property::Section].into_iter().all(agrees)
                && (wanted.stated(Property::Align).is_none() || agrees(Property::Align))
                && global.is_local()
        };
        let drafted = drafts.iter().map(|draft| (draft.value, &draft.global));
        self.site.builder.module().holders_of(target).chain(drafted).find(is_equal).map(|(value, _)| value)
    }

    /// Gives a draft what a term writes.
    fn revise(&mut self, draft: &mut Draft, term: &SymbolTerm<'_>) -> Decided<()> {
        let before = draft.global.description.clone();
        let mut description = Operation::new(term.op, term.address);
        self.describe(&mut description, term.written, Some(&before))?;
        let mut written = evaluate_annotations(&mut self.site, term.written)?;
        let (host, old_name) = (&self.site.builder.unit.host, draft.global.word(Property::Name));
        if term.op == Op::Function && host.is_intrinsic(&old_name) {
            description = before.clone();
            written.retain(|written| written.place != Place::Convention);
        }
        draft.global.description = description.with(Property::Text, Datum::Absent);
        draft.global.target = term.target.or(draft.global.target);
        draft.written.extend(written);

        let name = draft.global.word(Property::Name);
        if name != old_name && (name.is_empty() || name.contains('\0') || host.is_intrinsic(&name)) {
            return Err(format!("`@{}` is no name for a symbol", name.escape_debug()).into());
        }
        if term.op == Op::Variable {
            self.fit_contents(draft, term, &before)?;
        }
        fit_linkage(&mut draft.global, &before)
    }

    /// The type of a variable is that of its initialiser, and its alignment what its accesses count on.
    fn fit_contents(&mut self, draft: &mut Draft, term: &SymbolTerm<'_>, before: &Operation) -> Decided<()> {
        let (builder, Global { description, target, .. }) = (&mut self.site.builder, &mut draft.global);
        if let Some(given) = term.target {
            if term.written.property(Property::Type).is_none() {
                description.set(Property::Type, builder.module().type_of(given).clone().into());
            }
            description.set(Property::Declaration, false.into());
        }
        let Datum::Type(ty) = description.property(Property::Type) else {
            return Err("a new variable needs an initialiser or a `type`".into());
        };
        if let Some(initialiser) = target.filter(|&it| *builder.module().type_of(it) != ty) {
            let module = &mut *builder.unit.module;
            let uniform = match module.constant(initialiser) {
                Some(uniform @ (Constant::Undef | Constant::Poison)) => uniform.clone(),
                _ if module.is_zero(initialiser) => Constant::Zero,
                _ => {
                    let has = module.type_of(initialiser);
                    return Err(format!("the variable holds `{ty}`, but its initialiser is `{has}`").into());
                }
            };
            let ty = module.intern_type(&ty);
            *target = Some(module.add_constant(ty, uniform));
        }
        let is_retyped = before.stated(Property::Type) != description.stated(Property::Type);
        let layout = builder.unit.host.layout(&ty).filter(|layout| layout.stored.is_some());
        if is_retyped && layout.is_none() {
            return Err(format!("a variable cannot hold `{ty}`").into());
        }
        let is_new = before.stated(Property::Type).is_none();
        if is_retyped && !is_new && term.written.property(Property::Align).is_none() {
            let counted_on = builder.context().annotations(draft.value).result.number("align");
            description
                .set(Property::Align, counted_on.max(layout.map(|it| it.alignment)).map(Datum::int).into());
        }
        let bytes = match description.stated(Property::Align) {
            Some(stated) if Some(stated) == before.stated(Property::Align) => return Ok(()),
            Some(stated) => match stated.to::<u64>() {
                Some(bytes) if bytes.is_power_of_two() && bytes <= MAX_ALIGNMENT => bytes,
                _ => return Err(format!("an alignment is a power of two up to 2^31, not {stated}").into()),
            },
            None if is_new => layout.map_or(1, |layout| layout.alignment),
            None => return Ok(()),
        };
        let setting = Some(Setting::Number(bytes));
        draft.written.push(Written { place: Place::Result, name: "align".into(), setting });
        Ok(())
    }

    /// Adds the edits for the drafts. The name of a symbol that is `leaving` is free.
    pub(super) fn open_symbols(&mut self, drafts: Vec<Draft>, leaving: Option<Value>) -> Planned<()> {
        let builder = &mut self.site.builder;
        for (number, draft) in drafts.iter().enumerate() {
            let name = draft.global.word(Property::Name);
            let is_other = |holder: Value| holder != draft.source() && Some(holder) != leaving;
            let is_taken = builder.module().named(&name).is_some_and(is_other)
                || drafts[..number].iter().any(|other| other.global.word(Property::Name) == name);
            if is_taken && !name.is_empty() {
                let why = format!("the name `@{name}` is taken by another symbol");
                return Err(Fault::new(draft.span, Obstacle::Clash(why)));
            }
        }
        for Draft { value, global, written, span } in drafts {
            let (context, module) = (builder.context(), builder.module());
            let sets_convention = |it: &Written| {
                it.place == Place::Convention && context.annotations(value).get(it.place, "") != it.setting
            };
            if written.iter().any(sets_convention) && has_must_tail(context, value) {
                let why = "both ends of a `musttail` call must keep their convention";
                return Err(Fault::new(span, Obstacle::Pass(why)));
            }
            if module.is_removed(value) || global != symbols::global(module, value) {
                builder.plan.push(Edit::Revise(value, Box::new(global)));
            }
            promises::annotate_symbol(builder, value, &written).map_err(at(span))?;
        }
        Ok(())
    }
}

/// Holds a symbol to the linkages that LLVM allows it. A local one has no visibility.
fn fit_linkage(global: &mut Global, before: &Operation) -> Decided<()> {
    let (linkage, is_declared) = (global.word(Property::Linkage), is_declaration(global));
    let is_kept = global.description.stated(Property::Linkage) == before.stated(Property::Linkage);
    match &*linkage {
        "external" => {}
        "extern_weak" if is_declared => {}
        _ if is_declared => return Err(Obstacle::Pass("a declaration cannot have this linkage")),
        "extern_weak" if is_kept => global.description.set(Property::Linkage, Datum::text("weak")),
        "extern_weak" => return Err(Obstacle::Pass("a definition cannot have this linkage")),
        "appending" | "common" if !is_kept => {
            return Err(format!("a rule cannot give `{linkage}` linkage").into());
        }
        _ => {}
    }
    if global.is_local() {
        global.description.set(Property::Visibility, Datum::Absent);
    }
    Ok(())
}

//! How a new call passes its operands, and what a new declaration says.
//!
//! A call *replaces* a root that is a call if it has the root's callee. If no step has, and the root goes, a
//! call replaces it if it gives the root's value or passes on one of its operands; failing that, all do.

use std::rc::Rc;

use dsl::{Op, Place, Symbol};
use rustc_hash::FxHashMap;

use super::{OF_CALL, OF_VALUE, Revisions, written};
use crate::build::{Builder, Ending};
use crate::fault::{Decided, Obstacle};
use crate::ir::{Annotations, Attributes, Bundle, Callee, Constant, Signature, Tail, Value};
use crate::plan::{Edit, Kinship, Position, Ref, Refs, Written};
use crate::program::Context;

/// The attributes on which a call and its callee must agree.
const ABI: [&str; 14] = [
    "alignstack",
    "byref",
    "byval",
    "inalloca",
    "inreg",
    "nest",
    "noext",
    "preallocated",
    "signext",
    "sret",
    "swiftasync",
    "swifterror",
    "swiftself",
    "zeroext",
];

/// What forbids LLVM to move, copy or fold a call, and so must hold for whatever does its work.
const RESTRAINTS: [&str; 4] = ["convergent", "noduplicate", "returns_twice", "strictfp"];

/// The function attributes that a call can have and a declaration cannot.
const OF_CALL_SITE: [&str; 2] = ["builtin", "preallocated"];

/// Whether an operand points to memory that the call lays out, so that its `align` is a part of the ABI.
pub(super) fn is_copied(operand: &Attributes) -> bool {
    operand.has_any(&["byref", "byval", "inalloca", "preallocated"])
}

fn abi(attributes: &Attributes) -> Attributes {
    let mut abi = attributes.only(&ABI);
    if is_copied(attributes) {
        abi.add(&attributes.only(&["align"]));
    }
    abi
}

/// A root that is a call.
struct Root {
    call: Rc<Annotations>,
    callee: Rc<Annotations>,
    function: Option<Value>,
    is_intrinsic: bool,
    operands: Refs,
    /// Those of its bundles.
    hidden: Refs,
}

impl Root {
    fn of(builder: &Builder<'_>) -> Option<Root> {
        let (context, operation) = (builder.context(), builder.root_operation().filter(|it| it.is_call())?);
        let operands = builder.root_operands();
        let hidden =
            context.module.operands(builder.root).skip(operands.len()).take(operation.hidden as usize);
        Some(Root {
            call: context.annotations(builder.root),
            callee: operation.function().map(|it| context.annotations(it)).unwrap_or_default(),
            function: operation.function(),
            is_intrinsic: context.module.intrinsic(operation).is_some(),
            hidden: hidden.map(Ref::Old).collect(),
            operands,
        })
    }

    fn abi(&self, part: impl Fn(&Annotations) -> &Attributes) -> Attributes {
        let mut both = abi(part(&self.callee));
        both.add(&abi(part(&self.call)));
        both
    }

    fn restraints(&self) -> Attributes {
        let mut both = self.callee.function.only(&RESTRAINTS);
        both.add(&self.call.function.only(&RESTRAINTS));
        both
    }
}

/// A step that is a call.
struct Call {
    value: Ref,
    function: Option<Value>,
    is_intrinsic: bool,
    operands: Refs,
    /// For each operand, its place in the root if it is one of the root's.
    sources: Vec<Option<usize>>,
    /// It has the root's very callee.
    is_same: bool,
    replaces: bool,
    written: Vec<Written>,
    annotations: Annotations,
}

/// The functions that a plan declares, by name.
type Declared = FxHashMap<Symbol, (Value, Rc<Annotations>)>;

pub(super) fn annotate(builder: &mut Builder<'_>, ending: &Ending, revisions: &mut Revisions) -> Decided<()> {
    let is_call = |value: &Ref| builder.preview().operation(*value).is_some_and(|it| it.is_call());
    let steps: Vec<_> = builder.plan.steps().map(|(value, _)| value).filter(is_call).collect();
    let root = if steps.is_empty() { None } else { Root::of(builder) };
    let mut calls: Vec<_> = steps.into_iter().map(|value| Call::new(builder, root.as_ref(), value)).collect();
    if root.is_some() {
        mark_replacing(builder, ending, &mut calls);
    }
    let mut declared = Declared::default();
    for mut call in calls {
        call.annotations.convention = builder.context().usual_convention();
        match &root {
            Some(root) if call.is_same => call.repeat(builder, root),
            Some(root) if call.replaces => call.replace(builder, root),
            _ => {}
        }
        written::apply(&call.written, &mut call.annotations);
        if let Some(function) = call.function {
            let callee = call.declare(builder, function, root.as_ref(), &mut declared)?;
            call.check_convention(builder, &callee)?;
            call.follow(builder, &callee, root.as_ref(), revisions)?;
            written::apply(&call.written, &mut call.annotations);
        }
        if let Some(root) = &root {
            call.take_restraints(builder, root, &declared);
            call.take_tail(builder, root, ending, &declared)?;
        }
        call.check_convergence(builder, &declared)?;
        if builder.preview().operation(call.value).is_some_and(|it| !it.has_callee_operand()) && !call.is_same
        {
            call.annotations.convention = 0;
        }
        builder.annotate(call.value, call.annotations);
    }
    check_tail_position(builder, ending)
}

fn mark_replacing(builder: &Builder<'_>, ending: &Ending, calls: &mut [Call]) {
    let is_akin =
        |call: &Call| builder.plan.step(call.value).is_some_and(|it| it.kinship != Kinship::Unrelated);
    if builder.keeps_root || calls.iter().any(is_akin) {
        return calls.iter_mut().for_each(|call| call.replaces = is_akin(call));
    }
    let has_value = !builder.module()[builder.root_type()].is_void();
    for call in calls.iter_mut() {
        call.replaces =
            has_value && ending.result == Some(call.value) || call.sources.iter().any(Option::is_some);
    }
    if calls.iter().all(|call| !call.replaces || call.is_intrinsic) {
        calls.iter_mut().for_each(|call| call.replaces = true);
    }
}

impl Call {
    fn new(builder: &Builder<'_>, root: Option<&Root>, value: Ref) -> Call {
        let (preview, module) = (builder.preview(), builder.module());
        let step = builder.plan.step(value).expect("a call is a step");
        let (operation, operands) = (&module[step.operation], preview.operands(value));
        let mut sources = vec![None; operands.len()];
        if let Some(root) = root {
            for run in &step.passed {
                (0..run.length).for_each(|offset| sources[run.to + offset] = Some(run.from + offset));
            }
            // A constant that was matched and is built again is the root's too.
            let mut is_free = vec![true; root.operands.len()];
            sources.iter().flatten().for_each(|&source| is_free[source] = false);
            for index in 0..operands.len() {
                let is_source =
                    |&at: &usize| is_free.get(at) == Some(&true) && root.operands[at] == operands[index];
                if sources[index].is_none() {
                    sources[index] = [index].into_iter().chain(0..root.operands.len()).find(is_source);
                    sources[index].into_iter().for_each(|source| is_free[source] = false);
                }
            }
        }
        let is_same =
            step.kinship == Kinship::Alike && root.is_some_and(|it| it.function == operation.function());
        let (function, is_intrinsic) = (operation.function(), module.intrinsic(operation).is_some());
        let (written, annotations) = (step.written.clone(), Annotations::default());
        Call {
            value,
            function,
            is_intrinsic,
            operands,
            sources,
            is_same,
            replaces: false,
            written,
            annotations,
        }
    }

    /// The place in the root of an operand, or of the one that it stands in for.
    fn counterpart(&self, builder: &Builder<'_>, root: &Root, index: usize) -> Option<usize> {
        self.sources[index].or_else(|| {
            let stands_in = builder.type_id(*root.operands.get(index)?)
                == builder.type_id(self.operands[index])
                && !self.sources.contains(&Some(index))
                && (self.is_same || self.operands.len() == root.operands.len());
            stands_in.then_some(index)
        })
    }

    /// Takes all that stays true from a root with the same callee.
    fn repeat(&mut self, builder: &Builder<'_>, root: &Root) {
        let has_changed = self.operands != root.operands;
        let fixed = root.call.fixed_operands.unwrap_or(usize::MAX);
        let mut annotations = Annotations { function: root.call.function.clone(), ..Annotations::default() };
        (annotations.convention, annotations.fixed_operands) =
            (root.call.convention, root.call.fixed_operands);
        for index in 0..self.operands.len() {
            // What the callee does with an operand goes with the place, unless it is one of the `...`.
            let has_type = |at: &usize| {
                root.operands
                    .get(*at)
                    .is_some_and(|&it| builder.type_id(it) == builder.type_id(self.operands[index]))
            };
            let place = if index < fixed {
                Some(index).filter(has_type)
            } else {
                self.counterpart(builder, root, index)
            };
            let Some(place) = place else { continue };
            let (old, attributes) = (root.call.operand(place), annotations.operand_mut(index));
            attributes.clone_from(old);
            if root.operands[place] != self.operands[index] {
                attributes.remove(&OF_VALUE);
                attributes.add(&abi(old));
            }
            if has_changed {
                attributes.remove(&OF_CALL);
            }
        }
        if builder.type_id(self.value) == builder.root_type() {
            annotations.result = root.call.result.clone();
        }
        if has_changed || builder.flow.repeats(self.value) {
            annotations.result.remove(&OF_VALUE);
            annotations.result.remove(&OF_CALL);
        }
        if self.operands.len() != root.operands.len() {
            annotations.function.remove(&["allocsize"]);
        }
        self.annotations = annotations;
    }

    /// Passes the operands as a root with another callee did.
    fn replace(&mut self, builder: &Builder<'_>, root: &Root) {
        if self.is_intrinsic {
            let kept =
                self.sources.iter().enumerate().filter_map(|(index, source)| Some((index, (*source)?)));
            for (index, source) in kept.filter(|_| root.is_intrinsic) {
                *self.annotations.operand_mut(index) =
                    root.call.operand(source).only(&["align", "elementtype"]);
            }
            return;
        }
        if root.is_intrinsic || builder.root_operation().is_some_and(|it| !it.has_callee_operand()) {
            return;
        }
        let result = builder.type_id(self.value);
        if result == builder.root_type() {
            self.annotations.result = root.abi(|it| &it.result);
        }
        let mut is_taken = vec![false; root.operands.len()];
        for index in 0..self.operands.len() {
            let Some(place) = self.counterpart(builder, root, index) else { continue };
            let mut attributes = root.abi(|it| it.operand(place));
            // LLVM allows each of these once, and `sret` only as it would be returned.
            if std::mem::replace(&mut is_taken[place], true) {
                attributes.remove(&["nest", "sret", "swiftasync", "swifterror", "swiftself"]);
            }
            if index > 1 || !builder.module()[result].is_void() {
                attributes.remove(&["sret"]);
            }
            *self.annotations.operand_mut(index) = attributes;
        }
        self.annotations.convention = root.call.convention;
        self.annotations.fixed_operands =
            root.call.fixed_operands.map(|fixed| self.fixed_count(builder, fixed));
    }

    /// How many operands come before those that were among the root's `...`.
    fn fixed_count(&self, builder: &Builder<'_>, fixed: usize) -> usize {
        let runs = builder.plan.step(self.value).into_iter().flat_map(|step| &step.passed);
        let lists = runs.filter(|run| run.is_list && run.from + run.length >= fixed);
        let in_list = lists.map(|run| run.to + fixed.saturating_sub(run.from));
        let alone = self.sources.iter().position(|source| source.is_some_and(|source| source >= fixed));
        in_list.chain(alone).min().unwrap_or(self.operands.len())
    }

    /// Declares the callee as this call needs it, if the module lacks it. Returns what the callee says.
    fn declare(
        &mut self,
        builder: &mut Builder<'_>,
        mut function: Value,
        root: Option<&Root>,
        declared: &mut Declared,
    ) -> Decided<Rc<Annotations>> {
        let name = builder.module().function(function).name.clone();
        let known = builder.module().named(&name).map(|known| (known, builder.context().annotations(known)));
        let annotations = match known.or(declared.get(&name).cloned()) {
            _ if !builder.module().is_removed(function) => {
                return Ok(builder.context().annotations(function));
            }
            Some((known, annotations)) => {
                function = known;
                annotations
            }
            None => {
                let mut annotations = builder.context().annotations(function);
                if !self.is_intrinsic {
                    annotations = Rc::new(self.declaration(root));
                }
                if let Some(fixed) = self.annotations.fixed_operands.filter(|_| !self.is_intrinsic) {
                    let Signature { result, parameters, .. } = &builder.module().function(function).signature;
                    let signature =
                        Signature { result: *result, parameters: parameters[..fixed].into(), variadic: true };
                    function = builder.function_named(&name, &signature)?;
                }
                builder.plan.push(Edit::Declare(function, annotations.clone()));
                declared.insert(name, (function, annotations.clone()));
                annotations
            }
        };
        builder.check_call(function, builder.type_id(self.value), &self.operands)?;
        self.function = Some(function);
        self.rebuild(builder, |operation, operands| {
            operation.callee = Callee::Function(function);
            *operands.last_mut().expect("a call has a callee") = Ref::Old(function);
        });
        Ok(annotations)
    }

    fn declaration(&self, root: Option<&Root>) -> Annotations {
        // What else a term says of a value holds for this call only.
        let fixed =
            self.annotations.operands.iter().take(self.annotations.fixed_operands.unwrap_or(usize::MAX));
        let mut declaration = Annotations {
            function: root.filter(|_| self.replaces).map(Root::restraints).unwrap_or_default(),
            result: abi(&self.annotations.result),
            operands: fixed.map(abi).collect(),
            convention: self.annotations.convention,
            ..Annotations::default()
        };
        let is_shared = |it: &&Written| it.place == Place::Function && !OF_CALL_SITE.contains(&&*it.name);
        written::apply(&Vec::from_iter(self.written.iter().filter(is_shared).cloned()), &mut declaration);
        declaration
    }

    /// A call with another convention than its callee's is undefined behaviour.
    fn check_convention(&self, builder: &Builder<'_>, callee: &Annotations) -> Decided<()> {
        let is_written = self.written.iter().any(|written| written.place == Place::Convention);
        match self.function {
            Some(function) if is_written && self.annotations.convention != callee.convention => {
                let name = &builder.module().function(function).name;
                Err(format!("`@{name}` has another calling convention than this `cc`").into())
            }
            _ => Ok(()),
        }
    }

    fn rebuild(&self, builder: &mut Builder<'_>, change: impl FnOnce(&mut crate::ir::Operation, &mut Refs)) {
        let step = builder.plan.step_mut(self.value);
        let mut operation = builder.unit.module[step.operation].clone();
        change(&mut operation, &mut step.operands);
        step.operation = builder.unit.module.intern_operation(&operation);
    }

    /// Passes the operands as the callee expects them.
    fn follow(
        &mut self,
        builder: &Builder<'_>,
        callee: &Annotations,
        root: Option<&Root>,
        revisions: &mut Revisions,
    ) -> Decided<()> {
        let (module, Some(function)) = (builder.module(), self.function) else { return Ok(()) };
        let signature = &module.function(function).signature;
        self.annotations.fixed_operands = signature.variadic.then_some(signature.parameters.len());
        let keeps_own = self.is_same || self.is_intrinsic;
        let take = |own: &mut Attributes, callees: &Attributes| {
            own.retain(|_| keeps_own);
            own.add(&abi(callees));
        };
        take(&mut self.annotations.result, &callee.result);
        if !self.is_same {
            self.annotations.convention = callee.convention;
        }
        for (index, &operand) in self.operands.iter().enumerate().take(signature.parameters.len()) {
            take(self.annotations.operand_mut(index), callee.operand(index));
            let constant = if let Ref::Old(value) = operand { module.constant(value) } else { None };
            if callee.operand(index).has("immarg") && !matches!(constant, Some(Constant::Bits(_))) {
                let name = &module.function(function).name;
                return Err(format!("operand {} of `@{name}` must be a constant number", index + 1).into());
            }
            // The rule says that the callee can do without this operand.
            let is_nothing = matches!(constant, Some(Constant::Undef | Constant::Poison | Constant::Zero));
            let was_passed = self.is_same && root.is_some_and(|it| it.operands.get(index) == Some(&operand));
            if is_nothing && !was_passed && !self.is_intrinsic && !module.is_removed(function) {
                let claims = ["dereferenceable", "nonnull", "noundef"];
                if callee.operand(index).has_any(&claims) {
                    revisions.revise(builder.context(), function, |it| it.operand_mut(index).remove(&claims));
                }
            }
        }
        Ok(())
    }

    fn callee_annotations(&self, context: Context<'_>, declared: &Declared) -> Rc<Annotations> {
        let Some(function) = self.function else { return Rc::default() };
        let new = declared.values().find(|(known, _)| *known == function);
        new.map_or_else(|| context.annotations(function), |(_, annotations)| annotations.clone())
    }

    fn is_convergent(&self, context: Context<'_>, declared: &Declared) -> bool {
        self.annotations.function.has("convergent")
            || self.callee_annotations(context, declared).function.has("convergent")
    }

    /// Takes the root's bundles, and what keeps LLVM from moving it.
    fn take_restraints(&mut self, builder: &mut Builder<'_>, root: &Root, declared: &Declared) {
        let callee = self.callee_annotations(builder.context(), declared);
        let mut restraints = root.restraints();
        restraints.retain(|name| match name {
            _ if callee.function.has(name) || self.is_same => false,
            "strictfp" => true,
            // Any of the calls may be the one that the threads meet in.
            "convergent" => !self.is_intrinsic && !builder.keeps_root,
            _ => !self.is_intrinsic && self.replaces,
        });
        self.annotations.function.add(&restraints);
        if root.call.bundles.is_empty()
            || builder.preview().operation(self.value).is_some_and(|it| it.hidden > 0)
        {
            return self.annotations.bundles.clone_from(&root.call.bundles);
        }
        let is_convergent = self.is_convergent(builder.context(), declared);
        let intrinsic = builder.preview().operation(self.value).and_then(|it| builder.module().intrinsic(it));
        let takes = |Bundle { tag, .. }: &Bundle| match &**tag {
            "funclet" => true,
            "convergencectrl" => is_convergent,
            "ptrauth" | "kcfi" => self.replaces && self.function.is_none(),
            _ => self.replaces && (self.is_same || intrinsic != Some("llvm.assume")),
        };
        let (mut bundles, mut hidden, mut rest) = (Vec::new(), Refs::new(), &root.hidden[..]);
        for bundle in &root.call.bundles {
            let (own, later) = rest.split_at(bundle.length);
            if takes(bundle) {
                bundles.push(bundle.clone());
                hidden.extend_from_slice(own);
            }
            rest = later;
        }
        self.annotations.bundles = bundles;
        self.rebuild(builder, |operation, operands| {
            operation.hidden = hidden.len() as u32;
            operands.insert_from_slice(self.operands.len(), &hidden);
        });
    }

    /// LLVM wants a token on all the convergent calls of a function, or on none.
    fn check_convergence(&self, builder: &Builder<'_>, declared: &Declared) -> Decided<()> {
        let module = builder.module();
        let has_token = self.annotations.bundles.iter().any(|bundle| &*bundle.tag == "convergencectrl");
        if has_token && builder.flow.repeats(self.value) {
            return Err(Obstacle::Pass("its call would use a convergence token in a loop that has none"));
        }
        if has_token || self.is_same || !self.is_convergent(builder.context(), declared) {
            return Ok(());
        }
        let sources = ["llvm.experimental.convergence.entry", "llvm.experimental.convergence.anchor"];
        let mut tokens = sources.iter().filter_map(|name| module.named(name)).flat_map(|it| module.users(it));
        if tokens.any(|token| module.home(token) == Some(builder.function)) {
            return Err(Obstacle::Pass(
                "its convergent call would have no token in a function that uses them",
            ));
        }
        Ok(())
    }

    fn take_tail(
        &mut self,
        builder: &Builder<'_>,
        root: &Root,
        ending: &Ending,
        declared: &Declared,
    ) -> Decided<()> {
        if builder.preview().operation(self.value).is_none_or(|it| !matches!(it.op, Op::Call | Op::Asm)) {
            return Ok(());
        }
        self.annotations.tail = match root.call.tail {
            Tail::Never if self.replaces => Tail::Never,
            // A new operand may point into the caller's stack.
            Tail::May if self.is_same && self.operands == root.operands => Tail::May,
            Tail::Must if self.replaces && !self.is_intrinsic && ending.terminator.is_none() => Tail::Must,
            _ => Tail::Unmarked,
        };
        if self.annotations.tail != Tail::Must {
            return Ok(());
        }
        let types = |operands: &[Ref]| Vec::from_iter(operands.iter().map(|&it| builder.type_id(it)));
        let callee = self.callee_annotations(builder.context(), declared);
        let passes_alike = |index| {
            let mut own = abi(callee.operand(index));
            own.add(&abi(self.annotations.operand(index)));
            own == root.abi(|it| it.operand(index))
        };
        let is_possible = builder.plan.steps().next_back().is_some_and(|(last, _)| last == self.value)
            && builder.type_id(self.value) == builder.root_type()
            && ending.result.is_none_or(|result| result == self.value)
            && types(&self.operands) == types(&root.operands)
            && (0..self.operands.len()).all(passes_alike)
            && self.annotations.convention == root.call.convention
            && self.annotations.fixed_operands == root.call.fixed_operands;
        if is_possible {
            Ok(())
        } else {
            Err(Obstacle::Pass("the new call could not be `musttail`, as the root is"))
        }
    }
}

/// Nothing may come between a `musttail` call and its `ret`.
fn check_tail_position(builder: &Builder<'_>, ending: &Ending) -> Decided<()> {
    let module = builder.module();
    let is_after_call = |next: Value| {
        let is_dropped = |&call: &Value| call == builder.root && !builder.keeps_root;
        must_tail_before(builder.context(), next).is_some_and(|call| !is_dropped(&call))
    };
    let intrudes =
        builder.plan.steps().any(|(_, step)| matches!(step.at, Position::Before(it) if is_after_call(it)));
    let is_moved = module.op(builder.root) == Some(Op::BitCast) && ending.result.is_some();
    if intrudes || is_moved && is_after_call(builder.root) {
        return Err(Obstacle::Pass("nothing may come between a `musttail` call and its `ret`"));
    }
    Ok(())
}

/// The `musttail` call whose `ret`, or whose cast on the way there, an instruction is.
pub(crate) fn must_tail_before(context: Context<'_>, instruction: Value) -> Option<Value> {
    let module = context.module;
    if !matches!(module.op(instruction)?, Op::Ret | Op::BitCast) {
        return None;
    }
    let mut call = module.previous(instruction)?;
    if module.op(call) == Some(Op::BitCast) {
        call = module.previous(call)?;
    }
    (module.op(call) == Some(Op::Call) && context.annotations(call).tail == Tail::Must).then_some(call)
}

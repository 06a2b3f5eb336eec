//! Collects the steps of a plan, and leaves out those whose result is known.

mod callees;
mod flow;
mod parts;
mod site;

use std::rc::Rc;

use dashu_int::{IBig, UBig};
use dsl::{Class, Datum, Flags, Op, Place, Property, Symbol, Type, literal};

pub(crate) use self::flow::{Departure, Flow};
pub(crate) use self::parts::{By, MAX_PARTS};
pub(crate) use self::site::{Site, matched};
use crate::ir::{Annotations, Constant, Module, Operation, TypeId, Value};
use crate::matcher::{Form, View};
use crate::plan::{Edit, Kinship, Plan, Position, Preview, Ref, Refs, Step};
use crate::program::{Context, Unit};

/// An instruction below the root that the match looked at.
#[derive(Clone, Debug)]
pub(crate) struct Matched {
    pub(crate) instruction: Value,
    /// The flags that the match asked for or stored.
    pub(crate) listed: Flags,
    /// Likewise its attributes and metadata. An operand is counted among the instruction's.
    pub(crate) annotations: Vec<(Place, Symbol)>,
}

/// What becomes of the root, once the terms are built.
#[derive(Default)]
pub(crate) struct Ending {
    /// What takes its place.
    pub(crate) result: Option<Ref>,
    /// The step that now ends its block.
    pub(crate) terminator: Option<Ref>,
    /// The terminator is a `br exit`, or a `ret` in place of one.
    pub(crate) exits: bool,
    /// What the terms give to a call, a `ret` or a later placeholder.
    pub(crate) handed_on: Refs,
    /// Users of the root that go with it.
    pub(crate) companions: Vec<Companion>,
    /// The edits to make when the root is gone and the edges are mended.
    pub(crate) later: Vec<Edit>,
}

pub(crate) struct Companion {
    pub(crate) user: Value,
    pub(crate) replacement: Option<Ref>,
}

pub(crate) struct Builder<'a> {
    pub(crate) unit: Unit<'a>,
    pub(crate) plan: Plan,
    /// Set in an e-graph, where the root and its operands are classes.
    pub(crate) view: Option<&'a dyn View>,
    pub(crate) function: Value,
    /// An instruction, or the block that is the root or that the root leaves.
    pub(crate) root: Value,
    /// If the root is an edge, its number in its block.
    pub(crate) edge: Option<usize>,
    /// `None` for a block or an edge.
    pub(crate) form: Option<Form>,
    pub(crate) matched: Vec<Matched>,
    /// Where steps go.
    pub(crate) cursor: Position,
    pub(crate) flow: Flow,
    /// A term uses the root, so it stays.
    pub(crate) keeps_root: bool,
    /// The root only holds the place of terms whose match is elsewhere.
    pub(crate) is_placeholder: bool,
    /// The least alignment that such a match states.
    pub(crate) least_alignment: Option<u64>,
    /// The most that a call claims of the pointers that the terms hand to it.
    pub(crate) claimed_alignment: u64,
    /// An operation on constants gives a constant expression, if LLVM has one for it.
    pub(crate) makes_constants: bool,
}

impl<'a> Builder<'a> {
    /// For an instruction, a block or a symbol of the module.
    pub(crate) fn new(unit: Unit<'a>, root: Value) -> Self {
        let module = &*unit.module;
        let before = |next: Option<Value>| {
            next.map_or_else(|| Position::End(Ref::Old(module.block_at(root))), Position::Before)
        };
        let cursor = if module.symbol_kind(root).is_some() {
            Position::Before(root)
        } else if !module.is_instruction(root) {
            before(None)
        } else if module.is_phi(root) {
            before(module.after_phis(root))
        } else if module.is_pad(root) {
            before(module.next(root))
        } else {
            Position::Before(root)
        };
        let (function, form) = (module.owner(root), Form::of(module, root));
        Builder { cursor, form, ..Builder::bare(unit, function, root) }
    }

    /// For one form of a class of an e-graph.
    pub(crate) fn in_view(
        unit: Unit<'a>,
        view: &'a dyn View,
        function: Value,
        class: Value,
        form: Form,
    ) -> Self {
        Builder { view: Some(view), form: Some(form), ..Builder::bare(unit, function, class) }
    }

    fn bare(unit: Unit<'a>, function: Value, root: Value) -> Self {
        let (plan, cursor, matched) = (Plan::default(), Position::Before(root), Vec::new());
        Builder {
            unit,
            plan,
            view: None,
            function,
            root,
            edge: None,
            form: None,
            matched,
            cursor,
            flow: Flow::default(),
            keeps_root: false,
            is_placeholder: false,
            least_alignment: None,
            claimed_alignment: 1,
            makes_constants: false,
        }
    }

    /// One that has built nothing, at the same root.
    pub(crate) fn anew(&mut self) -> Builder<'_> {
        let bare = Builder::bare(self.unit.reborrow(), self.function, self.root);
        Builder { view: self.view, edge: self.edge, form: self.form.clone(), cursor: self.cursor, ..bare }
    }

    pub(crate) fn module(&self) -> &Module {
        self.unit.module
    }

    pub(crate) fn context(&self) -> Context<'_> {
        self.unit.context()
    }

    pub(crate) fn preview(&self) -> Preview<'_> {
        Preview { module: self.unit.module, plan: &self.plan }
    }

    /// The instructions that the match looked at below the root.
    pub(crate) fn below_root(&self) -> impl Iterator<Item = Value> + use<'_> {
        self.matched.iter().map(|it| it.instruction)
    }

    /// Those, and then the root.
    pub(crate) fn whole_match(&self) -> impl Iterator<Item = Value> + use<'_> {
        self.below_root().chain([self.root])
    }

    /// How a plan names a value that the match bound.
    pub(crate) fn bound(&self, value: Value) -> Ref {
        let Some(view) = self.view else { return Ref::Old(value) };
        let constant = view.value(value).filter(|&known| self.module().is_constant(known));
        constant.map_or(Ref::Class(value, view.type_id(value)), Ref::Old)
    }

    pub(crate) fn type_id(&self, value: Ref) -> TypeId {
        self.preview().type_id(value)
    }

    pub(crate) fn type_of(&self, value: Ref) -> &Type {
        self.preview().type_of(value)
    }

    pub(crate) fn root_type(&self) -> TypeId {
        self.type_id(self.bound(self.root))
    }

    /// A variable or an alias is in no function, which returns nothing.
    pub(crate) fn return_type(&self) -> TypeId {
        let module = self.module();
        if module.is_function(self.function) {
            module.function(self.function).signature.result
        } else {
            Module::VOID
        }
    }

    pub(crate) fn root_operation(&self) -> Option<&Operation> {
        self.form.as_ref().map(|form| &self.module()[form.operation])
    }

    /// Those that rules see, in the instruction's own order.
    pub(crate) fn root_operands(&self) -> Refs {
        let visible = self.form.iter().flat_map(|form| form.visible(self.module()));
        visible.map(|&operand| self.bound(operand)).collect()
    }

    pub(crate) fn root_block(&self) -> Value {
        self.module().block_at(self.root)
    }

    /// A term uses the root, so from here on everything is built after it.
    pub(crate) fn keep_root(&mut self) {
        if self.is_placeholder {
            return;
        }
        self.keeps_root = true;
        if self.cursor == Position::Before(self.root) {
            let end = Position::End(Ref::Old(self.root_block()));
            self.cursor = self.module().next(self.root).map_or(end, Position::Before);
        }
    }

    /// The first of the instructions that a terminator at the cursor drops.
    pub(crate) fn rest_of_block(&self) -> Option<Value> {
        if let Position::Before(next) = self.cursor { Some(next) } else { None }
    }

    pub(crate) fn constant(&mut self, ty: TypeId, constant: Constant) -> Ref {
        Ref::Old(self.unit.module.add_constant(ty, constant))
    }

    /// What a term without a value or an instruction of its own gives.
    pub(crate) fn nothing(&mut self) -> Ref {
        self.constant(Module::VOID, Constant::Poison)
    }

    /// Leaves a value to cleanup, unless something uses it.
    pub(crate) fn discard(&mut self, value: Ref) {
        if matches!(value, Ref::New(_)) {
            self.plan.push(Edit::Discard(value));
        }
    }

    pub(crate) fn integer(&mut self, bits: u32, value: u64) -> Ref {
        Ref::Old(self.unit.module.add_integer(bits, value))
    }

    pub(crate) fn at<T>(&mut self, position: Position, build: impl FnOnce(&mut Self) -> T) -> T {
        let cursor = std::mem::replace(&mut self.cursor, position);
        let built = build(self);
        self.cursor = cursor;
        built
    }

    /// Builds for the sake of another value than the root, and with its source location.
    pub(crate) fn for_source<T>(
        &mut self,
        source: Value,
        at: Position,
        build: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let root = std::mem::replace(&mut self.root, source);
        let built = self.at(at, build);
        self.root = root;
        built
    }

    /// Adds a step as it is, at the cursor.
    pub(crate) fn step(&mut self, operation: &Operation, operands: Refs, kinship: Kinship) -> Ref {
        let (operation, passed) = (self.unit.module.intern_operation(operation), Vec::new());
        let (at, source) = (self.cursor, self.root);
        self.plan.push(Edit::Build(Step {
            operation,
            operands,
            at,
            source,
            annotations: None,
            kinship,
            passed,
            written: Vec::new(),
        }))
    }

    /// Adds a step that is there for the sake of another instruction than the root.
    pub(crate) fn step_for(
        &mut self,
        source: Value,
        at: Position,
        operation: &Operation,
        operands: &[Ref],
    ) -> Ref {
        self.for_source(source, at, |this| this.step(operation, operands.into(), Kinship::Unrelated))
    }

    pub(crate) fn annotate(&mut self, step: Ref, annotations: Annotations) {
        self.plan.step_mut(step).annotations = Some(Rc::new(annotations));
    }

    /// Adds a step, unless its result is known or it stands for others.
    pub(crate) fn emit(&mut self, mut operation: Operation, operands: Refs, kinship: Kinship) -> Ref {
        let (ty, first) = (self.unit.module[operation.ty].clone(), operands.first().copied());
        match (operation.op, first) {
            (op, Some(value)) if (op.is_cast() || op == Op::Splat) && self.type_id(value) == operation.ty => {
                return value;
            }
            (Op::Splat, Some(value)) => return self.splat(value, operation.ty),
            (op @ (Op::ZExtOrTrunc | Op::SExtOrTrunc), Some(value)) => {
                let extend = if op == Op::ZExtOrTrunc { Op::ZExt } else { Op::SExt };
                let op = if self.type_of(value).bits() > ty.bits() { Op::Trunc } else { extend };
                operation = Operation::new(op, operation.ty);
            }
            _ => {}
        }
        if let Some(bits) = self.fold(operation.op, &operands, &ty) {
            return self.constant(operation.ty, Constant::Bits(bits));
        }
        operation.flags &= operation.op.info().flags;
        if !matches!(operation.op, Op::FCmp | Op::Machine) && ty.field(0).unwrap_or(&ty).float().is_none() {
            operation.flags -= Flags::FAST;
        }
        if self.makes_constants
            && operation.op.has_constant_form()
            && let Some(constants) = self.constants(&operands)
        {
            let operation = self.unit.module.intern_operation(&operation);
            return Ref::Old(self.unit.module.add_expression(operation, &constants));
        }
        let position = if operation.is_phi() { Position::Before(self.root) } else { self.cursor };
        self.at(position, |this| this.step(&operation, operands, kinship))
    }

    /// `None` unless all are known before the program runs.
    pub(crate) fn constants(&self, values: &[Ref]) -> Option<Vec<Value>> {
        values.iter().map(|value| value.old().filter(|&it| self.module().is_constant(it))).collect()
    }

    /// Integer arithmetic on constants. Where a flag would make it poison, the wrapped value refines that.
    fn fold(&self, op: Op, operands: &[Ref], ty: &Type) -> Option<UBig> {
        let integer = |index: usize| match *operands.get(index)? {
            Ref::Old(value) if Class::INTS.admits(self.unit.module.type_of(value)) => {
                self.unit.module.bits(value)
            }
            _ => None,
        };
        let (a, width) = (integer(0)?, ty.bits()?);
        let b = || integer(1).cloned().map(IBig::from);
        let shift = || usize::try_from(integer(1)?).ok().filter(|&shift| shift < width as usize);
        let (unsigned, signed) =
            (IBig::from(a.clone()), literal::signed(a, self.type_of(operands[0]).bits()?));
        let result = match op {
            Op::Trunc | Op::ZExt => unsigned,
            Op::SExt => signed,
            Op::Add => unsigned + b()?,
            Op::Sub => unsigned - b()?,
            Op::Mul => unsigned * b()?,
            Op::And => unsigned & b()?,
            Op::Or => unsigned | b()?,
            Op::Xor => unsigned ^ b()?,
            Op::Shl => unsigned << shift()?,
            Op::LShr => unsigned >> shift()?,
            Op::AShr => signed >> shift()?,
            _ => return None,
        };
        Some(literal::wrap(&result, width))
    }

    fn splat(&mut self, value: Ref, ty: TypeId) -> Ref {
        if let Ref::Old(value) = value
            && let Some(constant) = self.unit.module.constant(value)
        {
            return self.constant(ty, constant.clone());
        }
        let poison = self.constant(ty, Constant::Poison);
        let first = self.insert(poison, value, 0);
        let lanes = match *self.unit.module[ty].kind() {
            dsl::TypeKind::Vector { lanes, .. } => lanes,
            _ => 1,
        };
        let mask = Datum::List((0..lanes).map(|_| Datum::int(0)).collect());
        self.emit(
            Operation::new(Op::ShuffleVector, ty).with(Property::Mask, mask),
            [first, poison][..].into(),
            Kinship::Unrelated,
        )
    }

    pub(crate) fn part_type(&mut self, whole: TypeId, index: u64) -> TypeId {
        let whole = &self.unit.module[whole];
        let part = whole.field(index).unwrap_or(whole.scalar()).clone();
        self.unit.module.intern_type(&part)
    }

    /// A lane of a vector, or a field of an aggregate.
    pub(crate) fn extract(&mut self, whole: Ref, index: u64) -> Ref {
        if let Ref::Old(value) = whole
            && let Some(part) = self.unit.module.constant_part(value, index)
        {
            return Ref::Old(part);
        }
        let ty = self.part_type(self.type_id(whole), index);
        if Class::VECTOR.admits(self.type_of(whole)) {
            let lane = self.integer(32, index);
            return self.emit(
                Operation::new(Op::ExtractElement, ty),
                [whole, lane][..].into(),
                Kinship::Unrelated,
            );
        }
        let operation = Operation::new(Op::ExtractValue, ty).with(Property::Indices, Datum::int(index));
        self.emit(operation, [whole][..].into(), Kinship::Unrelated)
    }

    pub(crate) fn insert(&mut self, whole: Ref, part: Ref, index: u64) -> Ref {
        let ty = self.type_id(whole);
        if Class::VECTOR.admits(&self.unit.module[ty]) {
            let lane = self.integer(32, index);
            return self.emit(
                Operation::new(Op::InsertElement, ty),
                [whole, part, lane][..].into(),
                Kinship::Unrelated,
            );
        }
        let operation = Operation::new(Op::InsertValue, ty).with(Property::Indices, Datum::int(index));
        self.emit(operation, [whole, part][..].into(), Kinship::Unrelated)
    }
}

//! The nodes of a case as values.

use dsl::{
    Class, Datum, Expr, Flags, Fold, If, Intrinsic, NodeId, NodeKind, Op, Operation, RuleKind, Signature,
    Special, Type, VarId,
};
use rustc_hash::FxHashMap;

use crate::case::Case;
use crate::form::{Form, Replacement};
use crate::guard::Context;
use crate::semantics::{Instruction, Machine, Promises, Side};
use crate::term::{Sort, Term};
use crate::value::{Lane, Value, either, field, scalars};
use crate::verdict::{Stop, unmodelled};

/// A value made from `undef` is encoded again at each use, which can double the terms at each level.
const MAX_TERMS: usize = 200_000;
const MAX_MODEL_DEPTH: usize = 8;

pub(crate) struct Encoder<'e, 't> {
    pub(crate) case: &'e Case<'e>,
    pub(crate) machine: &'e mut Machine<'t>,
    pub(crate) context: Context<'t>,
    /// The values that a counterexample shows, with their names.
    pub(crate) inputs: Vec<(String, Value<'t>)>,
    /// The flags of each operation that was encoded, by side.
    pub(crate) flags: FxHashMap<NodeId, (Side, Promises<'t>)>,
    pub(crate) flag_variables: Vec<(VarId, Promises<'t>)>,
    /// The instruction that is replaced.
    top: NodeId,
    values: Vec<Option<Value<'t>>>,
    kept: Vec<bool>,
    pub(crate) unsteady: Vec<bool>,
    /// How many models deep this case is.
    depth: usize,
}

impl<'e, 't> Encoder<'e, 't> {
    pub(crate) fn new(case: &'e Case<'e>, machine: &'e mut Machine<'t>, top: NodeId) -> Self {
        Encoder {
            case,
            machine,
            context: Context::default(),
            inputs: Vec::new(),
            flags: FxHashMap::default(),
            flag_variables: Vec::new(),
            top: case.form.definition(top),
            values: vec![None; case.form.nodes.len()],
            kept: case.kept(),
            unsteady: case.form.unsteady(),
            depth: 0,
        }
    }

    pub(crate) fn value(&mut self, node: NodeId) -> Result<Value<'t>, Stop> {
        let form = self.case.form;
        let node = form.definition(node);
        if let Some(known) = &self.values[node.index()] {
            return Ok(known.clone());
        }
        if self.machine.terms.len() > MAX_TERMS {
            return unmodelled("it is too large");
        }
        // A matched instruction that stays has one value on both sides. So has a matched `freeze`,
        // which other users may already have seen.
        let (side, steady) = (self.machine.side, !self.unsteady[node.index()]);
        let is_freeze = form.nodes[node.index()].operation().is_some_and(|it| it.op == Some(Op::Freeze));
        let seen = is_freeze && side != Side::After && node != self.top && self.depth == 0;
        if steady && (seen || form.matched[node.index()] && self.kept[node.index()]) {
            self.machine.side = Side::Shared;
        }
        let value = self.compute(node)?;
        self.machine.side = side;
        if seen || matches!(form.kind(node), NodeKind::Any) {
            self.inputs.push((form.name(node), value.clone()));
        }
        self.values[node.index()] = steady.then(|| value.clone());
        Ok(value)
    }

    fn compute(&mut self, node: NodeId) -> Result<Value<'t>, Stop> {
        let (form, terms) = (self.case.form, self.machine.terms);
        let ty = self.case.type_of(node)?;
        match form.kind(node) {
            NodeKind::Any if form.matched[node.index()] => {
                if form.opaque.contains(&node) {
                    self.machine
                        .doubt(terms.bool(true), format!("it depends on what {} gives", form.name(node)));
                }
                self.machine.input(ty)
            }
            NodeKind::Special(special) => self.machine.fill(ty, |machine, scalar| Lane {
                bits: match special {
                    Special::Undef => machine.choose("undef", Sort::Bits(machine.layout.lane_width(scalar))),
                    _ => machine.zero(scalar),
                },
                poison: terms.bool(*special == Special::Poison),
            }),
            NodeKind::Number(number) => {
                let bits = self.number(node, number, ty)?;
                self.machine.fill(ty, |_, _| Lane { bits, poison: terms.bool(false) })
            }
            NodeKind::Operation(operation) => {
                let instruction = self.instruction(node, operation)?;
                if operation.op != Some(Op::Call) || Intrinsic::named(&instruction.name).is_some() {
                    return self.machine.run(&instruction);
                }
                self.builtin(&instruction, form.matched[node.index()])
            }
            NodeKind::Fold(fold) => self.fold(fold),
            NodeKind::Sequence(steps) => {
                let last = self.in_order(steps)?.pop();
                Ok(Value { ty: ty.clone(), lanes: last.map_or(Vec::new(), |last| last.lanes) })
            }
            NodeKind::Assemble(parts) => {
                let lanes = self.in_order(parts)?.into_iter().flat_map(|part| part.lanes).collect();
                Ok(Value { ty: ty.clone(), lanes })
            }
            NodeKind::If(branch) => Ok(Value { ty: ty.clone(), lanes: self.branch(branch)? }),
            _ => unmodelled(format!("{} is not modelled", form.name(node))),
        }
    }

    fn in_order(&mut self, nodes: &[NodeId]) -> Result<Vec<Value<'t>>, Stop> {
        nodes.iter().map(|&node| self.value(node)).collect()
    }

    /// A branch on `poison` is undefined behaviour, and an arm has its own only if it runs.
    fn branch(&mut self, branch: &If<NodeId>) -> Result<Vec<Lane<'t>>, Stop> {
        if self.unsteady[branch.condition.index()] {
            return unmodelled("it branches on a value that is made from `undef`");
        }
        let condition = self.value(branch.condition)?.lanes[0];
        self.machine.undefined_if(condition.poison);
        let holds = condition.bits.is(1);
        let yes = self.arm(branch.then, holds)?;
        let Some(otherwise) = branch.otherwise else { return Ok(Vec::new()) };
        let no = self.arm(otherwise, !holds)?;
        Ok(yes.lanes.into_iter().zip(no.lanes).map(|(yes, no)| either(holds, yes, no)).collect())
    }

    /// What an arm builds is forgotten after it, because other paths have not run it.
    fn arm(&mut self, arm: NodeId, taken: Term<'t>) -> Result<Value<'t>, Stop> {
        let (reached, values) = (self.machine.reached, self.values.clone());
        self.machine.reached = reached & taken;
        let value = self.value(arm);
        self.machine.reached = reached;
        for (index, earlier) in values.into_iter().enumerate() {
            if !self.case.form.matched[index] {
                self.values[index] = earlier;
            }
        }
        value
    }

    fn instruction(&mut self, node: NodeId, operation: &Operation) -> Result<Instruction<'t>, Stop> {
        let (case, op) = (self.case, operation.op.unwrap_or(Op::Call));
        let operands = self.in_order(&operation.operands)?;
        let name = if op == Op::Call { case.callee(node) } else { Some(op.name().into()) };
        let property =
            if op.info().properties.is_empty() { Some(Datum::Absent) } else { case.property(node) };
        let (Some(mut name), Some(property)) = (name, property) else {
            return unmodelled(format!("{} depends on a fact or a value", case.form.name(node)));
        };
        let ty = case.type_of(node)?.clone();
        if let Some(intrinsic) = Intrinsic::named(&name) {
            let types: Vec<_> = operands.iter().map(|it| &it.ty).chain([&ty]).collect();
            if !intrinsic.has_suffixes_for(&name, &types) {
                return Err(Stop::Impossible);
            }
            name.truncate(Intrinsic::base_name(&name).len());
        }
        Ok(Instruction { name, flags: self.flags_of(node, operation)?, property, operands, ty })
    }

    /// The flags that an operation can carry at its type.
    fn carries(&self, node: NodeId) -> Result<Flags, Stop> {
        let Some(op) = self.case.form.nodes[node.index()].operation().and_then(|it| it.op) else {
            return Ok(Flags::empty());
        };
        let of_floats = scalars(self.case.type_of(node)?)?.iter().all(|ty| Class::FLOAT.admits(ty));
        Ok(if matches!(op, Op::Select | Op::Call) && !of_floats { Flags::empty() } else { op.info().flags })
    }

    /// More flags on a matched instruction only make a rule easier to prove, unless the new code
    /// gets them too: through `..f`, or by keeping or repeating the instruction.
    fn flags_of(&mut self, node: NodeId, operation: &Operation) -> Result<Promises<'t>, Stop> {
        if let Some((_, known)) = self.flags.get(&node) {
            return Ok(*known);
        }
        let (form, terms, carries) = (self.case.form, self.machine.terms, self.carries(node)?);
        let matched = form.matched[node.index()];
        if matched && !carries.contains(operation.flags) {
            return Err(Stop::Impossible);
        }
        let mut flags = Promises::exactly(terms, operation.flags);
        for more in &operation.more_flags {
            flags = flags | self.flag_set(more)?;
        }
        let repeated = node == form.root() && !matches!(form.replacement, Replacement::Term(_));
        if matched && (repeated || self.kept[node.index()]) {
            flags = flags | Promises::among(terms, carries);
        }
        flags = flags & Promises::exactly(terms, carries);
        self.flags.insert(node, (self.machine.side, flags));
        Ok(flags)
    }

    fn flag_set(&mut self, set: &Expr) -> Result<Promises<'t>, Stop> {
        let (form, terms) = (self.case.form, self.machine.terms);
        match set {
            Expr::Const(Datum::Flags(flags)) => Ok(Promises::exactly(terms, *flags)),
            Expr::Binary(dsl::Operator::And, sides) => {
                Ok(self.flag_set(&sides[0])? & self.flag_set(&sides[1])?)
            }
            Expr::Var(variable) => {
                if let Some((_, known)) = self.flag_variables.iter().find(|it| it.0 == *variable) {
                    return Ok(*known);
                }
                let mut possible = Flags::all();
                for node in form.active().into_iter().filter(|node| form.matched[node.index()]) {
                    if form.nodes[node.index()].operation().is_some_and(|it| it.more_flags.contains(set)) {
                        possible &= self.carries(node)?;
                    }
                }
                let flags = Promises::among(terms, possible);
                self.flag_variables.push((*variable, flags));
                Ok(flags)
            }
            _ => unmodelled("its computed flags are not modelled"),
        }
    }

    /// A call of a function that has a `model`.
    fn builtin(&mut self, it: &Instruction<'t>, matched: bool) -> Result<Value<'t>, Stop> {
        let set = self.case.form.set;
        let types: Vec<_> = it.operands.iter().map(|operand| operand.ty.clone()).collect();
        let mut named = false;
        for model in &set.rules {
            let RuleKind::Model { meaning, .. } = &model.kind else { continue };
            if model.can_spell(&it.name) {
                named = true;
                let form = Form::of_model(set, model)?;
                if let Some(case) = Case::of_call(&form, &it.name, (&types, &it.ty), self.machine.layout) {
                    return self.call(&case, *meaning, it);
                }
            }
        }
        // The name of a matched call picks its types out of those that are tried.
        if matched && named {
            Err(Stop::Impossible)
        } else {
            unmodelled(format!("`@{}` has no `model` at these types", it.name))
        }
    }

    fn call(&mut self, model: &Case<'_>, meaning: NodeId, it: &Instruction<'t>) -> Result<Value<'t>, Stop> {
        let mut inner = Encoder::new(model, self.machine, meaning);
        inner.depth = self.depth + 1;
        if inner.depth > MAX_MODEL_DEPTH || inner.unsteady.contains(&true) {
            return unmodelled(format!("the `model` of `@{}` is recursive or uses `undef`", it.name));
        }
        let parameters = model.form.nodes[model.form.root().index()].children();
        for (parameter, operand) in parameters.into_iter().zip(&it.operands) {
            let argument = inner.machine.promised(operand.clone(), &it.flags)?;
            if inner.values[model.form.definition(parameter).index()].replace(argument).is_some() {
                return unmodelled(format!("the `model` of `@{}` names an operand twice", it.name));
            }
        }
        let result = inner.value(meaning)?;
        let approximate = inner.flags.values().any(|(_, flags)| flags.may_have(crate::claim::LICENCES));
        if approximate || !inner.context.is_empty() {
            return unmodelled(format!("the `model` of `@{}` is approximate or reads a fact", it.name));
        }
        self.machine.promised(result, &it.flags)
    }

    fn fold(&mut self, fold: &Fold) -> Result<Value<'t>, Stop> {
        let start = fold.start.map(|start| self.value(start)).transpose()?;
        let vector = self.value(fold.vector)?;
        let lanes =
            vector.lanes.iter().map(|&lane| Value { ty: vector.ty.scalar().clone(), lanes: vec![lane] });
        let mut values = start.into_iter().chain(lanes);
        let first = values.next().ok_or(Stop::Impossible)?;
        values.try_fold(first, |so_far, lane| {
            self.values[fold.so_far.index()] = Some(so_far);
            self.values[fold.lane.index()] = Some(lane);
            self.compute(fold.step)
        })
    }

    /// The root, repeated for each lane or field.
    pub(crate) fn part_by_part(&mut self) -> Result<Value<'t>, Stop> {
        let (form, root) = (self.case.form, self.case.form.root());
        let operation = form.nodes[root.index()].operation().ok_or(Stop::Impossible)?;
        let whole = self.instruction(root, operation)?;
        use Signature::*;
        let lanes = match (form.replacement, operation.signature()) {
            (Replacement::Fieldwise, Some(Select | Same(..) | ExtractValue)) => self.fieldwise(&whole)?,
            (Replacement::Lanewise, Some(Same(..) | Flagged(_) | Scaled | Compare(_) | Cast(..)))
            | (Replacement::Lanewise, Some(Masked | FixedPoint | ThreeWay | Classify))
            | (Replacement::Lanewise, Some(Select | Gep | Overflow | Pair)) => self.lanewise(&whole)?,
            _ => {
                return unmodelled(format!(
                    "it repeats `{}` part by part, which is not modelled",
                    whole.name
                ));
            }
        };
        Ok(Value { ty: whole.ty, lanes })
    }

    fn lanewise(&mut self, whole: &Instruction<'t>) -> Result<Vec<Lane<'t>>, Stop> {
        let count = whole.ty.field(0).unwrap_or(&whole.ty).lanes().ok_or(Stop::Impossible)?;
        let fields: Vec<_> =
            (0..2).filter_map(|index| Some(whole.ty.field(index)?.scalar().clone())).collect();
        if !fields.is_empty() && !whole.name.starts_with("llvm.") {
            return Err(Stop::Impossible);
        }
        let ty = if fields.is_empty() { whole.ty.scalar().clone() } else { Type::tuple(fields) };
        let mut results = Vec::new();
        for lane in 0..count as usize {
            let pick =
                |it: &Value<'t>| it.part(if it.ty.lanes().is_some() { lane } else { 0 }, it.ty.scalar());
            let operands = whole.operands.iter().map(pick).collect::<Result<_, _>>()?;
            results.push(self.machine.run(&Instruction { operands, ty: ty.clone(), ..whole.clone() })?.lanes);
        }
        Ok((0..results[0].len()).flat_map(|field| results.iter().map(move |lanes| lanes[field])).collect())
    }

    fn fieldwise(&mut self, whole: &Instruction<'t>) -> Result<Vec<Lane<'t>>, Stop> {
        let mut lanes = Vec::new();
        for index in 0..whole.ty.field_count().ok_or(Stop::Impossible)? {
            let (first, ty) = field(&whole.ty, &[Datum::int(index)]).ok_or(Stop::Impossible)?;
            let pick = |it: &Value<'t>| if it.ty == whole.ty { it.part(first, ty) } else { Ok(it.clone()) };
            let operands = whole.operands.iter().map(pick).collect::<Result<_, _>>()?;
            let mut part = Instruction { operands, ty: ty.clone(), ..whole.clone() };
            if whole.name == Op::ExtractValue.name() {
                let outer = whole.property.as_list().iter().cloned();
                part.property = Datum::List(outer.chain([Datum::int(index)]).collect());
            }
            lanes.extend(self.machine.run(&part)?.lanes);
        }
        Ok(lanes)
    }
}

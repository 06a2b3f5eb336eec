//! What an example says of each value below its root, in a form that can be indexed.

use super::bounds::{Bounds, Point, hash};
use super::example::Example;
use super::value::{Instruction, Kind, ValueId};
use crate::builtin::{Builtin, Query};
use crate::datum::{Datum, Sort};
use crate::expr::Expr;
use crate::name::meet_names;
use crate::op::Traits;
use crate::property::Property;
use crate::rule::{NodeId, NodeKind, RuleSet, Special, VarId};

/// How many operations below the root a sketch reaches.
const MAX_DEPTH: usize = 6;
/// The paths in one sketch. Shared values unfold to any number.
const MAX_PLACES: usize = 128;
/// The operations whose operands are sketched in both orders. Each doubles the sketches.
const MAX_SWAPS: usize = 4;

/// Something that can be known of an instruction, such as the callee of its second operand.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Aspect {
    /// A rule that bounds it is sure to match only an example that bounds it too.
    pub(super) is_required: bool,
    id: u64,
}

impl Aspect {
    pub(super) const STAGE: Aspect = Aspect { is_required: false, id: 0 };
}

/// Bounds on some aspects. Two examples can be one instruction only if they have sketches that overlap.
///
/// The sketch of `@f(load(_), N) where N > 3` bounds the root's opcode and callee, the opcode of its first
/// operand, and the number in its second.
#[derive(Clone, Default)]
pub(super) struct Sketch {
    pub(super) aspects: Vec<(Aspect, Bounds)>,
    /// The example says more than there was room for.
    pub(super) is_partial: bool,
}

impl Sketch {
    pub(super) fn get(&self, wanted: Aspect) -> Option<&Bounds> {
        self.aspects.iter().find(|(aspect, _)| *aspect == wanted).map(|(_, bounds)| bounds)
    }

    pub(super) fn add(&mut self, aspect: Aspect, bounds: Bounds) {
        match self.aspects.iter_mut().find(|known| known.0 == aspect) {
            Some((_, known)) => known.narrow(bounds),
            None => self.aspects.push((aspect, bounds)),
        }
    }

    fn add_head(&mut self, instruction: &Instruction, path: Path) {
        if let Some(op) = instruction.op {
            self.add(path.aspect(Topic::Opcode), Bounds::between(op as usize, op as usize));
        }
        if let Some(name) = &instruction.callee {
            self.add_name(path, name);
        }
    }

    fn add_name(&mut self, path: Path, name: &str) {
        self.add(path.aspect(Topic::Name), Bounds::of_name(name));
        if !name.starts_with("llvm.") {
            let backwards: String = name.chars().rev().collect();
            self.add(path.aspect(Topic::NameBackwards), Bounds::of_name(&backwards));
        }
    }
}

/// The way from the root to an operand, as a hash.
#[derive(Clone, Copy, Hash)]
struct Path {
    steps: u64,
    depth: usize,
    /// Whether each step counts from the first operand. Only an example with `..` counts from the last.
    is_from_start: bool,
}

#[derive(Hash)]
enum Topic {
    Opcode,
    Name,
    NameBackwards,
    Literal,
    /// The number in a constant, whether a literal or a guard bounds it.
    Number,
    Type,
    Property(Property),
}

impl Path {
    const ROOT: Path = Path { steps: 1, depth: 0, is_from_start: true };

    fn operand(self, index: usize, is_from_start: bool) -> Path {
        let steps = hash((self.steps, index, is_from_start));
        Path { steps, depth: self.depth + 1, is_from_start: self.is_from_start && is_from_start }
    }

    fn aspect(self, topic: Topic) -> Aspect {
        let is_required = self.is_from_start && matches!(topic, Topic::Opcode | Topic::Name | Topic::Literal);
        Aspect { is_required, id: hash((self.steps, topic)) }
    }
}

impl Example<'_> {
    /// One sketch of `root` for each order of the operands that commute, with the guard of the first rule.
    pub(super) fn sketches(&self, set: &RuleSet, root: ValueId) -> Vec<Sketch> {
        let (mut sketches, mut swaps) = (Vec::new(), 0);
        while sketches.len() < 1 << swaps {
            let (sketch, paths) = (Sketch::default(), Vec::new());
            let mut sketcher =
                Sketcher { set, example: self, sketch, paths, order: sketches.len(), swaps: 0 };
            sketcher.value(root, Path::ROOT);
            sketcher.conditions();
            swaps = swaps.max(sketcher.swaps);
            sketches.push(sketcher.sketch);
        }
        sketches
    }

    /// A sketch of the root's opcode and callee alone.
    pub(super) fn root_sketch(&self) -> Sketch {
        let mut sketch = Sketch::default();
        if let Kind::Instruction(root) = &self[self.root()].kind {
            sketch.add_head(root, Path::ROOT);
        }
        sketch
    }
}

struct Sketcher<'e, 'r> {
    set: &'e RuleSet,
    example: &'e Example<'r>,
    sketch: Sketch,
    paths: Vec<(ValueId, Path)>,
    /// A bit for each operation that commutes, which says whether to swap its operands.
    order: usize,
    /// How many of those bits are used.
    swaps: usize,
}

impl Sketcher<'_, '_> {
    fn value(&mut self, value: ValueId, path: Path) {
        if self.paths.len() == MAX_PLACES {
            self.sketch.is_partial = true;
            return;
        }
        let example = self.example;
        self.paths.push((example.find(value), path));
        if let Some(ty) = &example[value].ty {
            self.exactly(path, Topic::Type, &ty.clone().into());
        }
        match &example[value].kind {
            Kind::Number(Some(number)) => self.literal(path, number),
            Kind::Special(Special::Null | Special::Nothing) => self.literal(path, &Datum::int(0)),
            Kind::Global(name) => self.sketch.add_name(path, name),
            Kind::Instruction(instruction) => self.instruction(instruction, path),
            _ => {}
        }
    }

    fn exactly(&mut self, path: Path, topic: Topic, datum: &Datum) {
        self.sketch.add(path.aspect(topic), Bounds::exactly(Point::of(datum)));
    }

    fn literal(&mut self, path: Path, number: &Datum) {
        self.exactly(path, Topic::Literal, number);
        self.exactly(path, Topic::Number, number);
    }

    fn instruction(&mut self, instruction: &Instruction, path: Path) {
        self.sketch.add_head(instruction, path);
        if path.depth == MAX_DEPTH {
            return;
        }
        let is_swapped = match self.fixed_order(instruction) {
            Some(is_swapped) => is_swapped,
            None if self.swaps == MAX_SWAPS => {
                self.sketch.is_partial = true;
                return;
            }
            None => {
                self.swaps += 1;
                self.order >> (self.swaps - 1) & 1 == 1
            }
        };
        if is_swapped {
            self.parts(&instruction.with_operands_swapped(), path);
        } else {
            self.parts(instruction, path);
        }
    }

    /// Whether to swap the operands, or `None` if both orders count. A lone constant goes second.
    fn fixed_order(&self, instruction: &Instruction) -> Option<bool> {
        let example = self.example;
        if instruction.commutative
            && let [first, second, ..] = instruction.operands[..]
            && !instruction.operands.iter().any(|&operand| example.is_rest(operand))
            && example.is_constant(first) != example.is_constant(second)
        {
            return Some(example.is_constant(first));
        }
        let may_be_any_intrinsic = |name: &str| name.contains('*') && meet_names(name, "llvm.*").is_some();
        let may_commute = match instruction.op {
            Some(op) if op.is(Traits::CALLS) => {
                instruction.callee.as_deref().is_none_or(may_be_any_intrinsic)
            }
            op => op.is_none(),
        };
        if instruction.commutative || may_commute { None } else { Some(false) }
    }

    fn parts(&mut self, instruction: &Instruction, path: Path) {
        // A name can hold a `*`.
        for (property, choices) in instruction.properties.iter().filter(|it| it.0 != Property::Name) {
            if let Some(bounds) = Bounds::around(choices) {
                self.sketch.add(path.aspect(Topic::Property(*property)), bounds);
            }
        }
        let (example, operands) = (self.example, &instruction.operands);
        let is_fixed = |operand: &&ValueId| !example.is_rest(**operand);
        for (index, &operand) in operands.iter().take_while(is_fixed).enumerate() {
            self.value(operand, path.operand(index, true));
        }
        if !operands.iter().all(|operand| is_fixed(&operand)) {
            for (index, &operand) in operands.iter().rev().take_while(is_fixed).enumerate() {
                self.value(operand, path.operand(index, false));
            }
        }
    }

    /// The types that the first rule writes, and its guard.
    fn conditions(&mut self) {
        let found = &self.example.matches[0];
        for (node, _) in found.bound() {
            for (written, _) in &found.rule[node].ascriptions {
                if let (Some(ty), Some(path)) = (written.constant(), self.path_of(node)) {
                    self.exactly(path, Topic::Type, ty);
                }
            }
        }
        for (clause, _) in found.rule.guard.iter().flat_map(|guard| &guard.clauses) {
            self.clause(clause);
        }
    }

    fn clause(&mut self, clause: &Expr) {
        let (subject, bounds) = match (clause, clause.operands()) {
            (Expr::And(parts), _) => return parts.iter().for_each(|part| self.clause(part)),
            (Expr::Binary(operator, _), [subject, Expr::Const(limit)]) => (
                subject,
                self.limit(subject, limit).and_then(|it| Bounds::of_comparison(*operator, Point::of(&it))),
            ),
            (Expr::Binary(operator, _), [Expr::Const(limit), subject]) => {
                let operator = operator.mirrored();
                (
                    subject,
                    self.limit(subject, limit).and_then(|it| Bounds::of_comparison(operator, Point::of(&it))),
                )
            }
            (Expr::Builtin(Builtin::OneOf, _), [subject, Expr::Const(list)]) => {
                let choices: Option<Vec<_>> =
                    list.as_list().iter().map(|it| self.limit(subject, it)).collect();
                (subject, choices.and_then(|choices| Bounds::around(&choices)))
            }
            _ => return,
        };
        if let (Some(aspect), Some(bounds)) = (self.aspect_of(subject), bounds) {
            self.sketch.add(aspect, bounds);
        }
    }

    /// What a constant is when `subject` is compared with it.
    fn limit(&self, subject: &Expr, written: &Datum) -> Option<Datum> {
        match subject {
            Expr::Fact(fact) if self.set.facts[fact.index()].sort == Sort::Version => {
                written.to_version().map(Datum::Version)
            }
            _ if written.sort() == Sort::Version => None,
            _ => Some(written.clone()),
        }
    }

    /// Equal for two expressions that ask the same about the values at the same paths, whichever rule they are in.
    fn aspect_of(&self, subject: &Expr) -> Option<Aspect> {
        let own = match subject {
            Expr::Var(variable) => return self.binder(*variable),
            Expr::Number(node) => return Some(self.path_of(*node)?.aspect(Topic::Number)),
            Expr::Query(Query::Type, Some(node), _) => {
                return Some(self.path_of(*node)?.aspect(Topic::Type));
            }
            Expr::Query(query, Some(node), _) => hash((query, self.path_of(*node)?)),
            Expr::Query(query, None, _) => hash(query),
            Expr::Const(datum) => hash(datum),
            Expr::Fact(fact) => hash(fact),
            Expr::Builtin(builtin, _) if *builtin != Builtin::If => hash(builtin),
            Expr::Binary(operator, _) => hash(operator),
            _ => return None,
        };
        let operands: Option<Vec<_>> = subject.operands().iter().map(|it| self.aspect_of(it)).collect();
        Some(Aspect { is_required: false, id: hash((std::mem::discriminant(subject), own, operands?)) })
    }

    fn binder(&self, variable: VarId) -> Option<Aspect> {
        let (found, itself) = (&self.example.matches[0], Expr::Var(variable));
        found.bound().find_map(|(node, _)| {
            let topic = match &found.rule[node].kind {
                _ if found.rule[node].ascriptions.iter().any(|(ty, _)| *ty == itself) => Topic::Type,
                NodeKind::Number(number) if *number == itself => Topic::Number,
                NodeKind::Operation(operation) => {
                    // A predicate changes with the order of the operands.
                    let binds = |(property, pattern): &&(Property, Expr)| {
                        *pattern == itself && !property.is_predicate()
                    };
                    Topic::Property(operation.properties.iter().find(binds)?.0)
                }
                _ => return None,
            };
            Some(self.path_of(node)?.aspect(topic))
        })
    }

    fn path_of(&self, node: NodeId) -> Option<Path> {
        let value = self.example.find(self.example.matches[0].values[node.index()]?);
        self.paths.iter().find(|(known, _)| *known == value).map(|(_, path)| *path)
    }
}

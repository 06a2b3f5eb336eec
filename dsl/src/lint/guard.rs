//! When a rule that matches an example also fires: its guard, its scope and its imports as one condition.

use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;

use rustc_hash::FxHashMap;

use super::condition::{Condition, Unknown};
use super::example::{Example, Match};
use super::literals::number_in;
use super::value::{Kind, ValueId};
use crate::annotation::Annotation;
use crate::builtin::{Builtin, Query};
use crate::datum::{Datum, Sort};
use crate::expr::{Expr, Operator, Search, World};
use crate::name::Name;
use crate::rule::{Callee, Guard, NodeId, NodeKind, RuleSet, Special, VarId};
use crate::source::FileId;

/// A file can be imported along exponentially many paths; past this many, it is taken to be loaded.
const MAX_IMPORT_PATHS: usize = 256;
/// A longer list in `one_of` is one question, and not a comparison for each element.
const MAX_CHOICES: usize = 64;

impl<'r> Example<'r> {
    pub(super) fn condition(&self, set: &RuleSet, found: &Match<'r>) -> Condition {
        let mut reader =
            Reader { set, example: self, found, unsure: Cell::new(false), hashes: FxHashMap::default() };
        let rule = found.rule;
        let mut parts = vec![reader.guard(rule.guard.as_ref())];
        parts.push(reader.is_loaded(&mut vec![rule.header.span.file], &mut 0));
        for scope in rule.scope.iter() {
            parts.extend(scope.kernel.then(|| Condition::is_true(question("kernel"))));
            parts.extend(scope.function.map(|it| Condition::is_true(question(("in", reader.hash_node(it))))));
            for &(pattern, wanted) in &scope.contains {
                let contains = question(("with", reader.hash_node(pattern)));
                parts.push(Condition::Test(contains, Operator::Eq, Datum::Bool(wanted)));
            }
        }
        Condition::All(parts)
    }
}

/// Two questions with one hash count as one, so this is stronger than the hash of sketches, which only filter.
fn hash(parts: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    parts.hash(&mut hasher);
    hasher.finish()
}

fn question(parts: impl Hash) -> Unknown {
    Unknown::Question(hash(parts))
}

struct Reader<'e, 'r> {
    set: &'e RuleSet,
    example: &'e Example<'r>,
    found: &'e Match<'r>,
    /// Whether an evaluation has needed something that the example does not say.
    unsure: Cell<bool>,
    hashes: FxHashMap<NodeId, u64>,
}

impl Reader<'_, '_> {
    fn guard(&mut self, guard: Option<&Guard>) -> Condition {
        Condition::All(
            guard.iter().flat_map(|it| &it.clauses).map(|(clause, _)| self.condition(clause)).collect(),
        )
    }

    /// Whether the last file of a chain of importers is loaded.
    fn is_loaded(&mut self, chain: &mut Vec<FileId>, paths: &mut usize) -> Condition {
        let (file, mut ways) = (chain[chain.len() - 1], Vec::new());
        for import in self.set.imports.iter().filter(|import| import.file == file) {
            *paths += 1;
            match import.by.filter(|_| *paths <= MAX_IMPORT_PATHS) {
                None => return Condition::Known(true),
                Some(importer) if chain.contains(&importer) => {}
                Some(importer) => {
                    chain.push(importer);
                    ways.push(Condition::All(vec![
                        self.guard(import.guard.as_ref()),
                        self.is_loaded(chain, paths),
                    ]));
                    chain.pop();
                }
            }
        }
        Condition::Any(ways)
    }

    fn condition(&mut self, expr: &Expr) -> Condition {
        match expr {
            Expr::Not(inner) => self.condition(inner).negated(),
            Expr::And(parts) => Condition::All(parts.iter().map(|part| self.condition(part)).collect()),
            Expr::Or(parts) => Condition::Any(parts.iter().map(|part| self.condition(part)).collect()),
            _ if let Some(value) = self.known(expr) => Condition::Known(value.is_true()),
            Expr::Binary(operator, sides) => self.comparison(*operator, &sides[0], &sides[1]),
            Expr::Builtin(Builtin::OneOf, parts)
                if let Some(list) =
                    self.known(&parts[1]).filter(|list| list.as_list().len() <= MAX_CHOICES) =>
            {
                let equal = |choice: &Datum| self.test(&parts[0], Operator::Eq, choice.clone());
                Condition::Any(list.as_list().iter().map(equal).collect())
            }
            _ => self.test(expr, Operator::Eq, Datum::Bool(true)),
        }
    }

    fn comparison(&mut self, operator: Operator, left: &Expr, right: &Expr) -> Condition {
        use Operator::Eq;
        match (self.known(left), self.known(right)) {
            (_, Some(limit)) => self.test(left, operator, limit),
            (Some(limit), _) => self.test(right, operator.mirrored(), limit),
            // Two unknowns compare as their difference does with 0.
            _ => {
                let (left, right) = (self.hash_expr(left), self.hash_expr(right));
                let (sign, ordered) = if left < right { (1, (left, right)) } else { (-1, (right, left)) };
                let outcomes = [-1, 0, 1]
                    .into_iter()
                    .filter(|&it| operator.apply(&Datum::int(it * sign), &Datum::int(0)).is_true());
                Condition::Any(
                    outcomes.map(|it| Condition::Test(question(ordered), Eq, Datum::int(it))).collect(),
                )
            }
        }
    }

    fn test(&mut self, expr: &Expr, operator: Operator, limit: Datum) -> Condition {
        let Expr::Fact(fact) = expr else {
            return Condition::Test(Unknown::Question(self.hash_expr(expr)), operator, limit);
        };
        let version = limit.to_version().filter(|_| self.set.facts[fact.index()].sort == Sort::Version);
        Condition::Test(Unknown::Fact(*fact), operator, version.map_or(limit, Datum::Version))
    }

    fn known(&mut self, expr: &Expr) -> Option<Datum> {
        self.unsure.set(false);
        Some(expr.evaluate(self)).filter(|_| !self.unsure.get())
    }

    fn value(&self, node: NodeId) -> Option<ValueId> {
        self.found.values[node.index()].map(|value| self.example.find(value))
    }

    /// Equal for two expressions that ask the same about the example, whichever rule they are in.
    fn hash_expr(&mut self, expr: &Expr) -> u64 {
        if let Some(value) = self.known(expr).filter(|value| *value != Datum::Absent) {
            return hash(value);
        }
        let own = match expr {
            Expr::Const(datum) => hash(datum),
            Expr::Var(variable) => return self.hash_variable(*variable),
            Expr::Number(node) => return hash(("number", self.value(*node))),
            Expr::Query(Query::Type, Some(node), _) => return hash(("type", self.value(*node))),
            Expr::Fact(fact) => hash(fact),
            Expr::Identical(a, b) => {
                hash((self.value(*a).min(self.value(*b)), self.value(*a).max(self.value(*b))))
            }
            Expr::Builtin(builtin, _) => hash(builtin),
            Expr::Make(shape, _) => hash(shape),
            Expr::Binary(operator, _) => hash(operator),
            Expr::Query(query, node, _) => hash((query, node.map(|node| self.value(node)))),
            Expr::Search(
                search @ (Search::Is(at) | Search::StartsWith(at) | Search::EndsWith(at)),
                pattern,
            ) => hash((discriminant(search), self.value(*at), self.hash_node(*pattern))),
            Expr::Search(search, pattern) => hash((discriminant(search), self.hash_node(*pattern))),
            _ => 0,
        };
        let operands: Vec<u64> = expr.operands().iter().map(|operand| self.hash_expr(operand)).collect();
        hash((discriminant(expr), own, operands))
    }

    /// A variable is known by the place that binds it.
    fn hash_variable(&self, variable: VarId) -> u64 {
        let (rule, itself) = (self.found.rule, Expr::Var(variable));
        let binder = |(node, _): (NodeId, ValueId)| match &rule[node].kind {
            _ if rule[node].ascriptions.iter().any(|(ty, _)| *ty == itself) => {
                Some(hash(("type", self.value(node))))
            }
            NodeKind::Number(number) if *number == itself => Some(hash(("number", self.value(node)))),
            NodeKind::Operation(operation) => {
                let binds = |annotation: &&Annotation| annotation.value.as_ref() == Some(&itself);
                if let Some(annotation) = operation.annotations.iter().find(binds) {
                    return Some(hash((annotation.place, &annotation.name, self.value(node))));
                }
                if let Callee::Named(callee) = &operation.callee
                    && let Name::Computed(spelling, outline) = &callee.name
                    && let Some(part) =
                        spelling.operands().iter().position(|it| *it == Expr::Capture(variable))
                {
                    return Some(hash((outline.pattern(), part, self.value(node))));
                }
                let property = operation.properties.iter().find(|(_, pattern)| *pattern == itself);
                property.map(|(property, _)| hash((property, self.value(node))))
            }
            _ => None,
        };
        self.found.bound().find_map(binder).unwrap_or_else(|| hash(&rule.variables[variable.index()].name))
    }

    /// The hash of a match in a guard or a scope.
    fn hash_node(&mut self, id: NodeId) -> u64 {
        if let Some(known) = self.value(id).map(hash).or(self.hashes.get(&id).copied()) {
            return known;
        }
        let node = &self.found.rule[id];
        let mut parts: Vec<u64> = node.children().into_iter().map(|child| self.hash_node(child)).collect();
        parts.extend(node.ascriptions.iter().map(|(ty, _)| self.hash_expr(ty)));
        match &node.kind {
            NodeKind::Number(number) => parts.push(self.hash_expr(number)),
            NodeKind::Special(special) => parts.push(hash(special)),
            NodeKind::Global(name) => parts.push(hash(name.outline())),
            NodeKind::Edge { kind, .. } => parts.push(hash(kind)),
            NodeKind::Operation(operation) => {
                parts.push(hash((operation.op, operation.flags)));
                parts.extend(
                    operation.properties.iter().map(|(property, it)| hash((property, self.hash_expr(it)))),
                );
                for annotation in &operation.annotations {
                    let value = annotation.value.as_ref().map(|value| self.hash_expr(value));
                    parts.push(hash((annotation.place, &annotation.name, value)));
                }
                match &operation.callee {
                    Callee::Named(callee) => parts.push(hash(callee.name.outline())),
                    Callee::Containing(pattern) => parts.push(self.hash_node(*pattern)),
                    Callee::Any | Callee::Matched(_) | Callee::Value(_) => {}
                }
            }
            _ => {}
        }
        *self.hashes.entry(id).or_insert(hash((discriminant(&node.kind), parts)))
    }

    fn answer(&self, question: &Expr) -> Option<Datum> {
        let value = |node: &NodeId| Some(&self.example[self.value(*node)?]);
        let is_known = |kind: &&Kind| **kind != Kind::Unknown;
        let kind = |node: &NodeId| value(node).map(|value| &value.kind).filter(is_known);
        match question {
            Expr::Number(node) => number_in(kind(node)?),
            Expr::Query(Query::Unsigned, Some(node), _) => {
                number_in(kind(node)?).filter(|number| number.to::<u128>().is_some())
            }
            Expr::Query(Query::String, Some(node), _) => {
                matches!(kind(node)?, Kind::Instruction(call) if call.callee.is_some())
                    .then_some(Datum::Absent)
            }
            Expr::Identical(a, b) => (self.value(*a) == self.value(*b)).then_some(true.into()),
            Expr::Query(Query::Type, Some(node), _) => value(node)?.ty.clone().map(Datum::Type),
            Expr::Query(Query::Constant, Some(node), _) => {
                matches!(kind(node)?, Kind::Number(_) | Kind::Special(_)).then_some(true.into())
            }
            Expr::Query(Query::Undefined, Some(node), _) => {
                Some(matches!(kind(node)?, Kind::Special(Special::Undef | Special::Poison)).into())
            }
            Expr::Search(Search::Is(node), pattern) => {
                // Without its type, a value would fit any.
                value(node)?.ty.as_ref()?;
                self.example
                    .extend_match(self.found.clone(), *pattern, self.value(*node)?)
                    .map(|_| true.into())
            }
            _ => None,
        }
    }
}

impl World for Reader<'_, '_> {
    fn variable(&self, variable: VarId) -> Option<&Datum> {
        let value = self.found.variables.variable(variable).filter(|value| value.sort() != Sort::Flags);
        self.unsure.update(|unsure| unsure || value.is_none());
        value
    }

    fn bind(&mut self, _: VarId, _: Datum) {}

    fn ask(&mut self, question: &Expr) -> Datum {
        let answer = self.answer(question);
        self.unsure.update(|unsure| unsure || answer.is_none());
        answer.into()
    }
}

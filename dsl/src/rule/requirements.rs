//! Works out the [`Precondition`] of one alternative of a rule, from its match and its guard.

use super::precondition::{Precondition, PreconditionId, Preconditions, Subject};
use super::{Callee, NamedCallee, NodeId, NodeKind, Operation, Rule, VarId, heads};
use crate::builtin::Query;
use crate::datum::Datum;
use crate::expr::{Expr, Search};
use crate::name::Name;
use crate::property::Property;

/// How many nodes of a match are looked at. Leaving out the others only lets more roots through.
const MAX_NODES: usize = 256;

/// The precondition of the alternative that starts at `head`, but for a callee that is named exactly.
pub(super) fn precondition(rule: &Rule, head: NodeId, table: &mut Preconditions) -> PreconditionId {
    let (types, values) = Default::default();
    let clauses = rule.guard.iter().flat_map(|guard| &guard.clauses).map(|(clause, _)| clause);
    let constant =
        |clause: &Expr| if let Expr::Query(Query::Constant, value, _) = clause { *value } else { None };
    let constants = clauses.clone().filter_map(constant).collect();
    let mut survey = Survey { rule, head, table, types, values, constants, nodes: 0 };
    let mut parts = vec![survey.node(rule.root.node, Subject::Root, true)];
    survey.types.sort_by_key(|&(subject, _)| subject);
    parts.extend(clauses.map(|clause| survey.guard(clause, true)));
    let whole = survey.join(Junction::All, parts);
    survey.standalone(whole).unwrap_or_else(|| table.intern(Precondition::All(Vec::new())))
}

/// What a part of a rule requires.
#[derive(Clone, Copy)]
enum Requirement {
    /// Nothing that a precondition can say.
    Unknown,
    OfFacts(PreconditionId),
    /// It is still to be put in a [`Precondition::Type`], perhaps with its neighbours.
    OfType(Subject, PreconditionId),
    OfRoot(PreconditionId),
}

#[derive(Clone, Copy, PartialEq)]
enum Junction {
    All,
    Any,
}

struct Survey<'a> {
    rule: &'a Rule,
    head: NodeId,
    table: &'a mut Preconditions,
    /// The type patterns that every match at this head fits.
    types: Vec<(Subject, &'a Expr)>,
    /// The nodes that every such match binds to a subject.
    values: Vec<(Subject, NodeId)>,
    /// The nodes that the guard wants to be constants.
    constants: Vec<NodeId>,
    nodes: usize,
}

impl<'a> Survey<'a> {
    /// `is_certain` says that no match goes around the node, so that the guard sees what it binds.
    fn node(&mut self, id: NodeId, subject: Subject, is_certain: bool) -> Requirement {
        self.nodes += 1;
        if self.nodes > MAX_NODES {
            return Requirement::Unknown;
        }
        let (rule, mut parts) = (self.rule, Vec::new());
        if is_certain {
            self.values.push((subject, id));
        }
        match &rule[id].kind {
            NodeKind::All(all) => {
                if is_certain && all.iter().chain([&id]).any(|part| self.constants.contains(part)) {
                    self.constants.extend(all);
                }
                parts.extend(all.iter().map(|&part| self.node(part, subject, is_certain)));
            }
            NodeKind::Either(choices) => {
                let leads_to_head = |choice: &&NodeId| heads(&rule.nodes, **choice).contains(&self.head);
                let mut taken = Vec::new();
                if is_certain && subject == Subject::Root {
                    taken.extend(choices.iter().filter(leads_to_head));
                }
                if taken.is_empty() {
                    taken.extend(choices);
                }
                let is_certain = is_certain && taken.len() == 1;
                let each = taken.into_iter().map(|&choice| self.node(choice, subject, is_certain)).collect();
                parts.push(self.join(Junction::Any, each));
            }
            NodeKind::Operation(pattern) if rule[id].symbol().is_none() => {
                let is_head = is_certain && subject == Subject::Root && id == self.head;
                let is_constant = is_certain && subject != Subject::Root && self.constants.contains(&id);
                let kind = if is_constant { Precondition::Constant } else { Precondition::Operation };
                parts.push(Requirement::OfRoot(
                    self.table.intern(kind(subject, bare(pattern, is_head).into())),
                ));
                if subject == Subject::Root {
                    self.properties(pattern, is_certain, &mut parts);
                    self.operands(pattern, is_certain, &mut parts);
                }
            }
            NodeKind::Operation(symbol) if subject == Subject::Root && id == self.head => {
                self.properties(symbol, is_certain, &mut parts);
                for written in &symbol.annotations {
                    if written.value.as_ref().is_none_or(|value| is_plain(value, true)) {
                        let annotation = Precondition::Annotation(written.clone().into());
                        parts.push(Requirement::OfRoot(self.table.intern(annotation)));
                    }
                }
            }
            NodeKind::Number(_) => {
                parts.push(Requirement::OfRoot(self.table.intern(Precondition::Number(subject))));
            }
            _ => {}
        }
        parts.extend(rule[id].ascriptions.iter().map(|(written, _)| self.ty(written, subject, is_certain)));
        self.join(Junction::All, parts)
    }

    fn properties(&mut self, pattern: &'a Operation, is_certain: bool, parts: &mut Vec<Requirement>) {
        for &(property, ref written) in &pattern.properties {
            // A predicate changes with the order of the operands, and a name can have a `*`.
            if !property.is_predicate() && property != Property::Name {
                // Other data can be equal without being the same, as `1` and `1.0` are.
                let binds = is_certain && matches!(property, Property::Type | Property::Ordering);
                parts.push(self.ty(written, Subject::Property(property), binds));
            }
        }
    }

    fn operands(&mut self, pattern: &'a Operation, is_certain: bool, parts: &mut Vec<Requirement>) {
        let mut follows_rest = false;
        for (position, &operand) in pattern.operands.iter().enumerate() {
            if self.rule[operand].is_list() {
                follows_rest = true;
            } else if follows_rest {
                parts.push(self.node(operand, Subject::AnyOperand(operand.index()), is_certain));
            } else {
                parts.push(self.node(operand, Subject::Operand(position), is_certain));
            }
        }
    }

    fn ty(&mut self, written: &'a Expr, subject: Subject, is_certain: bool) -> Requirement {
        if !is_plain(written, true) {
            return Requirement::Unknown;
        }
        if is_certain {
            self.types.push((subject, written));
        }
        if matches!(written, Expr::Var(_) | Expr::Any) {
            return Requirement::Unknown;
        }
        Requirement::OfType(subject, self.table.intern(test(written, &Expr::Const(Datum::Bool(true)))))
    }

    /// What it takes for an expression to have the value `wanted`.
    fn guard(&mut self, expr: &Expr, wanted: bool) -> Requirement {
        match expr {
            Expr::Not(inner) => self.guard(inner, !wanted),
            Expr::And(parts) | Expr::Or(parts) => {
                let junction =
                    if matches!(expr, Expr::And(_)) == wanted { Junction::All } else { Junction::Any };
                let parts = parts.iter().map(|part| self.guard(part, wanted)).collect();
                self.join(junction, parts)
            }
            &Expr::Search(Search::Is(value), pattern)
                if wanted && let Some(subject) = self.subject_of(value) =>
            {
                self.node(pattern, subject, false)
            }
            _ => {
                let Some((subject, leaf)) = self.leaf(expr) else { return Requirement::Unknown };
                let mut id = self.table.intern(leaf);
                if !wanted {
                    id = self.table.intern(Precondition::Not(id));
                }
                subject.map_or(Requirement::OfFacts(id), |subject| Requirement::OfType(subject, id))
            }
        }
    }

    /// An expression as a `Fact`, or as a `Test` if it reads the type of one subject too.
    fn leaf(&self, expr: &Expr) -> Option<(Option<Subject>, Precondition)> {
        let Reads { variables, types_of } = Reads::of(expr)?;
        let mut subjects = types_of.iter().map(|&value| self.subject_of(value));
        let asked = match subjects.next() {
            Some(first) if subjects.all(|other| other == first) => Some(first?),
            Some(_) => return None,
            None => None,
        };
        if variables.is_empty() {
            let leaf =
                if asked.is_some() { test(&Expr::Any, expr) } else { Precondition::Fact(expr.clone()) };
            return Some((asked, leaf));
        }
        let &(subject, pattern) = self.types.iter().find(|&&(subject, pattern)| {
            let mut bound = Vec::new();
            pattern.binders(&mut |variable| bound.push(variable));
            asked.is_none_or(|asked| asked == subject) && variables.iter().all(|it| bound.contains(it))
        })?;
        Some((Some(subject), test(pattern, expr)))
    }

    fn subject_of(&self, value: NodeId) -> Option<Subject> {
        self.values.iter().find(|known| known.1 == value).map(|known| known.0)
    }

    fn join(&mut self, junction: Junction, mut parts: Vec<Requirement>) -> Requirement {
        let count = parts.len();
        parts.retain(|part| !matches!(part, Requirement::Unknown));
        if parts.is_empty() || junction == Junction::Any && parts.len() < count {
            return Requirement::Unknown;
        }
        if let [only] = parts[..] {
            return only;
        }
        let (mut subjects, mut inner) = (Vec::new(), Vec::new());
        for part in &parts {
            if let Requirement::OfFacts(id) | Requirement::OfType(_, id) = *part {
                inner.push(id);
            }
            if let Requirement::OfType(subject, _) = *part {
                subjects.push(subject);
            }
        }
        subjects.dedup();
        let joined = if junction == Junction::All { Precondition::All } else { Precondition::Any };
        match subjects[..] {
            [] if inner.len() == parts.len() => Requirement::OfFacts(self.table.intern(joined(inner))),
            [subject] if inner.len() == parts.len() => {
                Requirement::OfType(subject, self.table.intern(joined(inner)))
            }
            _ => {
                let parts = parts.into_iter().filter_map(|part| self.standalone(part)).collect();
                Requirement::OfRoot(self.table.intern(joined(parts)))
            }
        }
    }

    fn standalone(&mut self, requirement: Requirement) -> Option<PreconditionId> {
        match requirement {
            Requirement::Unknown => None,
            Requirement::OfFacts(id) | Requirement::OfRoot(id) => Some(id),
            Requirement::OfType(subject, id) => Some(self.table.intern(Precondition::Type(subject, id))),
        }
    }
}

/// What an expression takes from the match.
#[derive(Default)]
struct Reads {
    variables: Vec<VarId>,
    /// The values whose types it asks for.
    types_of: Vec<NodeId>,
}

impl Reads {
    /// `None` if it looks at the code in any other way.
    fn of(expr: &Expr) -> Option<Reads> {
        let (mut reads, mut own, mut looks_further) = (Reads::default(), Vec::new(), false);
        expr.walk(&mut |part| match part {
            Expr::Var(variable) => reads.variables.push(*variable),
            Expr::Query(Query::Type, Some(value), _) => reads.types_of.push(*value),
            Expr::Each(iteration, _) if iteration.operand.is_none() => {
                own.extend(iteration.variables.iter().flatten().copied());
            }
            Expr::Query(_, Some(_), _) | Expr::Query(Query::Selected | Query::Frames, ..) => {
                looks_further = true
            }
            Expr::Each(..) | Expr::Capture(_) | Expr::Number(_) | Expr::Identical(..) | Expr::Search(..) => {
                looks_further = true;
            }
            _ => {}
        });
        reads.variables.retain(|variable| !own.contains(variable));
        (!looks_further).then_some(reads)
    }
}

/// The variables are numbered afresh, so that the same question of two rules is one precondition.
fn test(pattern: &Expr, test: &Expr) -> Precondition {
    let (mut pattern, mut test, mut variables) = (pattern.clone(), test.clone(), vec![None]);
    if let Expr::Var(whole) = pattern {
        (pattern, variables[Precondition::TESTED.index()]) = (Expr::Any, Some(whole));
    }
    renumber(&mut pattern, &mut variables);
    renumber(&mut test, &mut variables);
    Precondition::Test { pattern, test }
}

/// A variable's new number is its place in `known`.
fn renumber(expr: &mut Expr, known: &mut Vec<Option<VarId>>) {
    let mut change = |variable: &mut VarId| {
        let place = known.iter().position(|known| *known == Some(*variable)).unwrap_or(known.len());
        if place == known.len() {
            known.push(Some(*variable));
        }
        *variable = VarId::new(place);
    };
    match expr {
        Expr::Var(variable) => change(variable),
        Expr::Each(iteration, _) => iteration.variables.iter_mut().flatten().for_each(change),
        Expr::Query(Query::Type, Some(_), _) => *expr = Expr::Var(Precondition::TESTED),
        _ => {}
    }
    expr.operands_mut().iter_mut().for_each(|operand| renumber(operand, known));
}

/// The opcode, the flags and the callee of a pattern. The index finds a head by an exact name.
fn bare(pattern: &Operation, is_head: bool) -> Operation {
    let named = |name| Callee::Named(NamedCallee { name, intrinsic: None, types: None }.into());
    let callee = match &pattern.callee {
        Callee::Named(callee) => match &callee.name {
            Name::Exact(_) if is_head => Callee::Any,
            Name::Computed(_, outline) => named(Name::Glob(outline.clone())),
            name => named(name.clone()),
        },
        other => other.clone(),
    };
    Operation { flags: pattern.flags, ..Operation::new(pattern.op, callee) }
}

/// Whether a type pattern can be judged alone. A choice that binds may bind for the wrong alternative.
fn is_plain(written: &Expr, may_bind: bool) -> bool {
    match written {
        Expr::Const(_) | Expr::Any => true,
        Expr::Var(_) => may_bind,
        Expr::Make(_, parts) => parts.iter().all(|part| is_plain(part, may_bind)),
        Expr::OneOf(choices) => choices.iter().all(|choice| is_plain(choice, false)),
        _ => false,
    }
}

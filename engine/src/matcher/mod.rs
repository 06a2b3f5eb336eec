//! The one matcher, for instructions at every level and for e-graphs.
//!
//! It backtracks: each method binds its part, then calls `then` for the rest of the match, and
//! returns whether that accepted. A part that fails leaves nothing bound.

mod annotations;
mod bindings;
mod entries;
mod guard;
mod miss;
mod operation;
mod search;
mod symbol;

use dsl::{Datum, Expr, Fit, Name, NodeId, NodeKind, Rule, RuleId, Span, Special, literal};

pub(crate) use bindings::{Bindings, Bound, Form, Listed, Operands};
pub(crate) use miss::{Nearest, closed_name};

use crate::ir::{Constant, Kind, TypeId, Value};
use crate::program::Context;

/// Commutative operations double the ways to match at each level, so one root gets a fixed budget.
const MAX_STEPS: u32 = 1 << 20;

/// The stack that a step may need, and how much more is taken when less is left. The first steps are not checked.
const STACK_MARGIN: usize = 64 << 10;
const STACK_GROWTH: usize = 1 << 20;
const UNCHECKED_DEPTH: u32 = 48;

/// Values that are not the module's: the classes of an e-graph.
pub(crate) trait View {
    fn type_id(&self, class: Value) -> TypeId;
    /// The value of the module that the class is known to equal, a constant if there is one.
    fn value(&self, class: Value) -> Option<Value>;
    fn form(&self, class: Value, number: usize) -> Option<Form>;
    /// Whether a match must state an operation's flags exactly.
    fn exact_flags(&self) -> bool;
}

type Then<'t, 'a> = &'t mut dyn FnMut(&mut Matcher<'a>) -> bool;

/// A part that is computed from others, and so is checked when they are bound.
#[derive(Clone)]
enum Deferred<'a> {
    Datum(&'a Expr, Datum),
    Number(&'a Expr, Value),
    Name(&'a Name, &'a Expr, [&'a dsl::Symbol; 2]),
    Annotation(&'a dsl::Annotation, Option<dsl::Setting>),
}

pub(crate) struct Matcher<'a> {
    context: Context<'a>,
    view: Option<&'a dyn View>,
    id: RuleId,
    rule: &'a Rule,
    function: Value,
    root: Value,
    /// In an e-graph, the one form of the root's class that is being matched.
    root_form: Option<Form>,
    /// Whether the root is in a block that the entry does not reach.
    shallow: bool,
    pub(crate) bindings: Bindings,
    deferred: Vec<(Deferred<'a>, Span)>,
    steps: u32,
    /// How many parts wait for the rest of the match. Each holds frames on the stack.
    depth: u32,
    /// Whether the present pattern is that of a search.
    is_searching: bool,
    /// Set while a rule is being explained.
    pub(crate) nearest: Option<Nearest>,
}

impl<'a> Matcher<'a> {
    pub(crate) fn new(context: Context<'a>, id: RuleId, function: Value, root: Value) -> Self {
        Self::resume(context, id, function, root, Bindings::new(&context.program.rules[id]))
    }

    /// For an instruction, a block, a block's edge, or a symbol.
    pub(crate) fn at(context: Context<'a>, id: RuleId, root: Value, edge: Option<usize>) -> Self {
        let mut matcher = Self::new(context, id, context.module.owner(root), root);
        matcher.bindings.edge = edge;
        matcher
    }

    pub(crate) fn resume(
        context: Context<'a>,
        id: RuleId,
        function: Value,
        root: Value,
        bindings: Bindings,
    ) -> Self {
        let rule = &context.program.rules[id];
        Matcher {
            context,
            view: None,
            id,
            rule,
            function,
            root,
            root_form: None,
            shallow: false,
            bindings,
            deferred: Vec::new(),
            steps: 0,
            depth: 0,
            is_searching: false,
            nearest: None,
        }
    }

    pub(crate) fn in_view(self, view: Option<&'a dyn View>, root_form: Option<Form>) -> Self {
        Matcher { view, root_form, ..self }
    }

    /// For the expressions of terms that were unfolded from those of the rule.
    pub(crate) fn unfolded(self, rule: &'a Rule) -> Self {
        Matcher { rule, ..self }
    }

    /// Whether the rule applies to the root. If it does, the bindings are those of the first match.
    pub(crate) fn matches(&mut self) -> bool {
        self.each(&mut |_| true)
    }

    /// Offers each match that meets the scope and the guard to `then`, until that accepts one.
    pub(crate) fn each(&mut self, then: Then<'_, 'a>) -> bool {
        self.shallow = self.view.is_none() && !self.context.module.is_reachable(self.root);
        self.node(self.rule.root.node, self.root, true, &mut |this| {
            this.attempt(&mut |this| this.settle(0) && this.in_scope() && this.guard_holds() && then(this))
        })
    }

    /// Whether the budget ran out, so that a match may have been missed.
    pub(crate) fn gave_up(&self) -> bool {
        self.steps > MAX_STEPS
    }

    pub(crate) fn type_id(&self, value: Value) -> TypeId {
        self.view.map_or_else(|| self.context.module.type_id(value), |view| view.type_id(value))
    }

    fn type_of(&self, value: Value) -> &'a dsl::Type {
        &self.context.module[self.type_id(value)]
    }

    /// What a matched value is in the module.
    pub(crate) fn concrete(&self, value: Value) -> Option<Value> {
        self.view.map_or(Some(value), |view| view.value(value))
    }

    fn attempt(&mut self, part: Then<'_, 'a>) -> bool {
        let (mark, deferred) = (self.bindings.mark(), self.deferred.len());
        self.depth += 1;
        let is_deep = self.depth > UNCHECKED_DEPTH;
        let matched =
            if is_deep { stacker::maybe_grow(STACK_MARGIN, STACK_GROWTH, || part(self)) } else { part(self) };
        self.depth -= 1;
        if !matched {
            self.bindings.undo(mark);
            self.deferred.truncate(deferred);
        }
        matched
    }

    /// `top` says that the value is the one that the pattern starts at.
    fn node(&mut self, id: NodeId, value: Value, top: bool, then: Then<'_, 'a>) -> bool {
        self.steps += 1;
        if self.gave_up() {
            return false;
        }
        let node = &self.rule[id];
        if let Some(known) = self.bindings.value(id) {
            return if known == value {
                self.attempt(then)
            } else {
                self.miss(node.span, |_| "this must be one value in both places, but they differ".into())
            };
        }
        self.attempt(&mut |this| {
            this.bindings.bind(id, Bound::One(value));
            // These either make no choice or take back each of their own, so they need no attempt for the rest.
            let is_simple =
                matches!(node.kind, NodeKind::Any) || node.operation().is_some() && node.symbol().is_none();
            if is_simple && node.ascriptions.is_empty() {
                return this.kind(id, value, top, then);
            }
            this.kind(id, value, top, &mut |this| {
                this.attempt(&mut |this| {
                    let ty = this.type_of(value);
                    let mut written = node.ascriptions.iter();
                    written.all(|(written, span)| this.unify(written, ty.clone().into(), *span, "type"))
                        && then(this)
                })
            })
        })
    }

    fn kind(&mut self, id: NodeId, value: Value, top: bool, then: Then<'_, 'a>) -> bool {
        let (node, module) = (&self.rule[id], self.context.module);
        let holds = match &node.kind {
            NodeKind::Any => true,
            NodeKind::All(parts) => return self.all(parts, value, top, then),
            NodeKind::Either(choices) => return choices.iter().any(|&it| self.node(it, value, top, then)),
            NodeKind::Operation(pattern) if node.symbol().is_some() => {
                return self.symbol(pattern, value, node.span, then);
            }
            NodeKind::Operation(pattern) => return self.operation(id, pattern, value, top, then),
            NodeKind::Block(block) if self.is_block(value) && self.bindings.edge.is_none() => {
                return self.node(*block, value, false, then);
            }
            NodeKind::Edge { kind, from, to } if self.is_block(value) => {
                let Some((target, found)) = self.bindings.edge.and_then(|edge| module.edge(value, edge))
                else {
                    return false;
                };
                if kind.is_some_and(|kind| kind != found) {
                    return self.miss(node.span, |_| format!("the edge is `{found:?}`").to_lowercase());
                }
                return self.node(*from, value, false, &mut |this| this.node(*to, target, false, then));
            }
            NodeKind::Number(number) => self.number(number, value, node.span),
            NodeKind::Special(special) => self.concrete(value).is_some_and(|value| match special {
                Special::Undef => module.constant(value) == Some(&Constant::Undef),
                Special::Poison => module.constant(value) == Some(&Constant::Poison),
                Special::Null => module.is_zero(value) && dsl::Class::PTRS.admits(module.type_of(value)),
                Special::Nothing => module.is_zero(value),
            }),
            NodeKind::Global(name) => {
                let found = self.concrete(value).and_then(|value| module.name(value));
                let found = found.filter(|found| name.admits(found));
                found.inspect(|found| self.defer_name(name, [found, found], node.span)).is_some()
            }
            // The rest are lists of operands, terms, or roots of another kind.
            _ => false,
        };
        if holds { then(self) } else { self.miss(node.span, |this| format!("found {}", this.show(value))) }
    }

    fn is_block(&self, value: Value) -> bool {
        self.view.is_none() && self.context.module.kind(value) == Kind::Block
    }

    fn all(&mut self, parts: &'a [NodeId], value: Value, top: bool, then: Then<'_, 'a>) -> bool {
        match parts {
            [] => then(self),
            [first, rest @ ..] => self.node(*first, value, top, &mut |this| this.all(rest, value, top, then)),
        }
    }

    fn unify(&mut self, written: &'a Expr, found: Datum, span: Span, what: &str) -> bool {
        match written.unify(&found, self) {
            Fit::Yes => true,
            Fit::Undecided => {
                self.deferred.push((Deferred::Datum(written, found), span));
                true
            }
            Fit::No => self.miss(span, |this| {
                format!("the {what} is `{}`{}", miss::word(&found), this.values_in(written))
            }),
        }
    }

    fn number(&mut self, written: &'a Expr, value: Value, span: Span) -> bool {
        let module = self.context.module;
        let Some((value, bits)) = self.concrete(value).and_then(|it| Some((it, module.bits(it)?))) else {
            return false;
        };
        match written {
            Expr::Var(variable) if self.bindings.variable(*variable).is_none() => {
                let number = literal::decode(bits, module.type_of(value));
                let is_number = number != Datum::Absent;
                self.bindings.set(*variable, number);
                is_number
            }
            Expr::Const(_) => self.equals(written, value),
            _ => {
                self.deferred.push((Deferred::Number(written, value), span));
                true
            }
        }
    }

    fn equals(&mut self, written: &Expr, constant: Value) -> bool {
        let module = self.context.module;
        let wanted = literal::encode(&written.evaluate(self), module.type_of(constant));
        wanted.as_ref() == module.bits(constant)
    }

    /// `found` are the two names of an intrinsic, or one name twice.
    fn defer_name(&mut self, written: &'a Name, found: [&'a dsl::Symbol; 2], span: Span) {
        if let Name::Computed(spelling, _) = written {
            self.deferred.push((Deferred::Name(written, spelling, found), span));
        }
    }

    /// Checks the parts that were deferred since there were `first` of them. A name that binds goes first.
    fn settle(&mut self, first: usize) -> bool {
        if self.deferred.len() == first {
            return true;
        }
        [true, false].into_iter().all(|binds| {
            (first..self.deferred.len()).all(|index| {
                let captures = matches!(&self.deferred[index].0, Deferred::Name(name, ..) if name.captures());
                captures != binds || self.settle_one(index)
            })
        })
    }

    fn settle_one(&mut self, index: usize) -> bool {
        let (part, span) = self.deferred[index].clone();
        let holds = match &part {
            Deferred::Datum(written, found) => written.unify(found, self) == Fit::Yes,
            Deferred::Number(written, value) => self.equals(written, *value),
            Deferred::Name(name, _, found) => found.iter().any(|it| name.fits(it, self)),
            Deferred::Annotation(written, found) => written.fits(found.as_ref(), self) == Fit::Yes,
        };
        holds || self.miss(span, |this| this.disagreement(&part))
    }

    fn disagreement(&mut self, part: &Deferred<'a>) -> String {
        let (written, found) = match part {
            Deferred::Datum(written, found) => (written, format!("`{found}`")),
            Deferred::Number(written, value) => (written, miss::show(self.context.module, *value)),
            Deferred::Name(written, _, [name, _]) if written.captures() => return format!("found `@{name}`"),
            Deferred::Name(_, written, [name, _]) => (written, format!("`@{name}`")),
            Deferred::Annotation(written, found) => return annotations::complaint(written, found.as_ref()),
        };
        format!("this is `{}`, but found {found}", written.evaluate(self))
    }
}

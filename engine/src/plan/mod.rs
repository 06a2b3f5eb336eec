//! What a rule will do, decided in full before anything changes.

mod builder;
mod calls;
mod machine;
mod parts;
mod terms;
mod types;

use dashu_int::UBig;
use dsl::{Action, ActionKind, Datum, Expr, NodeId, NodeKind, Op, Rule, RuleId, Span, Type, literal};
use smallvec::SmallVec;

use self::builder::Builder;
use crate::host::Host;
use crate::ir::{Module, OperationId, TypeId, Value};
use crate::matcher::{Bindings, Form, Matcher, View};
use crate::outcome::Fault;
use crate::program::{Context, Program};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ref {
    Old(Value),
    /// A class of an e-graph.
    Class(Value),
    /// The result of an earlier step.
    New(usize),
}

pub(crate) type Refs = SmallVec<[Ref; 4]>;

/// One new instruction.
#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub(crate) operation: OperationId,
    pub(crate) operands: Refs,
    /// Whether it takes the root's attributes and metadata.
    pub(crate) inherits: bool,
    pub(crate) before: Value,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Ending {
    #[default]
    Erase,
    /// The terms use the root, so it stays.
    Keep,
    /// The last step ends the block.
    Terminate,
    /// `br exit`, before this instruction, with the value to return.
    Exit(Value, Option<Ref>),
    Inline,
    /// Splits the edge with this number.
    Split(usize),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    pub(crate) steps: Vec<Step>,
    /// What takes the root's place among its users.
    pub(crate) result: Option<Ref>,
    /// The terms that are built for their effect.
    pub(crate) statements: Vec<Ref>,
    /// Users of the root that go with it, and what takes the place of each.
    pub(crate) users: Vec<(Value, Option<Ref>)>,
    pub(crate) ending: Ending,
    /// In Machine IR: the edge that is the root, and what the host must know of the steps.
    pub(crate) edge: Option<usize>,
    pub(crate) draft: Option<Box<crate::machine::Draft>>,
    /// The steps come after the root, and may use it.
    pub(crate) keeps_root: bool,
}

/// A match of a rule.
pub(crate) struct Site<'a> {
    pub(crate) rule: RuleId,
    pub(crate) function: Value,
    pub(crate) root: Value,
    /// `None` for a block or an edge.
    pub(crate) form: Option<Form>,
    pub(crate) bindings: Bindings,
    pub(crate) view: Option<&'a dyn View>,
}

pub(crate) struct Planner<'a> {
    program: &'a Program<'a>,
    rule: &'a Rule,
    site: Site<'a>,
    builder: Builder<'a>,
    /// For each node of a term: its type, the spelling chosen for it, and what was built for it.
    types: Vec<Option<TypeId>>,
    spellings: Vec<(NodeId, NodeId)>,
    built: Vec<Option<Ref>>,
    keeps_root: bool,
    /// In Machine IR, the term that defines the root's registers in its place.
    heir: Option<NodeId>,
}

type Planned<T> = Result<T, Fault>;

impl<'a> Planner<'a> {
    pub(crate) fn new(
        program: &'a Program<'a>,
        module: &'a mut Module,
        host: &'a mut dyn Host,
        site: Site<'a>,
    ) -> Self {
        let rule = &program.rules[site.rule];
        let is_phi = site.view.is_none() && module.op(site.root) == Some(Op::Phi);
        let before = if is_phi { module.after_phis(site.root) } else { None }.unwrap_or(site.root);
        let builder = Builder::new(module, host, site.view, before);
        let (types, built) = (vec![None; rule.nodes.len()], vec![None; rule.nodes.len()]);
        Planner {
            program,
            rule,
            site,
            builder,
            types,
            spellings: Vec::new(),
            built,
            keeps_root: false,
            heir: None,
        }
    }

    /// The plan, and the functions that were declared for it.
    pub(crate) fn plan(mut self, actions: &[Action]) -> (Planned<Plan>, Vec<Value>) {
        let plan = self.actions(actions);
        (plan.map(|plan| Plan { steps: self.builder.steps, ..plan }), self.builder.declared)
    }

    fn actions(&mut self, actions: &[Action]) -> Planned<Plan> {
        if self.builder.module.is_machine() {
            return self.machine_actions(actions);
        }
        self.infer(actions)?;
        let mut plan = Plan::default();
        for action in actions {
            match action.kind {
                ActionKind::Build(term) => plan.statements.push(self.term(term)?),
                ActionKind::Replace(term) => {
                    let built = self.term(term)?;
                    let root = self.root_type();
                    match self.builder.type_id(built) == root && root != Module::VOID {
                        true => plan.result = Some(built),
                        false => plan.statements.push(built),
                    }
                }
                ActionKind::Terminate(term) => {
                    // A call that ends the block gives the root's value.
                    let (built, root) = (self.term(term)?, self.root_type());
                    let replaces = root != Module::VOID && self.builder.type_id(built) == root;
                    plan.result = plan.result.or(replaces.then_some(built));
                    plan.ending = Ending::Terminate;
                }
                ActionKind::Exit(value) => {
                    let value = self.returned(value, action.span)?;
                    plan.ending = Ending::Exit(self.builder.before, value);
                }
                ActionKind::Erase => {}
                ActionKind::Inline => plan.ending = Ending::Inline,
                ActionKind::Split => plan.ending = Ending::Split(self.site.bindings.edge.unwrap_or_default()),
                ActionKind::Lanewise | ActionKind::Fieldwise => {
                    let by_lane = action.kind == ActionKind::Lanewise;
                    plan = self.builder.by_parts(self.site.root, by_lane).map_err(at(action.span))?;
                }
            }
        }
        let last = &actions[actions.len() - 1];
        let ends_block = |step: &Step| self.builder.module[step.operation].is_terminator();
        if plan.ending == Ending::Erase && self.builder.steps.last().is_some_and(ends_block) {
            plan.ending = Ending::Terminate;
        } else if self.keeps_root && last.kind == ActionKind::Erase {
            return Err(Fault::new(last.span, "a term uses the root, so it cannot be erased"));
        } else if plan.ending == Ending::Erase && self.keeps_root {
            plan.ending = Ending::Keep;
        } else if let (None, Some(slot)) = (self.site.view, plan.result) {
            plan.users.extend(self.builder.move_markers(self.site.root, slot).map_err(at(last.span))?);
        }
        Ok(Plan { keeps_root: self.keeps_root, ..plan })
    }

    /// What `br exit` returns.
    fn returned(&mut self, value: Option<NodeId>, span: Span) -> Planned<Option<Ref>> {
        match (self.return_type(), value) {
            (Module::VOID, _) => Ok(None),
            (_, Some(value)) => self.term(value).map(Some),
            (ty, None) => {
                let ty = &self.builder.module[ty];
                Err(Fault::new(
                    span,
                    format!("the function returns `{ty}`, so `br exit` needs a `phi VALUE`"),
                ))
            }
        }
    }

    fn return_type(&self) -> TypeId {
        self.builder.module.function(self.site.function).signature.result
    }

    fn root_type(&self) -> TypeId {
        self.builder.type_id(self.builder.matched(self.site.root))
    }

    fn root_operation(&self) -> Option<&crate::ir::Operation> {
        self.site.form.as_ref().map(|form| &self.builder.module[form.operation])
    }

    fn is_rest(&self, node: NodeId) -> bool {
        matches!(self.rule[node].kind, NodeKind::Rest)
    }

    /// Lends the match to something that evaluates expressions.
    fn world<T>(&mut self, evaluate: impl FnOnce(&mut Matcher<'_>) -> T) -> T {
        let context = Context { program: self.program, module: self.builder.module, host: self.builder.host };
        let Site { rule, function, root, view, .. } = self.site;
        let bindings = std::mem::take(&mut self.site.bindings);
        let mut matcher = Matcher::resume(context, rule, function, root, bindings).in_view(view, None);
        let result = evaluate(&mut matcher);
        self.site.bindings = matcher.bindings;
        result
    }

    fn evaluate(&mut self, expr: &Expr) -> Datum {
        expr.constant().cloned().unwrap_or_else(|| self.world(|world| expr.evaluate(world)))
    }
}

fn at(span: Span) -> impl Fn(String) -> Fault {
    move |why| Fault { span, why }
}

/// The bits of a number in a rule. One that is written out must fit; a computed integer wraps.
pub(crate) fn encode(written: &Expr, number: &Datum, ty: &Type) -> Option<UBig> {
    match (written, number, ty.bits()) {
        (Expr::Const(_), ..) => literal::encode(number, ty),
        (_, Datum::Int(value), Some(width)) if ty.float().is_none() => Some(literal::wrap(value, width)),
        _ => literal::encode(number, ty),
    }
}

impl Plan {
    /// Whether it would only rebuild what is there.
    pub(crate) fn is_idle(&self, module: &Module, root: Value) -> bool {
        let top = match (self.ending, self.steps.len()) {
            (Ending::Keep | Ending::Erase, 0) => {
                return self.result.map_or(self.ending == Ending::Keep, |result| result == Ref::Old(root));
            }
            (Ending::Erase | Ending::Terminate, count) => count - 1,
            _ => return false,
        };
        // Each step must stand for the value that is in its place below the root.
        let mut twins = vec![None; self.steps.len()];
        twins[top] = Some(root);
        self.result.is_none_or(|result| result == Ref::New(top))
            && self.steps.iter().enumerate().rev().all(|(index, step)| {
                let Some(twin) = twins[index] else { return false };
                module.operation_id(twin) == Some(step.operation)
                    && module.operand_count(twin) == step.operands.len()
                    && step.operands.iter().zip(module.operands(twin)).all(
                        |(&planned, found)| match planned {
                            Ref::New(earlier) => *twins[earlier].get_or_insert(found) == found,
                            _ => planned == Ref::Old(found),
                        },
                    )
            })
    }
}

//! Rules that match or build a function, a parameter, a result, a variable or an alias.
//!
//! Such a rule may build in many functions, so all that could pass it over is decided here, before anything changes.
//! What is left is a [`Restructuring`]. For `param(%x): i16 => trunc(param(zext(%x): i32))` it goes like this:
//!
//! ```text
//! the opening puts a placeholder at the entry, and gives it the uses of the parameter
//! the function gets its new shape, and each call is made anew, with a placeholder ahead of it
//! the `zext` is built at each call's placeholder, and the `trunc` at the entry's, as at any other root
//! ```

mod callers;
mod drafts;
mod entry;
mod reshaping;
mod signature;
mod terms;

use dsl::{ActionKind, Op, Property, RuleId, Sides};

use self::callers::Extent;
use self::drafts::Draft;
pub(crate) use self::entry::is_unused;
pub(crate) use self::reshaping::{Reshaping, reshape};
pub(crate) use self::terms::{Handover, Stop, Terms};
use super::{Planner, Rewrite, unfold};
use crate::build::{Builder, Site};
use crate::fault::{Fault, IDLE, Obstacle, Planned, at};
use crate::ir::{Kind, Linkage, Value};
use crate::matcher::Bindings;
use crate::plan::{Edit, Plan, Ref};
use crate::shape::Shape;

/// A rewrite that is made of several plans, each of which can be made only when the one before has been applied.
pub(crate) struct Restructuring {
    /// It changes symbols, and puts placeholders at entries.
    pub(crate) opening: Plan,
    pub(crate) tasks: Vec<Task>,
    /// A variable or an alias that goes if it is then unused.
    pub(crate) leaving: Option<Value>,
    pub(crate) terms: Terms,
}

/// What is to be done for one function.
pub(crate) struct Task {
    pub(crate) shape: Shape,
    /// Whether the shape differs from the present one, or the callers have something to build.
    pub(crate) reshapes: bool,
    /// Whether a call that knows nothing of the rule will be wrong.
    pub(crate) tailors: bool,
    /// The placeholder that the opening puts at its entry.
    pub(crate) entry: Option<Ref>,
}

/// What is settled of a rule before the terms of any function are built.
#[derive(Default)]
struct Decision {
    tasks: Vec<Task>,
    leaving: Option<Value>,
}

pub(super) fn decide(mut builder: Builder<'_>, id: RuleId, mut bindings: Bindings) -> Planned<Rewrite> {
    let unfolded = unfold(&builder, id, &mut bindings)?;
    let rule = unfolded.as_ref().unwrap_or(&builder.unit.program.rules[id]);
    let sides = Sides::of(rule).map_err(|error| Fault::new(error.span(), error.message))?;
    let mut planner = Planner::new(Site::new(builder.anew(), id, rule, bindings), rule.actions());
    planner.prepare().map_err(|fault| planner.excuse(fault))?;
    let Decision { tasks, leaving } = match rule.root.symbol() {
        Some(Op::Variable | Op::Alias) => planner.decide_for_variable(&sides)?,
        _ => planner.decide_for_function(&sides)?,
    };
    let (span, opening) = (planner.span(), std::mem::take(&mut planner.site.builder.plan));
    let handed_alignment = planner.handed_alignment();
    let mut terms = Terms::new(planner.site, sides, handed_alignment);
    terms.unfolded = unfolded;

    let changes = !opening.edits.is_empty() || tasks.iter().any(|task| task.reshapes);
    if builder.module().is_instruction(builder.root) {
        match terms.at_root(&mut builder.unit, &tasks[0].shape) {
            Ok(plan) if !changes => return Ok(Rewrite::Plan(plan)),
            Err(fault) if !changes || fault.obstacle != IDLE => return Err(fault),
            _ => {}
        }
    } else if !changes {
        return Err(Fault::new(span, IDLE));
    }
    Ok(Rewrite::Restructuring(Box::new(Restructuring { opening, tasks, leaving, terms })))
}

impl Planner<'_> {
    fn span(&self) -> dsl::Span {
        self.actions[self.actions.len() - 1].span
    }

    /// `result(M)` holds where there is no `ret`, even of a type that `M` could not have.
    fn excuse(&self, fault: Fault) -> Fault {
        let (builder, rule) = (&self.site.builder, self.site.rule);
        let is_vacuous = builder.module().kind(builder.root) == Kind::Result
            && builder.module().returns(builder.function).next().is_none()
            && rule.own_nodes().iter().any(|&node| rule[node].operation().is_some());
        if is_vacuous {
            return Fault::new(
                fault.span,
                Obstacle::Pass("the function has no `ret` to give the terms their types"),
            );
        }
        fault
    }

    fn erases(&self) -> bool {
        self.site.rule.last_action() == Some(ActionKind::Erase)
    }

    /// The root is a function, or something in one.
    fn decide_for_function(&mut self, sides: &Sides) -> Planned<Decision> {
        let (root, function) = (self.site.builder.root, self.site.builder.function);
        let drafts = self.draft_symbols(sides, false)?;
        if root == function && self.erases() {
            return self.erase_symbol();
        }
        self.open_symbols(drafts, None)?;
        let mut task = self.task(function, sides)?;
        let module = self.site.builder.module();
        match module.kind(root) {
            Kind::Argument => {
                task.entry = self.open_parameter(&task.shape, sides).map_err(at(self.span()))?
            }
            Kind::Function(_) if sides.inside.has_code() => {
                self.require_body(function).map_err(at(self.span()))?;
                task.entry = Some(self.site.builder.placeholder_at_entry(function, None));
            }
            _ => {}
        }
        Ok(Decision { tasks: vec![task], leaving: None })
    }

    fn task(&mut self, function: Value, sides: &Sides) -> Planned<Task> {
        let shape = self.shape(function, sides)?;
        let extent = self.check_shape(&shape, sides)?;
        Ok(Task { shape, reshapes: extent != Extent::Nothing, tailors: extent == Extent::Calls, entry: None })
    }

    fn erase_symbol(&mut self) -> Planned<Decision> {
        let (module, root) = (self.site.builder.module(), self.site.builder.root);
        let is_pinned = module.is_function(root)
            && (module.function(root).linkage.contains(Linkage::PINNED) || module.use_count(root) > 0);
        if is_pinned || !is_unused(module, root) {
            return Err(Fault::new(self.span(), Obstacle::Pass("it is still used")));
        }
        self.site.builder.plan.push(Edit::Retire(root, None));
        Ok(Decision::default())
    }

    /// The root is a variable or an alias.
    fn decide_for_variable(&mut self, sides: &Sides) -> Planned<Decision> {
        let root = self.site.builder.root;
        if self.erases() {
            return self.erase_symbol();
        }
        let mut drafts = self.draft_symbols(sides, false)?;
        let mut constant = self.constant_replacement(sides)?;
        // Uses cannot be given to a constant that is itself a use, so the variable is made anew.
        if self.is_made_of_root(constant) {
            drafts = self.draft_symbols(sides, true)?;
            constant = self.constant_replacement(sides)?;
        }
        if self.is_made_of_root(constant) {
            let why = "a symbol cannot be replaced by a constant that is made from its own address";
            return Err(Fault::new(self.span(), why));
        }
        let Some(constant) = constant else { return self.decide_for_users(drafts, sides) };
        let module = self.site.builder.module();
        if module.name(constant).is_none()
            && module.users(root).any(|user| entry::takes_symbols(module, user))
        {
            return Err(Fault::new(self.span(), Obstacle::Pass("an intrinsic needs the symbol itself")));
        }
        self.open_symbols(drafts, (constant != root).then_some(root))?;
        if constant != root {
            self.site.builder.plan.push(Edit::Retire(root, Some(constant)));
        }
        Ok(Decision::default())
    }

    fn is_made_of_root(&self, constant: Option<Value>) -> bool {
        let (module, root) = (self.site.builder.module(), self.site.builder.root);
        constant.is_some_and(|it| it != root && module.constant_holds(it, root))
    }

    /// The terms are built at the entry of each function that uses the root.
    fn decide_for_users(&mut self, drafts: Vec<Draft>, sides: &Sides) -> Planned<Decision> {
        let (root, span) = (self.site.builder.root, self.span());
        let is_moved = drafts.iter().any(|draft| draft.global.original.is_some());
        self.open_symbols(drafts, is_moved.then_some(root))?;
        let uses = entry::Uses::of(self.site.builder.context(), root);
        let mut obstacle = uses.has_fixed.then_some("it is used where only a constant can stand");
        let mut tasks = Vec::new();
        for &function in uses.by_function.keys() {
            let task = self.require_body(function).map_err(at(span));
            match task.and_then(|()| self.task(function, sides)) {
                Ok(task) => {
                    let entry = Some(uses.give_to_placeholder(&mut self.site.builder, function));
                    tasks.push(Task { entry, ..task });
                }
                Err(Fault { obstacle: Obstacle::Pass(why), .. }) => obstacle = Some(why),
                Err(fault) => return Err(fault),
            }
        }
        if is_moved && obstacle.is_some() || !is_moved && tasks.is_empty() {
            return Err(Fault::new(span, Obstacle::Pass(obstacle.unwrap_or("no function uses it"))));
        }
        let is_dispensable = |global: &crate::ir::Global| {
            global.is_local() || global.description.stated(Property::Declaration).is_some()
        };
        let may_go = is_moved || self.site.builder.module().global(root).is_some_and(is_dispensable);
        Ok(Decision { tasks, leaving: may_go.then_some(root) })
    }
}

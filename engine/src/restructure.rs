//! Carries out a rewrite that changes a symbol, plan by plan.
//!
//! The callers come first, so that what the function then builds finds all that is passed to it. Nothing is cleaned
//! up in between, since a later plan may use what an earlier one has left unused.

use dsl::{NodeId, Side};

use crate::build::Builder;
use crate::editor::{Editor, Made};
use crate::fault::{Fault, IDLE, Planned};
use crate::ir::Value;
use crate::plan::{Edit, Plan};
use crate::planner::{self, Handover, Reshaping, Restructuring, Stop, Task, Terms};
use crate::shape::{Passed, Shape};

/// The values of terms.
type Given = Vec<(NodeId, Value)>;

pub(crate) fn carry_out(editor: &mut Editor<'_>, restructuring: Restructuring) -> Planned<()> {
    let Restructuring { opening, tasks, leaving, terms } = restructuring;
    for edit in &opening.edits {
        if let Edit::Revise(new, global) = edit
            && let Some(original) = global.original
        {
            editor.unit.program.marks.pass_on(original, *new);
        }
    }
    let opened = editor.apply(opening);
    for task in &tasks {
        Work { editor, terms: &terms }.task(task, &opened)?;
    }
    if let Some(symbol) = leaving.filter(|&symbol| planner::is_unused(editor.module(), symbol)) {
        editor.apply(Plan::of(vec![Edit::Retire(symbol, None)]));
    }
    Ok(())
}

struct Work<'w, 'a> {
    editor: &'w mut Editor<'a>,
    terms: &'w Terms,
}

impl Work<'_, '_> {
    fn task(&mut self, task: &Task, opened: &Made) -> Planned<()> {
        let (shape, terms, sides) = (&task.shape, self.terms, &self.terms.sides);
        let Reshaping { plan, calls, returns } = match task.reshapes {
            true => planner::reshape(Builder::new(self.editor.unit.reborrow(), terms.root), shape, sides),
            false => Reshaping { plan: Plan::default(), calls: Vec::new(), returns: Vec::new() },
        };
        self.mark_arguments(shape);
        if task.tailors {
            self.editor.unit.module.note_tailored(shape.function);
        }
        let made = self.editor.apply(plan);

        let mut behind_calls = Vec::new();
        for call in &calls {
            let (user, mut given) = (made.get(call.new), Given::new());
            if let Some(placeholder) = call.before.map(|it| made.get(it)) {
                let handovers = &handovers(shape.parameters.iter().map(|it| it.slot.passed), user);
                let stop =
                    Stop { placeholder, side: &sides.before, beside: Some(call.old), given: &[], handovers };
                given = self.build(&stop, &sides.after)?;
            }
            given.extend(sides.result.map(|result| (result, user)));
            behind_calls.push(given);
        }
        let inside = self.inside(task, opened)?;
        for ret in &returns {
            let Some(placeholder) = ret.before.map(|it| made.get(it)) else { continue };
            let handovers = &handovers(shape.result.iter().map(|slot| slot.passed), made.get(ret.new));
            let stop =
                Stop { placeholder, side: &sides.returns, beside: Some(ret.old), given: &inside, handovers };
            self.build(&stop, &Side::default())?;
        }
        for (call, given) in calls.iter().zip(&behind_calls) {
            let Some(placeholder) = call.after.map(|it| made.get(it)) else { continue };
            let stop =
                Stop { placeholder, side: &sides.after, beside: Some(call.old), given, handovers: &[] };
            self.build(&stop, &Side::default())?;
        }
        Ok(())
    }

    /// A `once` rule must not match the parameters that it made, or that took the place of those.
    fn mark_arguments(&self, shape: &Shape) {
        let own = &self.editor.module().function(shape.function).arguments;
        let kept: rustc_hash::FxHashSet<_> = own.iter().collect();
        for parameter in shape.parameters.iter().filter(|it| !kept.contains(&it.argument)) {
            self.editor.unit.program.marks.pass_on(self.terms.root, parameter.argument);
        }
    }

    /// Builds at the root or at the entry. Returns what the `ret`s are given.
    fn inside(&mut self, task: &Task, opened: &Made) -> Planned<Given> {
        let (terms, mut given) = (self.terms, task.shape.terms.clone());
        if let Some(placeholder) = task.entry.map(|it| opened.get(it)) {
            let stop =
                Stop { placeholder, side: &terms.sides.inside, beside: None, given: &given, handovers: &[] };
            let shared = self.build(&stop, &terms.sides.returns)?;
            given.extend(shared);
        } else if self.editor.module().is_instruction(terms.root) {
            match terms.at_root(&mut self.editor.unit, &task.shape) {
                Ok(plan) => _ = self.editor.apply(plan),
                Err(Fault { obstacle, .. }) if obstacle == IDLE => {}
                Err(fault) => return Err(fault),
            }
        }
        Ok(given)
    }

    /// Returns the values that a `later` side takes from this one.
    fn build(&mut self, stop: &Stop<'_>, later: &Side) -> Planned<Given> {
        self.editor.unit.program.marks.pass_on(self.terms.root, stop.placeholder);
        let (plan, built) = self.terms.at_placeholder(&mut self.editor.unit, stop)?;
        let made = self.editor.apply(plan);
        Ok(later.inputs.iter().filter_map(|&node| Some((node, made.get(built[node.index()]?)))).collect())
    }
}

fn handovers(passed: impl Iterator<Item = Passed>, user: Value) -> Vec<Handover> {
    let handover = |(index, passed)| match passed {
        Passed::Term(term) => Some(Handover { term, user, index }),
        _ => None,
    };
    passed.enumerate().filter_map(handover).collect()
}

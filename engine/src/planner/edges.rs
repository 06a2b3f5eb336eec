//! Puts a block on an edge: for `split`, and for steps that may run only when control takes that edge.

use dsl::{EdgeKind, Op};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::build::{Builder, Ending};
use crate::effects::footprint;
use crate::fault::{Decided, Obstacle};
use crate::ir::{Hazards, Module, Operation, Value};
use crate::plan::{Edit, Plan, Position, Ref};
use crate::promises;

pub(super) fn plan_split(mut builder: Builder<'_>) -> Decided<Plan> {
    let (block, edge) = (builder.root, builder.edge.unwrap_or_default());
    if !can_split(builder.module(), block, edge) {
        return Err("an edge to a handler, or from an indirect branch, cannot be split".into());
    }
    let middle = builder.plan.push(Edit::Block { after: Ref::Old(block) });
    reroute(&mut builder, block, &[edge], middle);
    promises::settle(&mut builder, &Ending::default())?;
    Ok(builder.plan)
}

/// Gives a block of their own to the steps for an edge into the root's block, where they need one.
pub(super) fn isolate_steps(builder: &mut Builder<'_>) -> Decided<()> {
    let (module, target) = (builder.module(), builder.root_block());
    let mut needs_block = IndexMap::<Value, bool, FxBuildHasher>::default();
    for (value, step) in builder.plan.steps() {
        let Position::Leaving(from) = step.at else { continue };
        let terminator = module.terminator(from);
        let footprint = footprint(builder.context(), builder.preview(), value);
        let is_tied = footprint.has_effect()
            || footprint.depends_on_place()
            || footprint.hazards.contains(Hazards::TRAPS);
        let uses_terminator = terminator.is_some_and(|it| step.operands.contains(&Ref::Old(it)));
        let has_other_edges = module.edge(from, 1).is_some();
        *needs_block.entry(from).or_default() |=
            uses_terminator || module.ends_in(from, Op::CatchSwitch) || is_tied && has_other_edges;
    }
    let mut edges = FxHashMap::<Value, Vec<usize>>::default();
    if needs_block.values().any(|&needs| needs) {
        module.incoming(target).for_each(|(from, edge)| edges.entry(from).or_default().push(edge));
    }
    let mut middles = IndexMap::<Value, Ref, FxBuildHasher>::default();
    for (from, _) in needs_block.into_iter().filter(|(_, needs)| *needs) {
        if !edges[&from].iter().all(|&edge| can_split(builder.module(), from, edge)) {
            return Err(Obstacle::Pass("a term needs a block on an edge that cannot be split"));
        }
        middles.insert(from, builder.plan.push(Edit::Block { after: Ref::Old(from) }));
    }
    for edit in &mut builder.plan.edits {
        if let Edit::Build(step) = edit
            && let Position::Leaving(from) = step.at
            && let Some(&middle) = middles.get(&from)
        {
            step.at = Position::End(middle);
        }
    }
    middles.into_iter().for_each(|(from, middle)| reroute(builder, from, &edges[&from], middle));
    Ok(())
}

fn can_split(module: &Module, block: Value, edge: usize) -> bool {
    let is_goto = module.ends_in(block, Op::CallBr);
    module.edge(block, edge).is_some_and(|(_, kind)| kind == EdgeKind::Branch || is_goto)
}

/// Leads edges that have one target through `middle`, and ends that.
fn reroute(builder: &mut Builder<'_>, from: Value, edges: &[usize], middle: Ref) {
    let module = builder.module();
    let Some((terminator, (target, _))) = module.terminator(from).zip(module.edge(from, edges[0])) else {
        return;
    };
    let count = module.operand_count(terminator);
    let first = module.operation(terminator).map_or(0, |operation| operation.successor_range(count).start);
    builder.step_for(terminator, Position::End(middle), &Operation::branch(), &[Ref::Old(target)]);
    for &edge in edges {
        builder.plan.push(Edit::SetOperand { user: terminator, index: first + edge, value: middle });
    }
    for &number in &edges[1..] {
        builder.plan.push(Edit::LoseEdge { from, number, to: target });
    }
    builder.plan.push(Edit::MoveEntry { block: target, old: from, new: middle });
}

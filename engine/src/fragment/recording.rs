//! Takes the old side of an edit from the module before a plan is applied, and the new side from it afterwards.

use std::sync::Arc;

use dsl::{Op, RuleId, Traits};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::parts::{Captured, Code, Parts};
use super::paths::{Frame, Paths, Start};
use super::{Block, Evidence, Fragment, Fragments, Names, PartId, PartKind, context};
use crate::editor::Made;
use crate::ir::{Module, Value};
use crate::plan::{Edit, Plan, Position, Ref};
use crate::program::Context;

pub(crate) struct Recording {
    root: Value,
    plan: Plan,
    frame: Frame,
    /// Each old value that the plan replaces, and what it gets.
    replaced: Vec<(Value, Ref)>,
    /// For each start, a narrow take and perhaps a wide one.
    takes: Vec<Vec<Take>>,
}

/// One fragment in the making.
struct Take {
    start: Start,
    parts: Parts,
    outside: IndexSet<Value, FxBuildHasher>,
    sides: Vec<Vec<Block>>,
}

impl Recording {
    pub(crate) fn begin(context: Context<'_>, rules: &[RuleId], root: Value, plan: &Plan) -> Captured<Self> {
        let module = context.module;
        if module.is_machine() {
            return Err("it rewrites Machine IR");
        } else if !module.is_instruction(root) {
            return Err("its root is no instruction");
        }
        let removed =
            plan.edits.iter().filter_map(|edit| if let Edit::Remove(it) = edit { Some(*it) } else { None });
        let own: FxHashSet<_> = removed.chain([root]).collect();
        if own
            .iter()
            .any(|&it| it != root && !module.traits(it).intersects(Traits::PURE | Traits::TERMINATOR))
        {
            return Err("it takes the place of an earlier effect");
        }
        let replaced = replaced(module, plan, &own);
        let is_rerouted =
            plan.edits.iter().any(|edit| matches!(edit, Edit::Block { .. } | Edit::Truncate { .. }));
        let next = module.onwards(Some(root)).find(|&it| !own.contains(&it) && !module.is_phi(it));
        let frame = Frame { block: module.block_of(root), next, follows_next: is_rerouted };

        let (mut shown, opaque): (FxHashSet<_>, _) = plan
            .matched
            .iter()
            .filter(|it| !own.contains(it))
            .partition(|&&it| context::can_be_shown(module, it, root));
        if rules.iter().any(|&rule| context.program.rules[rule].repeats_root()) {
            context::add_insertions(module, &mut shown, root);
        }
        let mut settings = vec![(shown.clone(), false)];
        if plan.steps().any(|(_, step)| states_alignment(module, step)) {
            let old = plan.steps().flat_map(|(_, step)| &step.operands).filter_map(|it| it.old());
            let looked_at = plan.matched.iter().chain([&root]).flat_map(|&it| module.visible_operands(it));
            context::add_addresses(module, &mut shown, old.chain(looked_at).filter(|it| !own.contains(it)));
            settings.push((shown, true));
        }

        let (mut takes, none) = (Vec::new(), FxHashSet::default());
        for start in starts(module, root, &own) {
            let mut group = Vec::new();
            for (shown, has_alignments) in settings.iter().cloned() {
                let parts =
                    Parts { shown, opaque: FxHashSet::clone(&opaque), has_alignments, ..Parts::default() };
                let mut take = Take { start, parts, outside: IndexSet::default(), sides: Vec::new() };
                let replaced = replaced.iter().map(|&(old, _)| [old, old]).collect();
                take.side(
                    context,
                    &frame,
                    Code { own: own.clone(), replaced, ..Code::default() },
                    &none,
                    &none,
                )?;
                group.push(take);
            }
            takes.push(group);
        }
        Ok(Recording { root, plan: plan.clone(), frame, replaced, takes })
    }

    /// The names are those of each narrow and each wide fragment, in order. They take time to find.
    pub(crate) fn finish<'c>(
        self,
        context: Context<'c>,
        made: &Made,
    ) -> Captured<(Evidence, impl FnOnce() -> Vec<[Names; 2]> + use<'c>)> {
        let Recording { root, plan, frame, replaced, takes } = self;
        let numbered = || plan.edits.iter().enumerate().map(|(number, edit)| (Ref::New(number), edit));
        let new_blocks =
            numbered().filter(|it| matches!(it.1, Edit::Block { .. })).map(|it| made.get(it.0)).collect();
        let leaving = plan
            .steps()
            .filter(|it| matches!(it.1.at, Position::Leaving(_)))
            .map(|it| made.get(it.0))
            .collect();
        let code = || {
            let steps = plan.steps().map(|(value, _)| made.get(value));
            Code {
                own: steps.chain([root]).filter(|&it| !context.module.is_removed(it)).collect(),
                replaced: replaced.iter().map(|&(old, new)| [old, made.get(new)]).collect(),
                written: plan.steps().map(|(value, step)| (made.get(value), step.written.clone())).collect(),
            }
        };
        let (mut all, mut kept) = (IndexSet::<_, FxBuildHasher>::default(), Vec::new());
        for mut group in takes {
            let mut fragments = Vec::new();
            for take in &mut group {
                take.side(context, &frame, code(), &new_blocks, &leaving)?;
                fragments.push(Arc::new(take.fragment(context)?));
            }
            let wide = fragments.get(1).filter(|&wide| *wide != fragments[0]).cloned();
            if all.insert(Fragments { narrow: fragments.swap_remove(0), wide }) {
                kept.push(group);
            }
        }
        let names = move || {
            let names =
                |group: Vec<Take>| [&group[0], &group[group.len() - 1]].map(|take| take.names(context));
            kept.into_iter().map(names).collect()
        };
        Ok((Evidence::Fragments(all.into_iter().collect()), names))
    }
}

fn replaced(module: &Module, plan: &Plan, own: &FxHashSet<Value>) -> Vec<(Value, Ref)> {
    let pair = |edit: &Edit| match *edit {
        Edit::ReplaceUses(old, new) => Some((old, new)),
        Edit::SetOperand { user, index, value } => Some((module.operand(user, index), value)),
        _ => None,
    };
    let pairs: IndexSet<_, FxBuildHasher> =
        plan.edits.iter().filter_map(pair).filter(|it| own.contains(&it.0)).collect();
    pairs.into_iter().collect()
}

fn states_alignment(module: &Module, step: &crate::plan::Step) -> bool {
    let operation = &module[step.operation];
    let has_attribute = step.annotations.iter().flat_map(|it| &it.operands).any(|it| it.has("align"));
    operation.op.pointer_operand().is_some() || operation.op == Op::Call && has_attribute
}

fn starts(module: &Module, root: Value, own: &FxHashSet<Value>) -> Vec<Start> {
    if !module.is_phi(root) {
        let mut earlier = std::iter::successors(module.previous(root), |&it| module.previous(it));
        return vec![Start::After(earlier.find(|it| !own.contains(it)))];
    }
    let mut seen = FxHashSet::default();
    let edges = module.incoming(module.block_of(root)).filter(|(from, _)| seen.insert(*from));
    edges.filter_map(|(from, number)| Some(Start::Edge(module.terminator(from)?, number))).collect()
}

impl Take {
    fn side(
        &mut self,
        context: Context<'_>,
        frame: &Frame,
        code: Code,
        new_blocks: &FxHashSet<Value>,
        leaving: &FxHashSet<Value>,
    ) -> Captured<()> {
        self.parts.code = code;
        self.parts.known.clear();
        let mut paths =
            Paths { context, frame, parts: &mut self.parts, new_blocks, leaving, outside: &mut self.outside };
        self.sides.push(paths.follow(self.start)?);
        Ok(())
    }

    fn fragment(&mut self, context: Context<'_>) -> Captured<Fragment> {
        let sides = std::mem::take(&mut self.sides).try_into().expect("both sides have been taken");
        let parts = self.parts.all.iter().map(|(_, part)| part.clone()).collect();
        Ok(Fragment { parts, sides, layout: Arc::new(self.parts.layout(context)?) })
    }

    fn names(&self, context: Context<'_>) -> Names {
        let module = context.module;
        let name = |value: Value, number: usize| match module.name(value) {
            Some(name) => format!("@{name}"),
            // An instruction is printed with its name first, and an argument with its name last.
            None if module.origin(value).is_none() && !module.traits(value).contains(Traits::TERMINATOR) => {
                let text = context.place(value).text;
                let own = text.split_once(" = ").map_or(&*text, |it| it.0);
                own.rfind(['%', '@']).map_or(own, |sigil| &own[sigil..]).into()
            }
            None => format!("value {number}"),
        };
        let is_named = |value, kind: &PartKind| match kind {
            PartKind::Instruction(_) => self.parts.shown.contains(&value),
            kind => matches!(kind, PartKind::Input(_)),
        };
        let inputs =
            self.parts.all.iter().enumerate().filter(|(_, (value, part))| is_named(*value, &part.kind));
        Names {
            inputs: inputs.map(|(number, it)| (PartId::new(number), name(it.0, number))).collect(),
            blocks: self.outside.iter().map(|&block| context.place(block).block).collect(),
        }
    }
}

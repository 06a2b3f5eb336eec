//! Runs one stage: directed rules until none applies, then equalities, until neither changes anything.

use dsl::{Action, ActionKind, Callee, NodeKind, Rule, RuleId, RuleKind, StageId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::calls::CallOrder;
use crate::equalities::Equalities;
use crate::explain;
use crate::index::Index;
use crate::ir::{Cfg, Kind, Value};
use crate::matcher::{Form, Matcher};
use crate::outcome::{Error, Fault};
use crate::plan::{Ending, Planner, Site};
use crate::rewriter::Rewriter;
use crate::worklist::Worklist;

/// Rules never stop if one rewrite has led to the next this many times more than the function has roots,
const MAX_GENERATIONS: u32 = 1000;
/// or if they have made this many instructions, and so many more for each that the module had,
const MAX_CREATED: (usize, usize) = (1_000_000, 64);
/// or if equalities or inlining have sent one function back to the directed rules this many times.
const MAX_ROUNDS: u32 = 100;

pub(crate) struct Stage<'r, 'a> {
    rewriter: &'r mut Rewriter<'a>,
    directed: Index,
    equalities: Equalities,
    /// Whether a rewrite in one function can make a rule match in another.
    looks_across: bool,
    recursive: FxHashSet<Value>,
    worklist: Worklist,
    /// For each new instruction, how many rewrites in a row led to it.
    generations: FxHashMap<Value, u32>,
    /// By the entry block of a body, from the size that it had before any rule could inflate it.
    generation_limits: FxHashMap<Option<Value>, u32>,
    value_limit: usize,
    /// The calls to inline when the worklist is empty.
    inlining: Vec<(RuleId, Value)>,
}

impl<'r, 'a> Stage<'r, 'a> {
    pub(crate) fn new(rewriter: &'r mut Rewriter<'a>, stage: StageId) -> Self {
        let program = rewriter.program;
        let rules = || program.active().filter(|(_, rule)| rule.header.stage == Some(stage));
        let directed = || rules().filter(|(_, rule)| matches!(rule.kind, RuleKind::Directed(_)));
        let equalities = rules().filter(|(_, rule)| matches!(rule.kind, RuleKind::Equality { .. }));
        Stage {
            directed: Index::new(program, directed().map(|(id, _)| id)),
            equalities: Equalities::new(program, equalities.map(|(id, _)| id)),
            looks_across: directed().any(|(_, rule)| looks_across(rule)),
            recursive: FxHashSet::default(),
            worklist: Worklist::default(),
            generations: FxHashMap::default(),
            generation_limits: FxHashMap::default(),
            value_limit: MAX_CREATED.0 + (MAX_CREATED.1 + 1) * rewriter.module.value_count(),
            inlining: Vec::new(),
            rewriter,
        }
    }

    pub(crate) fn run(&mut self) -> Result<(), Error> {
        let mut rounds = FxHashMap::default();
        while !(self.directed.is_empty() && self.equalities.is_empty()) {
            let (before, module) = (self.rewriter.count, &*self.rewriter.module);
            let order =
                if self.looks_across { CallOrder::new(module) } else { CallOrder::as_written(module) };
            self.recursive = order.recursive;
            for function in order.functions {
                self.rewriter.function = function;
                while !self.rewriter.is_stopped() && self.round(&mut rounds)? {}
            }
            self.rewriter.remove_functions(false);
            if !self.looks_across || self.rewriter.count == before {
                break;
            }
        }
        Ok(())
    }

    /// Returns whether the function changed.
    fn round(&mut self, rounds: &mut FxHashMap<Value, u32>) -> Result<bool, Error> {
        let before = self.rewriter.count;
        self.fill_worklist();
        self.drain()?;
        self.inlining.retain(|&(_, call)| !self.rewriter.module.is_removed(call));
        let directed = self.rewriter.count;
        let mut calls = std::mem::take(&mut self.inlining);
        calls.retain(|&(rule, call)| self.rewriter.admit(&[rule], call));
        if !calls.is_empty() {
            let values = self.rewriter.module.value_count();
            self.rewriter.inline(&calls)?;
            self.value_limit += MAX_CREATED.1 * (self.rewriter.module.value_count() - values);
        } else if directed == before {
            self.equalities.improve(self.rewriter)?;
        }
        self.rewriter.events = Default::default();
        if self.rewriter.count > directed {
            let count = rounds.entry(self.rewriter.function).or_default();
            *count += 1;
            if *count > MAX_ROUNDS {
                return Err(self.rewriter.endless());
            }
        }
        Ok(self.rewriter.count > before)
    }

    fn fill_worklist(&mut self) {
        let (context, function) = (self.rewriter.context(), self.rewriter.function);
        let (module, places) = (context.module, self.directed.has_places());
        if self.directed.is_empty() {
            return;
        }
        let mut is_root = |value: Value| self.directed.has_candidates(context, value);
        if !places && !module.instructions(function).any(&mut is_root) {
            return;
        }
        let dead = module.children(function).filter(|&block| !module.is_reachable(block));
        let mut size = 0;
        for block in dead.chain(Cfg::new(module, function).order()) {
            let roots = module.children(block).inspect(|_| size += 1).filter(|&it| is_root(it));
            roots.chain(places.then_some(block)).for_each(|root| self.worklist.push(root));
        }
        self.generation_limits.entry(module.first_child(function)).or_insert(MAX_GENERATIONS + size);
    }

    fn drain(&mut self) -> Result<(), Error> {
        let mut inlining = FxHashSet::default();
        loop {
            while let Some(root) = self.worklist.pop() {
                if self.rewriter.module.is_removed(root)
                    || self.rewriter.is_stopped()
                    || inlining.contains(&root)
                {
                    continue;
                }
                match self.rewriter.module.kind(root) {
                    Kind::Block => self.try_block(root)?,
                    Kind::Instruction(_) => self.try_rules(root, None)?,
                    _ => {}
                }
                inlining.extend(self.inlining.last().map(|&(_, call)| call));
            }
            self.rewriter.settle();
            let events = &mut self.rewriter.events;
            if events.created.is_empty() && events.loosened.is_empty() && events.changed.is_empty() {
                return Ok(());
            }
            self.worklist.absorb(self.rewriter.module, events, self.directed.heads.depth);
        }
    }

    fn try_block(&mut self, block: Value) -> Result<(), Error> {
        self.try_rules(block, None)?;
        for edge in 0.. {
            if self.rewriter.module.edge(block, edge).is_none() || self.rewriter.is_stopped() {
                break;
            }
            self.try_rules(block, Some(edge))?;
        }
        Ok(())
    }

    /// Applies the first rule that matches and would change something.
    fn try_rules(&mut self, root: Value, edge: Option<usize>) -> Result<(), Error> {
        let (program, function) = (self.rewriter.program, self.rewriter.function);
        for rule in self.directed.for_value(self.rewriter.context(), root) {
            let RuleKind::Directed(actions) = &program.rules[rule].kind else { continue };
            let mut matcher = Matcher::new(self.rewriter.context(), rule, function, root);
            matcher.bindings.edge = edge;
            if !matcher.matches() {
                if matcher.gave_up() {
                    let fault =
                        Fault::new(program.rules[rule].header.span, "this can match in too many ways");
                    return Err(self.rewriter.error(rule, root, fault));
                }
                continue;
            }
            let (bindings, module) = (matcher.bindings, &*self.rewriter.module);
            let form = module
                .operation_id(root)
                .map(|operation| Form { operation, operands: module.operands(root).collect() });
            if self.fire(Site { rule, function, root, form, bindings, view: None }, actions)? {
                break;
            }
        }
        Ok(())
    }

    fn fire(&mut self, site: Site<'_>, actions: &[Action]) -> Result<bool, Error> {
        let (rewriter, rule, root, edge) = (&mut *self.rewriter, site.rule, site.root, site.bindings.edge);
        let (plan, declared) =
            Planner::new(rewriter.program, rewriter.module, rewriter.host, site).plan(actions);
        rewriter.leftovers.functions.extend(declared);
        let span = actions[actions.len() - 1].span;
        let plan = plan.and_then(|plan| Ok(rewriter.check(root, &plan, span)?.then_some(plan)));
        let Some(plan) = plan.map_err(|fault| rewriter.error(rule, root, fault))? else { return Ok(false) };
        if plan.ending == Ending::Inline
            && rewriter.module.callee(root).is_some_and(|it| self.recursive.contains(&it))
        {
            return Ok(false);
        }
        explain::note_winner(rewriter, rule, root, edge);
        if plan.ending == Ending::Inline {
            self.inlining.push((rule, root));
            return Ok(true);
        }
        rewriter.rewrite(&[rule], root, |rewriter| rewriter.apply(root, &plan))?;

        let generation = self.generations.get(&root).map_or(1, |parent| parent + 1);
        let limit = self.generation_limits.get(&rewriter.module.first_child(rewriter.function));
        if generation > *limit.unwrap_or(&MAX_GENERATIONS) || rewriter.module.value_count() > self.value_limit
        {
            return Err(rewriter.endless());
        }
        // A root that stays is a step further on too, or a rule that only adds to it would never be caught.
        let blocks = rewriter.events.changed.iter().filter(|&&it| rewriter.module.kind(it) == Kind::Block);
        let stays = (edge.is_none() && !rewriter.module.is_removed(root)).then_some(root);
        self.generations
            .extend(rewriter.events.created.iter().chain(blocks).chain(&stays).map(|&it| (it, generation)));
        rewriter.events.changed.extend(stays);
        self.worklist.absorb(rewriter.module, &mut rewriter.events, self.directed.heads.depth);
        Ok(true)
    }
}

fn looks_across(rule: &Rule) -> bool {
    let into_callee = |node: &dsl::Node| matches!(&node.kind, NodeKind::Operation(it) if matches!(it.callee, Callee::Containing(_)));
    let inlines = matches!(&rule.kind, RuleKind::Directed(actions) if actions[0].kind == ActionKind::Inline);
    inlines || rule.scope.as_ref().is_some_and(|scope| scope.kernel) || rule.nodes.iter().any(into_callee)
}

//! Runs one stage: directed rules until none applies, then equalities, until neither changes anything.

mod calls;
mod limits;
mod worklist;

use dsl::{ActionKind, Callee, Rule, RuleId, RuleKind, StageId};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use self::limits::Limits;
use self::worklist::Worklist;
use crate::build::Builder;
use crate::editor::{Event, Listener};
use crate::equalities::Equalities;
use crate::fault::{Fault, Obstacle};
use crate::index::Index;
use crate::ir::{Cfg, Kind, Value, Wave};
use crate::matcher::Matcher;
use crate::outcome::Error;
use crate::plan::{Edit, Plan};
use crate::rewriter::Rewriter;
use crate::{explain, planner};

pub(crate) struct Stage<'r, 'a> {
    rewriter: &'r mut Rewriter<'a>,
    directed: Index,
    equalities: Equalities,
    inlines: bool,
    /// Whether a rewrite in one function can make a rule match in another.
    looks_across: bool,
    worklist: Worklist,
    limits: Limits,
    /// The calls to inline when the worklist is empty.
    inlining: IndexMap<Value, RuleId, FxBuildHasher>,
}

impl<'r, 'a> Stage<'r, 'a> {
    pub(crate) fn new(rewriter: &'r mut Rewriter<'a>, stage: StageId) -> Self {
        let program = rewriter.editor.unit.program;
        let rules = || program.active().filter(|(_, rule)| rule.header.stage == Some(stage));
        let directed = || rules().filter(|(_, rule)| matches!(rule.kind, RuleKind::Directed(_)));
        let inlines = directed().any(|(_, rule)| inlines(rule));
        Stage {
            directed: Index::new(program, directed().map(|(id, _)| id)),
            equalities: Equalities::new(program, stage),
            inlines,
            looks_across: inlines || directed().any(|(_, rule)| looks_into_callees(rule)),
            worklist: Worklist::default(),
            limits: Limits::new(rewriter.module()),
            inlining: IndexMap::default(),
            rewriter,
        }
    }

    /// Takes the functions of the wave `first` and of later ones.
    pub(crate) fn run(&mut self, first: Wave) -> Result<(), Error> {
        while !(self.directed.is_empty() && self.equalities.is_empty()) {
            let (before, module) = (self.rewriter.ledger.count, &mut *self.rewriter.editor.unit.module);
            let mut functions =
                if self.looks_across { calls::callees_first(module) } else { module.definitions().collect() };
            functions.retain(|&function| module.wave(function) >= first);
            for function in functions {
                // The host judges a callee by the body that it has.
                if self.inlines {
                    self.rewriter.export()?;
                }
                while !self.rewriter.ledger.is_stopped() && self.round(function)? {}
            }
            self.rewriter.remove_functions(false);
            if !self.looks_across || self.rewriter.ledger.count == before {
                break;
            }
        }
        Ok(())
    }

    /// Returns whether the function changed.
    fn round(&mut self, function: Value) -> Result<bool, Error> {
        let before = self.rewriter.ledger.count;
        self.fill_worklist(function);
        self.drain(function)?;
        let directed = self.rewriter.ledger.count;
        self.inline(function)?;
        if self.rewriter.ledger.count == before {
            self.equalities.improve(self.rewriter, function)?;
        }
        if self.rewriter.ledger.count > directed && !self.limits.allows_round(function) {
            return Err(self.rewriter.ledger.endless(self.rewriter.context(), function));
        }
        Ok(self.rewriter.ledger.count > before)
    }

    fn fill_worklist(&mut self, function: Value) {
        let (context, places) = (self.rewriter.context(), self.directed.has_places());
        let module = context.module;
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
        self.limits.note_size(module, function, size);
    }

    fn drain(&mut self, function: Value) -> Result<(), Error> {
        loop {
            while let Some(root) = self.worklist.pop() {
                let is_done = self.rewriter.module().is_removed(root) || self.inlining.contains_key(&root);
                match self.rewriter.module().kind(root) {
                    _ if is_done || self.rewriter.ledger.is_stopped() => {}
                    Kind::Block => self.try_block(root)?,
                    Kind::Instruction(_) => self.try_rules(root, None)?,
                    _ => {}
                }
            }
            if !self.rewriter.sweep(function) {
                return Ok(());
            }
            self.listen();
        }
    }

    fn listen(&mut self) {
        self.rewriter.tell(&mut [&mut self.worklist, &mut self.limits]);
        self.worklist.spread(self.rewriter.module(), self.directed.heads.depth);
    }

    fn try_block(&mut self, block: Value) -> Result<(), Error> {
        self.try_rules(block, None)?;
        let mut edge = 0;
        while self.rewriter.module().edge(block, edge).is_some() && !self.rewriter.ledger.is_stopped() {
            self.try_rules(block, Some(edge))?;
            edge += 1;
        }
        Ok(())
    }

    /// Applies the first rule that matches and is not passed over.
    fn try_rules(&mut self, root: Value, edge: Option<usize>) -> Result<(), Error> {
        for rule in self.directed.for_value(self.rewriter.context(), root) {
            match self.plan(rule, root, edge) {
                Ok(Some(plan)) => return self.fire(rule, root, edge, plan),
                Ok(None) | Err(Fault { obstacle: Obstacle::Pass(_), .. }) => {}
                Err(Fault { span, obstacle: Obstacle::Error(why) }) => {
                    return Err(Error::Rewrite {
                        rule,
                        span,
                        why,
                        place: self.rewriter.context().place(root).into(),
                    });
                }
            }
        }
        Ok(())
    }

    /// `None` if the rule does not match.
    fn plan(&mut self, id: RuleId, root: Value, edge: Option<usize>) -> Result<Option<Plan>, Fault> {
        let rule = &self.rewriter.editor.unit.program.rules[id];
        let RuleKind::Directed(actions) = &rule.kind else { return Ok(None) };
        let mut matcher = Matcher::at(self.rewriter.context(), id, root, edge);
        if matcher.matches() {
            let bindings = matcher.bindings;
            return planner::plan(Builder::new(self.rewriter.unit(), root), id, bindings, actions).map(Some);
        }
        if matcher.gave_up() {
            Err(Fault::new(rule.header.span, "this can match in too many ways"))
        } else {
            Ok(None)
        }
    }

    fn fire(&mut self, rule: RuleId, root: Value, edge: Option<usize>, plan: Plan) -> Result<(), Error> {
        explain::note_winner(self.rewriter, rule, root, edge);
        let (program, values) = (self.rewriter.editor.unit.program, self.rewriter.module().value_count());
        let once = program.rules[rule].header.once.then(|| program.rules[rule].item());
        if let Some(item) = once {
            program.marks.add(self.rewriter.module(), item, root, edge);
        }
        if let [Edit::Inline(call)] = plan.edits[..] {
            self.inlining.insert(call, rule);
            return Ok(());
        }
        self.rewriter.commit(&[rule], root, plan)?;
        let module = self.rewriter.module();
        // Both edges of a block that was put on an edge are the rule's own.
        if let Some((item, (middle, _))) = once.zip(edge.and_then(|edge| module.edge(root, edge)))
            && middle.index() >= values
        {
            program.marks.add(module, item, middle, None);
        }
        let stays = edge.is_none() && !module.is_removed(root);
        if !self.limits.allows_rewrite(module, root, stays) {
            return Err(self.rewriter.ledger.endless(self.rewriter.context(), module.function_of(root)));
        }
        self.rewriter.tell(&mut [&mut self.worklist, &mut self.limits]);
        if stays {
            self.worklist.notice(self.rewriter.module(), Event::Changed(root));
        }
        self.listen();
        Ok(())
    }

    fn inline(&mut self, function: Value) -> Result<(), Error> {
        let Rewriter { editor, ledger, .. } = &mut *self.rewriter;
        let (module, mut rules, mut calls) = (editor.module(), Vec::new(), Vec::new());
        for (call, rule) in self.inlining.drain(..).filter(|&(call, _)| !module.is_removed(call)) {
            if !ledger.admit(editor.context(), &[rule], call) {
                break;
            }
            if module.callee(call).is_some_and(|callee| !self.limits.allows_inlining(module, callee)) {
                let function = format!("@{}", module.function(function).name);
                return Err(Error::Explosion { rule, function, limit: self.limits.max_inlined });
            }
            rules.push(rule);
            calls.push(call);
        }
        if !calls.is_empty() {
            let values = module.value_count();
            self.rewriter.inline(&rules, &calls)?;
            self.limits.make_room(self.rewriter.module().value_count() - values);
        }
        Ok(())
    }
}

fn inlines(rule: &Rule) -> bool {
    matches!(&rule.kind, RuleKind::Directed(actions) if actions[0].kind == ActionKind::Inline)
}

fn looks_into_callees(rule: &Rule) -> bool {
    rule.nodes.iter().filter_map(dsl::Node::operation).any(|it| matches!(it.callee, Callee::Containing(_)))
}

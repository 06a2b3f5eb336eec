//! Runs one stage: directed rules until none applies, then equalities, until neither changes anything.

mod agenda;
mod calls;
mod limits;
mod worklist;

use dsl::{Reach, RuleId, StageId, Symbol};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use self::agenda::Agenda;
use self::limits::Limits;
use self::worklist::Worklist;
use crate::build::Builder;
use crate::editor::{Event, Listener};
use crate::equalities::Equalities;
use crate::fault::{Fault, Obstacle};
use crate::index::Index;
use crate::ir::{Kind, Value, Wave};
use crate::matcher::Matcher;
use crate::outcome::Error;
use crate::plan::Edit;
use crate::planner::Rewrite;
use crate::rewriter::Rewriter;
use crate::{explain, planner, symbols};

pub(crate) struct Stage<'r, 'a> {
    rewriter: &'r mut Rewriter<'a>,
    directed: Index,
    equalities: Equalities,
    inlines: bool,
    /// Whether a rewrite in one function can make a rule match in another.
    looks_across: bool,
    /// Whether that goes along calls, so that callees are best taken first.
    follows_calls: bool,
    /// Whether a rule changes a symbol, or looks at its uses.
    reaches_symbols: bool,
    /// Whether a rule looks at what the callers of a function pass.
    looks_into_callers: bool,
    agenda: Agenda,
    /// The function or variable whose roots are on the worklist, and the name that it had before the visit.
    visited: Value,
    name: Symbol,
    /// That of the last one that changed.
    changed: Symbol,
    /// A name that was taken when a rule wanted it. That is an error once nothing else changes.
    clash: Option<Error>,
    worklist: Worklist,
    limits: Limits,
    /// The calls to inline when the worklist is empty.
    inlining: IndexMap<Value, RuleId, FxBuildHasher>,
}

impl<'r, 'a> Stage<'r, 'a> {
    pub(crate) fn new(rewriter: &'r mut Rewriter<'a>, stage: StageId) -> Self {
        let program = rewriter.editor.unit.program;
        let directed = program.directed(stage);
        let reach: Reach = directed.iter().map(|&id| program.rules[id].summary.reach).collect();
        let reaches_symbols = reach.intersects(Reach::CHANGES_SYMBOLS | Reach::LOOKS_INTO_CALLERS);
        let follows_calls =
            reach.intersects(Reach::INLINES | Reach::LOOKS_INTO_CALLEES | Reach::NAMES_SIGNATURE);
        Stage {
            directed: Index::new(program, directed.iter().copied()),
            equalities: Equalities::new(program, stage),
            inlines: reach.contains(Reach::INLINES),
            looks_across: follows_calls || reaches_symbols,
            follows_calls,
            reaches_symbols,
            looks_into_callers: reach.contains(Reach::LOOKS_INTO_CALLERS),
            agenda: Agenda::new(Vec::new()),
            visited: Value::new(0),
            name: Symbol::default(),
            changed: Symbol::default(),
            clash: None,
            worklist: Worklist::default(),
            limits: Limits::new(rewriter.module()),
            inlining: IndexMap::default(),
            rewriter,
        }
    }

    /// Takes the functions of the wave `first` and of later ones.
    pub(crate) fn run(&mut self, first: Wave) -> Result<(), Error> {
        while !(self.directed.is_empty() && self.equalities.is_empty()) {
            let before = self.rewriter.ledger.count;
            self.agenda = Agenda::new(self.order(first));
            while let Some(symbol) = self.agenda.pop() {
                self.visit(symbol)?;
            }
            self.rewriter.remove_functions(false);
            let (clash, is_settled) = (self.clash.take(), self.rewriter.ledger.count == before);
            if let Some(clash) = clash.filter(|_| is_settled && !self.rewriter.ledger.is_stopped()) {
                return Err(clash);
            } else if is_settled || !self.looks_across {
                break;
            } else if self.reaches_symbols && !self.limits.allows_pass() {
                return Err(self.rewriter.ledger.endless(&self.changed));
            }
        }
        Ok(())
    }

    /// What a pass over the module visits.
    fn order(&mut self, first: Wave) -> Vec<Value> {
        symbols::import(self.rewriter.unit());
        let module = &mut *self.rewriter.editor.unit.module;
        let mut order = Vec::new();
        if !self.directed.heads.symbols.is_empty() {
            order.extend(module.variables().filter(|&variable| module.global(variable).is_some()));
            order.extend(module.functions().filter(|&function| !module.is_defined(function)));
        }
        if self.follows_calls {
            order.extend(calls::callees_first(module));
        } else {
            order.extend(module.definitions());
        }
        order.retain(|&symbol| module.is_since(symbol, first));
        order
    }

    fn visit(&mut self, symbol: Value) -> Result<(), Error> {
        // The host judges a callee by the body that it has.
        if self.inlines {
            self.rewriter.export()?;
        }
        let before = self.rewriter.ledger.count;
        (self.visited, self.name) =
            (symbol, self.rewriter.module().name(symbol).cloned().unwrap_or_default());
        while !self.rewriter.ledger.is_stopped() && self.round(symbol)? {}
        if self.rewriter.ledger.count > before {
            self.changed = self.name.clone();
            let module = self.rewriter.module();
            let instructions = module.instructions(symbol).take_while(|_| self.looks_into_callers);
            instructions.filter_map(|it| module.callee(it)).for_each(|callee| self.agenda.push(callee));
        }
        Ok(())
    }

    /// Returns whether the function, or the variable, changed.
    fn round(&mut self, function: Value) -> Result<bool, Error> {
        let before = self.rewriter.ledger.count;
        self.fill_worklist(function);
        self.drain(function)?;
        let directed = self.rewriter.ledger.count;
        self.inline(function)?;
        if self.rewriter.ledger.count == before && self.rewriter.module().is_defined(function) {
            self.equalities.improve(self.rewriter, function)?;
        }
        if self.rewriter.ledger.count > directed && !self.limits.allows_round(function) {
            return Err(self.rewriter.ledger.endless(&self.name));
        }
        Ok(self.rewriter.ledger.count > before)
    }

    fn fill_worklist(&mut self, function: Value) {
        let (context, places) = (self.rewriter.context(), self.directed.has_places());
        let module = context.module;
        if !self.directed.heads.symbols.is_empty() {
            module.symbols_of(function).for_each(|symbol| self.worklist.push(symbol));
        }
        if self.directed.is_empty() || !module.is_defined(function) {
            return;
        }
        let mut is_root = |value: Value| self.directed.has_candidates(context, value);
        if !places && !module.instructions(function).any(&mut is_root) {
            return;
        }
        let dead = module.children(function).filter(|&block| !module.is_reachable(block));
        let mut size = 0;
        for block in dead.chain(module.reverse_postorder(function)) {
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
                    _ => self.try_rules(root, None)?,
                }
            }
            if !self.rewriter.sweep(function) {
                return Ok(());
            }
            self.listen();
        }
    }

    /// What has happened to another function waits until that is visited.
    fn hear(&mut self) {
        for event in self.rewriter.cleanup.take_events() {
            let module = self.rewriter.module();
            match event {
                Event::Revised(symbol) => {
                    self.agenda.push(symbol);
                    for user in module.users(symbol).filter(|&user| module.is_instruction(user)) {
                        module.operation_id(user).into_iter().for_each(|it| self.directed.forget(it));
                        self.agenda.push(module.owner(user));
                    }
                }
                Event::Created(value) | Event::Changed(value) | Event::Released(value)
                    if self.reaches_symbols && module.owner(value) != self.visited =>
                {
                    module.home(value).into_iter().for_each(|function| self.agenda.push(function));
                }
                _ => {
                    self.worklist.notice(module, event);
                    self.limits.notice(module, event);
                }
            }
        }
    }

    fn listen(&mut self) {
        self.hear();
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
        for rule in self.directed.for_root(self.rewriter.context(), root, edge) {
            match self.plan(rule, root, edge) {
                Ok(Some(rewrite)) => return self.fire(rule, root, edge, rewrite),
                Ok(None) | Err(Fault { obstacle: Obstacle::Pass(_), .. }) => {}
                Err(Fault { obstacle: Obstacle::Clash(_), .. }) if self.clash.is_some() => {}
                Err(fault @ Fault { obstacle: Obstacle::Clash(_), .. }) => {
                    self.clash = Some(self.rewriter.blame(rule, root, fault));
                }
                Err(fault) => return Err(self.rewriter.blame(rule, root, fault)),
            }
        }
        Ok(())
    }

    /// `None` if the rule does not match.
    fn plan(&mut self, id: RuleId, root: Value, edge: Option<usize>) -> Result<Option<Rewrite>, Fault> {
        let rule = &self.rewriter.editor.unit.program.rules[id];
        let mut matcher = Matcher::at(self.rewriter.context(), id, root, edge);
        if matcher.matches() {
            let bindings = matcher.bindings;
            return planner::plan(Builder::new(self.rewriter.unit(), root), id, bindings).map(Some);
        }
        if matcher.gave_up() {
            Err(Fault::new(rule.header.span, "this can match in too many ways"))
        } else {
            Ok(None)
        }
    }

    fn fire(
        &mut self,
        rule: RuleId,
        root: Value,
        edge: Option<usize>,
        rewrite: Rewrite,
    ) -> Result<(), Error> {
        explain::note_winner(self.rewriter, rule, root, edge);
        let (program, values) = (self.rewriter.editor.unit.program, self.rewriter.module().value_count());
        let once = program.rules[rule].header.once.then(|| program.rules[rule].item());
        if let Some(item) = once {
            program.marks.add(self.rewriter.module(), item, root, edge);
        }
        match &rewrite {
            Rewrite::Plan(plan) if let [Edit::Inline(call)] = plan.edits[..] => {
                self.inlining.insert(call, rule);
                return Ok(());
            }
            Rewrite::Plan(_) => {}
            Rewrite::Restructuring(restructuring) => {
                let mut reshaped =
                    restructuring.tasks.iter().filter(|it| it.reshapes).map(|it| it.shape.function);
                if reshaped.any(|it| !self.limits.allows_shape(self.rewriter.module(), it)) {
                    return Err(self.rewriter.ledger.endless(&self.name));
                }
            }
        }
        if program.rules[rule].summary.reach.contains(Reach::LOOKS_INTO_CALLERS) {
            let owner = self.rewriter.module().owner(root);
            self.rewriter.unit().module.note_tailored(owner);
        }
        self.rewriter.commit(&[rule], root, rewrite)?;
        let module = self.rewriter.module();
        // Both edges of a block that was put on an edge are the rule's own.
        if let Some((item, (middle, _))) = once.zip(edge.and_then(|edge| module.edge(root, edge)))
            && middle.index() >= values
        {
            program.marks.add(module, item, middle, None);
        }
        let stays = edge.is_none() && !module.is_removed(root);
        if !self.limits.allows_rewrite(module, root, stays) {
            return Err(self.rewriter.ledger.endless(&self.name));
        }
        self.hear();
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

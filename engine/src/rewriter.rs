//! Makes rewrites: the ledger counts each, the editor applies it, and cleanup follows.

use dsl::RuleId;
use rustc_hash::FxHashSet;

use crate::cleanup::Cleanup;
use crate::editor::Editor;
use crate::fault::Fault;
use crate::fragment::Recording;
use crate::host::{Inlining, Place};
use crate::ir::{Module, Value};
use crate::ledger::Ledger;
use crate::outcome::{Error, Options};
use crate::plan::Plan;
use crate::planner::Rewrite;
use crate::program::{Context, Unit};
use crate::restructure;

pub(crate) struct Rewriter<'a> {
    pub(crate) editor: Editor<'a>,
    pub(crate) cleanup: Cleanup,
    pub(crate) ledger: Ledger<'a>,
}

impl<'a> Rewriter<'a> {
    pub(crate) fn new(unit: Unit<'a>, options: &'a Options) -> Self {
        let ledger = Ledger::new(options, unit.program);
        Rewriter { editor: Editor::new(unit), cleanup: Cleanup::default(), ledger }
    }

    pub(crate) fn module(&self) -> &Module {
        self.editor.module()
    }

    pub(crate) fn context(&self) -> Context<'_> {
        self.editor.context()
    }

    pub(crate) fn unit(&mut self) -> Unit<'_> {
        self.editor.unit.reborrow()
    }

    pub(crate) fn export(&mut self) -> Result<(), Error> {
        let unit = self.unit();
        unit.host.export(unit.module).map_err(Error::Host)
    }

    /// Makes one rewrite if there is fuel for it, and verifies the result if that was asked for.
    pub(crate) fn commit(&mut self, rules: &[RuleId], root: Value, rewrite: Rewrite) -> Result<(), Error> {
        if !self.ledger.admit(self.editor.context(), rules, root) {
            return Ok(());
        }
        let place = self.ledger.verifies().then(|| self.context().place(root));
        let function = self.module().owner(root);
        match rewrite {
            Rewrite::Plan(plan) => {
                self.cleanup.expect(self.editor.context(), &plan);
                if self.ledger.options.keeps_evidence {
                    self.apply_and_record(rules, root, plan);
                } else {
                    self.editor.apply(plan);
                }
            }
            Rewrite::Restructuring(restructuring) => {
                self.ledger.lacks_evidence(
                    self.editor.context(),
                    rules,
                    root,
                    "it changes a symbol or a signature",
                );
                restructure::carry_out(&mut self.editor, *restructuring)
                    .map_err(|fault| self.blame(rules[0], root, fault))?;
            }
        }
        self.cleanup.tidy(&mut self.editor);
        place.map_or(Ok(()), |place| self.verify(rules, function, place))
    }

    fn apply_and_record(&mut self, rules: &[RuleId], root: Value, plan: Plan) {
        let recording = Recording::begin(self.editor.context(), rules, root, &plan);
        let made = self.editor.apply(plan);
        let context = self.editor.context();
        match recording.and_then(|recording| recording.finish(context, &made)) {
            Ok((evidence, names)) => self.ledger.keep_evidence(context, rules, root, evidence, names),
            Err(why) => self.ledger.lacks_evidence(context, rules, root, why),
        }
    }

    pub(crate) fn blame(&self, rule: RuleId, root: Value, Fault { span, obstacle }: Fault) -> Error {
        Error::Rewrite { rule, span, why: obstacle.to_string(), place: self.context().place(root).into() }
    }

    /// Takes one step of the cleanup that waits for the rules to run dry. Returns whether it removed anything.
    pub(crate) fn sweep(&mut self, function: Value) -> bool {
        self.cleanup.sweep(&mut self.editor, function)
    }

    /// Finishes the cleanup of a function, for those who will look at all of it anew.
    pub(crate) fn settle(&mut self, function: Value) {
        self.cleanup.tidy(&mut self.editor);
        while self.sweep(function) {}
        self.cleanup.take_events();
    }

    pub(crate) fn remove_functions(&mut self, is_over: bool) {
        self.cleanup.remove_functions(&mut self.editor, is_over);
    }

    /// Inlines calls of one function, which the ledger has admitted. Its values are all new ones afterwards.
    pub(crate) fn inline(&mut self, rules: &[RuleId], calls: &[Value]) -> Result<(), Error> {
        let place = self.ledger.verifies().then(|| self.context().place(calls[0]));
        for (&rule, &call) in rules.iter().zip(calls) {
            self.ledger.lacks_evidence(self.editor.context(), &[rule], call, "LLVM does the inlining");
        }
        let Unit { program, module, host } = self.editor.unit.reborrow();
        let (function, is_inlined) = (module.function_of(calls[0]), FxHashSet::from_iter(calls));
        let mut kept: Vec<_> = module.children(function).filter(|&it| !module.is_reachable(it)).collect();
        let dead_blocks = kept.len();
        kept.extend(
            calls.iter().flat_map(|&call| module.operands(call)).filter(|it| !is_inlined.contains(it)),
        );
        let mut inlining = Inlining { calls, kept, labels: program.marks.labels(module, calls) };
        host.inline(module, &mut inlining).map_err(Error::Host)?;
        program.marks.restore(&inlining.labels);
        let kept = inlining.kept;

        // What follows a callee that never returns is cut off. Code that was dead before stays.
        let was_dead = module.reached_from(kept[..dead_blocks].iter().copied());
        for block in module.children(function).collect::<Vec<_>>() {
            module.set_reachable(block, module.is_reachable(block) || !was_dead.contains(&block));
        }
        self.editor.forget_body(function);
        self.cleanup.doubt_reachability();
        kept[dead_blocks..].iter().for_each(|&operand| self.cleanup.discard(operand));
        self.settle(function);
        place.map_or(Ok(()), |place| self.verify(rules, function, place))
    }

    fn verify(&mut self, rules: &[RuleId], function: Value, place: Place) -> Result<(), Error> {
        let Unit { module, host, .. } = self.unit();
        let verified = host.export(module).and_then(|()| host.verify(module, function));
        verified.map_err(|why| Error::Invalid { rules: rules.into(), why, place: place.into() })
    }
}

//! The right side of a directed rule.

use super::control::only_among_operands;
use super::names::{Closure, RULE};
use super::words::CONSTANT_FOLD;
use super::{Elaborated, Elaborator, Mode};
use crate::diagnostic::Diagnostic;
use crate::flow::diverges;
use crate::op::{Op, Traits};
use crate::root::{Root, RootKind};
use crate::rule::{Action, ActionKind, Level, NodeId, heads};
use crate::syntax::{Form, Syntax};

impl<'a, 's> Elaborator<'a, 's> {
    pub(super) fn actions(&mut self, root: &Root, written: &'a [Syntax<'s>]) -> Elaborated<Vec<Action>> {
        self.first_term = self.nodes.len();
        let mut actions = Vec::with_capacity(written.len());
        for syntax in written {
            actions.push(Action { kind: self.action(Closure { syntax, frame: RULE })?, span: syntax.span });
        }
        let last = actions.len() - 1;
        if let Some(early) =
            actions[..last].iter().find(|action| !matches!(action.kind, ActionKind::Build(_)))
        {
            return Err(Diagnostic::error(early.span, "nothing can follow this action")
                .label(actions[last].span, "but this does"));
        }
        let replacing = match actions[last].kind {
            // A function stays what it is, and its terms change it or go to its entry.
            ActionKind::Build(_) if root.symbol() == Some(Op::Function) => None,
            ActionKind::Build(_) => Some(last),
            ActionKind::Terminate(_) | ActionKind::Exit(_) => {
                last.checked_sub(1).filter(|&before| !matches!(written[before].form, Form::Named(..)))
            }
            ActionKind::Erase => None,
            _ if last == 0 => None,
            _ => {
                return Err(Diagnostic::error(
                    actions[last].span,
                    "this action cannot be combined with others",
                ));
            }
        };
        if let Some(action) = replacing.map(|index| &mut actions[index])
            && let ActionKind::Build(term) = action.kind
        {
            action.kind = ActionKind::Replace(term);
        }
        self.check_roots_alike(root)?;
        if self.errors.is_empty() {
            actions.iter().zip(written).try_for_each(|(action, syntax)| check_has_purpose(action, syntax))?;
            root.heads.iter().try_for_each(|&head| self.check_root(head, &actions[last]))?;
        }
        Ok(actions)
    }

    fn action(&mut self, at: Closure<'a, 's>) -> Elaborated<ActionKind> {
        let (at, _) = self.resolve(at);
        Ok(match at.form() {
            Form::Word("erase") => ActionKind::Erase,
            Form::Word("inline") => ActionKind::Inline,
            Form::Word("lanewise") => ActionKind::Lanewise,
            Form::Word("fieldwise") => ActionKind::Fieldwise,
            Form::Word("split") => ActionKind::Split,
            Form::Word(CONSTANT_FOLD) if !self.declarations.has(CONSTANT_FOLD, self.file(at.frame)) => {
                ActionKind::ConstantFold
            }
            Form::Exit(None) => ActionKind::Exit(None),
            Form::Exit(Some(value)) => ActionKind::Exit(Some(self.node(at.with(value), Mode::Term)?)),
            Form::Word("_") | Form::Rest(None) => return Err(only_among_operands(at.span())),
            Form::Rest(Some(name)) if matches!(name.form, Form::Value(_)) => {
                return Err(only_among_operands(at.span()));
            }
            _ => {
                let term = self.statement(at)?;
                let ends_block = |&head: &NodeId| match self.root_kind(head) {
                    RootKind::Instruction(Some(op)) => op.is(Traits::TERMINATOR),
                    _ => false,
                };
                let is_new = !matches!(at.form(), Form::Value(_));
                let leaves = self.nodes[term.index()].is_compound() && diverges(&self.nodes, term);
                if is_new && (leaves || heads(&self.nodes, term).iter().all(ends_block)) {
                    ActionKind::Terminate(term)
                } else {
                    ActionKind::Build(term)
                }
            }
        })
    }

    fn root_kind(&self, head: NodeId) -> RootKind {
        RootKind::of(&self.nodes[head.index()])
    }

    /// Checks that the last action can be done to the root.
    fn check_root(&self, head: NodeId, action: &Action) -> Elaborated<()> {
        let machine = self.level == Level::Machine;
        let branches = |term: NodeId| self.root_kind(term) == RootKind::Instruction(Some(Op::Br));
        let problem = match (action.kind, self.root_kind(head)) {
            (
                ActionKind::Exit(_)
                | ActionKind::Inline
                | ActionKind::Lanewise
                | ActionKind::Fieldwise
                | ActionKind::Split
                | ActionKind::ConstantFold,
                _,
            ) if machine => "this action is for LLVM IR, but the rule is at `level machine`",
            (ActionKind::Split, RootKind::Edge)
            | (ActionKind::Inline, RootKind::Instruction(None | Some(Op::Call | Op::Invoke))) => {
                return Ok(());
            }
            (ActionKind::Split, _) => "`split` needs an `edge` as the root",
            (ActionKind::Inline, _) => "`inline` needs a call as the root",
            (ActionKind::Build(_) | ActionKind::Replace(_) | ActionKind::Erase, RootKind::Symbol(_))
            | (ActionKind::Lanewise | ActionKind::Fieldwise, RootKind::Symbol(Op::Parameter)) => {
                return Ok(());
            }
            (_, RootKind::Symbol(_)) => "this action needs an instruction as the root",
            (ActionKind::Erase, RootKind::Block | RootKind::Edge) if machine => return Ok(()),
            (ActionKind::Terminate(term), RootKind::Block | RootKind::Edge) if machine && branches(term) => {
                return Ok(());
            }
            (_, RootKind::Block | RootKind::Edge) if machine => {
                "a block or an edge of Machine IR can be given `erase` or `br ^next`"
            }
            (_, RootKind::Edge) => "an edge of LLVM IR can only be given `split`",
            (_, RootKind::Block) => {
                "a block of LLVM IR can be matched by `illegal`, `warn` and guards, but not rewritten"
            }
            (ActionKind::Terminate(_) | ActionKind::Exit(_) | ActionKind::ConstantFold, _) => return Ok(()),
            (ActionKind::Replace(term), _)
                if self.root_kind(term) == RootKind::Instruction(None)
                    && self.nodes[term.index()].operation().is_some() =>
            {
                return Ok(());
            }
            (_, RootKind::Instruction(Some(op))) if op.is(Traits::TERMINATOR) && !machine => {
                let error = Diagnostic::error(action.span, "this leaves the block without a terminator");
                let error = error.label(self.nodes[head.index()].span, "the root ends its block");
                return Err(error.help("end the rule with `br ^next`, `br exit`, `ret` or `unreachable`"));
            }
            _ => return Ok(()),
        };
        Err(Diagnostic::error(action.span, problem))
    }
}

fn check_has_purpose(action: &Action, written: &Syntax<'_>) -> Elaborated<()> {
    match (action.kind, &written.form) {
        (ActionKind::Build(_), Form::Value(_) | Form::Number(_)) => {
            Err(Diagnostic::error(action.span, "this action does nothing")
                .help("a value replaces the root only if it comes last, or just before a branch"))
        }
        _ => Ok(()),
    }
}

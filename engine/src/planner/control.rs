//! Builds sequences, branches and loops.

use dsl::{Assignment, If, Loop, NodeId, Span, Type};
use rustc_hash::FxHashSet;

use super::{Planner, exit};
use crate::fault::{Fault, Obstacle, Planned, at};
use crate::ir::Module;
use crate::plan::{Position, Ref, Refs};

impl Planner<'_> {
    /// Nothing can be built once the block of the cursor has a terminator.
    pub(super) fn require_open(&self, span: Span) -> Planned<()> {
        match self.site.builder.flow.end {
            Some(_) => Err(Fault::new(span, "the block has ended before this")),
            None => Ok(()),
        }
    }

    pub(super) fn sequence(&mut self, steps: &[NodeId]) -> Planned<Ref> {
        let Some((&last, earlier)) = steps.split_last() else { return Ok(self.site.builder.nothing()) };
        let is_on_edge = matches!(self.site.builder.cursor, Position::Leaving(_));
        for &step in earlier {
            if is_on_edge || !self.on_edges.contains(&step) {
                let value = self.term(step)?;
                self.site.builder.discard(value);
            }
        }
        self.term(last)
    }

    pub(super) fn branch(&mut self, id: NodeId, branch: &If<NodeId>) -> Planned<Ref> {
        let (span, condition) = (self.site.rule[id].span, self.term(branch.condition)?);
        let found = self.site.builder.type_of(condition);
        if *found != Type::int(1) {
            let why = format!("mismatched types: the condition of an `if` is an `i1`, not `{found}`");
            return Err(Fault::new(self.site.rule[branch.condition].span, why));
        }
        self.prepare_fork(id)?;
        let written = [Some(branch.then), branch.otherwise];
        let goes_on = written.map(|arm| arm.is_none_or(|arm| !dsl::diverges(&self.site.rule.nodes, arm)));
        let (fork, blocks) = self.site.builder.open_branch(condition, goes_on).map_err(at(span))?;
        let mut arms = [None; 2];
        for ((outlet, block), arm) in arms.iter_mut().zip(blocks).zip(written) {
            self.site.builder.cursor = Position::End(block);
            let value = arm.map(|arm| self.term(arm)).transpose()?;
            let builder = &mut self.site.builder;
            value.into_iter().for_each(|value| builder.discard(value));
            let value = value.filter(|&value| builder.type_id(value) != Module::VOID);
            *outlet = builder.close_arm(value);
        }
        let is_wanted = self.site.types[id.index()] != Some(Module::VOID);
        let value = self.site.builder.close_branch(fork, arms, is_wanted);
        Ok(value.unwrap_or_else(|| self.site.builder.nothing()))
    }

    pub(super) fn repeat(&mut self, id: NodeId, repeated: &Loop) -> Planned<Ref> {
        let starts = self.assigned(&repeated.variables)?;
        self.prepare_fork(id)?;
        let builder = &mut self.site.builder;
        let (fork, variables) = builder.open_loop(&starts).map_err(at(self.site.rule[id].span))?;
        for (start, phi) in repeated.variables.iter().zip(variables) {
            self.built[start.variable.index()] = Some(phi);
            builder.discard(phi);
        }
        let value = self.term(repeated.body)?;
        let goes_on = self.site.builder.flow.end.is_none();
        self.site.builder.close_loop(fork);
        Ok(if goes_on { value } else { self.site.builder.nothing() })
    }

    pub(super) fn again(&mut self, next: &[Assignment], span: Span) -> Planned<Ref> {
        let values = self.assigned(next)?;
        self.require_open(span)?;
        self.site.builder.again(&values).map_err(at(span))
    }

    /// In a function that returns nothing, the value is not built.
    pub(super) fn exit(&mut self, value: Option<NodeId>, span: Span) -> Planned<Ref> {
        let returns_value = self.site.builder.return_type() != Module::VOID;
        let value = value.filter(|_| returns_value).map(|value| self.term(value)).transpose()?;
        self.require_open(span)?;
        exit::branch(&mut self.site.builder, value).map_err(at(span))
    }

    fn assigned(&mut self, assignments: &[Assignment]) -> Planned<Refs> {
        let value = |Assignment { value, .. }: &Assignment| {
            let built = self.term(*value)?;
            let ty = self.site.builder.type_of(built);
            if ty.is_void() || ty.is_token() || self.site.builder.type_id(built) == Module::LABEL {
                let why = format!("mismatched types: the variable of a loop cannot be `{ty}`");
                return Err(Fault::new(self.site.rule[*value].span, why));
            }
            Ok(built)
        };
        assignments.iter().map(value).collect()
    }

    /// A root that an arm or a loop uses is a value from outside, so it comes before.
    fn prepare_fork(&mut self, id: NodeId) -> Planned<()> {
        let (site, span) = (&self.site, self.site.rule[id].span);
        self.require_open(span)?;
        if site.builder.view.is_some() {
            return Err(Fault::new(span, Obstacle::Pass("an equality cannot branch")));
        }
        if site.builder.flow.is_nested() || site.builder.keeps_root || site.builder.form.is_none() {
            return Ok(());
        }
        let (mut stack, mut seen) = (vec![id], FxHashSet::default());
        while let Some(node) = stack.pop() {
            if site.bindings.get(node).is_none() {
                if self.built[node.index()].is_none() && seen.insert(node) {
                    site.rule[node].for_each_child(|child| stack.push(child));
                }
            } else if site.rule.names_root(node) {
                self.site.builder.keep_root();
                break;
            }
        }
        Ok(())
    }
}

//! What variables and questions stand for in the current rows of the lists that are being unfolded.

use super::{Unfolding, error};
use crate::builtin::Query;
use crate::datum::{Datum, Sort};
use crate::expr::{Expr, Fit, ListOperand, World};
use crate::list::Comprehension;
use crate::rule::{Node, NodeId, Rule, VarId, Variable};
use crate::source::Span;
use crate::types::Type;
use crate::typing::{Conflict, Typing};

/// The match, with the variables that unfolding adds to it.
pub(super) struct Values<'a> {
    rule: &'a Rule,
    world: &'a mut dyn World,
    variables: Vec<Variable>,
    /// The values of the variables past the rule's own.
    added: Vec<Option<Datum>>,
    /// For each variable of the rule, what takes its place.
    replacements: Vec<Option<Expr>>,
    /// For each list that is being unfolded, the node of its `%a`.
    open_lists: Vec<Option<NodeId>>,
    /// The types of the first `typed` nodes. Terms are typed only if a list or a condition asks.
    typing: Option<Typing<'static>>,
    typed: usize,
    /// What the typing has not been told yet.
    known_types: Vec<(NodeId, Type)>,
    links: Vec<(NodeId, NodeId)>,
}

impl<'a> Values<'a> {
    pub(super) fn new(rule: &'a Rule, world: &'a mut dyn World) -> Self {
        Values {
            rule,
            world,
            variables: rule.variables.clone(),
            added: Vec::new(),
            replacements: vec![None; rule.variables.len()],
            open_lists: Vec::new(),
            typing: None,
            typed: rule.nodes.len(),
            known_types: Vec::new(),
            links: Vec::new(),
        }
    }

    pub(super) fn into_variables(self) -> Vec<Variable> {
        self.variables
    }

    fn add_variable(&mut self, variable: Variable) -> VarId {
        self.variables.push(variable);
        self.added.push(None);
        VarId::new(self.variables.len() - 1)
    }

    /// A variable that only says that some nodes have one type.
    pub(super) fn new_variable(&mut self) -> VarId {
        self.add_variable(Variable { name: "_".into(), sort: Sort::Type })
    }

    pub(super) fn link(&mut self, a: NodeId, b: NodeId) {
        self.links.push((a, b));
    }

    /// Starts on a row of a list.
    pub(super) fn enter(&mut self, list: &Comprehension, index: usize, row: &Datum) -> Result<(), String> {
        list.iteration.enter(index, row, self.world)?;
        for &variable in list.iteration.variables.iter().flatten() {
            self.replacements[variable.index()] = self.world.variable(variable).cloned().map(Expr::Const);
        }
        for variable in &list.own_variables {
            let new = self.add_variable(self.rule.variables[variable.index()].clone());
            self.replacements[variable.index()] = Some(Expr::Var(new));
        }
        self.open_lists.push(list.iteration.operand.map(|operand| operand.node));
        Ok(())
    }

    pub(super) fn leave(&mut self) {
        self.open_lists.pop();
    }

    fn matched_type(&mut self, node: NodeId) -> Option<Type> {
        self.world.ask(&Expr::Query(Query::Type, Some(node), Vec::new())).as_type().cloned()
    }

    /// Gives `copy` the type that `%a` has in this row, and checks the types that are written on `%a`.
    pub(super) fn type_operand(&mut self, operand: NodeId, copy: NodeId) -> Unfolding<()> {
        let Some(ty) = self.matched_type(operand) else { return Ok(()) };
        for (written, span) in &self.rule[operand].ascriptions {
            let mut written = written.clone();
            self.substitute(&mut written);
            if written.unify(&ty.clone().into(), self) == Fit::No {
                return Err(error(*span, format!("mismatched types: an operand in the list is `{ty}`")));
            }
        }
        self.known_types.push((copy, ty));
        Ok(())
    }

    /// Makes an expression independent of the current rows.
    pub(super) fn substitute(&mut self, expr: &mut Expr) {
        if self.must_be_answered_now(expr) {
            *expr = Expr::Const(expr.evaluate(self.world));
        } else if let Expr::Var(variable) = expr
            && let Some(Some(replacement)) = self.replacements.get(variable.index())
        {
            *expr = match replacement {
                Expr::Var(new) if let Some(value) = self.variable(*new) => Expr::Const(value.clone()),
                _ => replacement.clone(),
            };
        } else {
            expr.operands_mut().iter_mut().for_each(|operand| self.substitute(operand));
        }
    }

    /// A search is not copied, so it sees a row only while the match has that row bound.
    fn must_be_answered_now(&self, expr: &Expr) -> bool {
        let is_operand = |node: &NodeId| self.open_lists.contains(&Some(*node));
        match expr {
            _ if self.open_lists.is_empty() => false,
            Expr::Number(node) | Expr::Query(_, Some(node), _) => is_operand(node),
            Expr::Identical(a, b) => is_operand(a) || is_operand(b),
            Expr::Search(..) | Expr::Each(..) => {
                let mut searches = false;
                expr.walk(&mut |part| searches |= matches!(part, Expr::Search(..)));
                searches
            }
            _ => false,
        }
    }

    /// `written` for the current rows, with every variable in it bound. `nodes` are the terms so far.
    pub(super) fn decidable(&mut self, written: &Expr, nodes: &[Node], span: Span) -> Unfolding<Expr> {
        let mut expr = written.clone();
        self.substitute(&mut expr);
        if self.first_unbound(&expr).is_some() {
            self.infer_types(nodes).map_err(|Conflict { node, message }| {
                error(nodes[node.index()].span, format!("mismatched types: {message}"))
            })?;
        }
        let Some(variable) = self.first_unbound(&expr) else { return Ok(expr) };
        let name = &self.variables[variable.index()].name;
        Err(error(span, format!("`{name}` is not known yet; write the type of its value after a colon")))
    }

    fn first_unbound(&self, expr: &Expr) -> Option<VarId> {
        let (mut of_rows, mut unbound) = (Vec::new(), None);
        expr.walk(&mut |part| match part {
            Expr::Each(iteration, _) => of_rows.extend(iteration.variables.iter().flatten().copied()),
            Expr::Var(variable) if self.variable(*variable).is_none() && !of_rows.contains(variable) => {
                unbound = unbound.or(Some(*variable));
            }
            _ => {}
        });
        unbound
    }

    /// Types the terms that are new since the last time, which binds the variables in their types.
    fn infer_types(&mut self, nodes: &[Node]) -> Result<(), Conflict> {
        if self.typing.is_none() {
            for node in (0..self.rule.first_term).map(NodeId::new) {
                if let Some(ty) = self.matched_type(node) {
                    self.known_types.push((node, ty));
                }
            }
        }
        let earlier = self.typing.take().unwrap_or_else(|| Typing::new(&[], 0));
        let mut typing = earlier.extended(nodes, self.variables.len());
        self.known_types.drain(..).try_for_each(|(node, ty)| typing.assign(node, &ty))?;
        self.links.drain(..).for_each(|(a, b)| typing.link(a, b));
        let new: Vec<_> = (self.typed..nodes.len()).map(NodeId::new).collect();
        typing.solve(&new, self)?;
        (self.typing, self.typed) = (Some(typing.extended(&[], 0)), nodes.len());
        Ok(())
    }
}

impl World for Values<'_> {
    fn variable(&self, variable: VarId) -> Option<&Datum> {
        match variable.index().checked_sub(self.rule.variables.len()) {
            Some(index) => self.added[index].as_ref(),
            None => self.world.variable(variable),
        }
    }

    fn bind(&mut self, variable: VarId, value: Datum) {
        match variable.index().checked_sub(self.rule.variables.len()) {
            Some(index) => self.added[index] = Some(value),
            None => self.world.bind(variable, value),
        }
    }

    fn bind_operand(&mut self, operand: ListOperand, index: usize) {
        self.world.bind_operand(operand, index);
    }

    /// The match does not know the added variables, so it is given the values of the arguments.
    fn ask(&mut self, question: &Expr) -> Datum {
        let mut question = question.clone();
        for argument in question.operands_mut() {
            *argument = Expr::Const(argument.evaluate(self));
        }
        self.world.ask(&question)
    }
}

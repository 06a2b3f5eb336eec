//! Where the terms of a rule are built when `param` and `result` lead from a function to its callers and back.

use rustc_hash::FxHashSet;

use crate::builtin::Query;
use crate::dependence::values_searched;
use crate::diagnostic::Diagnostic;
use crate::expr::Expr;
use crate::op::Op;
use crate::rule::{ActionKind, NodeId, NodeKind, Rule, heads};

/// The terms of a rule, by the place where each is built.
///
/// ```text
/// result(%v): T => %slot = alloca[type = T](); result(store(%v, param(%slot))); load(%slot)
/// ```
///
/// `before` builds `%slot`, which the one parameter is passed. `returns` builds the `store` from the input `%v`, and
/// `after` builds the `load` from the input `%slot`. Nothing is built `inside`.
#[derive(Clone, Debug, Default)]
pub struct Sides {
    /// The `param` terms, from left to right. The operand of each is built `before`.
    pub parameters: Vec<NodeId>,
    /// The `result` term. Its operand is built where the function `returns`.
    pub result: Option<NodeId>,
    /// The `fn`, `global` and `alias` terms, operands first. They are constants, and belong to no side.
    pub symbols: Vec<NodeId>,
    /// Ahead of each call.
    pub before: Side,
    /// At the root if that is an instruction, and else at the entry of the function.
    pub inside: Side,
    /// Ahead of each `ret`.
    pub returns: Side,
    /// Behind each call.
    pub after: Side,
}

#[derive(Clone, Debug, Default)]
pub struct Side {
    /// In order.
    pub terms: Vec<NodeId>,
    /// The term among them that takes the root's place.
    pub value: Option<NodeId>,
    /// What it uses and does not build: matched values, and the terms of the earlier side in the same function.
    pub inputs: Vec<NodeId>,
    /// What it builds, symbols aside.
    built: FxHashSet<NodeId>,
    /// The `param` and `result` terms that it uses.
    crossings: Vec<NodeId>,
}

type Divided<T> = Result<T, Diagnostic>;

impl Side {
    /// Whether it builds anything but symbols.
    pub fn has_code(&self) -> bool {
        !self.built.is_empty()
    }

    pub fn builds(&self, node: NodeId) -> bool {
        self.built.contains(&node)
    }

    /// Takes in a term, and all that it is made of up to the terms that lead elsewhere.
    fn cover(&mut self, rule: &Rule, top: NodeId, earlier: &Side) {
        let mut stack = vec![top];
        while let Some(id) = stack.pop() {
            let node = &rule[id];
            let is_given = matches!(node.kind, NodeKind::Any | NodeKind::FromRoot(_)) || !rule.is_term(id);
            if is_given || earlier.builds(id) {
                push_once(&mut self.inputs, id);
            } else if let Some(op) = node.symbol() {
                if matches!(op, Op::Parameter | Op::Result) {
                    push_once(&mut self.crossings, id);
                }
            } else if self.built.insert(id) {
                stack.extend(node.children().into_iter().rev());
                node.for_each_expression(|expr| stack.extend(values_read(rule, expr)));
            }
        }
    }

    fn add(&mut self, rule: &Rule, term: NodeId, earlier: &Side) {
        self.terms.push(term);
        self.cover(rule, term, earlier);
    }
}

fn push_once(list: &mut Vec<NodeId>, node: NodeId) {
    if !list.contains(&node) {
        list.push(node);
    }
}

/// The matched values of which an expression needs more than the type.
fn values_read(rule: &Rule, expr: &Expr) -> Vec<NodeId> {
    let mut values = Vec::new();
    expr.walk(&mut |part| match *part {
        Expr::Query(Query::Type, ..) => {}
        Expr::Number(node) | Expr::Query(_, Some(node), _) => values.push(node),
        Expr::Identical(a, b) => values.extend([a, b]),
        // A search builds nothing from its values, so only those that differ from call to call matter.
        Expr::Search(search, pattern) => {
            let (searched, own) = (values_searched(search, pattern, &rule.searches), rule.own_nodes());
            values.extend(searched.into_iter().filter(|node| own.contains(node)));
        }
        _ => {}
    });
    values
}

impl Sides {
    /// `rule` is unfolded.
    pub fn of(rule: &Rule) -> Divided<Sides> {
        let actions = rule.actions();
        let tops: Vec<_> = actions.iter().filter_map(|action| action.kind.term()).collect();
        let value = actions.iter().find_map(|action| match action.kind {
            ActionKind::Replace(term) => Some(term),
            _ => None,
        });
        let (mut sides, none) = (Sides::default(), Side::default());
        sides.find_symbols(rule, &tops)?;
        let holder = tops.iter().position(|&top| sides.result.is_some_and(|it| holds(rule, top, it)));
        let mut later = Vec::new();
        if rule.root.symbol() == Some(Op::Result) {
            let (earlier, rest) = tops.split_at(holder.unwrap_or(0));
            let within = sides.result.map(|result| ahead_of(rule, rest[0], result)).transpose()?;
            for &term in earlier.iter().chain(&within.unwrap_or_default()) {
                sides.before.add(rule, term, &none);
            }
            (later, sides.after.value) = (rest.into(), value);
        } else {
            for (number, &term) in tops.iter().enumerate() {
                if Some(number) == holder {
                    later.push(term);
                } else {
                    sides.inside.add(rule, term, &none);
                }
            }
            sides.inside.value = value;
        }
        for &parameter in &sides.parameters {
            rule[parameter].for_each_child(|passed| sides.before.cover(rule, passed, &none));
        }
        if let Some(result) = sides.result {
            rule[result].for_each_child(|returned| sides.returns.cover(rule, returned, &sides.inside));
        }
        later.into_iter().for_each(|term| sides.after.add(rule, term, &sides.before));
        sides.check(rule).map(|()| sides)
    }

    /// Whether anything stands between a call and the uses of its result.
    pub fn builds_after(&self) -> bool {
        self.after.has_code() || self.after.value.is_some_and(|value| Some(value) != self.result)
    }

    fn find_symbols(&mut self, rule: &Rule, tops: &[NodeId]) -> Divided<()> {
        let mut stack: Vec<_> = tops.iter().rev().copied().collect();
        let mut seen = FxHashSet::default();
        while let Some(id) = stack.pop() {
            if !rule.is_term(id) || !seen.insert(id) {
                continue;
            }
            match rule[id].symbol() {
                Some(Op::Parameter) => self.parameters.push(id),
                Some(Op::Result) if !matches!(rule.root.symbol(), Some(Op::Parameter | Op::Result)) => {
                    return Err(error(rule, id, "a `result` term needs a `param` or a `result` as the root"));
                }
                Some(Op::Result) if let Some(first) = self.result.replace(id) => {
                    return Err(error(rule, id, "a function has one result")
                        .label(rule[first].span, "and this is it")
                        .help("name it, as in `%r = result(…)`"));
                }
                Some(Op::Alias) if rule.root.symbol() != Some(Op::Alias) => {
                    return Err(error(rule, id, "an `alias` term needs an `alias` as the root"));
                }
                Some(Op::Result) | None => {}
                Some(_) => self.symbols.push(id),
            }
            stack.extend(rule[id].children().into_iter().rev());
        }
        self.symbols.sort_unstable();
        Ok(())
    }

    fn check(&self, rule: &Rule) -> Divided<()> {
        let (callers, callee) = ([&self.before, &self.after], [&self.inside, &self.returns]);
        let is_parameter = |node: &&NodeId| rule[**node].symbol() == Some(Op::Parameter);
        if let Some(&parameter) = callers.iter().flat_map(|side| &side.crossings).find(is_parameter) {
            return Err(error(
                rule,
                parameter,
                "a parameter is a value of the function, but this is built in its callers",
            )
            .help("under a `result` root, use it inside `result(…)`"));
        }
        if let Some(result) = self.result {
            let is_early =
                [&self.before, &self.inside, &self.returns].iter().any(|it| it.crossings.contains(&result));
            if is_early || self.inside.value.is_some_and(|value| holds(rule, value, result)) {
                return Err(error(
                    rule,
                    result,
                    "the result is known only behind each call, but this is needed earlier",
                ));
            }
        }
        let is_shared = |&&node: &&NodeId| {
            rule[node].operation().is_some() && callee.iter().any(|side| side.builds(node))
        };
        if let Some(&shared) = callers.iter().flat_map(|side| &side.built).filter(is_shared).min() {
            return Err(error(rule, shared, "this is used both in the function and in its callers")
                .help("hand it over with `param(…)` or `result(…)`, or write it twice"));
        }
        let root = rule.root.symbol();
        let (foreign, place) = match root {
            Some(Op::Parameter) => {
                (&callee[..], "what a call passes can be used only inside `param(…)`, or beside `result(…)`")
            }
            Some(Op::Result) => (&callers[..], "what a `ret` returns can be used only inside `result(…)`"),
            _ => return Ok(()),
        };
        let own = rule.own_nodes();
        if let Some(&node) = foreign.iter().flat_map(|side| &side.inputs).find(|node| own.contains(node)) {
            return Err(error(rule, node, "a term uses this where it is not at hand").help(place));
        }
        let mut named = callers.iter().chain(callee.iter().filter(|_| root == Some(Op::Result)));
        match named.find_map(|side| side.inputs.iter().find(|&&node| rule.names_root(node))) {
            Some(&name) => Err(error(rule, name, "a term uses the root where it is not at hand")
                .help("match what is passed or returned, as in `param(%x)` or `result(%v)`")),
            None => Ok(()),
        }
    }
}

impl Rule {
    /// The nodes that the root binds anew for each call or `ret`.
    pub fn own_nodes(&self) -> Vec<NodeId> {
        let operands = self.root.heads.iter().flat_map(|&head| self[head].children());
        let own = |node: NodeId| match &self[node].kind {
            NodeKind::Entries(entries) => entries.own.clone(),
            _ => Vec::new(),
        };
        operands.flat_map(own).collect()
    }

    /// Whether a node is a name for the whole of the match.
    pub fn names_root(&self, name: NodeId) -> bool {
        self.is_named(self.root.node, name)
    }

    /// Whether a node is a name for all that a call passes for the root, or that a `ret` returns.
    pub fn names_passed(&self, name: NodeId) -> bool {
        let mut operands = self.root.heads.iter().map(|&head| self[head].children());
        operands.all(|operands| operands.first().is_some_and(|&operand| self.is_named(operand, name)))
    }

    /// Whether `name` names what `pattern` matches, and not a part of it.
    pub fn is_named(&self, pattern: NodeId, name: NodeId) -> bool {
        match &self[pattern].kind {
            _ if pattern == name => true,
            NodeKind::All(parts) | NodeKind::Either(parts) => parts.iter().any(|&it| self.is_named(it, name)),
            NodeKind::Entries(entries) => self.is_named(entries.each, name),
            _ => false,
        }
    }
}

fn error(rule: &Rule, node: NodeId, message: &str) -> Diagnostic {
    Diagnostic::error(rule[node].span, message)
}

/// Whether a term is made of `part`.
fn holds(rule: &Rule, term: NodeId, part: NodeId) -> bool {
    let (mut stack, mut seen) = (vec![term], FxHashSet::default());
    while let Some(node) = stack.pop() {
        if node == part {
            return true;
        }
        if rule.is_term(node) && seen.insert(node) {
            rule[node].for_each_child(|child| stack.push(child));
        }
    }
    false
}

/// The parts of a term that are built before the `result` that it holds.
fn ahead_of(rule: &Rule, mut term: NodeId, result: NodeId) -> Divided<Vec<NodeId>> {
    let mut ahead = Vec::new();
    while term != result {
        let parts = rule[heads(&rule.nodes, term)[0]].children();
        let place = parts.iter().position(|&part| holds(rule, part, result));
        let is_once = match &rule[term].kind {
            NodeKind::If(_) => place == Some(0),
            NodeKind::Loop(repeated) => place.is_some_and(|place| parts[place] != repeated.body),
            _ => true,
        };
        let Some(place) = place.filter(|_| is_once) else {
            return Err(error(
                rule,
                result,
                "`result` is the call itself, so it cannot be in an arm or a loop",
            )
            .help("name it first, as in `%r = result(…); …`"));
        };
        let is_built =
            |&part: &NodeId| rule.is_term(part) && !matches!(rule[part].kind, NodeKind::LoopVariable);
        ahead.extend(parts[..place].iter().copied().filter(is_built));
        term = parts[place];
    }
    Ok(ahead)
}

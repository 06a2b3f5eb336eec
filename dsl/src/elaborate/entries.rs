//! `phi(M)`: one match or term for every entry of a phi. `param(M)` and `result(M)` match in the same way.

use super::names::Closure;
use super::{Elaborated, Elaborator, Mode};
use crate::control::Entries;
use crate::dependence::values_searched;
use crate::diagnostic::Diagnostic;
use crate::expr::Expr;
use crate::op::Op;
use crate::rule::{NodeId, NodeKind};
use crate::source::Span;
use crate::syntax::Form;

impl<'a, 's> Elaborator<'a, 's> {
    /// The operand of a `phi` that has only one. A list keeps its meaning of values and blocks.
    pub(super) fn sole_operand_of_phi(&mut self, at: Closure<'a, 's>, mode: Mode) -> Elaborated<NodeId> {
        if let Form::Rest(_) = self.resolve(at).0.form() {
            return self.operand(at, mode);
        }
        if mode == Mode::Term && self.inside_phi == Some(Mode::Term) {
            return Err(Diagnostic::error(at.span(), "a `phi(…)` cannot be built on an edge of another")
                .help("the outer one already builds its term once for each entry"));
        }
        let first_node = self.nodes.len();
        let outer = self.inside_phi.replace(mode);
        let each = match mode {
            Mode::Match => self.node(at, mode),
            Mode::Term => self.scoped(|this| this.statement(at)),
        };
        self.inside_phi = outer;
        let each = each?;
        if self.nodes[each.index()].is_list() {
            return Ok(each);
        }
        if mode == Mode::Term {
            return Ok(self.push(NodeKind::Entries(Entries { each, own: Vec::new() }), at.span()));
        }
        Ok(self.match_entries(each, first_node, at.span()))
    }

    /// The node that matches `each` once for each entry. What it has from `first_node` on is each entry's own.
    pub(super) fn match_entries(&mut self, each: NodeId, first_node: usize, span: Span) -> NodeId {
        let mut own = self.reachable(&[each], 0, true).into_vec();
        own.retain(|&node| node.index() >= first_node || self.owners(node).next().is_some());
        let entries = self.push(NodeKind::Entries(Entries { each, own }), span);
        self.matched_entries.push(entries);
        entries
    }

    /// What the entries are of the operation that has them.
    fn entry_noun(&self, entries: NodeId) -> Option<&'static str> {
        let holder = self.nodes.iter().find(|it| it.operation().is_some_and(|it| it.operands == [entries]));
        holder?.symbol().map(|op| if op == Op::Parameter { "call" } else { "`ret`" })
    }

    /// The `phi(M)`s of the match that bind `node` once for each entry.
    fn owners(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        let owns = move |entries: &NodeId| match self.kind(*entries) {
            NodeKind::Entries(entries) => entries.own.contains(&node),
            _ => false,
        };
        self.matched_entries.iter().copied().filter(owns)
    }

    /// Checks that `name`, which stands for `node`, has one value where it is used.
    pub(super) fn check_entry_name(&self, name: &str, node: NodeId, span: Span) -> Elaborated<()> {
        let is_of_root = |entries: NodeId| {
            let mut heads = self.root_heads.iter().filter_map(|head| self.nodes[head.index()].operation());
            heads.any(|phi| phi.operands == [entries])
        };
        let is_fine = |entries: NodeId| match self.inside_phi {
            // Which terms can use it is for `Sides` to say.
            _ if self.first_term != usize::MAX && self.entry_noun(entries).is_some() => is_of_root(entries),
            Some(Mode::Term) => is_of_root(entries),
            // Alternatives can share a name, since only one of them binds it.
            Some(Mode::Match) => entries.index() < self.spelling.first_node && !self.bound.has_node(node),
            None => false,
        };
        let Some(entries) = self.owners(node).find(|&entries| !is_fine(entries)) else { return Ok(()) };
        if let Some(noun) = self.entry_noun(entries) {
            return Err(Diagnostic::error(span, format!("`{name}` has a value of its own for each {noun}"))
                .label(self.nodes[entries.index()].span, format!("matched for each {noun}"))
                .help("only terms can use it, and only if it is the root's; a guard can ask about its type, as in `%x: T`"));
        }
        let help = if is_of_root(entries) {
            format!("use it inside a term's `phi(…)`, as in `phi({name})`")
        } else {
            "only the entries of the root can be used, and only inside a term's `phi(…)`".into()
        };
        Err(Diagnostic::error(span, format!("`{name}` has a value of its own for each entry of a phi"))
            .label(self.nodes[entries.index()].span, "matched for each entry")
            .help(help))
    }

    /// Checks an expression that decides what is built, which happens once for all the entries.
    pub(super) fn check_same_for_entries(&self, expr: &Expr, span: Span) -> Elaborated<()> {
        let mut asked = Vec::new();
        expr.walk(&mut |part| match *part {
            Expr::Number(node) | Expr::Query(_, Some(node), _) => asked.push(node),
            Expr::Identical(a, b) => asked.extend([a, b]),
            Expr::Search(search, pattern) => asked.extend(values_searched(search, pattern, &self.searches)),
            _ => {}
        });
        if asked.into_iter().all(|node| self.owners(node).next().is_none()) {
            return Ok(());
        }
        Err(Diagnostic::error(span, "this is decided once, so it cannot ask about one entry of a phi")
            .help("bind a variable in the match, as in `phi(%v: T)`, on which all entries agree"))
    }
}

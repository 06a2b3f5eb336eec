//! One item to its rules: an instance for each row of its `for`.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::declarations::Declarations;
use super::expression::Position;
use super::mistakes::declared_twice;
use super::names::{Binding, Closure, Meaning, RULE};
use super::notes::Notes;
use super::plain::{asks_for_frames, without_location};
use super::type_check::Terms;
use super::{Elaborated, Elaborator, Mode, convention};
use crate::datum::{Datum, Sort};
use crate::diagnostic::Diagnostic;
use crate::expr::Expr;
use crate::inheritance::Likeness;
use crate::model::Signatures;
use crate::name::Name;
use crate::op::{Op, Traits};
use crate::placed::Placed;
use crate::root::Root;
use crate::rule::*;
use crate::sides::Sides;
use crate::source::{FileId, Span};
use crate::syntax::{Item, ItemKind, Syntax};

/// Rules in different files can share a name; two in one file are a slip.
pub(super) fn duplicate_name<'s>(
    item: &Item<'s>,
    seen: &mut FxHashMap<(FileId, &'s str), Span>,
) -> Option<Diagnostic> {
    let is_rule =
        matches!(item.kind, ItemKind::Directed { .. } | ItemKind::Equality(_) | ItemKind::Illegal { .. });
    let name = item.name.filter(|_| is_rule)?;
    seen.insert((item.span.file, name.text), name.span).map(|earlier| declared_twice(name, earlier))
}

/// Adds what an item declares to `set`, and returns its models. Of a `for`, only the first instance that is wrong
/// is reported.
pub(super) fn elaborate<'a, 's>(
    id: ItemId,
    placed: &'a Placed<'s>,
    declarations: &Declarations<'a, 's>,
    notes: Option<&RefCell<Notes>>,
    set: &mut RuleSet,
) -> Result<Signatures, Vec<Diagnostic>> {
    let item = &placed.item;
    if !item.is_elaborated() {
        return Ok(Vec::new());
    }
    let header = Arc::new(Header {
        id,
        name: item
            .name
            .map_or_else(
                || format!("{}:{}", set.sources[item.span.file.index()].name, item.line),
                |name| name.text.into(),
            )
            .into(),
        named: item.name.is_some(),
        once: item.once.is_some(),
        reason: Reason::new(&item.reason),
        span: item.span,
        level: placed.level,
        stage: placed.stage,
        assume: item.assume.clone(),
    });
    let mut models = Vec::new();
    let mut elaborator = Elaborator::new(declarations, notes, item.span.file, placed.level);
    let rows = elaborator.rows(item).map_err(|error| vec![error])?;
    let (frames, known_rules) = (elaborator.frames.len(), set.rules.len());
    for row in rows {
        let instance = describe(&row, set);
        elaborator.restart(frames, &row);
        let mut output = Output { header: &header, instance: &instance, set, models: &mut models };
        let result = elaborator.item(placed, &mut output);
        let mut errors = std::mem::take(&mut elaborator.errors);
        errors.extend(result.err());
        if !errors.is_empty() {
            elaborator.note_types_of_match();
            let with_instance = |error: Diagnostic| match item.loops.first() {
                Some(first) => error.label(first.names[0].span, format!("with {instance}")),
                None => error,
            };
            return Err(errors.into_iter().map(with_instance).collect());
        }
    }
    if set.rules.len() == known_rules && item.guard.is_some() && !item.loops.is_empty() {
        set.without_instances.push(header);
    }
    let terms = set.rules[known_rules..].iter().filter(|rule| rule.rewrites()).flat_map(Rule::terms);
    let built: BTreeSet<_> = terms.filter_map(named_symbol).map(Name::outline).collect();
    if !built.is_empty() {
        set.built_names.push(Vec::from_iter(built).join("\0").into());
    }
    Ok(models)
}

/// A row of a `for` as `op = add, T = i8`.
fn describe(row: &[Binding<'_, '_>], set: &RuleSet) -> String {
    let mut parts = SmallVec::<[&str; 16]>::new();
    for binding in row {
        if let Meaning::Syntax(cell) = binding.meaning {
            parts.extend([binding.name, " = ", set.text(cell.span()), ", "]);
        }
    }
    parts.pop();
    parts.concat()
}

fn named_symbol(node: &Node) -> Option<&Name> {
    match &node.kind {
        NodeKind::Operation(operation) if let Callee::Named(callee) = &operation.callee => Some(&callee.name),
        NodeKind::Global(name) => Some(name),
        _ => None,
    }
}

pub(super) struct Output<'o> {
    header: &'o Arc<Header>,
    instance: &'o str,
    set: &'o mut RuleSet,
    models: &'o mut Signatures,
}

/// The left side of a rule.
pub(super) struct Left {
    pub(super) root: Root,
    scope: Option<Scope>,
    guard: Option<Guard>,
    specificity: Specificity,
}

impl<'a, 's> Elaborator<'a, 's> {
    fn item(&mut self, placed: &'a Placed<'s>, out: &mut Output<'_>) -> Elaborated<()> {
        let item = &placed.item;
        let at = |syntax| Closure { syntax, frame: RULE };
        let (scope, guard) = (item.scope.as_ref(), item.guard.as_ref());
        // An equality leaves out a direction that does not bind all its variables, so there a name binds none.
        self.can_capture = matches!(
            item.kind,
            ItemKind::Directed { .. }
                | ItemKind::Illegal { .. }
                | ItemKind::Cost { .. }
                | ItemKind::Def { .. }
        );
        match &item.kind {
            ItemKind::Import { .. } => {
                let guard = self.guard_of_facts(guard, "an `import`")?;
                out.set.imports.extend(placed.imported.map(|file| Import {
                    file,
                    by: Some(item.span.file),
                    guard,
                }));
            }
            ItemKind::Link { path, span } => {
                let guard = self.guard_of_facts(guard, "a `link`")?;
                out.set.links.push(crate::Link { path: path.clone(), guard, span: *span });
            }
            ItemKind::Kernels(names) => {
                let lists =
                    names.iter().map(|name| KernelList { name: name.text[1..].into(), span: name.span });
                out.set.kernel_lists.extend(lists);
            }
            ItemKind::Convention(name) => {
                let number = convention::number(*name)?;
                let guard = self.guard_of_facts(guard, "a `convention`")?;
                out.set.conventions.push(UsualConvention { number, guard, span: item.span });
            }
            ItemKind::Effects { callee, effects } => {
                out.set.effects.extend(self.effects(at(callee), effects, item.span)?)
            }
            // A mistake in an `op` is reported even if no rule uses it.
            ItemKind::Def { .. } => drop(self.source_op(&[item], None, Mode::Match, item.span)?),
            ItemKind::Model { call, meaning } => self.model(at(call), at(meaning), out)?,
            ItemKind::Equality(sides) => self.equality(item, sides, out)?,
            ItemKind::Cost { pattern, price } => {
                let left = self.left(at(pattern), scope, guard)?;
                self.check_has_no_symbol("a cost")?;
                let amount = self.expect(at(price), Position::Value, Sort::Int)?;
                if amount.constant().is_some_and(|amount| amount.to::<u32>().is_none()) {
                    return Err(Diagnostic::error(
                        price.span,
                        format!("a cost is a number from 0 to {}", u32::MAX),
                    ));
                }
                self.finish(left, RuleKind::Cost(amount), Terms::default(), out)?;
            }
            ItemKind::Illegal { pattern, why, fatal } => {
                let left = self.left(at(pattern), scope, guard)?;
                self.finish(
                    left,
                    RuleKind::Illegal { why: why.clone(), fatal: *fatal },
                    Terms::default(),
                    out,
                )?;
            }
            ItemKind::Directed { pattern, actions } => {
                let left = self.left(at(pattern), scope, guard)?;
                let first_node = self.nodes.len();
                let actions = self.actions(&left.root, actions)?;
                let all = actions.iter().filter_map(|action| action.kind.term()).collect();
                let replacement = match actions.last().map(|action| action.kind) {
                    Some(ActionKind::Replace(term)) => Some(term),
                    _ => None,
                };
                self.finish(left, RuleKind::Directed(actions), Terms { all, replacement, first_node }, out)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// The guard of an item that has no match.
    fn guard_of_facts(&mut self, guard: Option<&'a Syntax<'s>>, item: &str) -> Elaborated<Option<Guard>> {
        let guard = guard.map(|syntax| self.guard(Closure { syntax, frame: RULE })).transpose()?;
        match self.nodes.first() {
            Some(node) => {
                Err(Diagnostic::error(node.span, format!("the guard of {item} sees facts, not instructions")))
            }
            None => Ok(guard),
        }
    }

    pub(super) fn left(
        &mut self,
        pattern: Closure<'a, 's>,
        scope: Option<&'a crate::syntax::Scope<'s>>,
        guard: Option<&'a Syntax<'s>>,
    ) -> Elaborated<Left> {
        let root = self.node(pattern, Mode::Match)?;
        self.note_root(root);
        self.settle_match(root)?;
        let root = Root::new(&self.nodes, root);
        self.root_heads.clone_from(&root.heads);
        let not_a_root = |head: &NodeId| {
            matches!(
                self.kind(*head),
                NodeKind::Number(_) | NodeKind::Special(_) | NodeKind::Rest | NodeKind::Global(_)
            )
        };
        if let Some(head) = root.heads.iter().copied().find(not_a_root) {
            let error = Diagnostic::error(
                self.nodes[head.index()].span,
                "the root of a match must be an instruction",
            );
            return Err(error.help(match (self.level, self.kind(head)) {
                (Level::Machine, NodeKind::Number(Expr::Var(_))) => {
                    "a machine opcode has parentheses, as in `COPY(..)`"
                }
                _ => "to match any instruction with this operand, write `_(.., OPERAND, ..)`",
            }));
        }
        if let Some(pseudo) = self
            .nodes
            .iter()
            .find(|node| node.operation().and_then(|it| it.op).is_some_and(|op| op.is(Traits::PSEUDO)))
        {
            return Err(Diagnostic::error(pseudo.span, "this can be built but not matched"));
        }
        let specificity = self.bound.specificity();
        let scope = scope.map(|scope| {
            let function = self.function_of_scope(&root, scope, pattern)?;
            let part = |(syntax, wanted): &'a (Syntax<'s>, bool)| {
                Ok((self.search_pattern(pattern.with(syntax))?, *wanted))
            };
            let contains = scope.contains.iter().map(part).collect::<Elaborated<_>>()?;
            Ok(Scope { kernel: scope.kernel, function, contains, span: scope.span })
        });
        let scope = scope.transpose()?;
        let guard = guard.and_then(|guard| {
            let found = self.guard(pattern.with(guard));
            self.needed.clear();
            found.map_err(|error| self.errors.push(error)).ok()
        });
        self.promised_variables = self.bound.variables.clone();
        Ok(Left { root, scope, guard, specificity })
    }

    /// Checks the rule and adds it, unless its guard is false for this instance.
    pub(super) fn finish(
        &mut self,
        left: Left,
        kind: RuleKind,
        mut terms: Terms,
        out: &mut Output<'_>,
    ) -> Elaborated<()> {
        self.check_needed()?;
        self.check_surroundings(&left.root, left.guard.as_ref())?;
        let is_false = |(clause, _): &(Expr, Span)| clause.constant() == Some(&Datum::Bool(false));
        let excluded = !out.instance.is_empty()
            && left.guard.as_ref().is_some_and(|guard| guard.clauses.iter().any(is_false));
        if excluded || !self.errors.is_empty() {
            return Ok(());
        }
        if terms.all.is_empty() {
            terms.first_node = self.nodes.len();
        }
        self.decide_likeness(&left.root, &terms);
        let typing = self.check_types(&left.root, &terms)?;
        self.note_types(&typing);
        let call = &self.nodes[left.root.node.index()];
        if let RuleKind::Model { .. } = kind
            && let Some(Callee::Named(callee)) = call.operation().map(|it| &it.callee)
        {
            let positions = [call.children(), vec![left.root.node]].concat();
            out.models.push((callee.name.clone(), Arc::new(typing.model_types(&positions))));
        }
        let ended = self.ended.iter().filter(|ended| ended.frame == RULE).map(|ended| &ended.binding);
        let unused =
            self.frames[RULE.index()].bindings.iter().chain(ended).filter(|binding| !self.is_used(binding));
        let needs_unfolding = self.nodes[terms.first_node..].iter().any(|node| match &node.kind {
            NodeKind::StaticIf(_) | NodeKind::Comprehension(_) | NodeKind::Reduction(_) => true,
            NodeKind::Assemble(parts) => parts.iter().any(|part| self.nodes[part.index()].is_list()),
            _ => false,
        });
        let body = Body {
            kind,
            root: left.root,
            instance: out.instance.into(),
            unused: unused.map(|binding| (binding.name.into(), binding.span)).collect(),
            nodes: self.nodes.drain(..).collect(),
            variables: self.variables.drain(..).collect(),
            first_term: terms.first_node,
            needs_unfolding,
            searches: std::mem::take(&mut self.searches),
            scope: left.scope,
            guard: left.guard,
        };
        let mut rule = Rule {
            header: out.header.clone(),
            specificity: left.specificity,
            has_symbols: body.nodes.iter().any(|node| node.symbol().is_some()),
            summary: Summary::default(),
            body: body.into(),
        };
        rule.summary = Summary::of(&rule, &mut out.set.preconditions);
        if rule.has_symbols && !needs_unfolding {
            Sides::of(&rule)?;
        }
        out.set.rules.push(rule);
        Ok(())
    }

    fn decide_likeness(&mut self, root: &Root, terms: &Terms) {
        for term in self.reachable(&terms.all, terms.first_node, true) {
            let (earlier, later) = self.nodes.split_at_mut(term.index());
            if let NodeKind::Operation(operation) = &mut later[0].kind {
                operation.likeness = Likeness::of(operation, root, earlier);
            }
        }
    }

    /// A direction is left out if its side does not say enough to build the other, as `0` does not
    /// for `mul(%x, 0)`. One direction must remain.
    fn equality(
        &mut self,
        item: &'a Item<'s>,
        sides: &'a [Syntax<'s>; 2],
        out: &mut Output<'_>,
    ) -> Elaborated<()> {
        if let Some(scope) = &item.scope {
            return Err(Diagnostic::error(scope.span, "an equality holds everywhere, so it has no scope"));
        }
        if let Some(once) = item.once {
            return Err(Diagnostic::error(once, "an equality does not fire, so it cannot do so `once`")
                .help("write a directed rule, with `=>`"));
        }
        if self.level == Level::Machine {
            return Err(Diagnostic::error(item.span, "equalities are for LLVM IR")
                .help("at `level machine`, write `=>`"));
        }
        let (frames, row) = (self.frames.len(), self.frames[RULE.index()].bindings.clone());
        let forward = self.direction(item, [&sides[0], &sides[1]], false, out);
        let forward_errors = std::mem::take(&mut self.errors);
        self.restart(frames, &row);
        if self.direction(item, [&sides[1], &sides[0]], true, out).is_ok() && self.errors.is_empty() {
            return Ok(());
        }
        self.errors = forward_errors;
        forward
    }

    fn direction(
        &mut self,
        item: &'a Item<'s>,
        sides: [&'a Syntax<'s>; 2],
        reversed: bool,
        out: &mut Output<'_>,
    ) -> Elaborated<()> {
        let [from, to] = sides.map(|syntax| Closure { syntax, frame: RULE });
        // The guard may read a type that only the other side writes, so it comes after both.
        let mut left = self.left(from, None, None)?;
        let first_node = self.nodes.len();
        if left.root.heads.iter().any(|&head| self.nodes[head.index()].operation().is_none()) {
            return Err(Diagnostic::error(from.span(), "one side of an equality must be an operation"));
        }
        let term = self.node(to, Mode::Term)?;
        let ascriptions = self.nodes[term.index()].ascriptions.clone();
        self.nodes[left.root.node.index()].ascriptions.extend(ascriptions);
        let ends_block = |node: &&Node| {
            node.operation().and_then(|it| it.op).is_some_and(|op| op.is(Traits::TERMINATOR) || op == Op::Phi)
        };
        if let Some(node) = self.nodes.iter().find(ends_block) {
            return Err(Diagnostic::error(node.span, "an equality cannot change control flow")
                .help("write a directed rule, with `=>`"));
        }
        self.check_is_plain("an equality")?;
        let known = self.nodes.len();
        left.guard = item.guard.as_ref().map(|guard| self.guard(from.with(guard))).transpose()?;
        if let Some(node) = self.nodes.get(known) {
            let error =
                Diagnostic::error(node.span, "the guard of an equality cannot look at other instructions");
            return Err(error.help("a value that is needed elsewhere is already counted as free"));
        }
        if let Some((_, span)) =
            left.guard.iter().flat_map(|it| &it.clauses).find(|it| asks_for_frames(&it.0))
        {
            return Err(without_location("an equality", *span));
        }
        let terms = Terms { all: vec![term], replacement: Some(term), first_node };
        self.finish(left, RuleKind::Equality { to: term, reversed }, terms, out)
    }
}

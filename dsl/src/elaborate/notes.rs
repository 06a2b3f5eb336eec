//! What the elaborator finds out about each name, written down if an editor asks.

use std::cell::RefMut;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Elaborator;
use super::declarations::Declarations;
use super::names::{Binding, Closure, Meaning};
use crate::datum::Sort;
use crate::expr::{Expr, Variables};
use crate::load::Program;
use crate::rule::{Level, NodeId, NodeKind};
use crate::source::{FileId, Span};
use crate::syntax::{Form, Item, ItemKind};
use crate::types::{Class, Type};
use crate::typing::Typing;

/// A table, or the uses of a `def`, can give one name thousands.
const MAX_FINDINGS: usize = 64;

/// Every span is that of a name alone.
#[derive(Default)]
pub(crate) struct Notes {
    /// Each use of a name with the place that binds it, and that place with itself.
    pub(crate) links: FxHashSet<(Span, Span)>,
    pub(crate) uses_of_facts: FxHashSet<Span>,
    /// The names that were looked up, whether or not they were found.
    pub(crate) reached: FxHashSet<Span>,
    /// The words that a `{…}` puts into a name as they are spelt.
    pub(crate) spelt: FxHashSet<Span>,
    /// For each file, the `def`s that it sees.
    pub(crate) visible_defs: Vec<Vec<Span>>,
    /// The path of each `import`, and the file that it names.
    pub(crate) imports: Vec<(Span, FileId)>,
    /// Only of the last file that was asked for.
    pub(crate) findings: FxHashMap<Span, Vec<Finding>>,
    pub(crate) focus: Option<FileId>,
    /// Those of that file.
    items: Vec<Span>,
    /// Each file's text, as a span and as its address.
    texts: Vec<(Span, usize)>,
    /// The values of the present rule, whose types are not solved yet, and its root.
    values: Vec<(Span, NodeId)>,
    root: Option<NodeId>,
}

/// What a name is in one instance of a rule.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Finding {
    Value(Type),
    /// A value whose type is known only when the rule fires, with the one that is written for it.
    OpenValue(Option<Span>, Class),
    Operands,
    Variable(Sort),
    /// A cell of a table, or an argument.
    Syntax(Span),
}

impl Notes {
    pub(super) fn start(&mut self, program: &Program<'_>, declarations: &Declarations<'_, '_>, files: usize) {
        self.focus = program.roots.last().copied();
        let items = || program.items.iter().map(|placed| &placed.item);
        self.items = items().map(|item| item.span).filter(|item| Some(item.file) == self.focus).collect();
        for Item { span, text, .. } in items() {
            match self.texts.iter_mut().find(|(known, _)| known.file == span.file) {
                Some((known, _)) => known.end = span.end,
                None => self.texts.push((*span, text.as_ptr().addr())),
            }
        }
        for placed in &program.items {
            if let (ItemKind::Import { span, .. }, Some(file)) = (&placed.item.kind, placed.imported) {
                self.imports.push((*span, file));
            }
        }
        for file in (0..files).map(FileId::new) {
            let defs = items().filter(|item| matches!(item.kind, ItemKind::Def { source: false, .. }));
            let seen = defs.filter_map(|def| declarations.def(def.name?.text, file)?.name);
            self.visible_defs.push(seen.map(|name| name.span).collect());
        }
    }

    /// A name is a slice of its file, which says where it stands. The span of its syntax would not do, since
    /// that takes in the parentheses around it, or the `..` before it.
    fn place(&self, name: &str) -> Option<Span> {
        self.texts.iter().find_map(|&(text, address)| {
            let offset = name.as_ptr().addr().checked_sub(address).filter(|&it| it < text.range().len())?;
            let start = text.start + offset as u32;
            Some(Span { file: text.file, start, end: start + name.len() as u32 })
        })
    }

    fn add_finding(&mut self, name: Span, finding: Finding) {
        let known = self.findings.entry(name).or_default();
        if known.len() < MAX_FINDINGS && !known.contains(&finding) {
            known.push(finding);
        }
    }
}

impl<'a, 's> Elaborator<'a, 's> {
    #[inline]
    fn notes(&self) -> Option<RefMut<'a, Notes>> {
        self.notes.map(|notes| notes.borrow_mut())
    }

    #[inline]
    fn note(&self, name: &str, write: impl FnOnce(&mut Notes, Span)) {
        if let Some(mut notes) = self.notes()
            && let Some(place) = notes.place(name)
        {
            notes.reached.insert(place);
            write(&mut notes, place);
        }
    }

    /// Notes what a name of the rule or of a `def` was found to be, if anything.
    #[inline]
    pub(super) fn note_binding(&self, name: &str, binding: Option<&Binding<'_, '_>>) {
        self.note(name, |notes, place| {
            let Some(binding) = binding else { return };
            let Some(bound) = notes.place(binding.name) else { return };
            notes.links.insert((place, bound));
            match binding.meaning {
                _ if notes.focus != Some(place.file) => {}
                Meaning::Node(node) => notes.values.push((place, node)),
                Meaning::Var(variable) => {
                    notes.add_finding(place, Finding::Variable(self.variables[variable.index()].sort))
                }
                Meaning::Syntax(cell) => {
                    notes.add_finding(place, Finding::Syntax(cell.span()));
                    notes.add_finding(bound, Finding::Syntax(cell.span()));
                }
            }
        });
    }

    /// Notes a use of a `def` or an `op`.
    pub(super) fn note_def(&self, name: &str, def: &Item<'_>) {
        self.note(name, |notes, place| notes.links.extend(def.name.map(|name| (place, name.span))));
    }

    pub(super) fn note_fact(&self, name: &str) {
        self.note(name, |notes, place| _ = notes.uses_of_facts.insert(place));
    }

    pub(super) fn note_spelt(&self, word: &str) {
        self.note(word, |notes, place| _ = notes.spelt.insert(place));
    }

    /// Notes the value that an opcode, a callee or a `def` gives.
    pub(super) fn note_operation(&self, at: Closure<'a, 's>, node: NodeId) {
        let Some(mut notes) = self.notes() else { return };
        let head = if let Form::Apply(apply) = at.form() { apply.head.span } else { at.span() };
        if notes.focus == Some(head.file) && !matches!(at.form(), Form::CallTo(_)) {
            notes.values.push((head, node));
        }
    }

    pub(super) fn note_root(&self, root: NodeId) {
        if let Some(mut notes) = self.notes() {
            notes.root = Some(root);
        }
    }

    /// Forgets the values whose nodes were taken back.
    pub(super) fn note_lost_nodes(&self) {
        if let Some(mut notes) = self.notes() {
            notes.values.retain(|(_, node)| node.index() < self.nodes.len());
        }
    }

    /// Forgets the values of the last rule.
    pub(super) fn note_restart(&self) {
        if let Some(mut notes) = self.notes() {
            notes.values.clear();
            notes.root = None;
        }
    }

    /// For a rule that has a mistake, notes the types that its match gives.
    pub(super) fn note_types_of_match(&self) {
        let Some(root) = self.notes().and_then(|notes| notes.root) else { return };
        let mut typing = Typing::new(&self.nodes, self.variables.len());
        if self.level == Level::Llvm {
            // What was concluded before a conflict is still of use.
            _ = typing
                .solve(&self.reachable(&[root], 0, false), &mut Variables(vec![None; self.variables.len()]));
        }
        self.note_types(&typing);
    }

    pub(super) fn note_types(&self, typing: &Typing<'_>) {
        let Some(mut notes) = self.notes() else { return };
        notes.root = None;
        for (name, node) in std::mem::take(&mut notes.values) {
            let finding = match typing.type_of(node) {
                _ if self.nodes[node.index()].is_list() => Finding::Operands,
                Some(ty) => Finding::Value(ty.clone()),
                None => {
                    let item = notes.items[notes.items.partition_point(|item| item.end <= name.start)];
                    Finding::OpenValue(self.written_type(node, item, typing), typing.class_of(node))
                }
            };
            notes.add_finding(name, finding);
        }
    }

    /// A type that is written on this value or on one of the same type. It must stand in the item where `name`
    /// does, since the `T` of another is not the same.
    fn written_type(&self, value: NodeId, item: Span, typing: &Typing<'_>) -> Option<Span> {
        let says_something = |ty: &Expr| match ty {
            // The variable that `type(%x)` makes is written nowhere.
            Expr::Var(variable) => !self.variables[variable.index()].name.starts_with("type("),
            _ => *ty != Expr::Any,
        };
        for (index, node) in self.nodes.iter().enumerate() {
            // The solver does not look into alternatives and guards.
            let wraps_it = matches!(&node.kind, NodeKind::All(parts) if parts.contains(&value));
            if (wraps_it || typing.are_tied(NodeId::new(index), value))
                && let Some((_, span)) =
                    node.ascriptions.iter().find(|(ty, span)| item.covers(*span) && says_something(ty))
            {
                return Some(*span);
            }
        }
        None
    }
}

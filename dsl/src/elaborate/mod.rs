//! Syntax to typed rules: names are resolved, `for` and `def` are expanded, and types are checked.

mod actions;
mod annotation;
mod apart;
mod attribute;
mod bindings;
mod buildable;
mod capture;
mod control;
mod convention;
mod declarations;
mod each_root;
mod effects;
mod entries;
mod expression;
mod flow;
mod from_root;
mod function;
mod item;
mod list;
mod mistakes;
mod model;
mod model_types;
mod names;
mod node;
mod notes;
mod operation;
mod plain;
mod scope;
mod symbol;
mod table;
mod type_check;
mod words;

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::dependence::Dependence;
use crate::diagnostic::Diagnostic;
use crate::load::{Entry, Program};
use crate::parse::MAX_NESTING;
use crate::rule::{Import, ItemId, Level, Node, NodeId, NodeKind, RuleSet, VarId, Variable};
use crate::source::{FileId, Span};
use crate::syntax::Syntax;
pub(crate) use annotation::takes_attributes;
pub(crate) use apart::{Product, elaborate_apart};
pub(crate) use attribute::allowed as flags_and_properties;
use bindings::{Bits, Bound};
use declarations::Declarations;
pub(crate) use declarations::FACT_SORTS;
pub(crate) use effects::EFFECTS;
use from_root::Spelling;
use names::{Binding, Frame, RULE};
pub(crate) use notes::{Finding, Notes};
use scope::Ended;
pub(crate) use words::{ACTIONS, COMPOUND_TERMS, CONSTANT_FOLD, CONSTANTS};

/// The nodes of one rule once its `def`s are expanded. Matching recurses once for each.
const MAX_RULE_NODES: usize = 2048;
/// The parts of one rule that are elaborated, guards included. A few `def`s can double each other.
const MAX_RULE_STEPS: usize = 100_000;

/// Room for the nodes of most rules.
const USUAL_NODES: usize = 32;

type Elaborated<T> = Result<T, Diagnostic>;

pub(crate) fn elaborate(
    program: &Program<'_>,
    rules: &mut RuleSet,
    errors: &mut Vec<Diagnostic>,
    notes: Option<&RefCell<Notes>>,
) {
    let mut declarations = Declarations::collect(program, rules, errors);
    if let Some(notes) = notes {
        notes.borrow_mut().start(program, &declarations, rules.sources.len());
    }
    rules.imports.extend(program.roots.iter().map(|&file| Import { file, by: None, guard: None }));
    rules.rules.reserve(program.stored_rules() + program.items.len());
    let store = program.precompiled.map(|precompiled| declarations.open(precompiled, rules));

    let mut names = FxHashMap::default();
    for (index, entry) in program.models_first().enumerate() {
        let id = ItemId::new(index);
        if let (Entry::Stored(item), Some(store)) = (entry, &store)
            && declarations.reuse(item, id, store, rules)
        {
            continue;
        }
        errors.extend(item::duplicate_name(&entry.placed().item, &mut names));
        match item::elaborate(id, entry.placed(), &declarations, notes, rules) {
            Ok(models) => declarations.models.extend(&models),
            Err(found) => errors.extend(found),
        }
    }
    rules.facts = declarations.into_facts();
}

/// Whether syntax describes what is there or what to build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mode {
    Match,
    Term,
}

/// The state of one rule under construction.
struct Elaborator<'a, 's> {
    declarations: &'a Declarations<'a, 's>,
    notes: Option<&'a RefCell<Notes>>,
    level: Level,
    nodes: Vec<Node>,
    variables: Vec<Variable>,
    /// The first is the rule's own. Each use of a `def` adds one, so its names are its own.
    frames: Vec<Frame<'a, 's>>,
    /// What is sure to have a value at the point reached.
    bound: Bound,
    /// The variables that the match binds.
    promised_variables: Bits,
    /// Variables that are read, and so must turn out to be bound.
    needed: Vec<(VarId, Span)>,
    /// The numbers written in hexadecimal, which LLVM reads as bits where they are floats.
    hexadecimals: Vec<NodeId>,
    /// The pattern of each search so far, with what it depends on.
    searches: Vec<(NodeId, Dependence)>,
    spelling: Spelling,
    ended: Vec<Ended<'a, 's>>,
    /// Where the terms of a directed rule start.
    first_term: usize,
    /// The top of each alternative of the match, once it is known.
    root_heads: Vec<NodeId>,
    /// Where the innermost list or static arm starts.
    first_conditional: usize,
    /// The variables of each loop around the point reached.
    loops: Vec<Vec<NodeId>>,
    /// The variables of every `for` inside the rule.
    row_variables: Vec<VarId>,
    /// The `M` of each `phi(M)` that is matched.
    matched_entries: Vec<NodeId>,
    /// Whether the innermost `phi(M)` around the point reached is matched or built.
    inside_phi: Option<Mode>,
    /// The `%p[…]` whose attributes its call has just taken.
    attributed_operand: Option<Span>,
    /// Whether the point reached is in the list that a `for` inside the rule goes through.
    is_in_rows: bool,
    /// Whether a variable can take a part of a name.
    can_capture: bool,
    /// Errors that do not stop the search for more.
    errors: Vec<Diagnostic>,
    /// The bodies of the `def`s being expanded.
    expanding: Vec<Span>,
    depth: usize,
    steps: usize,
}

impl<'a, 's> Elaborator<'a, 's> {
    fn new(
        declarations: &'a Declarations<'a, 's>,
        notes: Option<&'a RefCell<Notes>>,
        file: FileId,
        level: Level,
    ) -> Self {
        Elaborator {
            declarations,
            notes,
            level,
            nodes: Vec::with_capacity(USUAL_NODES),
            variables: Vec::new(),
            frames: vec![Frame::new(file)],
            bound: Bound::default(),
            promised_variables: Bits::default(),
            needed: Vec::new(),
            hexadecimals: Vec::new(),
            searches: Vec::new(),
            spelling: Spelling::default(),
            ended: Vec::new(),
            first_term: usize::MAX,
            root_heads: Vec::new(),
            first_conditional: 0,
            loops: Vec::new(),
            row_variables: Vec::new(),
            matched_entries: Vec::new(),
            inside_phi: None,
            attributed_operand: None,
            is_in_rows: false,
            can_capture: false,
            errors: Vec::new(),
            expanding: Vec::new(),
            depth: 0,
            steps: 0,
        }
    }

    /// Starts on another rule of the same item, with the memory of the last. It keeps the first
    /// `frames`, to which the cells of a `for` refer.
    fn restart(&mut self, frames: usize, row: &[Binding<'a, 's>]) {
        self.note_restart();
        self.frames.truncate(frames);
        row.clone_into(&mut self.frames[RULE.index()].bindings);
        self.nodes.clear();
        self.variables.clear();
        self.needed.clear();
        self.hexadecimals.clear();
        self.searches.clear();
        self.ended.clear();
        self.root_heads.clear();
        self.row_variables.clear();
        self.matched_entries.clear();
        self.first_term = usize::MAX;
        (self.bound, self.steps) = (Bound::default(), 0);
    }

    fn push(&mut self, kind: NodeKind, span: Span) -> NodeId {
        self.nodes.push(Node { kind, ascriptions: Vec::new(), span });
        NodeId::new(self.nodes.len() - 1)
    }

    fn kind(&self, node: NodeId) -> &NodeKind {
        &self.nodes[node.index()].kind
    }

    /// Runs one step of the elaboration of `syntax` within the limits on size and depth.
    fn step<T>(
        &mut self,
        syntax: &Syntax<'_>,
        work: impl FnOnce(&mut Self) -> Elaborated<T>,
    ) -> Elaborated<T> {
        self.steps += 1;
        // A name or a type on a node is a step of its own, but no deeper in the text, so a level is up
        // to three steps. The use of a `def` is a whole level.
        if self.depth + 2 * self.expanding.len() > 3 * MAX_NESTING {
            let message =
                format!("with its `def`s expanded, this pattern is nested more than {MAX_NESTING} deep");
            return Err(Diagnostic::error(syntax.span, message));
        }
        if self.nodes.len() > MAX_RULE_NODES || self.steps > MAX_RULE_STEPS {
            let message = format!("with its `def`s expanded, this rule has more than {MAX_RULE_NODES} parts");
            return Err(Diagnostic::error(syntax.span, message).help("split it into several rules"));
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }
}

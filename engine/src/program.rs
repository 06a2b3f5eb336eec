//! The rules and facts of one run, and what follows from them alone.

use std::rc::Rc;

use dsl::{
    Datum, Expr, FileId, Guard, Intrinsic, Reach, Role, Rule, RuleId, RuleKind, RuleSet, StageId, Traits,
    Type, VarId, World,
};

use crate::answers::Answers;
use crate::heads::Cache;
use crate::host::{Host, Layout, Place};
use crate::ir::{Annotations, Behaviour, Function, Module, Operation, Value};
use crate::once::Marks;

pub(crate) struct Program<'a> {
    pub(crate) rules: &'a RuleSet,
    pub(crate) facts: &'a [Datum],
    pub(crate) cache: &'a Cache,
    /// For each file, whether an import of it holds.
    files: Vec<bool>,
    /// The rules that apply to this module.
    active: Vec<RuleId>,
    /// Those of each stage.
    directed: Vec<Vec<RuleId>>,
    equalities: Vec<Vec<RuleId>>,
    models: Vec<RuleId>,
    /// Whether any of those names a symbol, and whether a variable or an alias.
    pub(crate) names_symbols: bool,
    pub(crate) names_variables: bool,
    pub(crate) answers: Answers,
    pub(crate) marks: Marks,
}

/// Everything that a match can look at.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) program: &'a Program<'a>,
    pub(crate) module: &'a Module,
    pub(crate) host: &'a dyn Host,
}

/// The same, for those who add to the module.
pub(crate) struct Unit<'a> {
    pub(crate) program: &'a Program<'a>,
    pub(crate) module: &'a mut Module,
    pub(crate) host: &'a mut dyn Host,
}

impl Unit<'_> {
    pub(crate) fn context(&self) -> Context<'_> {
        Context { program: self.program, module: self.module, host: self.host }
    }

    pub(crate) fn reborrow(&mut self) -> Unit<'_> {
        Unit { program: self.program, module: self.module, host: self.host }
    }
}

impl<'a> Program<'a> {
    pub(crate) fn new(
        rules: &'a RuleSet,
        facts: &'a [Datum],
        cache: &'a Cache,
        disabled: &[RuleId],
        module: &Module,
        host: &dyn Host,
    ) -> Self {
        let (files, models, names_symbols, names_variables, answers, marks) = Default::default();
        let mut program = Program {
            rules,
            facts,
            cache,
            files,
            active: Vec::with_capacity(rules.rules.len()),
            directed: vec![Vec::new(); rules.stages.len()],
            equalities: vec![Vec::new(); rules.stages.len()],
            models,
            names_symbols,
            names_variables,
            answers,
            marks,
        };
        program.files =
            rules.imported_files(|guard| Context { program: &program, module, host }.holds(guard));
        for (id, rule) in rules.iter() {
            let is_included = rule.header.level == module.level && program.includes(rule.header.span.file);
            if is_included && !disabled.contains(&id) {
                program.activate(id, rule);
            }
        }
        program
    }

    fn activate(&mut self, id: RuleId, rule: &'a Rule) {
        self.active.push(id);
        match (rule.summary.role, rule.header.stage) {
            (Role::Directed, Some(stage)) => self.directed[stage.index()].push(id),
            (Role::Equality, Some(stage)) => self.equalities[stage.index()].push(id),
            (Role::Model, _) => self.models.push(id),
            _ => {}
        }
        self.names_symbols |= rule.has_symbols;
        self.names_variables |= rule.summary.reach.contains(Reach::NAMES_VARIABLES);
    }

    pub(crate) fn includes(&self, file: FileId) -> bool {
        self.files[file.index()]
    }

    /// The last stage but for those whose rules are all for another level, or in files that are not imported.
    pub(crate) fn last_stage(&self, module: &Module) -> Option<StageId> {
        let counts = |&stage: &StageId| {
            let mut own = self.rules.rules.iter().filter(|rule| rule.header.stage == Some(stage)).peekable();
            own.peek().is_none()
                || own.any(|it| it.header.level == module.level && self.includes(it.header.span.file))
        };
        (0..self.rules.stages.len()).map(StageId::new).rfind(counts)
    }

    pub(crate) fn directed(&self, stage: StageId) -> &[RuleId] {
        &self.directed[stage.index()]
    }

    pub(crate) fn equalities(&self, stage: StageId) -> &[RuleId] {
        &self.equalities[stage.index()]
    }

    pub(crate) fn active(&self) -> impl Iterator<Item = (RuleId, &'a Rule)> {
        self.active.iter().map(|&id| (id, &self.rules[id]))
    }
}

impl Context<'_> {
    /// Whether a guard that asks about no instruction holds.
    pub(crate) fn holds(self, guard: Option<&Guard>) -> bool {
        guard.is_none_or(|guard| guard.holds(&mut Closed { context: self, variables: Vec::new() }))
    }

    /// Where a value is, or the one that it stems from if the host does not have it yet.
    pub(crate) fn place(&self, value: Value) -> Place {
        self.host.describe(self.module, self.module.origin(value).map_or(value, |origin| origin.root))
    }

    /// Those of an instruction, a function or a variable.
    pub(crate) fn annotations(&self, value: Value) -> Rc<Annotations> {
        self.module.known_annotations(value).unwrap_or_else(|| {
            let annotations = self.host.annotations(value);
            self.module.keep_annotations(value, annotations.clone());
            annotations
        })
    }

    /// The text that a constant pointer points at.
    pub(crate) fn string(&self, pointer: Value) -> Option<String> {
        if self.module.is_revised(pointer) { self.module.text(pointer) } else { self.host.string(pointer) }
    }

    /// The calling convention of a new function that stands in for no other.
    pub(crate) fn usual_convention(&self) -> u32 {
        let mut items = self.program.rules.conventions.iter();
        let usual =
            items.rfind(|item| self.program.includes(item.span.file) && self.holds(item.guard.as_ref()));
        usual.map_or(0, |item| item.number)
    }

    fn model(&self, function: Value) -> Option<&RuleKind> {
        let (module, rules) = (self.module, self.program.rules);
        let Function { name, signature, model, .. } = module.function(function);
        let describes = |&rule: &RuleId| {
            let parameters: Vec<_> = signature.parameters.iter().map(|&ty| module[ty].clone()).collect();
            let is_pure = !signature.variadic && !rules[rule].touches_memory();
            is_pure && rules[rule].describes(name, &module[signature.result], &parameters)
        };
        let mut named =
            self.program.models.iter().copied().filter(|&id| rules[id].summary.heads[0].may_call(name));
        model.get_or_init(|| named.rfind(describes)).map(|rule| &rules[rule].kind)
    }

    /// What an `effects` or a `model` item says of a function.
    pub(crate) fn declared_behaviour(&self, function: Value) -> Option<Behaviour> {
        let Function { name, intrinsic, .. } = self.module.function(function);
        let item = self.program.rules.effects.iter().rfind(|item| {
            self.program.includes(item.span.file)
                && [name].into_iter().chain(intrinsic).any(|name| item.callee.matches(name))
        });
        let is_modelled = self.model(function).is_some();
        if item.is_none() && !is_modelled {
            return None;
        }
        let effects = item.map(|item| item.effects.clone()).unwrap_or_default();
        Some(Behaviour { movable: is_modelled && effects == dsl::Effects::default(), effects })
    }

    /// Whether the first two operands can change places.
    pub(crate) fn is_commutative(&self, operation: &Operation) -> bool {
        let Some(function) = operation.function() else {
            return operation.traits.contains(Traits::COMMUTATIVE);
        };
        match &self.module.function(function).intrinsic {
            Some(name) => Intrinsic::named(name).is_some_and(|known| known.commutative),
            None => matches!(self.model(function), Some(RuleKind::Model { commutative: true, .. })),
        }
    }

    /// Answers a question that is about no matched value.
    pub(crate) fn answer(&self, question: &Expr, arguments: &[Datum]) -> Datum {
        use dsl::Query;
        match (question, arguments) {
            (Expr::Fact(fact), _) => self.program.facts[fact.index()].clone(),
            (Expr::Query(Query::Arch, ..), _) => Datum::Text(self.module.arch.clone()),
            (Expr::Query(Query::ModuleFlag, ..), [Datum::Text(name)]) => {
                self.host.module_flag(name).unwrap_or(Datum::int(0))
            }
            (Expr::Query(Query::Index, ..), [Datum::Type(pointer)]) => {
                let bits = pointer.address_space().and_then(|space| self.host.index_bits(space));
                bits.map(|bits| pointer.with_scalar(dsl::Type::int(bits))).into()
            }
            (Expr::Query(Query::Size, ..), [Datum::Type(ty)]) => {
                self.host.layout(ty).and_then(Layout::size).map(Datum::int).into()
            }
            (Expr::Query(Query::Alignment, ..), [Datum::Type(ty)]) => {
                self.host.layout(ty).map(|layout| Datum::int(layout.alignment)).into()
            }
            (Expr::Query(Query::Offset, ..), [Datum::Type(ty), indices]) => {
                let indices =
                    if let Datum::List(all) = indices { all } else { std::slice::from_ref(indices) };
                self.offset(ty, indices).map(Datum::int).into()
            }
            _ => Datum::Absent,
        }
    }

    /// How many bytes into a value the part that some indices lead to starts.
    fn offset(&self, mut ty: &Type, indices: &[Datum]) -> Option<u64> {
        self.host.layout(ty)?.stored?;
        let mut total = 0u64;
        for index in indices {
            let index = index.to::<u64>()?;
            let part = match ty.lanes() {
                Some(lanes) if index < lanes.into() => ty.scalar(),
                _ => ty.field(index)?,
            };
            total = total.checked_add(self.host.offset(ty, index)?)?;
            ty = part;
        }
        Some(total)
    }
}

/// A world of facts and variables, with no match.
#[derive(Clone)]
pub(crate) struct Closed<'a> {
    pub(crate) context: Context<'a>,
    pub(crate) variables: Vec<Option<Datum>>,
}

impl World for Closed<'_> {
    fn variable(&self, variable: VarId) -> Option<&Datum> {
        self.variables.get(variable.index())?.as_ref()
    }

    fn bind(&mut self, variable: VarId, value: Datum) {
        self.variables.resize(self.variables.len().max(variable.index() + 1), None);
        self.variables[variable.index()] = Some(value);
    }

    fn ask(&mut self, question: &Expr) -> Datum {
        let arguments: Vec<_> = question.operands().iter().map(|argument| argument.evaluate(self)).collect();
        self.context.answer(question, &arguments)
    }
}

//! The rules and facts of one run, and what follows from them alone.

use dsl::{Datum, Expr, FileId, Intrinsic, Rule, RuleId, RuleKind, RuleSet, Traits, VarId, World};

use crate::host::Host;
use crate::index::Cache;
use crate::ir::{Module, Operation, Value};
use crate::matcher::Searches;

pub(crate) struct Program<'a> {
    pub(crate) rules: &'a RuleSet,
    pub(crate) facts: &'a [Datum],
    pub(crate) cache: &'a Cache,
    /// For each file, whether an import of it holds.
    files: Vec<bool>,
    /// The rules that apply to this module.
    active: Vec<RuleId>,
    models: Vec<(&'a dsl::Glob, bool)>,
    pub(crate) searches: Searches,
}

/// Everything that a match can look at.
#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub(crate) program: &'a Program<'a>,
    pub(crate) module: &'a Module,
    pub(crate) host: &'a dyn Host,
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
        let (files, active, models, searches) = Default::default();
        let mut program = Program { rules, facts, cache, files, active, models, searches };
        program.files = imported_files(Context { program: &program, module, host });
        let applies = |(id, rule): &(RuleId, &Rule)| {
            rule.header.level == module.level
                && program.includes(rule.header.span.file)
                && !disabled.contains(id)
        };
        program.active = rules.iter().filter(applies).map(|(id, _)| id).collect();
        let models = program.active().filter_map(|(_, rule)| match &rule.kind {
            RuleKind::Model { callee, commutative, .. } => Some((callee, *commutative)),
            _ => None,
        });
        program.models = models.collect();
        program
    }

    pub(crate) fn includes(&self, file: FileId) -> bool {
        self.files[file.index()]
    }

    pub(crate) fn active(&self) -> impl Iterator<Item = (RuleId, &'a Rule)> {
        self.active.iter().map(|&id| (id, &self.rules[id]))
    }
}

fn imported_files(context: Context<'_>) -> Vec<bool> {
    let rules = context.program.rules;
    let mut world = Closed { context, variables: Vec::new() };
    let holds = |import: &&dsl::Import| import.guard.as_ref().is_none_or(|guard| guard.holds(&mut world));
    let open: Vec<_> = rules.imports.iter().filter(holds).collect();
    let mut files = vec![false; rules.sources.len()];
    let mut reached = vec![None];
    while let Some(importer) = reached.pop() {
        for import in open.iter().filter(|import| import.by == importer) {
            if !std::mem::replace(&mut files[import.file.index()], true) {
                reached.push(Some(import.file));
            }
        }
    }
    files
}

impl Context<'_> {
    /// If a `model` describes a function, whether that is commutative.
    pub(crate) fn model(&self, function: Value) -> Option<bool> {
        let function = self.module.function(function);
        *function.model.get_or_init(|| {
            self.program.models.iter().rfind(|(name, _)| name.matches(&function.name)).map(|model| model.1)
        })
    }

    /// Whether the first two operands can change places.
    pub(crate) fn is_commutative(&self, operation: &Operation) -> bool {
        let Some(function) = operation.function() else {
            return operation.traits.contains(Traits::COMMUTATIVE);
        };
        match &self.module.function(function).intrinsic {
            Some(name) => Intrinsic::named(name).is_some_and(|known| known.commutative),
            None => self.model(function) == Some(true),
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
            _ => Datum::Absent,
        }
    }
}

/// A world of facts and variables, with no match.
#[derive(Clone)]
pub(crate) struct Closed<'a> {
    pub(crate) context: Context<'a>,
    pub(crate) variables: Vec<Option<Datum>>,
}

impl Closed<'_> {
    /// Whether an expression has the value here that it would have in any match.
    pub(crate) fn decides(&self, expr: &Expr) -> bool {
        let mut decided = true;
        expr.walk(&mut |part| match part {
            Expr::Var(variable) => decided &= self.variable(*variable).is_some(),
            Expr::Number(_) | Expr::Identical(..) | Expr::Search(..) | Expr::Query(_, Some(_), _) => {
                decided = false;
            }
            Expr::Query(dsl::Query::Selected, ..) => decided = false,
            _ => {}
        });
        decided
    }
}

impl World for Closed<'_> {
    fn variable(&self, variable: VarId) -> Option<&Datum> {
        self.variables.get(variable.index())?.as_ref()
    }

    fn bind(&mut self, variable: VarId, value: Datum) {
        self.variables[variable.index()] = Some(value);
    }

    fn ask(&mut self, question: &Expr) -> Datum {
        let arguments: Vec<_> = question.operands().iter().map(|argument| argument.evaluate(self)).collect();
        self.context.answer(question, &arguments)
    }
}
